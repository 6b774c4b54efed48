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

func backtestView(past *timeline.HPAPast) report.Backtest {
	v := past.View
	v.Changes = worded(v.Changes, v.Unit)
	v.Actual = RunView(past.Actual, v.Unit, v.Basis["reading"] == report.Reported)
	v.Summary = Paragraphs(pastCounts(&v), pastAtMax(&v))
	return v
}

// RunView is told whether the readings are the controller's own.
func RunView(run timeline.PastRun, unit report.Unit, ownReadings bool) report.Run {
	run.View.Scalings = slicex.Map(run.Scalings, func(s timeline.PastScaling) report.Scaling {
		s.Text = scalingText(s, unit, ownReadings)
		return s.Scaling
	})
	return run.View
}

// LastSpan is "the last 7 days", as far as that is on record.
func LastSpan(v *report.Backtest) string {
	span := "the last " + words.Duration(v.To.Sub(v.From))
	if known := v.Actual.Seconds; known > 0 && known < 0.9*v.To.Sub(v.From).Seconds() {
		return "the " + words.Seconds(known) + " on record of " + span
	}
	return span
}

func pastCounts(v *report.Backtest) string {
	run, opening := &v.Actual, "In "+LastSpan(v)+", HPA "+v.Name
	switch {
	case run.Seconds == 0:
		return opening + " has no count on record."
	case len(run.Scalings) == 0:
		return fmt.Sprintf("%s stayed at %s.", opening, words.Count(run.PeakReplicas, "replica"))
	}
	return words.Sentences(
		fmt.Sprintf("%s scaled %s between %d and %d replicas, with a mean of %.1f.",
			opening, words.Count(len(run.Scalings), "time"), run.LowReplicas, run.PeakReplicas, run.MeanReplicas),
		reasonsToGrow(run.Scalings))
}

var grewFor = map[report.Why]string{
	report.ForLoad:        "for load",
	report.ForStartUp:     "for a start-up spike",
	report.ForRollout:     "in a rollout",
	report.ForSetting:     "for a changed setting",
	report.ForOtherMetric: "for another metric",
	report.NotByHPA:       "by another hand",
	report.WhyUnknown:     "for no reason on record",
}

func reasonsToGrow(scalings []report.Scaling) string {
	var reasons []report.Why
	times := map[report.Why]int{}
	for _, s := range slicex.Filter(scalings, report.Scaling.Up) {
		if times[s.Why]++; times[s.Why] == 1 {
			reasons = append(reasons, s.Why)
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	slices.SortStableFunc(reasons, func(a, b report.Why) int { return cmp.Compare(times[b], times[a]) })
	return "It grew " + words.All(slicex.Map(reasons, func(why report.Why) string {
		return words.Times(times[why]) + " " + grewFor[why]
	}), "and") + "."
}

func pastAtMax(v *report.Backtest) string {
	switch run := &v.Actual; {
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

// scalingText gives the controller's own reading if that was recorded. One from the counters would mislead, since
// new pods share the load before a scrape shows its peak; their total does not.
func scalingText(s timeline.PastScaling, unit report.Unit, ownReadings bool) string {
	reading := "CPU at " + unit.Format(s.Reading) + ", target " + unit.Format(s.Target)
	if !ownReadings {
		reading = fmt.Sprintf("%s in all, which takes %.1f pods", cpu.Format(math.Round(s.Usage)), s.Needed)
	}
	either := func(up, down string) string {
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
		return either("load: ", "load fell: ") + reading
	case report.ForStartUp:
		if s.InRollout && s.Up() {
			return "a rollout's start-up spike: " + reading
		}
		return either("start-up spike: "+reading, "the start-up spike was over")
	case report.ForRollout:
		return either("a rollout", "after a rollout")
	case report.ForOtherMetric:
		return cmp.Or(s.Metric, "another metric") + either(" rose", " fell")
	}
	if s.Reading < 0 {
		return "unknown: no reading of the time"
	}
	return "unknown: " + reading
}
