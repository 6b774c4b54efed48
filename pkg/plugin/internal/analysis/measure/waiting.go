package measure

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// StarvedPercent is the share of time from which a wait for a CPU holds a pod back.
	StarvedPercent = 20
	// easedPercent is so little pressure over ten seconds that a higher average of the minute is past.
	easedPercent = 5

	usualPeriodMicros = 100_000
)

// Waits reports whether the figure shows a long wait for a CPU in the present. The figure may be nil.
func Waits(w *report.Waiting) bool {
	return w != nil && !w.SinceStart && w.PercentOfTime >= StarvedPercent
}

// waitingOf returns how long a container waits for a CPU apart from throttling, or nil if that cannot be told.
func waitingOf(pod *snapshot.Pod, c *snapshot.Container, now time.Time) *report.Waiting {
	own, whole := cgroupOf(pod, c, now), cgroupOf(pod, nil, now)
	limited := cpu.ContainerLimit(c) != nil
	if pod.Sandboxed() {
		own = whole
	}
	var quotas []cgroup
	if limited || own.growth.ThrottledPercent() != nil {
		quotas = append(quotas, own)
	}
	if cpu.PodLevelInForce(&pod.PodSpec).Limit != nil && !pod.Sandboxed() {
		quotas = append(quotas, whole)
	}
	return own.waiting(quotas)
}

// waiting takes the throttling by some quotas out of the cgroup's pressure.
func (g cgroup) waiting(quotas []cgroup) *report.Waiting {
	unthrottled := true
	for _, quota := range quotas {
		unthrottled = unthrottled && (quota.lacksQuota() || quota.hardlyEverThrottled())
	}
	counted := g.countedWaiting(quotas)
	switch {
	case counted != nil && g.readTwice():
		return counted
	case g.calm(), g.pressure != nil && unthrottled:
		return recentPressure(g.pressure)
	case g.young() && !unthrottled && Waits(counted):
		// A start is so uneven that what the throttling leaves of its pressure proves nothing.
		return nil
	}
	return counted
}

// countedWaiting is nil unless there are counters of the pressure, and of each quota.
func (g cgroup) countedWaiting(quotas []cgroup) *report.Waiting {
	span := g.growth
	if span == nil || span.WaitingSeconds == nil || span.Window <= 0 || !cpu.HasPressure(g.counters) {
		return nil
	}
	w := &report.Waiting{WindowSeconds: span.Window.Seconds(), SinceStart: span.SinceStart && !g.young()}
	percent, most := 100**span.WaitingSeconds/w.WindowSeconds, 100.0
	for _, quota := range quotas {
		if quota.lacksQuota() {
			continue
		}
		if quota.growth.ThrottledPercent() == nil || quota.growth.Window <= 0 {
			return nil
		}
		if !quota.readTwice() && !quota.young() && !quota.hardlyEverThrottled() {
			w.SinceStart = true
		}
		throttled, exhausted := quota.timeThrottled()
		percent -= throttled
		// In a period whose quota ran out, the cgroup got all that it may have, however long it waited for that.
		most = min(most, 100-exhausted)
	}
	w.PercentOfTime = max(min(percent, most), 0)
	return w
}

// timeThrottled returns two percentages of the window: the time for which the cgroup was throttled, and the time of the
// periods in which it was. Where the first was not counted, the second stands in for it.
func (g cgroup) timeThrottled() (throttled, exhausted float64) {
	window := g.growth.Window.Seconds()
	period := float64(ptr.Deref(g.counters.PeriodMicros, usualPeriodMicros)) / 1e6
	seconds := *g.growth.ThrottledPeriods * period
	return 100 * ptr.Deref(g.growth.ThrottledSeconds, seconds) / window, 100 * seconds / window
}

// recentPressure takes the higher average, so that neither a new wait nor one that comes and goes is missed.
func recentPressure(p *snapshot.Pressure) *report.Waiting {
	if p.Avg10 > p.Avg60 {
		return &report.Waiting{PercentOfTime: p.Avg10, WindowSeconds: 10}
	}
	return &report.Waiting{PercentOfTime: p.Avg60, WindowSeconds: 60, Eased: p.Avg10 < easedPercent}
}

// worseWaiting prefers a long wait in the present, and otherwise the higher figure.
func worseWaiting(x, y *report.Waiting) *report.Waiting {
	switch {
	case x == nil, Waits(y) && !Waits(x):
		return y
	case y == nil, Waits(x) && !Waits(y), x.PercentOfTime >= y.PercentOfTime:
		return x
	}
	return y
}

// PodWaits reports whether some container waits long for a CPU. It is for callers that have only the facts of a pod.
func PodWaits(pod *snapshot.Pod, now time.Time) bool {
	for i := range pod.Containers {
		c := &pod.Containers[i]
		if (c.Pressure != nil || c.Cgroup != nil) && Waits(waitingOf(pod, c, now)) {
			return true
		}
	}
	return false
}

// Stalled returns the pod's pressure where that is high, and nothing tells how much of it is throttling. Otherwise it
// returns nil.
func (p *Pod) Stalled() (worst *report.Waiting) {
	for _, c := range p.LongRunning() {
		pressure := cgroupOf(p.Pod, c, p.Now).pressure
		if pressure == nil || !p.InFocus(c.Name) {
			continue
		}
		known := p.containerView(c.Name).Waiting
		if w := recentPressure(pressure); Waits(w) && (known == nil || known.SinceStart) {
			worst = worseWaiting(worst, w)
		}
	}
	return worst
}

// CgroupWaiting measures the wait for a CPU of a cgroup that belongs to no known pod. It uses the contents of
// cpu.pressure, whose total is pressureSeconds, or else the counters, which then need their times. It returns nil
// without either, or if the cgroup is throttled and the figures do not show how much of the pressure that causes.
func CgroupWaiting(counters *snapshot.Cgroup, pressure *snapshot.Pressure, pressureSeconds float64) *report.Waiting {
	g := cgroup{counters: counters, growth: cpu.Increase(counters)}
	if pressure == nil {
		return g.countedWaiting([]cgroup{g})
	}
	w := recentPressure(pressure)
	if ptr.Deref(g.growth.ThrottledPercent(), 0) == 0 {
		return w
	}
	// The totals say what part of the pressure has been throttling, which is taken to hold for the present too.
	throttled := counters.Counters[len(counters.Counters)-1].ThrottledSeconds
	if throttled == nil || g.readTwice() && *g.growth.ThrottledPercent() >= ThrottledWarningPercent {
		return nil
	}
	w.PercentOfTime *= max(1-*throttled/pressureSeconds, 0)
	return w
}
