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

// maxSingleReads is how many objects are read one by one. For more objects, a single list is cheaper.
const maxSingleReads = 5

// maxSelectedNodes is how many nodes are selected by name before all nodes are listed instead. It is higher than
// maxSingleReads, because Node objects are large and no selector narrows their list to the nodes of a workload.
const maxSelectedNodes = 2 * parallelReads

// nodeNames returns the sorted names of the nodes that the unfinished pods are scheduled on.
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

// ReadNodesOf starts to read the size and the usage of the nodes that the pods run on, in the background.
func (r *Reading) ReadNodesOf(ctx context.Context, pods []*snapshot.Pod) {
	names := nodeNames(pods)
	r.readMetricsOfNodes(names)
	r.readSizesOfNodes(ctx, names)
}

// ReadNodeSizesOf is like ReadNodesOf, but reads only the sizes.
func (r *Reading) ReadNodeSizesOf(ctx context.Context, pods []*snapshot.Pod) {
	r.readSizesOfNodes(ctx, nodeNames(pods))
}

// byHostname returns a scope that selects the named nodes by their kubernetes.io/hostname label. Nearly every node has
// its name in that label. The scope misses a node whose label differs, or whose name is not a valid label value.
func byHostname(names []string) Scope {
	valid := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return len(validation.IsValidLabelValue(name)) > 0
	})
	return Scope{LabelSelector: corev1.LabelHostname + " in (" + strings.Join(valid, ",") + ")"}
}

// readSizesOfNodes starts to read the named Node objects. Depending on how many there are, it gets them one by one,
// lists them by hostname, or lists all nodes.
func (r *Reading) readSizesOfNodes(ctx context.Context, names []string) {
	r.background.Go(func() {
		if len(names) > maxSelectedNodes {
			r.addNodeSizeGap("list", r.listNodes(ctx, Scope{}))
			return
		}
		if len(names) > maxSingleReads {
			scope := byHostname(names)
			scope.cached = true
			_ = r.listNodes(ctx, scope) // The nodes that this list misses are read one by one below.
			names = r.nodesLacking(names, func(n *snapshot.Node) bool { return n.Admission != nil })
		}
		for _, name := range names {
			r.background.Go(func() { r.addNodeSizeGap("get", r.getNode(ctx, name)) })
		}
	})
}

// nodesLacking returns the named nodes that are not in the snapshot yet, or for which isComplete returns false.
func (r *Reading) nodesLacking(names []string, isComplete func(*snapshot.Node) bool) []string {
	known := snapshot.NewIndex(r.Facts.WithoutPods())
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return known.Node(name) != nil && isComplete(known.Node(name))
	})
}

func (r *Reading) getNode(ctx context.Context, name string) error {
	node, err := getObject[corev1.Node](ctx, r.Client, nodesAPI.path("", name), nil, nodesAPI.kind)
	if err == nil {
		r.Facts.AddNode(convert.Node(node))
	}
	return err
}

// readMetricsOfNodes starts to read the usage of the named nodes. Like readSizesOfNodes, it chooses the requests by the
// number of nodes.
func (r *Reading) readMetricsOfNodes(names []string) {
	r.startMetrics(func(ctx context.Context) {
		if len(names) > maxSingleReads && len(names) <= maxSelectedNodes {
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

func (r *Reading) listNodes(ctx context.Context, scope Scope) error {
	return listPages(ctx, r.Client, nodesAPI, scope, func(page *corev1.NodeList) error {
		for i := range page.Items {
			r.Facts.AddNode(convert.Node(&page.Items[i]))
		}
		return nil
	})
}

func (r *Reading) addNodeSizeGap(verb string, err error) {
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

func (r *Reading) readNodeMetrics(scope Scope) {
	r.startMetrics(func(ctx context.Context) { _ = r.listNodeMetrics(ctx, scope) })
}

// listNodeMetrics adds the nodes' usage from the metrics API to the snapshot. It adds a gap if the list fails.
func (r *Reading) listNodeMetrics(ctx context.Context, scope Scope) error {
	err := r.inServedVersion(nodeMetricsAPI, func(api resource) error {
		return listPages(ctx, r.Client, api, scope, func(page *metricsv1beta1.NodeMetricsList) error {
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
	node := strings.TrimPrefix(scope.FieldSelector, "metadata.name=")
	r.Facts.AddComplete(snapshot.List{Of: snapshot.ListedNodeMetrics, Selector: scope.LabelSelector, Node: node})
	return nil
}
