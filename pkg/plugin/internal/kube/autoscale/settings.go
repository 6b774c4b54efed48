// Package autoscale reproduces the arithmetic of the HorizontalPodAutoscaler controller, and returns each intermediate
// result. The order of float64 operations matches the controller's on purpose: a different order gives different
// replica counts.
package autoscale

import (
	"math"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Each constant is the first Kubernetes minor version whose controller has the behavior described.
const (
	// Correcting a utilization for missing and unready pods never scales against the usage ratio.
	sinceDirectionGuard = 19
	// Correcting an average value for missing and unready pods never scales against the usage ratio.
	sinceAverageDirectionGuard = 21
	// A failed metric prevents the other metrics from scaling down.
	sinceFailureBlocksScaleDown = 21
	// With spec.behavior, stabilization keeps the current count if it is within the range of recent recommendations.
	sinceClampedStabilization = 21
	// HPAs that select the same pods stop scaling.
	sinceAmbiguityCheck = 26
	// On a scale-down, a missing pod is assumed to use the target utilization if that is above 100%.
	sinceFallbackFollowsTarget = 26
	// A scaling policy takes earlier scale events in both directions into account.
	sincePoliciesSeeBothWays = 26
	// Missing pods are left out of an average value if the usage ratio is exactly 1.
	sinceExactRatioSkipsPods = 28
	// The requests of sidecar containers count toward a pod's request.
	sinceSidecarRequests = 29
	// The tolerance is compared as a range, and spec.behavior can set it for each direction.
	sinceToleranceAsRange = 33
	// A pod whose sample lacks the metric's container counts as missing, instead of failing the metric.
	sinceAbsentContainerIsMissing = 33
	// Pod-level requests are used instead of the containers' requests.
	sincePodLevelRequests = 34
	// A pod whose spec lacks the metric's container fails a utilization metric.
	sinceAbsentContainerFails = 35
	// Scaling up from zero replicas requires the ScaledToZero condition.
	sinceZeroNeedsCondition = 36
)

// Settings are the minor version of kube-controller-manager and its --horizontal-pod-autoscaler-* flags.
type Settings struct {
	Minor           int
	Tolerance       float64
	SyncPeriod      time.Duration
	CPUInit         time.Duration
	ReadinessDelay  time.Duration
	DownscaleWindow time.Duration
}

// SettingsOf returns the controller's default settings, overridden by any flags that the snapshot holds.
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

// StopsWhenAmbiguous reports whether overlapping HPAs stop scaling. In older versions they overwrite each other's
// replica counts.
func (s Settings) StopsWhenAmbiguous() bool { return s.Minor >= sinceAmbiguityCheck }

// Tolerance is how far a metric may be from its target, as a fraction of the target, without causing scaling.
type Tolerance struct {
	Down, Up float64
	asRange  bool
}

// ToleranceFor returns the tolerance in an HPA's spec.behavior, or else the controller's.
func (s Settings) ToleranceFor(hpa *snapshot.HPA) Tolerance {
	t := Tolerance{Down: s.Tolerance, Up: s.Tolerance, asRange: s.Minor >= sinceToleranceAsRange}
	if hpa.Behavior != nil && t.asRange {
		t.Down, t.Up = ptr.Deref(hpa.Behavior.Down.Tolerance, t.Down), ptr.Deref(hpa.Behavior.Up.Tolerance, t.Up)
	}
	return t
}

// IsWithin reports whether a usage ratio is within the tolerance. The formula changed in Kubernetes 1.33, and rounding
// makes the two formulas disagree at a ratio of exactly 1.1.
func (t Tolerance) IsWithin(ratio float64) bool {
	if t.asRange {
		return 1.0-t.Down <= ratio && ratio <= 1.0+t.Up
	}
	return math.Abs(1.0-ratio) <= t.Up
}

// Band returns the lowest and the highest integer reading that are within the tolerance of a target.
func (t Tolerance) Band(target int64) (low, high int64) {
	within := func(reading int64) bool { return t.IsWithin(float64(reading) / float64(target)) }
	low = firstTrue(0, target, within)
	high = firstTrue(target, math.MaxInt64, func(reading int64) bool { return !within(reading) }) - 1
	return low, high
}

func durationOr(value *snapshot.Seconds, fallback time.Duration) time.Duration {
	if value == nil {
		return fallback
	}
	return value.Duration()
}
