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

// Nodes returns the report of the node command, without its findings.
func Nodes(s *check.Survey) *report.Report {
	r := report.New(s.Cluster.Facts.CapturedAt)
	r.Nodes = append([]report.Node{}, NodeViews(check.WorstNodesFirst(s.Nodes))...)
	r.Answer = nodesAnswer(s.Nodes, r.CapturedAt)
	g := NewGaps(s)
	g.addNodes(s.Nodes)
	r.Gaps = g.List
	return r
}

// NodeViews returns the report form of each node, with its finding ids and its worst severity.
func NodeViews(nodes []check.Node) (views []report.Node) {
	for _, n := range nodes {
		v := n.Subject.View
		v.Findings, v.Severity = n.IDs(), n.Worst()
		views = append(views, v)
	}
	return views
}

// nodesAnswer returns the opening paragraphs about one node or a list of nodes. For one node, the usage comes first,
// unless it is unknown and the requests are known.
func nodesAnswer(nodes []check.Node, now time.Time) []string {
	switch len(nodes) {
	case 0:
		return nil
	case 1:
		n := nodes[0]
		usage := NodeUsage(n, NodeName(n), now)
		state := words.Sentences(NodeVerdict(n), NodeHeadroom(n), NodeBudget(n))
		if n.Subject.View.Usage == nil && n.Subject.View.Requested != nil {
			return Paragraphs(state, usage)
		}
		return Paragraphs(usage, state)
	}
	return Paragraphs(
		words.Sentences(NodesUsage(nodes), NodesVerdict(nodes)),
		words.Sentences(NodesHeadroom(nodes), WithoutLargestNode(nodes), NodesBudget(nodes)),
	)
}

// NodeName returns "node NAME", or "the node" if the name is unknown.
func NodeName(n check.Node) string {
	if n.Subject.Name == "" {
		return "the node"
	}
	return "node " + n.Subject.Name
}

// NodeUsage states a node's CPU usage and utilization, with the sample's window and age, or says that the usage is
// unknown. subject names the node as in the middle of a sentence.
func NodeUsage(n check.Node, subject string, now time.Time) string {
	v := &n.Subject.View
	if v.Usage == nil {
		return "The CPU usage of " + subject + " is unknown."
	}
	sentence := words.Capitalized(subject) + " uses " + cpu.Format(*v.Usage)
	if n.Subject.Busy() != nil {
		sentence += ", " + phrase.NodeBusy(n.Subject)
	}
	return sentence + sampleClause(v.WindowSeconds, v.Timestamp, now) + "."
}

// NodeVerdict names a node's problems, or says that it has CPU to spare. It returns "" if the node has no alarm and its
// utilization is unknown.
func NodeVerdict(n check.Node) string {
	switch {
	case HasAlarm(n.Findings):
		return "It " + words.List(Problems(n.Findings)) + "."
	case n.Subject.Busy() != nil:
		return "It has CPU to spare."
	}
	return ""
}

// unschedulableReasons explains each reason for which a node accepts no new pods.
var unschedulableReasons = map[report.NodeClosure]string{
	report.NodeNotReady:  "It takes no new pod, because it is not Ready.",
	report.NodeCordoned:  "It takes no new pod, because it is cordoned.",
	report.NodeAtMaxPods: "It takes no new pod, because it has as many pods as it allows.",
}

// NodeHeadroom states how much of a node's allocatable CPU is requested, and the largest request that still fits or why
// the node accepts no new pods. It leaves out what is unknown, and may return "".
func NodeHeadroom(n check.Node) string {
	v := &n.Subject.View
	unschedulable := unschedulableReasons[v.Closed]
	requests := "Requests"
	switch {
	case v.Requested == nil:
		return unschedulable
	case v.Basis[report.NodeRequestedField] == report.Assumed:
		requests = "The requests of the input's pods"
	case v.Usage == nil:
		requests = "Requests on " + NodeName(n)
	}
	percent := v.RequestedPercentOf.NodeAllocatable
	if percent == nil || v.Free == nil {
		return words.Sentences(requests+" add up to "+cpu.Format(*v.Requested)+".", unschedulable)
	}
	taken := requests + " take " + words.Percent(*percent) + " of allocatable"
	switch {
	case unschedulable != "":
		return taken + ". " + unschedulable
	case *v.Free == 0:
		return taken + ", so no pod with a CPU request fits."
	}
	return taken + "; the largest that still fits is " + formatUnrequested(v) + "."
}

func formatUnrequested(v *report.Node) string {
	return phrase.NodeFigure(v, report.NodeFreeField, v.Free)
}

func overBudget(n check.Node) bool { return n.Has(check.OverBudget) }

// NodeBudget states that a node's requests are within the user's budget, or that this is unknown. It returns "" if
// there is no budget, or if the node is over it, which a finding reports.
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
