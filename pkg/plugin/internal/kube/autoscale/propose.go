package autoscale

import (
	"cmp"
	"math"
)

// Group sums the pods of one class, in thousandths.
type Group struct {
	Count          int
	Usage, Request int64
}

// Tally is all that one metric's arithmetic needs.
type Tally struct {
	Ready, Unready, Missing, Stray Group
	// Utilization says that Target is a percentage of requests, not an average value.
	Utilization bool
	Target      int64
	// Shared says that the use is one outside figure, which is divided by the target directly.
	Shared bool
	// NoneReady says that the ratio of a Value target has no Ready pod to multiply. Ready then only holds the value.
	NoneReady bool
	// MissingStandIn is the use that the missing pods are given, together, below the target.
	MissingStandIn int64
}

// Pass is one division of use by requests or pods.
type Pass struct {
	Usage, Request int64
	// Pods is the number that the ratio multiplies.
	Pods int
	// Reading is the truncated utilization or average. That of a shared figure is rounded up.
	Reading int64
	Ratio   float64
}

// Hold is why a metric proposes the current count although it is off its target.
type Hold int

// The reasons to hold.
const (
	NoHold Hold = iota
	WithinTolerance
	// Reversed is a second pass that lands on the other side of the target.
	Reversed
	// WrongWay is a count that would move against the ratio.
	WrongWay
)

// Proposal is the replica count that one metric asks for, and how it came about.
type Proposal struct {
	First Pass
	// Second is present when pods are missing, or unready above the target.
	Second   *Pass
	Hold     Hold
	Replicas int32
}

// Last is the pass that decides.
func (p *Proposal) Last() Pass {
	if p.Second != nil {
		return *p.Second
	}
	return p.First
}

// calculator holds what stays the same between the metrics of one reconcile.
type calculator struct {
	current   int32
	tolerance Tolerance
	minor     int
}

// Reading is what the controller reports of the ready pods, of which there must be one.
func (t Tally) Reading() int64 { return t.pass(t.Ready).Reading }

func (t Tally) pass(g Group) Pass {
	p := Pass{Usage: g.Usage, Request: g.Request, Pods: g.Count}
	switch pods := int64(g.Count); {
	case t.Shared:
		p.Reading, p.Ratio = (g.Usage+pods-1)/pods, float64(g.Usage)/(float64(t.Target)*float64(pods))
		return p
	case t.Utilization:
		// The controller keeps 32 bits of it, which a sample that cannot be true overflows.
		p.Reading = int64(int32(g.Usage * 100 / cmp.Or(g.Request, 1)))
	default:
		p.Usage += t.Stray.Usage
		p.Reading = p.Usage / int64(g.Count+t.Stray.Count)
	}
	p.Ratio = float64(p.Reading) / float64(t.Target)
	return p
}

func (c calculator) propose(t Tally) Proposal {
	p := Proposal{First: t.pass(t.Ready), Replicas: c.current}
	if t.NoneReady {
		p.First.Pods = 0
	}
	above, below := p.First.Ratio > 1, p.First.Ratio < 1
	if t.Missing.Count == 0 && (t.Unready.Count == 0 || !above) {
		switch {
		case c.current > 0 && c.tolerance.Holds(p.First.Ratio): // there is none at zero replicas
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
		include(t.Missing, t.MissingStandIn)
	case above:
		include(t.Missing, 0)
		include(t.Unready, 0)
	case !t.Utilization && c.minor < sinceExactRatioSkipsPods:
		include(t.Missing, 0)
	}
	second := t.pass(all)
	second.Pods += t.Stray.Count
	p.Second = &second

	replicas := replicasFor(second.Ratio, second.Pods)
	guarded := c.minor >= sinceAverageDirectionGuard || t.Utilization && c.minor >= sinceDirectionGuard
	switch {
	case c.tolerance.Holds(second.Ratio):
		p.Hold = WithinTolerance
	case below && second.Ratio > 1, above && second.Ratio < 1:
		p.Hold = Reversed
	case guarded && (second.Ratio < 1 && replicas > c.current || second.Ratio > 1 && replicas < c.current):
		p.Hold = WrongWay
	default:
		p.Replicas = replicas
	}
	return p
}

// standIn is the use assumed of a missing pod when the rest are below the target.
func (c calculator) standIn(t Tally, request int64) int64 {
	switch {
	case !t.Utilization:
		return t.Target
	case c.minor < sinceStandInFollowsTarget:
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

// mostUsage bounds searches, below where the controller's arithmetic would overflow.
func (t Tally) mostUsage() int64 {
	if !t.Utilization {
		return math.MaxInt64 / 2
	}
	return int64(min(float64(t.Ready.Request)*(math.MaxInt32/100), math.MaxInt64/200))
}

// usageAbove finds the least use of the ready pods, above the target, that proposes more than replicas.
func (c calculator) usageAbove(t Tally, replicas int32) *Pass {
	grows := func(usage int64) bool {
		t.Ready.Usage = usage
		p := c.propose(t)
		return p.First.Ratio > 1 && p.Replicas > replicas
	}
	usage := firstTrue(0, t.mostUsage(), grows)
	if !grows(usage) {
		return nil
	}
	return new(t.pass(t.Ready))
}

// usageBelow finds the most use of the ready pods, below the target, at which the metric proposes fewer than now.
func (c calculator) usageBelow(t Tally) *Pass {
	shrinks := func(usage int64) bool {
		t.Ready.Usage = usage
		p := c.propose(t)
		return p.First.Ratio < 1 && p.Replicas < c.current
	}
	usage := firstTrue(0, t.mostUsage(), func(usage int64) bool { return !shrinks(usage) }) - 1
	if t.Shared { // or its average would be rounded up to one that does not shrink
		usage -= max(usage, 0) % int64(t.Ready.Count)
	}
	if usage < 0 || !shrinks(usage) {
		return nil
	}
	return new(t.pass(t.Ready))
}

// firstTrue bisects for the least value in [low, high) that passes, or returns high.
// sort.Search would overflow where int has 32 bits.
func firstTrue(low, high int64, passes func(int64) bool) int64 {
	for low < high {
		if middle := low + (high-low)/2; passes(middle) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}
