package fleet

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/backtest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
)

// These limit the histories that are in memory at once. A workload with more containers than that is judged alone.
const workers, containersAtOnce = 4, 80

// judgeAll judges each workload that has no outcome yet. It returns at once on an interrupt, and leaves the workloads
// that are not done without an outcome.
func (f *fleet) judgeAll(ctx context.Context) {
	type result struct {
		of      *workload
		outcome *outcome
	}
	open := slicex.Filter(f.workloads, func(w *workload) bool { return w.outcome == nil })
	queue, results := make(chan *workload, len(open)), make(chan result, len(open))
	for _, w := range open {
		queue <- w
	}
	close(queue)
	memory := semaphore.NewWeighted(containersAtOnce)
	for range min(workers, len(open)) {
		// A cluster caches what it measures, so each worker needs its own.
		cluster := measure.New(snapshot.NewIndex(f.cluster.Facts.Snapshot), f.analyzer.NodeCPUs)
		go func() {
			for w := range queue {
				size := int64(min(w.containers(), containersAtOnce))
				if memory.Acquire(ctx, size) != nil {
					return
				}
				o := f.judge(ctx, cluster, w, admission.RulesOf(cluster.Facts.Snapshot, w.Namespace))
				memory.Release(size)
				if ctx.Err() != nil {
					return // The history may have been cut short.
				}
				results <- result{w, o}
			}
		}()
	}
	all := len(f.workloads)
	for left := len(open); left > 0; left-- {
		f.progress(fmt.Sprintf("Tuned %d of %d workloads; Ctrl-C prints those", all-left, all))
		select {
		case r := <-results:
			r.of.outcome = r.outcome
		case <-ctx.Done():
			return
		}
	}
}

// judge reads a workload's history, and searches for settings that the given quotas and LimitRanges admit.
func (f *fleet) judge(ctx context.Context, cluster *measure.Cluster, w *workload, rules admission.Rules) *outcome {
	container := f.analyzer.Container
	if container != "" && !slices.ContainsFunc(w.pods, func(pod *snapshot.Pod) bool { return pod.Runs(container) }) {
		return w.notJudged("it has no container " + container)
	}
	subject, gaps := f.historyOf(ctx, cluster.Facts, w)
	if subject == nil {
		o := w.notJudged(gaps[len(gaps)-1].Why)
		o.gaps = []report.Gap{gapOf(gaps[len(gaps)-1])}
		return o
	}
	o := f.tune(cluster, w, subject, rules)
	o.gaps = append(slicex.Map(gaps, gapOf), o.gaps...)
	if f.savesHistories() {
		o.history = &source.WorkloadHistory{Subject: *subject, Gaps: gaps}
	}
	return o
}

func (f *fleet) tune(cluster *measure.Cluster, w *workload, subject *snapshot.Subject, rules admission.Rules) *outcome {
	asked := f.analyzer.TimelineOptions()
	t := timeline.Of(cluster, &f.window, subject, asked)
	if t == nil {
		return w.notJudged(backtest.ErrTooFewReadings.Error())
	}
	tuned, err := backtest.Tune(f.analyzer, cluster, t, rules)
	if err != nil {
		return w.notJudged(err.Error())
	}
	gaps := narrate.Gaps{Facts: snapshot.NewIndex(&snapshot.Snapshot{History: &f.window})}
	gaps.AddHistory([]check.Timeline{{Subject: t}}, asked)
	return &outcome{Tuned: tuned, gaps: gaps.List}
}
