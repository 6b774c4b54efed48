package autoscale

import (
	"cmp"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Controller simulates the HPA controller for one HPA. Like the real controller, it remembers its recommendations and
// its scale events, so each decision depends on the earlier ones.
type Controller struct {
	HPA      *snapshot.HPA
	Settings Settings
	Now      time.Time
	Memory   Memory
}

// Observation is the cluster state that one reconcile reads.
type Observation struct {
	// Current is the scale target's spec.replicas, and StatusReplicas is its status.replicas.
	Current        int32
	StatusReplicas *int32
	// Pods are the pods that the target's selector matches.
	Pods []*snapshot.Pod
	// SamplesKnown is true if Pods and their usage samples are complete. Otherwise the readings are taken from the
	// HPA's status.
	SamplesKnown bool
	// PodsPartial is true if Pods may be incomplete. The pods that are not listed are assumed to be ready.
	PodsPartial    bool
	MetricsAPIDown bool
	// MetricsOnlyV1 is true if the metrics API is served only as v1, a version that the controller does not read.
	MetricsOnlyV1 bool
	// Ambiguous is true if another HPA selects some of the same pods.
	Ambiguous bool
	// Modelled, if set, is used instead of Pods in a simulation. It has one tally for each metric, in spec order. A
	// nil tally is a metric that fails.
	Modelled []*Tally
}

// Reconcile makes one scaling decision at c.Now and records it in c.Memory. It assumes that the desired count is then
// applied.
func (c *Controller) Reconcile(observed Observation) Decision {
	d := (&reconcile{c, observed}).decide()
	c.Memory.record(d.Proposed(), d.Desired-observed.Current)
	return d
}

// Scale is a fast version of Reconcile for simulations that call it millions of times. It handles one modelled metric
// and a current count above zero, and a nil tally means that the metric fails. It returns only the desired count and
// whether the controller has converged.
func (c *Controller) Scale(current int32, tally *Tally) (desired int32, converged bool) {
	desired = min(max(current, c.HPA.Min), c.HPA.Max)
	proposed := desired
	if tally != nil && desired == current {
		proposed = c.calculatorAt(current).propose(*tally).Replicas
		desired = (&reconcile{c, Observation{Current: current}}).normalize(proposed).Replicas
	}
	c.Memory.record(proposed, desired-current)
	return desired, c.converged(current, proposed, desired)
}

// Period returns the time between two reconciles.
func (c *Controller) Period() time.Duration { return max(c.Settings.SyncPeriod, time.Second) }

// Tick advances the clock to the next reconcile, and returns the time that passed.
func (c *Controller) Tick() time.Duration {
	c.Wait(c.Period())
	return c.Period()
}

// Wait advances the clock without reconciling. Skipping reconciles this way does not change the result as long as the
// controller has converged and the reading stays the same.
func (c *Controller) Wait(d time.Duration) {
	up, down := c.Settings.RulesFor(c.HPA)
	c.Now = c.Now.Add(d)
	c.Memory.age(d, max(up.Window, down.Window))
	switch {
	case c.Memory.Exhausted > 0:
		c.Memory.expireRateLimit(up.Policies)
	case c.Memory.Exhausted < 0:
		c.Memory.expireRateLimit(down.Policies)
	}
}

// WithMissing returns a modelled tally with the given number of missing pods, which are pods without a sample. The
// request is per pod.
func (c *Controller) WithMissing(t Tally, pods int, request int64) Tally {
	t.Missing = Group{Count: pods, Request: int64(pods) * request}
	t.MissingFallback = int64(pods) * c.calculatorAt(0).fallbackUsage(t, request)
	return t
}

// Fork returns a copy of the controller that can be advanced without changing the original.
func (c *Controller) Fork() *Controller {
	fork := *c
	fork.Memory = c.Memory.clone()
	return &fork
}

// Converged reports whether the replica count would stay at current forever if the readings stayed the same.
func (c *Controller) Converged(current int32, d Decision) bool {
	return c.converged(current, d.Proposed(), d.Desired)
}

func (c *Controller) converged(current, proposed, desired int32) bool {
	behavior := cmp.Or(c.HPA.Behavior, &snapshot.Behavior{})
	bounded := min(max(proposed, c.HPA.Min), c.HPA.Max)
	switch {
	case desired != current:
		return false
	case bounded > current:
		return behavior.Up.Select == SelectDisabled
	case bounded < current:
		return behavior.Down.Select == SelectDisabled
	}
	return true
}

// ScaleUpThreshold returns the metric's reading at the lowest total usage of the ready pods that proposes more than the
// given replicas. It returns nil if no usage does.
func (c *Controller) ScaleUpThreshold(tally Tally, replicas int32) *Pass {
	return c.calculatorAt(replicas).scaleUpThreshold(tally, replicas)
}

func (c *Controller) calculatorAt(replicas int32) calculator {
	return calculator{current: replicas, tolerance: c.Settings.ToleranceFor(c.HPA), minor: c.Settings.Minor}
}
