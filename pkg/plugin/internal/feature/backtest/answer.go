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

// reportReplay adds the replay with the recorded settings to the report, if there is such a replay.
func reportReplay(v *report.Backtest, b *backtest) {
	if b.replayed != nil {
		v.Replayed = new(rerunView(b, b.replayed))
		v.Fidelity = new(b.fidelity) // A pointer into the backtest would keep its history in memory.
		v.Model = modelView(b.past.Load)
	}
}

// reportChanged adds the run for --what-if to the report, with the answer. changed is nil if the backtest has an
// obstacle.
func reportChanged(v *report.Backtest, b *backtest, changed *rerun, asked setting.Change) {
	if changed == nil {
		v.Answer = []string{"The history of " + subjectName(b) + " cannot be backtested: " + obstacleText(b)}
		return
	}
	v.Changed = new(rerunView(b, changed))
	v.Notes = backtestNotes(b, changed)
	was, is := &b.replayed.figures, &changed.figures
	summary := fmt.Sprintf("With %s, %s would have had %.1f replicas on average over %s, and %d at most.",
		asked.Describe(), subjectName(b), is.MeanReplicas, narrate.RecordedPeriod(b.past), is.PeakReplicas)
	if b.trusted() {
		comparison := "Compared with the replay, " + differences(is, was) + "."
		v.Answer = []string{words.Sentences(summary, comparison), fidelityText(b)}
	} else {
		v.Answer = []string{"Do not rely on this backtest. " + distrustText(b), summary}
	}
}

func rerunView(b *backtest, r *rerun) report.Run {
	return narrate.RunView(b.describeRun(r), b.past.View.Unit, true)
}

// modelView returns what the backtest assumes about the pods: their start-up, their idle usage and their throttling.
func modelView(load *timeline.Load) *report.Model {
	m := &report.Model{ThrottledSeconds: math.Round(load.CappedSeconds)}
	start := load.Start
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

// subjectName names what is backtested: the HPA, as in "HPA shop/api", or the workload if it has no HPA.
func subjectName(b *backtest) string {
	if hpa := b.workload.HPA; hpa != nil {
		return "HPA " + hpa.String()
	}
	return b.past.View.Workload.Title()
}
