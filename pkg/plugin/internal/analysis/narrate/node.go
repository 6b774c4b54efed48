package narrate

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Nodes is the node command's report, but for its findings.
func Nodes(s *check.Survey) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.Nodes = append([]report.Node{}, nodeViews(check.WorstNodesFirst(s.Nodes))...)
	r.Answer = nodesAnswer(s.Nodes, r.CapturedAt)
	g := gapsOf(s)
	g.nodes(s.Nodes)
	r.Gaps = g.list
	return r
}

func nodeViews(nodes []check.Node) (views []report.Node) {
	for _, n := range nodes {
		v := n.View
		v.Findings, v.Severity = n.IDs(), n.Worst()
		views = append(views, v)
	}
	return views
}

func nodesAnswer(nodes []check.Node, now time.Time) []string {
	switch len(nodes) {
	case 0:
		return nil
	case 1:
		n := nodes[0]
		use, state := nodeUse(n, now), words.Sentences(nodeVerdict(n), nodeRoom(n), nodeBudget(n))
		if n.View.Usage == nil && n.View.Requested != nil {
			return paragraphs(state, use)
		}
		return paragraphs(use, state)
	}
	return paragraphs(
		words.Sentences(nodesUse(nodes), nodesVerdict(nodes)),
		words.Sentences(nodesRoom(nodes), withoutLargestNode(nodes), nodesBudget(nodes)),
	)
}

func nodeName(n check.Node) string {
	if n.Name == "" {
		return "the node"
	}
	return "node " + n.Name
}

func nodeUse(n check.Node, now time.Time) string {
	v := &n.View
	if v.Usage == nil {
		return "The CPU use of " + nodeName(n) + " is unknown."
	}
	sentence := words.Capitalized(nodeName(n)) + " uses " + cpu.Format(*v.Usage)
	if n.Busy() != nil {
		sentence += ", " + phrase.NodeBusy(n.Node)
	}
	return sentence + sampleClause(v.WindowSeconds, v.Timestamp, now) + "."
}

func nodeVerdict(n check.Node) string {
	switch {
	case alarmed(n.Findings):
		return "It " + words.List(problems(n.Findings)) + "."
	case n.Busy() != nil:
		return "It has CPU to spare."
	}
	return ""
}

var closures = map[report.NodeClosure]string{
	report.NodeNotReady:  "It takes no new pod, because it is not Ready.",
	report.NodeCordoned:  "It takes no new pod, because it is cordoned.",
	report.NodeAtMaxPods: "It takes no new pod, because it has as many pods as it allows.",
}

func nodeRoom(n check.Node) string {
	v := &n.View
	closed, requests := closures[v.Closed], "Requests"
	switch {
	case v.Requested == nil:
		return closed
	case v.Basis[report.NodeRequestedField] == report.Assumed:
		requests = "The requests of the input's pods"
	case v.Usage == nil:
		requests = "Requests on " + nodeName(n)
	}
	share := v.RequestedPercentOf.NodeAllocatable
	if share == nil || v.Free == nil {
		return words.Sentences(requests+" add up to "+cpu.Format(*v.Requested)+".", closed)
	}
	taken := requests + " take " + words.Percent(*share) + " of allocatable"
	switch {
	case closed != "":
		return taken + ". " + closed
	case *v.Free == 0:
		return taken + ", so no pod with a CPU request fits."
	}
	return taken + "; the largest that still fits is " + freeOn(v) + "."
}

func freeOn(v *report.Node) string { return phrase.NodeFigure(v, report.NodeFreeField, v.Free) }

func overBudget(n check.Node) bool { return n.Has(check.OverBudget) }

func nodeBudget(n check.Node) string {
	v := &n.View
	switch {
	case v.Budget == nil || overBudget(n):
		return ""
	case v.Requested == nil:
		return "Whether it is within the budget is unknown."
	}
	return fmt.Sprintf("At %s, they are within the budget of %s.", cpu.Format(*v.Requested), cpu.Format(*v.Budget))
}
