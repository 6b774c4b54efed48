package backtest

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Proof is the past with today's settings, and with a fix.
type Proof struct{ Today, Fixed *Rerun }

// downWindows are the scale-down windows that a person would write.
var downWindows = []time.Duration{5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour}

// prove backtests a window, which a load that never changes says nothing of. It lengthens one against flapping, if
// only a longer one halves the scale-downs that are undone. It is nil for other fixes, and where no backtest can be
// trusted.
func (e *extension) prove(fix *advise.Fix, scene whatif.Workload) advise.Proof {
	if fix.Kind != advise.SetScaleUpWindow && fix.Kind != advise.SetScaleDownWindow {
		return nil
	}
	timelines := slicex.Map(e.Survey.Timelines, func(t check.Timeline) *timeline.Timeline { return t.Subject })
	past := timeline.List(timelines).OfHPA(scene.HPA)
	if past == nil {
		return nil
	}
	b := e.backtestOf(past)
	if !b.Trusted() {
		return nil
	}
	proof := &Proof{b.Today(), b.Must(fix.Change)}
	calms := func(r *Rerun) bool { return 2*r.Figures.Undone <= proof.Today.Figures.Undone }
	for _, window := range downWindows {
		if fix.Kind == advise.SetScaleDownWindow && !calms(proof.Fixed) && window > proof.Fixed.Down {
			if longer := b.Must(setting.Change{DownWindow: advise.SecondsOf(window)}); calms(longer) {
				fix.Change, proof.Fixed = longer.Change, longer
			}
		}
	}
	return proof
}

// ChangesLittle implements advise.Proof.
func (p *Proof) ChangesLittle() bool {
	return len(changesBesideCost(&p.Fixed.Figures, &p.Today.Figures, differsClearly)) == 0
}

// Effect implements advise.Proof.
func (p *Proof) Effect() string {
	opening := "In a backtest of the last " + words.Seconds(p.Today.Figures.Seconds) + ", "
	if p.ChangesLittle() {
		return opening + "that changes little."
	}
	return opening + differences(&p.Fixed.Figures, &p.Today.Figures) + "."
}
