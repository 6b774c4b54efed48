package advise

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Proof is the past with today's settings, and with a fix.
type Proof struct{ Today, Fixed *whatif.Rerun }

// downWindows are the scale-down windows that a person would write.
var downWindows = []time.Duration{5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour}

func secondsOf(d time.Duration) *snapshot.Seconds { return new(snapshot.Seconds(d.Seconds())) }

// Backtest is that of an HPA's past. It is replayed once.
func (a *Advisor) Backtest(past *measure.HPAPast) *whatif.Backtest {
	if a.backtests[past] == nil {
		a.backtests[past] = whatif.BacktestOf(a.cluster, whatif.SceneOfHPA(a.cluster, past.HPA), past)
	}
	return a.backtests[past]
}

// prove backtests a window, which a load that never changes says nothing of. It lengthens one against flapping, if
// only a longer one halves the scale-downs that are undone. It is nil for other fixes, and where no backtest can be
// trusted.
func (a *Advisor) prove(fix *Fix, scene whatif.Scene) *Proof {
	if fix.Kind != OutwaitSpike && fix.Kind != OutwaitDips || a.cluster.HPA(scene.HPA).Past == nil {
		return nil
	}
	b := a.Backtest(a.cluster.HPA(scene.HPA).Past)
	if !b.Trusted() {
		return nil
	}
	proof := &Proof{b.Today(), b.Must(fix.Change)}
	calms := func(r *whatif.Rerun) bool { return 2*r.Figures.Undone <= proof.Today.Figures.Undone }
	for _, window := range downWindows {
		if fix.Kind == OutwaitDips && !calms(proof.Fixed) && window > proof.Fixed.Down {
			if longer := b.Must(whatif.Change{DownWindow: secondsOf(window)}); calms(longer) {
				fix.Change, proof.Fixed = longer.Change, longer
			}
		}
	}
	return proof
}
