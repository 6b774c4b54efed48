package check

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var stepChecks = []*Check{UsageStep}

// UsageStep finds the time at which a workload's usage moved to a new level and stayed there.
var UsageStep = &Check{
	ID: "usage-step",
	Doc: Doc{
		Brief: "usage moved to a new level and stayed",
		Meaning: "The workload's total usage rose or fell sharply, and has stayed at the new level. The finding " +
			"names any rollout, scaling or changed setting near that time, and says which came first.",
		When: []string{
			fmt.Sprintf("Info, with `--since`, if the pods' total usage, apart from start-ups, rose or fell by a "+
				"factor of %v and by %dm within %s minutes.",
				timeline.UsageStepFactor, timeline.UsageStepMargin, words.Spell(timeline.UsageStepMaxSeconds/60)),
			fmt.Sprintf("It must have been at the old level for the %d minutes before, and have stayed at the new "+
				"one for %s or more.",
				timeline.UsageStepBaselineSeconds/60, words.Seconds(timeline.UsageStepMinSeconds)),
			fmt.Sprintf("A step that was also there a day earlier is left out, and so are Jobs. An event is named if "+
				"it is within %s of the step.", words.Duration(timeline.UsageStepNeighborhood)),
		},
		Action: []string{
			"If a rollout or a changed setting came just before the step, start there. Otherwise look for a change " +
				"in the traffic.",
		},
	},
	Transient: true,
	InAnswer:  true,
	Run: For(func(t *timeline.Timeline) Findings {
		if t.UsageStep == nil {
			return nil
		}
		return Info(usageStep{t.UsageStep})
	}),
}

type usageStep struct{ *timeline.UsageStep }

func (s usageStep) Describe() Text {
	summary := []string{fmt.Sprintf("Usage %s at %s, and has stayed there: from %s to %s in all pods together.",
		s.movement(), s.Clock.Time(s.Timestamp), cpu.Format(s.From), cpu.Format(s.To))}
	for _, event := range s.Events {
		summary = append(summary, words.Capitalized(s.distanceTo(event.Time))+", "+eventClause(event)+".")
	}
	if len(s.Events) == 0 {
		summary = append(summary, "No rollout, scaling or changed setting was recorded near that time.")
	}
	headline := "uses more than it did"
	if s.To < s.From {
		headline = "uses less than it did"
	}
	return Text{Headline: headline, Summary: words.Sentences(summary...)}
}

func (s usageStep) Data() report.FindingFigures {
	return report.FindingFigures{UsageStep: new(s.UsageStep.UsageStep), Events: slicex.Map(s.Events, eventData)}
}

func eventData(e timeline.UsageStepEvent) report.NearbyEvent {
	d := report.NearbyEvent{Timestamp: e.Time}
	switch e.Kind {
	case timeline.RolledOut:
		d.Type, d.Revision = "rollout", nonZero(e.Revision)
	case timeline.Scaled:
		d.Type = "scaling"
		d.From, d.To = new(float64(e.From)), new(float64(e.To))
	case timeline.PodsStarted:
		d.Type, d.Starts = "starts", &e.Starts
	default:
		d.Type, d.Setting = "setting", e.Change.Setting
		d.From, d.To = &e.Change.From, &e.Change.To
	}
	return d
}

// movement returns the verb for the change, such as "doubled".
func (s usageStep) movement() string {
	// Each constant is the ratio of the new level to the old level from which a wording applies.
	const halved, doubled, tripled, manifold, jumped = 0.4, 1, 2.5, 3.5, 20
	ratio := float64(s.To) / float64(max(s.From, 1))
	switch {
	case ratio < halved:
		return fmt.Sprintf("fell by %s", words.Percent(100-100*ratio))
	case ratio < doubled:
		return "halved"
	case ratio < tripled:
		return "doubled"
	case ratio < manifold:
		return "tripled"
	case ratio < jumped:
		return fmt.Sprintf("rose %.0f-fold", ratio)
	}
	return "jumped"
}

// distanceTo says how long before or after the step t was. If the two are too close for the readings to order them, it
// says only that they were at about the same time.
func (s usageStep) distanceTo(t time.Time) string {
	const resolution = 2 * time.Minute
	distance := t.Sub(s.Timestamp)
	length := words.Duration(distance.Abs().Round(time.Minute))
	switch {
	case distance.Abs() < resolution:
		return "at about that time"
	case distance < 0:
		return length + " before"
	}
	return length + " later"
}

func eventClause(e timeline.UsageStepEvent) string {
	switch {
	case e.Kind == timeline.RolledOut && e.Revision > 0:
		return fmt.Sprintf("the rollout of revision %d began", e.Revision)
	case e.Kind == timeline.RolledOut:
		return "a rollout began"
	case e.Kind == timeline.Scaled:
		return fmt.Sprintf("it scaled from %d to %s", e.From, words.Count(e.To, "replica"))
	case e.Kind == timeline.PodsStarted:
		return words.Count(e.Starts, "pod") + " started or restarted"
	}
	return phrase.SettingChange(e.Change, e.Unit)
}
