package explain

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// nodesAnswer describes the nodes, starting with the worst. The gaps report what is unknown about them.
func nodesAnswer(s *survey) []string {
	if len(s.Nodes) == 0 {
		return nil
	}
	worst := check.WorstNodesFirst(s.Nodes)[0]
	name := words.Capitalized(narrate.NodeName(worst))
	now := s.Cluster.Facts.CapturedAt
	var sentences []string
	if narrate.HasAlarm(worst.Findings) {
		sentences = []string{name + " " + words.List(narrate.Problems(worst.Findings)) + "."}
	}
	hasUsage := worst.Subject.View.Usage != nil
	switch {
	case len(s.Nodes) > 1 && hasUsage:
		sentences = append(sentences, narrate.NodesUsage(s.Nodes), narrate.NodesVerdict(s.Nodes))
		fallthrough
	case len(s.Nodes) > 1:
		sentences = append(sentences,
			narrate.NodesHeadroom(s.Nodes), narrate.WithoutLargestNode(s.Nodes), narrate.NodesBudget(s.Nodes))
	case hasUsage && narrate.HasAlarm(worst.Findings):
		usage := narrate.NodeUsage(worst, "it", now)
		sentences = append(sentences, usage, narrate.NodeHeadroom(worst), narrate.NodeBudget(worst))
	case hasUsage:
		sentences = append(sentences, narrate.NodeUsage(worst, narrate.NodeName(worst), now),
			narrate.NodeVerdict(worst), narrate.NodeHeadroom(worst), narrate.NodeBudget(worst))
	default:
		sentences = append(sentences, cmp.Or(narrate.NodeHeadroom(worst), nodeSize(worst)), narrate.NodeBudget(worst))
	}
	return []string{words.Sentences(append(sentences, overcommitNote(s.Nodes), allocatableNote(s.Nodes))...)}
}

func nodeSize(n check.Node) string {
	v := &n.Subject.View
	if v.Allocatable == nil {
		return ""
	}
	return fmt.Sprintf(
		"%s can allocate %s. The requests of all its pods, system pods included, must fit in that.",
		words.Capitalized(narrate.NodeName(n)), phrase.NodeFigure(v, report.NodeAllocatableField, v.Allocatable))
}

// overcommitNote explains limits above 100% of allocatable, which worry people but are not a fault. It returns "" if no
// node has such limits.
func overcommitNote(nodes []check.Node) string {
	limitsPercent := func(n check.Node) float64 {
		return ptr.Deref(cpu.Percent(n.Subject.View.Limit, n.Subject.View.Allocatable), 0)
	}
	highest := slices.Max(slicex.Map(nodes, limitsPercent))
	if highest <= 100 {
		return ""
	}
	return "Limits of " + words.Percent(highest) + " are not a problem: they are caps, not usage or reservations."
}

// allocatableNote explains kubectl top's percentage for a node whose allocatable is far below its capacity. It returns
// "" if there is no such node.
func allocatableNote(nodes []check.Node) string {
	const farFactor = 1.25
	for _, n := range nodes {
		of := n.Subject.View.PercentOf
		if of.NodeAllocatable != nil && of.NodeCapacity != nil && *of.NodeAllocatable > *of.NodeCapacity*farFactor {
			return fmt.Sprintf("kubectl top node divides by allocatable, so the %s of %s is only %s of its machine.",
				words.Percent(*of.NodeAllocatable), narrate.NodeName(n), words.Percent(*of.NodeCapacity))
		}
	}
	return ""
}
