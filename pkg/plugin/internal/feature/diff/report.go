package diff

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/cluster"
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
	view.Before.Headroom = headroomOf(o.sim.Before, o.todaysReach)
	switch {
	case o.isNew:
		view.Before, view.After = report.State{}, *cmp.Or(view.Converged, &view.After)
		view.Converged, view.Moves, view.Undecided = nil, nil, nil
	case o.isStuck():
		view.Converged, view.Moves, view.Undecided = nil, nil, nil
	case o.isPredicted():
		view.Converged = new(*cmp.Or(view.Converged, &view.After))
		view.Converged.Headroom = headroomOf(o.sim.Last(), o.reach)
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
		Worsened: o.brought.Where(func(f *check.Finding) bool { return !isNew(f) }).IDs(), Assumptions: assumptions(o),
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

// gaps returns what could not be read, as far as it matters to the answer.
func (c *comparison) gaps() []report.Gap {
	gaps := narrate.Gaps{Facts: c.today.Facts, List: []report.Gap{}}
	if len(c.skipped) > 0 {
		gaps.AddSourceGaps(snapshot.TopicWorkloads)
		gaps.AddSourceGaps(snapshot.TopicHPAs)
		c.addPartialBaseGaps(&gaps)
	}
	if len(c.outcomes)+len(c.policies) > 0 {
		gaps.AddSourceGaps(snapshot.TopicNamespacePolicy)
	}
	lacksUsage := func(o *outcome) bool { return o.runsNow() && o.sim.Before.MeanUsage("") == nil }
	if slices.ContainsFunc(c.outcomes, lacksUsage) && !gaps.AddSourceGaps(snapshot.TopicUsage) {
		gaps.Add("CPU usage", "some workloads' pods have no sample",
			words.If(c.today.Facts.Source != snapshot.ClusterSource,
				`Add the output of "kubectl get pods,podmetrics -o yaml" to the base.`))
	}
	if slices.ContainsFunc(c.outcomes, func(o *outcome) bool { return o.later.HPA != nil }) {
		gaps.AddSourceGaps(snapshot.TopicHPAInput)
	}
	var scalers []string
	for _, scaler := range c.files.ScaledObjects {
		if len(externalTriggers(scaler)) > 0 {
			scalers = append(scalers, scaler.Name)
		}
	}
	if len(scalers) > 0 {
		gaps.Add("whether a threshold of "+words.Pick(len(scalers), "ScaledObject ", "ScaledObjects ")+
			words.List(scalers)+" changes", "only the settings of cpu and memory triggers are read", "")
	}
	if c.analyzer.Window.IsSet() && len(c.outcomes) > 0 {
		gaps.AddSourceGaps(snapshot.TopicHistory)
	}
	for _, gap := range c.historyGaps {
		gaps.Add(gap.What, gap.Why, gap.Next)
	}
	return gaps.List
}

// addPartialBaseGaps adds a gap for each namespace whose HPAs were not all read, although no read failed. That happens
// only in a base that was saved for another question, or for other namespaces.
func (c *comparison) addPartialBaseGaps(gaps *narrate.Gaps) {
	live := c.today.Facts
	if live.GapAbout(snapshot.TopicWorkloads) != nil || live.GapAbout(snapshot.TopicHPAs) != nil {
		return
	}
	for _, s := range c.skipped {
		isWhole := live.Covering(snapshot.List{Of: snapshot.ListedHPAs, Namespace: s.Object.Namespace}) != nil
		if !isWhole && s.Object.Kind != snapshot.PodKind.Kind {
			gaps.Add("what runs in namespace "+s.Object.Namespace, "the base does not have all of it",
				"Save one that has: kubectl cpuwhy pod -n NAMESPACE --save FILE")
		}
	}
}

// nothingCompared returns an error unless some object of the files could be compared with what runs. Files with only
// new workloads pass if something else runs in their namespace, since an empty namespace suggests a wrong -n or
// --context.
func (c *comparison) nothingCompared() error {
	live := c.today.Facts
	isCompared := func(o *outcome) bool { return !o.isNew || len(live.PodsIn(o.object.Namespace)) > 0 }
	hasPods := func(key snapshot.Key) bool { return len(live.PodsIn(key.Namespace)) > 0 }
	policies := slices.Concat(slicex.Map(c.files.Quotas, quotaKey), slicex.Map(c.files.LimitRanges, limitRangeKey))
	switch {
	case len(c.unchanged) > 0, slices.ContainsFunc(c.outcomes, isCompared):
		return nil
	case len(c.skipped) > 0:
		return fmt.Errorf("nothing could be compared. %s: %s", c.skipped[0].Object.Title(), c.skipped[0].Why)
	case slices.ContainsFunc(policies, hasPods):
		return nil
	}
	namespaces := slicex.Map(queriesFor(c.files.Snapshot), func(q cluster.NamespaceQuery) string { return q.Namespace })
	if len(namespaces) == 0 {
		return errors.New("nothing could be compared: the files have no workload, autoscaler, quota or LimitRange")
	}
	return fmt.Errorf(`nothing could be compared, because no pod runs in namespace %s. Check -n and --context; `+
		`"kubectl cpuwhy pod -f" checks manifests on their own`, words.List(namespaces))
}

// unchecked returns the error for --fail-on if the change could not be judged against any load, or against none of the
// time that the user asked about.
func (c *comparison) unchecked() error {
	running := slicex.Filter(c.outcomes, (*outcome).runsNow)
	isBacktested := func(o *outcome) bool { return o.past != nil }
	switch {
	case len(running) == 0:
		return c.nothingCompared()
	case c.analyzer.Window.IsSet() && !slices.ContainsFunc(running, isBacktested):
		return errors.New("--fail-on could not check any of the time that you asked about; the gaps say why")
	case !slices.ContainsFunc(running, (*outcome).isJudgedOnLoad):
		return errors.New("--fail-on could not check the change against any load; the answer says why")
	}
	return nil
}
