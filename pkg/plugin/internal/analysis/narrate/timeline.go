package narrate

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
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
		v.Summary = paragraphs(pastStep(t), pastUse(t), pastAlerts(&v), pastThrottling(v.Throttling))
		r.Timelines = append(r.Timelines, v)
		told := v.Summary
		if t.HPA != nil {
			hpa := backtestView(t.HPA)
			r.Backtests = append(r.Backtests, hpa)
			if aboutHPAs {
				told = append([]string{pastStep(t)}, hpa.Summary...)
			}
			if aboutHPAs && len(v.Stretches) > 0 {
				told = append(told, pastAlerts(&v))
			}
		}
		answer = append(answer, words.Sentences(contradictionText(t.Contradiction), words.Sentences(told...)))
	}
	r.Answer, r.Prometheus = append(answer, r.Answer...), s.Cluster.Facts.Prometheus
}

// pastStep comes first, since what changed is the likeliest question.
func pastStep(t check.Timeline) string {
	for _, f := range t.Findings {
		if f.Check == check.UsageStep {
			return f.Figures.Describe().Summary
		}
	}
	return ""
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
	return fmt.Sprintf("%s Apart from start-ups, a pod's median usage is %s, its p95 %s and its peak %s.",
		use, cpu.Format(*v.Steady), cpu.Format(*v.P95), cpu.Format(*v.SettledPeak))
}

// contradictionText is empty for nil.
func contradictionText(c *measure.Contradiction) string {
	if c == nil {
		return ""
	}
	return fmt.Sprintf("The history may be another cluster's, unless the usage has only just changed: "+
		"it ends at %s a pod, while the same pods use %s now.",
		cpu.Format(measure.RoundedUp(c.Stored)), cpu.Format(measure.RoundedUp(c.Present)))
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
		c.Text = phrase.SettingChange(c, unit)
		return c
	})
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
		if t.Contradiction != nil {
			g.add("whose past use this is", "the last readings of "+t.TypeName()+" contradict the metrics API",
				"Run it again in two minutes. If they still do, check --prometheus and --prometheus-match.")
		}
		if t.Rebased && len(v.Starts) > 0 {
			g.add("the first seconds of each start of "+t.TypeName(),
				"the store drops what a container used before its first scrape, as Google's does",
				"A start-up reads low, and a short one does not show. Without --since, a new pod's own counters tell.")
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
