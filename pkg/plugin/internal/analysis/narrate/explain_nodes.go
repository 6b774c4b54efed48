package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// pastedNodesAnswer opens with the worst node, and leaves what is unknown to the gaps.
func pastedNodesAnswer(s *check.Survey) []string {
	if len(s.Nodes) == 0 {
		return nil
	}
	worst, now := check.WorstNodesFirst(s.Nodes)[0], s.Cluster.Facts.CapturedAt
	var sentences []string
	if alarmed(worst.Findings) {
		sentences = []string{words.Capitalized(nodeName(worst)) + " " + words.List(problems(worst.Findings)) + "."}
	}
	switch used := worst.View.Usage != nil; {
	case len(s.Nodes) > 1 && used:
		sentences = append(sentences, nodesUse(s.Nodes), nodesVerdict(s.Nodes))
		fallthrough
	case len(s.Nodes) > 1:
		sentences = append(sentences, nodesRoom(s.Nodes), withoutLargestNode(s.Nodes), nodesBudget(s.Nodes))
	case used && alarmed(worst.Findings):
		use := strings.Replace(nodeUse(worst, now), words.Capitalized(nodeName(worst)), "It", 1)
		sentences = append(sentences, use, nodeRoom(worst), nodeBudget(worst))
	case used:
		sentences = append(sentences, nodeUse(worst, now), nodeVerdict(worst), nodeRoom(worst), nodeBudget(worst))
	default:
		sentences = append(sentences, cmp.Or(nodeRoom(worst), nodeSize(worst)), nodeBudget(worst))
	}
	return []string{words.Sentences(append(sentences, overcommitted(s.Nodes), reserved(s.Nodes))...)}
}

func nodeSize(n check.Node) string {
	if n.View.Allocatable == nil {
		return ""
	}
	return fmt.Sprintf("%s can allocate %s. Its pods' requests must fit in that together, the system's pods among "+
		"them.",
		words.Capitalized(nodeName(n)), phrase.NodeFigure(&n.View, report.NodeAllocatableField, n.View.Allocatable))
}

// overcommitted is for limits above 100%, which are no fault and yet alarm people.
func overcommitted(nodes []check.Node) string {
	share := func(n check.Node) float64 { return ptr.Deref(cpu.Percent(n.View.Limit, n.View.Allocatable), 0) }
	most := slices.MaxFunc(nodes, func(x, y check.Node) int { return cmp.Compare(share(x), share(y)) })
	if share(most) <= 100 {
		return ""
	}
	return "Limits of " + words.Percent(share(most)) + " are no fault: they are caps, not use or reservations."
}

// reserved is for a node whose allocatable is so small that kubectl's percentage is far from the machine's.
func reserved(nodes []check.Node) string {
	const far = 1.25
	for _, n := range nodes {
		if of := n.View.PercentOf; of.NodeAllocatable != nil && of.NodeCapacity != nil &&
			*of.NodeAllocatable > far**of.NodeCapacity {
			return fmt.Sprintf("kubectl top node divides by allocatable, so the %s of %s is only %s of its machine.",
				words.Percent(*of.NodeAllocatable), nodeName(n), words.Percent(*of.NodeCapacity))
		}
	}
	return ""
}
