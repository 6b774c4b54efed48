package diagnose

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// addBacktests replays each HPA's past, and runs it again for --what-if or --tune.
func addBacktests(r *report.Report, survey *check.Survey, options Options) error {
	var backtests []*whatif.Backtest
	for _, t := range survey.Timelines {
		if t.HPA == nil {
			continue
		}
		cluster, view := survey.Cluster, &r.Backtests[len(backtests)]
		b := whatif.BacktestOf(cluster, whatif.SceneOfHPA(cluster, t.HPA.HPA), t.HPA)
		narrate.AddReplay(view, b)
		if backtests = append(backtests, b); options.WhatIf != nil {
			if err := addChanged(view, b, options); err != nil {
				return err
			}
		}
	}
	if options.Tune {
		return addTuning(r, survey, backtests, options)
	}
	return nil
}

func addChanged(view *report.Backtest, b *whatif.Backtest, options Options) (err error) {
	var changed *whatif.Rerun
	change := *options.WhatIf
	if change.Container = options.Container; b.Obstacle == whatif.NoObstacle {
		changed, err = b.Try(change)
	}
	if err == nil {
		narrate.AddChanged(view, b, changed, change)
	}
	return err
}

func addTuning(r *report.Report, survey *check.Survey, backtests []*whatif.Backtest, options Options) error {
	cluster := survey.Cluster
	if len(survey.Workloads) > 1 || len(survey.Timelines) > 1 || len(survey.Workloads) == 0 && len(survey.HPAs) > 1 {
		return errors.New("--tune is for one HPA or one workload; name it")
	}
	if len(backtests) == 0 && len(survey.Timelines) == 1 {
		t := survey.Timelines[0]
		own := slices.DeleteFunc(slices.Clone(cluster.Facts.Pods), func(p *snapshot.Pod) bool { return !t.Includes(p) })
		if t.Kind == snapshot.PodKind.Kind && len(own) > 0 && own[0].Workload() != nil {
			return fmt.Errorf("--tune needs all of the workload's pods; name %s", own[0].Workload().TypeName())
		}
		if past := cluster.Unscaled(t.Timeline, options.past()); past != nil {
			scene := whatif.SceneOf(cluster, snapshot.Object{Namespace: t.Namespace, Ref: t.Ref}, own)
			backtests = append(backtests, whatif.BacktestOf(cluster, scene, past))
			r.Backtests = append(r.Backtests, narrate.Unscaled(past))
		}
	}
	if len(backtests) == 0 {
		r.Answer = slices.Insert(r.Answer, 0, narrate.NothingToTune)
		return nil
	}
	tuning := advise.New(cluster, options.Connection).Tune(backtests[0], options.Container, func(tried int) {
		if options.Progress != nil {
			options.Progress(fmt.Sprintf("Backtesting other settings: %d so far", tried))
		}
	})
	narrate.AddTuning(&r.Backtests[0], tuning, cluster.Facts.GapAbout(snapshot.TopicHPAs) != nil)
	r.Answer = append(slices.Clone(r.Backtests[0].Answer), r.Answer...)
	return nil
}
