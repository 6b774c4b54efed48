package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Figures hold one CPU usage, the amounts that it is commonly divided by, and the resulting percentages.
type Figures struct {
	Usage   *int64 `json:"usageMillicores,omitempty"`
	Request *int64 `json:"requestMillicores,omitempty"`
	// RequestInForce is the request that the kubelet has applied. It is present only while a resize makes it differ
	// from the request in the spec.
	RequestInForce *int64 `json:"requestInForceMillicores,omitempty"`
	Limit          *int64 `json:"limitMillicores,omitempty"`
	// HPATarget is the usage at which the HPA's CPU metric is exactly on target.
	HPATarget  *float64    `json:"hpaTargetMillicores,omitempty"`
	PercentOf  PercentOf   `json:"percentOf"`
	Throttling *Throttling `json:"throttling,omitempty"`
	Waiting    *Waiting    `json:"waiting,omitempty"`
}

// PercentOf gives a usage as an unrounded percentage of each denominator.
type PercentOf struct {
	Request   *float64 `json:"request,omitempty"`
	Limit     *float64 `json:"limit,omitempty"`
	HPATarget *float64 `json:"hpaTarget,omitempty"`
	// Core is the percentage that top shows in Irix mode, and NodeCapacity is the percentage in Solaris mode.
	Core            *float64 `json:"core,omitempty"`
	NodeCapacity    *float64 `json:"nodeCapacity,omitempty"`
	NodeAllocatable *float64 `json:"nodeAllocatable,omitempty"`
}

// Throttling describes how often a container used up its CFS quota, and so was paused by its limit.
type Throttling struct {
	// PercentOfPeriods is the percentage of the container's active CFS periods in which it was throttled.
	PercentOfPeriods float64  `json:"percentOfPeriods"`
	ThrottledSeconds *float64 `json:"throttledSeconds,omitempty"`
	WindowSeconds    *float64 `json:"windowSeconds,omitempty"`
	// SinceStart is true if the figure covers the container's whole lifetime. The current throttling is then unknown.
	SinceStart bool `json:"sinceStart,omitempty"`
	// RuledOutBy is set if the periods in the window were not counted, because other evidence shows that hardly any of
	// them can have been throttled.
	RuledOutBy Evidence `json:"ruledOutBy,omitempty"`
	// LifetimePercentOfPeriods covers the container's whole lifetime. It is set if the window is shorter than that.
	LifetimePercentOfPeriods *float64 `json:"lifetimePercentOfPeriods,omitempty"`
	// Periods is the number of active periods in the window. It is absent if they were not counted, or if the
	// percentage comes from an alert.
	Periods            *float64 `json:"periods,omitempty"`
	QuotaMilliseconds  *float64 `json:"quotaMilliseconds,omitempty"`
	PeriodMilliseconds *float64 `json:"periodMilliseconds,omitempty"`
}

// Evidence is a fact that rules out current throttling without a second reading of the counters.
type Evidence string

// These are the kinds of evidence.
const (
	// NoPressure means that the kernel's recent CPU pressure (PSI) is near zero.
	NoPressure Evidence = "pressure"
	// LifetimeTotals means that the container has hardly ever been throttled since it started.
	LifetimeTotals Evidence = "lifetime"
)

// Waiting is the percentage of a window in which at least one thread was ready to run but got no CPU. It excludes the
// time in which the container was throttled.
type Waiting struct {
	PercentOfTime float64 `json:"percentOfTime"`
	WindowSeconds float64 `json:"windowSeconds"`
	// SinceStart is true if the figure covers the container's whole lifetime. The current waiting is then unknown.
	SinceStart bool `json:"sinceStart,omitempty"`
	// Eased is true if the waiting stopped before the end of the window.
	Eased bool `json:"eased,omitempty"`
}

// Pod holds the CPU figures of one pod. Throttling and Waiting are each taken from the worst container.
type Pod struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Node      string `json:"node,omitempty"`
	Phase     string `json:"phase,omitempty"`
	// Template is true if the entry represents a workload's pod template, and not a pod that exists.
	Template bool `json:"template,omitempty"`
	// SpecUnknown is true if only the usage was read. An absent request or limit then means unknown, not unset.
	SpecUnknown bool            `json:"specUnknown,omitempty"`
	Workload    *kube.ObjectRef `json:"workload,omitempty"`
	// Age is set while the pods of this pod's workload come from more than one revision.
	Age Age `json:"revisionAge,omitempty"`
	Figures
	Timestamp     time.Time `json:"timestamp,omitzero"`
	WindowSeconds *float64  `json:"windowSeconds,omitempty"`
	// SchedulerRequest is the CPU that the scheduler reserves, which takes init containers and overhead into account.
	SchedulerRequest *int64 `json:"schedulerRequestMillicores,omitempty"`
	// PodLevelRequest and PodLevelLimit are true if the request or the limit is set in the pod's spec.resources.
	PodLevelRequest bool   `json:"podLevelRequest,omitempty"`
	PodLevelLimit   bool   `json:"podLevelLimit,omitempty"`
	NodeCapacity    *int64 `json:"nodeCapacityMillicores,omitempty"`
	NodeAllocatable *int64 `json:"nodeAllocatableMillicores,omitempty"`
	// BestNode is set for a pod that is unschedulable because of insufficient CPU.
	BestNode   *BestNode   `json:"bestNode,omitempty"`
	HPA        *PodHPA     `json:"hpa,omitempty"`
	Series     []Point     `json:"series,omitempty"`
	Containers []Container `json:"containers,omitempty"`
	// Notes explain any of the pod's figures that do not have their usual meaning.
	Notes []string `json:"notes,omitempty"`
	// Findings are the ids of the findings about this pod, worst first. Severity is the worst severity.
	Findings []FindingID `json:"findings,omitempty"`
	Severity Severity    `json:"severity,omitempty"`
	Basis    Basis       `json:"basis,omitempty"`
}

// PodHPA describes the HPA that selects a pod.
type PodHPA struct {
	Name              string `json:"name"`
	TargetUtilization *int64 `json:"targetUtilization,omitempty"`
	// Container is set if the HPA's target applies to one container. The pod's percentOf.hpaTarget is then for that
	// container too.
	Container string `json:"container,omitempty"`
	// ScalesOnCPU is false if the HPA has no CPU metric.
	ScalesOnCPU bool `json:"scalesOnCPU"`
}

// Point is the usage over the window that ends at Timestamp.
type Point struct {
	Timestamp time.Time `json:"timestamp,omitzero"`
	Usage     int64     `json:"usageMillicores"`
}

// Container holds the CPU figures of one container.
type Container struct {
	Name string `json:"name"`
	// Role is "app", "sidecar" or "init".
	Role string `json:"role,omitempty"`
	Figures
	// Unenforced is true if the container has a limit, but the kernel enforces no CFS quota for it.
	Unenforced bool  `json:"limitUnenforced,omitempty"`
	Restarts   int32 `json:"restarts,omitempty"`
	Basis      Basis `json:"basis,omitempty"`
}
