// Package setting has the settings that a what-if or a fix can change, and one table of all that differs between them.
package setting

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Change is what differs. A nil field stays as it is.
type Change struct {
	Resources
	// Target is the percentage of the HPA's CPU metric.
	Target   *int64
	Replicas *int32
	// Load multiplies the total demand for CPU.
	Load                 *float64
	Min, Max             *int32
	UpWindow, DownWindow *snapshot.Seconds

	// The rest are changes that only advice makes.
	More   []Resources
	Metric *MetricChange
	// Runtime is the number of CPUs that the container's runtime is told of. No figure follows from it.
	Runtime *snapshot.RuntimeCPUs
	// InPlace names the one pod that gets the resources, by a resize.
	InPlace string
	// EndsRefusal is a refusal that ends, because its quota or LimitRange is changed.
	EndsRefusal *admission.Refusal
	// OwnPodsOnly takes the pods of others out of the HPA's selector.
	OwnPodsOnly bool
	// StartedUp ends each start-up that is going on.
	StartedUp bool
	// Resized puts each pending resize in force.
	Resized bool
}

// Resources are the new settings of one container, as they are written. A limit of zero is none.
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
func (c Change) Containers() []Resources {
	return slices.DeleteFunc(append([]Resources{c.Resources}, c.More...), func(r Resources) bool {
		return r.Request == nil && r.Limit == nil
	})
}

// EditsPods reports whether the change is to the pods' spec.
func (c Change) EditsPods() bool { return len(c.Containers()) > 0 || c.Runtime != nil }

// EditsHPA reports whether the change is to the HPA's spec.
func (c Change) EditsHPA() bool {
	return c.Metric != nil || slices.ContainsFunc(c.changed(), func(s Setting) bool { return s.of == ofHPA })
}

func (c Change) LoadFactor() float64 { return ptr.Deref(c.Load, 1) }

// TargetIn is the place of the metric that Target is for, or -1.
func (c Change) TargetIn(hpa *snapshot.HPA) int {
	percentOfCPU := func(m snapshot.Metric) bool { return m.IsCPU() && m.IsUtilization() }
	ofContainer := func(m snapshot.Metric) bool { return percentOfCPU(m) && m.Container == c.Container }
	if i := slices.IndexFunc(hpa.Metrics, ofContainer); i >= 0 {
		return i
	}
	return slices.IndexFunc(hpa.Metrics, percentOfCPU)
}
