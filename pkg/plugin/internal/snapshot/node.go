package snapshot

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/fields"
)

// NodeKind is the built-in kind Node.
var NodeKind = BuiltIn{"", "v1", "Node", "nodes", "no"}

// These are the lists of nodes and of node metrics.
const (
	ListedNodes       Listed = "nodes"
	ListedNodeMetrics Listed = "nodeMetrics"
)

// TopicNodeHeadroom is the topic of a gap that prevents adding up the requests on a node.
const TopicNodeHeadroom Topic = "nodeRoom"

// Node holds a machine's CPU size and usage.
type Node struct {
	// Name is empty if the node comes from pasted text that does not name it.
	Name        string `json:"name"`
	Labels      Labels `json:"labels,omitempty"`
	Capacity    *int64 `json:"capacityMillicores,omitempty"`
	Allocatable *int64 `json:"allocatableMillicores,omitempty"`
	// AllocatableMemory is in bytes.
	AllocatableMemory *int64 `json:"allocatableMemoryBytes,omitempty"`
	// Usage holds the samples for the whole machine, oldest first.
	Usage     []NodeSample   `json:"usage,omitempty"`
	Admission *NodeAdmission `json:"admission,omitempty"`
	Booked    *NodeBooking   `json:"booked,omitempty"`
	Reported  NodeTotals     `json:"reported,omitzero"`
	// Neighbors are all the pods on the node. They are read only if the node's CPU is saturated, or if a pod on the
	// node waits for a CPU.
	Neighbors []Neighbor  `json:"neighbors,omitempty"`
	System    SystemUsage `json:"system,omitzero"`
}

// NodeSample is a machine's mean usage over the window that ends at Time.
type NodeSample struct {
	Time      time.Time `json:"time,omitzero"`
	Window    Seconds   `json:"windowSeconds,omitempty"`
	Nanocores int64     `json:"nanocores"`
	// Impossible is true if package plausible found that the usage cannot be real.
	Impossible bool `json:"-"`
}

func (s NodeSample) compare(other NodeSample) int { return s.Time.Compare(other.Time) }

// NodeAdmission holds the facts other than CPU that decide whether a new pod can be scheduled to a node.
type NodeAdmission struct {
	Cordoned bool   `json:"cordoned,omitempty"`
	NotReady bool   `json:"notReady,omitempty"`
	MaxPods  *int64 `json:"maxPods,omitempty"`
	// Taints are the taints that keep pods off the node. PreferNoSchedule taints are left out.
	Taints []Taint `json:"taints,omitempty"`
}

// NodeBooking holds a node's total requests and its number of pods, as the scheduler counts them. It is used where the
// node's pods were read but are not kept in the snapshot.
type NodeBooking struct {
	Requested int64 `json:"requestedMillicores"`
	Pods      int64 `json:"pods"`
	// Memory is the total of the memory requests, in bytes.
	Memory *int64 `json:"requestedMemoryBytes,omitempty"`
}

// NodeTotals are a node's figures as "kubectl describe node" and "kubectl top node" print them. The percentages are
// relative to allocatable, and are truncated to whole numbers.
type NodeTotals struct {
	Requested        *int64 `json:"requestedMillicores,omitempty"`
	RequestedPercent *int64 `json:"requestedPercent,omitempty"`
	Limits           *int64 `json:"limitMillicores,omitempty"`
	LimitsPercent    *int64 `json:"limitPercent,omitempty"`
	Usage            *int64 `json:"usageMillicores,omitempty"`
	UsagePercent     *int64 `json:"usagePercent,omitempty"`
	// UsageOfCapacity is true if UsagePercent is relative to capacity, as with "kubectl top node --show-capacity".
	UsageOfCapacity bool `json:"usageOfCapacity,omitempty"`
	// UsageImpossible is true if package plausible found that Usage cannot be real.
	UsageImpossible bool `json:"-"`
}

// Latest returns the newest usage sample, or nil. The node may be nil.
func (n *Node) Latest() *NodeSample {
	if n == nil || len(n.Usage) == 0 {
		return nil
	}
	return &n.Usage[len(n.Usage)-1]
}

// HasInvalidSample reports whether the node's newest usage figure is impossible. The node may be nil.
func (n *Node) HasInvalidSample() bool {
	if sample := n.Latest(); sample != nil {
		return sample.Impossible
	}
	return n != nil && n.Reported.UsageImpossible
}

// MergeFrom fills in the fields that n lacks from an earlier record of the same node, and merges their usage samples.
func (n *Node) MergeFrom(known *Node) {
	n.mergeAllButUsage(known)
	n.Usage = mergeSeries(known.Usage, n.Usage, NodeSample.compare)
}

// mergeAllButUsage fills in the fields that n lacks from an earlier record, and leaves the usage samples alone.
func (n *Node) mergeAllButUsage(known *Node) {
	n.Capacity = cmp.Or(n.Capacity, known.Capacity)
	n.Allocatable = cmp.Or(n.Allocatable, known.Allocatable)
	n.AllocatableMemory = cmp.Or(n.AllocatableMemory, known.AllocatableMemory)
	n.Admission = cmp.Or(n.Admission, known.Admission)
	n.Booked = cmp.Or(n.Booked, known.Booked)
	n.System = cmp.Or(n.System, known.System)
	if n.Neighbors == nil {
		n.Neighbors = known.Neighbors
	}
	if n.Labels == nil {
		n.Labels = known.Labels
	}
	// An amount and its percentage are copied as a pair, so that both come from the same record.
	now, before := &n.Reported, known.Reported
	if now.Requested == nil && now.RequestedPercent == nil {
		now.Requested, now.RequestedPercent = before.Requested, before.RequestedPercent
	}
	if now.Limits == nil && now.LimitsPercent == nil {
		now.Limits, now.LimitsPercent = before.Limits, before.LimitsPercent
	}
	if now.Usage == nil && now.UsagePercent == nil {
		now.Usage, now.UsagePercent, now.UsageOfCapacity = before.Usage, before.UsagePercent, before.UsageOfCapacity
	}
}

// Validate returns an error if any of the node's amounts is out of range.
func (n *Node) Validate() error {
	r := n.Reported
	switch {
	case !inRange(n.Capacity, n.Allocatable, n.AllocatableMemory),
		!inRange(r.Requested, r.RequestedPercent, r.Limits, r.LimitsPercent),
		!inSignedRange(MaxFigure, r.Usage, r.UsagePercent),
		n.Booked != nil && !inRange(&n.Booked.Requested, &n.Booked.Pods, n.Booked.Memory),
		!inRange(n.System.Kubelet, n.System.Runtime),
		slices.ContainsFunc(n.Neighbors, func(pod Neighbor) bool { return !pod.valid() }),
		n.Admission != nil && !inRange(n.Admission.MaxPods),
		slices.ContainsFunc(n.Usage, func(s NodeSample) bool { return !inSignedRange(MaxThousandths, &s.Nanocores) }):
		return errAmount
	}
	return nil
}

// FindNodes returns the nodes that the query asks for. It ignores the query's namespace, since nodes have none.
func FindNodes(all []*Node, q Query) ([]*Node, error) {
	q.Namespace = ""
	nodes, err := filter(q, all, func(n *Node) (Key, Labels, fields.Set) {
		cordoned := n.Admission != nil && n.Admission.Cordoned
		return Key{Name: n.Name}, n.Labels, fields.Set{"spec.unschedulable": strconv.FormatBool(cordoned)}
	})
	if err != nil || len(q.Targets) == 0 {
		return nodes, err
	}
	var found []*Node
	for _, target := range q.Targets {
		i := slices.IndexFunc(nodes, func(n *Node) bool { return n.Name == target.Name })
		if i < 0 {
			return nil, NotFound("node", Key{Name: target.Name}, NodeNames(nodes))
		}
		found = append(found, nodes[i])
	}
	return unique(found), nil
}

// NodeNames returns the name of each node.
func NodeNames(nodes []*Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return names
}
