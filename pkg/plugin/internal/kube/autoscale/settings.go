// Package autoscale repeats the arithmetic of the HorizontalPodAutoscaler controller and returns each step.
// The order of float64 operations is deliberate: another order gives other replica counts.
package autoscale

import (
	"math"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// The first Kubernetes minor version with each rule.
const (
	sinceDirectionGuard        = 19
	sinceAverageDirectionGuard = 21
	sinceFailureBlocksShrink   = 21
	sinceClampedWindows        = 21
	sinceAmbiguityCheck        = 26
	sinceStandInFollowsTarget  = 26
	sincePoliciesSeeBothWays   = 26
	sinceExactRatioSkipsPods   = 28
	sinceSidecarRequests       = 29
	sinceToleranceAsRange      = 33
	sinceAbsentContainerMisses = 33
	sincePodLevelRequests      = 34
	sinceAbsentContainerFails  = 35
	sinceZeroNeedsCondition    = 36
)

// Settings are the controller's version and flags.
type Settings struct {
	Minor           int
	Tolerance       float64
	SyncPeriod      time.Duration
	CPUInit         time.Duration
	ReadinessDelay  time.Duration
	DownscaleWindow time.Duration
}

// SettingsOf returns the defaults, overridden by what the snapshot knows.
func SettingsOf(s *snapshot.Snapshot) Settings {
	settings := Settings{
		Minor:           s.Minor(),
		Tolerance:       0.1,
		SyncPeriod:      15 * time.Second,
		CPUInit:         5 * time.Minute,
		ReadinessDelay:  30 * time.Second,
		DownscaleWindow: 5 * time.Minute,
	}

	if flags := s.Controller; flags != nil {
		settings.Tolerance = ptr.Deref(flags.Tolerance, settings.Tolerance)
		settings.SyncPeriod = durationOr(flags.SyncPeriod, settings.SyncPeriod)
		settings.CPUInit = durationOr(flags.CPUInit, settings.CPUInit)
		settings.ReadinessDelay = durationOr(flags.ReadinessDelay, settings.ReadinessDelay)
		settings.DownscaleWindow = durationOr(flags.DownscaleWindow, settings.DownscaleWindow)
	}
	return settings
}

// StopsWhenAmbiguous reports whether HPAs that share pods stop, rather than fight.
func (s Settings) StopsWhenAmbiguous() bool { return s.Minor >= sinceAmbiguityCheck }

// Tolerance is how far from its target, as a fraction, a metric may be without a change.
type Tolerance struct {
	Down, Up float64
	asRange  bool
}

// ToleranceFor returns an HPA's own tolerance, or else the controller's.
func (s Settings) ToleranceFor(hpa *snapshot.HPA) Tolerance {
	t := Tolerance{Down: s.Tolerance, Up: s.Tolerance, asRange: s.Minor >= sinceToleranceAsRange}
	if hpa.Behavior != nil && t.asRange {
		t.Down, t.Up = ptr.Deref(hpa.Behavior.Down.Tolerance, t.Down), ptr.Deref(hpa.Behavior.Up.Tolerance, t.Up)
	}
	return t
}

// Holds reports whether the ratio is close enough to 1. The two forms disagree at exactly 1.1.
func (t Tolerance) Holds(ratio float64) bool {
	if t.asRange {
		return 1.0-t.Down <= ratio && ratio <= 1.0+t.Up
	}
	return math.Abs(1.0-ratio) <= t.Up
}

// Band returns the lowest and highest whole readings that hold against a target.
func (t Tolerance) Band(target int64) (low, high int64) {
	holds := func(reading int64) bool { return t.Holds(float64(reading) / float64(target)) }
	low = firstTrue(0, target, holds)
	high = firstTrue(target, math.MaxInt64, func(reading int64) bool { return !holds(reading) }) - 1
	return low, high
}

func durationOr(value *snapshot.Seconds, fallback time.Duration) time.Duration {
	if value == nil {
		return fallback
	}
	return value.Duration()
}
