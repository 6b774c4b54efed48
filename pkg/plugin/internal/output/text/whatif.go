package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// maxMoves keeps a slow rate limit's steps to a line or two.
const maxMoves = 8

// asChanged is for the views that are only lines or rows: with a what-if, they show how things would be.
func asChanged(r *report.Report) *report.Report {
	if w := r.WhatIf; w != nil {
		return &report.Report{Answer: w.Answer, Pods: w.Pods, HPAs: w.HPAs}
	}
	return r
}

func (p *page) whatIf(r *report.Report) {
	w := r.WhatIf
	var assumes bool
	for i, o := range w.Outcomes {
		p.block()
		past := &report.Backtest{}
		if j := slices.IndexFunc(r.Backtests, func(b report.Backtest) bool { return b.Workload == o.Object }); j >= 0 {
			past = &r.Backtests[j]
		}
		if past.Changed != nil {
			p.backtest(past, &o, w.Answer[i])
		} else {
			p.opening(append([]string{w.Answer[i]}, past.Answer...))
		}
		if past.Changed == nil || p.Wide {
			p.outcome(&o)
			assumes = true
		}
	}
	skipped := newTable(left("SKIPPED"), left("WHY"))
	for _, s := range w.Skipped {
		skipped.add(text(s.Object.Title()), text(s.Why))
	}
	if len(w.Skipped) > 0 {
		p.table(skipped)
	}
	if assumes {
		p.steps("", []report.Step{{Title: "Assumes", Text: words.Sentences(w.Assumptions...)}})
	}
	if p.Wide {
		p.findings(w.Findings, len(w.Outcomes) > 1)
	}
	p.closing(r)
}

func (p *page) outcome(o *report.Outcome) {
	stages := []report.Stage{o.Now, o.Then}
	if o.Settled != nil && len(o.Moves) > 0 {
		stages = append(stages, *o.Settled)
	}
	t := newTable(left(""), right("NOW"), right("THEN"), right("SETTLED").when(len(stages) == 3))
	row := func(name string, figure func(report.Stage) cell) { compare(t, name, stages, figure) }
	row("replicas", func(s report.Stage) cell { return text(fmt.Sprint(s.Replicas)) })
	row("  that can be made", func(s report.Stage) cell {
		if s.Admitted == nil {
			return text(none)
		}
		return text(fmt.Sprint(*s.Admitted))
	})
	row("request", func(s report.Stage) cell { return amount(s.Request, none) })
	row("limit", func(s report.Stage) cell { return amount(s.Limit, none) })
	row("HPA target", func(s report.Stage) cell { return amount(s.HPATarget, none) })
	row("use of a pod", func(s report.Stage) cell { return amount(s.Usage, none) })
	row("  of the HPA target", func(s report.Stage) cell { return percent(s.PercentOf.HPATarget, none) })
	row("  of the request", func(s report.Stage) cell { return percent(s.PercentOf.Request, none) })
	row("  of the limit", func(s report.Stage) cell { return percent(s.PercentOf.Limit, none) })
	row("  of one core", func(s report.Stage) cell { return percent(s.PercentOf.Core, none) })
	row("  of the node", func(s report.Stage) cell { return percent(s.PercentOf.NodeCapacity, none) })
	row("HPA reading/target", func(s report.Stage) cell { return text(cmp.Or(s.Reading, none)) })
	row("requested in all", func(s report.Stage) cell { return amount(s.TotalRequested, none) })
	p.table(t)

	var notes []report.Step
	note := func(title, text string) {
		if text != "" {
			notes = append(notes, report.Step{Title: title, Text: text})
		}
	}
	ids := func(findings []report.FindingID) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(findings), "[]"), " ", ", ")
	}
	note("Steps", moves(o.Moves))
	note("Gains", ids(o.Gained))
	note("Loses", ids(o.Lost))
	note("Cannot tell", ids(o.Undecided))
	note("Fit", o.Fit)
	p.steps("", notes)
}

func moves(all []report.Move) string {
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
