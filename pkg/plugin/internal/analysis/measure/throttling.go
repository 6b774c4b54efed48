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
	// hardlyThrottledPeriods would be 5% of a minute's periods, even if all of them fell in the last one.
	hardlyThrottledPeriods = 30
	// calmPressurePercent is too little pressure to hide throttling that matters.
	calmPressurePercent = 1
)

// cgroup is all that was read of one container's cgroup, or of a whole pod's.
type cgroup struct {
	counters *snapshot.Cgroup
	// growth is between the readings, or since the start if there is only one. It is nil without counters.
	growth *cpu.Delta
	// pressure is nil unless it is of the present.
	pressure *snapshot.Pressure
}

// cgroupOf returns that of a container, or with nil that of the pod.
func cgroupOf(pod *snapshot.Pod, c *snapshot.Container, now time.Time) cgroup {
	g, started := cgroup{counters: pod.Cgroup, pressure: pod.Pressure}, pod.StartedAt
	if c != nil {
		g.counters, started = c.Cgroup, c.StartedAt
	}
	// A runtime class may be a sandbox, whose containers' cgroups are idle whatever the pod does.
	if c != nil && (pod.RuntimeClass == "" || c.Cgroup != nil && !pod.Sandboxed()) {
		g.pressure = c.Pressure
	}
	if g.pressure != nil && now.Sub(g.pressure.Time) > snapshot.PresentWindow {
		g.pressure = nil
	}
	g.growth = cpu.Increase(g.counters)
	// A restart of the kubelet renews the start of a cgroup, and does not reset its counters.
	if span := g.growth; span != nil && span.SinceStart && !started.IsZero() && span.Time.After(started) {
		span.Window = max(span.Window, span.Time.Sub(started))
	}
	return g
}

// readTwice reports whether the growth is between two readings.
func (g cgroup) readTwice() bool { return g.growth != nil && !g.growth.SinceStart }

// young reports whether the cgroup's whole life lies within the present.
func (g cgroup) young() bool {
	return g.growth != nil && g.growth.SinceStart && g.growth.Window > 0 && g.growth.Window <= snapshot.PresentWindow
}

func (g cgroup) calm() bool {
	return g.pressure != nil && max(g.pressure.Avg10, g.pressure.Avg60) < calmPressurePercent
}

func (g cgroup) hardlyEverThrottled() bool {
	return g.growth.ThrottledPercent() != nil && g.growth.SinceStart &&
		*g.growth.ThrottledPeriods <= hardlyThrottledPeriods
}

// lacksQuota reports whether the kubelet's counters show that the kernel enforces no limit.
func (g cgroup) lacksQuota() bool {
	return g.counters != nil && !g.counters.Increase && g.counters.QuotaMicros == nil &&
		g.growth.ThrottledPercent() == nil
}

// throttling describes the present by the best figure that there is, or else the whole life. It is nil if there is
// no figure. Low pressure counts as a figure of zero only if the cgroup is limited.
func (g cgroup) throttling(limited bool) *report.Throttling {
	t := CountedThrottling(g.counters, g.growth)
	switch {
	case t != nil && g.readTwice():
	case t != nil && t.PercentOfPeriods == 0 && !g.young():
		// The counters themselves show this, so it needs no other evidence.
		t = ruledOut(g.counters, "", snapshot.PresentWindow)
	case g.calm() && limited && !g.lacksQuota():
		t = ruledOut(g.counters, report.NoPressure, time.Minute)
	case t != nil && g.young():
		t.SinceStart = false
		return t
	case g.hardlyEverThrottled():
		t = ruledOut(g.counters, report.LifetimeTotals, snapshot.PresentWindow)
	default:
		return t
	}
	t.LifetimePercentOfPeriods = cpu.Lifetime(g.counters).ThrottledPercent()
	return t
}

// CountedThrottling is nil unless the span has periods.
func CountedThrottling(counters *snapshot.Cgroup, span *cpu.Delta) *report.Throttling {
	percent := span.ThrottledPercent()
	if percent == nil {
		return nil
	}
	t := underQuota(counters, span.Window)
	t.PercentOfPeriods, t.Periods = *percent, span.Periods
	t.ThrottledSeconds, t.SinceStart = span.ThrottledSeconds, span.SinceStart
	return t
}

func ruledOut(counters *snapshot.Cgroup, by report.Evidence, window time.Duration) *report.Throttling {
	t := underQuota(counters, window)
	t.RuledOutBy = by
	return t
}

// underQuota starts a figure with its window and its quota. The counters may be nil.
func underQuota(counters *snapshot.Cgroup, window time.Duration) *report.Throttling {
	t := &report.Throttling{WindowSeconds: Positive(window.Seconds())}
	if counters != nil {
		t.QuotaMilliseconds = Positive(float64(ptr.Deref(counters.QuotaMicros, 0)) / 1000)
		t.PeriodMilliseconds = Positive(float64(ptr.Deref(counters.PeriodMicros, 0)) / 1000)
	}
	return t
}

// worseThrottling prefers the higher figure. Between equal ones it prefers the one that was higher earlier.
func worseThrottling(x, y *report.Throttling) *report.Throttling {
	switch {
	case x == nil:
		return y
	case y == nil, y.PercentOfPeriods < x.PercentOfPeriods:
		return x
	case y.PercentOfPeriods > x.PercentOfPeriods,
		ptr.Deref(y.LifetimePercentOfPeriods, 0) > ptr.Deref(x.LifetimePercentOfPeriods, 0):
		return y
	}
	return x
}

// isPresent reports whether there is a figure, and it describes the present.
func isPresent(t *report.Throttling) bool { return t != nil && !t.SinceStart }

// addReportedThrottling gives each container that has no counters the throttling from its last alert.
func (p *Pod) addReportedThrottling() {
	v := &p.View
	for _, reported := range slices.Backward(p.ReportedThrottling) {
		k := p.containerView(reported.Container)
		if k == nil {
			v.Containers = append(v.Containers, report.Container{Name: reported.Container})
			k = &v.Containers[len(v.Containers)-1]
		}
		if k.Throttling == nil {
			window := reported.Window.Seconds()
			k.Throttling = &report.Throttling{PercentOfPeriods: reported.Percent, WindowSeconds: &window}
			k.Basis = k.Basis.With("throttling", report.Reported)
			v.Throttling = worseThrottling(v.Throttling, k.Throttling)
		}
	}
}
