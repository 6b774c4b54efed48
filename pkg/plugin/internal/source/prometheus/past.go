package prometheus

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/plausible"
)

const (
	// PastUsage is what a gap lacks if no timeline can be drawn.
	PastUsage = "past use"
)

// past is the history of one subject, as it is read.
type past struct {
	*Store
	*snapshot.Subject
	span  span
	facts *snapshot.Snapshot
	// namespace selects the subject's, and pods all that are or were its pods.
	namespace, pods selector
	present         []*snapshot.Pod
	// hpa may be nil.
	hpa   *snapshot.HPA
	judge plausible.Judge
}

func (s *Store) pastOf(subject snapshot.Subject, facts *snapshot.Snapshot, over span) *past {
	p := &past{Store: s, Subject: &subject, span: over, facts: facts, hpa: subject.ScaledBy(facts.HPAs)}
	p.present, p.judge = p.Among(facts.Pods), plausible.Judge{Facts: snapshot.NewIndex(facts)}
	p.namespace = s.matchers().and(equals("namespace", subject.Namespace))
	p.pods = p.namespace.and(matches("pod", namePatterns(&subject, p.present)))
	return p
}

// WorkloadHistory is what was read of one workload's past. A failure is among its gaps, and leaves it with no runs.
type WorkloadHistory struct {
	snapshot.Subject
	Step time.Duration
	Gaps []snapshot.Gap
	// Store names the Prometheus that it came from.
	Store string
}

// Histories reads one workload's history at a time, from since ago until the snapshot's time. The caller may drop each
// before it asks for the next.
func (s *Store) Histories(
	ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject, since time.Duration,
) iter.Seq[WorkloadHistory] {
	containers := 1
	for _, subject := range subjects {
		for _, pod := range subject.Among(facts.Pods) {
			containers += len(pod.LongRunning())
		}
	}
	return func(yield func(WorkloadHistory) bool) {
		for _, subject := range subjects {
			p := s.pastOf(subject, facts, spanOf(facts.CapturedAt, since, containers))
			gaps := p.read(ctx)
			if !yield(WorkloadHistory{*p.Subject, p.span.Step, gaps, s.Label}) {
				return
			}
		}
	}
}

func gap(what, why, next string) snapshot.Gap {
	return snapshot.Gap{Topic: snapshot.TopicHistory, What: what, Why: why, Next: next}
}

// read leaves the subject without runs if there is nothing to draw.
func (p *past) read(ctx context.Context) []snapshot.Gap {
	what := PastUsage + " of " + p.TypeName()
	gaps, ownerWarnings := p.selectPods(ctx)
	warnings, err := p.readRuns(ctx)
	if err == nil && len(warnings) == 0 && p.narrowToRuns() {
		warnings, err = p.readRuns(ctx)
	}
	switch {
	case err != nil:
		p.Runs = nil
		return []snapshot.Gap{gap(what, p.unreadable(err),
			"Check --prometheus and its credentials; --request-timeout allows more time.")}
	case len(p.Runs) == 0 && len(warnings) == 0:
		why := fmt.Sprintf("Prometheus at %s has no %s for its pods", p.Label, usageMetric)
		return append(gaps, gap(what, why,
			"Check that it scrapes the kubelets' /metrics/cadvisor, and any --prometheus-match."))
	case p.ofAnotherCluster():
		p.Runs = nil
		why := fmt.Sprintf("Prometheus at %s has other pods running under that name, and none of these", p.Label)
		return []snapshot.Gap{gap(what, why, "It may be another cluster's: check --prometheus and --prometheus-match.")}
	case len(p.Runs) > 0:
		if onScraperClock(p.Runs, p.span.Step) {
			p.Lag = plausible.CacheLife
		}
		warnings = append(warnings, p.readDetails(ctx)...)
	}
	if warnings = append(warnings, ownerWarnings...); len(warnings) > 0 {
		const next = "The timeline may lack pods, stretches or starts."
		gaps = append(gaps, gap("part of the "+what, partial(warnings), next))
	}
	return gaps
}

func partial(warnings []string) string { return "the answer is partial: " + shortened(warnings[0]) }

func (s *Store) unreadable(err error) string {
	return fmt.Sprintf("Prometheus at %s could not be read: %s", s.Label, failure(err))
}

// narrowToRuns reports whether the store has so little of the range that a finer step covers all of it.
func (p *past) narrowToRuns() bool {
	earliest := p.span.End
	for _, run := range p.Runs {
		if first := time.Unix(int64(run.Readings[0].At()), 0); first.Before(earliest) {
			earliest = first
		}
	}
	narrow := spanOf(p.facts.CapturedAt, p.facts.CapturedAt.Sub(earliest)+2*p.span.Step, p.span.series)
	if len(p.Runs) == 0 || narrow.Step >= p.span.Step {
		return false
	}
	p.span = narrow
	return true
}

// ofAnotherCluster reports whether the store has pods running now, and has never seen one that has long run here.
func (p *past) ofAnotherCluster() bool {
	const lately = 2 * time.Minute
	seen, running := map[string]bool{}, false
	for _, run := range p.Runs {
		seen[run.Pod] = true
		running = running || run.Readings[len(run.Readings)-1].At() > float64(p.span.End.Add(-lately).Unix())
	}
	longRunning := func(pod *snapshot.Pod) bool {
		return pod.Phase == snapshot.Running && p.span.End.Sub(pod.StartedAt) > settledAge
	}
	return running && slices.ContainsFunc(p.present, longRunning) &&
		!slices.ContainsFunc(p.present, func(pod *snapshot.Pod) bool { return seen[pod.Name] })
}

// readDetails reads all that a timeline can do without. Each reader sets fields of its own.
func (p *past) readDetails(ctx context.Context) []string {
	details := []struct {
		what string
		read func(context.Context) ([]string, error)
	}{
		{"the containers' start times", p.readStarts},
		{"the requests and limits of the time", p.readResources},
		{"the HPA's counts", p.readHPA},
		{"throttling", p.readPastThrottling},
	}
	warnings := make([][]string, len(details))
	var reads sync.WaitGroup
	for i, detail := range details {
		reads.Go(func() {
			var err error
			if warnings[i], err = detail.read(ctx); err != nil {
				warnings[i] = []string{detail.what + " could not be read: " + failure(err)}
			}
		})
	}
	reads.Wait()
	return slices.Concat(warnings...)
}
