package report

import "time"

// The fields of a node that its Basis can name.
const (
	NodeCapacityField    = "capacityMillicores"
	NodeAllocatableField = "allocatableMillicores"
	NodeUsageField       = "usageMillicores"
	NodeOutsidePodsField = "outsidePodsMillicores"
	NodeRequestedField   = "requestedMillicores"
	NodeLimitField       = "limitMillicores"
	NodeFreeField        = "freeMillicores"
)

// Node is one machine's figures.
type Node struct {
	Name        string `json:"name"`
	Capacity    *int64 `json:"capacityMillicores,omitempty"`
	Allocatable *int64 `json:"allocatableMillicores,omitempty"`

	// Usage is that of the whole machine.
	Usage         *int64    `json:"usageMillicores,omitempty"`
	PercentOf     PercentOf `json:"percentOf"`
	Timestamp     time.Time `json:"timestamp,omitzero"`
	WindowSeconds *float64  `json:"windowSeconds,omitempty"`
	Series        []Point   `json:"series,omitempty"`
	// OutsidePods is an upper bound while UnsampledPods is not zero.
	OutsidePods          *int64    `json:"outsidePodsMillicores,omitempty"`
	OutsidePodsPercentOf PercentOf `json:"outsidePodsPercentOf,omitzero"`
	UnsampledPods        int       `json:"unsampledPods,omitempty"`

	// Requested is the scheduler's total.
	Requested          *int64    `json:"requestedMillicores,omitempty"`
	RequestedPercentOf PercentOf `json:"requestedPercentOf,omitzero"`
	// DescribedRequested is present only where kubectl 1.34's "describe node" gives another total.
	DescribedRequested *int64 `json:"describedRequestedMillicores,omitempty"`
	Budget             *int64 `json:"budgetMillicores,omitempty"`
	// Free is the largest request that still fits.
	Free          *int64    `json:"freeMillicores,omitempty"`
	FreePercentOf PercentOf `json:"freePercentOf,omitzero"`
	// Limit adds up the limits that are set; UnlimitedPods can use more.
	Limit          *int64    `json:"limitMillicores,omitempty"`
	LimitPercentOf PercentOf `json:"limitPercentOf,omitzero"`
	UnlimitedPods  int       `json:"unlimitedPods,omitempty"`

	PodCount *int64 `json:"podCount,omitempty"`
	// Closed is why the node takes no new pod, whatever CPU is free.
	Closed NodeClosure `json:"closed,omitempty"`
	// Taints are the keys of those that a new pod must tolerate.
	Taints []string `json:"taints,omitempty"`

	BiggestUsers  []NodePod `json:"biggestUsers,omitempty"`
	BiggestUnused []NodePod `json:"biggestUnused,omitempty"`

	// Findings are the ids of this node's findings, worst first, and Severity the first one's.
	Findings []FindingID `json:"findings,omitempty"`
	Severity Severity    `json:"severity,omitempty"`
	Basis    Basis       `json:"basis,omitempty"`
}

// NodeClosure is a reason for a node to take no new pod.
type NodeClosure string

// The reasons for a node to take no new pod.
const (
	NodeNotReady  NodeClosure = "not-ready"
	NodeCordoned  NodeClosure = "cordoned"
	NodeAtMaxPods NodeClosure = "max-pods"
)

// NodePod is one pod's part in a node's figures.
type NodePod struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Usage     int64  `json:"usageMillicores"`
	// Request is the scheduler's, and Unused what the pod leaves of it.
	Request   *int64    `json:"requestMillicores,omitempty"`
	Unused    *int64    `json:"unusedMillicores,omitempty"`
	PercentOf PercentOf `json:"percentOf"`
}

// BestNode is the node with the most CPU free, among those that a Pending pod may go to.
type BestNode struct {
	Name string `json:"name"`
	Free int64  `json:"freeMillicores"`
	// Short is zero where CPU is not what keeps the pod off this node.
	Short int64 `json:"shortMillicores"`
	// Compared is how many of the Allowed nodes had their requests added up.
	Compared int   `json:"comparedNodes"`
	Allowed  int   `json:"allowedNodes"`
	Basis    Basis `json:"basis,omitempty"`
}
