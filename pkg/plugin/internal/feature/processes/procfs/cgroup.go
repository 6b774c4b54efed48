package procfs

import (
	"math"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// cgroup returns the container's counters without the script's own part, or nil if they could not be read. The root
// cgroup of a node has counters too, but no quota file.
func (o *output) cgroup(start time.Time, processes []snapshot.SampledProcess) *snapshot.Cgroup {
	first, last := &o.readings[0], &o.readings[1]
	window := last.cgroupAt - first.cgroupAt
	from, to := first.counters, last.counters
	if o.quota == nil || !isWindow(window) || from.UsageSeconds == nil || to.UsageSeconds == nil {
		return nil
	}
	from.Time, to.Time = start, start.Add(snapshot.Seconds(window).Duration())
	// An ephemeral container has a cgroup of its own, so there the script costs the target nothing.
	if o.subject == o.reader {
		ran, waited := increase(first.own.running, last.own.running), increase(first.own.waiting, last.own.waiting)
		to.UsageSeconds = reduced(from.UsageSeconds, to.UsageSeconds, ran)
		to.WaitingSeconds = reduced(from.WaitingSeconds, to.WaitingSeconds, waited)
		if quota := o.quota.QuotaMicros; quota != nil {
			dropOwnThrottling(from, &to, cpuSeconds(processes)/(float64(*quota)/1e6))
		}
	}
	g := *o.quota
	g.Counters = []snapshot.Counters{from, to}
	if g.QuotaMicros == nil {
		// The kernel prints these counters as zero without a quota. The kubelet leaves them out, and so do the facts.
		for i := range g.Counters {
			c := &g.Counters[i]
			c.Periods, c.ThrottledPeriods, c.ThrottledSeconds = nil, nil, nil
		}
	}
	return &g
}

// reduced returns a counter's last value less the script's own part, but not less than its first value. A counter that
// is absent or has fallen stays as it is.
func reduced(first, last *float64, own float64) *float64 {
	if first == nil || last == nil || *last < *first {
		return last
	}
	return new(max(*first, *last-own))
}

// ownPeriods is the number of the window's periods in which the script runs: the first and the last.
const ownPeriods = 2

// dropOwnThrottling takes throttled periods out of the last reading, if they are so few that the script can have caused
// them all, and the processes cannot. quotas is how many times over the processes have used a period's quota.
func dropOwnThrottling(first snapshot.Counters, last *snapshot.Counters, quotas float64) {
	throttled := ptr.Deref(last.ThrottledPeriods, 0) - ptr.Deref(first.ThrottledPeriods, 0)
	own := throttled - math.Floor(quotas)
	if own > 0 && throttled <= ownPeriods {
		seconds := ptr.Deref(last.ThrottledSeconds, 0) - ptr.Deref(first.ThrottledSeconds, 0)
		last.ThrottledPeriods = reduced(first.ThrottledPeriods, last.ThrottledPeriods, own)
		last.ThrottledSeconds = reduced(first.ThrottledSeconds, last.ThrottledSeconds, seconds*own/throttled)
		last.WaitingSeconds = reduced(first.WaitingSeconds, last.WaitingSeconds, seconds*own/throttled)
	}
}

// cpuSeconds returns the most CPU time that the processes and their ended children can have used.
func cpuSeconds(processes []snapshot.SampledProcess) (seconds float64) {
	for _, p := range processes {
		if counted := p.UserSeconds + p.SystemSeconds + p.EndedChildrenSeconds; counted > 0 {
			seconds += counted + RoundingSeconds
		}
	}
	return seconds
}
