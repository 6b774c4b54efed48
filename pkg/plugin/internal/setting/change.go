// Package setting defines the settings that --what-if or a fix can change. One table says how each setting is parsed
// and described.
package setting

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Change is a set of new values for a workload and its HPA. A nil field leaves that setting as it is.
type Change struct {
	Resources
	// Target is the target utilization of the HPA's CPU metric, in percent of the request.
	Target   *int64
	Replicas *int32
	// Load multiplies the total demand for CPU.
	Load *float64
	// Min and Max are the HPA's minReplicas and maxReplicas.
	Min, Max *int32
	// UpWindow and DownWindow are the HPA's stabilization windows.
	UpWindow, DownWindow *snapshot.Seconds

	// The remaining fields are set only by advice or by a manifest, and never by --what-if.

	// More has the resources of further containers, or of the pod as a whole.
	More   []Resources
	Metric *MetricChange
	// Runtime tells the container's runtime how many CPUs it has, as GOMAXPROCS does. It affects no simulated figure.
	Runtime *snapshot.RuntimeCPUs
	// InPlace names the one pod that gets the new resources through an in-place resize.
	InPlace string
	// EndsRefusal is a refusal whose quota or LimitRange is changed so that the pods are admitted.
	EndsRefusal *admission.Refusal
	// OwnPodsOnly takes the pods of other workloads out of the HPA's selector.
	OwnPodsOnly bool
	// StartedUp treats each start-up that is in progress as finished.
	StartedUp bool
	// Resized treats each pending in-place resize as completed.
	Resized bool

	// Template replaces the workload's whole pod template, and so its pods. It may add and remove containers.
	Template *snapshot.Template
	// RulesChanged is true if the quotas or the LimitRanges are not those that an admission failure was found under.
	RulesChanged bool
}

// Resources are the new CPU request and limit of one container, in millicores, as they are written in its spec. A limit
// of zero removes the limit.
type Resources struct {
	// Container may be empty if the pod has only one container, or to mean the pod-level resources.
	Container      string
	Request, Limit *int64
}

// MetricChange replaces one entry of an HPA's metrics.
type MetricChange struct {
	Index int
	With  snapshot.Metric
}

// Containers returns the resources of each container whose request or limit the change sets.
func (c Change) Containers() []Resources {
	return slices.DeleteFunc(append([]Resources{c.Resources}, c.More...), func(r Resources) bool {
		return r.Request == nil && r.Limit == nil
	})
}

// EditsPods reports whether the change is to the pods' spec.
func (c Change) EditsPods() bool { return c.SetsResources() || c.Runtime != nil }

// SetsResources reports whether the change sets any request or limit.
func (c Change) SetsResources() bool { return len(c.Containers()) > 0 || c.Template != nil }

// EditsHPA reports whether the change is to the HPA's spec.
func (c Change) EditsHPA() bool {
	return c.Metric != nil || slices.ContainsFunc(c.changed(), func(s row) bool { return s.of == ofHPA })
}

// LoadFactor returns the factor by which the change multiplies the demand, which is 1 unless Load is set.
func (c Change) LoadFactor() float64 { return ptr.Deref(c.Load, 1) }

// TargetIn returns the index of the HPA's metric that Target applies to, or -1 if there is none. That is the CPU
// utilization metric of the change's container, or else the first CPU utilization metric.
func (c Change) TargetIn(hpa *snapshot.HPA) int {
	percentOfCPU := func(m snapshot.Metric) bool { return m.IsCPU() && m.IsUtilization() }
	ofContainer := func(m snapshot.Metric) bool { return percentOfCPU(m) && m.Container == c.Container }
	if i := slices.IndexFunc(hpa.Metrics, ofContainer); i >= 0 {
		return i
	}
	return slices.IndexFunc(hpa.Metrics, percentOfCPU)
}
