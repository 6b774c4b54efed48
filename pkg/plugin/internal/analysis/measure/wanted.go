package measure

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// undilutedAge is a life so short that a mean over it cannot hide what began a minute ago.
	undilutedAge = 2 * time.Minute
	// notableWaitPercent is a wait over a container's life that is worth a look at the present, even on a quiet node.
	notableWaitPercent = 5
)

// Wanted returns the further reads that could change what is said of the pods. A view that does not show
// throttling passes false, and then only their wait for a CPU counts.
func (c *Cluster) Wanted(pods []*snapshot.Pod, throttling bool) (wanted snapshot.Wanted) {
	var contended []*Pod
	for _, p := range c.Pods(pods, "", nil) {
		if p.Phase != snapshot.Running {
			continue
		}
		counted := len(p.Cgroups()) > 0
		switch {
		case !counted && (p.Stalled() != nil || p.mayShowStartup() || throttling && p.needsCounters()):
			wanted.Counters = append(wanted.Counters, p.Pod)
		case counted && (p.waitingUndecided() || throttling && p.throttlingUndecided()):
			wanted.SecondReading = append(wanted.SecondReading, p.Pod)
		}
		if p.MayBeHot() {
			wanted.Replicas = append(wanted.Replicas, p.Pod)
		}
		if p.Load != nil && !p.Load.Complete {
			contended = append(contended, p)
		}
	}
	BusiestFirst(contended, func(p *Pod) float64 { return ptr.Deref(p.Load.Busy(), 0) })
	BusiestFirst(contended, func(p *Pod) float64 {
		if w := p.View.Waiting; Waits(w) {
			return w.PercentOfTime
		}
		return 0
	})
	for _, onNode := range groupBy(contended, func(p *Pod) string { return p.Node }) {
		wanted.Neighbors = append(wanted.Neighbors, onNode[0].Node)
	}
	return wanted
}

// needsCounters reports whether something about the pod shows only on cAdvisor's page: throttling that the pressure
// does not rule out, whether a limit has a quota, or a sandbox.
func (p *Pod) needsCounters() bool {
	nearLimit := func(part Limited) bool { return ptr.Deref(part.PercentOf.Limit, 0) >= NearLimitPercent }
	unenforced := func(k report.Container) bool { return k.Unenforced }
	return p.ThrottlingUnknown() || slices.ContainsFunc(p.Limited(), nearLimit) ||
		slices.ContainsFunc(p.View.Containers, unenforced) || p.RuntimeClass != ""
}

// mayShowStartup reports whether the pod's counters could still show a start-up that is over.
func (p *Pod) mayShowStartup() bool {
	return p.MayBeStarting() && p.Now.Sub(lastContainerStart(p.Pod)) <= RecoverableAge
}

// throttlingUndecided reports whether a second reading would tell more of the pod's throttling than the first.
func (p *Pod) throttlingUndecided() bool {
	return len(p.Outgrown) > 0 || slices.ContainsFunc(p.Limited(), func(part Limited) bool {
		t := part.Throttling
		if t == nil || t.RuledOutBy != "" || t.LifetimePercentOfPeriods != nil {
			return false
		}
		// A mean over some minutes that is not high may hide throttling that has just begun.
		throttledPeriods := t.PercentOfPeriods * ptr.Deref(t.Periods, 0) / 100
		diluted := ptr.Deref(t.WindowSeconds, 0) > undilutedAge.Seconds() &&
			t.PercentOfPeriods < ThrottledWarningPercent && throttledPeriods > hardlyThrottledPeriods
		return t.SinceStart || diluted
	})
}

// waitingUndecided reports whether a second reading would tell more of the pod's wait for a CPU than the first.
func (p *Pod) waitingUndecided() bool {
	return slices.ContainsFunc(p.LongRunning(), func(c *snapshot.Container) bool {
		g, w := cgroupOf(p.Pod, c, p.Now), p.containerView(c.Name).Waiting
		switch {
		case g.growth == nil, g.readTwice(), !cpu.HasPressure(g.counters):
			return false
		case w == nil:
			return true
		case w.SinceStart:
			return g.pressure != nil && Waits(recentPressure(g.pressure)) ||
				g.pressure == nil && (p.Load.Full() || w.PercentOfTime >= notableWaitPercent)
		case g.young() && g.pressure != nil && !Waits(w):
			// The pressure has risen since the start, and the counters do not yet say why.
			lifetime := 100 * *g.growth.WaitingSeconds / g.growth.Window.Seconds()
			return g.pressure.Avg10-lifetime >= StarvedPercent
		}
		return false
	})
}
