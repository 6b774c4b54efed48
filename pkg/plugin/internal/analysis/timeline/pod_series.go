package timeline

import (
	"maps"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podSeries is one pod's past.
type podSeries struct {
	name string
	// present is nil if the pod no longer exists.
	present *snapshot.Pod
	lives   []*life
	usage   cpu.UsageSeries
	// starts are those within the range, in Unix seconds.
	starts []float64
	// unready is from each start until Ready, where that is known.
	unready spans
}

// pods adds up the containers of each pod, or takes only the named one. It leaves out all before a time.
func (r *recording) pods(container string, from float64, present map[string]*snapshot.Pod) (pods []podSeries) {
	byPod := map[string][]*life{}
	for i := range r.lives {
		if l := &r.lives[i]; len(l.usage.After(from)) > 0 && (container == "" || l.Container == container) {
			byPod[l.Pod] = append(byPod[l.Pod], l)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byPod)) {
		pod := podSeries{name: name, present: present[name], lives: byPod[name]}
		var courses []cpu.UsageSeries
		for _, l := range pod.lives {
			if courses = append(courses, l.usage.After(from)); l.start > from {
				pod.starts = append(pod.starts, l.start)
			}
		}
		// A pod's containers start one after another, which is one start.
		slices.Sort(pod.starts)
		pod.starts = slices.CompactFunc(pod.starts, func(x, y float64) bool { return math.Abs(x-y) < 60 })
		for _, start := range pod.starts {
			if ready := pod.readyAfter(start); ready > start {
				pod.unready = append(pod.unready, span{start, ready})
			}
		}
		pod.usage, pod.unready = cpu.Sum(courses), union(pod.unready)
		pods = append(pods, pod)
	}
	return pods
}

// readyAfter is when the pod first became Ready after a start, or zero if that is not known.
func (p *podSeries) readyAfter(start float64) float64 {
	for _, l := range p.lives {
		if l.start == start && !l.ReadyAt.IsZero() && unix(l.ReadyAt)-start <= measure.RecoverableAge.Seconds() {
			return unix(l.ReadyAt)
		}
	}
	// If it has been unready since, that hides when it first became Ready.
	if pod := p.present; pod != nil && pod.Ready.IsTrue() && unix(pod.Ready.Changed)-start <= measure.RecoverableAge.Seconds() {
		return unix(pod.Ready.Changed)
	}
	return 0
}
