package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Figures are one use against each thing that people divide it by.
type Figures struct {
	Usage   *int64 `json:"usageMillicores,omitempty"`
	Request *int64 `json:"requestMillicores,omitempty"`
	// RequestInForce is present only while it differs from the spec's.
	RequestInForce *int64      `json:"requestInForceMillicores,omitempty"`
	Limit          *int64      `json:"limitMillicores,omitempty"`
	HPATarget      *float64    `json:"hpaTargetMillicores,omitempty"`
	PercentOf      PercentOf   `json:"percentOf"`
	Throttling     *Throttling `json:"throttling,omitempty"`
	Waiting        *Waiting    `json:"waiting,omitempty"`
}

// PercentOf is a use as an unrounded percentage of each denominator.
type PercentOf struct {
	Request   *float64 `json:"request,omitempty"`
	Limit     *float64 `json:"limit,omitempty"`
	HPATarget *float64 `json:"hpaTarget,omitempty"`
	// Core is top's Irix mode, and NodeCapacity its Solaris mode.
	Core            *float64 `json:"core,omitempty"`
	NodeCapacity    *float64 `json:"nodeCapacity,omitempty"`
	NodeAllocatable *float64 `json:"nodeAllocatable,omitempty"`
}

// Throttling is how often a quota ran out.
type Throttling struct {
	PercentOfPeriods float64  `json:"percentOfPeriods"`
	ThrottledSeconds *float64 `json:"throttledSeconds,omitempty"`
	WindowSeconds    *float64 `json:"windowSeconds,omitempty"`
	// SinceStart says that only a figure for the container's whole life could be had, so the present is unknown.
	SinceStart bool `json:"sinceStart,omitempty"`
	// RuledOutBy is set where the periods of the window were not counted, because hardly any can have been throttled.
	RuledOutBy Evidence `json:"ruledOutBy,omitempty"`
	// LifetimePercentOfPeriods is for the container's whole life, where the window is shorter.
	LifetimePercentOfPeriods *float64 `json:"lifetimePercentOfPeriods,omitempty"`
	// Periods is absent where those of the window were not counted, or only an alert gives the percentage.
	Periods            *float64 `json:"periods,omitempty"`
	QuotaMilliseconds  *float64 `json:"quotaMilliseconds,omitempty"`
	PeriodMilliseconds *float64 `json:"periodMilliseconds,omitempty"`
}

// Evidence is what rules throttling out without a second reading.
type Evidence string

// The kinds of evidence.
const (
	NoPressure     Evidence = "pressure"
	LifetimeTotals Evidence = "lifetime"
)

// Waiting is the share of a window in which some thread was ready to run and had no CPU, apart from throttling.
type Waiting struct {
	PercentOfTime float64 `json:"percentOfTime"`
	WindowSeconds float64 `json:"windowSeconds"`
	// SinceStart says that only a figure for the container's whole life could be had, so the present is unknown.
	SinceStart bool `json:"sinceStart,omitempty"`
	// Eased says that the wait has ended within the window.
	Eased bool `json:"-"`
}

// Pod is one pod's figures. Its throttling and its waiting are those of its worst containers.
type Pod struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Node      string `json:"node,omitempty"`
	Phase     string `json:"phase,omitempty"`
	// Template says that this is a workload's manifest, not a pod that exists.
	Template bool `json:"template,omitempty"`
	// SpecUnknown says that only the use is known: an absent request or limit does not mean none.
	SpecUnknown bool            `json:"specUnknown,omitempty"`
	Workload    *kube.ObjectRef `json:"workload,omitempty"`
	// Age is set while its workload's pods come from more than one revision.
	Age Age `json:"revisionAge,omitempty"`
	Figures
	Timestamp        time.Time `json:"timestamp,omitzero"`
	WindowSeconds    *float64  `json:"windowSeconds,omitempty"`
	SchedulerRequest *int64    `json:"schedulerRequestMillicores,omitempty"`
	// PodLevelRequest and PodLevelLimit say that the figure is set for the pod as a whole.
	PodLevelRequest bool   `json:"podLevelRequest,omitempty"`
	PodLevelLimit   bool   `json:"podLevelLimit,omitempty"`
	NodeCapacity    *int64 `json:"nodeCapacityMillicores,omitempty"`
	NodeAllocatable *int64 `json:"nodeAllocatableMillicores,omitempty"`
	// BestNode is set for a pod that the scheduler refuses for want of CPU.
	BestNode   *BestNode   `json:"bestNode,omitempty"`
	HPA        *PodHPA     `json:"hpa,omitempty"`
	Series     []Point     `json:"series,omitempty"`
	Containers []Container `json:"containers,omitempty"`
	// Notes say where its figures do not mean what they usually do.
	Notes []string `json:"notes,omitempty"`
	// Findings are the ids of this pod's own findings, worst first, and Severity the first one's.
	Findings []FindingID `json:"findings,omitempty"`
	Severity Severity    `json:"severity,omitempty"`
	Basis    Basis       `json:"basis,omitempty"`
}

// PodHPA is the HPA that counts a pod.
type PodHPA struct {
	Name              string `json:"name"`
	TargetUtilization *int64 `json:"targetUtilization,omitempty"`
	// Container is set when the target, and so the pod's percentOf.hpaTarget, is about one container.
	Container string `json:"container,omitempty"`
	// ScalesOnCPU is false for an HPA with other metrics only.
	ScalesOnCPU bool `json:"scalesOnCPU"`
}

// Point is the use over the window that ends at Timestamp.
type Point struct {
	Timestamp time.Time `json:"timestamp,omitzero"`
	Usage     int64     `json:"usageMillicores"`
}

// Container is one container's figures.
type Container struct {
	Name string `json:"name"`
	Role string `json:"role,omitempty"`
	Figures
	// Unenforced says that the container has a limit but the kernel holds no quota for it.
	Unenforced bool  `json:"limitUnenforced,omitempty"`
	Restarts   int32 `json:"restarts,omitempty"`
	Basis      Basis `json:"basis,omitempty"`
}
