package fleet

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// nodeSaving converts the change of the requests to nodes of the cluster's usual size. It returns nil if that size is
// unknown.
func nodeSaving(cluster *measure.Cluster, requests report.MeanRequests) *report.NodeSaving {
	node := usualNode(cluster)
	if node == nil {
		return nil
	}
	size := float64(*node.Allocatable)
	s := &report.NodeSaving{Allocatable: *node.Allocatable, ByCPU: hundredths(requests.Saving() / size)}
	if ptr.Deref(node.AllocatableMemory, 0) == 0 {
		return s
	}
	s.AllocatableMemory = node.AllocatableMemory
	memorySize := float64(*node.AllocatableMemory)
	millicores, memory, isWhole := requestsInCluster(cluster.Facts)
	millicores = max(millicores, requests.Today)
	keptByMemory := max(0, memory+requests.ExtraMemory) / memorySize
	before := max(millicores/size, memory/memorySize)
	after := max((millicores-requests.Saving())/size, keptByMemory)
	s.Freed, s.KeptByMemory, s.Partial = new(hundredths(before-after)), new(hundredths(keptByMemory)), !isWhole
	return s
}

// hundredths rounds a figure to two decimals. It never returns a negative zero.
func hundredths(figure float64) float64 { return math.Round(100*figure)/100 + 0 }

// usualNode returns a node with the most common number of CPUs, or nil. Of those it takes the one with the median
// memory. It leaves out the control plane, unless the cluster has no other nodes.
func usualNode(cluster *measure.Cluster) *snapshot.Node {
	nodes := slicex.Filter(cluster.Facts.Nodes, func(n *snapshot.Node) bool { return ptr.Deref(n.Allocatable, 0) > 0 })
	if len(nodes) == 0 && cluster.NodeCPUs > 0 {
		return &snapshot.Node{Allocatable: new(cluster.NodeCPUs * cpu.Core)}
	}
	if workers := slicex.Filter(nodes, isWorker); len(workers) > 0 {
		nodes = workers
	}
	bySize := map[int64][]*snapshot.Node{}
	var usual []*snapshot.Node
	for _, node := range nodes {
		size := *cmp.Or(node.Capacity, node.Allocatable)
		bySize[size] = append(bySize[size], node)
		if len(bySize[size]) > len(usual) {
			usual = bySize[size]
		}
	}
	if len(usual) == 0 {
		return nil
	}
	slices.SortStableFunc(usual, func(x, y *snapshot.Node) int {
		return cmp.Compare(ptr.Deref(x.AllocatableMemory, 0), ptr.Deref(y.AllocatableMemory, 0))
	})
	return usual[len(usual)/2]
}

func isWorker(node *snapshot.Node) bool {
	_, isControlPlane := node.Labels["node-role.kubernetes.io/control-plane"]
	return !isControlPlane
}

// requestsInCluster returns the CPU and the memory that pods request now. isWhole is false if that counts only some of
// the cluster's pods.
func requestsInCluster(facts *snapshot.Index) (millicores, memory float64, isWhole bool) {
	lacksTotals := func(n *snapshot.Node) bool { return n.Booked == nil || n.Booked.Memory == nil }
	hasAllNodes := facts.Covering(snapshot.List{Of: snapshot.ListedNodes}) != nil
	if hasAllNodes && !slices.ContainsFunc(facts.Nodes, lacksTotals) {
		for _, node := range facts.Nodes {
			millicores += float64(node.Booked.Requested)
			memory += float64(*node.Booked.Memory)
		}
		return millicores, memory, true
	}
	for _, pod := range facts.Pods {
		if !pod.Finished() {
			millicores += float64(ptr.Deref(cpu.SchedulerRequest(pod), 0))
			memory += float64(admission.MemoryRequest(&pod.PodSpec))
		}
	}
	return millicores, memory, facts.Covering(snapshot.List{Of: snapshot.ListedPods}) != nil
}
