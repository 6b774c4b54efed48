package timeline

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

const (
	// Pods differ a little anyway, so a fitted spike counts only if it exceeds both this many millicores and this
	// ratio of an older pod's usage.
	noiseMillicores = 5
	noiseRatio      = 0.15
)

// Start describes how long a new pod takes to serve load, and what its start-up costs. Its times are in seconds.
type Start struct {
	// Seen is the number of starts in the history. If it is zero, the spike is not known.
	Seen int
	// Launch is the time from the HPA's decision until the containers run. Boot is the time from then until the pod is
	// Ready.
	Launch, Boot float64
	BootKnown    bool
	// After it becomes Ready, a pod uses Spike millicores more than its part of the load, for SpikeSeconds.
	Spike, SpikeSeconds float64
}

// readyAt returns the time at which the pod became Ready after a start. If that is not known, it assumes the usual boot
// time.
func (s Start) readyAt(pod *podSeries, start float64) float64 {
	if ready := pod.readyAfter(start); ready >= start {
		return ready
	}
	return start + s.Boot
}

// podStart is one start of a pod.
type podStart struct {
	pod *podSeries
	at  float64
}

func (p *HPAPast) starts() (all []podStart) {
	for i := range p.pods {
		for _, at := range p.pods[i].starts {
			all = append(all, podStart{&p.pods[i], at})
		}
	}
	slices.SortStableFunc(all, func(x, y podStart) int { return cmp.Compare(x.at, y.at) })
	return all
}

func (p *HPAPast) measureBoot(starts []podStart) Start {
	boots := p.bootSeconds(starts)
	return Start{Seen: len(starts), Boot: median(boots), BootKnown: len(boots) > 0}
}

// addSpike fits the height and the length of the typical start-up spike to the newest starts.
func (p *HPAPast) addSpike(s *Start, starts []podStart, peers []float64) {
	const maxStarts = 200
	var samples []excessSample
	for _, start := range starts[max(0, len(starts)-maxStarts):] {
		if p.Timeline.stayedRaised(start) {
			continue
		}
		ready := s.readyAt(start.pod, start.at)
		for _, i := range start.pod.usage.After(start.at) {
			if i.From > ready+measure.StartupAge.Seconds() {
				break
			}
			serving := interval{max(i.From, ready), max(i.To, ready)}
			expected := p.grid.mean(peers, serving) * (serving.to - serving.from) / i.Seconds()
			samples = append(samples, excessSample{interval{i.From - ready, i.To - ready}, i.Millicores - expected})
		}
	}
	noise := max(noiseMillicores, noiseRatio*p.grid.mean(peers, interval{0, math.Inf(1)}))
	if spike, seconds := fitSpike(samples); spike > noise {
		s.Spike, s.SpikeSeconds = spike, seconds
	}
}

// bootSeconds returns the time from start to Ready for each start in the range or, if none is known, for each pod that
// runs now.
func (p *HPAPast) bootSeconds(starts []podStart) (seconds []float64) {
	for _, start := range starts {
		if ready := start.pod.readyAfter(start.at); ready >= start.at {
			seconds = append(seconds, ready-start.at)
		}
	}
	if len(seconds) > 0 {
		return seconds
	}
	for _, pod := range p.pods {
		if pod.present == nil {
			continue
		}
		if start := unix(pod.present.StartedAt); start > 0 && pod.readyAfter(start) >= start {
			seconds = append(seconds, pod.readyAfter(start)-start)
		}
	}
	return seconds
}

// excessSample is the millicores that a new pod used above its part of the load. Its interval is counted from the time
// at which the pod became Ready.
type excessSample struct {
	interval
	millicores float64
}

// fitSpike returns the height and the length of the spike after Ready. It fits, by least squares, one level of usage
// before Ready and another for some time after it. Single readings are too coarse for that, but the readings of several
// starts fall at different ages, so together they show on which side of Ready the CPU was used.
func fitSpike(samples []excessSample) (millicores, seconds float64) {
	const resolution = 5
	var best float64
	for lasts := float64(resolution); lasts <= measure.StartupAge.Seconds(); lasts += resolution {
		// These are the sums of the normal equations. Epsilon keeps them solvable if one side of Ready has no samples.
		const epsilon = 1e-6
		beforeBefore, afterAfter := epsilon, epsilon
		var beforeAfter, beforeUsage, afterUsage float64
		for _, s := range samples {
			length := s.to - s.from
			before, after := s.overlap(interval{math.Inf(-1), 0}), s.overlap(interval{0, lasts})
			beforeBefore += before * before / length
			afterAfter += after * after / length
			beforeAfter += before * after / length
			beforeUsage += before * s.millicores
			afterUsage += after * s.millicores
		}
		determinant := beforeBefore*afterAfter - beforeAfter*beforeAfter
		before := max(0, (beforeUsage*afterAfter-afterUsage*beforeAfter)/determinant)
		after := (afterUsage - before*beforeAfter) / afterAfter
		if explained := before*beforeUsage + after*afterUsage; explained > best {
			best, millicores, seconds = explained, after, lasts
		}
	}
	return millicores, seconds
}

// addReplacements matches each scale-up with the starts that are nearest to it, which gives the launch time. Each start
// that is left over is counted as the replacement of another pod.
func (p *HPAPast) addReplacements(l *Load, starts []podStart) {
	// lead is the number of seconds by which a pod can start before its scale-up is recorded.
	lead := controllerLag/2 + p.Timeline.recording.maxUnseenSeconds()
	firstFrom := func(t float64) int {
		return sort.Search(len(starts), func(i int) bool { return starts[i].at >= t })
	}
	var launches []float64
	matched := map[podStart]bool{}
	for cell, from := range scalings(p.Steps) {
		at, more := p.grid.start(cell), int(p.Steps[cell].Replicas-from)
		near := starts[firstFrom(at-lead):firstFrom(at+longestPull)]
		near = slicex.Filter(near, func(s podStart) bool { return !matched[s] })
		slices.SortStableFunc(near, func(x, y podStart) int {
			return cmp.Compare(math.Abs(x.at-at), math.Abs(y.at-at))
		})
		for _, start := range near[:min(max(more, 0), len(near))] {
			matched[start] = true
			launches = append(launches, start.at-at)
		}
	}
	for _, start := range starts {
		if !matched[start] {
			replicas := max(1, p.Steps[p.grid.cell(start.at)].Replicas)
			l.Steps[p.grid.cell(l.Start.readyAt(start.pod, start.at))].Replaced += 1 / float64(replicas)
		}
	}
	// The time of a scale-up can be off by one step, so a shorter launch time means nothing.
	if launch := median(launches); launch > p.grid.step {
		l.Start.Launch = launch
	}
}
