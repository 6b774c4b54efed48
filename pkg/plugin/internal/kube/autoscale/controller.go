package autoscale

import (
	"cmp"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Controller is the HPA controller for one HPA. Like the real one it remembers its proposals and its changes,
// so a decision depends on those before it.
type Controller struct {
	HPA      *snapshot.HPA
	Settings Settings
	Now      time.Time
	Memory   Memory
}

// Observation is what one reconcile reads.
type Observation struct {
	// Current is the target's spec.replicas.
	Current        int32
	StatusReplicas *int32
	// Pods are all that the target's selector matches.
	Pods []*snapshot.Pod
	// SamplesKnown says that Pods and their samples are whole. Otherwise the status supplies the readings.
	SamplesKnown bool
	// PodsPartial says that Pods may lack some, which are taken to be ready.
	PodsPartial    bool
	MetricsAPIDown bool
	// MetricsOnlyV1 says that the samples come from a version of the metrics API that the controller does not read.
	MetricsOnlyV1 bool
	// Ambiguous says that another HPA selects some of the pods.
	Ambiguous bool
	// Modelled, if set, stands in for the pods: a tally for each metric in spec order, nil for one that fails.
	Modelled []*Tally
}

// Reconcile decides at the controller's present time, and remembers the decision. It takes the count to be applied.
func (c *Controller) Reconcile(seen Observation) Decision {
	d := (&reconcile{c, seen}).decide()
	c.Memory.record(d.Proposed(), d.Desired-seen.Current)
	return d
}

// Scale is Reconcile for one modelled metric, which fails if the tally is nil, at a count above zero. It keeps none of
// the steps, and so is quick enough to be asked millions of times.
func (c *Controller) Scale(current int32, tally *Tally) (desired int32, rests bool) {
	desired = min(max(current, c.HPA.Min), c.HPA.Max)
	proposed := desired
	if tally != nil && desired == current {
		proposed = c.calculatorAt(current).propose(*tally).Replicas
		desired = (&reconcile{c, Observation{Current: current}}).normalize(proposed).Replicas
	}
	c.Memory.record(proposed, desired-current)
	return desired, c.rests(current, proposed, desired)
}

// Period is the time between two reconciles.
func (c *Controller) Period() time.Duration { return max(c.Settings.SyncPeriod, time.Second) }

// Tick moves on to the time of the next reconcile, and returns how long that took.
func (c *Controller) Tick() time.Duration {
	c.Wait(c.Period())
	return c.Period()
}

// Wait lets time pass. To leave out reconciles by it changes nothing while the controller rests on one reading.
func (c *Controller) Wait(d time.Duration) {
	up, down := c.Settings.RulesFor(c.HPA)
	c.Now = c.Now.Add(d)
	c.Memory.age(d, max(up.Window, down.Window))
	switch {
	case c.Memory.Exhausted > 0:
		c.Memory.replenish(up.Policies)
	case c.Memory.Exhausted < 0:
		c.Memory.replenish(down.Policies)
	}
}

// WithMissing adds pods that have no sample to a modelled tally. The request is that of each.
func (c *Controller) WithMissing(t Tally, pods int, request int64) Tally {
	t.Missing = Group{Count: pods, Request: int64(pods) * request}
	t.MissingStandIn = int64(pods) * c.calculatorAt(0).standIn(t, request)
	return t
}

// Fork returns a controller that goes on from here and leaves this one as it is.
func (c *Controller) Fork() *Controller {
	fork := *c
	fork.Memory = c.Memory.clone()
	return &fork
}

// Converged reports whether the same readings would never move the count, however long it waited.
func (c *Controller) Converged(current int32, d Decision) bool {
	return c.rests(current, d.Proposed(), d.Desired)
}

func (c *Controller) rests(current, proposed, desired int32) bool {
	behavior := cmp.Or(c.HPA.Behavior, &snapshot.Behavior{})
	switch wanted := min(max(proposed, c.HPA.Min), c.HPA.Max); {
	case desired != current:
		return false
	case wanted > current:
		return behavior.Up.Select == SelectDisabled
	case wanted < current:
		return behavior.Down.Select == SelectDisabled
	}
	return true
}

// UsageToGrow is the least use of the ready pods at which a metric takes the count above replicas, or nil.
func (c *Controller) UsageToGrow(tally Tally, replicas int32) *Pass {
	return c.calculatorAt(replicas).usageAbove(tally, replicas)
}

func (c *Controller) calculatorAt(replicas int32) calculator {
	return calculator{current: replicas, tolerance: c.Settings.ToleranceFor(c.HPA), minor: c.Settings.Minor}
}
