package backtest

import (
	"errors"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Tuned is the outcome of --tune for one of many workloads. It holds no series, so it is small enough to keep.
type Tuned struct {
	View report.Backtest
	// Plan is that of the advised candidate, or nil.
	Plan *Plan
}

// ErrTooFewReadings is the error for a history that shows nothing of the containers to tune.
var ErrTooFewReadings = errors.New("there are too few readings of it in that time")

// Tune searches for better settings for the workload of a timeline, as --tune does when that is named alone. The
// settings have to pass the given quotas and LimitRanges. The error says why the workload cannot be tuned.
func Tune(a analysis.Analyzer, cluster *measure.Cluster, t *timeline.Timeline, rules admission.Rules) (Tuned, error) {
	workload, past, err := workloadAndPast(cluster, t, a.TimelineOptions())
	if err != nil {
		return Tuned{}, err
	}
	if past == nil {
		return Tuned{}, ErrTooFewReadings
	}
	workload.Policy.Rules = rules
	b := newBacktest(cluster, workload, past)
	tuning := tuner{advise.New(cluster, a.Connection), a.Container, func(int) {}}.tune(b)

	tuned := Tuned{View: past.View}
	v := &tuned.View
	v.Actual, v.Summary = past.Actual.View, []string{}
	reportReplay(v, b)
	reportTuning(v, tuning)
	dropSeries(v)
	if v.Verdict == report.Change {
		advised := tuning.candidates[0]
		tuned.Plan = tuning.planOf(advised.rerun)
		tuned.Plan.endsShortage = advised.goal == report.Safer
	}
	return tuned, nil
}

func workloadAndPast(
	cluster *measure.Cluster, t *timeline.Timeline, asked timeline.Options,
) (whatif.Workload, *timeline.HPAPast, error) {
	if t.HPA == nil {
		return withoutHPA(cluster, t, asked)
	}
	return whatif.WorkloadOfHPA(cluster, t.HPA.HPA), t.HPA, nil
}

func dropSeries(v *report.Backtest) {
	runs := []*report.Run{&v.Actual, v.Replayed, v.Today}
	for i := range v.Candidates {
		runs = append(runs, &v.Candidates[i].Run)
	}
	for _, run := range runs {
		if run != nil {
			run.Series, run.Scalings = nil, nil
		}
	}
	v.SliceSeconds = 0
}
