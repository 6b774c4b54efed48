package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func nodesAnswer(cases []*nodeCase) []string {
	var answer []string
	switch len(cases) {
	case 0:
	case 1:
		c := cases[0]
		answer = []string{c.useSentence(), words.Sentences(c.verdict(), c.roomSentence(), c.budgetSentence())}
		if c.view.Usage == nil && c.view.Requested != nil {
			answer = []string{answer[1], answer[0]}
		}
	default:
		answer = []string{words.Sentences(nodesUseSentence(cases), nodesVerdict(cases)), words.Sentences(nodesRoomSentence(cases), nodesBudgetSentence(cases))}
	}
	return slices.DeleteFunc(answer, func(s string) bool { return s == "" })
}

// figure writes an amount of the view, no more exactly than it is known.
func (c *nodeCase) figure(millicores *int64, field string) string {
	switch {
	case millicores == nil:
		return "unknown"
	case c.view.Basis[field] == report.Inferred:
		return "about " + cpu.Format(*millicores)
	}
	return cpu.Format(*millicores)
}

func (c *nodeCase) subject() string {
	if c.Name == "" {
		return "the node"
	}
	return "node " + c.Name
}

func (c *nodeCase) useSentence() string {
	v := &c.view
	if v.Usage == nil {
		return "The CPU use of " + c.subject() + " is unknown."
	}
	sentence := words.Capitalized(c.subject()) + " uses " + cpu.Format(*v.Usage)
	if percent, of := c.busy(); percent != nil {
		sentence += ", " + words.Percent(*percent) + " of " + of
	}
	var when []string
	if v.WindowSeconds != nil {
		when = append(when, "mean of "+words.Seconds(*v.WindowSeconds))
	}
	if now := c.analysis.CapturedAt; !v.Timestamp.IsZero() && !now.IsZero() {
		when = append(when, "read "+words.Duration(now.Sub(v.Timestamp))+" ago")
	}
	if len(when) > 0 {
		sentence += " (" + strings.Join(when, ", ") + ")"
	}
	return sentence + "."
}

func (c *nodeCase) verdict() string {
	var problems []string
	for _, f := range c.findings {
		if alarming(f.Severity) {
			problems = append(problems, f.headline)
		}
	}
	if len(problems) > 0 {
		return "It " + words.List(problems) + "."
	}
	if percent, _ := c.busy(); percent != nil {
		return "It has CPU to spare."
	}
	return ""
}

var closures = map[report.NodeClosure]string{
	report.NodeNotReady:  "it is not Ready",
	report.NodeCordoned:  "it is cordoned",
	report.NodeAtMaxPods: "it has as many pods as it allows",
}

func (c *nodeCase) roomSentence() string {
	v := &c.view
	closed := ""
	if v.Closed != "" {
		closed = "It takes no new pod, because " + closures[v.Closed] + "."
	}
	if v.Requested == nil {
		return closed
	}
	requests := "Requests"
	switch {
	case v.Basis[report.NodeRequestedField] == report.Assumed:
		requests = "The requests of the input's pods"
	case v.Usage == nil:
		requests = "Requests on " + c.subject()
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
	return taken + "; the largest that still fits is " + c.figure(v.Free, report.NodeFreeField) + "."
}

func (c *nodeCase) isOverBudget() bool { return slices.Contains(c.view.Findings, report.OverBudget) }

func (c *nodeCase) budgetSentence() string {
	switch v := &c.view; {
	case v.Budget == nil || c.isOverBudget():
		return ""
	case v.Requested == nil:
		return "Whether it is within the budget is unknown."
	default:
		return fmt.Sprintf("At %s, they are within the budget of %s.", cpu.Format(*v.Requested), cpu.Format(*v.Budget))
	}
}

func nodesWhere(cases []*nodeCase, keep func(*nodeCase) bool) []*nodeCase {
	return slices.DeleteFunc(slices.Clone(cases), func(c *nodeCase) bool { return !keep(c) })
}

func nodesUseSentence(cases []*nodeCase) string {
	measured := nodesWhere(cases, func(c *nodeCase) bool { return c.view.Usage != nil })
	if len(measured) == 0 {
		return fmt.Sprintf("The CPU use of these %d nodes is unknown.", len(cases))
	}
	var use, allocatable int64
	sized := true
	for _, c := range measured {
		use = min(use+*c.view.Usage, snapshot.MaxFigure)
		allocatable = min(allocatable+valueOr(c.view.Allocatable, 0), snapshot.MaxFigure)
		sized = sized && c.view.Allocatable != nil
	}
	sentence := fmt.Sprintf("%d nodes use %s", len(cases), cpu.Format(use))
	if len(measured) < len(cases) {
		sentence = fmt.Sprintf("Of %d nodes, the %d with a sample %s %s", len(cases), len(measured), words.Pick(len(measured), "uses", "use"), cpu.Format(use))
	}
	if share := cpu.Percent(&use, &allocatable); sized && share != nil {
		sentence += ", " + words.Percent(*share) + " of allocatable"
	}
	return sentence + "."
}

func nodesVerdict(cases []*nodeCase) string {
	if troubled := len(nodesWhere(cases, func(c *nodeCase) bool { return alarming(c.view.Severity) })); troubled > 0 {
		return words.Count(troubled, "node") + words.Pick(troubled, " needs", " need") + " attention."
	}
	switch judged := nodesWhere(cases, func(c *nodeCase) bool { percent, _ := c.busy(); return percent != nil }); len(judged) {
	case 0:
		return ""
	case len(cases):
		return "All have CPU to spare."
	}
	return "Nothing is wrong in what could be read."
}

func nodesRoomSentence(cases []*nodeCase) string {
	var best *nodeCase
	for _, c := range cases {
		switch {
		case c.view.Closed != "":
		case c.view.Free == nil:
			return "" // the best of some nodes would pass for the best of all
		case best == nil || *c.view.Free > *best.view.Free:
			best = c
		}
	}
	if best == nil || *best.view.Free == 0 {
		return "None has room for a new pod with a CPU request."
	}
	sentence := "The largest request that still fits is " + best.figure(best.view.Free, report.NodeFreeField)
	if best.Name != "" {
		sentence += ", on " + best.Name
	}
	if len(best.view.Taints) > 0 {
		sentence += ", for a pod that tolerates " + words.List(best.view.Taints)
	}
	return sentence + "."
}

func nodesBudgetSentence(cases []*nodeCase) string {
	budget := cases[0].view.Budget
	if budget == nil {
		return ""
	}
	over := len(nodesWhere(cases, (*nodeCase).isOverBudget))
	unknown := len(nodesWhere(cases, func(c *nodeCase) bool { return c.view.Requested == nil && !c.isOverBudget() }))
	var sentences []string
	if over > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s over the budget of %s.", words.Count(over, "node"), words.Pick(over, "is", "are"), cpu.Format(*budget)))
	}
	if unknown > 0 {
		sentences = append(sentences, "The budget could not be checked on "+words.Count(unknown, "node")+".")
	}
	if len(sentences) == 0 {
		return "Each is within the budget of " + cpu.Format(*budget) + "."
	}
	return words.Sentences(sentences...)
}
