package cpu

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Delta is the increase of a cgroup's counters over a window.
type Delta struct {
	snapshot.Counters
	// Window is zero if unknown.
	Window time.Duration
	// SinceStart is true if the window is the cgroup's whole lifetime, so that the figures may not describe the
	// present.
	SinceStart bool
}

// Increase returns the increase from the first reading to the last, or from the cgroup's start if there is only one
// reading. It ignores readings from before a counter reset. It returns nil if there are no valid readings.
func Increase(cgroup *snapshot.Cgroup) *Delta {
	if cgroup == nil || len(cgroup.Counters) == 0 || cgroup.ImpossibleIncrease {
		return nil
	}
	readings := cgroup.Counters
	from := len(readings) - 1
	for from > 0 && !wasReset(readings[from-1], readings[from]) {
		from--
	}
	first, last := readings[from], readings[len(readings)-1]
	if !last.Time.After(first.Time) {
		delta := &Delta{Counters: last, SinceStart: true}
		if !cgroup.StartedAt.IsZero() && last.Time.After(cgroup.StartedAt) {
			delta.Window = last.Time.Sub(cgroup.StartedAt)
		}
		return delta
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

// ThrottledPercent returns the percentage of active CFS periods in which the cgroup was throttled. It returns nil if
// the period counters are absent, as they are for a cgroup without a CPU limit.
func (d *Delta) ThrottledPercent() *float64 {
	if d == nil || d.Periods == nil || d.ThrottledPeriods == nil {
		return nil
	}
	if *d.Periods <= 0 {
		return new(0.0)
	}
	return new(min(100, 100**d.ThrottledPeriods / *d.Periods))
}

// Lifetime returns the increase from the cgroup's start to its last reading. It returns nil if there is no valid
// reading, or if the counters do not count from the start, as is the case for those from Prometheus.
func Lifetime(cgroup *snapshot.Cgroup) *Delta {
	if cgroup == nil || len(cgroup.Counters) == 0 || cgroup.Increase || cgroup.ImpossibleLifetime {
		return nil
	}
	return Increase(&snapshot.Cgroup{StartedAt: cgroup.StartedAt, Counters: cgroup.Counters[len(cgroup.Counters)-1:]})
}

// HasPressure reports whether the kernel measures CPU pressure (PSI) for the cgroup. A kernel without PSI shows up as a
// total of zero.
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
