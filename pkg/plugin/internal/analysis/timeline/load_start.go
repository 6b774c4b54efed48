package timeline

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// Start is how a new pod comes to take load. Its times are in seconds.
type Start struct {
	// Seen is how many starts the history has. With none, the spike is not known.
	Seen int
	// Launch is from the HPA's decision until the containers run, and Boot from then until the pod is Ready.
	Launch, Boot float64
	BootKnown    bool
	// Once Ready, it uses Spike millicores more than its share for SpikeSeconds.
	Spike, SpikeSeconds float64
}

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
	boots := p.boots(starts)
	return Start{Seen: len(starts), Boot: median(boots), BootKnown: len(boots) > 0}
}

func (p *HPAPast) addSpike(s *Start, starts []podStart, peers []float64) {
	const enoughStarts = 200
	var samples []excess
	for _, start := range starts[max(0, len(starts)-enoughStarts):] {
		if p.Timeline.stayedRaised(start) {
			continue
		}
		ready := s.readyAt(start.pod, start.at)
		for _, i := range start.pod.usage.After(start.at) {
			if i.From > ready+measure.StartupAge.Seconds() {
				break
			}
			serving := span{max(i.From, ready), max(i.To, ready)}
			share := p.grid.mean(peers, serving) * (serving.to - serving.from) / i.Seconds()
			samples = append(samples, excess{span{i.From - ready, i.To - ready}, i.Millicores - share})
		}
	}
	// Pods differ by some percent anyway.
	noise := max(5, 0.15*p.grid.mean(peers, span{0, math.Inf(1)}))
	if spike, seconds := fitSpike(samples); spike > noise {
		s.Spike, s.SpikeSeconds = spike, seconds
	}
}

// boots go by the starts in the range, or else by the pods that run now.
func (p *HPAPast) boots(starts []podStart) (seconds []float64) {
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

// excess is the millicores that a young pod used above its share, between two times counted from its being Ready.
type excess struct {
	span
	millicores float64
}

// fitSpike finds, by least squares, one level before Ready and another for a while after it. Readings are coarse, but
// those of several starts fall at different ages, and so show together on which side of Ready the work was done.
func fitSpike(samples []excess) (millicores, seconds float64) {
	const every = 5
	var best float64
	for lasts := float64(every); lasts <= measure.StartupAge.Seconds(); lasts += every {
		// These are the sums of the normal equations. The first keeps them solvable if no time was before Ready.
		beforeBefore, beforeAfter, afterAfter, beforeUse, afterUse := 1e-6, 0.0, 1e-6, 0.0, 0.0
		for _, s := range samples {
			length := s.to - s.from
			before, after := s.overlap(span{math.Inf(-1), 0}), s.overlap(span{0, lasts})
			beforeBefore, afterAfter = beforeBefore+before*before/length, afterAfter+after*after/length
			beforeAfter += before * after / length
			beforeUse, afterUse = beforeUse+before*s.millicores, afterUse+after*s.millicores
		}
		determinant := beforeBefore*afterAfter - beforeAfter*beforeAfter
		before := max(0, (beforeUse*afterAfter-afterUse*beforeAfter)/determinant)
		after := (afterUse - before*beforeAfter) / afterAfter
		if explained := before*beforeUse + after*afterUse; explained > best {
			best, millicores, seconds = explained, after, lasts
		}
	}
	return millicores, seconds
}

// addTurnover gives each rise the starts that are nearest to it. Those that are left replaced another pod.
func (p *HPAPast) addTurnover(l *Load, starts []podStart) {
	// lead is how long after its pods a rise can be on record.
	lead := controllerLag/2 + p.Timeline.recording.unseen()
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
			matched[start], launches = true, append(launches, start.at-at)
		}
	}
	for _, start := range starts {
		if !matched[start] {
			replicas := max(1, p.Steps[p.grid.cell(start.at)].Replicas)
			l.Steps[p.grid.cell(l.Start.readyAt(start.pod, start.at))].Replaced += 1 / float64(replicas)
		}
	}
	if launch := median(launches); launch > p.grid.step { // less is within what a rise's time can be off by
		l.Start.Launch = launch
	}
}
