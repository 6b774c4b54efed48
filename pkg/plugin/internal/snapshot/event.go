package snapshot

import (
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
}

// The reasons of the kubelet's events about probes.
const (
	ProbeFailed = "Unhealthy"
	Killing     = "Killing"
)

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
