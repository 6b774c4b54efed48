package measure

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// StarvedPercent is the percentage of time from which waiting for a CPU holds a pod back.
	StarvedPercent = 20
	// easedPercent is the 10-second pressure below which a wait that the 60-second average shows counts as over.
	easedPercent = 5

	// defaultPeriodMicros is the default length of a CFS period.
	defaultPeriodMicros = 100_000
)

// Waits reports whether the figure shows a present wait for a CPU of at least StarvedPercent. The figure may be nil.
func Waits(w *report.Waiting) bool {
	return w != nil && !w.SinceStart && w.PercentOfTime >= StarvedPercent
}

// waitingOf returns how long a container waits for a CPU apart from throttling, or nil if that is unknown.
func waitingOf(pod *snapshot.Pod, c *snapshot.Container, now time.Time) *report.Waiting {
	own, ofPod := cgroupOf(pod, c, now), cgroupOf(pod, nil, now)
	limited := cpu.ContainerLimit(c) != nil
	if pod.Sandboxed() {
		own = ofPod
	}
	var quotas []cgroup
	if limited || own.increase.ThrottledPercent() != nil {
		quotas = append(quotas, own)
	}
	if cpu.PodLevelInForce(&pod.PodSpec).Limit != nil && !pod.Sandboxed() {
		quotas = append(quotas, ofPod)
	}
	return own.waiting(quotas)
}

// waiting returns the cgroup's pressure without the part that throttling causes, or nil if that is unknown. quotas
// lists the cgroups whose limits can throttle this cgroup.
func (g cgroup) waiting(quotas []cgroup) *report.Waiting {
	unthrottled := true
	for _, quota := range quotas {
		unthrottled = unthrottled && (quota.lacksQuota() || quota.hardlyEverThrottled())
	}
	counted := g.countedWaiting(quotas)
	switch {
	case counted != nil && g.readTwice():
		return counted
	case g.hasLowPressure(), g.pressure != nil && unthrottled:
		return recentPressure(g.pressure)
	case g.young() && !unthrottled && Waits(counted):
		// Usage during a start-up is so uneven that the pressure minus the throttling proves nothing.
		return nil
	}
	return counted
}

// countedWaiting computes the wait from the counters, as the pressure minus the throttled time. It returns nil unless
// there are counters for the pressure and for each quota.
func (g cgroup) countedWaiting(quotas []cgroup) *report.Waiting {
	delta := g.increase
	if delta == nil || delta.WaitingSeconds == nil || delta.Window <= 0 || !cpu.HasPressure(g.counters) {
		return nil
	}
	w := &report.Waiting{WindowSeconds: delta.Window.Seconds(), SinceStart: delta.SinceStart && !g.young()}
	percent := 100 * *delta.WaitingSeconds / w.WindowSeconds
	maxPercent := 100.0
	for _, quota := range quotas {
		if quota.lacksQuota() {
			continue
		}
		if quota.increase.ThrottledPercent() == nil || quota.increase.Window <= 0 {
			return nil
		}
		if !quota.readTwice() && !quota.young() && !quota.hardlyEverThrottled() {
			w.SinceStart = true
		}
		throttled, exhausted := quota.timeThrottled()
		percent -= throttled
		// In a period whose quota ran out, the cgroup got all the CPU that it may have, so waiting cost it nothing.
		maxPercent = min(maxPercent, 100-exhausted)
	}
	w.PercentOfTime = max(min(percent, maxPercent), 0)
	return w
}

// timeThrottled returns two percentages of the window: the time for which the cgroup was throttled, and the length of
// the periods in which its quota ran out. If the throttled time was not counted, the second figure stands in for it.
func (g cgroup) timeThrottled() (throttled, exhausted float64) {
	window := g.increase.Window.Seconds()
	period := float64(ptr.Deref(g.counters.PeriodMicros, defaultPeriodMicros)) / 1e6
	seconds := *g.increase.ThrottledPeriods * period
	return 100 * ptr.Deref(g.increase.ThrottledSeconds, seconds) / window, 100 * seconds / window
}

// recentPressure returns the higher of the 10-second and the 60-second average, so that neither a new wait nor an
// intermittent wait is missed.
func recentPressure(p *snapshot.Pressure) *report.Waiting {
	if p.Avg10 > p.Avg60 {
		return &report.Waiting{PercentOfTime: p.Avg10, WindowSeconds: 10}
	}
	return &report.Waiting{PercentOfTime: p.Avg60, WindowSeconds: 60, Eased: p.Avg10 < easedPercent}
}

// worseWaiting returns the worse of two figures, either of which may be nil. A long wait in the present is worse than
// any figure for a whole life. Otherwise the higher figure is worse.
func worseWaiting(x, y *report.Waiting) *report.Waiting {
	switch {
	case x == nil, Waits(y) && !Waits(x):
		return y
	case y == nil, Waits(x) && !Waits(y), x.PercentOfTime >= y.PercentOfTime:
		return x
	}
	return y
}

// PodWaits reports whether any container waits long for a CPU. It serves callers that have not measured the pod.
func PodWaits(pod *snapshot.Pod, now time.Time) bool {
	for i := range pod.Containers {
		c := &pod.Containers[i]
		if (c.Pressure != nil || c.Cgroup != nil) && Waits(waitingOf(pod, c, now)) {
			return true
		}
	}
	return false
}

// MayBeStarved reports whether the pod waits for a CPU, or runs on a full node and its present wait is unknown. The
// pod's usage may then be below its demand.
func (p *Pod) MayBeStarved() bool {
	w := p.Focused().Waiting
	return Waits(w) || p.Load.Full() && (w == nil || w.SinceStart)
}

// UnexplainedPressure returns the pod's CPU pressure if it is high, and it is unknown how much of it is throttling.
// Otherwise it returns nil.
func (p *Pod) UnexplainedPressure() (worst *report.Waiting) {
	for _, c := range p.LongRunning() {
		pressure := cgroupOf(p.Pod, c, p.Now).pressure
		if pressure == nil || !p.InFocus(c.Name) {
			continue
		}
		known := p.ContainerView(c.Name).Waiting
		if w := recentPressure(pressure); Waits(w) && (known == nil || known.SinceStart) {
			worst = worseWaiting(worst, w)
		}
	}
	return worst
}

// CgroupWaiting measures the wait for a CPU of a cgroup that belongs to no known pod. It uses the averages from the
// file cpu.pressure, whose total is pressureSeconds. Without them it uses the counters, which must then have
// timestamps. It returns nil if there is neither, or if the cgroup is throttled and the figures do not show how much of
// the pressure the throttling causes.
func CgroupWaiting(counters *snapshot.Cgroup, pressure *snapshot.Pressure, pressureSeconds float64) *report.Waiting {
	g := cgroup{counters: counters, increase: cpu.Increase(counters)}
	if pressure == nil {
		return g.countedWaiting([]cgroup{g})
	}
	w := recentPressure(pressure)
	if ptr.Deref(g.increase.ThrottledPercent(), 0) == 0 {
		return w
	}
	// The lifetime totals show what part of the pressure was throttling. The same part is assumed for the present.
	throttled := counters.Counters[len(counters.Counters)-1].ThrottledSeconds
	if throttled == nil || g.readTwice() && *g.increase.ThrottledPercent() >= ThrottledWarningPercent {
		return nil
	}
	w.PercentOfTime *= max(1-*throttled/pressureSeconds, 0)
	return w
}
