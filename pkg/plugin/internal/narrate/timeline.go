package narrate

import (
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// addPast puts the summaries first: with --since, the past is the question. That of an HPA's workload is told only
// if it reached the alert line, where the question is about the HPA.
func addPast(r *report.Report, s *check.Survey, aboutHPAs bool) {
	var answer []string
	for _, t := range s.Timelines {
		v := t.View
		v.Changes = worded(v.Changes, "")
		v.Summary = paragraphs(pastUse(t), pastAlerts(&v), pastThrottling(v.Throttling))
		r.Timelines = append(r.Timelines, v)
		told := v.Summary
		if t.HPA != nil {
			hpa := backtestView(t.HPA)
			r.Backtests = append(r.Backtests, hpa)
			if aboutHPAs && len(v.Stretches) > 0 {
				told = append(slices.Clone(hpa.Summary), pastAlerts(&v))
			} else if aboutHPAs {
				told = hpa.Summary
			}
		}
		answer = append(answer, words.Sentences(told...))
	}
	r.Answer, r.Prometheus = append(answer, r.Answer...), s.Cluster.Facts.Prometheus
}

func pastUse(t check.Timeline) string {
	v, subject := &t.View, "the busiest pod of "+t.TypeName()
	if t.Kind == snapshot.PodKind.Kind {
		subject = t.Name
	}
	if v.Container != "" {
		subject = "container " + v.Container + " in " + subject
	}
	span := words.Duration(v.To.Sub(v.Start()))
	use := fmt.Sprintf("In the last %s, %s peaked at %s.", span, subject, cpu.Format(v.Peak))
	if v.Steady == nil {
		return use
	}
	return fmt.Sprintf("%s Apart from start-ups, a pod's steady use is %s, its p95 %s and its peak %s.",
		use, cpu.Format(*v.Steady), cpu.Format(*v.P95), cpu.Format(*v.SettledPeak))
}

func pastAlerts(v *report.Timeline) string {
	line := words.Number(v.AlertPercent) + "% of the limit"
	switch {
	case len(v.Stretches) > 0:
		inStartup := where(v.Stretches, func(s report.Stretch) bool { return s.InStartup })
		return fmt.Sprintf("A pod was above %s %s, and %d of those began within its start-up.",
			line, words.Count(len(v.Stretches), "time"), len(inStartup))
	case v.Alert == nil:
		return "There is no limit, and so no alert line."
	}
	return fmt.Sprintf("No pod reached %s, in means over %s; a shorter spike can hide.",
		line, words.Seconds(v.ResolutionSeconds))
}

func pastThrottling(t *report.PastThrottling) string {
	if t == nil || t.PeakPercent < measure.ThrottledInfoPercent {
		return ""
	}
	return fmt.Sprintf("At worst, a pod was throttled in %s of its periods over %s.",
		words.Percent(t.PeakPercent), words.Seconds(t.WindowSeconds))
}

// worded gives each change its text. The unit is that of a target.
func worded(changes []report.SettingChange, unit report.Unit) []report.SettingChange {
	return each(changes, func(c report.SettingChange) report.SettingChange {
		c.Text = changeText(c, unit)
		return c
	})
}

func changeText(c report.SettingChange, unit report.Unit) string {
	name, format := "the "+string(c.Setting), func(amount float64) string {
		if amount == 0 {
			return "none"
		}
		return cpu.Format(amount)
	}
	switch c.Setting {
	case report.MinSetting, report.MaxSetting:
		name, format = string(c.Setting)+"Replicas", words.Number
	case report.TargetSetting:
		format = unit.Format
	}
	return fmt.Sprintf("%s went from %s to %s", name, format(c.From), format(c.To))
}

func (g *gaps) history(timelines []check.Timeline, since time.Duration) {
	if explained := g.addAll(snapshot.TopicHistory); !explained && len(timelines) == 0 && since > 0 {
		g.add("past use", "there are too few readings of these pods in that range",
			"Run it with --since on the cluster, once they have been scraped twice; --save keeps the series.")
	}
	for _, t := range timelines {
		v, what := &t.View, "part of the past use of "+t.TypeName()
		if v.Truncated {
			g.add(what, fmt.Sprintf("Prometheus has only the last %s of the %s",
				words.Duration(v.To.Sub(v.DataFrom)), words.Duration(v.To.Sub(v.From))), "")
		}
		if t.Strays > 0 {
			g.add(what, fmt.Sprintf("%s of its counters cannot be true, and %s left out",
				words.Count(t.Strays, "reading"), words.Pick(t.Strays, "is", "are")), "")
		}
		if v.MissingSeconds > 0 {
			g.add(what, "Prometheus lacks some or all of its pods for "+words.Seconds(v.MissingSeconds), "")
		}
	}
}
