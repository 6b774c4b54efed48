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
	r.Nodes = append([]report.Node{}, NodeViews(check.WorstNodesFirst(s.Nodes))...)
	r.Answer = nodesAnswer(s.Nodes, r.CapturedAt)
	g := GapsOf(s)
	g.nodes(s.Nodes)
	r.Gaps = g.List
	return r
}

func NodeViews(nodes []check.Node) (views []report.Node) {
	for _, n := range nodes {
		v := n.Subject.View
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
		use, state := NodeUsage(n, now), words.Sentences(NodeVerdict(n), NodeHeadroom(n), NodeBudget(n))
		if n.Subject.View.Usage == nil && n.Subject.View.Requested != nil {
			return Paragraphs(state, use)
		}
		return Paragraphs(use, state)
	}
	return Paragraphs(
		words.Sentences(NodesUsage(nodes), NodesVerdict(nodes)),
		words.Sentences(NodesHeadroom(nodes), WithoutLargestNode(nodes), NodesBudget(nodes)),
	)
}

func NodeName(n check.Node) string {
	if n.Subject.Name == "" {
		return "the node"
	}
	return "node " + n.Subject.Name
}

func NodeUsage(n check.Node, now time.Time) string {
	v := &n.Subject.View
	if v.Usage == nil {
		return "The CPU use of " + NodeName(n) + " is unknown."
	}
	sentence := words.Capitalized(NodeName(n)) + " uses " + cpu.Format(*v.Usage)
	if n.Subject.Busy() != nil {
		sentence += ", " + phrase.NodeBusy(n.Subject)
	}
	return sentence + sampleClause(v.WindowSeconds, v.Timestamp, now) + "."
}

func NodeVerdict(n check.Node) string {
	switch {
	case HasAlarm(n.Findings):
		return "It " + words.List(Problems(n.Findings)) + "."
	case n.Subject.Busy() != nil:
		return "It has CPU to spare."
	}
	return ""
}

var closures = map[report.NodeClosure]string{
	report.NodeNotReady:  "It takes no new pod, because it is not Ready.",
	report.NodeCordoned:  "It takes no new pod, because it is cordoned.",
	report.NodeAtMaxPods: "It takes no new pod, because it has as many pods as it allows.",
}

func NodeHeadroom(n check.Node) string {
	v := &n.Subject.View
	closed, requests := closures[v.Closed], "Requests"
	switch {
	case v.Requested == nil:
		return closed
	case v.Basis[report.NodeRequestedField] == report.Assumed:
		requests = "The requests of the input's pods"
	case v.Usage == nil:
		requests = "Requests on " + NodeName(n)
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

func NodeBudget(n check.Node) string {
	v := &n.Subject.View
	switch {
	case v.Budget == nil || overBudget(n):
		return ""
	case v.Requested == nil:
		return "Whether it is within the budget is unknown."
	}
	return fmt.Sprintf("At %s, they are within the budget of %s.", cpu.Format(*v.Requested), cpu.Format(*v.Budget))
}
