package backtest

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// windowProof compares the run that has today's settings with the run that has a new stabilization window.
type windowProof struct {
	today, fixed *rerun
	past         *timeline.HPAPast
}

// downWindows are the round scale-down windows that prove may advise.
var downWindows = []time.Duration{5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour}

// prove backtests a fix that sets a stabilization window, whose effect a simulation at a constant load cannot show. If
// a scale-down window does not halve the scale-downs that are soon undone, but a longer one does, it changes the fix to
// the longer window. It returns nil for other fixes, and if there is no backtest that can be trusted.
func (e *extension) prove(fix *advise.Fix, workload whatif.Workload) advise.Proof {
	if fix.Kind != advise.SetScaleUpWindow && fix.Kind != advise.SetScaleDownWindow {
		return nil
	}
	timelines := slicex.Map(e.Survey.Timelines, func(t check.Timeline) *timeline.Timeline { return t.Subject })
	past := timeline.List(timelines).OfHPA(workload.HPA)
	if past == nil {
		return nil
	}
	b := e.backtestOf(past)
	if !b.trusted() {
		return nil
	}
	proof := &windowProof{b.today(), b.mustTry(fix.Change), past}
	halvesFlapping := func(r *rerun) bool { return 2*r.figures.Undone <= proof.today.figures.Undone }
	for _, window := range downWindows {
		if fix.Kind == advise.SetScaleDownWindow && !halvesFlapping(proof.fixed) && window > proof.fixed.downWindow {
			longer := b.mustTry(setting.Change{DownWindow: advise.SecondsOf(window)})
			if halvesFlapping(longer) {
				fix.Change = longer.change
				proof.fixed = longer
			}
		}
	}
	return proof
}

// ChangesLittle implements advise.Proof.
func (p *windowProof) ChangesLittle() bool {
	return len(changesBesideCost(&p.fixed.figures, &p.today.figures, differsClearly)) == 0
}

// Effect implements advise.Proof.
func (p *windowProof) Effect() string {
	opening := "In a backtest of " + narrate.RecordedPeriod(p.past) + ", "
	if p.ChangesLittle() {
		return opening + "that changes little."
	}
	return opening + differences(&p.fixed.figures, &p.today.figures) + "."
}
