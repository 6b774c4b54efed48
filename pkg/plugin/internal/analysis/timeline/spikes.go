package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// spikeBeginsWithin is in seconds. It allows for a program that waits for something before it works.
const spikeBeginsWithin = 120

// seriesSpike is a start-up as the past shows it.
type seriesSpike struct {
	pod     *podSeries
	start   float64
	usage   cpu.UsageSeries
	steady  float64
	outcome outcome
}

func (s seriesSpike) span() span { return span{s.usage[0].From, s.usage[len(s.usage)-1].To} }

func (s seriesSpike) contains(t float64) bool { return s.span().from <= t && t < s.span().to }

func (s seriesSpike) cost() float64 { return s.usage.SecondsAbove(s.steady, 0) }

func (s seriesSpike) lasted() time.Duration {
	return time.Duration(s.cost() * cpu.Core / (s.usage.Peak() - s.steady) * float64(time.Second))
}

func (s seriesSpike) isRestart() bool {
	pod := s.pod.present
	longAfterItsPod := pod != nil && measure.Restarted(pod) && unixTime(s.start).Sub(pod.StartedAt) > measure.StartupAge
	return s.start != s.pod.starts[0] || longAfterItsPod
}

// outcome is what became of the raised usage after a start.
type outcome int

const (
	// fellBack is also for a container that ended while its usage was raised.
	fellBack outcome = iota
	stillRaised
	stayedRaised
)

// raisedStarts finds the starts of a pod after which it used far more than usual.
func raisedStarts(pod *podSeries, usual baseline, margin float64) (spikes []seriesSpike) {
	raised := func(i cpu.Interval) bool { return measure.IsSpike(i.Millicores, usual.during(i.From, i.To), margin) }
	for n, start := range pod.starts {
		course := startUp(pod.usage, start, raised)
		if len(course) == 0 || len(spikes) > 0 && spikes[len(spikes)-1].contains(course[0].Middle()) {
			continue
		}
		last := course[len(course)-1]
		steady := min(usual.during(course[0].From, last.To), course.Peak()/measure.SpikeFactor)
		s := seriesSpike{pod: pod, start: start, usage: course, steady: steady}
		if raised(last) {
			until := start + measure.RecoverableAge.Seconds()
			if n+1 < len(pod.starts) {
				until = min(until, pod.starts[n+1])
			}
			s.outcome = s.outcomeBy(until, n+1 == len(pod.starts) && pod.present != nil)
		}
		spikes = append(spikes, s)
	}
	return spikes
}

// outcomeBy judges usage that was still raised in the last reading of the start-up, by what followed until a time.
func (s seriesSpike) outcomeBy(until float64, running bool) outcome {
	var later cpu.UsageSeries
	for _, i := range s.pod.usage.After(s.usage[len(s.usage)-1].To) {
		if i.From >= until {
			break
		}
		later = append(later, i)
	}
	raisedLevel := cpu.Quantile(slices.Clone(s.usage), 0.5)
	switch {
	case len(later) == 0 && running:
		return stillRaised
	case len(later) == 0, measure.SpikeFactor*cpu.Quantile(later, 0.25) <= raisedLevel:
		return fellBack
	}
	return stayedRaised
}

// findSpikes keeps the raised starts that ended. One that is still going on counts if another has been seen to end.
func (t *Timeline) findSpikes(now time.Time) {
	var raised []seriesSpike
	for i := range t.pods {
		// The usage of a starved pod has fallen, which makes what came before look like a spike.
		if pod := t.pods[i].present; pod == nil || !measure.PodWaits(pod, now) {
			raised = append(raised, raisedStarts(&t.pods[i], t.usual, t.spikeMargin())...)
		}
	}
	anyEnded := slices.ContainsFunc(raised, func(s seriesSpike) bool { return s.outcome == fellBack })
	t.lastingRises = map[namedStart]bool{}
	for _, s := range raised {
		if s.outcome == fellBack || s.outcome == stillRaised && anyEnded {
			t.spikes = append(t.spikes, s)
		} else {
			t.lastingRises[namedStart{s.pod.name, s.start}] = true
		}
	}
	slices.SortStableFunc(t.spikes, func(x, y seriesSpike) int { return cmp.Compare(x.start, y.start) })
}

// namedStart is a start of a pod, whichever of its containers are measured.
type namedStart struct {
	pod string
	at  float64
}

func (t *Timeline) stayedRaised(s podStart) bool { return t.lastingRises[namedStart{s.pod.name, s.at}] }

func (t *Timeline) spikeMargin() float64 { return measure.MarginFor(t.View.Request, t.View.Limit) }

// settled returns the pods' readings apart from their start-ups.
func (t *Timeline) settled() cpu.UsageSeries {
	spikesOf := map[*podSeries][]seriesSpike{}
	for _, s := range t.spikes {
		spikesOf[s.pod] = append(spikesOf[s.pod], s)
	}
	settled := roomFor(t.pods)
	for n := range t.pods {
		var starting []span
		for _, s := range spikesOf[&t.pods[n]] {
			starting = append(starting, s.span())
		}
		joined := union(starting)
		for _, i := range t.pods[n].usage {
			if !joined.contain(i.Middle()) {
				settled = append(settled, i)
			}
		}
	}
	return settled
}

// usesTheUsual reports whether a pod of the subject uses no more now than its older pods did last.
func (t *Timeline) usesTheUsual(pod *snapshot.Pod) bool {
	usage, now := sampledUsage(pod, t.View.Container), unix(t.View.To)
	if usage == nil || !t.usual.known || !t.Includes(pod) {
		return false
	}
	return !measure.IsSpike(float64(*usage), t.usual.during(now-t.recording.Longest, now), t.spikeMargin())
}

// startUp is the part of a course that a start raised: from the start, through the spike, to the reading that
// mixes it with steady use.
func startUp(course cpu.UsageSeries, start float64, raised func(cpu.Interval) bool) cpu.UsageSeries {
	course = course.After(start + 1)
	end := slices.IndexFunc(course, func(i cpu.Interval) bool { return raised(i) || i.From-start > spikeBeginsWithin })
	if end < 0 || course[end].From-start > spikeBeginsWithin {
		return nil
	}
	young := func(index int) bool {
		return index < len(course) && course[index].From-start < measure.StartupAge.Seconds()
	}
	for young(end) && raised(course[end]) {
		end++
	}
	if young(end) {
		end++
	}
	return course[:end]
}
