package snapshot

import "time"

// PresentWindow is the maximum age of a figure that still counts as describing the present.
const PresentWindow = 5 * time.Minute

// These are the topics of gaps in the other pods on a node, and in the second reading of the kubelet's counters, which
// is needed to measure the current throttling.
const (
	TopicNeighbors     Topic = "neighbors"
	TopicSecondReading Topic = "secondReading"
)

// Neighbor is a short record of a pod, with just enough to show which pods use a node's CPU.
type Neighbor struct {
	Key
	// Owner is the pod's workload, or the pod itself if it has none.
	Owner Ref `json:"owner"`
	// Usage is absent for a running pod that has no sample.
	Usage   *int64 `json:"usageMillicores,omitempty"`
	Request int64  `json:"requestMillicores,omitempty"`
	// Exclusive is the part of the request that would get exclusive CPUs under the static CPU manager policy.
	Exclusive int64 `json:"exclusiveMillicores,omitempty"`
	// Impossible is true if package plausible found that Usage cannot be real.
	Impossible bool `json:"-"`
}

func (n Neighbor) valid() bool {
	return inSignedRange(MaxFigure, n.Usage) && inRange(&n.Request, &n.Exclusive)
}

// SystemUsage is the usage of the kubelet and of the container runtime, in millicores, if the kubelet reports it.
type SystemUsage struct {
	Kubelet *int64 `json:"kubeletMillicores,omitempty"`
	Runtime *int64 `json:"runtimeMillicores,omitempty"`
}

// FurtherReads lists the further reads that could change the answer about some pods.
type FurtherReads struct {
	// Counters are the pods whose cAdvisor counters are needed, and SecondReading are the pods whose counters have to
	// be read a second time.
	Counters, SecondReading []*Pod
	// Replicas are the pods that are busy enough to be compared with the other replicas of their workload.
	Replicas []*Pod
	// Neighbors names the nodes whose other pods are needed, worst first. These nodes are saturated, or have a pod that
	// waits for a CPU.
	Neighbors []string
}

// ReportedThrottling is a container's percentage of throttled periods as a monitoring tool reports it, without the
// underlying counters.
type ReportedThrottling struct {
	Container string
	Percent   float64
	Window    time.Duration
}
