package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/backtest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// clearlyLonger is the factor by which the time of a shortage has to grow in a backtest, for the change to be blamed
// for a shortage that today's settings have too.
const clearlyLonger = 1.5

// addBacktests runs the history of each changed workload with and without the change. It reads one history at a time,
// and keeps it only for --save.
func (c *comparison) addBacktests(ctx context.Context, r *runner.Runner) error {
	live, req := c.today.Facts.Snapshot, c.analyzer.Request
	if err := runner.ValidateWindow(req, live); err != nil {
		return err
	}
	saved := live.History
	running := slicex.Filter(c.outcomes, func(o *outcome) bool { return !o.isNew && o.today.Spec() != nil })
	// The first workload decides which Prometheus is used, so it should be one that has pods.
	slices.SortStableFunc(running, func(x, y *outcome) int { return len(y.today.Own) - len(x.today.Own) })
	for i, o := range running {
		r.Printer.Progress.Show(fmt.Sprintf("Backtesting workload %d of %d", i+1, len(running)))
		read := runner.CollectHistories(live, req.Window,
			r.Source.Histories(ctx, req, live, []snapshot.Object{o.today.Object}))
		if err := ctx.Err(); err != nil {
			return err
		}
		if read != nil && req.SavePath != "" {
			appendHistory(live, read)
		}
		history := cmp.Or(read, historyIn(saved, o.object))
		if history != nil {
			c.addBacktest(o, history)
		} else if live.GapAbout(snapshot.TopicHistory) == nil {
			c.addHistoryGap(o, "the base has no history of it", "Save one with --since.")
		}
	}
	return nil
}

// historyIn returns the part of a saved history that is about one workload, or nil. The saved history may be nil.
func historyIn(saved *snapshot.History, workload kube.ObjectRef) *snapshot.History {
	if saved == nil {
		return nil
	}
	history := *saved
	history.Subjects = slicex.Filter(saved.Subjects, func(s snapshot.Subject) bool { return s.ID() == workload })
	if len(history.Subjects) == 0 {
		return nil
	}
	return &history
}

// appendHistory adds the history of further workloads to that of the snapshot.
func appendHistory(live *snapshot.Snapshot, read *snapshot.History) {
	live.History = cmp.Or(live.History, &snapshot.History{From: read.From, To: read.To})
	live.History.Step = max(live.History.Step, read.Step)
	live.History.Subjects = append(live.History.Subjects, read.Subjects...)
}

func (c *comparison) addHistoryGap(o *outcome, why, next string) {
	what := "what the change would have done to " + o.object.Title()
	c.historyGaps = append(c.historyGaps, report.Gap{What: what, Why: why, Next: next})
}

// addBacktest adds a workload's backtest to its outcome, with the shortages that the change brings.
func (c *comparison) addBacktest(o *outcome, history *snapshot.History) {
	asked := c.analyzer.TimelineOptions()
	past, err := backtest.Compare(o.sim, history, asked)
	if err != nil {
		c.addHistoryGap(o, err.Error(), "")
		return
	}
	gaps := narrate.Gaps{Facts: snapshot.NewIndex(&snapshot.Snapshot{History: history})}
	gaps.AddHistory([]check.Timeline{{Subject: past.Timeline}}, asked)
	c.historyGaps = append(c.historyGaps, gaps.List...)
	recorded := past.Timeline
	past.Timeline = nil // The timeline holds all readings, and there may be hundreds of workloads.
	if past.Contradicted {
		return
	}
	o.past = past
	if atMax := past.Changed.AtMax; atMax != nil {
		today := ptr.Deref(past.Today.AtMax, timeline.TimeAtMax{}).Shortage
		f := &check.Finding{Check: check.HPAAtMax, Figures: pastAtMax{*atMax, today.When.Seconds}}
		c.bringShortage(o, f, atMax.Shortage, today)
	}
	for _, throttled := range recorded.Throttled {
		if check.IsSevere(throttled.Shortage) && throttled.Limit >= ptr.Deref(throttled.LimitNow, 0) {
			c.bringThrottling(o, &check.Finding{
				Check: check.Throttled, Severity: report.Warning, Container: throttled.Container, Past: true,
				When: &throttled.When, Figures: check.PastThrottling{TimeThrottled: throttled},
			})
		}
	}
	containers := o.containerChanges()
	for _, near := range past.Changed.NearLimit {
		var today timeline.Shortage
		for _, was := range past.Today.NearLimit {
			if containers.NameAfter(was.Container) == near.Container {
				today = was.Shortage
			}
		}
		figures := pastNearLimit{near, today.When.Seconds}
		f := &check.Finding{Check: check.NearLimit, Container: near.Container, Figures: figures}
		c.bringShortage(o, f, near.Shortage, today)
	}
}

// bringShortage adds a finding for a shortage of the backtest, if that is severe and clearly longer than with today's
// settings. It replaces the same finding at the present load, which says less.
func (c *comparison) bringShortage(o *outcome, f *check.Finding, changed, today timeline.Shortage) {
	if !check.IsSevere(changed) || changed.When.Seconds < clearlyLonger*today.When.Seconds {
		return
	}
	if today.When.Seconds > 0 && check.IsSevere(today) && !slices.Contains(o.worsened, f.Check.ID) {
		o.worsened = append(o.worsened, f.Check.ID)
	}
	f.Severity, f.Past, f.When = report.Warning, true, &changed.When
	isOther := func(present *check.Finding) bool { return present.Check != f.Check || present.Container != f.Container }
	o.brought, o.ignored = o.brought.Where(isOther), o.ignored.Where(isOther)
	o.lost = slicex.Filter(o.lost, func(id report.FindingID) bool { return id != f.Check.ID })
	c.bring(o, f)
}
