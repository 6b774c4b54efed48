package timeline

import (
	"iter"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
)

// cappedPercent is the share of a limit from which it may have hidden demand, as throttling may have.
const cappedPercent = 90

// Load is what was asked of a workload, apart from what its pods cost by starting and by being there.
type Load struct {
	// Steps go with the moments, and last so many Seconds each.
	Steps   []LoadStep
	Seconds float64
	Start   Start
	Idle    Idle
	// HotPod names a pod that used far more than the others for much of the time. It is empty if there is none.
	HotPod string
	// Present is the usage by the metrics API, which may be newer than the last step.
	Present PresentUsage
	// KnownSeconds is the time with both a count and a demand. In CappedSeconds a limit may have hidden some.
	KnownSeconds, CappedSeconds float64
}

// LoadStep is the load at one moment.
type LoadStep struct {
	// Demand is in millicores. Unless Known, it is the last one that was, or else the first.
	Demand float64
	Known  bool
	// Replaced is the share of the pods whose replacement became Ready, in a rollout or a restart.
	Replaced float64
	// Busiest is the usage of the busiest pod, apart from start-ups. Surplus is how far that stayed above the mean.
	Busiest, Surplus float64
	// Burst is the millicores that the HPA read in all pods together, beyond what the counters show.
	Burst float64
}

// served is the work of the pods that took load in one cell. unread are the pods that did so without a reading.
type served struct {
	pods, unread, use float64
	// busiest is the highest reading that covers the middle of the cell, and busiestPod the pod that had it.
	busiest    float64
	busiestPod *podSeries
}

// servingInterval is one reading of a pod since it was Ready.
type servingInterval struct {
	cpu.Interval
	pod      *podSeries
	starting bool
}

// share is each pod's part of the load.
func (w served) share() float64 { return 1 / max(w.pods+w.unread, 1) }

func (p *HPAPast) measureLoad() *Load {
	usual := p.Timeline.usual
	if p.Container != p.Timeline.View.Container {
		usual = baselineOf(p.pods, p.grid)
	}
	starts := p.starts()
	l := &Load{Steps: make([]LoadStep, p.grid.cells), Seconds: p.grid.step, Start: p.measureBoot(starts)}
	work := p.countServing(l.Start)
	peers := usual.peers(work)
	p.addSpike(&l.Start, starts, peers)
	p.addWork(work, l.Start, peers)
	l.Idle = p.measureIdle(work)
	p.addDemand(l, work)
	p.addTurnover(l, starts)
	p.addImbalance(l, work)
	p.addBursts(l)
	l.Present = p.Timeline.presentUsage(p.Container)

	for cell, w := range work {
		if l.Steps[cell].Known && p.Steps[cell].Counted {
			l.KnownSeconds += l.Seconds
		}
		if p.capped(cell, w) {
			l.CappedSeconds += l.Seconds
		}
	}
	return l
}

// serving yields the use of each pod since it was Ready.
func (p *HPAPast) serving(start Start) iter.Seq[servingInterval] {
	// The margin allows for a start-up that is longer than the usual one.
	startUp := 1.25*start.SpikeSeconds + p.Timeline.recording.Lag
	return func(yield func(servingInterval) bool) {
		for n := range p.pods {
			pod := &p.pods[n]
			for _, i := range pod.usage {
				ready := math.Inf(-1)
				if begun, _ := slices.BinarySearch(pod.starts, i.To); begun > 0 {
					ready = start.readyAt(pod, pod.starts[begun-1])
				}
				starting := i.From < ready+startUp
				if i.From < ready {
					i.From, i.Millicores = ready, i.Millicores*i.Seconds()/(i.To-ready)
				}
				if i.From < i.To && !yield(servingInterval{i, pod, starting}) {
					return
				}
			}
		}
	}
}

func (p *HPAPast) countServing(start Start) []served {
	work := make([]served, p.grid.cells)
	for i := range p.serving(start) {
		for cell, part := range p.grid.over(i.From, i.To) {
			work[cell].pods += part
		}
	}
	for _, hole := range p.unread(start) {
		for cell, part := range p.grid.over(hole.from, hole.to) {
			work[cell].unread += part
		}
	}
	return work
}

// addWork gives a pod that is starting no more than its older peers have. It spreads each reading by the pod's share of
// the load: spread evenly, one that spans a rise would add the pod's old share to the new pods', and make up a peak.
func (p *HPAPast) addWork(work []served, start Start, peers []float64) {
	shares := make([]float64, len(work))
	for cell, w := range work {
		shares[cell] = w.share()
	}
	startUpsAreWork := p.startUpsAreWork(start)
	for i := range p.serving(start) {
		if i.starting && !startUpsAreWork {
			i.Millicores = min(i.Millicores, p.grid.mean(peers, span{i.From, i.To}))
		}
		total := i.Millicores / p.grid.mean(shares, span{i.From, i.To})
		for cell, part := range p.grid.over(i.From, i.To) {
			w := &work[cell]
			w.use += part * shares[cell] * total
			middle := p.grid.middle(cell)
			if i.From <= middle && middle < i.To && i.Millicores > w.busiest {
				w.busiest, w.busiestPod = i.Millicores, i.pod
			}
		}
	}
}

// startUpsAreWork reports whether pods that no HPA scales spend so much of their lives starting that a request has to
// cover that too. A Job's work is all start-up.
func (p *HPAPast) startUpsAreWork(start Start) bool {
	const muchOfTheirLives = 0.1
	if p.HPA != nil {
		return false
	}
	var starting, all float64
	for i := range p.serving(start) {
		all += i.Seconds()
		if i.starting {
			starting += i.Seconds()
		}
	}
	return p.Timeline.runsJobs() || starting >= muchOfTheirLives*all
}

// unread are the holes, and the short times that lack a reading at either end of the range or, in a rebased store,
// after a start.
func (p *HPAPast) unread(start Start) []span {
	all, r := slices.Clone(p.Timeline.holes), p.Timeline.recording
	from, to := p.grid.start(0), p.grid.start(p.grid.cells)
	for _, pod := range p.pods {
		if first := pod.usage[0].From; pod.lives[0].start == 0 && first-from <= r.Longest {
			all = append(all, span{from, first})
		}
		for _, l := range pod.lives {
			if p.Timeline.Rebased && l.start > from && l.Container == pod.lives[0].Container {
				all = append(all, span{start.readyAt(&pod, r.likelyStart(l)), l.usage[0].From})
			}
		}
		if last := pod.usage[len(pod.usage)-1].To; pod.present != nil && to-last <= r.Longest {
			all = append(all, span{last, to})
		}
	}
	return all
}

// addDemand takes a pod that is unread to do as the others.
func (p *HPAPast) addDemand(l *Load, work []served) {
	first := -1
	for cell, w := range work {
		switch m, step := &p.Steps[cell], &l.Steps[cell]; {
		case w.pods > 0:
			step.Demand, step.Known = max(0, w.use/w.pods-l.Idle.Millicores)*(w.pods+w.unread), true
		case m.Counted && m.Replicas == 0:
			step.Known = true
		case cell > 0:
			step.Demand = l.Steps[cell-1].Demand
		}
		if l.Steps[cell].Known && first < 0 {
			first = cell
		}
	}
	for cell := range first {
		l.Steps[cell].Demand = l.Steps[first].Demand
	}
}

func (p *HPAPast) capped(cell int, w served) bool {
	for _, t := range p.Timeline.Throttling {
		percent, known := t.Percent.At(p.grid.middle(cell))
		if known && percent >= measure.ThrottledWarningPercent && (p.Container == "" || p.Container == t.Container) {
			return true
		}
	}
	limit := p.Steps[cell].Limit
	return limit > 0 && 100*w.busiest >= cappedPercent*limit
}

// median sorts the figures in place. It is zero if there are none.
func median(figures []float64) float64 {
	if len(figures) == 0 {
		return 0
	}
	slices.Sort(figures)
	return (figures[len(figures)/2] + figures[(len(figures)-1)/2]) / 2
}
