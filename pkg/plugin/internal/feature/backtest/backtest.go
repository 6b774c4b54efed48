package backtest

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// coarsestStep is the longest step of a history that still shows what an HPA acts on.
	coarsestStep = 5 * time.Minute
	// A replay matches the history if its mean error is at most nearReplicas, or at most nearFraction of the mean
	// replica count.
	nearReplicas, nearFraction = 0.5, 0.15
)

// obstacle is a reason why a history cannot be replayed.
type obstacle int

const (
	noObstacle obstacle = iota
	// noCPUMetric means that the HPA does not scale on CPU.
	noCPUMetric
	// tooCoarse means that the steps of the history are longer than coarsestStep.
	tooCoarse
	// noLoad means that no step of the history has both a replica count and a usage.
	noLoad
)

// backtest runs a workload's recorded load again under other settings. It may be used from several goroutines.
type backtest struct {
	workload whatif.Workload
	past     *timeline.HPAPast
	obstacle obstacle
	// replayed is the run with the settings that were in force at each step. It is nil if there is an obstacle or no
	// HPA.
	replayed *rerun
	// fidelity is how closely that run matches the recorded replica counts.
	fidelity report.Fidelity
	// voidedBy is a finding about a fault of the HPA that the simulation does not model, or nil.
	voidedBy *check.Finding

	// today returns the run with today's settings throughout. It must not be called if there is an obstacle.
	today func() *rerun

	rules autoscale.Settings
	// metric is the index of the CPU metric among the HPA's metrics.
	metric int
}

// newBacktest returns the backtest of a workload's history. If the workload has an HPA and there is no obstacle, it
// replays the history at once.
func newBacktest(cluster *measure.Cluster, workload whatif.Workload, past *timeline.HPAPast) *backtest {
	b := &backtest{workload: workload, past: past, rules: cluster.Settings, fidelity: report.Fidelity{Near: true}}
	b.today = sync.OnceValue(func() *rerun { return b.mustTry(setting.Change{}) })
	switch {
	case past.Load.KnownSeconds == 0:
		b.obstacle = noLoad
	case workload.HPA == nil:
		// Without an HPA there is nothing to replay.
	case past.Metric == nil:
		b.obstacle = noCPUMetric
	case past.Load.Seconds > coarsestStep.Seconds():
		b.obstacle = tooCoarse
	default:
		b.metric = slices.IndexFunc(past.HPA.Metrics, func(m snapshot.Metric) bool { return m == *past.Metric })
		b.replay()
		for _, f := range check.Core.HPA(past.HPA) {
			if f.Check.DistortsScaling {
				b.voidedBy = cmp.Or(b.voidedBy, f)
			}
		}
	}
	return b
}

// replay runs the history with the recorded settings, and measures how far the result is from the recorded counts.
func (b *backtest) replay() {
	// An empty change cannot fail.
	b.replayed, _ = b.prepare(setting.Change{})
	b.replayed.setup.settings = nil
	b.run(b.replayed)
	b.fidelity.MeanError = b.past.MeanReplicaError(b.replayed.steps)
	b.fidelity.Near = b.fidelity.MeanError <= max(nearReplicas, nearFraction*b.past.Actual.View.MeanReplicas)
}

// trusted reports whether the backtest is reliable enough to base advice on.
func (b *backtest) trusted() bool {
	return b.obstacle == noObstacle && b.fidelity.Near && b.voidedBy == nil && !b.contradicted()
}

// contradicted reports whether the pods' present usage is so unlike their history that the history may belong to other
// pods.
func (b *backtest) contradicted() bool {
	c := b.past.Timeline.Contradiction
	return c != nil && c.Unprecedented
}

// takesTarget reports whether a new target for that container would apply to the metric that is replayed.
func (b *backtest) takesTarget(container string) bool {
	return setting.Change{Resources: setting.Resources{Container: container}}.TargetIn(b.workload.HPA) == b.metric
}

// unreplayedMetrics returns the HPA's other metrics, which the simulation leaves out.
func (b *backtest) unreplayedMetrics() []snapshot.Metric {
	return slices.Delete(slices.Clone(b.workload.HPA.Metrics), b.metric, b.metric+1)
}
