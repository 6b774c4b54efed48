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
	// coarsestStep is that of a history which still shows what an HPA acts on.
	coarsestStep = 5 * time.Minute
	// A replay is near if it is off by half a replica on average, or by this share of them.
	nearReplicas, nearShare = 0.5, 0.15
)

// Obstacle is why a past cannot be run again.
type Obstacle int

// The obstacles.
const (
	NoObstacle Obstacle = iota
	NoCPUMetric
	TooCoarse
	NoLoad
)

// Backtest runs a workload's past again. It may be used from several goroutines.
type Backtest struct {
	Workload whatif.Workload
	Past     *timeline.HPAPast
	Obstacle Obstacle
	// Replayed has the settings of the time. It is nil with an obstacle, or without an HPA.
	Replayed *Rerun
	Fidelity report.Fidelity
	// Voided, unless nil, is a finding that the closed loop does not know of.
	Voided *check.Finding

	// Today has today's settings throughout. There must be no obstacle.
	Today func() *Rerun

	rules autoscale.Settings
	// metric is the place of the HPA's metric for CPU.
	metric int
}

// BacktestOf replays the past of the scene's workload.
func BacktestOf(cluster *measure.Cluster, scene whatif.Workload, past *timeline.HPAPast) *Backtest {
	b := &Backtest{Workload: scene, Past: past, rules: cluster.Settings, Fidelity: report.Fidelity{Near: true}}
	b.Today = sync.OnceValue(func() *Rerun { return b.Must(setting.Change{}) })
	switch {
	case past.Load.KnownSeconds == 0:
		b.Obstacle = NoLoad
	case scene.HPA == nil:
	case past.Metric == nil:
		b.Obstacle = NoCPUMetric
	case past.Load.Seconds > coarsestStep.Seconds():
		b.Obstacle = TooCoarse
	default:
		b.metric = slices.IndexFunc(scene.HPA.Metrics, func(m snapshot.Metric) bool { return m == *past.Metric })
		b.replay()
		for _, f := range check.Core.HPA(cluster.HPA(scene.HPA)) {
			if f.Check.VoidsBacktest {
				b.Voided = cmp.Or(b.Voided, f)
			}
		}
	}
	return b
}

func (b *Backtest) replay() {
	b.Replayed, _ = b.prepare(setting.Change{}) // only a change can fail
	b.Replayed.setup.settings = nil
	b.run(b.Replayed)
	b.Fidelity.MeanError = b.Past.Distance(b.Replayed.moments)
	b.Fidelity.Near = b.Fidelity.MeanError <= max(nearReplicas, nearShare*b.Past.Actual.View.MeanReplicas)
}

// Trusted reports whether advice may rest on it.
func (b *Backtest) Trusted() bool {
	return b.Obstacle == NoObstacle && b.Fidelity.Near && b.Voided == nil && !b.Contradicted()
}

// Contradicted reports whether the pods' present usage is so unlike their history that it may be that of others.
func (b *Backtest) Contradicted() bool {
	c := b.Past.Timeline.Contradiction
	return c != nil && c.Unprecedented
}

// TakesTarget reports whether a change's Target is that of the metric which is replayed.
func (b *Backtest) TakesTarget(container string) bool {
	return setting.Change{Resources: setting.Resources{Container: container}}.TargetIn(b.Workload.HPA) == b.metric
}

// Unreplayed are the HPA's metrics that the closed loop leaves out.
func (b *Backtest) Unreplayed() []snapshot.Metric {
	return slices.Delete(slices.Clone(b.Workload.HPA.Metrics), b.metric, b.metric+1)
}
