package narrate

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// addPast puts the summaries first: with --since, the past is the question. That of an HPA's workload is told only
// if it reached the alert line, where the question is about the HPA.
func addPast(r *report.Report, s *check.Survey, aboutHPAs bool) {
	var answer []string
	for _, t := range s.Timelines {
		v := t.Subject.View
		v.Changes = worded(v.Changes, "")
		v.Summary = Paragraphs(pastStep(t), pastUse(t), pastAlerts(&v), pastThrottling(v.Throttling))
		r.Timelines = append(r.Timelines, v)
		told := v.Summary
		if t.Subject.HPA != nil {
			hpa := backtestView(t.Subject.HPA)
			r.Backtests = append(r.Backtests, hpa)
			if aboutHPAs {
				told = append([]string{pastStep(t)}, hpa.Summary...)
			}
			if aboutHPAs && len(v.AlertIntervals) > 0 {
				told = append(told, pastAlerts(&v))
			}
		}
		answer = append(answer, words.Sentences(ContradictionText(t.Subject.Contradiction), words.Sentences(told...)))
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
	v, subject := &t.Subject.View, "the busiest pod of "+t.Subject.TypeName()
	if t.Subject.Kind == snapshot.PodKind.Kind {
		subject = t.Subject.Name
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

// ContradictionText is empty for nil.
func ContradictionText(c *timeline.Contradiction) string {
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
	case len(v.AlertIntervals) > 0:
		inStartup := slicex.Filter(v.AlertIntervals, func(s report.Interval) bool { return s.InStartup })
		return fmt.Sprintf("A pod was above %s %s, and %d of those began within its start-up.",
			line, words.Count(len(v.AlertIntervals), "time"), len(inStartup))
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
	return slicex.Map(changes, func(c report.SettingChange) report.SettingChange {
		c.Text = phrase.SettingChange(c, unit)
		return c
	})
}

func (g *Gaps) history(timelines []check.Timeline, since time.Duration) {
	if explained := g.AddAll(snapshot.TopicHistory); !explained && len(timelines) == 0 && since > 0 {
		g.Add("past use", "there are too few readings of these pods in that range",
			"Run it with --since on the cluster, once they have been scraped twice; --save keeps the series.")
	}
	for _, t := range timelines {
		v, what := &t.Subject.View, "part of the past use of "+t.Subject.TypeName()
		if v.Truncated {
			g.Add(what, fmt.Sprintf("Prometheus has only the last %s of the %s",
				words.Duration(v.To.Sub(v.DataFrom)), words.Duration(v.To.Sub(v.From))), "")
		}
		if t.Subject.Contradiction != nil {
			g.Add("whose past use this is", "the last readings of "+t.Subject.TypeName()+" contradict the metrics API",
				"Run it again in two minutes. If they still do, check --prometheus and --prometheus-match.")
		}
		if t.Subject.Rebased && len(v.Starts) > 0 {
			g.Add("the first seconds of each start of "+t.Subject.TypeName(),
				"the store drops what a container used before its first scrape, as Google's does",
				"A start-up reads low, and a short one does not show. Without --since, a new pod's own counters tell.")
		}
		if t.Subject.Strays > 0 {
			g.Add(what, fmt.Sprintf("%s of its counters cannot be true, and %s left out",
				words.Count(t.Subject.Strays, "reading"), words.Pick(t.Subject.Strays, "is", "are")), "")
		}
		if v.MissingSeconds > 0 {
			g.Add(what, "Prometheus lacks some or all of its pods for "+words.Seconds(v.MissingSeconds), "")
		}
	}
}
