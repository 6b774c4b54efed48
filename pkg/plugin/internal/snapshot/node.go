package snapshot

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/fields"
)

// NodeKind is the kind that the node command takes.
var NodeKind = BuiltIn{"", "v1", "Node", "nodes", "no"}

// The lists of nodes and of their samples.
const (
	ListedNodes       Listed = "nodes"
	ListedNodeMetrics Listed = "nodeMetrics"
)

// TopicNodeHeadroom is what it takes to add up a node's requests.
const TopicNodeHeadroom Topic = "nodeRoom"

// Node is a machine's size and use.
type Node struct {
	// Name is empty for a fragment of pasted text that does not give it.
	Name        string `json:"name"`
	Labels      Labels `json:"labels,omitempty"`
	Capacity    *int64 `json:"capacityMillicores,omitempty"`
	Allocatable *int64 `json:"allocatableMillicores,omitempty"`
	// Usage is that of the whole machine, oldest first.
	Usage     []NodeSample   `json:"usage,omitempty"`
	Admission *NodeAdmission `json:"admission,omitempty"`
	Booked    *NodeBooking   `json:"booked,omitempty"`
	Reported  NodeTotals     `json:"reported,omitzero"`
	// Neighbors are all of its pods. They are read only where it is full, or a pod waits for a CPU.
	Neighbors []Neighbor  `json:"neighbors,omitempty"`
	System    SystemUsage `json:"system,omitzero"`
}

// NodeSample is a machine's mean use over the window that ends at Time.
type NodeSample struct {
	Time      time.Time `json:"time,omitzero"`
	Window    Seconds   `json:"windowSeconds,omitempty"`
	Nanocores int64     `json:"nanocores"`
	// Impossible is set by package plausible.
	Impossible bool `json:"-"`
}

func (s NodeSample) compare(other NodeSample) int { return s.Time.Compare(other.Time) }

// NodeAdmission is what decides, apart from CPU, whether a node takes a new pod.
type NodeAdmission struct {
	Cordoned bool   `json:"cordoned,omitempty"`
	NotReady bool   `json:"notReady,omitempty"`
	MaxPods  *int64 `json:"maxPods,omitempty"`
	// Taints are those that keep pods off; a mere preference is left out.
	Taints []Taint `json:"taints,omitempty"`
}

// NodeBooking is the scheduler's count of a node whose pods were read but are not in the snapshot.
type NodeBooking struct {
	Requested int64 `json:"requestedMillicores"`
	Pods      int64 `json:"pods"`
}

// NodeTotals are figures as "kubectl describe node" and "kubectl top node" print them.
// The percentages are truncated, and are of allocatable.
type NodeTotals struct {
	Requested        *int64 `json:"requestedMillicores,omitempty"`
	RequestedPercent *int64 `json:"requestedPercent,omitempty"`
	Limits           *int64 `json:"limitMillicores,omitempty"`
	LimitsPercent    *int64 `json:"limitPercent,omitempty"`
	Usage            *int64 `json:"usageMillicores,omitempty"`
	UsagePercent     *int64 `json:"usagePercent,omitempty"`
	// UsageOfCapacity says that UsagePercent is of capacity, as with --show-capacity.
	UsageOfCapacity bool `json:"usageOfCapacity,omitempty"`
	// UsageImpossible is set by package plausible.
	UsageImpossible bool `json:"-"`
}

// Latest returns the newest usage sample, or nil. The node may be nil.
func (n *Node) Latest() *NodeSample {
	if n == nil || len(n.Usage) == 0 {
		return nil
	}
	return &n.Usage[len(n.Usage)-1]
}

// HasInvalidSample reports whether its latest use cannot be true.
func (n *Node) HasInvalidSample() bool {
	if sample := n.Latest(); sample != nil {
		return sample.Impossible
	}
	return n != nil && n.Reported.UsageImpossible
}

// Absorb fills in what n lacks from an earlier account of the same node.
func (n *Node) Absorb(known *Node) {
	n.absorbSize(known)
	n.Usage = mergeSeries(known.Usage, n.Usage, NodeSample.compare)
}

// absorbSize is Absorb but for the samples.
func (n *Node) absorbSize(known *Node) {
	n.Capacity, n.Allocatable = cmp.Or(n.Capacity, known.Capacity), cmp.Or(n.Allocatable, known.Allocatable)
	n.Admission, n.Booked = cmp.Or(n.Admission, known.Admission), cmp.Or(n.Booked, known.Booked)
	n.System = cmp.Or(n.System, known.System)
	if n.Neighbors == nil {
		n.Neighbors = known.Neighbors
	}
	if n.Labels == nil {
		n.Labels = known.Labels
	}
	// An amount stays with its own percentage.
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

// Validate checks a node's amounts.
func (n *Node) Validate() error {
	r := n.Reported
	switch {
	case !inRange(n.Capacity, n.Allocatable),
		!inRange(r.Requested, r.RequestedPercent, r.Limits, r.LimitsPercent),
		!within(MaxFigure, r.Usage, r.UsagePercent),
		n.Booked != nil && !inRange(&n.Booked.Requested, &n.Booked.Pods),
		!inRange(n.System.Kubelet, n.System.Runtime),
		slices.ContainsFunc(n.Neighbors, func(pod Neighbor) bool { return !pod.valid() }),
		n.Admission != nil && !inRange(n.Admission.MaxPods),
		slices.ContainsFunc(n.Usage, func(s NodeSample) bool { return !within(MaxThousandths, &s.Nanocores) }):
		return errAmount
	}
	return nil
}

// FindNodes returns the nodes that the query asks for. Nodes have no namespace, so the query's is ignored.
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
