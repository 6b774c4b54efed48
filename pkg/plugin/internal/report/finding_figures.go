package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// FindingFigures holds the measured numbers and the settings that a finding's summary and evidence quote. A finding has
// only the fields that apply to it, so an absent field says nothing about the object. A number that follows from the
// others, such as a difference, has no field. The zero value means that the finding has no figures.
type FindingFigures struct {
	// Usage is the usage of the container, pod or process that the finding is about. If the finding is about several
	// pods together, it is their total, and so is Request.
	Usage *int64 `json:"usageMillicores,omitempty"`
	// Request is the CPU request.
	Request *int64 `json:"requestMillicores,omitempty"`
	// Limit is the CPU limit, or what takes its place: the container's exclusive CPUs, or the pod's size on Fargate.
	Limit *int64 `json:"limitMillicores,omitempty"`
	// HPATarget is the usage at which the HPA's CPU metric is exactly on target.
	HPATarget *float64 `json:"hpaTargetMillicores,omitempty"`
	// PercentOf gives Usage as a percentage of each denominator.
	PercentOf PercentOf `json:"percentOf,omitzero"`
	// Throttling says how often the limit paused the container.
	Throttling *Throttling `json:"throttling,omitempty"`
	// Waiting says how long the container waited for a CPU, apart from throttling.
	Waiting *Waiting `json:"waiting,omitempty"`
	// Restarts is how often the container has restarted.
	Restarts *int32 `json:"restarts,omitempty"`
	// Threads is the number of threads that the finding is about, or that a runtime is set to run at once.
	Threads *int64 `json:"threads,omitempty"`
	// ParallelThreads is how many of the threads can run at once on the node's CPUs.
	ParallelThreads *int64 `json:"parallelThreads,omitempty"`
	// PID is the process that the finding is about.
	PID *int `json:"pid,omitempty"`
	// KernelPercent is the percentage of that process's CPU time that is spent in the kernel.
	KernelPercent *float64 `json:"kernelPercent,omitempty"`
	// Changes are the requests and limits that a resize, a VPA or Autopilot changes.
	Changes []ResourceChange `json:"changes,omitempty"`

	// Pods describes the pods of the workload or of the HPA.
	Pods PodFigures `json:"pods,omitzero"`
	// Replicas holds the replica counts.
	Replicas ReplicaFigures `json:"replicas,omitzero"`
	// Metric is the HPA's metric that the finding is about.
	Metric MetricFigures `json:"metric,omitzero"`
	// CPUMetric is the HPA's CPU metric, if Metric is another one that the finding compares it with.
	CPUMetric MetricFigures `json:"cpuMetric,omitzero"`
	// HPA holds the HPA's other settings, and what it has done.
	HPA HPAFigures `json:"hpa,omitzero"`
	// Node describes the node, or the machine of a pasted listing.
	Node NodeFigures `json:"node,omitzero"`
	// Startup describes a start-up spike.
	Startup StartupFigures `json:"startup,omitzero"`
	// UsageStep is a lasting change in the workload's total usage.
	UsageStep *UsageStep `json:"usageStep,omitempty"`
	// Events are what happened near the time of UsageStep.
	Events []NearbyEvent `json:"events,omitempty"`
	// Scheduling says why a pod has no node.
	Scheduling SchedulingFigures `json:"scheduling,omitzero"`
	// Admission says why a workload's new pods are refused.
	Admission AdmissionFigures `json:"admission,omitzero"`
	// Component describes a control plane component.
	Component ComponentFigures `json:"component,omitzero"`
}

// ResourceChange is a CPU request or limit that gets a new value.
type ResourceChange struct {
	// Container is absent for a pod-level setting.
	Container string `json:"container,omitempty"`
	// Setting is "request" or "limit".
	Setting string `json:"setting"`
	// From is the earlier value. It is absent if there was none.
	From *int64 `json:"fromMillicores,omitempty"`
	// To is the later value. It is absent if there is none.
	To *int64 `json:"toMillicores,omitempty"`
}

// PodFigures describes a group of pods.
type PodFigures struct {
	// Total is the number of pods that were looked at.
	Total *int `json:"total,omitempty"`
	// Affected is the number of pods that the finding is true of, such as those that lack a request.
	Affected *int `json:"affected,omitempty"`
	// Ready is the number of pods whose samples the HPA counts.
	Ready *int `json:"ready,omitempty"`
	// Unready is the number of pods that the HPA treats as not Ready.
	Unready *int `json:"unready,omitempty"`
	// Unsampled is the number of pods for which the HPA has no sample.
	Unsampled *int `json:"unsampled,omitempty"`
	// Unschedulable is the number of pods for which the scheduler finds no node.
	Unschedulable *int `json:"unschedulable,omitempty"`
	// TypicalUsage is the median usage of the replicas that a pod is compared with.
	TypicalUsage *int64 `json:"typicalUsageMillicores,omitempty"`
	// Usage is the total usage of the whole pods, for a finding about one of their containers.
	Usage *int64 `json:"usageMillicores,omitempty"`
	// Request is the total request of the whole pods, for a finding about one of their containers.
	Request *int64 `json:"requestMillicores,omitempty"`
}

// ReplicaFigures holds a workload's replica counts.
type ReplicaFigures struct {
	// Current is the count that the workload has now.
	Current *int32 `json:"current,omitempty"`
	// Min is the HPA's minReplicas.
	Min *int32 `json:"min,omitempty"`
	// Max is the HPA's maxReplicas.
	Max *int32 `json:"max,omitempty"`
	// Proposed is the count that the HPA's metrics ask for.
	Proposed *int32 `json:"proposed,omitempty"`
	// Stabilized is the count after the stabilization windows apply, and before the scaling policies do.
	Stabilized *int32 `json:"stabilized,omitempty"`
	// Desired is the count that the HPA sets or, if pods are refused, that the workload should have.
	Desired *int32 `json:"desired,omitempty"`
	// Possible is how many pods the workload has or can get, if pods are refused.
	Possible *int32 `json:"possible,omitempty"`
	// Manifest is the count in the workload's manifest.
	Manifest *int32 `json:"manifest,omitempty"`
	// Lowest is the lowest count of an HPA that flaps.
	Lowest *int32 `json:"lowest,omitempty"`
	// Highest is the highest count of an HPA that flaps.
	Highest *int32 `json:"highest,omitempty"`
}

// MetricFigures describes one metric of an HPA. The unit of its target is a percentage of the request if
// TargetUtilization is present, and otherwise the metric's own unit, such as cores or bytes.
type MetricFigures struct {
	// Name is the metric's name, such as "cpu".
	Name string `json:"name,omitempty"`
	// Container is set if the metric is of one container.
	Container string `json:"container,omitempty"`
	// Utilization is the Ready pods' usage as a percentage of their requests, truncated as the controller does.
	Utilization *int64 `json:"utilization,omitempty"`
	// TargetUtilization is the target, if that is a percentage of the requests.
	TargetUtilization *int64 `json:"targetUtilization,omitempty"`
	// Value is the reading, if the target is not a percentage.
	Value *float64 `json:"value,omitempty"`
	// TargetValue is the target, if that is not a percentage.
	TargetValue *float64 `json:"targetValue,omitempty"`
	// TotalValue is the metric's whole value, if Value is that divided among the pods.
	TotalValue *float64 `json:"totalValue,omitempty"`
	// Recounted is the reading once unready and unsampled pods are included, in the unit of the target.
	Recounted *float64 `json:"recounted,omitempty"`
	// ToleratedFrom is the lowest reading within the tolerance, in the unit of the target.
	ToleratedFrom *float64 `json:"toleratedFrom,omitempty"`
	// ToleratedTo is the highest reading within the tolerance, in the unit of the target.
	ToleratedTo *float64 `json:"toleratedTo,omitempty"`
	// DownAt is the highest reading that proposes fewer replicas, in the unit of the target.
	DownAt *float64 `json:"downAt,omitempty"`
	// UpAbove is one pod's usage above which the HPA scales up.
	UpAbove *float64 `json:"upAboveMillicores,omitempty"`
	// ProposedReplicas is the count that this metric asks for.
	ProposedReplicas *int32 `json:"proposedReplicas,omitempty"`
	// UnroundedReplicas is that count before it is rounded up.
	UnroundedReplicas *float64 `json:"unroundedReplicas,omitempty"`
}

// HPAFigures holds an HPA's settings and its past scalings.
type HPAFigures struct {
	// TolerancePercent is how far a reading may be above the target without a scale-up, as a percentage of the target.
	TolerancePercent *float64 `json:"tolerancePercent,omitempty"`
	// SyncPeriodSeconds is the time between two decisions of the controller.
	SyncPeriodSeconds *float64 `json:"syncPeriodSeconds,omitempty"`
	// StabilizationWindowSeconds is the stabilization window for the direction that the finding is about.
	StabilizationWindowSeconds *float64 `json:"stabilizationWindowSeconds,omitempty"`
	// Policies are the scaling policies for that direction. They are absent if the HPA has no spec.behavior.
	Policies []ScalingPolicy `json:"policies,omitempty"`
	// Overlapping is the number of other HPAs that select some of the same pods.
	Overlapping *int `json:"overlapping,omitempty"`
	// Repeats is how often the HPA set the same count in a row, or undid its own scale-down.
	Repeats *int `json:"repeats,omitempty"`
	// RepeatsWithinSeconds is the time that the repeats cover.
	RepeatsWithinSeconds *float64 `json:"repeatsWithinSeconds,omitempty"`
	// UndoneAfterSeconds is the time within which at least three quarters of the scale-downs were undone.
	UndoneAfterSeconds *float64 `json:"undoneAfterSeconds,omitempty"`
	// LastUndone is when the last scale-down was undone.
	LastUndone time.Time `json:"lastUndoneTimestamp,omitzero"`
}

// ScalingPolicy is one entry of the policies in an HPA's spec.behavior.
type ScalingPolicy struct {
	// Type is "Pods" or "Percent".
	Type string `json:"type"`
	// Value is the number or the percentage of pods that may be added or removed in a period.
	Value int32 `json:"value"`
	// PeriodSeconds is the length of that period.
	PeriodSeconds float64 `json:"periodSeconds"`
}

// NodeFigures describes a node, or the machine of a pasted listing.
type NodeFigures struct {
	// Usage is the usage of the whole machine.
	Usage *int64 `json:"usageMillicores,omitempty"`
	// PercentOf gives Usage as a percentage of the capacity, of allocatable and of Requested.
	PercentOf PercentOf `json:"percentOf,omitzero"`
	// Capacity is the CPU that the machine has.
	Capacity *int64 `json:"capacityMillicores,omitempty"`
	// Allocatable is the CPU that pods may request.
	Allocatable *int64 `json:"allocatableMillicores,omitempty"`
	// Requested is the sum of the requests of the node's pods, as far as they are known.
	Requested *int64 `json:"requestedMillicores,omitempty"`
	// RequestedPercentOf gives Requested as a percentage of the capacity and of allocatable.
	RequestedPercentOf PercentOf `json:"requestedPercentOf,omitzero"`
	// Budget is the value of --node-budget.
	Budget *int64 `json:"budgetMillicores,omitempty"`
	// OutsidePods is the machine's usage minus its pods' usage.
	OutsidePods *int64 `json:"outsidePodsMillicores,omitempty"`
	// Exclusive is the CPU that Guaranteed pods may have as exclusive CPUs.
	Exclusive *int64 `json:"exclusiveMillicores,omitempty"`
	// Consumers are the main users of the node's CPU, apart from the workload that the finding is about.
	Consumers []NodeConsumer `json:"consumers,omitempty"`
	// IdlePercent is the percentage of the machine's time that is idle. It does not include IOWaitPercent.
	IdlePercent *float64 `json:"idlePercent,omitempty"`
	// UserPercent is the percentage of the machine's time that is spent in programs.
	UserPercent *float64 `json:"userPercent,omitempty"`
	// KernelPercent is the percentage of the machine's time that is spent in the kernel and on interrupts.
	KernelPercent *float64 `json:"kernelPercent,omitempty"`
	// IOWaitPercent is the percentage of the machine's time that is spent waiting for disks.
	IOWaitPercent *float64 `json:"iowaitPercent,omitempty"`
	// StealPercent is the percentage of the machine's time that the hypervisor gives to others.
	StealPercent *float64 `json:"stealPercent,omitempty"`
}

// NodeConsumer is a workload, or work outside pods, that uses a large part of a node's CPU.
type NodeConsumer struct {
	// Workload is the workload or the bare pod. It is absent for other work.
	Workload *kube.ObjectRef `json:"workload,omitempty"`
	// Description says what the other work is, such as "the kubelet".
	Description string `json:"description,omitempty"`
	// Pods is the number of the workload's pods on the node.
	Pods *int `json:"pods,omitempty"`
	// Usage is the consumer's total usage on the node.
	Usage int64 `json:"usageMillicores"`
	// Request is the total request of those pods. It is absent if they have none.
	Request *int64 `json:"requestMillicores,omitempty"`
}

// StartupFigures describes a start-up spike.
type StartupFigures struct {
	// AgeSeconds is how long the container has been running.
	AgeSeconds *float64 `json:"ageSeconds,omitempty"`
	// LifetimeCPUSeconds is the CPU time that the container has used since it started.
	LifetimeCPUSeconds *float64 `json:"lifetimeCPUSeconds,omitempty"`
	// LifetimeSeconds is the time that LifetimeCPUSeconds covers.
	LifetimeSeconds *float64 `json:"lifetimeSeconds,omitempty"`
	// CostCPUSeconds is the CPU time that a spike which is over used above the steady usage.
	CostCPUSeconds *float64 `json:"costCPUSeconds,omitempty"`
	// LastedSeconds is a lower bound of the length of a start-up that the limit slowed.
	LastedSeconds *float64 `json:"lastedSeconds,omitempty"`
	// Peak is the usage during the spike.
	Peak *float64 `json:"peakMillicores,omitempty"`
	// Steady is the usage outside the spike.
	Steady *float64 `json:"steadyMillicores,omitempty"`
	// PeakPercentOfTarget is a pasted HPA's reading during the spike, as a percentage of its target.
	PeakPercentOfTarget *float64 `json:"peakPercentOfTarget,omitempty"`
	// SteadyPercentOfTarget is a pasted HPA's reading before the spike, as a percentage of its target.
	SteadyPercentOfTarget *float64 `json:"steadyPercentOfTarget,omitempty"`
	// Starts is the number of starts in the history.
	Starts *int `json:"starts,omitempty"`
	// Spikes is the number of those starts that had a spike.
	Spikes *int `json:"spikes,omitempty"`
	// SpikesInGonePods is the number of those spikes that were in pods which no longer exist.
	SpikesInGonePods *int `json:"spikesInGonePods,omitempty"`
	// Revision is the revision whose rollout started the container.
	Revision *int `json:"revision,omitempty"`
}

// NearbyEvent is something that happened near the time of a step in usage.
type NearbyEvent struct {
	// Timestamp is when it happened.
	Timestamp time.Time `json:"timestamp"`
	// Type is "rollout", "scaling", "starts" or "setting".
	Type string `json:"type"`
	// Revision is the revision of a rollout.
	Revision *int `json:"revision,omitempty"`
	// Starts is the number of pods that started or restarted.
	Starts *int `json:"starts,omitempty"`
	// Setting names the setting that changed.
	Setting Setting `json:"setting,omitempty"`
	// From is the replica count before a scaling, or a setting's earlier value as a timeline's changes give it.
	From *float64 `json:"from,omitempty"`
	// To is the later count or value.
	To *float64 `json:"to,omitempty"`
}

// SchedulingFigures says why a pod has no node.
type SchedulingFigures struct {
	// Nodes is the number of nodes that the scheduler tried.
	Nodes *int `json:"nodes,omitempty"`
	// Obstacles are the scheduler's reasons against those nodes.
	Obstacles []SchedulingObstacle `json:"obstacles,omitempty"`
	// WaitedSeconds is how long the pod has waited for a node autoscaler.
	WaitedSeconds *float64 `json:"waitedSeconds,omitempty"`
	// AllowedNodes is the number of nodes that the pod may go to.
	AllowedNodes *int `json:"allowedNodes,omitempty"`
	// ComparedNodes is the number of the allowed nodes whose free CPU was calculated.
	ComparedNodes *int `json:"comparedNodes,omitempty"`
	// MostFree is the most unrequested CPU that one of the compared nodes has.
	MostFree *int64 `json:"mostFreeMillicores,omitempty"`
}

// SchedulingObstacle is one reason for which the scheduler rejects nodes.
type SchedulingObstacle struct {
	// Type is "resource", "max-pods", "taint", "selector", "cordoned", "volume", "anti-affinity", "affinity",
	// "topology-spread" or "other".
	Type string `json:"type"`
	// Name is the insufficient resource, the taint, or the scheduler's own text for the type "other".
	Name string `json:"name,omitempty"`
	// Nodes is the number of nodes that are rejected for this reason.
	Nodes *int `json:"nodes,omitempty"`
}

// AdmissionFigures says why a workload's new pods are refused. An amount is in its resource's own unit: cores, bytes or
// a count.
type AdmissionFigures struct {
	// Resource is the resource whose setting is refused, such as "cpu".
	Resource string `json:"resource,omitempty"`
	// Setting is "request", "limit", or "ratio" for the limit divided by the request.
	Setting string `json:"setting,omitempty"`
	// Value is the pod's or the container's value of the setting.
	Value *float64 `json:"value,omitempty"`
	// Bound is the minimum or the maximum that Value violates.
	Bound *float64 `json:"bound,omitempty"`
	// Quota lists the keys of a ResourceQuota whose hard limits are too low.
	Quota []QuotaShortfall `json:"quota,omitempty"`
}

// QuotaShortfall is one key of a ResourceQuota whose hard limit is too low. An amount is in cores, bytes or a count.
type QuotaShortfall struct {
	// Key is the key in the quota's spec.hard, such as "requests.cpu".
	Key string `json:"key"`
	// Hard is the quota's hard limit.
	Hard float64 `json:"hard"`
	// Used is how much of the hard limit is taken.
	Used float64 `json:"used"`
	// PerPod is what one new pod is charged.
	PerPod float64 `json:"perPod"`
}

// ComponentFigures describes a control plane component.
type ComponentFigures struct {
	// Queue is the work queue that the finding is about.
	Queue *Queue `json:"queue,omitempty"`
	// DepthBefore is the queue's depth at the start of the window.
	DepthBefore *float64 `json:"depthBefore,omitempty"`
	// Client is the user of the API server that the finding is about.
	Client *Client `json:"client,omitempty"`
	// Dumps is how many times the API server's in-flight requests were listed.
	Dumps *int `json:"dumps,omitempty"`
	// OpenFiles is the number of open file descriptors.
	OpenFiles *float64 `json:"openFiles,omitempty"`
	// MaxFiles is the limit on open file descriptors.
	MaxFiles *float64 `json:"maxFiles,omitempty"`
	// Zone is the zone with nodes that are not Ready.
	Zone *Zone `json:"zone,omitempty"`
}
