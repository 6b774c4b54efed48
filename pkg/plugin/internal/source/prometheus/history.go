package prometheus

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/common/model"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/plausible"
)

// PastUsage names the missing data in the gap that is reported when a usage history cannot be read.
const PastUsage = "past usage"

// historyReader reads the history of one subject, which is a workload or a single pod.
type historyReader struct {
	*Store
	*snapshot.Subject
	queryRange queryRange
	facts      *snapshot.Index
	// namespace selects the subject's namespace, and pods selects its current and former pods.
	namespace, pods selector
	// present holds the subject's pods that exist now.
	present []*snapshot.Pod
	// hpa is the HPA that scales the subject, or nil.
	hpa   *snapshot.HPA
	judge plausible.Judge
}

func (s *Store) newHistoryReader(subject snapshot.Subject, facts *snapshot.Index, over queryRange) *historyReader {
	r := &historyReader{Store: s, Subject: &subject, queryRange: over, facts: facts, hpa: subject.ScaledBy(facts.HPAs)}
	r.present = r.FilterPods(facts.PodsIn(subject.Namespace))
	r.judge = plausible.Judge{Facts: facts}
	r.namespace = s.matchers().and(equals("namespace", subject.Namespace))
	r.pods = r.namespace.and(matches("pod", namePatterns(&subject, r.present)))
	return r
}

// WorkloadHistory is the history that was read for one workload. If the read failed, it has no runs, and a gap says
// why.
type WorkloadHistory struct {
	snapshot.Subject
	Gaps []snapshot.Gap
	// Store names the Prometheus that the history came from.
	Store string
}

// Histories iterates over the history of each subject between two times. It reads one subject at a time, so the
// caller need not keep them all in memory.
func (s *Store) Histories(
	ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject, from, to time.Time,
) iter.Seq[WorkloadHistory] {
	index := snapshot.NewIndex(facts)
	over := rangeFor(index, from, to, subjects...)
	return func(yield func(WorkloadHistory) bool) {
		for _, subject := range subjects {
			if !yield(s.newHistoryReader(subject, index, over).history(ctx)) {
				return
			}
		}
	}
}

// History reads the history of one workload between two times. It may be called from several goroutines.
func (s *Store) History(
	ctx context.Context, facts *snapshot.Index, workload snapshot.Object, from, to time.Time,
) WorkloadHistory {
	subject := snapshot.Subject{Object: workload}
	return s.newHistoryReader(subject, facts, rangeFor(facts, from, to, subject)).history(ctx)
}

// rangeFor returns the range with the finest step at which the subjects' containers can be held in memory together.
func rangeFor(facts *snapshot.Index, from, to time.Time, subjects ...snapshot.Subject) queryRange {
	containers := 1
	for _, subject := range subjects {
		for _, pod := range subject.FilterPods(facts.PodsIn(subject.Namespace)) {
			containers += len(pod.LongRunning())
		}
	}
	return rangeEndingAt(to, to.Sub(from), containers)
}

func (r *historyReader) history(ctx context.Context) WorkloadHistory {
	gaps := r.read(ctx)
	r.Step = snapshot.Seconds(r.queryRange.Step.Seconds())
	return WorkloadHistory{*r.Subject, gaps, r.Label}
}

func gap(what, why, next string) snapshot.Gap {
	return snapshot.Gap{Topic: snapshot.TopicHistory, What: what, Why: why, Next: next}
}

// read fills in the subject's history, and returns the gaps. It leaves the subject without runs if there is no usable
// data.
func (r *historyReader) read(ctx context.Context) []snapshot.Gap {
	what := PastUsage + " of " + r.TypeName()
	gaps, ownerWarnings := r.selectPods(ctx)
	warnings, err := r.readRuns(ctx)
	if err == nil && len(warnings) == 0 && r.narrowToRuns() {
		warnings, err = r.readRuns(ctx)
	}
	switch {
	case err != nil:
		r.Runs = nil
		return []snapshot.Gap{gap(what, r.readFailure(err),
			"Check --prometheus and its credentials; --request-timeout allows more time.")}
	case len(r.Runs) == 0 && len(warnings) == 0:
		why := fmt.Sprintf("Prometheus at %s has no %s for its pods", r.Label, usageMetric)
		return append(gaps, gap(what, why,
			"Check that it scrapes the kubelets' /metrics/cadvisor, and any --prometheus-match."))
	case r.isOfAnotherCluster():
		r.Runs = nil
		why := fmt.Sprintf("Prometheus at %s has other pods running under that name, and none of these", r.Label)
		return []snapshot.Gap{gap(what, why, "It may be another cluster's: check --prometheus and --prometheus-match.")}
	case len(r.Runs) > 0:
		if usesScrapeTimestamps(r.Runs, r.queryRange.Step) {
			r.Lag = plausible.CAdvisorCacheSeconds
		}
		warnings = append(warnings, r.readDetails(ctx)...)
	}
	warnings = append(warnings, ownerWarnings...)
	if len(warnings) > 0 {
		const next = "The timeline may lack pods, starts or some of the time."
		gaps = append(gaps, gap("part of the "+what, partialAnswer(warnings), next))
	}
	return gaps
}

func partialAnswer(warnings []string) string {
	return "the response is partial: " + shorten(warnings[0])
}

func (s *Store) readFailure(err error) string {
	return fmt.Sprintf("Prometheus at %s could not be read: %s", s.Label, describeError(err))
}

// narrowToRuns shortens the range to the time that has data, if that allows a finer step. It reports whether it did so,
// in which case the runs should be read again.
func (r *historyReader) narrowToRuns() bool {
	earliest := r.queryRange.End
	for _, run := range r.Runs {
		first := time.Unix(int64(run.Readings[0].At()), 0)
		if first.Before(earliest) {
			earliest = first
		}
	}
	length := r.queryRange.until.Sub(earliest) + 2*r.queryRange.Step
	narrow := rangeEndingAt(r.queryRange.until, length, r.queryRange.series)
	if len(r.Runs) == 0 || narrow.Step >= r.queryRange.Step {
		return false
	}
	r.queryRange = narrow
	return true
}

// isOfAnotherCluster reports whether the runs seem to come from another cluster. That is the case if the store shows
// pods running now, but has never seen any of our current pods, although one is old enough to have been scraped.
func (r *historyReader) isOfAnotherCluster() bool {
	const recently = 2 * time.Minute
	seen := map[string]bool{}
	running := false
	for _, run := range r.Runs {
		seen[run.Pod] = true
		running = running || run.Readings[len(run.Readings)-1].At() > float64(r.queryRange.End.Add(-recently).Unix())
	}
	longRunning := func(pod *snapshot.Pod) bool {
		return pod.Phase == snapshot.Running && r.queryRange.End.Sub(pod.StartedAt) > scrapedByAge
	}
	return running && slices.ContainsFunc(r.present, longRunning) &&
		!slices.ContainsFunc(r.present, func(pod *snapshot.Pod) bool { return seen[pod.Name] })
}

// readDetails reads the optional parts of the history, and returns the warnings. The reads can run concurrently because
// each sets different fields.
func (r *historyReader) readDetails(ctx context.Context) []string {
	details := []struct {
		what string
		read func(context.Context) ([]string, error)
	}{
		{"the containers' start times, requests and limits", r.readPodDetails},
		{"the HPA's replica counts", r.readHPA},
		{"throttling", r.readPastThrottling},
	}
	warnings := make([][]string, len(details))
	var reads sync.WaitGroup
	for i, detail := range details {
		reads.Go(func() {
			var err error
			warnings[i], err = detail.read(ctx)
			if err != nil {
				warnings[i] = []string{detail.what + " could not be read: " + describeError(err)}
			}
		})
	}
	reads.Wait()
	return slices.Concat(warnings...)
}

// coverageSteps is the number of steps in the query that Coverage sends.
const coverageSteps = 12

// maxCoverageSubjects limits the number of workloads that Coverage asks about.
const maxCoverageSubjects = 5

// Coverage measures how much data the store has for the subjects between two times, so that the best of several
// stores can be chosen. It returns the number of steps at which a subject's pods have usage, summed over the subjects.
func (s *Store) Coverage(
	ctx context.Context, facts *snapshot.Snapshot, subjects []snapshot.Subject, from, to time.Time,
) (points int, err error) {
	over := rangeEndingAt(to, to.Sub(from), 1).coarser(coverageSteps)
	s.detectLabelSyntax(ctx, facts.CapturedAt)
	index := snapshot.NewIndex(facts)
	var parts []part
	for i, subject := range subjects[:min(len(subjects), maxCoverageSubjects)] {
		series := s.newHistoryReader(subject, index, over).pods.ofContainers(usageMetric)
		parts = append(parts, part{strconv.Itoa(i), "count(" + series + ")"})
	}
	_, err = s.queryInChunks(ctx, joinParts(parts...), over, func(matrix model.Matrix) {
		for _, series := range matrix {
			points += len(series.Values)
		}
	})
	return points, err
}
