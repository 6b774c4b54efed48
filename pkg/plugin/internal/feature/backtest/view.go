package backtest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// View adds the answer of --tune, or of a --what-if that has backtests. For any other report, it adds nothing and
// returns false.
func View(core *view.Page, r *report.Report) (shown bool) {
	p := page{core}
	switch {
	case tuningIn(r) != nil:
		p.addTuning(r)
	case r.WhatIf != nil && len(r.Backtests) > 0:
		p.WhatIf(r, func(o *report.Outcome, answer ...string) bool { return p.addOutcome(r, o, answer) })
	default:
		return false
	}
	return true
}

// page adds the methods that show backtests to a page.
type page struct{ *view.Page }

// addOutcome adds a workload's backtest if it has one, and otherwise the effect of the change at the present load. It
// reports whether it added any figures for the present load, whose assumptions the page then has to state.
func (p page) addOutcome(r *report.Report, o *report.Outcome, answer []string) (assumes bool) {
	i := slices.IndexFunc(r.Backtests, func(b report.Backtest) bool { return b.Workload == o.Object })
	if i < 0 {
		return p.Outcome(o, answer...)
	}
	b := &r.Backtests[i]
	if b.Changed == nil {
		return p.Outcome(o, slices.Concat(answer, b.Answer)...)
	}
	p.addChanged(b, o, answer)
	if p.Wide {
		p.States(o)
	}
	return p.Wide
}

// addChanged adds the run for --what-if below what really happened. o is the outcome of the same change at the
// present load, and answer is the text for that outcome.
func (p page) addChanged(b *report.Backtest, o *report.Outcome, answer []string) {
	if o.Brief == "" {
		p.Opening(slices.Concat(answer, b.Answer))
	} else {
		p.Opening(append(slices.Clone(b.Answer), o.Brief))
	}
	was := view.RunChart("Actual replicas", &b.Actual, b.SliceSeconds, b.MaxReplicas)
	is := view.RunChart("Replicas with the change", b.Changed, b.SliceSeconds, b.Changed.With.MaxReplicas)
	charts := p.NewCharts(b.From, b.To)
	charts.Panels = []*view.Chart{was, is}
	charts.ShareScale()
	p.Add(charts)
	p.addRuns(b, []namedRun{{"ACTUAL", &b.Actual}, {"REPLAYED", b.Replayed}, {"CHANGED", b.Changed}}, false)
	p.Steps(b.Notes)
	if p.Wide {
		p.Scalings(b, b.Changed.Scalings)
	}
}

// tuningIn returns the backtest that holds the outcome of --tune, or nil if the report has none.
func tuningIn(r *report.Report) *report.Backtest {
	if len(r.Backtests) == 1 && r.Backtests[0].Verdict != "" {
		return &r.Backtests[0]
	}
	return nil
}

func (p page) addTuning(r *report.Report) {
	b := tuningIn(r)
	p.Opening(b.Answer)
	switch {
	case b.Today != nil:
		runs := []namedRun{{"ACTUAL", &b.Actual}, {"TODAY'S", b.Today}}
		for i, c := range b.Candidates {
			runs = append(runs, namedRun{strings.ToUpper(string(c.Goal)), &b.Candidates[i].Run})
		}
		p.addRuns(b, runs, true)
	case b.Replayed != nil:
		p.addRuns(b, []namedRun{{"ACTUAL", &b.Actual}, {"REPLAYED", b.Replayed}}, false)
	}
	p.Section("Settings to try")
	for i := range b.Candidates {
		p.addCandidate(&b.Candidates[i], i == 0)
	}
	p.Section("Method")
	p.Steps(b.Notes)
	if p.Wide {
		p.Findings(r.Findings, false)
	} else {
		alarms := slicex.Filter(r.Findings, func(f report.Finding) bool { return f.Severity.Alarming() })
		p.Omit(len(alarms), "warning")
	}
	p.Closing(r)
}

// addCandidate adds a candidate's settings and steps. If inAnswer is true, it leaves out the summary and the risks,
// which the answer has given already.
func (p page) addCandidate(c *report.Candidate, inAnswer bool) {
	p.Break()
	flags := "--what-if " + c.Settings + words.If(c.Container != "", " -c "+c.Container)
	body := []view.Block{view.Paragraph{Cell: view.Styled(flags, view.Bold)}}
	if caveat := words.Sentences(words.If(!inAnswer, c.Summary+" "+c.Risks), c.Caveat); caveat != "" {
		body = append(body, view.Prose(caveat))
	}
	for i, step := range c.Advice {
		body = append(body, view.Step(words.If(len(c.Advice) > 1, fmt.Sprintf("%d. ", i+1)), step)...)
	}
	p.Add(view.Entry{Label: view.Styled(string(c.Goal), view.Bold), Body: body})
}

// namedRun is a run with the heading of its column in the table.
type namedRun struct {
	name string
	*report.Run
}

// addRuns adds a table with a column for each run. It leaves out any row for which no run has a figure.
func (p page) addRuns(b *report.Backtest, runs []namedRun, withSettings bool) {
	t := view.NewTable(view.Left(""))
	for _, run := range runs {
		t.Columns = append(t.Columns, view.Right(run.name))
	}
	row := func(name string, figure func(*report.Run) string) {
		view.AddComparisonRow(t, name, runs, func(run namedRun) view.Cell { return view.Plain(figure(run.Run)) })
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
		return cmp.Or(words.If(millicores > 0, cpu.Format(millicores)), view.None)
	}
	setting("request", true, func(s *report.RunSettings) string { return size(s.Request) })
	setting("limit", !scales, func(s *report.RunSettings) string { return size(s.Limit) })
	setting("target", scales, func(s *report.RunSettings) string { return b.Unit.Format(s.Target) })
	setting("min-max replicas", scales, func(s *report.RunSettings) string {
		return fmt.Sprintf("%d-%d", s.MinReplicas, s.MaxReplicas)
	})
	setting("scale-up/down window (s)", scales, func(s *report.RunSettings) string {
		return words.Number(s.UpWindow) + "/" + words.Number(s.DownWindow)
	})
	row("mean replicas", func(r *report.Run) string { return fmt.Sprintf("%.1f", r.MeanReplicas) })
	row("peak replicas", func(r *report.Run) string { return words.If(scales, fmt.Sprint(r.PeakReplicas)) })
	row("requested core-hours", func(r *report.Run) string { return view.Optional(r.RequestedCoreHours, coreHours) })
	row("times scaled", func(r *report.Run) string { return words.If(scales, fmt.Sprint(len(r.Scalings))) })
	row("time at max replicas", func(r *report.Run) string { return words.If(scales, words.Seconds(r.SecondsAtMax)) })
	row("time above the request", func(r *report.Run) string {
		return view.Optional(r.SecondsAboveRequest, words.Seconds)
	})
	row("time near the limit", func(r *report.Run) string { return view.Optional(r.SecondsNearLimit, words.Seconds) })
	row("headroom to the request", func(r *report.Run) string {
		return view.Optional(r.HeadroomToRequest, words.Headroom)
	})
	row("headroom to the limit", func(r *report.Run) string { return view.Optional(r.HeadroomToLimit, words.Headroom) })
	hasHeadroom := func(run namedRun) bool { return run.HeadroomToRequest != nil || run.HeadroomToLimit != nil }
	t.Note = words.If(slices.ContainsFunc(runs, hasHeadroom),
		"Headroom is how much the busiest pod's p99 usage could grow before it reaches the request or the limit.")
	p.Add(t)
}

func coreHours(hours float64) string {
	if hours < 100 {
		return strconv.FormatFloat(hours, 'g', 3, 64)
	}
	return fmt.Sprintf("%.0f", hours)
}
