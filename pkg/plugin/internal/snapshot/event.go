package snapshot

import (
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/redact"
)

// TopicEvents is the topic of a gap in the recent events about the pods.
const TopicEvents Topic = "events"

// RecentPast is how long the API server keeps an event by default.
const RecentPast = time.Hour

// Event is a Kubernetes event. Repeats of an event are merged, and Count says how many there were.
type Event struct {
	Namespace string `json:"namespace,omitempty"`
	Object    Ref    `json:"object"`
	// Container is set if the event is about one container of a pod.
	Container string `json:"container,omitempty"`
	Reason    string `json:"reason"`
	Message   string `json:"message,omitempty"`
	// Probe replaces the message of a failed probe, because that message can quote the probe's command and output.
	Probe *ProbeFailure `json:"probe,omitempty"`
	Count int32         `json:"count,omitempty"`
	Last  time.Time     `json:"last,omitzero"`
	// First is the time of the first repeat. Only pasted text supplies it.
	First time.Time `json:"-"`
}

// These are the reasons of the kubelet's events about probes.
const (
	ProbeFailed = "Unhealthy"
	Killing     = "Killing"
)

// These are the reasons of the events about a pod that could not be created, and about a finished in-place resize.
const (
	FailedCreate    = "FailedCreate"
	ResizeCompleted = "ResizeCompleted"
)

// These are the reasons of the events about an unschedulable pod, about a pod that the kubelet rejected, and about an
// HPA that changed the replica count.
const (
	FailedScheduling = "FailedScheduling"
	OutOfCPU         = "OutOfcpu"
	Rescaled         = "SuccessfulRescale"
)

// ScalingReplicaSet is the reason of the event that a Deployment emits when it scales one of its ReplicaSets.
const ScalingReplicaSet = "ScalingReplicaSet"

// These are the reasons of a node autoscaler's events about an unschedulable pod. Nominated comes from Karpenter, which
// emits its own FailedScheduling when it gives up. The others come from the cluster autoscaler.
const (
	Nominated         = "Nominated"
	TriggeredScaleUp  = "TriggeredScaleUp"
	NotTriggerScaleUp = "NotTriggerScaleUp"
	FailedScaleUp     = "FailedScaleUp"
)

// NodeAutoscalerReasons lists the reasons of all the events that a node autoscaler emits about a pod.
var NodeAutoscalerReasons = []string{Nominated, FailedScheduling, TriggeredScaleUp, NotTriggerScaleUp, FailedScaleUp}

// KarpenterRefusal is how the message of Karpenter's FailedScheduling event begins.
const KarpenterRefusal = "Failed to schedule pod"

// NodeAutoscaler returns the name of the node autoscaler that emitted the event, worded for use in a sentence. It
// returns an empty string for any other event.
func (e Event) NodeAutoscaler() string {
	switch {
	case e.Reason == Nominated, e.Reason == FailedScheduling && strings.HasPrefix(e.Message, KarpenterRefusal):
		return "Karpenter"
	case e.Reason == TriggeredScaleUp, e.Reason == NotTriggerScaleUp, e.Reason == FailedScaleUp:
		return "the cluster autoscaler"
	}
	return ""
}

// ProbeFailure describes a failed probe. In an event with the reason Killing, it describes the probe whose failure
// restarted the container.
type ProbeFailure struct {
	// Kind is liveness, readiness or startup.
	Kind  string     `json:"kind"`
	Fault ProbeFault `json:"fault,omitempty"`
}

// ProbeFault is how a probe failed. It is empty for a failure that is not listed below, such as an HTTP error status.
type ProbeFault string

// These are the ways in which a slow program fails a probe.
const (
	TimedOut     ProbeFault = "timeout"
	NotListening ProbeFault = "refused"
)

// FailureToCreate returns the message that says why the workload's last pod could not be created, or an empty string.
// Some kinds report this only in events. An event outlives the problem, so it counts only while pods are missing.
func (s *Snapshot) FailureToCreate(w *Workload) string {
	if refused := w.Rollout.Refused; refused != nil {
		return refused.Message
	}
	if !w.LacksPods() || w.Kind == "Deployment" {
		return ""
	}
	var last Event
	for _, e := range s.Events {
		if e.Reason == FailedCreate && e.Namespace == w.Namespace && createsPodsFor(e.Object, w) &&
			!e.Last.Before(last.Last) {
			last = e
		}
	}
	return last.Message
}

// createdThrough maps a workload kind to the intermediate kind that creates its pods. An intermediate object is named
// after the workload, with a dash and a suffix.
var createdThrough = map[string]string{
	"CronJob": "Job", "Rollout": "ReplicaSet", "DeploymentConfig": "ReplicationController",
}

// CreatesItsPods reports whether FailedCreate events name the workload itself, and not an intermediate object such as
// the Job of a CronJob.
func (w *Workload) CreatesItsPods() bool { return createdThrough[w.Kind] == "" }

// createsPodsFor reports whether creator is the workload, or the intermediate object that creates the workload's pods.
func createsPodsFor(creator Ref, w *Workload) bool {
	if creator.Kind == createdThrough[w.Kind] {
		return creator.Name[:max(strings.LastIndex(creator.Name, "-"), 0)] == w.Name
	}
	return creator.Kind == w.Kind && creator.Name == w.Name
}

// Workload returns the workload that the event is about. For an event about a ReplicaSet it returns the Deployment,
// whose name it derives from the ReplicaSet's name.
func (e Event) Workload() Ref {
	if cut := strings.LastIndex(e.Object.Name, "-"); e.Object.Kind == "ReplicaSet" && cut > 0 {
		return Ref{Group: "apps", Kind: "Deployment", Name: e.Object.Name[:cut]}
	}
	return e.Object
}

// KeptMessage returns the part of an event's message that a snapshot may hold. It returns the redacted message for the
// reasons that the analysis reads, and an empty string for all others, because messages about hooks, probes and images
// quote commands and their output.
func KeptMessage(reason, message string) string {
	switch reason {
	case FailedCreate, FailedScheduling, OutOfCPU, Rescaled, ScalingReplicaSet, Nominated, TriggeredScaleUp,
		NotTriggerScaleUp, FailedScaleUp:
		return redact.Text(message)
	}
	if strings.HasPrefix(reason, "FailedGet") && strings.HasSuffix(reason, "Metric") {
		return redact.Text(message)
	}
	return ""
}

// Redact masks the credentials in all of the snapshot's messages. Conversion from API objects already does so; call
// Redact for facts from elsewhere, such as a saved file.
func (s *Snapshot) Redact() {
	var conditions []*Condition
	for _, pod := range s.Pods {
		conditions = append(conditions, pod.Unschedulable, pod.Resize)
	}
	for _, w := range s.Workloads {
		conditions = append(conditions, w.Rollout.Overdue, w.Rollout.Refused)
	}
	for _, hpa := range s.HPAs {
		if status := hpa.Status; status != nil {
			conditions = append(conditions, status.AbleToScale, status.ScalingActive, status.ScalingLimited)
		}
	}
	for _, c := range conditions {
		if c != nil {
			c.Message = redact.Text(c.Message)
		}
	}
	for i, event := range s.Events {
		s.Events[i].Message = KeptMessage(event.Reason, event.Message)
	}
	for i, gap := range s.Gaps {
		s.Gaps[i].Why = redact.Text(gap.Why)
	}
}
