package analysis

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// addBacktests replays each HPA's past, and runs it again for --what-if or --tune.
func (a analysis) addBacktests(r *report.Report) error {
	var backtests []*whatif.Backtest
	for _, t := range a.Timelines {
		if t.HPA == nil {
			continue
		}
		b, view := a.advisor.Backtest(t.HPA), &r.Backtests[len(backtests)]
		narrate.AddReplay(view, b)
		backtests = append(backtests, b)
		isThis := func(s report.Skipped) bool { return s.Object == view.Workload }
		if r.WhatIf != nil && !slices.ContainsFunc(r.WhatIf.Skipped, isThis) {
			if err := a.addChanged(view, b); err != nil {
				return err
			}
		}
	}
	if a.Tune {
		return a.addTuning(r, backtests)
	}
	return nil
}

func (a analysis) addChanged(view *report.Backtest, b *whatif.Backtest) (err error) {
	var changed *whatif.Rerun
	change := *a.WhatIf
	if change.Container = a.Container; b.Obstacle == whatif.NoObstacle {
		changed, err = b.Try(change)
	}
	if err == nil {
		narrate.AddChanged(view, b, changed, change)
	}
	return err
}

func (a analysis) addTuning(r *report.Report, backtests []*whatif.Backtest) error {
	if len(a.Workloads) > 1 || len(a.Timelines) > 1 || len(a.Workloads) == 0 && len(a.HPAs) > 1 {
		return errors.New("--tune is for one HPA or one workload; name it")
	}
	if len(backtests) == 0 && len(a.Timelines) == 1 {
		t := a.Timelines[0]
		own := t.Among(a.Cluster.Facts.Pods)
		switch {
		case len(own) == 0:
		case a.Cluster.Scaling(own[0]) != nil:
			return fmt.Errorf("--tune needs all that the HPA scales; name hpa/%s", a.Cluster.Scaling(own[0]).Name)
		case t.Kind == snapshot.PodKind.Kind && own[0].Workload() != nil:
			return fmt.Errorf("--tune needs all of the workload's pods; name %s", own[0].Workload().TypeName())
		}
		if past := a.Cluster.Unscaled(t.Timeline, a.past()); past != nil {
			scene := whatif.SceneOf(a.Cluster, t.Object, own)
			backtests = append(backtests, whatif.BacktestOf(a.Cluster, scene, past))
			r.Backtests = append(r.Backtests, narrate.Unscaled(past))
		}
	}
	if len(backtests) == 0 {
		r.Answer = slices.Insert(r.Answer, 0, narrate.NothingToTune)
		return nil
	}
	tuning := a.advisor.Tune(backtests[0], a.Container, func(tried int) {
		if a.Progress != nil {
			a.Progress(fmt.Sprintf("Backtesting other settings: %d so far", tried))
		}
	})
	narrate.AddTuning(&r.Backtests[0], tuning, a.Cluster.Facts.GapAbout(snapshot.TopicHPAs) != nil)
	r.Answer = append(slices.Clone(r.Backtests[0].Answer), r.Answer...)
	return nil
}
