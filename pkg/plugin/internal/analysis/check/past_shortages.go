package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// pastChecks find in the history what three other checks find in the present.
var pastChecks = []*Check{
	{Extends: Throttled, Run: For(func(t *timeline.Timeline) (found Findings) {
		for _, throttled := range t.Throttled {
			found = append(found, judgeShortage(throttled.Shortage, throttled.Container, PastThrottling{throttled}))
		}
		return found
	})},
	{Extends: NearLimit, Run: For(func(t *timeline.Timeline) (found Findings) {
		for _, near := range t.NearLimit {
			found = append(found, judgeShortage(near.Shortage, near.Container, PastNearLimit{near}))
		}
		return found
	})},
	{Extends: HPAAtMax, Run: For(func(past *timeline.HPAPast) Findings {
		atMax := past.TimeAtMax()
		if atMax == nil {
			return nil
		}
		return Findings{judgeShortage(atMax.Shortage, "", PastAtMax{*atMax, past.HPA.Max})}
	})},
}

const (
	// A shortage in the past is a warning if one interval lasted for lastingShortage, or if all of them make up
	// both frequentShortagePercent of the window and frequentShortage. Any healthy workload has a brief peak in a week.
	lastingShortage         = 2 * time.Minute
	frequentShortage        = time.Minute
	frequentShortagePercent = 5
)

// pastSeverityDoc is the paragraph on the severity of a shortage, for the page of each of the three checks.
var pastSeverityDoc = fmt.Sprintf("That is a warning if it lasted %s at a time, or in all both %s and %d%% of the "+
	"window. Otherwise it is info. Pauses of up to %s do not end an interval.",
	words.Duration(lastingShortage), words.Duration(frequentShortage), frequentShortagePercent,
	words.Duration(timeline.ShortPause))

// IsSevere reports whether a shortage in the past is long enough for a warning.
func IsSevere(s timeline.Shortage) bool {
	frequent := s.OfWindowPercent >= frequentShortagePercent && s.When.Seconds >= frequentShortage.Seconds()
	return frequent || s.When.Longest().Seconds >= lastingShortage.Seconds()
}

func judgeShortage(s timeline.Shortage, container string, figures Figures) *Finding {
	f := &Finding{Severity: report.Info, Container: container, When: &s.When, Figures: figures}
	if IsSevere(s) {
		f.Severity = report.Warning
	}
	return f
}

// IntervalEvidence lists the longest intervals of a shortage, in order of time.
func IntervalEvidence(s timeline.Shortage) []string {
	const maxListed = 10
	longestFirst := func(x, y report.HeldInterval) int { return cmp.Compare(y.Seconds, x.Seconds) }
	listed := slices.SortedStableFunc(slices.Values(s.When.Intervals), longestFirst)
	listed = listed[:min(len(listed), maxListed)]
	slices.SortFunc(listed, func(x, y report.HeldInterval) int { return x.From.Compare(y.From) })
	return slicex.Map(listed, func(i report.HeldInterval) string {
		return words.Seconds(i.Seconds) + " " + s.Clock.Range(i.From, i.To)
	})
}

// limitRemedy returns the advice on a limit that was too low, which may have been changed since.
func limitRemedy(s timeline.Shortage, l timeline.PastLimit) string {
	const raise = "raise the limit, or spread the load over more replicas."
	switch {
	case !IsSevere(s):
		return ""
	case l.LimitNow == nil:
		return "Today's limit is unknown. If it is as low as it was then, " + raise
	case *l.LimitNow == 0:
		return "Nothing, unless it comes back: there is no limit today."
	case l.Limit > 0 && *l.LimitNow > l.Limit:
		return "Nothing, unless it comes back: the limit has since been raised to " + cpu.Format(*l.LimitNow) + "."
	case l.Assumed:
		return "If the limit was " + cpu.Format(*l.LimitNow) + " then too, " + raise
	}
	return words.Capitalized(raise)
}

// pastSubject names what had the limit, at the start of a sentence.
func pastSubject(l timeline.PastLimit) string { return cmp.Or(containerSubject(l.Container), "A pod") }

// PastNearLimit describes the time in which a container was near its limit.
type PastNearLimit struct{ timeline.TimeNearLimit }

// Describe implements Figures.
func (p PastNearLimit) Describe() Text {
	limit := "its " + cpu.Format(p.Limit) + " limit"
	if p.Assumed {
		limit = "today's " + cpu.Format(p.Limit) + " limit"
	}
	when := phrase.When(&p.When, p.Clock)
	return Text{
		Headline: "was near its CPU limit",
		Summary: fmt.Sprintf("%s used %d%% or more of %s %s. It peaked at %s, in pod %s, and may have wanted more.",
			pastSubject(p.PastLimit), measure.NearLimitPercent, limit, when, cpu.Format(p.Peak), p.Pod),
		Symptom:  fmt.Sprintf("It used %d%% or more of %s %s.", measure.NearLimitPercent, limit, when),
		Evidence: IntervalEvidence(p.Shortage),
		Remedy:   limitRemedy(p.Shortage, p.PastLimit),
	}
}

// Data implements Figures. The usage is that of the worst time.
func (p PastNearLimit) Data() report.FindingFigures {
	return report.FindingFigures{
		Usage: &p.Peak, Limit: &p.Limit, PercentOf: report.PercentOf{Limit: cpu.Percent(&p.Peak, &p.Limit)},
	}
}

// PastThrottling describes the time in which a container was heavily throttled.
type PastThrottling struct{ timeline.TimeThrottled }

// Describe implements Figures.
func (p PastThrottling) Describe() Text {
	when := phrase.When(&p.When, p.Clock)
	return Text{
		Headline: "was throttled by its CPU limit",
		Summary: words.Sentences(
			fmt.Sprintf("%s was throttled in %d%% of its periods or more %s. At worst it was %s.",
				pastSubject(p.PastLimit), measure.ThrottledWarningPercent, when,
				words.Percent(p.Worst.PercentOfPeriods)),
			words.If(p.Limit > 0 && !p.Assumed, "Its limit was "+cpu.Format(p.Limit)+".")),
		Symptom:  "It was throttled " + when + ".",
		Evidence: IntervalEvidence(p.Shortage),
		Remedy:   limitRemedy(p.Shortage, p.PastLimit),
	}
}

// Data implements Figures. The throttling is that of the worst time.
func (p PastThrottling) Data() report.FindingFigures {
	figures := report.FindingFigures{Throttling: &p.Worst}
	if p.Limit > 0 && !p.Assumed {
		figures.Limit = &p.Limit
	}
	return figures
}

// PastAtMax describes the time in which maxReplicas held an HPA back.
type PastAtMax struct {
	timeline.TimeAtMax
	// MaxNow is maxReplicas today.
	MaxNow int32
}

// Describe implements Figures.
func (p PastAtMax) Describe() Text {
	maximum := fmt.Sprintf("its maximum of %d", p.Max)
	if p.Assumed {
		maximum = fmt.Sprintf("today's maximum of %d", p.Max)
	}
	metric := "CPU"
	if p.OtherMetric != "" {
		metric = "Metric " + p.OtherMetric
	}
	t := Text{
		Headline: fmt.Sprintf("was at its maximum, wanted %d", p.Wanted),
		Summary: fmt.Sprintf("The HPA wanted more than %s %s. %s asked for up to %d replicas.", maximum,
			phrase.When(&p.When, p.Clock), metric, p.Wanted),
		Evidence: IntervalEvidence(p.Shortage),
	}
	switch {
	case !IsSevere(p.Shortage):
	case p.Running < p.Max:
		t.Summary += fmt.Sprintf(" Only %s ran.", words.Count(p.Running, "pod"))
		t.Remedy = "Find out why the other pods did not run. Until then, a higher maxReplicas does not help."
	case p.MaxNow >= p.Wanted:
		t.Remedy = fmt.Sprintf("Nothing, unless it comes back: maxReplicas has since been raised to %d.", p.MaxNow)
	case p.OtherMetric != "":
		t.Remedy = "Raise maxReplicas, if more replicas lower that metric."
	default:
		t.Remedy = "Raise maxReplicas, or the request if it is far below what a pod normally uses."
	}
	return t
}

// Data implements Figures.
func (p PastAtMax) Data() report.FindingFigures {
	return report.FindingFigures{
		Replicas: report.ReplicaFigures{Max: &p.Max, Proposed: &p.Wanted},
		Pods:     report.PodFigures{Total: new(int(p.Running))},
	}
}
