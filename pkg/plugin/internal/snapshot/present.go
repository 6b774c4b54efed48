package snapshot

import "time"

// PresentWindow is the oldest that a figure may be, and still describe the present.
const PresentWindow = 5 * time.Minute

// These topics are who uses a node's CPU, and the second reading of counters that tells the present.
const (
	TopicNeighbors     Topic = "neighbors"
	TopicSecondReading Topic = "secondReading"
)

// Neighbor is as much of a pod as it takes to tell who uses a node's CPU.
type Neighbor struct {
	Key
	// Owner is its workload, or the pod itself.
	Owner Ref `json:"owner"`
	// Usage is absent for a pod that runs and has no sample.
	Usage   *int64 `json:"usageMillicores,omitempty"`
	Request int64  `json:"requestMillicores,omitempty"`
	// Exclusive is the part of its request for which the static CPU manager would set CPUs aside.
	Exclusive int64 `json:"exclusiveMillicores,omitempty"`
	// Impossible is set by package plausible.
	Impossible bool `json:"-"`
}

func (n Neighbor) valid() bool {
	return within(MaxFigure, n.Usage) && inRange(&n.Request, &n.Exclusive)
}

// SystemUsage is the usage of a node's own services in millicores, where its kubelet reports that.
type SystemUsage struct {
	Kubelet *int64 `json:"kubeletMillicores,omitempty"`
	Runtime *int64 `json:"runtimeMillicores,omitempty"`
}

// Wanted is the further reads that could change the answer about some pods.
type Wanted struct {
	// Counters are the pods that need cAdvisor's page, and SecondReading those that need it once more.
	Counters, SecondReading []*Pod
	// Replicas are the pods that are busy enough to be compared with the rest of their workload.
	Replicas []*Pod
	// Neighbors are the nodes that are full, or on which a pod waits, the worst first.
	Neighbors []string
}

// ReportedThrottling is the percentage of throttled periods that a monitor gives for a container, without the counters
// behind it.
type ReportedThrottling struct {
	Container string
	Percent   float64
	Window    time.Duration
}
