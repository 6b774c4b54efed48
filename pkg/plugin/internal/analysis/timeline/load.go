package timeline

import (
	"iter"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
)

// cappedPercent is the usage, as a percentage of the limit, from which the limit may have hidden some of the demand.
const cappedPercent = 90

// Load is the CPU demand on a workload over time. It excludes what the pods use to start up and what they use when
// idle, since both depend on the number of pods.
type Load struct {
	// Steps has one entry for each of HPAPast.Steps.
	Steps []LoadStep
	// Seconds is the length of a step.
	Seconds float64
	Start   Start
	Idle    Idle
	// HotPod names a pod that used far more than the others for much of the time. It is empty if there is none.
	HotPod string
	// Present is the usage according to the metrics API, which may be newer than the last step.
	Present PresentUsage
	// KnownSeconds is the time for which both the replica count and the demand are known. CappedSeconds is the time in
	// which a limit may have hidden some of the demand.
	KnownSeconds, CappedSeconds float64
}

// LoadStep is the load during one step of the history.
type LoadStep struct {
	// Demand is in millicores. If Known is false, Demand repeats the last known value, or the first known value if
	// there is no earlier one.
	Demand float64
	Known  bool
	// Replaced is the ratio of the pods whose replacement became Ready in this step, after a rollout or a restart.
	Replaced float64
	// Busiest is the usage of the busiest pod, apart from start-up spikes. Surplus is the number of millicores by which
	// the busiest pod stayed above the mean for several minutes.
	Busiest, Surplus float64
	// Burst is the number of millicores that the HPA read in all pods together, beyond what the counters show.
	Burst float64
}

// servedLoad is the work of the pods that served load in one cell of the grid.
type servedLoad struct {
	// pods is the number of serving pods that have a reading, and usage is their total in millicores. unread is the
	// number of serving pods without a reading.
	pods, unread, usage float64
	// busiest is the highest reading that covers the middle of the cell, and busiestPod is the pod that had it.
	busiest    float64
	busiestPod *podSeries
}

// servingInterval is one reading of a pod from the time after it became Ready.
type servingInterval struct {
	cpu.Interval
	pod *podSeries
	// starting is true if the pod may still have been in its start-up spike.
	starting bool
}

// perPodRatio returns the ratio of the load that falls on each pod.
func (w servedLoad) perPodRatio() float64 { return 1 / max(w.pods+w.unread, 1) }

func (p *HPAPast) measureLoad() *Load {
	usual := p.Timeline.usual
	if p.Container != p.Timeline.View.Container {
		usual = baselineOf(p.pods, p.grid)
	}
	starts := p.starts()
	l := &Load{Steps: make([]LoadStep, p.grid.cells), Seconds: p.grid.step, Start: p.measureBoot(starts)}
	work := p.countServing(l.Start)
	peers := usual.peerUsage(work)
	p.addSpike(&l.Start, starts, peers)
	p.addWork(work, l.Start, peers)
	l.Idle = p.measureIdle(work)
	p.addDemand(l, work)
	p.addReplacements(l, starts)
	p.addImbalance(l, work)
	p.addBursts(l)
	l.Present = p.Timeline.presentUsage(p.Container)

	for cell, w := range work {
		if l.Steps[cell].Known && p.Steps[cell].ReplicasKnown {
			l.KnownSeconds += l.Seconds
		}
		if p.isCapped(cell, w) {
			l.CappedSeconds += l.Seconds
		}
	}
	return l
}

// serving yields each pod's readings from the time after it became Ready. If a pod became Ready during a reading, all
// CPU time of that reading is put into the part after Ready.
func (p *HPAPast) serving(start Start) iter.Seq[servingInterval] {
	// The margin allows for a start-up that is longer than the usual one.
	const margin = 1.25
	startUp := margin*start.SpikeSeconds + p.Timeline.recording.Lag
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
					i.Millicores = i.Millicores * i.Seconds() / (i.To - ready)
					i.From = ready
				}
				if i.From < i.To && !yield(servingInterval{i, pod, starting}) {
					return
				}
			}
		}
	}
}

// countServing returns the number of serving pods in each cell. It leaves the usage to addWork.
func (p *HPAPast) countServing(start Start) []servedLoad {
	work := make([]servedLoad, p.grid.cells)
	for i := range p.serving(start) {
		for cell, covered := range p.grid.over(i.From, i.To) {
			work[cell].pods += covered
		}
	}
	for _, hole := range p.unreadIntervals(start) {
		for cell, covered := range p.grid.over(hole.from, hole.to) {
			work[cell].unread += covered
		}
	}
	return work
}

// addWork adds the pods' usage to each cell. A pod that is starting up counts with no more than its older peers use.
//
// Each reading is spread over its cells in proportion to the pod's ratio of the load. If a reading that spans a
// scale-up were spread evenly, the pod's earlier and larger part would be added to the new pods' usage, which would
// show a peak that never happened.
func (p *HPAPast) addWork(work []servedLoad, start Start, peers []float64) {
	ratios := make([]float64, len(work))
	for cell, w := range work {
		ratios[cell] = w.perPodRatio()
	}
	startUpsAreWork := p.startUpsAreWork(start)
	for i := range p.serving(start) {
		if i.starting && !startUpsAreWork {
			i.Millicores = min(i.Millicores, p.grid.mean(peers, interval{i.From, i.To}))
		}
		total := i.Millicores / p.grid.mean(ratios, interval{i.From, i.To})
		for cell, covered := range p.grid.over(i.From, i.To) {
			w := &work[cell]
			w.usage += covered * ratios[cell] * total
			middle := p.grid.middle(cell)
			if i.From <= middle && middle < i.To && i.Millicores > w.busiest {
				w.busiest, w.busiestPod = i.Millicores, i.pod
			}
		}
	}
}

// startUpsAreWork reports whether start-up spikes count as load. They do if no HPA scales the pods, and the pods spend
// so much of their lifetime starting up that the request has to cover it. They always do for a Job, whose work is all
// start-up.
func (p *HPAPast) startUpsAreWork(start Start) bool {
	const minRatioOfLifetime = 0.1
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
	return p.Timeline.RunsJobs() || starting >= minRatioOfLifetime*all
}

// unreadIntervals returns the intervals in which a pod served without a reading. These are the holes in the data, the
// short times at either end of the range and, in a store that drops the first sample of a series, the time just after a
// start.
func (p *HPAPast) unreadIntervals(start Start) []interval {
	all, r := slices.Clone(p.Timeline.holes), p.Timeline.recording
	from, to := p.grid.start(0), p.grid.start(p.grid.cells)
	for _, pod := range p.pods {
		all = append(all, p.unreadAtBeginning(&pod)...)
		for _, run := range pod.runs {
			if p.Timeline.Rebased && run.start > from && run.Container == pod.runs[0].Container {
				all = append(all, interval{start.readyAt(&pod, r.likelyStart(run)), run.usage[0].From})
			}
		}
		if last := pod.usage[len(pod.usage)-1].To; pod.lastsToEnd && to-last <= r.Longest {
			all = append(all, interval{last, to})
		}
	}
	return all
}

// unreadAtBeginning returns the times in the first steps at which a pod ran before its series begins, apart from holes.
// The first step can begin before the range, and a pod's series leaves out the readings that end in between.
func (p *HPAPast) unreadAtBeginning(pod *podSeries) (unread []interval) {
	from, first, run := p.grid.start(0), pod.usage[0].From, pod.runs[0]
	if run.start == 0 && first-from <= p.Timeline.recording.Longest {
		return []interval{{from, first}}
	}
	for _, reading := range run.usage.After(from) {
		if reading.From >= first {
			break
		}
		unread = append(unread, interval{reading.From, min(reading.To, first)})
	}
	return unread
}

// addDemand computes each step's demand from the usage above the idle usage. It assumes that a pod without a reading
// used as much as the other pods.
func (p *HPAPast) addDemand(l *Load, work []servedLoad) {
	first := -1
	for cell, w := range work {
		hpaStep, step := &p.Steps[cell], &l.Steps[cell]
		switch {
		case w.pods > 0:
			step.Demand, step.Known = max(0, w.usage/w.pods-l.Idle.Millicores)*(w.pods+w.unread), true
		case hpaStep.ReplicasKnown && hpaStep.Replicas == 0:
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

// isCapped reports whether a limit may have hidden demand in a cell, because a pod was badly throttled or close to its
// limit.
func (p *HPAPast) isCapped(cell int, w servedLoad) bool {
	for _, t := range p.Timeline.Throttling {
		percent, known := t.Percent.At(p.grid.middle(cell))
		if known && percent >= measure.ThrottledWarningPercent && (p.Container == "" || p.Container == t.Container) {
			return true
		}
	}
	limit := p.Steps[cell].Limit
	return limit > 0 && 100*w.busiest >= cappedPercent*limit
}

// median returns the median of the figures, or zero if there are none. It sorts the figures in place.
func median(figures []float64) float64 {
	if len(figures) == 0 {
		return 0
	}
	slices.Sort(figures)
	return (figures[len(figures)/2] + figures[(len(figures)-1)/2]) / 2
}
