package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podsByNode indexes the unfinished pods by the name of their node.
type podsByNode struct {
	pods map[string][]*snapshot.Pod
	// lists holds the pod lists that cover a whole node, by the node's name. The list under "" covers all nodes.
	lists map[string]*snapshot.List
}

func podsByNodeOf(facts *snapshot.Snapshot) podsByNode {
	index := podsByNode{map[string][]*snapshot.Pod{}, map[string]*snapshot.List{}}
	for _, pod := range facts.Pods {
		if pod.Node != "" && !pod.Finished() {
			index.pods[pod.Node] = append(index.pods[pod.Node], pod)
		}
	}
	for i, list := range facts.Complete {
		if list.Of == snapshot.ListedPods && list.Namespace == "" && list.Selector == "" {
			index.lists[list.Node] = &facts.Complete[i]
		}
	}
	return index
}

// of returns a node's known pods. It also returns the pod list that shows them to be complete, or nil.
func (index podsByNode) of(node string) ([]*snapshot.Pod, *snapshot.List) {
	pods, list := index.pods[node], cmp.Or(index.lists[node], index.lists[""])
	// Hardly any node is empty, so a file without any pod of this node was not meant to cover the node.
	if list != nil && list.Assumed && len(pods) == 0 {
		return nil, nil
	}
	return pods, list
}

// NodeHeadroom is the CPU that a node has left for new pods.
type NodeHeadroom struct {
	// Free is how many more millicores may be requested, as the scheduler counts them.
	Free int64
	// Known is true if Free can be trusted, which needs the requests of all pods on the node.
	Known bool
	// Closed is true if the node accepts no new pods, however much CPU is free.
	Closed bool
}

// NodeHeadroom returns the headroom of the named node.
func (c *Cluster) NodeHeadroom(name string) NodeHeadroom {
	node := c.Facts.Node(name)
	if node == nil {
		return NodeHeadroom{}
	}
	if c.nodes[node] == nil {
		c.nodes[node] = c.node(node)
	}
	v := &c.nodes[node].View
	return NodeHeadroom{
		Free:   ptr.Deref(v.Free, 0),
		Known:  v.Free != nil && v.Basis[report.NodeFreeField] != report.Assumed,
		Closed: v.Closed != "",
	}
}

// bestNode returns the node with the most headroom among the nodes that an unschedulable pod may run on, or nil if no
// headroom is known. It also returns nil if a constraint such as a volume or an affinity keeps the pod off some nodes,
// because the scheduler does not say which nodes those are.
func (c *Cluster) bestNode(pod *snapshot.Pod, request int64) *report.BestNode {
	obstacles, _ := admission.Obstacles(pod.Unschedulable.Message)
	if slices.ContainsFunc(obstacles, admission.Obstacle.IsConstraint) {
		return nil
	}
	var best *report.BestNode
	allowed := pod.Placement.Allowed(c.Facts.Nodes)
	compared := 0
	for _, node := range allowed {
		headroom := c.NodeHeadroom(node.Name)
		if !headroom.Known {
			continue
		}
		compared++
		if !headroom.Closed && (best == nil || headroom.Free > best.Free) {
			best = &report.BestNode{Name: node.Name, Free: headroom.Free, Short: max(request-headroom.Free, 0)}
		}
	}
	if best != nil {
		best.Compared, best.Allowed = compared, len(allowed)
	}
	return best
}
