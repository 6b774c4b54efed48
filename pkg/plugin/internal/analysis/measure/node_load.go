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
	// FullNodePercent is the share of its capacity from which a node counts as full.
	FullNodePercent = 90

	// fillsNodePercent is the least share of a node's CPUs with which a workload can be what fills it.
	fillsNodePercent = 25
	// A noisy workload is above its request by more than this share of it.
	excessOfRequestPercent = 25
)

// NodeLoad is who uses the CPU of one node.
type NodeLoad struct {
	Node string
	// Usage and Capacity are nil if unknown.
	Usage, Capacity *int64
	// Consumers are the workloads that are known to run on it, the furthest above their requests first.
	Consumers []Consumer
	// Complete says that there are no others.
	Complete bool
	// Kubelet and Runtime are zero if unknown.
	Kubelet, Runtime int64
	// Rest is the usage that none of the above explains. It is work outside pods only where AllSampled is set.
	Rest       int64
	AllSampled bool

	neighbors []snapshot.Neighbor
}

// Consumer is the pods of one workload on one node.
type Consumer struct {
	snapshot.Object
	// Pod names the busiest of them.
	Pod                       string
	Pods                      int
	Usage, Request, Exclusive int64
}

// Excess is how far the usage is above the request. It is negative below that.
func (c Consumer) Excess() int64 { return c.Usage - c.Request }

// Busy is the usage as a percentage of the capacity, or nil. The load may be nil.
func (l *NodeLoad) Busy() *float64 {
	if l == nil {
		return nil
	}
	return cpu.Percent(l.Usage, l.Capacity)
}

// Full reports whether the node has next to no CPU to spare. The load may be nil.
func (l *NodeLoad) Full() bool { return ptr.Deref(l.Busy(), 0) >= FullNodePercent }

// Consumer returns the pod's workload, which is empty if its usage is unknown.
func (l *NodeLoad) Consumer(pod *snapshot.Pod) Consumer {
	own := pod.TopOwner().In(pod.Namespace)
	if i := slices.IndexFunc(l.Consumers, func(c Consumer) bool { return c.ID() == own }); i >= 0 {
		return l.Consumers[i]
	}
	return Consumer{}
}

// Exclusive is the CPU that Guaranteed pods may have to themselves.
func (l *NodeLoad) Exclusive() (total int64) {
	for _, c := range l.Consumers {
		total = min(total+c.Exclusive, snapshot.MaxFigure)
	}
	return total
}

// shared returns the capacity and the usage that the pods compete for. A node that is not full can only make a pod wait
// for long in bursts, or because exclusive CPUs are idle, so those are left out there.
func (l *NodeLoad) shared() (capacity, usage int64) {
	capacity, usage = *l.Capacity, *l.Usage
	if l.Full() {
		return capacity, usage
	}
	for _, c := range l.Consumers {
		capacity, usage = capacity-c.Exclusive, usage-min(c.Usage, c.Exclusive)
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
	case 100*c.Usage < fillsNodePercent*capacity:
		return false
	case !l.Full():
		return 2*c.Usage >= usage
	}
	largest := max(l.Kubelet, l.Runtime, l.Rest)
	for _, other := range l.Consumers {
		largest = max(largest, other.Usage)
	}
	return 3*c.Usage >= 2*largest
}

// Noisy reports whether the consumer fills the node with CPU that it did not request.
func (l *NodeLoad) Noisy(c Consumer) bool {
	return l.FilledBy(c) && 100*c.Excess() > excessOfRequestPercent*c.Request
}

// Neighbors returns all the pods of a node. It is nil unless they are known.
func (c *Cluster) Neighbors(name string) []snapshot.Neighbor {
	if l := c.nodeLoad(name); l.Complete {
		return l.neighbors
	}
	return nil
}

// knownNeighbors prefers the snapshot's own account of a pod, which is the one that the view shows.
func (c *Cluster) knownNeighbors(name string) (neighbors []snapshot.Neighbor, complete bool) {
	pods, list := c.residents().of(name)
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

// nodeLoad measures a node once, for all of its pods.
func (c *Cluster) nodeLoad(name string) *NodeLoad {
	if c.loads[name] != nil {
		return c.loads[name]
	}
	neighbors, complete := c.knownNeighbors(name)
	l := &NodeLoad{Node: name, Usage: c.nodeUsage(name), Capacity: c.Machine(name).Capacity, Complete: complete}
	l.neighbors, c.loads[name] = neighbors, l
	sampled := slicex.Filter(neighbors, func(n snapshot.Neighbor) bool { return n.Usage != nil })
	l.Consumers, l.AllSampled = consumersOf(sampled), complete && len(sampled) == len(neighbors)

	l.Rest = ptr.Deref(l.Usage, 0)
	for _, consumer := range l.Consumers {
		l.Rest = max(l.Rest-consumer.Usage, 0)
	}
	if node := c.Facts.Node(name); node != nil {
		// The windows differ, so a service's own figure can be above what the pods leave.
		l.Kubelet = min(ptr.Deref(node.System.Kubelet, 0), l.Rest)
		l.Runtime = min(ptr.Deref(node.System.Runtime, 0), l.Rest-l.Kubelet)
		l.Rest -= l.Kubelet + l.Runtime
	}
	return l
}

// nodeUsage is that of the whole machine, or nil.
func (c *Cluster) nodeUsage(name string) *int64 {
	if sample := c.Facts.Node(name).Latest(); sample != nil && !sample.Impossible {
		return new(cpu.Millicores(sample.Nanocores))
	}
	return nil
}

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

// MayBeStarved reports whether the pod waits for a CPU, or runs on a full node where nothing shows that it does not.
// Its usage may then be below its demand.
func (p *Pod) MayBeStarved() bool {
	w := p.Focused().Waiting
	return Waits(w) || p.Load.Full() && (w == nil || w.SinceStart)
}
