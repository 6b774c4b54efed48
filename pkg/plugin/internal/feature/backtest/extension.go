// Package backtest runs a workload's recorded load again under other settings. It answers --what-if with --since,
// searches for better settings for --tune, and tests advice on an HPA's stabilization windows.
package backtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Extension adds backtests to the answers about pods and HPAs. It calls progress with a status line as the search of
// --tune goes on.
func Extension(progress func(string)) analysis.Extension {
	return func(a *analysis.Analysis) func(*report.Report) error {
		e := &extension{a, progress, map[*timeline.HPAPast]*backtest{}}
		a.Advisor.Provers = append(a.Advisor.Provers, e.prove)
		return e.addBacktests
	}
}

type extension struct {
	*analysis.Analysis
	progress func(string)
	replayed map[*timeline.HPAPast]*backtest
}

// backtestOf returns the backtest of an HPA's history. It replays each history only once.
func (e *extension) backtestOf(past *timeline.HPAPast) *backtest {
	if e.replayed[past] == nil {
		cluster := e.Survey.Cluster
		e.replayed[past] = newBacktest(cluster, whatif.WorkloadOfHPA(cluster, past.HPA), past)
	}
	return e.replayed[past]
}

// addBacktests replays each HPA's history, and runs it again for --what-if or --tune.
func (e *extension) addBacktests(r *report.Report) error {
	var backtests []*backtest
	for _, t := range e.Survey.Timelines {
		if t.Subject.HPA == nil {
			continue
		}
		b := e.backtestOf(t.Subject.HPA)
		view := &r.Backtests[len(backtests)]
		reportReplay(view, b)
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

// addChanged runs the history with the change of --what-if, and adds the result to the view.
func (e *extension) addChanged(view *report.Backtest, b *backtest) (err error) {
	var changed *rerun
	change := *e.WhatIf
	change.Container = e.Container
	if b.obstacle == noObstacle {
		changed, err = b.try(change)
	}
	if err == nil {
		reportChanged(view, b, changed, change)
	}
	return err
}

// addTuning adds the outcome of --tune for one workload to the report. It returns an error if the user selected only
// a part of that workload.
func (e *extension) addTuning(r *report.Report, backtests []*backtest) error {
	if len(e.Survey.Timelines) > 1 {
		return errors.New("the saved history has these pods under several workloads; name one for --tune")
	}
	if len(backtests) == 0 && len(e.Survey.Timelines) == 1 {
		cluster := e.Survey.Cluster
		workload, past, err := withoutHPA(cluster, e.Survey.Timelines[0].Subject, e.TimelineOptions())
		if err != nil {
			return err
		}
		if past != nil {
			backtests = append(backtests, newBacktest(cluster, workload, past))
			r.Backtests = append(r.Backtests, unscaledView(past))
		}
	}
	if len(backtests) == 0 {
		r.Answer = slices.Insert(r.Answer, 0, NothingToTune)
		return nil
	}
	progress := func(tried int) { e.progress(fmt.Sprintf("Backtesting other settings: %d so far", tried)) }
	reportTuning(&r.Backtests[0], tuner{e.Advisor, e.Container, progress}.tune(backtests[0]))
	r.Answer = append(slices.Clone(r.Backtests[0].Answer), r.Answer...)
	return nil
}

// withoutHPA returns the workload and the past of a timeline whose subject no HPA scales. The past is nil if the
// container to tune has no readings. It returns an error if the subject is only a part of a workload.
func withoutHPA(
	cluster *measure.Cluster, t *timeline.Timeline, asked timeline.Options,
) (whatif.Workload, *timeline.HPAPast, error) {
	own := t.FilterPods(cluster.Facts.PodsIn(t.Namespace))
	if len(own) > 0 {
		if hpa := cluster.HPAScaling(own[0]); hpa != nil {
			return whatif.Workload{}, nil, fmt.Errorf("--tune needs all of the HPA's pods; name hpa/%s", hpa.Name)
		}
		if whole := own[0].Workload(); t.Kind == snapshot.PodKind.Kind && whole != nil {
			err := fmt.Errorf("--tune needs all of the workload's pods; name %s", whole.TypeName())
			return whatif.Workload{}, nil, err
		}
	}
	return whatif.WorkloadOf(cluster, t.Object, own), timeline.PastWithoutHPA(cluster, t, asked), nil
}
