package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// spikeBeginsWithin is the number of seconds after a start within which a spike has to begin. It allows for a program
// that waits for something, such as a database, before it gets to work.
const spikeBeginsWithin = 120

// FellBackQuantile is the quantile of the usage after a long start-up that has to be low for the spike to be over.
const FellBackQuantile = 0.25

// seriesSpike is a start-up spike that was found in a pod's usage series.
type seriesSpike struct {
	pod     *podSeries
	start   float64
	usage   cpu.UsageSeries
	steady  float64
	outcome outcome
}

func (s seriesSpike) interval() interval {
	return interval{s.usage[0].From, s.usage[len(s.usage)-1].To}
}

func (s seriesSpike) contains(t float64) bool { return s.interval().from <= t && t < s.interval().to }

// cost returns the CPU seconds that the spike used above the steady usage.
func (s seriesSpike) cost() float64 { return s.usage.SecondsAbove(s.steady, 0) }

// lasted returns how long the spike would have taken at its peak rate, which is the least that it can have taken.
func (s seriesSpike) lasted() time.Duration {
	return time.Duration(s.cost() * cpu.Core / (s.usage.Peak() - s.steady) * float64(time.Second))
}

func (s seriesSpike) isRestart() bool {
	pod := s.pod.present
	longAfterItsPod := pod != nil && measure.Restarted(pod) && unixTime(s.start).Sub(pod.StartedAt) > measure.StartupAge
	return s.start != s.pod.starts[0] || longAfterItsPod
}

// outcome says what became of the raised usage after a start.
type outcome int

const (
	// fellBack means that the usage came down again, or that the container ended while its usage was raised.
	fellBack outcome = iota
	// stillRaised means that the usage is raised now, and the pod is too new to tell whether it will come down.
	stillRaised
	// stayedRaised means that the usage remained high after the start-up period, so it was load.
	stayedRaised
)

// raisedStarts returns the starts of a pod after which it used far more CPU than the baseline.
func raisedStarts(pod *podSeries, usual baseline, margin float64) (spikes []seriesSpike) {
	raised := func(i cpu.Interval) bool { return measure.IsSpike(i.Millicores, usual.during(i.From, i.To), margin) }
	for n, start := range pod.starts {
		series := startUpReadings(pod.usage, start, raised)
		if len(series) == 0 || len(spikes) > 0 && spikes[len(spikes)-1].contains(series[0].Middle()) {
			continue
		}
		last := series[len(series)-1]
		steady := min(usual.during(series[0].From, last.To), series.Peak()/measure.SpikeFactor)
		s := seriesSpike{pod: pod, start: start, usage: series, steady: steady}
		if raised(last) {
			until := start + measure.StartupDetectableAge.Seconds()
			if n+1 < len(pod.starts) {
				until = min(until, pod.starts[n+1])
			}
			s.outcome = s.outcomeBy(until, n+1 == len(pod.starts) && pod.lastsToEnd)
		}
		spikes = append(spikes, s)
	}
	return spikes
}

// outcomeBy returns the outcome of a spike whose last reading was still raised. It goes by the readings that followed,
// up to the time until. running is true if the container that had the spike still runs.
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
	case len(later) == 0, measure.SpikeFactor*cpu.Quantile(later, FellBackQuantile) <= raisedLevel:
		return fellBack
	}
	return stayedRaised
}

// findSpikes keeps as spikes the raised starts whose usage came down again, and notes the others as lasting rises. A
// start that is still raised counts as a spike only if another spike has been seen to end.
func (t *Timeline) findSpikes() {
	var raised []seriesSpike
	for i := range t.pods {
		// A pod that is starved of CPU is skipped: its usage has fallen, which makes its earlier usage look like a
		// spike.
		if pod := t.pods[i].present; pod == nil || !t.EndsNow || !measure.PodWaits(pod, t.now) {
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

// namedStart identifies a start by the pod's name, so that it is the same whichever containers are measured.
type namedStart struct {
	pod string
	at  float64
}

func (t *Timeline) stayedRaised(s podStart) bool { return t.lastingRises[namedStart{s.pod.name, s.at}] }

func (t *Timeline) spikeMargin() float64 { return measure.MarginFor(t.View.Request, t.View.Limit) }

// spikesByPod returns the intervals of the start-up spikes, by the name of their pod.
func (t *Timeline) spikesByPod() map[string]intervals {
	spikes := map[string]intervals{}
	for _, s := range t.spikes {
		spikes[s.pod.name] = append(spikes[s.pod.name], s.interval())
	}
	for pod, all := range spikes {
		spikes[pod] = union(all)
	}
	return spikes
}

// usageWithoutSpikes returns the readings of all pods, apart from their start-up spikes.
func (t *Timeline) usageWithoutSpikes() cpu.UsageSeries {
	spikes, settled := t.spikesByPod(), preallocatedSeries(t.pods)
	for _, pod := range t.pods {
		for _, i := range pod.usage {
			if !spikes[pod.name].contain(i.Middle()) {
				settled = append(settled, i)
			}
		}
	}
	return settled
}

// hasUsualUsage reports whether a pod of the subject uses too little now to be a spike, compared with the latest usage
// of the older pods.
func (t *Timeline) hasUsualUsage(pod *snapshot.Pod) bool {
	usage, now := sampledUsage(pod, t.View.Container), unix(t.View.To)
	if usage == nil || !t.EndsNow || !t.usual.known || !t.Includes(pod) {
		return false
	}
	return !measure.IsSpike(float64(*usage), t.usual.during(now-t.recording.Longest, now), t.spikeMargin())
}

// startUpReadings returns the part of a series that a start raised, or nil if no spike followed the start. The part
// reaches from the start through the spike, and includes the next reading, which mixes the spike with steady usage.
func startUpReadings(series cpu.UsageSeries, start float64, raised func(cpu.Interval) bool) cpu.UsageSeries {
	series = series.After(start + 1)
	end := slices.IndexFunc(series, func(i cpu.Interval) bool { return raised(i) || i.From-start > spikeBeginsWithin })
	if end < 0 || series[end].From-start > spikeBeginsWithin {
		return nil
	}
	young := func(index int) bool {
		return index < len(series) && series[index].From-start < measure.StartupAge.Seconds()
	}
	for young(end) && raised(series[end]) {
		end++
	}
	if young(end) {
		end++
	}
	return series[:end]
}
