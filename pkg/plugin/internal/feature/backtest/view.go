package backtest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// View draws the answer of --tune, or of a --what-if that has backtests. For any other report, it draws nothing and
// returns false.
func View(textPage *text.Page, r *report.Report) (drawn bool) {
	p := page{textPage}
	switch {
	case tuningIn(r) != nil:
		p.drawTuning(r)
	case r.WhatIf != nil && len(r.Backtests) > 0:
		p.WhatIf(r, func(o *report.Outcome, answer ...string) bool { return p.drawOutcome(r, o, answer) })
	default:
		return false
	}
	return true
}

// page adds the methods that draw backtests to a text page.
type page struct{ *text.Page }

// drawOutcome draws a workload's backtest if it has one, and otherwise the effect of the change at the present load. It
// reports whether it drew any figures for the present load, whose assumptions the page then has to state.
func (p page) drawOutcome(r *report.Report, o *report.Outcome, answer []string) (assumes bool) {
	i := slices.IndexFunc(r.Backtests, func(b report.Backtest) bool { return b.Workload == o.Object })
	if i < 0 {
		return p.Outcome(o, answer...)
	}
	b := &r.Backtests[i]
	if b.Changed == nil {
		return p.Outcome(o, slices.Concat(answer, b.Answer)...)
	}
	p.drawChanged(b, o, answer)
	if p.Wide {
		p.States(o)
	}
	return p.Wide
}

// drawChanged draws the run for --what-if below what really happened. o is the outcome of the same change at the
// present load, and answer is the text for that outcome.
func (p page) drawChanged(b *report.Backtest, o *report.Outcome, answer []string) {
	if o.Brief == "" {
		p.Opening(slices.Concat(answer, b.Answer))
	} else {
		p.Opening(append(slices.Clone(b.Answer), o.Brief))
	}
	a := p.Axis(b.From, b.To, b.SliceSeconds)
	was := text.ReplicasChart(a, "REPLICAS, as they were", &b.Actual, b.MaxReplicas)
	is := text.ReplicasChart(a, "REPLICAS, with the change", b.Changed, b.Changed.With.MaxReplicas)
	was.Top, is.Top = is.Height(), was.Height()
	p.Block()
	p.Chart(was)
	p.Chart(is)
	p.TimeLabels(a)
	p.drawRuns(b, []namedRun{{"ACTUAL", &b.Actual}, {"REPLAYED", b.Replayed}, {"CHANGED", b.Changed}}, false)
	p.Steps("", b.Notes)
	if p.Wide {
		p.Scalings(b.Changed.Scalings, a)
	}
}

// tuningIn returns the backtest that holds the outcome of --tune, or nil if the report has none.
func tuningIn(r *report.Report) *report.Backtest {
	if len(r.Backtests) == 1 && r.Backtests[0].Verdict != "" {
		return &r.Backtests[0]
	}
	return nil
}

func (p page) drawTuning(r *report.Report) {
	b := tuningIn(r)
	p.Opening(b.Answer)
	switch {
	case b.Today != nil:
		runs := []namedRun{{"ACTUAL", &b.Actual}, {"TODAY'S", b.Today}}
		for i, c := range b.Candidates {
			runs = append(runs, namedRun{strings.ToUpper(string(c.Goal)), &b.Candidates[i].Run})
		}
		p.drawRuns(b, runs, true)
	case b.Replayed != nil:
		p.drawRuns(b, []namedRun{{"ACTUAL", &b.Actual}, {"REPLAYED", b.Replayed}}, false)
	}
	for i := range b.Candidates {
		p.drawCandidate(&b.Candidates[i], i == 0)
	}
	p.Steps("", b.Notes)
	if p.Wide {
		p.Findings(r.Findings, false)
	} else {
		alarms := slicex.Filter(r.Findings, func(f report.Finding) bool { return f.Severity.Alarming() })
		p.Omit(len(alarms), "warning")
	}
	p.Closing(r)
}

// drawCandidate draws a candidate's settings and steps. If inAnswer is true, it leaves out the summary and the risks,
// which the answer has given already.
func (p page) drawCandidate(c *report.Candidate, inAnswer bool) {
	p.Block()
	flags := "--what-if " + c.Settings + words.If(c.Container != "", " -c "+c.Container)
	p.Paragraph(text.Styled(string(c.Goal), text.Bold), text.LabelWidth, text.Styled(flags, text.Bold))
	if caveat := words.Sentences(words.If(!inAnswer, c.Summary+" "+c.Risks), c.Caveat); caveat != "" {
		p.Paragraph(text.Cell{}, text.LabelWidth, text.Plain(caveat))
	}
	for i, step := range c.Advice {
		p.Step(words.If(len(c.Advice) > 1, fmt.Sprintf("%d. ", i+1)), step)
	}
}

// namedRun is a run with the heading of its column in the table.
type namedRun struct {
	name string
	*report.Run
}

// drawRuns draws a table with a column for each run. It leaves out any row for which no run has a figure.
func (p page) drawRuns(b *report.Backtest, runs []namedRun, withSettings bool) {
	t := text.NewTable(text.Left(""))
	for _, run := range runs {
		t.Columns = append(t.Columns, text.Right(run.name))
	}
	row := func(name string, figure func(*report.Run) string) {
		text.AddComparisonRow(t, name, runs, func(run namedRun) text.Cell { return text.Plain(figure(run.Run)) })
	}
	scales := b.MaxReplicas > 0
	setting := func(name string, shown bool, value func(*report.RunSettings) string) {
		row(name, func(run *report.Run) string {
			if run.With == nil || !shown || !withSettings {
				return ""
			}
			return value(run.With)
		})
	}
	size := func(millicores float64) string {
		return cmp.Or(words.If(millicores > 0, cpu.Format(millicores)), text.None)
	}
	setting("request", true, func(s *report.RunSettings) string { return size(s.Request) })
	setting("limit", !scales, func(s *report.RunSettings) string { return size(s.Limit) })
	setting("target", scales, func(s *report.RunSettings) string { return b.Unit.Format(s.Target) })
	setting("minimum-maximum", scales, func(s *report.RunSettings) string {
		return fmt.Sprintf("%d-%d", s.MinReplicas, s.MaxReplicas)
	})
	setting("windows up/down, seconds", scales, func(s *report.RunSettings) string {
		return words.Number(s.UpWindow) + "/" + words.Number(s.DownWindow)
	})
	row("mean replicas", func(r *report.Run) string { return fmt.Sprintf("%.1f", r.MeanReplicas) })
	row("peak replicas", func(r *report.Run) string { return words.If(scales, fmt.Sprint(r.PeakReplicas)) })
	row("requested core-hours", func(r *report.Run) string { return optional(r.RequestedCoreHours, coreHours) })
	row("scalings", func(r *report.Run) string { return words.If(scales, fmt.Sprint(len(r.Scalings))) })
	row("at the maximum", func(r *report.Run) string { return words.If(scales, words.Seconds(r.SecondsAtMax)) })
	row("above the request", func(r *report.Run) string { return optional(r.SecondsAboveRequest, words.Seconds) })
	row("near the limit", func(r *report.Run) string { return optional(r.SecondsNearLimit, words.Seconds) })
	row("headroom to the request", func(r *report.Run) string { return optional(r.HeadroomToRequest, words.Headroom) })
	row("headroom to the limit", func(r *report.Run) string { return optional(r.HeadroomToLimit, words.Headroom) })
	p.Table(t)
	p.Note("Headroom is how far the busiest pod's usage could rise, 99% of the time.")
}

func optional(figure *float64, format func(float64) string) string {
	if figure == nil {
		return text.None
	}
	return format(*figure)
}

func coreHours(hours float64) string {
	if hours < 100 {
		return strconv.FormatFloat(hours, 'g', 3, 64)
	}
	return fmt.Sprintf("%.0f", hours)
}
