package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxNodePodLists limits the nodes whose pods are listed with a request for each node.
const maxNodePodLists = 20

// readNodeView reads the nodes that the query selects, and their pods. The snapshot contains no other nodes.
func (c *Client) readNodeView(ctx context.Context, q snapshot.Query) (*snapshot.Snapshot, error) {
	ctx, r := c.StartReading(ctx)
	defer r.Cancel()
	r.AddHPAsUnreadGap()

	names, err := r.findNodes(ctx, q)
	if err != nil {
		return nil, err
	}
	if len(names) > maxNodePodLists {
		r.readNodeMetrics(Scope{LabelSelector: q.Labels.String()})
		_, err := r.listPods(ctx, Scope{})
		r.addNodeHeadroomGap(err)
	} else {
		r.readPodsOn(ctx, names)
	}
	s, err := r.Finish(ctx)
	// The metrics API does not support every field selector, so it may have added nodes that were not selected.
	s.Nodes = slices.DeleteFunc(s.Nodes, func(node *snapshot.Node) bool {
		_, selected := slices.BinarySearch(names, node.Name)
		return !selected
	})
	return s, err
}

// findNodes reads the nodes that the query selects, and returns their names.
func (r *Reading) findNodes(ctx context.Context, q snapshot.Query) ([]string, error) {
	if len(q.Targets) == 0 {
		scope := Scope{LabelSelector: q.Labels.String(), FieldSelector: q.Fields.String()}
		if err := r.listNodes(ctx, scope); err != nil {
			return nil, r.FatalError("nodes", err)
		}
	}
	for _, target := range q.Targets {
		err := r.getNode(ctx, target.Name)
		if apierrors.IsNotFound(err) {
			others, _ := r.ListNames(ctx, snapshot.NodeKind, "") // The names only serve to suggest a similar node.
			return nil, snapshot.NotFound("node", snapshot.Key{Name: target.Name}, others)
		}
		if err != nil {
			return nil, r.FatalError(fmt.Sprintf("node %q", target.Name), err)
		}
	}
	return snapshot.NodeNames(r.Facts.WithoutPods().Nodes), nil
}

// readPodsOn adds the nodes' pods to the snapshot, and starts to read the usage of the nodes and of the pods.
func (r *Reading) readPodsOn(ctx context.Context, nodes []string) {
	r.readMetricsOfNodes(nodes)
	var all []*snapshot.Pod
	for node, pods := range r.listPodsOn(ctx, nodes) {
		for _, pod := range pods {
			all = append(all, r.Facts.AddPod(pod))
		}
		r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedPods, Node: node})
	}
	r.ReadUsageOf(all)
}

// unfinishedOn returns the scope of the pods on a node that have not finished, and so still reserve CPU.
func unfinishedOn(node string) Scope {
	const format = "spec.nodeName=%s,status.phase!=%s,status.phase!=%s"
	return Scope{FieldSelector: fmt.Sprintf(format, node, corev1.PodSucceeded, corev1.PodFailed)}
}

// totalRequestsOf returns the number of pods, and the sum of their requests as the scheduler counts them.
func totalRequestsOf(pods []*snapshot.Pod) *snapshot.NodeBooking {
	total := &snapshot.NodeBooking{Memory: new(int64(0))}
	for _, pod := range pods {
		addRequestsOf(pod, total)
	}
	return total
}

func addRequestsOf(pod *snapshot.Pod, total *snapshot.NodeBooking) {
	total.Pods++
	total.Requested = min(total.Requested+ptr.Deref(cpu.SchedulerRequest(pod), 0), snapshot.MaxFigure)
	*total.Memory = min(*total.Memory+admission.MemoryRequest(&pod.PodSpec), snapshot.MaxFigure)
}

// listPodsOn returns the unfinished pods of each node. If a node's list fails, it omits that node and adds a gap.
func (r *Reading) listPodsOn(ctx context.Context, nodes []string) map[string][]*snapshot.Pod {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(parallelReads)
	byNode := map[string][]*snapshot.Pod{}
	for _, node := range nodes {
		group.Go(func() error {
			pods, err := r.listPodsOnly(ctx, unfinishedOn(node))
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				byNode[node] = pods
			}
			return err
		})
	}
	r.addNodeHeadroomGap(group.Wait())
	return byNode
}

func (r *Reading) addNodeHeadroomGap(err error) {
	if err != nil {
		const what = "what is requested on the nodes"
		r.Facts.AddGap(GapFor(snapshot.TopicNodeHeadroom, what, "list pods in all namespaces", err))
	}
}

// AddHPAsUnreadGap records that this reading does not include HPAs. Without the gap, "kubectl cpuwhy pod -f" on the
// saved snapshot would claim that the pods have no HPA.
func (r *Reading) AddHPAsUnreadGap() {
	r.Facts.AddGap(snapshot.Gap{
		Topic: snapshot.TopicHPAs,
		What:  "whether an HPA scales these pods",
		Why:   "the command that saved this file does not read HPAs",
		Next:  "Save one with \"kubectl cpuwhy pod\".",
	})
}

// readNodeHeadroom starts to sum the CPU requests on the nodes that could take a pod which is unschedulable for lack of
// CPU. If ownNodes is true, it also covers the nodes that the pods already run on.
func (r *Reading) readNodeHeadroom(ctx context.Context, pods []*snapshot.Pod, ownNodes bool) {
	unschedulable := slicex.Filter(pods, (*snapshot.Pod).LacksCPU)
	var names []string
	if ownNodes {
		names = nodeNames(pods)
	}
	if len(unschedulable)+len(names) == 0 {
		return
	}
	r.background.Go(func() {
		if len(unschedulable) > 0 {
			names = slices.Concat(r.candidateNodes(ctx, unschedulable), names)
		}
		if r.Facts.WithoutPods().Covering(snapshot.List{Of: snapshot.ListedPods}) != nil {
			return
		}
		first := names[:min(len(names), maxNodePodLists)]
		distinct := slices.Compact(slices.Sorted(slices.Values(first)))
		for node, nodePods := range r.listPodsOn(ctx, distinct) {
			r.Facts.AddNode(&snapshot.Node{Name: node, Booked: totalRequestsOf(nodePods)})
		}
	})
}

// candidateNodes returns the nodes that any of the pods may be scheduled on, with the most allocatable CPU first.
func (r *Reading) candidateNodes(ctx context.Context, pods []*snapshot.Pod) []string {
	if err := r.listNodes(ctx, Scope{}); err != nil {
		r.Facts.AddGap(GapFor(snapshot.TopicNodeHeadroom, "how much CPU the best node lacks", "list nodes", err))
		return nil
	}
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedNodes})
	sizeUnknown := func(node *snapshot.Node) bool { return node.Allocatable == nil }
	nodes := slices.DeleteFunc(r.Facts.WithoutPods().Nodes, sizeUnknown)
	allowed := map[*snapshot.Node]bool{}
	for _, pod := range pods[:min(len(pods), maxNodePodLists)] {
		for _, node := range pod.Placement.Allowed(nodes) {
			allowed[node] = true
		}
	}
	nodes = slices.DeleteFunc(nodes, func(node *snapshot.Node) bool { return !allowed[node] })
	slices.SortStableFunc(nodes, func(a, b *snapshot.Node) int { return cmp.Compare(*b.Allocatable, *a.Allocatable) })
	return snapshot.NodeNames(nodes)
}
