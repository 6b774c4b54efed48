package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Workload is the figures of one object's pods, for a mean pod. A pod with no owner is its own workload.
// A setting, and the percentage of it, is absent where the pods differ in it; Against then has each size.
type Workload struct {
	kube.ObjectRef
	// Replicas is its pods that were selected, apart from those that have ended or are being deleted.
	Replicas        int    `json:"replicas"`
	DesiredReplicas *int32 `json:"desiredReplicas,omitempty"`
	// Of the running ones, the mean is of those that are sampled.
	RunningReplicas int `json:"runningReplicas"`
	SampledReplicas int `json:"sampledReplicas"`
	// The throttling is its worst container's.
	Figures
	// WindowSeconds is the longest of the samples', and Timestamp the oldest.
	Timestamp     time.Time `json:"timestamp,omitzero"`
	WindowSeconds *float64  `json:"windowSeconds,omitempty"`
	Busiest       *Busiest  `json:"busiest,omitempty"`
	HPA           *PodHPA   `json:"hpa,omitempty"`
	Against       []Ratio   `json:"against,omitempty"`
	// Alert is the use at which an alert on the limit fired, where a paste tells of one.
	Alert *Figures `json:"alert,omitempty"`
	// SpecUnknown says that an absent request or limit does not mean none.
	SpecUnknown bool  `json:"specUnknown,omitempty"`
	Basis       Basis `json:"basis,omitempty"`
	// Revisions are set while its pods come from more than one, the newest first.
	Revisions []Revision `json:"revisions,omitempty"`

	// Findings are the ids of its own and its HPA's, worst first, and Severity the first one's.
	Findings []FindingID `json:"findings,omitempty"`
	Severity Severity    `json:"severity,omitempty"`
	// Cause is the finding behind its worst alarm. Reason is a few words on that, or on other trouble, such as
	// restarts; it is empty if the workload needs no attention.
	Cause  FindingID `json:"cause,omitempty"`
	Reason string    `json:"reason,omitempty"`
}

// Busiest is the pod that uses the most.
type Busiest struct {
	Name string `json:"name"`
	Figures
}

// Ratio is the pods for which a denominator has one size, which is absent if they have none or it is unknown.
type Ratio struct {
	Of         Denominator `json:"of"`
	Millicores *float64    `json:"millicores,omitempty"`
	Pods       int         `json:"pods"`
	// Age is set where these are just the pods of the newest revision, or just those of older ones.
	Age            Age      `json:"age,omitempty"`
	MeanPercent    *float64 `json:"meanPercent,omitempty"`
	BusiestPercent *float64 `json:"busiestPercent,omitempty"`
	AlertPercent   *float64 `json:"alertPercent,omitempty"`
}

// Age tells the two sides of a rollout apart.
type Age string

// The sides of a rollout.
const (
	NewRevision Age = "new"
	OldRevision Age = "old"
)

// Revision is the pods of one template, with their mean use.
type Revision struct {
	Hash  string `json:"hash"`
	Age   Age    `json:"age"`
	Pods  int    `json:"pods"`
	Usage *int64 `json:"usageMillicores,omitempty"`
}

// Event is something that happened within the last hour or, with no time, that is so now.
type Event struct {
	Time time.Time `json:"time,omitzero"`
	Kind EventKind `json:"kind"`
	Text string    `json:"text"`
}

// EventKind is what an event is about.
type EventKind string

// The kinds of event.
const (
	RolloutEvent EventKind = "rollout"
	WaitingEvent EventKind = "waiting"
	UnreadyEvent EventKind = "unready"
	RestartEvent EventKind = "restart"
	ProbeEvent   EventKind = "probe"
	ScalingEvent EventKind = "scaling"
)
