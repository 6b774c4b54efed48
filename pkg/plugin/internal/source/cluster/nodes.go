package cluster

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/convert"
)

// maxSingleReads is how many objects are read one by one before one list is the lighter way.
const maxSingleReads = 5

// maxSingleNodes is higher, because nodes are large and their list cannot be narrowed to a workload's.
const maxSingleNodes = 2 * parallelReads

// nodeNames returns the nodes where the pods hold CPU, sorted.
func nodeNames(pods []*snapshot.Pod) []string {
	var names []string
	for _, pod := range pods {
		if pod.Node != "" && !pod.Finished() {
			names = append(names, pod.Node)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *Reading) ReadNodesOf(ctx context.Context, pods []*snapshot.Pod) {
	names := nodeNames(pods)
	r.readMetricsOfNodes(names)
	r.readSizesOfNodes(ctx, names)
}

// byHostname selects several nodes in one list. Nearly every node has its name in that label; one that has not is
// missed, and so is one whose name is too long for a label.
func byHostname(names []string) Scope {
	valid := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return len(validation.IsValidLabelValue(name)) > 0
	})
	return Scope{LabelSelector: corev1.LabelHostname + " in (" + strings.Join(valid, ",") + ")"}
}

func (r *Reading) readSizesOfNodes(ctx context.Context, names []string) {
	r.background.Go(func() {
		if len(names) > maxSingleNodes {
			r.noteNodeSizeGap("list", r.listNodes(ctx, Scope{}))
			return
		} else if len(names) > maxSingleReads {
			in := byHostname(names)
			in.cached = true
			_ = r.listNodes(ctx, in) // what it lacks is read singly
			names = r.nodesLacking(names, func(n *snapshot.Node) bool { return n.Admission != nil })
		}
		for _, name := range names {
			r.background.Go(func() { r.noteNodeSizeGap("get", r.getNode(ctx, name)) })
		}
	})
}

func (r *Reading) nodesLacking(names []string, has func(*snapshot.Node) bool) []string {
	known := snapshot.NewIndex(r.Facts.WithoutPods())
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return known.Node(name) != nil && has(known.Node(name))
	})
}

func (r *Reading) getNode(ctx context.Context, name string) error {
	node, err := Get[corev1.Node](ctx, r.Client, nodesAPI.path("", name), nil, nodesAPI.kind)
	if err == nil {
		r.Facts.AddNode(convert.Node(node))
	}
	return err
}

func (r *Reading) readMetricsOfNodes(names []string) {
	r.startMetrics(func(ctx context.Context) {
		if len(names) > maxSingleReads && len(names) <= maxSingleNodes {
			if r.listNodeMetrics(ctx, byHostname(names)) != nil {
				return
			}
			names = r.nodesLacking(names, func(n *snapshot.Node) bool { return n.Latest() != nil })
		}
		if len(names) > maxSingleReads {
			r.readNodeMetrics(Scope{})
			return
		}
		for _, name := range names {
			r.readNodeMetrics(Scope{FieldSelector: "metadata.name=" + name})
		}
	})
}

func (r *Reading) listNodes(ctx context.Context, in Scope) error {
	return List(ctx, r.Client, nodesAPI, in, func(page *corev1.NodeList) error {
		for i := range page.Items {
			r.Facts.AddNode(convert.Node(&page.Items[i]))
		}
		return nil
	})
}

func (r *Reading) noteNodeSizeGap(verb string, err error) {
	if err == nil {
		return
	}
	gap := GapFor(snapshot.TopicNodeSize, "the node's size, for top's Solaris mode", verb+" nodes", err)
	gap.Next = "Pass --node-cpus N."
	if apierrors.IsForbidden(err) {
		gap.Next = "Pass --node-cpus N, or ask for that permission."
	}
	r.Facts.AddGap(gap)
}

func (r *Reading) readNodeMetrics(in Scope) {
	r.startMetrics(func(ctx context.Context) { _ = r.listNodeMetrics(ctx, in) })
}

// listNodeMetrics leaves a gap if it fails.
func (r *Reading) listNodeMetrics(ctx context.Context, in Scope) error {
	err := r.inServedVersion(nodeMetricsAPI, func(api resource) error {
		return List(ctx, r.Client, api, in, func(page *metricsv1beta1.NodeMetricsList) error {
			for i := range page.Items {
				r.Facts.AddNode(convert.NodeMetrics(&page.Items[i]))
			}
			return nil
		})
	})
	if err != nil {
		permission := "list " + nodeMetricsAPI.String()
		r.Facts.AddGap(metricsGap(snapshot.TopicNodeUsage, "whether the node is full", permission, err))
		return err
	}
	node := strings.TrimPrefix(in.FieldSelector, "metadata.name=")
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedNodeMetrics, Selector: in.LabelSelector, Node: node})
	return nil
}
