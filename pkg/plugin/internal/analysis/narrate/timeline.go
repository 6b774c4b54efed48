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

// addHistory adds the timelines and the HPAs' history to the report. Their summaries go first in the answer, because a
// user who passes --since is asking about the past. If aboutHPAs is true, the HPA's summary replaces the workload's,
// apart from a step in usage and any time above the alert threshold.
func addHistory(r *report.Report, s *check.Survey, aboutHPAs bool) {
	var answer []string
	for _, t := range s.Timelines {
		v := t.Subject.View
		v.Changes = describeChanges(v.Changes, "")
		v.Summary = Paragraphs(usageStepSummary(t), pastUsage(t.Subject), pastAlerts(&v), pastThrottling(v.Throttling))
		r.Timelines = append(r.Timelines, v)
		summary := v.Summary
		if t.Subject.HPA != nil {
			hpa := backtestView(t.Subject.HPA)
			r.Backtests = append(r.Backtests, hpa)
			if aboutHPAs {
				summary = append([]string{usageStepSummary(t)}, hpa.Summary...)
			}
			if aboutHPAs && len(v.AlertIntervals) > 0 {
				summary = append(summary, pastAlerts(&v))
			}
		}
		contradiction := ContradictionText(t.Subject.Contradiction)
		answer = append(answer, words.Sentences(contradiction, words.Sentences(summary...)))
	}
	r.Answer = append(answer, r.Answer...)
	r.Prometheus = s.Cluster.Facts.Prometheus
}

// usageStepSummary returns the summary of the timeline's usage-step finding, or "". It opens the answer, because the
// user most likely wants to know what changed.
func usageStepSummary(t check.Timeline) string {
	for _, f := range t.Findings {
		if f.Check == check.UsageStep {
			return f.Figures.Describe().Summary
		}
	}
	return ""
}

// pastUsage states the peak usage in a timeline and, if known, a pod's median, p95 and peak apart from start-ups.
func pastUsage(t *timeline.Timeline) string {
	v := &t.View
	subject := "the busiest pod of " + t.TypeName()
	if t.Kind == snapshot.PodKind.Kind {
		subject = t.Name
	}
	if v.Container != "" {
		subject = "container " + v.Container + " in " + subject
	}
	interval := words.Duration(v.To.Sub(v.Start()))
	peak := fmt.Sprintf("In the last %s, %s peaked at %s.", interval, subject, cpu.Format(v.Peak))
	if v.Steady == nil {
		return peak
	}
	return fmt.Sprintf("%s Apart from start-ups, a pod's median usage is %s, its p95 %s and its peak %s.",
		peak, cpu.Format(*v.Steady), cpu.Format(*v.P95), cpu.Format(*v.SettledPeak))
}

// ContradictionText warns that the history may belong to another cluster, because its latest usage disagrees with the
// metrics API. It returns "" for nil.
func ContradictionText(c *timeline.Contradiction) string {
	if c == nil {
		return ""
	}
	return fmt.Sprintf("The history may be another cluster's, unless the usage has only just changed: "+
		"it ends at %s a pod, while the same pods use %s now.",
		cpu.Format(measure.RoundedUp(c.Stored)), cpu.Format(measure.RoundedUp(c.Present)))
}

// pastAlerts states how often a pod's usage was above the alert threshold, which is a percentage of its limit.
func pastAlerts(v *report.Timeline) string {
	threshold := words.Number(v.AlertPercent) + "% of the limit"
	switch {
	case len(v.AlertIntervals) > 0:
		inStartup := slicex.Filter(v.AlertIntervals, func(s report.Interval) bool { return s.InStartup })
		return fmt.Sprintf("A pod was above %s %s, and %d of those began within its start-up.",
			threshold, words.Count(len(v.AlertIntervals), "time"), len(inStartup))
	case v.Alert == nil:
		return "There is no limit, and so no alert line."
	}
	return fmt.Sprintf("No pod reached %s, in means over %s; a shorter spike can hide.",
		threshold, words.Seconds(v.ResolutionSeconds))
}

// pastThrottling states the worst throttling in a timeline. It returns "" if that is unknown or too low to report.
func pastThrottling(t *report.PastThrottling) string {
	if t == nil || t.PeakPercent < measure.ThrottledInfoPercent {
		return ""
	}
	return fmt.Sprintf("At worst, a pod was throttled in %s of its periods over %s.",
		words.Percent(t.PeakPercent), words.Seconds(t.WindowSeconds))
}

// describeChanges returns a copy of the changes with Text filled in. unit is the unit of the HPA's target.
func describeChanges(changes []report.SettingChange, unit report.Unit) []report.SettingChange {
	return slicex.Map(changes, func(c report.SettingChange) report.SettingChange {
		c.Text = phrase.SettingChange(c, unit)
		return c
	})
}

// addHistory adds the gaps for a history that is missing, incomplete or doubtful.
func (g *Gaps) addHistory(timelines []check.Timeline, since time.Duration) {
	explained := g.AddSourceGaps(snapshot.TopicHistory)
	if !explained && len(timelines) == 0 && since > 0 {
		g.Add("past use", "there are too few readings of these pods in that range",
			"Run it with --since on the cluster, once they have been scraped twice; --save keeps the series.")
	}
	for _, checked := range timelines {
		t := checked.Subject
		v := &t.View
		what := "part of the past use of " + t.TypeName()
		if v.Truncated {
			g.Add(what, fmt.Sprintf("Prometheus has only the last %s of the %s",
				words.Duration(v.To.Sub(v.DataFrom)), words.Duration(v.To.Sub(v.From))), "")
		}
		if t.Contradiction != nil {
			g.Add("whose past use this is", "the last readings of "+t.TypeName()+" contradict the metrics API",
				"Run it again in two minutes. If they still do, check --prometheus and --prometheus-match.")
		}
		if t.Rebased && len(v.Starts) > 0 {
			g.Add("the first seconds of each start of "+t.TypeName(),
				"the store drops what a container used before its first scrape, as Google's does",
				"A start-up reads low, and a short one does not show. Without --since, a new pod's own counters tell.")
		}
		if t.DroppedReadings > 0 {
			g.Add(what, fmt.Sprintf("%s of its counters cannot be true, and %s left out",
				words.Count(t.DroppedReadings, "reading"), words.Pick(t.DroppedReadings, "is", "are")), "")
		}
		if v.MissingSeconds > 0 {
			g.Add(what, "Prometheus lacks some or all of its pods for "+words.Seconds(v.MissingSeconds), "")
		}
	}
}
