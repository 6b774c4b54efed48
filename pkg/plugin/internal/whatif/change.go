// Package whatif tries a change on a workload: it changes the facts, measures and checks them again, and runs the
// HPA's controller on until the count rests.
package whatif

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Change is what differs. A nil field stays as it is.
type Change struct {
	Resources
	// Target is the percentage of the HPA's CPU metric.
	Target   *int64
	Replicas *int32
	// Load multiplies the total demand for CPU.
	Load *float64

	// The rest are changes that only advice makes.
	More     []Resources
	Max      *int32
	UpWindow *snapshot.Seconds
	Metric   *MetricChange
	// Runtime is the number of CPUs that the container's runtime is told of. No figure follows from it.
	Runtime *snapshot.RuntimeCPUs
	// OwnPodsOnly takes the pods of others out of the HPA's selector.
	OwnPodsOnly bool
	// StartedUp ends each start-up that is going on.
	StartedUp bool
}

// Resources are the new settings of one container. A limit of zero is none.
type Resources struct {
	// Container may be empty where there is only one.
	Container      string
	Request, Limit *int64
}

// MetricChange replaces one entry of an HPA's metrics.
type MetricChange struct {
	Index int
	With  snapshot.Metric
}

// Containers are all of the change's settings for containers.
func (c Change) Containers() []Resources { return append([]Resources{c.Resources}, c.More...) }

// EditsHPA reports whether the change is to the HPA's spec.
func (c Change) EditsHPA() bool {
	return c.Target != nil || c.Max != nil || c.UpWindow != nil || c.Metric != nil
}

func (c Change) load() float64 { return ptr.Deref(c.Load, 1) }
