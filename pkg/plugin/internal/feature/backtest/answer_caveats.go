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

// obstacleText says why the history cannot be replayed.
func obstacleText(b *backtest) string {
	switch b.obstacle {
	case noCPUMetric:
		return "it has no CPU metric, and only CPU can be replayed."
	case tooCoarse:
		return fmt.Sprintf("the history has steps of %s, too coarse to replay an HPA. Use a shorter --since.",
			words.Seconds(b.past.Load.Seconds))
	}
	return "the replica count and the pods' usage were never recorded at the same time."
}

// fidelityText says how closely the replay matches the recorded replica counts.
func fidelityText(b *backtest) string {
	return fmt.Sprintf("A replay of what happened is off by %.1f replicas on average (actual mean: %.1f).",
		b.fidelity.MeanError, b.past.Actual.View.MeanReplicas)
}

// distrustText says why a backtest that did run cannot be trusted.
func distrustText(b *backtest) string {
	if b.contradicted() {
		return narrate.ContradictionText(b.past.Timeline.Contradiction)
	}
	if f := b.voidedBy; f != nil {
		return "It ignores a problem that has to be fixed first. " + f.Figures.Describe().Summary +
			" [" + string(f.Check.ID) + "]"
	}
	return words.Sentences(fidelityText(b), "The reason may be "+words.All(likelyReasons(b), "or")+".")
}

// likelyReasons returns the likeliest reasons why a replay is far from the recorded counts. Reasons for which there is
// evidence come first.
func likelyReasons(b *backtest) (all []string) {
	const (
		maxReasons = 3
		// Readings count as missing if they cover less than this fraction of the time.
		leastCoverage = 0.9
		// Readings that are more seconds apart than this can hide a peak.
		coarsestResolution = 60
	)
	past := b.past
	addIf := func(when bool, text string) {
		if when {
			all = append(all, text)
		}
	}
	notByHPA := func(s timeline.PastScaling) bool { return s.Why == report.NotByHPA }
	byHand := len(slicex.Filter(past.Actual.Scalings, notByHPA))
	addIf(byHand > 0, "scaling by something other than the HPA ("+words.Times(byHand)+")")
	addIf(len(b.unreplayedMetrics()) > 0, "another metric ("+words.List(metricLabels(b.unreplayedMetrics()))+")")
	addIf(past.Load.KnownSeconds < leastCoverage*past.Actual.View.Seconds, "missing readings")
	addIf(byHand == 0, "manual scaling")
	addIf(past.Timeline.View.ResolutionSeconds > coarsestResolution, "peaks too short for these readings")
	unrecorded := append(past.View.Basis.AssumedSettings(), "windows")
	addIf(true, "an unrecorded change ("+strings.Join(unrecorded, ", ")+")")
	return all[:min(len(all), maxReasons)]
}

func metricLabels(metrics []snapshot.Metric) []string {
	return slicex.Map(metrics, func(m snapshot.Metric) string { return phrase.MetricLabel(&m) })
}

// backtestNotes returns the notes that say what a run assumes and what it leaves out.
func backtestNotes(b *backtest, run *rerun) (notes []report.Step) {
	note := func(title string, sentences ...string) {
		if text := words.Sentences(sentences...); text != "" {
			notes = append(notes, report.Step{Title: title, Text: text})
		}
	}
	load, view := b.past.Load, &b.past.Timeline.View
	var others, throttled, starts, quota string
	if b.replayed != nil {
		note("Measured", startText(load.Start), idleText(load.Idle))
		if labels := metricLabels(b.unreplayedMetrics()); len(labels) > 0 {
			others = fmt.Sprintf("The HPA also scales on %s, which is not replayed and can only add replicas.",
				words.List(labels))
		}
		note("Settings", settingsText(&b.past.View), templateText(b.workload))
	}
	if load.CappedSeconds > 0 {
		throttled = "For " + words.Seconds(load.CappedSeconds) + " a pod was throttled or at its limit, " +
			"so its true demand is unknown and may be higher."
	}
	if run.quotaRefusal != nil {
		quota = fmt.Sprintf("The HPA wants up to %d pods, but %s allows only %d.",
			run.peakDesired, phrase.Refuser(run.quotaRefusal), run.figures.PeakReplicas)
	}
	note("Quota", quota)
	if b.past.Timeline.Rebased && load.Start.Seen > 0 {
		starts = "This Prometheus drops usage before a container's first scrape, so start-ups read too low."
	}
	note("Not seen", others, throttled, starts,
		"Bursts shorter than "+words.Seconds(max(view.ResolutionSeconds, load.Seconds))+" read too low.")
	return notes
}

// settingsText says whether the HPA's settings changed during the history, and which of them were not recorded.
func settingsText(v *report.Backtest) string {
	var changed, assumed string
	if len(v.Changes) > 0 {
		changed = "They changed in that time. The replay follows the changes; the other runs start from today's."
	}
	if names := v.Basis.AssumedSettings(); len(names) > 0 {
		assumed = "The replay assumes today's " + words.All(names, "and") + " throughout."
	}
	return words.Sentences(changed, assumed)
}

// templateText warns if the pods' request differs from the template's, as when a webhook has changed the pods or a
// rollout has not reached them. Otherwise it returns "".
func templateText(workload whatif.Workload) string {
	next, now := workload.Next(setting.Change{}), workload.Spec()
	if next == nil || ptr.Equal(cpu.Request(next), cpu.Request(now)) {
		return ""
	}
	return fmt.Sprintf("Today's request is taken from the template (%s), although the pods have %s.",
		phrase.CPUOrNone(cpu.Request(next)), phrase.CPUOrNone(cpu.Request(now)))
}

func startText(s timeline.Start) string {
	ready := "A new pod is assumed to be Ready at once, since no start-up time was recorded"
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
		return "A pod's idle usage is unknown, so all usage counts as load."
	}
	return "Each pod uses " + cpu.Format(math.Round(idle.Millicores)) + " when idle."
}
