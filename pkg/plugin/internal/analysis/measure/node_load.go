package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// FullNodePercent is the usage, as a percentage of capacity, from which a node counts as full.
	FullNodePercent = 90

	// FillsNodePercent is the percentage of a node's CPUs that a workload must use to count as filling the node.
	FillsNodePercent = 25
	// FillsFullNodeThirds applies if the node is full. A workload that fills the node must then also use this many
	// thirds of what the node's largest consumer uses.
	FillsFullNodeThirds = 2
	// FillsSharedCPUsPercent applies if the node is not full. A workload that fills the node must then also account for
	// this percentage of the usage of the CPUs that are not exclusive.
	FillsSharedCPUsPercent = 50
	// NoisyExcessPercent is the percentage by which a workload's usage must exceed its request to count as noisy.
	NoisyExcessPercent = 25
)

// NodeLoad breaks down the CPU usage of one node by consumer.
type NodeLoad struct {
	Node string
	// Usage and Capacity are nil if unknown.
	Usage, Capacity *int64
	// Consumers are the workloads that are known to run on the node. The furthest above its request comes first.
	Consumers []Consumer
	// Complete is true if all pods on the node are known.
	Complete bool
	// Kubelet and Runtime are the usage of the kubelet and of the container runtime, or zero if unknown.
	Kubelet, Runtime int64
	// Rest is the usage that the consumers, the kubelet and the runtime do not explain.
	Rest int64
	// AllSampled is true if every pod on the node has a sample. Only then is Rest known to be work outside pods.
	AllSampled bool

	neighbors []snapshot.Neighbor
}

// Consumer sums up the pods of one workload on one node.
type Consumer struct {
	snapshot.Object
	// Pod names the busiest of the pods.
	Pod                       string
	Pods                      int
	Usage, Request, Exclusive int64
}

// Excess returns the usage minus the request, which is negative if the usage is below the request.
func (c Consumer) Excess() int64 { return c.Usage - c.Request }

// Busy returns the usage as a percentage of the capacity, or nil if either is unknown. The receiver may be nil.
func (l *NodeLoad) Busy() *float64 {
	if l == nil {
		return nil
	}
	return cpu.Percent(l.Usage, l.Capacity)
}

// Full reports whether the node uses at least FullNodePercent of its capacity. The receiver may be nil.
func (l *NodeLoad) Full() bool { return ptr.Deref(l.Busy(), 0) >= FullNodePercent }

// Consumer returns the entry for the pod's workload, or an empty entry if the workload's usage is unknown.
func (l *NodeLoad) Consumer(pod *snapshot.Pod) Consumer {
	own := snapshot.Object{Namespace: pod.Namespace, Ref: pod.TopOwner()}
	if i := slices.IndexFunc(l.Consumers, func(c Consumer) bool { return c.Object == own }); i >= 0 {
		return l.Consumers[i]
	}
	return Consumer{}
}

// Exclusive returns the millicores that Guaranteed pods may hold as exclusive CPUs.
func (l *NodeLoad) Exclusive() (total int64) {
	for _, c := range l.Consumers {
		total = min(total+c.Exclusive, snapshot.MaxFigure)
	}
	return total
}

// shared returns the capacity that the pods compete for, and the usage of that capacity. On a node that is not full it
// leaves out the exclusive CPUs, because pods can wait for the shared CPUs while the exclusive CPUs are idle.
func (l *NodeLoad) shared() (capacity, usage int64) {
	capacity, usage = *l.Capacity, *l.Usage
	if l.Full() {
		return capacity, usage
	}
	for _, c := range l.Consumers {
		capacity -= c.Exclusive
		usage -= min(c.Usage, c.Exclusive)
	}
	return capacity, usage
}

// FilledBy reports whether the consumer is what mainly keeps the node busy.
func (l *NodeLoad) FilledBy(c Consumer) bool {
	if c.Usage == 0 || l.Busy() == nil {
		return false
	}
	capacity, usage := l.shared()
	switch {
	case 100*c.Usage < FillsNodePercent*capacity:
		return false
	case !l.Full():
		return 100*c.Usage >= FillsSharedCPUsPercent*usage
	}
	largest := max(l.Kubelet, l.Runtime, l.Rest)
	for _, other := range l.Consumers {
		largest = max(largest, other.Usage)
	}
	return 3*c.Usage >= FillsFullNodeThirds*largest
}

// Noisy reports whether the consumer fills the node with CPU that it did not request.
func (l *NodeLoad) Noisy(c Consumer) bool {
	return l.FilledBy(c) && 100*c.Excess() > NoisyExcessPercent*c.Request
}

// Neighbors returns all pods on a node, or nil if they are not all known.
func (c *Cluster) Neighbors(name string) []snapshot.Neighbor {
	if l := c.nodeLoad(name); l.Complete {
		return l.neighbors
	}
	return nil
}

// knownNeighbors returns the known pods on a node, and whether the list is complete. If a pod is both among the
// snapshot's pods and among the node's neighbors, the snapshot's pod is used, because the view shows that one.
func (c *Cluster) knownNeighbors(name string) (neighbors []snapshot.Neighbor, complete bool) {
	pods, list := c.podsByNode().of(name)
	described := map[snapshot.Key]bool{}
	for _, pod := range pods {
		described[pod.Key] = true
		neighbors = append(neighbors, cpu.AsNeighbor(pod, pod.ValidSample()))
	}
	node := c.Facts.Node(name)
	if node == nil || len(node.Neighbors) == 0 {
		return neighbors, list != nil && !list.Assumed
	}
	for _, neighbor := range node.Neighbors {
		if neighbor.Impossible {
			neighbor.Usage = nil
		}
		if !described[neighbor.Key] {
			neighbors = append(neighbors, neighbor)
		}
	}
	return neighbors, true
}

// nodeLoad returns the load of the named node. The result is cached, because all pods on the node share it.
func (c *Cluster) nodeLoad(name string) *NodeLoad {
	if c.loads[name] != nil {
		return c.loads[name]
	}
	neighbors, complete := c.knownNeighbors(name)
	l := &NodeLoad{Node: name, Usage: c.nodeUsage(name), Capacity: c.Machine(name).Capacity, Complete: complete}
	l.neighbors = neighbors
	c.loads[name] = l
	sampled := slicex.Filter(neighbors, func(n snapshot.Neighbor) bool { return n.Usage != nil })
	l.Consumers = consumersOf(sampled)
	l.AllSampled = complete && len(sampled) == len(neighbors)

	l.Rest = ptr.Deref(l.Usage, 0)
	for _, consumer := range l.Consumers {
		l.Rest = max(l.Rest-consumer.Usage, 0)
	}
	if node := c.Facts.Node(name); node != nil {
		// The samples cover different windows, so a service's usage can exceed what the pods leave unexplained.
		l.Kubelet = min(ptr.Deref(node.System.Kubelet, 0), l.Rest)
		l.Runtime = min(ptr.Deref(node.System.Runtime, 0), l.Rest-l.Kubelet)
		l.Rest -= l.Kubelet + l.Runtime
	}
	return l
}

// nodeUsage returns the usage of the whole node in millicores, or nil if there is no valid sample.
func (c *Cluster) nodeUsage(name string) *int64 {
	if sample := c.Facts.Node(name).Latest(); sample != nil && !sample.Impossible {
		return new(cpu.Millicores(sample.Nanocores))
	}
	return nil
}

// consumersOf sums up the pods by workload. The workload that is furthest above its request comes first.
func consumersOf(sampled []snapshot.Neighbor) (consumers []Consumer) {
	ownerOf := func(n snapshot.Neighbor) snapshot.Object {
		return snapshot.Object{Namespace: n.Namespace, Ref: n.Owner}
	}
	BusiestFirst(sampled, func(n snapshot.Neighbor) int64 { return *n.Usage })
	for _, pods := range groupBy(sampled, ownerOf) {
		consumer := Consumer{Object: ownerOf(pods[0]), Pod: pods[0].Name, Pods: len(pods)}
		for _, pod := range pods {
			consumer.Usage = min(consumer.Usage+*pod.Usage, snapshot.MaxFigure)
			consumer.Request = min(consumer.Request+pod.Request, snapshot.MaxFigure)
			consumer.Exclusive = min(consumer.Exclusive+pod.Exclusive, snapshot.MaxFigure)
		}
		consumers = append(consumers, consumer)
	}
	slices.SortStableFunc(consumers, func(x, y Consumer) int { return cmp.Compare(y.Excess(), x.Excess()) })
	return consumers
}
