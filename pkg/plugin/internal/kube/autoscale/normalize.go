package autoscale

import (
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Limit is what bounded the count, named as in the ScalingLimited condition.
type Limit string

// The limits on a count.
const (
	WithinRange    Limit = "DesiredWithinRange"
	TooFew         Limit = "TooFewReplicas"
	TooMany        Limit = "TooManyReplicas"
	ScaleUpLimit   Limit = "ScaleUpLimit"
	ScaleDownLimit Limit = "ScaleDownLimit"
)

// Normalized is a proposal after the windows, and then after min, max and the rate limits.
type Normalized struct {
	Stabilized int32
	Replicas   int32
	Limit      Limit
}

// Rules govern scaling in one direction, with the defaults filled in.
type Rules struct {
	Window   time.Duration
	Select   string
	Policies []snapshot.Policy
}

// The values of Rules.Select other than the default, Max.
const (
	SelectMin      = "Min"
	SelectDisabled = "Disabled"
)

// RulesFor returns an HPA's rules. Without spec.behavior there are no policies: a fixed formula caps growth.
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

// The API's default policies.
var (
	defaultDown = []snapshot.Policy{{Percent: true, Value: 100, Period: 15}}
	defaultUp   = []snapshot.Policy{{Value: 4, Period: 15}, defaultDown[0]}
)

// normalize applies the windows, min and max, and the rate limits to a proposal.
func (in *reconcile) normalize(proposal int32) Normalized {
	if in.HPA.Behavior == nil {
		return in.normalizeWithoutBehavior(proposal)
	}
	up, down := in.Settings.RulesFor(in.HPA)
	n := Normalized{Stabilized: in.stabilize(proposal, up.Window, down.Window), Limit: WithinRange}
	n.Replicas = n.Stabilized
	switch {
	case n.Stabilized > in.Current:
		n.capAt(max(in.rateLimit(up, +1), in.Current), in.HPA.Max)
	case n.Stabilized < in.Current:
		floor, limit := in.HPA.Min, TooFew
		if allowed := min(in.rateLimit(down, -1), in.Current); allowed > floor {
			floor, limit = allowed, ScaleDownLimit
		}
		if n.Stabilized < floor {
			n.Replicas, n.Limit = floor, limit
		}
	}
	return n
}

func (in *reconcile) normalizeWithoutBehavior(proposal int32) Normalized {
	for _, past := range in.Memory.Proposals {
		if past.Ago <= in.Settings.DownscaleWindow {
			proposal = max(proposal, past.Replicas)
		}
	}
	n := Normalized{Stabilized: proposal, Replicas: proposal, Limit: WithinRange}
	if proposal < in.HPA.Min {
		n.Replicas, n.Limit = in.HPA.Min, TooFew
	} else {
		n.capAt(toReplicas(max(2*float64(in.Current), 4)), in.HPA.Max)
	}
	return n
}

func (n *Normalized) capAt(allowed, maxReplicas int32) {
	ceiling, limit := maxReplicas, TooMany
	if allowed < ceiling {
		ceiling, limit = allowed, ScaleUpLimit
	}
	if n.Stabilized > ceiling {
		n.Replicas, n.Limit = ceiling, limit
	}
}

func (in *reconcile) stabilize(proposal int32, upWindow, downWindow time.Duration) int32 {
	low, high := proposal, proposal
	for _, past := range in.Memory.Proposals {
		if past.Ago < upWindow {
			low = min(low, past.Replicas)
		}
		if past.Ago < downWindow {
			high = max(high, past.Replicas)
		}
	}
	switch {
	case in.Settings.Minor >= sinceClampedWindows:
		return min(max(in.Current, low), high)
	case proposal >= in.Current:
		return low
	}
	return high
}

// rateLimit is the furthest count that the policies allow; direction is +1 or -1.
func (in *reconcile) rateLimit(rules Rules, direction int32) int32 {
	if rules.Select == SelectDisabled || in.Memory.Exhausted == direction {
		return in.Current
	}
	wantHighest := (direction > 0) != (rules.Select == SelectMin)
	var chosen int32
	for i, policy := range rules.Policies {
		allowed := allowedBy(policy, in.periodStart(policy.Period.Duration(), direction), direction)
		if i == 0 || wantHighest == (allowed > chosen) {
			chosen = allowed
		}
	}
	return chosen
}

func (in *reconcile) periodStart(period time.Duration, direction int32) int32 {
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
