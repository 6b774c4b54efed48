package snapshot

import (
	"maps"
	"strings"
	"time"
)

// KnownFrom says which kind of object a pod's facts came from.
type KnownFrom string

// These are the objects that a pod can be known from.
const (
	// FromPod means that the Pod object itself was read.
	FromPod KnownFrom = ""
	// FromTemplate means that the pod does not exist. It represents the pods that a workload's template would create.
	FromTemplate KnownFrom = "template"
	// FromUsage means that only the pod's usage was read, so its spec is unknown.
	FromUsage KnownFrom = "usage"
)

// Phase is a pod's status.phase.
type Phase string

// These are the phases of a pod.
const (
	Pending   Phase = "Pending"
	Running   Phase = "Running"
	Succeeded Phase = "Succeeded"
	Failed    Phase = "Failed"
)

// Pod holds the parts of a pod's spec, status and metrics that affect its CPU.
type Pod struct {
	Key
	Origin Origin    `json:"objectOrigin,omitempty"`
	From   KnownFrom `json:"origin,omitempty"`
	// UID is the id that the kubelet uses for the pod. It differs from metadata.uid for a static pod.
	UID    string `json:"uid,omitempty"`
	Labels Labels `json:"labels,omitempty"`
	Owner  *Ref   `json:"owner,omitempty"`
	// DeploymentConfig is the name of the OpenShift object that owns the pod's ReplicationController.
	DeploymentConfig string `json:"deploymentConfig,omitempty"`
	Static           bool   `json:"static,omitempty"`
	Node             string `json:"node,omitempty"`
	// Ignores are the ids in the pod's IgnoreAnnotation. They are read only from a pod that has no owner.
	Ignores Ignores `json:"ignores,omitempty"`
	PodSpec

	Phase     Phase      `json:"phase,omitempty"`
	Deleting  bool       `json:"deleting,omitempty"`
	StartedAt time.Time  `json:"startedAt,omitzero"`
	Ready     *Condition `json:"ready,omitempty"`
	// Unschedulable is the PodScheduled condition, and is set while the scheduler finds no node for the pod.
	Unschedulable *Condition `json:"unschedulable,omitempty"`
	// Rejection is set if the kubelet rejected the pod with OutOfcpu. Only pasted text supplies it.
	Rejection *Rejection `json:"-"`
	// ReportedThrottling is the throttling of the pod's containers according to alerts, oldest first.
	ReportedThrottling []ReportedThrottling `json:"-"`
	// Placement says which nodes the pod may be scheduled to. It is set only while the pod has no node.
	Placement *Placement `json:"placement,omitempty"`
	// Resize is set while an in-place resize is pending. Its reason is Deferred, Infeasible or InProgress.
	Resize *Condition `json:"resize,omitempty"`

	// ResizeUnsupported is true if the kubelet reports no resources in the container statuses. The API server then
	// refuses an in-place resize.
	ResizeUnsupported bool `json:"resizeUnsupported,omitempty"`

	Resized *Resized `json:"resized,omitempty"`
	// Generation is metadata.generation, which grows with each change of a pod's spec since Kubernetes 1.33.
	Generation int64  `json:"generation,omitempty"`
	QOS        string `json:"qosClass,omitempty"`
	// Provisioned is the CPU that AWS Fargate provisioned for the pod. The pod gets no more, whatever size its node
	// reports.
	Provisioned *int64 `json:"provisionedMillicores,omitempty"`
	// Usage holds the samples from the metrics API, oldest first.
	Usage []Sample `json:"usage,omitempty"`
	// Earlier holds the samples from a watch's previous frames while the pod has no current sample.
	Earlier  []Sample  `json:"earlier,omitempty"`
	Cgroup   *Cgroup   `json:"cgroup,omitempty"`
	Pressure *Pressure `json:"pressure,omitempty"`
}

// Resized describes the last write to a pod's resize subresource.
type Resized struct {
	At time.Time `json:"at,omitzero"`
	// Limits names the containers whose CPU limit was set by a resize. An empty name means the pod-level limit.
	Limits []string `json:"limits,omitempty"`
}

// Guaranteed is the QoS class of a pod whose requests equal its limits, for both CPU and memory.
const Guaranteed = "Guaranteed"

// Condition is one entry of an object's status.conditions.
type Condition struct {
	// Status is True, False or Unknown.
	Status  string `json:"status,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Changed is the condition's lastTransitionTime.
	Changed time.Time `json:"changed,omitzero"`
}

// IsTrue reports whether the condition is present and its status is True.
func (c *Condition) IsTrue() bool { return c != nil && c.Status == "True" }

// IsFalse reports whether the condition is present and its status is False.
func (c *Condition) IsFalse() bool { return c != nil && c.Status == "False" }

// HasReason reports whether the condition is present with this reason.
func (c *Condition) HasReason(reason string) bool { return c != nil && c.Reason == reason }

// DeduplicateWith saves memory by making the pod point at another pod's labels and owner if they are equal, as they are
// for replicas. Labels and owners are never modified, and they take much of the memory of a long list.
func (p *Pod) DeduplicateWith(other *Pod) {
	if maps.Equal(p.Labels, other.Labels) {
		p.Labels = other.Labels
	}
	if p.Owner != nil && other.Owner != nil && *p.Owner == *other.Owner {
		p.Owner = other.Owner
	}
}

// Observed reports whether the pod really exists and its Pod object was read, not just its usage.
func (p *Pod) Observed() bool { return p.Origin != Manifest && p.From == FromPod }

// Finished reports whether the pod has succeeded or failed, and so no longer reserves any CPU.
func (p *Pod) Finished() bool { return p.Phase == Succeeded || p.Phase == Failed }

// RestartedSince reports whether any of the pod's containers has restarted after t.
func (p *Pod) RestartedSince(t time.Time) bool {
	for i := range p.Containers { // Copying a container would race with the arrival of the kubelet's counters.
		if p.Containers[i].RestartedAt().After(t) {
			return true
		}
	}
	return false
}

// IsUnschedulable reports whether the scheduler has marked the pod as unschedulable.
func (p *Pod) IsUnschedulable() bool { return p.Node == "" && p.Unschedulable != nil }

// LacksCPU reports whether the pod is unschedulable because of insufficient CPU.
func (p *Pod) LacksCPU() bool {
	return p.IsUnschedulable() && strings.Contains(p.Unschedulable.Message, "Insufficient cpu")
}

// VPA returns the name of the VPA that changed the pod's resources, or an empty string.
func (p *Pod) VPA() string {
	for i := range p.Containers {
		if adjusted := p.Containers[i].Adjusted; adjusted != nil && adjusted.VPA != "" {
			return adjusted.VPA
		}
	}
	return ""
}
