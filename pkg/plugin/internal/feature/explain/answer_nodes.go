package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// pastedNodesAnswer opens with the worst node, and leaves what is unknown to the gaps.
func pastedNodesAnswer(s *survey) []string {
	if len(s.Nodes) == 0 {
		return nil
	}
	worst, now := check.WorstNodesFirst(s.Nodes)[0], s.Cluster.Facts.CapturedAt
	var sentences []string
	if narrate.HasAlarm(worst.Findings) {
		sentences = []string{words.Capitalized(narrate.NodeName(worst)) + " " + words.List(narrate.Problems(worst.Findings)) + "."}
	}
	switch used := worst.Subject.View.Usage != nil; {
	case len(s.Nodes) > 1 && used:
		sentences = append(sentences, narrate.NodesUsage(s.Nodes), narrate.NodesVerdict(s.Nodes))
		fallthrough
	case len(s.Nodes) > 1:
		sentences = append(sentences, narrate.NodesHeadroom(s.Nodes), narrate.WithoutLargestNode(s.Nodes), narrate.NodesBudget(s.Nodes))
	case used && narrate.HasAlarm(worst.Findings):
		use := strings.Replace(narrate.NodeUsage(worst, now), words.Capitalized(narrate.NodeName(worst)), "It", 1)
		sentences = append(sentences, use, narrate.NodeHeadroom(worst), narrate.NodeBudget(worst))
	case used:
		sentences = append(sentences, narrate.NodeUsage(worst, now), narrate.NodeVerdict(worst), narrate.NodeHeadroom(worst), narrate.NodeBudget(worst))
	default:
		sentences = append(sentences, cmp.Or(narrate.NodeHeadroom(worst), nodeSize(worst)), narrate.NodeBudget(worst))
	}
	return []string{words.Sentences(append(sentences, overcommitted(s.Nodes), reserved(s.Nodes))...)}
}

func nodeSize(n check.Node) string {
	if n.Subject.View.Allocatable == nil {
		return ""
	}
	return fmt.Sprintf("%s can allocate %s. Its pods' requests must fit in that together, the system's pods among "+
		"them.",
		words.Capitalized(narrate.NodeName(n)), phrase.NodeFigure(&n.Subject.View, report.NodeAllocatableField, n.Subject.View.Allocatable))
}

// overcommitted is for limits above 100%, which are no fault and yet alarm people.
func overcommitted(nodes []check.Node) string {
	share := func(n check.Node) float64 {
		return ptr.Deref(cpu.Percent(n.Subject.View.Limit, n.Subject.View.Allocatable), 0)
	}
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
		if of := n.Subject.View.PercentOf; of.NodeAllocatable != nil && of.NodeCapacity != nil &&
			*of.NodeAllocatable > far**of.NodeCapacity {
			return fmt.Sprintf("kubectl top node divides by allocatable, so the %s of %s is only %s of its machine.",
				words.Percent(*of.NodeAllocatable), narrate.NodeName(n), words.Percent(*of.NodeCapacity))
		}
	}
	return ""
}
