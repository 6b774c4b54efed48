package narrate

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func NodesUsage(nodes []check.Node) string {
	measured := slicex.Filter(nodes, func(n check.Node) bool { return n.Subject.View.Usage != nil })
	if len(measured) == 0 {
		return fmt.Sprintf("The CPU use of these %d nodes is unknown.", len(nodes))
	}
	var use, allocatable int64
	sized := true
	for _, n := range measured {
		use = min(use+*n.Subject.View.Usage, snapshot.MaxFigure)
		allocatable = min(allocatable+ptr.Deref(n.Subject.View.Allocatable, 0), snapshot.MaxFigure)
		sized = sized && n.Subject.View.Allocatable != nil
	}
	sentence := fmt.Sprintf("%d nodes use %s", len(nodes), cpu.Format(use))
	if len(measured) < len(nodes) {
		sentence = someUse("nodes", len(nodes), len(measured), use)
	}
	if share := cpu.Percent(&use, &allocatable); sized && share != nil {
		sentence += ", " + words.Percent(*share) + " of allocatable"
	}
	return sentence + "."
}

func NodesVerdict(nodes []check.Node) string {
	judged := slicex.Filter(nodes, func(n check.Node) bool { return n.Subject.Busy() != nil })
	var verdict string
	switch count := CountAlarmed(nodes); {
	case count > 0:
		verdict = words.Count(count, "node") + words.Pick(count, " needs", " need") + " attention."
	case len(judged) == len(nodes):
		verdict = "None is full."
	case len(judged) > 0:
		unjudged := words.Count(len(nodes)-len(judged), "node")
		verdict = "Not checked: the use of " + unjudged + ". None of the rest is full."
	}
	return words.Sentences(busiestNode(judged), verdict)
}

// busiestNode names the one that a mean would hide. It is empty unless there are several to compare.
func busiestNode(judged []check.Node) string {
	if len(judged) < 2 {
		return ""
	}
	busiest := slices.MaxFunc(judged, func(x, y check.Node) int { return cmp.Compare(*x.Subject.Busy(), *y.Subject.Busy()) })
	share, of := phrase.NodeBusy(busiest.Subject), busiest.Subject.View.PercentOf
	if of.NodeCapacity != nil && of.NodeAllocatable != nil {
		share = words.Percent(*of.NodeAllocatable) + " of allocatable and " + share
	}
	return "The busiest is " + cmp.Or(busiest.Subject.Name, NodeName(busiest)) + ", at " + share + "."
}

func NodesHeadroom(nodes []check.Node) string {
	var best *report.Node
	for _, n := range nodes {
		switch v := &n.Subject.View; {
		case v.Closed != "":
		case v.Free == nil:
			return "" // the best of some nodes would pass for the best of all
		case best == nil || *v.Free > *best.Free:
			best = v
		}
	}
	if best == nil || *best.Free == 0 {
		return "None has room for a new pod with a CPU request."
	}
	sentence := "The largest request that still fits is " + freeOn(best)
	if best.Name != "" {
		sentence += ", on " + best.Name
	}
	if len(best.Taints) > 0 {
		sentence += ", for a pod that tolerates " + words.List(best.Taints)
	}
	return sentence + "."
}

func NodesBudget(nodes []check.Node) string {
	if nodes[0].Subject.View.Budget == nil {
		return ""
	}
	budget := "the budget of " + cpu.Format(*nodes[0].Subject.View.Budget)
	var over, unchecked string
	if count := len(slicex.Filter(nodes, overBudget)); count > 0 {
		over = words.Count(count, "node") + words.Pick(count, " is", " are") + " over " + budget + "."
	}
	unknown := slicex.Filter(nodes, func(n check.Node) bool { return n.Subject.View.Requested == nil && !overBudget(n) })
	if len(unknown) > 0 {
		unchecked = "The budget could not be checked on " + words.Count(len(unknown), "node") + "."
	}
	return cmp.Or(words.Sentences(over, unchecked), "Each is within "+budget+".")
}

// WithoutLargestNode answers what the alert KubeCPUOvercommit asks. It is empty unless all of the figures are known.
func WithoutLargestNode(nodes []check.Node) string {
	var requested, allocatable, largest int64
	for _, n := range nodes {
		if n.Subject.View.Requested == nil || n.Subject.View.Allocatable == nil {
			return ""
		}
		requested = min(requested+*n.Subject.View.Requested, snapshot.MaxFigure)
		allocatable = min(allocatable+*n.Subject.View.Allocatable, snapshot.MaxFigure)
		largest = max(largest, *n.Subject.View.Allocatable)
	}
	left := allocatable - largest
	sums := fmt.Sprintf("Requests add up to %s, and without the largest node %s is allocatable",
		cpu.Format(requested), cpu.Format(left))
	if requested <= left {
		return sums + ", which in total is enough."
	}
	return fmt.Sprintf("%s: %s would not fit if it failed. That is what the alert KubeCPUOvercommit means.",
		sums, cpu.Format(requested-left))
}
