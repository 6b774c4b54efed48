package backtest

import (
	"fmt"
	"math"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func obstacleText(b *Backtest) string {
	switch b.Obstacle {
	case NoCPUMetric:
		return "it has no CPU metric, and only CPU can be replayed."
	case TooCoarse:
		return fmt.Sprintf("the history is in steps of %s, which hide what an HPA acts on. Use a shorter --since.",
			words.Seconds(b.Past.Load.Seconds))
	}
	return "no time has both a count and the pods' use on record."
}

func fidelityText(b *Backtest) string {
	return fmt.Sprintf("The replay of its own settings is off by %.1f replicas on average, of %.1f.",
		b.Fidelity.MeanError, b.Past.Actual.View.MeanReplicas)
}

// distrustText is for a backtest that ran, and is not to be trusted.
func distrustText(b *Backtest) string {
	if b.Contradicted() {
		return narrate.ContradictionText(b.Past.Timeline.Contradiction)
	} else if f := b.Voided; f != nil {
		return "It leaves out a fault that has to be mended first. " + f.Figures.Describe().Summary +
			" [" + string(f.Check.ID) + "]"
	}
	return words.Sentences(fidelityText(b), "The reason may be "+words.All(suspects(b), "or")+".")
}

// suspects are the likeliest reasons for a replay that is far off, those with evidence first.
func suspects(b *Backtest) (all []string) {
	const most = 3
	past := b.Past
	suspect := func(when bool, text string) {
		if when {
			all = append(all, text)
		}
	}
	byHand := len(slicex.Filter(past.Actual.Scalings, func(s timeline.PastScaling) bool { return s.Why == report.NotByHPA }))
	suspect(byHand > 0, "a count that something else set ("+words.Times(byHand)+")")
	suspect(len(b.Unreplayed()) > 0, "another metric ("+words.List(metricLabels(b.Unreplayed()))+")")
	suspect(past.Load.KnownSeconds < 0.9*past.Actual.View.Seconds, "missing readings")
	suspect(byHand == 0, "scaling by hand")
	suspect(past.Timeline.View.ResolutionSeconds > 60, "peaks too short for these readings")
	unrecorded := append(past.View.Basis.AssumedSettings(), "windows")
	suspect(true, "a change that is not on record ("+strings.Join(unrecorded, ", ")+")")
	return all[:min(len(all), most)]
}

func metricLabels(metrics []snapshot.Metric) []string {
	return slicex.Map(metrics, func(m snapshot.Metric) string { return phrase.MetricLabel(&m) })
}

// backtestNotes say what a run rests on, and what it leaves out.
func backtestNotes(b *Backtest, run *Rerun) (notes []report.Step) {
	note := func(title string, sentences ...string) {
		if text := words.Sentences(sentences...); text != "" {
			notes = append(notes, report.Step{Title: title, Text: text})
		}
	}
	load, view := b.Past.Load, &b.Past.Timeline.View
	var others, throttled, starts, quota string
	if b.Replayed != nil {
		note("Measured", startText(load.Start), idleText(load.Idle))
		if labels := metricLabels(b.Unreplayed()); len(labels) > 0 {
			others = fmt.Sprintf("The HPA also scales on %s, which is not replayed and can only add replicas.",
				words.List(labels))
		}
		note("Settings", settingsText(&b.Past.View), templateText(b.Workload))
	}
	if load.CappedSeconds > 0 {
		throttled = "For " + words.Seconds(load.CappedSeconds) + " a pod was throttled or at its limit, " +
			"so its true demand is unknown and may be higher."
	}
	if run.Quota != nil {
		quota = fmt.Sprintf("The HPA wants up to %d pods, and %s has room for only %d.",
			run.MostWanted, phrase.Refuser(run.Quota), run.Figures.PeakReplicas)
	}
	note("Bounded", quota)
	if b.Past.Timeline.Rebased && load.Start.Seen > 0 {
		starts = "The store drops what a container used before its first scrape, so start-ups read low."
	}
	note("Not seen", others, throttled, starts,
		"A burst under "+words.Seconds(max(view.ResolutionSeconds, load.Seconds))+" reads low.")
	return notes
}

func settingsText(v *report.Backtest) string {
	var changed, assumed string
	if len(v.Changes) > 0 {
		changed = "They changed in that time. The replay follows that, and the other runs start from today's."
	}
	if names := v.Basis.AssumedSettings(); len(names) > 0 {
		assumed = "The replay assumes today's " + words.All(names, "and") + " throughout."
	}
	return words.Sentences(changed, assumed)
}

// templateText is for pods that a webhook has changed, or that a rollout has not reached.
func templateText(scene whatif.Workload) string {
	next, now := scene.Next(setting.Change{}), scene.Spec()
	if next == nil || ptr.Equal(cpu.Request(next), cpu.Request(now)) {
		return ""
	}
	return fmt.Sprintf("Today's request is taken to be the template's, %s, although the pods have %s.",
		phrase.CPUOrNone(cpu.Request(next)), phrase.CPUOrNone(cpu.Request(now)))
}

func startText(s timeline.Start) string {
	ready := "A new pod is taken to be Ready at once, since that time is not on record"
	if s.BootKnown {
		ready = "A new pod is Ready after " + words.Seconds(s.Launch+s.Boot)
	}
	switch {
	case s.Seen == 0:
		return ready + "; none started in that time, so any spike is unknown."
	case s.Spike == 0:
		return ready + ", and has no spike after that."
	}
	return fmt.Sprintf("%s, and then uses %s more for %s.",
		ready, cpu.Format(measure.RoundedUp(s.Spike)), words.Seconds(s.SpikeSeconds))
}

func idleText(idle timeline.Idle) string {
	if !idle.Known {
		return "Its idle cost could not be told, so all use counts as load."
	}
	return "Each pod uses " + cpu.Format(math.Round(idle.Millicores)) + " when idle."
}
