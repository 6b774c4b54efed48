package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// residents is the pods that hold CPU on each node, by its name.
type residents struct {
	pods map[string][]*snapshot.Pod
	// lists are those that cover a whole node; the one with no name covers all.
	lists map[string]*snapshot.List
}

func residentsOf(facts *snapshot.Snapshot) residents {
	r := residents{map[string][]*snapshot.Pod{}, map[string]*snapshot.List{}}
	for _, pod := range facts.Pods {
		if pod.Node != "" && !pod.Finished() {
			r.pods[pod.Node] = append(r.pods[pod.Node], pod)
		}
	}
	for i, list := range facts.Complete {
		if list.Of == snapshot.ListedPods && list.Namespace == "" && list.Selector == "" {
			r.lists[list.Node] = &facts.Complete[i]
		}
	}
	return r
}

// of returns a node's known pods, and the list that says that there are no others, or nil.
func (r residents) of(node string) ([]*snapshot.Pod, *snapshot.List) {
	pods, list := r.pods[node], cmp.Or(r.lists[node], r.lists[""])
	// Hardly any node is empty, so a file with no pod of this one was not meant to cover it.
	if list != nil && list.Assumed && len(pods) == 0 {
		return nil, nil
	}
	return pods, list
}

// NodeHeadroom is what a node has left for new pods.
type NodeHeadroom struct {
	// Free is how much more may be requested, by the scheduler's count. It is Known only if all pods were read.
	Free  int64
	Known bool
	// Closed says that the node takes no pod, whatever is free.
	Closed bool
}

// NodeHeadroom is that of the named node.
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

// bestNode is nil unless the room on some node that the pod may go to is known. Where a volume, other pods or the
// like keep it off some nodes, the scheduler does not say which, so none is the best.
func (c *Cluster) bestNode(pod *snapshot.Pod, request int64) *report.BestNode {
	obstacles, _ := admission.Obstacles(pod.Unschedulable.Message)
	if slices.ContainsFunc(obstacles, admission.Obstacle.IsConstraint) {
		return nil
	}
	var best *report.BestNode
	allowed, compared := pod.Placement.Allowed(c.Facts.Nodes), 0
	for _, node := range allowed {
		room := c.NodeHeadroom(node.Name)
		if !room.Known {
			continue
		}
		compared++
		if !room.Closed && (best == nil || room.Free > best.Free) {
			best = &report.BestNode{Name: node.Name, Free: room.Free, Short: max(request-room.Free, 0)}
		}
	}
	if best != nil {
		best.Compared, best.Allowed = compared, len(allowed)
	}
	return best
}
