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

// NodesUsage states the total CPU usage of several nodes, and its percentage of their allocatable CPU if that is known.
func NodesUsage(nodes []check.Node) string {
	measured := slicex.Filter(nodes, func(n check.Node) bool { return n.Subject.View.Usage != nil })
	if len(measured) == 0 {
		return fmt.Sprintf("The CPU usage of these %d nodes is unknown.", len(nodes))
	}
	var usage, allocatable int64
	allocatableKnown := true
	for _, n := range measured {
		v := &n.Subject.View
		usage = min(usage+*v.Usage, snapshot.MaxFigure)
		allocatable = min(allocatable+ptr.Deref(v.Allocatable, 0), snapshot.MaxFigure)
		allocatableKnown = allocatableKnown && v.Allocatable != nil
	}
	sentence := fmt.Sprintf("%d nodes use %s", len(nodes), cpu.Format(usage))
	if len(measured) < len(nodes) {
		sentence = partialUsage("nodes", len(nodes), len(measured), usage)
	}
	if percent := cpu.Percent(&usage, &allocatable); allocatableKnown && percent != nil {
		sentence += ", " + words.Percent(*percent) + " of allocatable"
	}
	return sentence + "."
}

// NodesVerdict names the busiest of several nodes, and states how many need attention or that none is full.
func NodesVerdict(nodes []check.Node) string {
	measured := slicex.Filter(nodes, func(n check.Node) bool { return n.Subject.Busy() != nil })
	var verdict string
	count := CountAlarmed(nodes)
	switch {
	case count > 0:
		verdict = words.Count(count, "node") + words.Pick(count, " needs", " need") + " attention."
	case len(measured) == len(nodes):
		verdict = "None is full."
	case len(measured) > 0:
		unmeasured := words.Count(len(nodes)-len(measured), "node")
		verdict = "Not checked: the usage of " + unmeasured + ". None of the rest is full."
	}
	return words.Sentences(busiestNode(measured), verdict)
}

// busiestNode names the node with the highest utilization, which a total over all nodes would hide. Each node's
// utilization must be known. It returns "" for fewer than two nodes.
func busiestNode(nodes []check.Node) string {
	if len(nodes) < 2 {
		return ""
	}
	busiest := slices.MaxFunc(nodes, func(x, y check.Node) int {
		return cmp.Compare(*x.Subject.Busy(), *y.Subject.Busy())
	})
	utilization := phrase.NodeBusy(busiest.Subject)
	percentOf := busiest.Subject.View.PercentOf
	if percentOf.NodeCapacity != nil && percentOf.NodeAllocatable != nil {
		utilization = words.Percent(*percentOf.NodeAllocatable) + " of allocatable and " + utilization
	}
	return "The busiest is " + cmp.Or(busiest.Subject.Name, NodeName(busiest)) + ", at " + utilization + "."
}

// NodesHeadroom states the largest CPU request that still fits on one of the nodes. It returns "" if the headroom of
// any schedulable node is unknown.
func NodesHeadroom(nodes []check.Node) string {
	var best *report.Node
	for _, n := range nodes {
		v := &n.Subject.View
		switch {
		case v.Closed != "":
		case v.Free == nil:
			return "" // This node might have the most headroom, so naming another could be wrong.
		case best == nil || *v.Free > *best.Free:
			best = v
		}
	}
	if best == nil || *best.Free == 0 {
		return "None has free CPU for a new pod with a request."
	}
	sentence := "The largest request that still fits is " + formatUnrequested(best)
	if best.Name != "" {
		sentence += ", on " + best.Name
	}
	if len(best.Taints) > 0 {
		sentence += ", for a pod that tolerates " + words.List(best.Taints)
	}
	return sentence + "."
}

// NodesBudget states how many nodes have requests above the user's budget, and how many could not be checked. It
// returns "" if there is no budget. nodes must not be empty.
func NodesBudget(nodes []check.Node) string {
	if nodes[0].Subject.View.Budget == nil {
		return ""
	}
	budget := "the budget of " + cpu.Format(*nodes[0].Subject.View.Budget)
	var over, unchecked string
	if count := len(slicex.Filter(nodes, overBudget)); count > 0 {
		over = words.Count(count, "node") + words.Pick(count, " is", " are") + " over " + budget + "."
	}
	unknown := slicex.Filter(nodes, func(n check.Node) bool {
		return n.Subject.View.Requested == nil && !overBudget(n)
	})
	if len(unknown) > 0 {
		unchecked = "The budget could not be checked on " + words.Count(len(unknown), "node") + "."
	}
	return cmp.Or(words.Sentences(over, unchecked), "Each is within "+budget+".")
}

// WithoutLargestNode states whether the total requests would still fit if the largest node failed, which is what the
// alert KubeCPUOvercommit tests. It returns "" unless each node's requests and allocatable CPU are known.
func WithoutLargestNode(nodes []check.Node) string {
	var requested, allocatable, largest int64
	for _, n := range nodes {
		v := &n.Subject.View
		if v.Requested == nil || v.Allocatable == nil {
			return ""
		}
		requested = min(requested+*v.Requested, snapshot.MaxFigure)
		allocatable = min(allocatable+*v.Allocatable, snapshot.MaxFigure)
		largest = max(largest, *v.Allocatable)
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
