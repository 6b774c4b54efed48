package narrate

import (
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// addHistory adds the timelines and the HPAs' history to the report. If there is a history, or the user asked for one,
// the answer opens with the past. The answer about the present, which the report has so far, then shrinks to a line
// unless the present has an alarm of its own.
func addHistory(r *report.Report, s *check.Survey, asked timeline.Options, aboutHPAs bool) {
	r.Prometheus = s.Cluster.Facts.Prometheus
	if len(s.Timelines) == 0 {
		addUnknownPast(r, s, asked)
		return
	}
	var answer []string
	for _, t := range s.Timelines {
		v := t.Subject.View
		v.Changes = describeChanges(v.Changes, "")
		v.Summary = Paragraphs(pastVerdict(t), usageStepSummary(t), pastUsage(t.Subject), pastAlerts(t))
		r.Timelines = append(r.Timelines, v)
		r.Window = &report.TimeRange{From: v.From, To: v.To}
		details := v.Summary[1:]
		if past := t.Subject.HPA; past != nil {
			hpa := backtestView(past)
			r.Backtests = append(r.Backtests, hpa)
			if aboutHPAs {
				details = []string{usageStepSummary(t), pastReplicas("HPA "+hpa.Name, &hpa.Actual), timeAtMax(&hpa.Actual)}
			}
		}
		verdict := words.Sentences(ContradictionText(t.Subject.Contradiction), v.Summary[0])
		answer = append(answer, Paragraphs(verdict, words.Sentences(details...))...)
	}
	r.Answer = append(answer, presentAfterPast(s.Present(), r.Answer, r.CapturedAt)...)
}

// addUnknownPast opens the answer with the fact that the time which the user asked about is unknown, so that an
// all-clear about the present is not taken for one about that time.
func addUnknownPast(r *report.Report, s *check.Survey, asked timeline.Options) {
	if !asked.Window.IsSet() || len(r.Answer) == 0 {
		return
	}
	from, to := asked.Window.Resolve(r.CapturedAt)
	if saved := s.Cluster.Facts.History; saved != nil {
		from, to = asked.Window.Resolve(saved.To)
	}
	period := "in the last " + words.Duration(asked.Window.Since)
	switch {
	case from.IsZero() || r.CapturedAt.IsZero():
		period = "in that time"
	case asked.Window.NamesTimes():
		period = words.Clock{Zone: asked.Zone}.Range(from, to)
	}
	r.Window = &report.TimeRange{From: from, To: to}
	opening := "What happened " + period + " is unknown: there is no history of it. The rest is about the present."
	r.Answer = slices.Insert(r.Answer, 0, opening)
}

// presentAfterPast returns what an answer about the past says of the present. That is the full answer if the present
// has an alarm, and otherwise one line.
func presentAfterPast(s *check.Survey, full []string, now time.Time) []string {
	if HasAlarm(s.Findings) {
		return slices.Concat([]string{"The present needs attention. " + full[0]}, full[1:])
	}
	var usage, issue string
	if len(s.Workloads) == 1 {
		w := s.Workloads[0].Subject
		issue = words.Sentences(podProblems(s.Findings, nil, len(w.Serving)), describePressure(w.Serving),
			describeFullNodes(w.Serving, w.Owner().ID()), worstRecentIssue(w.Recent).sentence)
		usage = presentUsage(w, now)
	}
	var unchecked string
	if len(s.Pods) > 0 {
		unchecked = CoverageOf(s).notChecked()
	}
	verdict := "no warning" + words.If(HasAlarm(s.Ignored()), " but ignored ones")
	return []string{words.Sentences("Now: "+usage+verdict+".", issue, unchecked)}
}

// presentUsage returns a clause such as "2 pods use 51m each (mean of 18s), with ", or "" if the usage is unknown.
func presentUsage(w *measure.Workload, now time.Time) string {
	v := &w.View
	switch {
	case len(w.Serving) == 0:
		return "no pod runs, with "
	case v.Usage == nil:
		return ""
	}
	usage := words.Count(v.SampledReplicas, "pod") + " " + usesEach(v.SampledReplicas, *v.Usage)
	return usage + sampleClause(v.WindowSeconds, v.Timestamp, now) + ", with "
}

// usageStepSummary returns the summary of the timeline's usage-step finding, or "".
func usageStepSummary(t check.Timeline) string {
	for _, f := range t.Findings {
		if f.Check == check.UsageStep {
			return f.Figures.Describe().Summary
		}
	}
	return ""
}

// pastUsage states the peak usage in a timeline and, if known, a pod's median and p95 apart from start-ups.
func pastUsage(t *timeline.Timeline) string {
	v := &t.View
	subject := words.Pick(v.Pods, "The pod", "The busiest pod")
	if v.Container != "" {
		subject = "Container " + v.Container
	}
	peak := fmt.Sprintf("%s peaked at %s, at %s.", subject, cpu.Format(v.Peak), t.Clock.Time(v.PeakTime))
	switch {
	case v.Steady == nil:
		return peak
	case len(v.Spikes) == 0:
		return fmt.Sprintf("%s A pod's median was %s and its p95 %s.", peak, cpu.Format(*v.Steady), cpu.Format(*v.P95))
	}
	return fmt.Sprintf("%s Apart from start-ups, a pod's median was %s, its p95 %s and its peak %s.",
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

// pastAlerts states how often a pod passed the alert threshold, which is a percentage of its limit. It returns "" if
// the verdict has said as much: if the threshold is that of near-limit, and no start-up passed it.
func pastAlerts(t check.Timeline) string {
	v := &t.Subject.View
	threshold := words.Number(v.AlertPercent) + "% of its limit"
	inStartup := len(slicex.Filter(v.AlertIntervals, func(s report.Interval) bool { return s.InStartup }))
	passed := "A pod passed " + threshold + " " + words.Times(len(v.AlertIntervals))
	switch {
	case v.Alert == nil, inStartup == 0 && v.AlertPercent == measure.NearLimitPercent:
		return ""
	case len(v.AlertIntervals) == 0:
		return "No pod passed " + threshold + "."
	case inStartup == 0:
		return passed + "."
	case inStartup == len(v.AlertIntervals):
		return passed + words.Pick(inStartup, ", as it started.", ", each time as it started.")
	}
	return passed + ", " + words.Times(inStartup) + " as it started."
}

// describeChanges returns a copy of the changes with Text filled in. unit is the unit of the HPA's target.
func describeChanges(changes []report.SettingChange, unit report.Unit) []report.SettingChange {
	return slicex.Map(changes, func(c report.SettingChange) report.SettingChange {
		c.Text = phrase.SettingChange(c, unit)
		return c
	})
}
