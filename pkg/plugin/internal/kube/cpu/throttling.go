package cpu

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Delta is how much a cgroup's counters grew over a window.
type Delta struct {
	snapshot.Counters
	// Window is zero if unknown.
	Window time.Duration
	// SinceStart says that the window is the cgroup's whole life, which may not describe the present.
	SinceStart bool
}

// Increase measures from the first reading to the last, or from the cgroup's start if there is only one.
// Readings before a counter reset are left out. It is nil without readings that can be true.
func Increase(cgroup *snapshot.Cgroup) *Delta {
	if cgroup == nil || len(cgroup.Counters) == 0 || cgroup.ImpossibleGrowth {
		return nil
	}
	readings := cgroup.Counters
	from := len(readings) - 1
	for from > 0 && !wasReset(readings[from-1], readings[from]) {
		from--
	}
	first, last := readings[from], readings[len(readings)-1]
	if !last.Time.After(first.Time) {
		span := &Delta{Counters: last, SinceStart: true}
		if !cgroup.StartedAt.IsZero() && last.Time.After(cgroup.StartedAt) {
			span.Window = last.Time.Sub(cgroup.StartedAt)
		}
		return span
	}
	return &Delta{
		Window: last.Time.Sub(first.Time),
		Counters: snapshot.Counters{
			Time:             last.Time,
			UsageSeconds:     difference(first.UsageSeconds, last.UsageSeconds),
			Periods:          difference(first.Periods, last.Periods),
			ThrottledPeriods: difference(first.ThrottledPeriods, last.ThrottledPeriods),
			ThrottledSeconds: difference(first.ThrottledSeconds, last.ThrottledSeconds),
			WaitingSeconds:   difference(first.WaitingSeconds, last.WaitingSeconds),
		},
	}
}

// ThrottledPercent is the share of active periods in which the quota ran out. It is nil without a quota.
func (s *Delta) ThrottledPercent() *float64 {
	if s == nil || s.Periods == nil || s.ThrottledPeriods == nil {
		return nil
	}
	if *s.Periods <= 0 {
		return new(0.0)
	}
	return new(min(100, 100**s.ThrottledPeriods / *s.Periods))
}

// Lifetime measures from the cgroup's start to its last reading. It is nil where that cannot be told.
func Lifetime(cgroup *snapshot.Cgroup) *Delta {
	if cgroup == nil || len(cgroup.Counters) == 0 || cgroup.Increase || cgroup.ImpossibleLife {
		return nil
	}
	return Increase(&snapshot.Cgroup{StartedAt: cgroup.StartedAt, Counters: cgroup.Counters[len(cgroup.Counters)-1:]})
}

// HasPressure reports whether the kernel measures the cgroup's pressure. One that does not reports a total of zero.
func HasPressure(cgroup *snapshot.Cgroup) bool {
	if cgroup == nil || len(cgroup.Counters) == 0 {
		return false
	}
	total := cgroup.Counters[len(cgroup.Counters)-1].WaitingSeconds
	return total != nil && *total > 0
}

func wasReset(before, after snapshot.Counters) bool {
	fell := func(a, b *float64) bool { return a != nil && b != nil && *b < *a }
	return fell(before.UsageSeconds, after.UsageSeconds) ||
		fell(before.Periods, after.Periods) ||
		fell(before.ThrottledPeriods, after.ThrottledPeriods) ||
		fell(before.ThrottledSeconds, after.ThrottledSeconds) ||
		fell(before.WaitingSeconds, after.WaitingSeconds)
}

func difference(before, after *float64) *float64 {
	if before == nil || after == nil {
		return nil
	}
	return new(*after - *before)
}
