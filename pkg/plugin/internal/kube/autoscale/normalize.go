package autoscale

import (
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Limit says what limited the replica count. Its values are the reasons of the ScalingLimited condition.
type Limit string

// These are the limits on the replica count.
const (
	WithinRange    Limit = "DesiredWithinRange"
	TooFew         Limit = "TooFewReplicas"
	TooMany        Limit = "TooManyReplicas"
	ScaleUpLimit   Limit = "ScaleUpLimit"
	ScaleDownLimit Limit = "ScaleDownLimit"
)

// Normalized is a recommendation after the controller has adjusted it. Stabilized is the count after the stabilization
// windows, and Replicas is the count after minReplicas, maxReplicas and the rate limits as well.
type Normalized struct {
	Stabilized int32
	Replicas   int32
	Limit      Limit
}

// Rules are the scaling rules of spec.behavior for one direction, with the defaults filled in.
type Rules struct {
	Window   time.Duration
	Select   string
	Policies []snapshot.Policy
}

// These are the values of Rules.Select other than the default, Max.
const (
	SelectMin      = "Min"
	SelectDisabled = "Disabled"
)

// RulesFor returns an HPA's scale-up and scale-down rules. Without spec.behavior the rules have no policies, because
// the controller then limits a scale-up with a fixed formula.
func (s Settings) RulesFor(hpa *snapshot.HPA) (up, down Rules) {
	if hpa.Behavior == nil {
		return Rules{}, Rules{Window: s.DownscaleWindow}
	}
	withDefaults := func(given snapshot.ScalingRules, window time.Duration, policies []snapshot.Policy) Rules {
		if len(given.Policies) > 0 {
			policies = given.Policies
		}
		return Rules{Window: durationOr(given.Window, window), Select: given.Select, Policies: policies}
	}
	return withDefaults(hpa.Behavior.Up, 0, defaultUp), withDefaults(hpa.Behavior.Down, s.DownscaleWindow, defaultDown)
}

// These are the API's default scaling policies.
var (
	defaultDown = []snapshot.Policy{{Percent: true, Value: 100, Period: 15}}
	defaultUp   = []snapshot.Policy{{Value: 4, Period: 15}, defaultDown[0]}
)

// normalize applies the stabilization windows, minReplicas, maxReplicas and the rate limits to a recommendation.
func (in *reconcile) normalize(recommendation int32) Normalized {
	if in.HPA.Behavior == nil {
		return in.normalizeWithoutBehavior(recommendation)
	}
	up, down := in.Settings.RulesFor(in.HPA)
	n := Normalized{Stabilized: in.stabilize(recommendation, up.Window, down.Window), Limit: WithinRange}
	n.Replicas = n.Stabilized
	switch {
	case n.Stabilized > in.Current:
		n.capAt(max(in.rateLimit(up, +1), in.Current), in.HPA.Max)
	case n.Stabilized < in.Current:
		floor, limit := in.HPA.Min, TooFew
		allowed := min(in.rateLimit(down, -1), in.Current)
		if allowed > floor {
			floor, limit = allowed, ScaleDownLimit
		}
		if n.Stabilized < floor {
			n.Replicas, n.Limit = floor, limit
		}
	}
	return n
}

// Without spec.behavior, one reconcile can at most double the count, or raise it to four.
const (
	scaleUpLimitFactor  = 2
	scaleUpLimitMinimum = 4
)

func (in *reconcile) normalizeWithoutBehavior(recommendation int32) Normalized {
	for _, past := range in.Memory.Recommendations {
		if past.Ago <= in.Settings.DownscaleWindow {
			recommendation = max(recommendation, past.Replicas)
		}
	}
	n := Normalized{Stabilized: recommendation, Replicas: recommendation, Limit: WithinRange}
	if recommendation < in.HPA.Min {
		n.Replicas, n.Limit = in.HPA.Min, TooFew
	} else {
		n.capAt(toReplicas(max(scaleUpLimitFactor*float64(in.Current), scaleUpLimitMinimum)), in.HPA.Max)
	}
	return n
}

// capAt limits a scale-up to the lower of the rate limit and maxReplicas, and records which of them applied.
func (n *Normalized) capAt(allowed, maxReplicas int32) {
	ceiling, limit := maxReplicas, TooMany
	if allowed < ceiling {
		ceiling, limit = allowed, ScaleUpLimit
	}
	if n.Stabilized > ceiling {
		n.Replicas, n.Limit = ceiling, limit
	}
}

// stabilize applies the stabilization windows: a scale-up is limited to the lowest recommendation in its window, and a
// scale-down to the highest.
func (in *reconcile) stabilize(recommendation int32, upWindow, downWindow time.Duration) int32 {
	low, high := recommendation, recommendation
	for _, past := range in.Memory.Recommendations {
		if past.Ago < upWindow {
			low = min(low, past.Replicas)
		}
		if past.Ago < downWindow {
			high = max(high, past.Replicas)
		}
	}
	switch {
	case in.Settings.Minor >= sinceClampedStabilization:
		return min(max(in.Current, low), high)
	case recommendation >= in.Current:
		return low
	}
	return high
}

// rateLimit returns the furthest count that the scaling policies allow in a direction, which is +1 for up or -1 for
// down.
func (in *reconcile) rateLimit(rules Rules, direction int32) int32 {
	if rules.Select == SelectDisabled || in.Memory.Exhausted == direction {
		return in.Current
	}
	wantHighest := (direction > 0) != (rules.Select == SelectMin)
	var chosen int32
	for i, policy := range rules.Policies {
		allowed := allowedBy(policy, in.replicasAtPeriodStart(policy.Period.Duration(), direction), direction)
		if i == 0 || wantHighest == (allowed > chosen) {
			chosen = allowed
		}
	}
	return chosen
}

func (in *reconcile) replicasAtPeriodStart(period time.Duration, direction int32) int32 {
	replicas := in.Current
	for _, rescale := range in.Memory.Rescales {
		sameWay := (rescale.Change > 0) == (direction > 0)
		if rescale.Ago < period && (sameWay || in.Settings.Minor >= sincePoliciesSeeBothWays) {
			replicas -= rescale.Change
		}
	}
	return replicas
}

func allowedBy(policy snapshot.Policy, base, direction int32) int32 {
	switch {
	case !policy.Percent:
		return toReplicas(float64(base) + float64(direction)*float64(policy.Value))
	case direction > 0:
		return toReplicas(math.Ceil(float64(base) * (1 + float64(policy.Value)/100)))
	}
	return toReplicas(float64(base) * (1 - float64(policy.Value)/100))
}
