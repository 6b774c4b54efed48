package backtest

import (
	"fmt"
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// AddReplay gives a backtest its run with the settings of the time, if there is one.
func AddReplay(v *report.Backtest, b *Backtest) {
	if b.Replayed != nil {
		v.Replayed, v.Fidelity, v.Model = new(rerunView(b, b.Replayed)), &b.Fidelity, modelView(b.Past.Load)
	}
}

// AddChanged adds the run of --what-if, which is nil if the backtest has an obstacle.
func AddChanged(v *report.Backtest, b *Backtest, changed *Rerun, asked setting.Change) {
	if changed == nil {
		v.Answer = []string{"The past of " + backtested(b) + " cannot be run again: " + obstacleText(b)}
		return
	}
	v.Changed, v.Notes = new(rerunView(b, changed)), backtestNotes(b, changed)
	was, is := &b.Replayed.Figures, &changed.Figures
	course := fmt.Sprintf("With %s, %s would have had %.1f replicas on average over %s, and %d at most.",
		asked.Describe(), backtested(b), is.MeanReplicas, narrate.LastSpan(v), is.PeakReplicas)
	if b.Trusted() {
		v.Answer = []string{words.Sentences(course, "Against the replay, "+differences(is, was)+"."), fidelityText(b)}
	} else {
		v.Answer = []string{"Do not rely on this backtest. " + distrustText(b), course}
	}
}

func rerunView(b *Backtest, r *Rerun) report.Run {
	return narrate.RunView(b.DescribeRun(r), b.Past.View.Unit, true)
}

func modelView(load *timeline.Load) *report.Model {
	m, start := &report.Model{ThrottledSeconds: math.Round(load.CappedSeconds)}, load.Start
	if start.BootKnown {
		m.ReadySeconds = new(math.Round(start.Launch + start.Boot))
	}
	if start.Seen > 0 {
		m.Spike, m.SpikeSeconds = new(math.Round(start.Spike)), new(start.SpikeSeconds)
	}
	if load.Idle.Known {
		m.Idle = new(math.Round(load.Idle.Millicores))
	}
	return m
}

// backtested is "HPA shop/api", or the workload if it has none.
func backtested(b *Backtest) string {
	if hpa := b.Workload.HPA; hpa != nil {
		return "HPA " + hpa.String()
	}
	return b.Past.View.Workload.Title()
}
