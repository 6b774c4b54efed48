package narrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// backtestView returns the report form of what an HPA actually did in the past, with a summary.
func backtestView(past *timeline.HPAPast) report.Backtest {
	v := past.View
	v.Changes = describeChanges(v.Changes, v.Unit)
	v.Actual = RunView(past.Actual, v.Unit, v.Basis["reading"] == report.Reported)
	v.Summary = Paragraphs(pastReplicas("In "+RecordedPeriod(past)+", HPA "+v.Name, &v.Actual), timeAtMax(&v.Actual))
	return v
}

// RunView returns the report form of a real or simulated run of an HPA, with a text for each scaling event.
// controllerReadings is true if the readings are the ones that the controller saw, and false if they were derived from
// usage counters.
func RunView(run timeline.PastRun, unit report.Unit, controllerReadings bool) report.Run {
	run.View.Scalings = slicex.Map(run.Scalings, func(s timeline.PastScaling) report.Scaling {
		s.Text = scalingText(s, unit, controllerReadings)
		return s.Scaling
	})
	return run.View
}

// RecordedPeriod names the range of a backtest, such as "the last 7 days". If the replica count was recorded for less
// than 90% of it, it returns a phrase such as "the recorded 3 days of the last 7 days".
func RecordedPeriod(past *timeline.HPAPast) string {
	const minRecordedRatio = 0.9
	period, recorded := phrase.Period(past.Timeline), past.Actual.View.Seconds
	if recorded > 0 && recorded < minRecordedRatio*past.View.To.Sub(past.View.From).Seconds() {
		return "the recorded " + words.Seconds(recorded) + " of " + period
	}
	return period
}

// pastReplicas summarizes how often the HPA scaled, between which replica counts, and why it scaled up. opening is the
// start of the sentence, up to the HPA's name.
func pastReplicas(opening string, run *report.Run) string {
	switch {
	case run.Seconds == 0:
		return opening + " has no recorded replica count."
	case len(run.Scalings) == 0:
		return fmt.Sprintf("%s stayed at %s.", opening, words.Count(run.PeakReplicas, "replica"))
	}
	return words.Sentences(
		fmt.Sprintf("%s scaled %s between %d and %d replicas, with a mean of %.1f.",
			opening, words.Times(len(run.Scalings)), run.LowReplicas, run.PeakReplicas, run.MeanReplicas),
		describeScaleUps(run.Scalings))
}

var scaleUpReasons = map[report.ScalingCause]string{
	report.ForLoad:        "for load",
	report.ForStartUp:     "for a start-up spike",
	report.ForRollout:     "in a rollout",
	report.ForSetting:     "for a changed setting",
	report.ForOtherMetric: "for another metric",
	report.NotByHPA:       "without the HPA",
	report.WhyUnknown:     "for an unknown reason",
}

// describeScaleUps counts the scale-ups by reason, the most frequent first. It returns "" if there were none.
func describeScaleUps(scalings []report.Scaling) string {
	var reasons []report.ScalingCause
	times := map[report.ScalingCause]int{}
	for _, s := range slicex.Filter(scalings, report.Scaling.Up) {
		times[s.Why]++
		if times[s.Why] == 1 {
			reasons = append(reasons, s.Why)
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	slices.SortStableFunc(reasons, func(a, b report.ScalingCause) int { return cmp.Compare(times[b], times[a]) })
	return "It scaled up " + words.All(slicex.Map(reasons, func(why report.ScalingCause) string {
		return words.Times(times[why]) + " " + scaleUpReasons[why]
	}), "and") + "."
}

// timeAtMax states how long the HPA was at max replicas.
func timeAtMax(run *report.Run) string {
	switch {
	case run.Seconds == 0:
		return ""
	case run.SecondsAtMax == 0:
		return "It never reached its maximum."
	case run.SecondsAtMax >= run.Seconds:
		return "It was at its maximum all that time."
	default:
		return "It was at its maximum for " + words.Seconds(run.SecondsAtMax) + "."
	}
}

// scalingText explains one past scaling event. It quotes the controller's reading if that was recorded, and otherwise
// the pods' total usage. A per-pod reading derived from counters would be too low, because new pods take part of the
// load before a scrape shows its peak.
func scalingText(s timeline.PastScaling, unit report.Unit, controllerReadings bool) string {
	reading := "CPU at " + unit.Format(s.Reading) + ", target " + unit.Format(s.Target)
	if !controllerReadings {
		reading = fmt.Sprintf("%s in all, which takes %.1f pods", cpu.Format(math.Round(s.Usage)), s.Needed)
	}
	byDirection := func(up, down string) string {
		if s.Up() {
			return up
		}
		return down
	}
	switch s.Why {
	case report.ForSetting:
		return phrase.SettingChange(*s.Change, unit)
	case report.NotByHPA:
		return "not the HPA, which wanted another count"
	case report.ForLoad:
		return byDirection("load: ", "load fell: ") + reading
	case report.ForStartUp:
		if s.InRollout && s.Up() {
			return "a rollout's start-up spike: " + reading
		}
		return byDirection("start-up spike: "+reading, "the start-up spike was over")
	case report.ForRollout:
		return byDirection("a rollout", "after a rollout")
	case report.ForOtherMetric:
		return cmp.Or(s.Metric, "another metric") + byDirection(" rose", " fell")
	}
	if s.Reading < 0 {
		return "unknown: no reading of the time"
	}
	return "unknown: " + reading
}
