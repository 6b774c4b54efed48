package report

import "time"

// These are the JSON names of the node's fields that can appear in its Basis.
const (
	NodeCapacityField    = "capacityMillicores"
	NodeAllocatableField = "allocatableMillicores"
	NodeUsageField       = "usageMillicores"
	NodeOutsidePodsField = "outsidePodsMillicores"
	NodeRequestedField   = "requestedMillicores"
	NodeLimitField       = "limitMillicores"
	NodeFreeField        = "freeMillicores"
)

// Node holds the CPU figures of one node.
type Node struct {
	Name        string `json:"name"`
	Capacity    *int64 `json:"capacityMillicores,omitempty"`
	Allocatable *int64 `json:"allocatableMillicores,omitempty"`

	// Usage is the usage of the whole machine, including processes outside of pods.
	Usage         *int64    `json:"usageMillicores,omitempty"`
	PercentOf     PercentOf `json:"percentOf"`
	Timestamp     time.Time `json:"timestamp,omitzero"`
	WindowSeconds *float64  `json:"windowSeconds,omitempty"`
	Series        []Point   `json:"series,omitempty"`
	// OutsidePods is the machine's usage minus its pods' usage. It is only an upper bound if UnsampledPods is not zero.
	OutsidePods          *int64    `json:"outsidePodsMillicores,omitempty"`
	OutsidePodsPercentOf PercentOf `json:"outsidePodsPercentOf,omitzero"`
	UnsampledPods        int       `json:"unsampledPods,omitempty"`

	// Requested is the sum of the pods' requests, as the scheduler counts it.
	Requested          *int64    `json:"requestedMillicores,omitempty"`
	RequestedPercentOf PercentOf `json:"requestedPercentOf,omitzero"`
	// DescribedRequested is the total that "kubectl describe node" prints in kubectl 1.34, which misses pod-level
	// requests. It is present only if it differs from Requested.
	DescribedRequested *int64 `json:"describedRequestedMillicores,omitempty"`
	// Budget is the value of --node-budget.
	Budget *int64 `json:"budgetMillicores,omitempty"`
	// Free is the largest request that still fits on the node.
	Free          *int64    `json:"freeMillicores,omitempty"`
	FreePercentOf PercentOf `json:"freePercentOf,omitzero"`
	// Limit is the sum of the limits that are set. UnlimitedPods counts the pods that have no limit.
	Limit          *int64    `json:"limitMillicores,omitempty"`
	LimitPercentOf PercentOf `json:"limitPercentOf,omitzero"`
	UnlimitedPods  int       `json:"unlimitedPods,omitempty"`

	PodCount *int64 `json:"podCount,omitempty"`
	// Closed is set if the node accepts no new pods, however much CPU is free. It gives the reason.
	Closed NodeClosure `json:"closed,omitempty"`
	// Taints are the keys of the taints that a new pod must tolerate.
	Taints []string `json:"taints,omitempty"`

	// BiggestUsers are the pods with the highest usage, and BiggestUnused are the pods with the most unused request.
	BiggestUsers  []NodePod `json:"biggestUsers,omitempty"`
	BiggestUnused []NodePod `json:"biggestUnused,omitempty"`

	// Findings are the ids of the findings about this node, worst first. Severity is the worst severity.
	Findings []FindingID `json:"findings,omitempty"`
	Severity Severity    `json:"severity,omitempty"`
	Basis    Basis       `json:"basis,omitempty"`
}

// NodeClosure is a reason why a node accepts no new pods.
type NodeClosure string

// These are the reasons why a node accepts no new pods.
const (
	NodeNotReady  NodeClosure = "not-ready"
	NodeCordoned  NodeClosure = "cordoned"
	NodeAtMaxPods NodeClosure = "max-pods"
)

// NodePod is one pod's contribution to a node's figures.
type NodePod struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Usage     int64  `json:"usageMillicores"`
	// Request is the pod's request as the scheduler counts it, and Unused is the request minus the usage.
	Request   *int64    `json:"requestMillicores,omitempty"`
	Unused    *int64    `json:"unusedMillicores,omitempty"`
	PercentOf PercentOf `json:"percentOf"`
}

// BestNode is the node with the most free CPU among the nodes that a Pending pod may be scheduled to.
type BestNode struct {
	Name string `json:"name"`
	Free int64  `json:"freeMillicores"`
	// Short is how much more free CPU the node would need for the pod. It is zero if CPU is not the obstacle.
	Short int64 `json:"shortMillicores"`
	// Compared is the number of nodes whose free CPU was calculated, out of the Allowed nodes that the pod may go to.
	Compared int   `json:"comparedNodes"`
	Allowed  int   `json:"allowedNodes"`
	Basis    Basis `json:"basis,omitempty"`
}
