package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// maxMoves limits the scaling steps that are listed, so that a slow scaling policy takes only a line or two.
const maxMoves = 8

// AfterChange returns the report as it would be after the what-if's change, or r itself if there is no what-if. It is
// for the views that print only rows or lines, and so cannot show both states.
func AfterChange(r *report.Report) *report.Report {
	if w := r.WhatIf; w != nil {
		return &report.Report{Answer: w.Answer, Pods: w.Pods, HPAs: w.HPAs}
	}
	return r
}

// OutcomeView adds the answer and the outcome for one workload of a what-if. It returns true if what it added depends
// on the what-if's assumptions, which are then printed.
type OutcomeView func(o *report.Outcome, answer ...string) (assumes bool)

// WhatIf adds the outcome for each workload, and then the workloads that were skipped.
func (p *Page) WhatIf(r *report.Report, addOutcome OutcomeView) {
	w := r.WhatIf
	var assumes bool
	for i := range w.Outcomes {
		if addOutcome(&w.Outcomes[i], w.Answer[i]) {
			assumes = true
		}
	}
	skipped := NewTable(Left("SKIPPED"), Left("WHY"))
	for _, s := range w.Skipped {
		skipped.Add(Plain(s.Object.Title()), Plain(s.Why))
	}
	if len(w.Skipped) > 0 {
		p.Add(skipped)
	}
	if assumes {
		p.Steps([]report.Step{{Title: "Assumes", Text: words.Sentences(w.Assumptions...)}})
	}
	if p.Wide {
		p.Findings(w.Findings, len(w.Outcomes) > 1)
	}
	p.Closing(r)
}

// Outcome is the default OutcomeView. It adds the answer and the table of states.
func (p *Page) Outcome(o *report.Outcome, answer ...string) (assumes bool) {
	p.Opening(answer)
	p.States(o)
	return true
}

// States adds the table of a workload before a change, just after it, and once its HPA has converged.
func (p *Page) States(o *report.Outcome) {
	states := []report.State{o.Before, o.After}
	if o.Converged != nil && len(o.Moves) > 0 {
		states = append(states, *o.Converged)
	}
	t := NewTable(Left(""), Right("NOW"), Right("JUST AFTER"), Right("ONCE SCALED").When(len(states) == 3))
	row := func(name string, figure func(report.State) Cell) { AddComparisonRow(t, name, states, figure) }
	AddReplicaRows(t, states)
	row("request", func(s report.State) Cell { return Amount(s.Request, None) })
	row("limit", func(s report.State) Cell { return Amount(s.Limit, None) })
	row("HPA target", func(s report.State) Cell { return Amount(s.HPATarget, None) })
	row("usage of a pod", func(s report.State) Cell { return Amount(s.Usage, None) })
	row("  times the HPA target", func(s report.State) Cell { return ofTarget(s.PercentOf.HPATarget, None) })
	row("  of the request", func(s report.State) Cell { return Percent(s.PercentOf.Request, None) })
	row("  of the limit", func(s report.State) Cell { return Percent(s.PercentOf.Limit, None) })
	row("  of one core", func(s report.State) Cell { return Percent(s.PercentOf.Core, None) })
	row("  of the node", func(s report.State) Cell { return Percent(s.PercentOf.NodeCapacity, None) })
	row("HPA reading/target", func(s report.State) Cell { return Plain(cmp.Or(s.Reading, None)) })
	row("requested in all", func(s report.State) Cell { return Amount(s.TotalRequested, None) })
	p.Add(t)

	p.Steps(StepsWithText([]report.Step{
		{Title: "Steps", Text: DescribeMoves(o.Moves)},
		{Title: "Would cause", Text: IDList(o.Gained)},
		{Title: "Would end", Text: IDList(o.Lost)},
		{Title: "May remain", Text: IDList(o.Undecided)},
		{Title: "Fit", Text: o.Fit},
	}))
}

// AddReplicaRows adds the replica count of each state to a table, and how many of those replicas can be created.
func AddReplicaRows(t *Table, states []report.State) {
	AddComparisonRow(t, "replicas", states, func(s report.State) Cell { return Plain(fmt.Sprint(s.Replicas)) })
	AddComparisonRow(t, "  that can be created", states, func(s report.State) Cell {
		if s.Admitted == nil {
			return Plain(None)
		}
		return Plain(fmt.Sprint(*s.Admitted))
	})
}

// StepsWithText leaves out the steps that have only a title.
func StepsWithText(steps []report.Step) []report.Step {
	return slicex.Filter(steps, func(step report.Step) bool { return step.Text != "" })
}

// IDList returns the ids of findings, separated by commas.
func IDList(ids []report.FindingID) string {
	return strings.Join(slicex.Map(ids, func(id report.FindingID) string { return string(id) }), ", ")
}

// DescribeMoves lists the scaling steps in words. Of a long list it keeps the first steps and the last step.
func DescribeMoves(all []report.Move) string {
	var steps []string
	for i, move := range all {
		switch {
		case i == maxMoves-1 && len(all) > maxMoves:
			steps = append(steps, "...")
		case i >= maxMoves && i < len(all)-1:
		case move.AfterSeconds == 0:
			steps = append(steps, fmt.Sprintf("%d at once", move.Replicas))
		default:
			steps = append(steps, fmt.Sprintf("%d after %s", move.Replicas, words.Seconds(move.AfterSeconds)))
		}
	}
	return strings.Join(steps, ", ")
}
