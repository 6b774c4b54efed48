package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Workload summarizes the pods of one workload. Its figures are for an average pod. A pod with no owner is its own
// workload. If the pods differ in a setting, that setting and the percentage of it are absent, and Against lists each
// of the values.
type Workload struct {
	kube.ObjectRef
	// Replicas is the number of selected pods, not counting those that have finished or are being deleted.
	Replicas        int    `json:"replicas"`
	DesiredReplicas *int32 `json:"desiredReplicas,omitempty"`
	// RunningReplicas is the number of running pods.
	RunningReplicas int `json:"runningReplicas"`
	// SampledReplicas is the number of running pods that have a usage sample. The mean is taken over these pods.
	SampledReplicas int `json:"sampledReplicas"`
	// Figures are the means over the pods, except for the throttling, which is that of the worst container.
	Figures
	// Timestamp is the time of the oldest sample, and WindowSeconds is the longest window of any sample.
	Timestamp     time.Time `json:"timestamp,omitzero"`
	WindowSeconds *float64  `json:"windowSeconds,omitempty"`
	Busiest       *Busiest  `json:"busiest,omitempty"`
	HPA           *PodHPA   `json:"hpa,omitempty"`
	// Against gives the usage as a percentage of each denominator.
	Against []Ratio `json:"against,omitempty"`
	// Alert is the usage at which an alert on the limit fired. It is set only if pasted text includes such an alert.
	Alert *Figures `json:"alert,omitempty"`
	// SpecUnknown is true if the pods' spec was not read. An absent request or limit then means unknown, not unset.
	SpecUnknown bool  `json:"specUnknown,omitempty"`
	Basis       Basis `json:"basis,omitempty"`
	// Revisions are set while the pods come from more than one revision of the template. The newest comes first.
	Revisions []Revision `json:"revisions,omitempty"`

	// Findings are the ids of the findings about the workload and its HPA, worst first. Severity is the worst severity.
	Findings []FindingID `json:"findings,omitempty"`
	Severity Severity    `json:"severity,omitempty"`
	// Cause is the root cause of the workload's worst warning or critical finding.
	Cause FindingID `json:"cause,omitempty"`
	// Reason describes that cause, or another problem such as restarts, in a few words. It is empty if the workload
	// needs no attention.
	Reason string `json:"reason,omitempty"`
}

// Busiest is the workload's pod with the highest usage.
type Busiest struct {
	Name string `json:"name"`
	Figures
}

// Ratio gives the usage as a percentage of one denominator, for the pods in which that denominator has the same amount.
type Ratio struct {
	Of Denominator `json:"of"`
	// Millicores is the denominator's amount. It is absent if the amount is unset or unknown.
	Millicores *float64 `json:"millicores,omitempty"`
	Pods       int      `json:"pods"`
	// Age is set if these pods are exactly those of the newest revision, or exactly those of the older revisions.
	Age            Age      `json:"age,omitempty"`
	MeanPercent    *float64 `json:"meanPercent,omitempty"`
	BusiestPercent *float64 `json:"busiestPercent,omitempty"`
	AlertPercent   *float64 `json:"alertPercent,omitempty"`
	// MedianPercent and PeakPercent are set only in a timeline. They are those of its steady usage and of its peak.
	MedianPercent *float64 `json:"medianPercent,omitempty"`
	PeakPercent   *float64 `json:"peakPercent,omitempty"`
}

// Age says whether a pod belongs to the newest revision of its workload, or to an older revision.
type Age string

// These are the ages of a pod's revision during a rollout.
const (
	NewRevision Age = "new"
	OldRevision Age = "old"
)

// Revision describes the pods that were created from one revision of the template. Usage is their mean usage.
type Revision struct {
	Hash  string `json:"hash"`
	Age   Age    `json:"age"`
	Pods  int    `json:"pods"`
	Usage *int64 `json:"usageMillicores,omitempty"`
}

// Event is something that happened within the last hour. If Time is absent, it is a condition that holds now.
type Event struct {
	Time time.Time `json:"time,omitzero"`
	Kind EventKind `json:"kind"`
	Text string    `json:"text"`
}

// EventKind is what an event is about.
type EventKind string

// These are the kinds of event.
const (
	RolloutEvent EventKind = "rollout"
	WaitingEvent EventKind = "waiting"
	UnreadyEvent EventKind = "unready"
	RestartEvent EventKind = "restart"
	ProbeEvent   EventKind = "probe"
	ScalingEvent EventKind = "scaling"
)
