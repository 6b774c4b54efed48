// Package backtest runs a workload's past again under other settings. It answers --what-if with --since, searches for
// better settings for --tune, and proves advice on an HPA's stabilization windows.
package backtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Extension adds backtests to the answers about pods and HPAs. progress is told how the search of --tune goes.
func Extension(progress func(string)) analysis.Extension {
	return func(a *analysis.Analysis) analysis.Hooks {
		e := &extension{a, progress, map[*timeline.HPAPast]*Backtest{}}
		return analysis.Hooks{Prove: e.prove, Finish: e.addBacktests}
	}
}

type extension struct {
	*analysis.Analysis
	progress func(string)
	replayed map[*timeline.HPAPast]*Backtest
}

// backtestOf returns the backtest of an HPA's past. It replays each past only once.
func (e *extension) backtestOf(past *timeline.HPAPast) *Backtest {
	if e.replayed[past] == nil {
		cluster := e.Survey.Cluster
		e.replayed[past] = BacktestOf(cluster, whatif.WorkloadOfHPA(cluster, past.HPA), past)
	}
	return e.replayed[past]
}

// addBacktests replays each HPA's past, and runs it again for --what-if or --tune.
func (e *extension) addBacktests(r *report.Report) error {
	var backtests []*Backtest
	for _, t := range e.Survey.Timelines {
		if t.Subject.HPA == nil {
			continue
		}
		b, view := e.backtestOf(t.Subject.HPA), &r.Backtests[len(backtests)]
		AddReplay(view, b)
		backtests = append(backtests, b)
		isThis := func(s report.Skipped) bool { return s.Object == view.Workload }
		if r.WhatIf != nil && !slices.ContainsFunc(r.WhatIf.Skipped, isThis) {
			if err := e.addChanged(view, b); err != nil {
				return err
			}
		}
	}
	if e.Recommend {
		return e.addTuning(r, backtests)
	}
	return nil
}

func (e *extension) addChanged(view *report.Backtest, b *Backtest) (err error) {
	var changed *Rerun
	change := *e.WhatIf
	if change.Container = e.Container; b.Obstacle == NoObstacle {
		changed, err = b.Try(change)
	}
	if err == nil {
		AddChanged(view, b, changed, change)
	}
	return err
}

func (e *extension) addTuning(r *report.Report, backtests []*Backtest) error {
	if len(e.Survey.Workloads) > 1 || len(e.Survey.Timelines) > 1 || len(e.Survey.Workloads) == 0 && len(e.Survey.HPAs) > 1 {
		return errors.New("--tune is for one HPA or one workload; name it")
	}
	if len(backtests) == 0 && len(e.Survey.Timelines) == 1 {
		t := e.Survey.Timelines[0]
		own := t.Subject.Among(e.Survey.Cluster.Facts.Pods)
		switch {
		case len(own) == 0:
		case e.Survey.Cluster.HPAScaling(own[0]) != nil:
			return fmt.Errorf("--tune needs all that the HPA scales; name hpa/%s", e.Survey.Cluster.HPAScaling(own[0]).Name)
		case t.Subject.Kind == snapshot.PodKind.Kind && own[0].Workload() != nil:
			return fmt.Errorf("--tune needs all of the workload's pods; name %s", own[0].Workload().TypeName())
		}
		if past := timeline.Unscaled(e.Survey.Cluster, t.Subject, e.Window()); past != nil {
			scene := whatif.WorkloadOf(e.Survey.Cluster, t.Subject.Object, own)
			backtests = append(backtests, BacktestOf(e.Survey.Cluster, scene, past))
			r.Backtests = append(r.Backtests, Unscaled(past))
		}
	}
	if len(backtests) == 0 {
		r.Answer = slices.Insert(r.Answer, 0, NothingToTune)
		return nil
	}
	tuning := tune(e.Advisor, backtests[0], e.Container, func(tried int) {
		e.progress(fmt.Sprintf("Backtesting other settings: %d so far", tried))
	})
	AddTuning(&r.Backtests[0], tuning, e.Survey.Cluster.Facts.GapAbout(snapshot.TopicHPAs) != nil)
	r.Answer = append(slices.Clone(r.Backtests[0].Answer), r.Answer...)
	return nil
}
