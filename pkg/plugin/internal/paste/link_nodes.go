package paste

import (
	"cmp"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// areOneNode reports whether only one of the two has a name, and their totals do not compete.
func areOneNode(a, b *pastedNode) bool {
	oneIsNamed := (a.key.Name == "") != (b.key.Name == "")
	return oneIsNamed && (a.Reported.Requested == nil || b.Reported.Requested == nil)
}

func (l *linker) finishNodes() {
	nodes := l.nodes.all
	if len(nodes) == 2 && areOneNode(nodes[0], nodes[1]) {
		name := cmp.Or(nodes[0].key.Name, nodes[1].key.Name)
		nodes[0].Absorb(&nodes[1].Node)
		nodes[0].key.Name = name
		nodes = nodes[:1]
		l.guess(snapshot.Guess{Text: "The unnamed figures are those of node " + name + ", the only candidate."})
	}
	l.facts.Nodes = nil
	for i, node := range nodes {
		if node.Name = node.key.Name; node.Name == "" && len(nodes) > 1 {
			node.Name = fmt.Sprintf("(unnamed-%d)", i+1)
		}
		if node.Reported.Requested != nil {
			l.assume("No pod has pod-level requests, which describe node leaves out up to kubectl 1.34.")
		}
		if node.Reported.UsagePercent != nil && !node.Reported.UsageOfCapacity && node.Allocatable == nil {
			l.assume("kubectl top node ran without --show-capacity, so its percentages are of allocatable.")
		}
		l.facts.Nodes = append(l.facts.Nodes, &node.Node)
	}
}
