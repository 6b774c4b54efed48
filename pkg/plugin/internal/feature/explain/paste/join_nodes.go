package paste

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
)

// areOneNode reports whether two entries can be the same node: exactly one has a name, and at most one has a total of
// requests.
func areOneNode(a, b *found.Node) bool {
	oneIsNamed := (a.Key.Name == "") != (b.Key.Name == "")
	return oneIsNamed && (a.Reported.Requested == nil || b.Reported.Requested == nil)
}

// finishNodes adds the nodes to the snapshot, and records the assumptions that their figures rely on.
func (j *joiner) finishNodes() {
	nodes := j.Nodes.All
	if len(nodes) == 2 && areOneNode(nodes[0], nodes[1]) {
		name := cmp.Or(nodes[0].Key.Name, nodes[1].Key.Name)
		nodes[0].MergeFrom(&nodes[1].Node)
		nodes[0].Key.Name = name
		nodes = nodes[:1]
		j.AddGuess(byElimination("The unnamed figures belong to node " + name))
	}
	j.facts.Nodes = nil
	for i, node := range nodes {
		node.Name = node.Key.Name
		if node.Name == "" && len(nodes) > 1 {
			node.Name = fmt.Sprintf("(unnamed-%d)", i+1)
		}
		j.applyKubeCapacityUsage(node)
		if node.Reported.Requested != nil && slices.Contains(j.Pasted.Formats, found.DescribeNode) {
			j.Assume("No pod has pod-level requests, which describe node leaves out up to kubectl 1.34.")
		}
		r := node.Reported
		if r.UsagePercent != nil && !r.UsageOfCapacity && node.Allocatable == nil && node.PodsUsage == nil {
			j.Assume("kubectl top node ran without --show-capacity, so its percentages are of allocatable.")
		}
		j.facts.Nodes = append(j.facts.Nodes, &node.Node)
	}
}

// applyKubeCapacityUsage takes the node's usage from kube-capacity if kubectl top gives none. If both give a figure and
// kube-capacity's is much lower, it adds a legend that says why.
func (j *joiner) applyKubeCapacityUsage(node *found.Node) {
	const muchLowerTenths = 9
	r, other := &node.Reported, node.PodsUsage
	switch {
	case other == nil:
	case r.Usage == nil:
		r.Usage, r.UsagePercent = other.Usage, other.UsagePercent
	case *other.Usage*10 < *r.Usage*muchLowerTenths:
		j.AddLegend(fmt.Sprintf("kubectl top shows %s for the node, and kube-capacity %s. The first is the whole "+
			"machine. The second counts only pods (in old releases), or is from another time.",
			cpu.Format(*r.Usage), cpu.Format(*other.Usage)))
	}
}
