package diff

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// report returns the answer, with the worst outcome first.
func (c *comparison) report() *report.Report {
	slices.SortStableFunc(c.outcomes, worstFirst)
	r := report.New(c.today.Facts.CapturedAt)
	r.Prometheus = words.If(c.analyzer.Window.IsSet(), c.today.Facts.Prometheus)
	w := &report.WhatIf{
		Findings: []report.Finding{}, Outcomes: []report.Outcome{}, Answer: []string{}, Assumptions: []string{},
		Skipped: c.skipped,
	}
	r.WhatIf = w
	w.Unchanged = c.unchanged
	for _, namespace := range slices.Sorted(maps.Keys(c.policies)) {
		w.Policy = append(w.Policy, viewsOf(c.policies[namespace].differences)...)
	}
	for _, o := range c.outcomes {
		view := c.outcomeView(o)
		w.Outcomes = append(w.Outcomes, view)
		w.Answer = append(w.Answer, verdict(o, &view))
		w.Findings = append(w.Findings, c.findingViews(o, o.brought)...)
		r.Ignored = append(r.Ignored, c.findingViews(o, o.ignored)...)
		for _, assumption := range view.Assumptions {
			if !slices.Contains(w.Assumptions, assumption) {
				w.Assumptions = append(w.Assumptions, assumption)
			}
		}
		if requested := view.Requested; requested != nil {
			w.Total = cmp.Or(w.Total, &report.Requested{})
			w.Total.Before += requested.Before
			w.Total.After += requested.After
		}
		if o.past != nil {
			r.Backtests = append(r.Backtests, backtestView(o, len(c.outcomes) == 1))
			r.Window = &report.TimeRange{From: o.past.View.From, To: o.past.View.To}
		}
	}
	slices.SortStableFunc(w.Findings, func(x, y report.Finding) int { return check.WorseFirst(x.Severity, y.Severity) })
	r.Answer = c.answer(w)
	r.Gaps = c.gaps()
	narrate.AddInput(r, c.files, c.analyzer.ShownFindings == 0)
	return r
}

// worstFirst orders outcomes by their worst alarm. Then come those that could not be judged, and then the largest
// changes of the requested CPU.
func worstFirst(x, y *outcome) int {
	doubt := func(o *outcome) int {
		if o.isJudgedOnLoad() {
			return 0
		}
		return 1
	}
	size := func(o *outcome) int64 {
		requested := ptr.Deref(o.requested(), report.Requested{})
		return max(requested.After-requested.Before, requested.Before-requested.After)
	}
	return cmp.Or(check.ByAlarm(x.brought, y.brought), doubt(y)-doubt(x), cmp.Compare(size(y), size(x)),
		cmp.Compare(x.object.Title(), y.object.Title()))
}

func (c *comparison) outcomeView(o *outcome) report.Outcome {
	view := narrate.Outcome(o.object, o.sim)
	view.Fits = nil // The requests of other namespaces' pods are not read.
	view.Before.Headroom = headroomOf(o.sim.Before, o.todaysRefusalAtMax)
	switch {
	case o.isNew:
		view.Before, view.After = report.State{}, *cmp.Or(view.Converged, &view.After)
		view.Converged, view.Moves, view.Undecided = nil, nil, nil
	case o.podsAreRefused():
		view.Converged, view.Moves, view.Undecided = nil, nil, nil
	case o.isPredicted():
		view.Converged = new(*cmp.Or(view.Converged, &view.After))
		view.Converged.Headroom = headroomOf(o.sim.Last(), o.refusalAtMax)
	default:
		view.Converged = nil
	}
	isWorsened := func(id report.FindingID) bool { return slices.Contains(o.worsened, id) }
	view.Undecided = slices.DeleteFunc(view.Undecided, isWorsened)
	isNew := func(f *check.Finding) bool { return !isWorsened(f.Check.ID) }
	view.Gained, view.Lost, view.NewAlarms = o.brought.Where(isNew).IDs(), o.lost, nil
	for _, f := range o.brought.Alarms() {
		view.NewAlarms = append(view.NewAlarms, report.Alarm{ID: f.Check.ID, Severity: f.Severity})
	}
	view.WorkloadDiff = report.WorkloadDiff{
		New: o.isNew, Differences: viewsOf(o.differences), Requested: o.requested(),
		Worsened:    o.brought.Where(func(f *check.Finding) bool { return !isNew(f) }).IDs(),
		Assumptions: c.assumptions(o),
	}
	return view
}

// findingViews converts a workload's findings, and points each at the line that brings it.
func (c *comparison) findingViews(o *outcome, findings check.Findings) []report.Finding {
	candidates := slices.Concat(o.differences, ptr.Deref(c.policies[o.object.Namespace], policyChange{}).differences)
	views := narrate.FindingsWithoutFixes(c.files, findings)
	for i, f := range findings {
		if !o.isNew || views[i].Source == nil {
			views[i].Source, views[i].Setting = blame(f, candidates), nil
		}
	}
	return views
}

// backtestView returns the report of a workload's backtest. Only that of a single workload keeps its series.
func backtestView(o *outcome, withSeries bool) report.Backtest {
	view := o.past.View
	if o.past.Doubt != "" {
		view.Answer = []string{"Do not rely on this backtest. " + o.past.Doubt}
	}
	for _, run := range []*report.Run{&view.Actual, view.Replayed, view.Today, view.Changed} {
		if run != nil && !withSeries {
			run.Series = []report.RunPoint{}
		}
	}
	return view
}
