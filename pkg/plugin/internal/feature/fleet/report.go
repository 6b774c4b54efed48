package fleet

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// report returns the report on all workloads. After an interrupt, some of them have no outcome.
func (f *fleet) report(interrupted bool) *report.Report {
	facts := f.cluster.Facts
	r := report.New(facts.CapturedAt)
	r.Prometheus = facts.Prometheus
	if f.store != nil {
		r.Prometheus = f.store.Label
	}
	for _, w := range f.workloads {
		o := cmp.Or(w.outcome, w.notJudged("the run was interrupted first"))
		b := o.View
		b.Group = f.groupOf(w)
		for _, gap := range o.gaps {
			b.Notes = append(b.Notes, report.Step{Title: "Unknown", Text: words.Unknown(gap.What, gap.Why, gap.Next)})
		}
		r.Backtests = append(r.Backtests, b)
	}
	slices.SortFunc(r.Backtests, byRank)
	r.Totals = &report.Totals{
		Sum: sumOf(r.Backtests), GroupBy: f.analyzer.GroupBy, Groups: groupsOf(r.Backtests), Interrupted: interrupted,
	}
	if r.Totals.MeanRequests != nil {
		r.Totals.Nodes = nodeSaving(f.cluster, *r.Totals.MeanRequests)
		r.Window = windowOf(r.Backtests)
	}
	r.Answer = f.answer(r)
	r.Gaps = f.gaps(r)
	return r
}

// windowOf returns the time that the histories of the judged workloads cover together. There must be at least one.
func windowOf(backtests []report.Backtest) *report.TimeRange {
	judged := slicex.Filter(backtests, func(b report.Backtest) bool { return b.Requested != nil })
	from := slicex.Map(judged, func(b report.Backtest) time.Time { return b.From })
	return &report.TimeRange{From: slices.MinFunc(from, time.Time.Compare), To: judged[0].To}
}

// gaps returns what is unknown about the histories, and about anything else that the advice rests on.
func (f *fleet) gaps(r *report.Report) []report.Gap {
	gaps := narrate.Gaps{Facts: f.cluster.Facts, List: []report.Gap{}}
	f.addHistoryGap(&gaps, "the past usage of ", func(b report.Backtest) bool { return b.From.IsZero() })
	f.addHistoryGap(&gaps, "part of the past usage of ", func(b report.Backtest) bool { return b.Requested != nil })
	if r.Totals.MeanRequests == nil {
		return gaps.List
	}
	for _, topic := range []snapshot.Topic{
		snapshot.TopicHistory, snapshot.TopicHPAs, snapshot.TopicHPAInput, snapshot.TopicWorkloads, snapshot.TopicUsage,
		snapshot.TopicNamespacePolicy, snapshot.TopicNodeHeadroom,
	} {
		gaps.AddSourceGaps(topic)
	}
	if slices.ContainsFunc(r.Totals.Groups, func(g report.Group) bool { return g.Name == "" }) {
		gaps.AddSourceGaps(snapshot.TopicNamespaces)
	}
	if r.Totals.Nodes == nil {
		unread := snapshot.Gap{Why: "the size of the nodes is not known", Next: "Pass --node-cpus N."}
		cause := ptr.Deref(f.cluster.Facts.GapAbout(snapshot.TopicNodeSize), unread)
		gaps.Add("the saving in nodes", cause.Why, cause.Next)
	}
	if r.Totals.Changed > 0 && f.analyzer.Connection.MayLeadElsewhere {
		gaps.List = append(gaps.List, narrate.NoCommandsGap)
	}
	return gaps.List
}

// addHistoryGap sums up the gaps of some workloads in one gap, which gives the first of their causes. The notes of each
// workload have its own gaps.
func (f *fleet) addHistoryGap(gaps *narrate.Gaps, what string, selects func(report.Backtest) bool) {
	affected := slicex.Filter(f.workloads, func(w *workload) bool {
		return w.outcome != nil && len(w.outcome.gaps) > 0 && selects(w.outcome.View)
	})
	if len(affected) == 0 {
		return
	}
	first, name := affected[0].outcome.gaps[0], affected[0].ID().Title()
	differs := func(w *workload) bool { return w.outcome.gaps[0].Why != first.Why }
	if slices.ContainsFunc(affected, differs) {
		first.Why = "for " + name + ", " + first.Why
		first.Next = words.Sentences(first.Next, "Name a workload to see its own.")
	}
	if len(affected) > 1 {
		name = words.Count(len(affected), "workload")
	}
	gaps.Add(what+name, first.Why, first.Next)
}
