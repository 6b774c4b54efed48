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
	// hardlyThrottledPeriods is the most throttled periods in a container's whole life that count as negligible. Even
	// if all of them fell in the last minute, they would be only 5% of that minute's periods.
	hardlyThrottledPeriods = 30
	// lowPressurePercent is the CPU pressure below which no significant throttling is possible.
	lowPressurePercent = 1
	// minAgeToJudge is how long a container must have run before its counters show whether it is throttled.
	minAgeToJudge = 5 * time.Second
)

// cgroup holds all that was read about the cgroup of one container, or of a whole pod.
type cgroup struct {
	counters *snapshot.Cgroup
	// increase is the increase of the counters between the readings, or since the start if there is only one reading.
	// It is nil without counters.
	increase *cpu.Delta
	// pressure is the kernel's CPU pressure (PSI). It is nil unless it is recent enough to describe the present.
	pressure *snapshot.Pressure
}

// cgroupOf returns the cgroup of a container or, if the container is nil, of the pod.
func cgroupOf(pod *snapshot.Pod, c *snapshot.Container, now time.Time) cgroup {
	g := cgroup{counters: pod.Cgroup, pressure: pod.Pressure}
	started := pod.StartedAt
	if c != nil {
		g.counters, started = c.Cgroup, c.StartedAt
	}
	// A runtime class may be a sandbox, in which the containers' cgroups are idle whatever the pod does. The pod's
	// pressure is then used instead.
	if c != nil && (pod.RuntimeClass == "" || c.Cgroup != nil && !pod.Sandboxed()) {
		g.pressure = c.Pressure
	}
	if g.pressure != nil && now.Sub(g.pressure.Time) > snapshot.PresentWindow {
		g.pressure = nil
	}
	g.increase = cpu.Increase(g.counters)
	// A restart of the kubelet resets the start time that is reported for a cgroup, but not the cgroup's counters.
	if delta := g.increase; delta != nil && delta.SinceStart && !started.IsZero() && delta.Time.After(started) {
		delta.Window = max(delta.Window, delta.Time.Sub(started))
	}
	return g
}

// readTwice reports whether the increase was measured between two readings.
func (g cgroup) readTwice() bool { return g.increase != nil && !g.increase.SinceStart }

// young reports whether the cgroup was read once, and is so new that its whole life counts as the present.
func (g cgroup) young() bool {
	return g.increase != nil && g.increase.SinceStart &&
		g.increase.Window > 0 && g.increase.Window <= snapshot.PresentWindow
}

func (g cgroup) hasLowPressure() bool {
	return g.pressure != nil && max(g.pressure.Avg10, g.pressure.Avg60) < lowPressurePercent
}

func (g cgroup) hardlyEverThrottled() bool {
	return g.increase.ThrottledPercent() != nil && g.increase.SinceStart &&
		*g.increase.ThrottledPeriods <= hardlyThrottledPeriods
}

// lacksQuota reports whether the kubelet's counters show that the kernel enforces no limit.
func (g cgroup) lacksQuota() bool {
	return g.counters != nil && !g.counters.Increase && g.counters.QuotaMicros == nil &&
		g.increase.ThrottledPercent() == nil
}

// throttling returns the best available figure for the present throttling, or else the figure for the cgroup's whole
// life, or else nil. Low pressure counts as a figure of zero only if the cgroup is limited.
func (g cgroup) throttling(limited bool) *report.Throttling {
	t := CountedThrottling(g.counters, g.increase)
	switch {
	case t != nil && g.readTwice():
	case t != nil && g.young() && g.increase.Window < minAgeToJudge:
		return t
	case t != nil && t.PercentOfPeriods == 0 && !g.young():
		// The counters show that the cgroup was never throttled, so no other evidence is needed.
		t = ruledOut(g.counters, "", snapshot.PresentWindow)
	case g.hasLowPressure() && limited && !g.lacksQuota():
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

// CountedThrottling returns the throttling that an increase of the counters shows, or nil if no periods were counted.
func CountedThrottling(counters *snapshot.Cgroup, delta *cpu.Delta) *report.Throttling {
	percent := delta.ThrottledPercent()
	if percent == nil {
		return nil
	}
	t := newThrottling(counters, delta.Window)
	t.PercentOfPeriods, t.Periods = *percent, delta.Periods
	t.ThrottledSeconds, t.SinceStart = delta.ThrottledSeconds, delta.SinceStart
	return t
}

// ruledOut returns a throttling of zero, with the evidence that rules throttling out.
func ruledOut(counters *snapshot.Cgroup, by report.Evidence, window time.Duration) *report.Throttling {
	t := newThrottling(counters, window)
	t.RuledOutBy = by
	return t
}

// newThrottling returns a figure in which only the window, the quota and the period are set. The counters may be nil.
func newThrottling(counters *snapshot.Cgroup, window time.Duration) *report.Throttling {
	t := &report.Throttling{WindowSeconds: Positive(window.Seconds())}
	if counters != nil {
		t.QuotaMilliseconds = Positive(float64(ptr.Deref(counters.QuotaMicros, 0)) / 1000)
		t.PeriodMilliseconds = Positive(float64(ptr.Deref(counters.PeriodMicros, 0)) / 1000)
	}
	return t
}

// worseThrottling returns the higher of two figures, either of which may be nil. If they are equal, it returns the
// figure with more throttling over the cgroup's whole life.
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

// isPresent reports whether a throttling figure exists and describes the present, as opposed to a whole life.
func isPresent(t *report.Throttling) bool { return t != nil && !t.SinceStart }

// addReportedThrottling gives each container without counters the throttling that its last alert reported.
func (p *Pod) addReportedThrottling() {
	v := &p.View
	for _, reported := range slices.Backward(p.ReportedThrottling) {
		k := p.ContainerView(reported.Container)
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
