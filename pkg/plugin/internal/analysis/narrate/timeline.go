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
		opening := pastOpening(t)
		v.Summary = Paragraphs(append(slices.Clone(opening), pastUsage(t.Subject), pastAlerts(t))...)
		r.Timelines = append(r.Timelines, v)
		r.Window = &report.TimeRange{From: v.From, To: v.To}
		details := v.Summary[len(opening):]
		if past := t.Subject.HPA; past != nil {
			hpa := backtestView(past)
			r.Backtests = append(r.Backtests, hpa)
			if aboutHPAs {
				details = []string{pastReplicas("HPA "+hpa.Name, &hpa.Actual), timeAtMax(&hpa.Actual)}
			}
		}
		first := words.Sentences(ContradictionText(t.Subject.Contradiction), opening[0])
		answer = append(answer, first, words.Sentences(slices.Concat(opening[1:], details)...))
	}
	present := s.Present()
	if !HasAlarm(present.Findings) {
		answer = append(answer, presentLine(present, r, aboutHPAs))
		r.Answer = answer
		return
	}
	r.Answer[0] = "The present needs attention. " + r.Answer[0]
	// An all-clear about a window that reaches the present must not stand above an alarm of the present.
	if s.Timelines[0].Subject.EndsNow && CountAlarmed(s.Timelines) == 0 {
		r.Answer = append(r.Answer, answer...)
	} else {
		r.Answer = append(answer, r.Answer...)
	}
}

// pastOpening returns the verdict on a timeline, and any step in its usage. The step comes first unless there is an
// alarm, because the user then most likely wants to know what changed.
func pastOpening(t check.Timeline) []string {
	if HasAlarm(t.Findings) {
		return Paragraphs(pastVerdict(t), usageStepSummary(t))
	}
	return Paragraphs(usageStepSummary(t), pastVerdict(t))
}

// addUnknownPast opens the answer with the fact that the time which the user asked about is unknown, so that an
// all-clear about the present is not taken for one about that time.
func addUnknownPast(r *report.Report, s *check.Survey, asked timeline.Options) {
	if !asked.Window.IsSet() || len(r.Answer) == 0 {
		return
	}
	end := r.CapturedAt
	if saved := s.Cluster.Facts.History; saved != nil {
		end = saved.To
	}
	if from, to := asked.Window.Resolve(end); !from.IsZero() && !r.CapturedAt.IsZero() {
		r.Window = &report.TimeRange{From: from, To: to}
	}
	period := "in that time"
	switch {
	case !asked.Window.NamesTimes():
		period = "in the last " + words.Duration(asked.Window.Since)
	case r.Window != nil:
		period = words.Clock{Zone: asked.Zone}.Range(r.Window.From, r.Window.To)
	}
	opening := "What happened " + period + " is unknown, because no history of it was read. " +
		"The rest is about the present."
	r.Answer = slices.Insert(r.Answer, 0, opening)
}

// presentLine sums up a present that has no alarm. The hpa command does not check all that the pod command does, so it
// gives the first sentence of its answer, which is the HPA's decision, and no all-clear.
func presentLine(s *check.Survey, r *report.Report, aboutHPAs bool) string {
	if aboutHPAs {
		return "Now: " + r.Answer[0]
	}
	var usage, issue string
	if len(s.Workloads) == 1 {
		w := s.Workloads[0].Subject
		issue = words.Sentences(podProblems(s.Findings, nil, len(w.Serving)), describePressure(w.Serving),
			describeFullNodes(w.Serving, w.Owner().ID()), worstRecentIssue(w.Recent).sentence)
		usage = presentUsage(w, r.CapturedAt)
	}
	verdict := "no warning" + words.If(HasAlarm(s.Ignored()), " but ignored ones")
	return words.Sentences("Now: "+usage+verdict+".", issue, CoverageOf(s).notChecked())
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
