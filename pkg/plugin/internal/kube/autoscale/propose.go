package autoscale

import (
	"cmp"
	"math"
)

// Group holds the totals of the pods in one class. Usage and Request are in thousandths of the metric's unit.
type Group struct {
	Count          int
	Usage, Request int64
}

// Tally holds all the inputs that are needed to compute one metric's proposal.
type Tally struct {
	Ready, Unready, Missing, Unlisted Group
	// Utilization is true if Target is a percentage of the requests, and false if it is a value.
	Utilization bool
	Target      int64
	// Shared is true for an Object or External metric with an AverageValue target. Ready.Usage is then the metric's
	// single value, and the proposal is that value divided by Target.
	Shared bool
	// NoneReady is true if a metric with a Value target has no ready pods to multiply by the usage ratio. Ready then
	// only carries the metric's value.
	NoneReady bool
	// MissingFallback is the total usage that is assumed for the missing pods when the ready pods are below the target.
	MissingFallback int64
}

// Pass is one computation of the usage ratio, which is the reading divided by the target. The controller makes a first
// pass over the ready pods, and may make a second that includes missing and unready pods.
type Pass struct {
	Usage, Request int64
	// Pods is the number of pods that is multiplied by Ratio to give the proposal.
	Pods int
	// Reading is the utilization or the average value. It is truncated, except that it is rounded up if Tally.Shared is
	// true.
	Reading int64
	Ratio   float64
}

// Hold is the reason why a metric proposes the current count although its reading differs from the target.
type Hold int

// These are the reasons for keeping the current count.
const (
	NoHold Hold = iota
	WithinTolerance
	// Reversed means that including the missing and unready pods moved the reading to the other side of the target.
	Reversed
	// WrongWay means that the computed count would scale up although the ratio is below 1, or down although it is above
	// 1.
	WrongWay
)

// Proposal is the replica count that one metric asks for, with the steps that led to it.
type Proposal struct {
	First Pass
	// Second is set if there are missing pods, or if there are unready pods and the first pass is above the target.
	Second   *Pass
	Hold     Hold
	Replicas int32
}

// Last returns the pass that determines the proposal.
func (p *Proposal) Last() Pass {
	if p.Second != nil {
		return *p.Second
	}
	return p.First
}

// calculator computes proposals, like the controller's ReplicaCalculator.
type calculator struct {
	current   int32
	tolerance Tolerance
	minor     int
}

// Reading returns the value that the controller reports in the HPA's status, which covers the ready pods only. The
// tally must have at least one ready pod.
func (t Tally) Reading() int64 { return t.pass(t.Ready).Reading }

func (t Tally) pass(g Group) Pass {
	p := Pass{Usage: g.Usage, Request: g.Request, Pods: g.Count}
	pods := int64(g.Count)
	switch {
	case t.Shared:
		p.Reading = (g.Usage + pods - 1) / pods
		p.Ratio = float64(g.Usage) / (float64(t.Target) * float64(pods))
		return p
	case t.Utilization:
		// The controller stores the utilization in an int32, which an invalid sample can overflow.
		p.Reading = int64(int32(g.Usage * 100 / cmp.Or(g.Request, 1)))
	default:
		p.Usage += t.Unlisted.Usage
		p.Reading = p.Usage / int64(g.Count+t.Unlisted.Count)
	}
	p.Ratio = float64(p.Reading) / float64(t.Target)
	return p
}

// propose computes one metric's proposal. If pods are missing or unready, it makes a second pass with conservative
// assumptions about their usage, which can only dampen the scaling.
func (c calculator) propose(t Tally) Proposal {
	p := Proposal{First: t.pass(t.Ready), Replicas: c.current}
	if t.NoneReady {
		p.First.Pods = 0
	}
	above, below := p.First.Ratio > 1, p.First.Ratio < 1
	if t.Missing.Count == 0 && (t.Unready.Count == 0 || !above) {
		switch {
		case c.current > 0 && c.tolerance.IsWithin(p.First.Ratio): // No tolerance applies at zero replicas.
			p.Hold = WithinTolerance
		case t.Shared:
			p.Replicas = toReplicas(math.Ceil(float64(p.First.Usage) / float64(t.Target)))
		default:
			p.Replicas = replicasFor(p.First.Ratio, p.First.Pods)
		}
		return p
	}

	all := t.Ready
	include := func(g Group, usage int64) {
		all = Group{Count: all.Count + g.Count, Usage: all.Usage + usage, Request: all.Request + g.Request}
	}
	switch {
	case below:
		include(t.Missing, t.MissingFallback)
	case above:
		include(t.Missing, 0)
		include(t.Unready, 0)
	case !t.Utilization && c.minor < sinceExactRatioSkipsPods:
		include(t.Missing, 0)
	}
	second := t.pass(all)
	second.Pods += t.Unlisted.Count
	p.Second = &second

	replicas := replicasFor(second.Ratio, second.Pods)
	guarded := c.minor >= sinceAverageDirectionGuard || t.Utilization && c.minor >= sinceDirectionGuard
	againstRatio := second.Ratio < 1 && replicas > c.current || second.Ratio > 1 && replicas < c.current
	switch {
	case c.tolerance.IsWithin(second.Ratio):
		p.Hold = WithinTolerance
	case below && second.Ratio > 1, above && second.Ratio < 1:
		p.Hold = Reversed
	case guarded && againstRatio:
		p.Hold = WrongWay
	default:
		p.Replicas = replicas
	}
	return p
}

// fallbackUsage returns the usage that is assumed for a missing pod when the ready pods are below the target.
func (c calculator) fallbackUsage(t Tally, request int64) int64 {
	switch {
	case !t.Utilization:
		return t.Target
	case c.minor < sinceFallbackFollowsTarget:
		return request
	}
	return request * max(100, t.Target) / 100
}

func replicasFor(ratio float64, pods int) int32 {
	return toReplicas(math.Ceil(ratio * float64(pods)))
}

func toReplicas(count float64) int32 {
	return int32(max(0, min(count, math.MaxInt32)))
}

// maxUsage returns the upper bound for the threshold searches. It is low enough that the controller's arithmetic does
// not overflow.
func (t Tally) maxUsage() int64 {
	if !t.Utilization {
		return math.MaxInt64 / 2
	}
	return int64(min(float64(t.Ready.Request)*(math.MaxInt32/100), math.MaxInt64/200))
}

// scaleUpThreshold returns the first pass at the lowest usage of the ready pods that is above the target and proposes
// more than the given replicas. It returns nil if there is no such usage.
func (c calculator) scaleUpThreshold(t Tally, replicas int32) *Pass {
	scalesUp := func(usage int64) bool {
		t.Ready.Usage = usage
		p := c.propose(t)
		return p.First.Ratio > 1 && p.Replicas > replicas
	}
	usage := firstTrue(0, t.maxUsage(), scalesUp)
	if !scalesUp(usage) {
		return nil
	}
	return new(t.pass(t.Ready))
}

// scaleDownThreshold returns the first pass at the highest usage of the ready pods that is below the target and
// proposes fewer replicas than the current count. It returns nil if there is no such usage.
func (c calculator) scaleDownThreshold(t Tally) *Pass {
	scalesDown := func(usage int64) bool {
		t.Ready.Usage = usage
		p := c.propose(t)
		return p.First.Ratio < 1 && p.Replicas < c.current
	}
	usage := firstTrue(0, t.maxUsage(), func(usage int64) bool { return !scalesDown(usage) }) - 1
	if t.Shared {
		// Round down to a multiple of the pod count. Otherwise the average would be rounded up to a reading that does
		// not scale down.
		usage -= max(usage, 0) % int64(t.Ready.Count)
	}
	if usage < 0 || !scalesDown(usage) {
		return nil
	}
	return new(t.pass(t.Ready))
}

// firstTrue returns the lowest value in [low, high) for which matches is true, or high if there is none. It is like
// sort.Search, which would overflow where int has 32 bits.
func firstTrue(low, high int64, matches func(int64) bool) int64 {
	for low < high {
		middle := low + (high-low)/2
		if matches(middle) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}
