package measure

import (
	"cmp"
	"iter"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
)

// A limit may have hidden demand where a pod used this share of it, or was throttled in that share of its periods.
const cappedPercent, cappedThrottlingPercent = 90, 25

// Load is what was asked of a workload, apart from what its pods cost by starting and by being there.
type Load struct {
	// Steps go with the moments, and last so many Seconds each.
	Steps   []LoadStep
	Seconds float64
	Start   Start
	Idle    Idle
	// Skew is the busiest pod's use over the mean.
	Skew float64
	// KnownSeconds is the time with both a count and a demand. In CappedSeconds a limit may have hidden some.
	KnownSeconds, CappedSeconds float64
}

// LoadStep is the load at one moment.
type LoadStep struct {
	// Demand is in millicores. Unless Known, it is the nearest earlier one that is.
	Demand float64
	Known  bool
	// Replaced is the share of the pods whose replacement became Ready, in a rollout or a restart.
	Replaced float64
}

// served is the work of the pods that took load in one cell.
type served struct{ pods, use, busiest float64 }

func (p *HPAPast) measureLoad() *Load {
	usual := p.Timeline.usual
	if p.Container != p.Timeline.View.Container {
		usual = baselineOf(p.pods, p.grid)
	}
	peers := usual.peers()
	l := &Load{Steps: make([]LoadStep, p.grid.cells), Seconds: p.grid.step, Start: p.measureStart(peers)}
	work := p.served(l.Start, peers)
	l.Idle = p.measureIdle(work)
	p.addDemand(l, work)
	p.addTurnover(l)

	var busiest, mean float64
	for cell, w := range work {
		if w.pods > 0 {
			busiest, mean = busiest+w.busiest, mean+w.use/w.pods
		}
		if l.Steps[cell].Known && p.Moments[cell].Counted {
			l.KnownSeconds += l.Seconds
		}
		if p.capped(cell, w) {
			l.CappedSeconds += l.Seconds
		}
	}
	l.Skew = max(1, busiest/cmp.Or(mean, 1))
	return l
}

// served spreads each reading by the pod's share of the load, and not evenly. Otherwise, one that spans a rise would
// add the pod's old share to that of the new pods, and make up a peak.
func (p *HPAPast) served(start Start, peers []float64) []served {
	work, shares := make([]served, p.grid.cells), make([]float64, p.grid.cells)
	for i := range p.serving(start, peers) {
		for cell, part := range p.grid.over(i.From, i.To) {
			work[cell].pods += part
		}
	}
	for cell, w := range work {
		shares[cell] = 1 / max(w.pods, 1)
	}
	for i := range p.serving(start, peers) {
		perShare := i.Millicores / p.grid.mean(shares, span{i.From, i.To})
		for cell, part := range p.grid.over(i.From, i.To) {
			w := &work[cell]
			w.use, w.busiest = w.use+part*shares[cell]*perShare, max(w.busiest, i.Millicores)
		}
	}
	return work
}

// serving yields the use of each pod since it was Ready. One that is starting gets no more than its older peers have.
func (p *HPAPast) serving(start Start, peers []float64) iter.Seq[cpu.Interval] {
	// margin allows for a start-up that is longer than the usual one.
	const margin = 1.25
	return func(yield func(cpu.Interval) bool) {
		for i := range p.pods {
			pod := &p.pods[i]
			for _, interval := range pod.course {
				if begun, _ := slices.BinarySearch(pod.starts, interval.To); begun > 0 {
					ready := start.readyAt(pod, pod.starts[begun-1])
					if interval.From < ready+margin*start.SpikeSeconds+p.Timeline.recording.Lag {
						interval = p.shareOfStarting(interval, ready, peers)
					}
				}
				if !yield(interval) {
					return
				}
			}
		}
	}
}

func (p *HPAPast) shareOfStarting(i cpu.Interval, ready float64, peers []float64) cpu.Interval {
	serving := span{max(i.From, ready), i.To}
	if serving.from >= serving.to {
		return cpu.Interval{}
	}
	own := i.Millicores * i.Seconds() / (serving.to - serving.from)
	return cpu.Interval{From: serving.from, To: serving.to, Millicores: min(own, p.grid.mean(peers, serving))}
}

// addDemand takes a pod whose readings are missing to do as the others. At either end of the range some always are.
func (p *HPAPast) addDemand(l *Load, work []served) {
	missing := make([]float64, len(work))
	for _, hole := range p.Timeline.holes {
		for cell, share := range p.grid.over(hole.from, hole.to) {
			missing[cell] += share
		}
	}
	r := p.Timeline.recording
	edge := min(int((r.unseen()+r.Lag)/p.grid.step+0.5), len(work)/4)
	first := -1
	for cell := edge; cell < len(work); cell++ {
		w, m, step := work[cell], &p.Moments[cell], &l.Steps[cell]
		switch {
		case cell >= len(work)-edge:
			*step = l.Steps[cell-1]
		case w.pods > 0:
			step.Demand, step.Known = max(0, w.use/w.pods-l.Idle.Millicores)*(w.pods+missing[cell]), true
		case m.Counted && m.Replicas == 0:
			step.Known = true
		case cell > 0:
			step.Demand = l.Steps[cell-1].Demand
		}
		if step.Known && first < 0 {
			first = cell
		}
	}
	for cell := range first {
		l.Steps[cell] = LoadStep{Demand: l.Steps[first].Demand, Known: first == edge}
	}
}

func (p *HPAPast) capped(cell int, w served) bool {
	for _, t := range p.Timeline.Throttling {
		percent, known := t.Percent.At(p.grid.middle(cell))
		if known && percent >= cappedThrottlingPercent && (p.Container == "" || p.Container == t.Container) {
			return true
		}
	}
	limit := p.Moments[cell].Limit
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
