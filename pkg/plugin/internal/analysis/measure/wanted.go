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
	// undilutedAge is the age up to which a lifetime mean cannot hide throttling that began a minute ago.
	undilutedAge = 2 * time.Minute
	// notableWaitPercent is the lifetime wait for a CPU from which the present wait is measured, even if the node is
	// not full.
	notableWaitPercent = 5
)

// FurtherReads returns the further reads that could change the report on the pods. A view that does not show throttling
// passes false, and then no read is made only to measure throttling.
func (c *Cluster) FurtherReads(pods []*snapshot.Pod, throttling bool) (wanted snapshot.FurtherReads) {
	var contended []*Pod
	for _, p := range c.Pods(pods, "", nil) {
		if p.Phase != snapshot.Running {
			continue
		}
		hasCounters := len(p.Cgroups()) > 0
		switch {
		case !hasCounters && (p.UnexplainedPressure() != nil || p.mayShowStartup() || throttling && p.needsCounters()):
			wanted.Counters = append(wanted.Counters, p.Pod)
		case hasCounters && (p.waitingUndecided() || throttling && p.throttlingUndecided()):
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

// needsCounters reports whether only cAdvisor's counters can answer a question about the pod: whether it is throttled,
// whether a limit is enforced, or whether it runs in a sandbox.
func (p *Pod) needsCounters() bool {
	nearLimit := func(part Limited) bool { return ptr.Deref(part.PercentOf.Limit, 0) >= NearLimitPercent }
	unenforced := func(k report.Container) bool { return k.Unenforced }
	return p.ThrottlingUnknown() || slices.ContainsFunc(p.Limited(), nearLimit) ||
		slices.ContainsFunc(p.View.Containers, unenforced) || p.RuntimeClass != ""
}

// mayShowStartup reports whether the pod's counters could still show a start-up that is over.
func (p *Pod) mayShowStartup() bool {
	return p.MayBeStarting() && p.Now.Sub(lastContainerStart(p.Pod)) <= StartupDetectableAge
}

// throttlingUndecided reports whether a second reading is needed to know the pod's present throttling.
func (p *Pod) throttlingUndecided() bool {
	return len(p.ThrottledUnderOldLimit) > 0 || slices.ContainsFunc(p.Limited(), func(part Limited) bool {
		t := part.Throttling
		if t == nil || t.RuledOutBy != "" || t.LifetimePercentOfPeriods != nil {
			return false
		}
		// A low mean over several minutes may hide throttling that has just begun.
		throttledPeriods := t.PercentOfPeriods * ptr.Deref(t.Periods, 0) / 100
		diluted := ptr.Deref(t.WindowSeconds, 0) > undilutedAge.Seconds() &&
			t.PercentOfPeriods < ThrottledWarningPercent && throttledPeriods > hardlyThrottledPeriods
		return t.SinceStart || diluted
	})
}

// waitingUndecided reports whether a second reading is needed to know the pod's present wait for a CPU.
func (p *Pod) waitingUndecided() bool {
	return slices.ContainsFunc(p.LongRunning(), func(c *snapshot.Container) bool {
		g := cgroupOf(p.Pod, c, p.Now)
		w := p.ContainerView(c.Name).Waiting
		switch {
		case g.increase == nil, g.readTwice(), !cpu.HasPressure(g.counters):
			return false
		case w == nil:
			return true
		case w.SinceStart:
			return g.pressure != nil && Waits(recentPressure(g.pressure)) ||
				g.pressure == nil && (p.Load.Full() || w.PercentOfTime >= notableWaitPercent)
		case g.young() && g.pressure != nil && !Waits(w):
			// If the pressure is far above its lifetime mean, only a second reading can show whether the cause is
			// throttling.
			lifetime := 100 * *g.increase.WaitingSeconds / g.increase.Window.Seconds()
			return g.pressure.Avg10-lifetime >= StarvedPercent
		}
		return false
	})
}
