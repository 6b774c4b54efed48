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

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxBookedNodes bounds the lists that one question about fitting may cost.
const maxBookedNodes = 20

// readNodeView reads the nodes that the query asks for, and no others, with their pods.
func (c *Client) readNodeView(ctx context.Context, q snapshot.Query) (*snapshot.Snapshot, error) {
	ctx, r := c.Begin(ctx)
	defer r.Cancel()
	r.NoteHPAsUnread()

	names, err := r.findNodes(ctx, q)
	if err != nil {
		return nil, err
	}
	if len(names) > maxBookedNodes {
		r.readNodeMetrics(Scope{LabelSelector: q.Labels.String()})
		_, err := r.listPods(ctx, Scope{})
		r.noteNodeRoomGap(err)
	} else {
		r.readPodsOn(ctx, names)
	}
	s, err := r.Finish(ctx)
	// The metrics API cannot select by every field, so it may have added nodes.
	s.Nodes = slices.DeleteFunc(s.Nodes, func(node *snapshot.Node) bool {
		_, asked := slices.BinarySearch(names, node.Name)
		return !asked
	})
	return s, err
}

func (r *Reading) findNodes(ctx context.Context, q snapshot.Query) ([]string, error) {
	if len(q.Targets) == 0 {
		if err := r.listNodes(ctx, Scope{LabelSelector: q.Labels.String(), FieldSelector: q.Fields.String()}); err != nil {
			return nil, r.Essential("nodes", err)
		}
	}
	for _, target := range q.Targets {
		if err := r.getNode(ctx, target.Name); apierrors.IsNotFound(err) {
			others, _ := r.ListNames(ctx, snapshot.NodeKind, "") // only for a suggestion
			return nil, snapshot.NotFound("node", snapshot.Key{Name: target.Name}, others)
		} else if err != nil {
			return nil, r.Essential(fmt.Sprintf("node %q", target.Name), err)
		}
	}
	return snapshot.NodeNames(r.Facts.WithoutPods().Nodes), nil
}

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

// unfinishedOn selects the pods that hold CPU on a node.
func unfinishedOn(node string) Scope {
	const format = "spec.nodeName=%s,status.phase!=%s,status.phase!=%s"
	return Scope{FieldSelector: fmt.Sprintf(format, node, corev1.PodSucceeded, corev1.PodFailed)}
}

func bookingOf(pods []*snapshot.Pod) *snapshot.NodeBooking {
	return &snapshot.NodeBooking{Requested: cpu.Total(pods, cpu.SchedulerRequest), Pods: int64(len(pods))}
}

// listPodsOn has an entry for each node whose pods were all read.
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
	r.noteNodeRoomGap(group.Wait())
	return byNode
}

func (r *Reading) noteNodeRoomGap(err error) {
	if err != nil {
		const what = "what is requested on the nodes"
		r.Facts.AddGap(GapFor(snapshot.TopicNodeHeadroom, what, "list pods in all namespaces", err))
	}
}

// NoteHPAsUnread keeps "pod -f" on the saved file from showing these pods as having no HPA.
func (r *Reading) NoteHPAsUnread() {
	r.Facts.AddGap(snapshot.Gap{
		Topic: snapshot.TopicHPAs,
		What:  "whether an HPA scales these pods",
		Why:   "the command that saved this file does not read HPAs",
		Next:  "Save one with \"kubectl cpuwhy pod\".",
	})
}

// readNodeRoom adds up the requests on the nodes that a refused pod may go to, and with ownNodes on the pods' own.
func (r *Reading) readNodeRoom(ctx context.Context, pods []*snapshot.Pod, ownNodes bool) {
	refused := slices.DeleteFunc(slices.Clone(pods), func(pod *snapshot.Pod) bool { return !pod.LacksCPU() })
	var names []string
	if ownNodes {
		names = nodeNames(pods)
	}
	if len(refused)+len(names) == 0 {
		return
	}
	r.background.Go(func() {
		if len(refused) > 0 {
			names = slices.Concat(r.candidateNodes(ctx, refused), names)
		}
		if r.Facts.WithoutPods().Covering(snapshot.List{Of: snapshot.ListedPods}) != nil {
			return
		}
		first := names[:min(len(names), maxBookedNodes)]
		distinct := slices.Compact(slices.Sorted(slices.Values(first)))
		for node, held := range r.listPodsOn(ctx, distinct) {
			r.Facts.AddNode(&snapshot.Node{Name: node, Booked: bookingOf(held)})
		}
	})
}

// candidateNodes returns the nodes that any of the pods may go to, largest first.
func (r *Reading) candidateNodes(ctx context.Context, pods []*snapshot.Pod) []string {
	if err := r.listNodes(ctx, Scope{}); err != nil {
		r.Facts.AddGap(GapFor(snapshot.TopicNodeHeadroom, "how far short the best node falls", "list nodes", err))
		return nil
	}
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedNodes})
	sizeUnknown := func(node *snapshot.Node) bool { return node.Allocatable == nil }
	nodes := slices.DeleteFunc(r.Facts.WithoutPods().Nodes, sizeUnknown)
	allowed := map[*snapshot.Node]bool{}
	for _, pod := range pods[:min(len(pods), maxBookedNodes)] {
		for _, node := range pod.Placement.Allowed(nodes) {
			allowed[node] = true
		}
	}
	nodes = slices.DeleteFunc(nodes, func(node *snapshot.Node) bool { return !allowed[node] })
	slices.SortStableFunc(nodes, func(a, b *snapshot.Node) int { return cmp.Compare(*b.Allocatable, *a.Allocatable) })
	return snapshot.NodeNames(nodes)
}
