package snapshot

import (
	"strings"
	"time"
)

// TopicEvents is what has just happened to the pods.
const TopicEvents Topic = "events"

// RecentPast is how long the API server keeps an event by default.
const RecentPast = time.Hour

// Event is a Kubernetes event; repeats are merged into Count.
type Event struct {
	Namespace string `json:"namespace,omitempty"`
	Object    Ref    `json:"object"`
	// Container is set where it is about one of a pod's.
	Container string `json:"container,omitempty"`
	Reason    string `json:"reason"`
	Message   string `json:"message,omitempty"`
	// Probe is set in place of the message of a failed probe, which can quote its command and its output.
	Probe *ProbeFailure `json:"probe,omitempty"`
	Count int32         `json:"count,omitempty"`
	Last  time.Time     `json:"last,omitzero"`
	// First is the first of the repeats, which only a paste tells.
	First time.Time `json:"-"`
}

// The reasons of the kubelet's events about probes.
const (
	ProbeFailed = "Unhealthy"
	Killing     = "Killing"
)

// The reasons of the events about a pod that was refused, and about one that was resized in place.
const (
	FailedCreate    = "FailedCreate"
	ResizeCompleted = "ResizeCompleted"
)

// The reasons of the events about a pod that got no node, and about an HPA's change.
const (
	FailedScheduling = "FailedScheduling"
	OutOfCPU         = "OutOfcpu"
	Rescaled         = "SuccessfulRescale"
)

// ScalingReplicaSet is the reason of a Deployment's event about its count.
const ScalingReplicaSet = "ScalingReplicaSet"

// The reasons of a node autoscaler's events about a pod with no node. The first is Karpenter's, which gives up with
// a FailedScheduling of its own.
const (
	Nominated         = "Nominated"
	TriggeredScaleUp  = "TriggeredScaleUp"
	NotTriggerScaleUp = "NotTriggerScaleUp"
	FailedScaleUp     = "FailedScaleUp"
)

// NodeAutoscalerReasons are all those that a node autoscaler gives.
var NodeAutoscalerReasons = []string{Nominated, FailedScheduling, TriggeredScaleUp, NotTriggerScaleUp, FailedScaleUp}

// KarpenterRefusal opens the message of Karpenter's FailedScheduling.
const KarpenterRefusal = "Failed to schedule pod"

// NodeAutoscaler names the one that wrote the event, for a sentence. It is empty for any other event.
func (e Event) NodeAutoscaler() string {
	switch {
	case e.Reason == Nominated, e.Reason == FailedScheduling && strings.HasPrefix(e.Message, KarpenterRefusal):
		return "Karpenter"
	case e.Reason == TriggeredScaleUp, e.Reason == NotTriggerScaleUp, e.Reason == FailedScaleUp:
		return "the cluster autoscaler"
	}
	return ""
}

// ProbeFailure is a probe that failed or, with the reason Killing, that got its container restarted.
type ProbeFailure struct {
	// Kind is liveness, readiness or startup.
	Kind  string     `json:"kind"`
	Fault ProbeFault `json:"fault,omitempty"`
}

// ProbeFault is how a probe failed. It is empty for any other way, such as an error status.
type ProbeFault string

// The ways in which a slow program fails a probe.
const (
	TimedOut     ProbeFault = "timeout"
	NotListening ProbeFault = "refused"
)

// FailureToCreate is why a workload's last pod was not made, or empty. Some kinds leave only events, which outlive
// the fault, so one counts only while pods are missing.
func (s *Snapshot) FailureToCreate(w *Workload) string {
	if refused := w.Rollout.Refused; refused != nil {
		return refused.Message
	} else if !w.LacksPods() || w.Kind == "Deployment" {
		return ""
	}
	var last Event
	for _, e := range s.Events {
		if e.Reason == FailedCreate && e.Namespace == w.Namespace && makesPodsFor(e.Object, w) &&
			!e.Last.Before(last.Last) {
			last = e
		}
	}
	return last.Message
}

// madeThrough is the kind that makes the pods of another, under a name with one more part.
var madeThrough = map[string]string{
	"CronJob": "Job", "Rollout": "ReplicaSet", "DeploymentConfig": "ReplicationController",
}

// CreatesItsPods reports whether the events about its refused pods are about the workload itself.
func (w *Workload) CreatesItsPods() bool { return madeThrough[w.Kind] == "" }

func makesPodsFor(maker Ref, w *Workload) bool {
	if maker.Kind == madeThrough[w.Kind] {
		return maker.Name[:max(strings.LastIndex(maker.Name, "-"), 0)] == w.Name
	}
	return maker.Kind == w.Kind && maker.Name == w.Name
}

// Workload is the one whose pods the event's object makes. A ReplicaSet's owner follows from its name.
func (e Event) Workload() Ref {
	if cut := strings.LastIndex(e.Object.Name, "-"); e.Object.Kind == "ReplicaSet" && cut > 0 {
		return Ref{Group: "apps", Kind: "Deployment", Name: e.Object.Name[:cut]}
	}
	return e.Object
}
