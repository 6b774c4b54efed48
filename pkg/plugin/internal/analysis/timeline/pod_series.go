package timeline

import (
	"maps"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// sameStartSeconds is the time within which the starts of a pod's containers count as one start of the pod.
const sameStartSeconds = 60

// podSeries is the history of one pod.
type podSeries struct {
	name string
	// present is the pod as it is now, or nil if it no longer exists.
	present *snapshot.Pod
	// lastsToEnd is true if the pod still existed at the end of the range.
	lastsToEnd bool
	runs       []*containerRun
	usage      cpu.UsageSeries
	// starts are the times within the range at which the pod started or restarted, in Unix seconds.
	starts []float64
	// unready has the interval from each start until the pod was Ready, where that time is known.
	unready intervals
}

// pods returns a series for each pod, which is the sum of its containers or, if a container is named, that container
// alone. It leaves out the readings before from.
func (r *recording) pods(container string, from float64, present map[string]*snapshot.Pod) (pods []podSeries) {
	byPod := map[string][]*containerRun{}
	for i := range r.runs {
		if run := &r.runs[i]; len(run.usage.After(from)) > 0 && (container == "" || run.Container == container) {
			byPod[run.Pod] = append(byPod[run.Pod], run)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPod)) {
		pod := podSeries{name: name, present: present[name], runs: byPod[name]}
		var perContainer []cpu.UsageSeries
		for _, run := range pod.runs {
			perContainer = append(perContainer, run.usage.After(from))
			if run.start > from {
				pod.starts = append(pod.starts, run.start)
			}
		}
		// A pod's containers start one after another, and together they count as one start.
		slices.Sort(pod.starts)
		pod.starts = slices.CompactFunc(pod.starts, func(x, y float64) bool { return math.Abs(x-y) < sameStartSeconds })
		for _, start := range pod.starts {
			if ready := pod.readyAfter(start); ready > start {
				pod.unready = append(pod.unready, interval{start, ready})
			}
		}
		pod.usage = cpu.Sum(perContainer)
		pod.unready = union(pod.unready)
		pods = append(pods, pod)
	}
	return pods
}

// readyAfter returns the time at which the pod first became Ready after a start, or zero if that is not known.
func (p *podSeries) readyAfter(start float64) float64 {
	for _, run := range p.runs {
		if run.start == start && !run.ReadyAt.IsZero() &&
			unix(run.ReadyAt)-start <= measure.StartupDetectableAge.Seconds() {
			return unix(run.ReadyAt)
		}
	}
	// The Ready condition has only its last transition. If that came long after the start, the pod has probably been
	// unready in between, and the time at which it first became Ready is lost.
	pod := p.present
	if pod != nil && pod.Ready.IsTrue() && unix(pod.Ready.Changed)-start <= measure.StartupDetectableAge.Seconds() {
		return unix(pod.Ready.Changed)
	}
	return 0
}
