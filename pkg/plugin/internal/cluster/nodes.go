package cluster

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/convert"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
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

func (r *reading) readNodesOf(ctx context.Context, pods []*snapshot.Pod) {
	names := nodeNames(pods)
	r.readMetricsOfNodes(names)
	r.readSizesOfNodes(ctx, names)
}

func (r *reading) readSizesOfNodes(ctx context.Context, names []string) {
	if len(names) > maxSingleNodes {
		r.background.Go(func() { r.noteNodeSizeGap("list", r.listNodes(ctx, scope{})) })
		return
	}
	for _, name := range names {
		r.background.Go(func() { r.noteNodeSizeGap("get", r.getNode(ctx, name)) })
	}
}

func (r *reading) getNode(ctx context.Context, name string) error {
	node, err := get[corev1.Node](ctx, r.Client, nodesAPI.path("", name), nil, nodesAPI.kind)
	if err == nil {
		r.facts.AddNode(convert.Node(node))
	}
	return err
}

func (r *reading) readMetricsOfNodes(names []string) {
	if len(names) > maxSingleReads {
		r.readNodeMetrics(scope{})
		return
	}
	for _, name := range names {
		r.readNodeMetrics(scope{fields: "metadata.name=" + name})
	}
}

func (r *reading) listNodes(ctx context.Context, in scope) error {
	return list(ctx, r.Client, nodesAPI, in, func(page *corev1.NodeList) error {
		for i := range page.Items {
			r.facts.AddNode(convert.Node(&page.Items[i]))
		}
		return nil
	})
}

func (r *reading) noteNodeSizeGap(verb string, err error) {
	if err == nil {
		return
	}
	gap := gapFor(snapshot.TopicNodeSize, "the node's size, for top's Solaris mode", verb+" nodes", err)
	gap.Next = "Pass --node-cpus N."
	if apierrors.IsForbidden(err) {
		gap.Next = "Pass --node-cpus N, or ask for that permission."
	}
	r.facts.AddGap(gap)
}

func (r *reading) readNodeMetrics(in scope) {
	r.startMetrics(func(ctx context.Context) {
		err := r.inServedVersion(nodeMetricsAPI, func(api resource) error {
			return list(ctx, r.Client, api, in, func(page *metricsv1beta1.NodeMetricsList) error {
				for i := range page.Items {
					r.facts.AddNode(convert.NodeMetrics(&page.Items[i]))
				}
				return nil
			})
		})
		if err != nil {
			permission := "list " + nodeMetricsAPI.String()
			r.facts.AddGap(metricsGap(snapshot.TopicNodeUsage, "whether the node is full", permission, err))
			return
		}
		node := strings.TrimPrefix(in.fields, "metadata.name=")
		r.facts.AddComplete(snapshot.List{Of: snapshot.ListedNodeMetrics, Selector: in.labels, Node: node})
	})
}
