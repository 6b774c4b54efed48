package narrate

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// pastVerdict returns the opening sentences about a timeline: what went wrong in it and when, or else what did not.
func pastVerdict(t check.Timeline) string {
	v := &t.Subject.View
	subject := "In " + phrase.Period(t.Subject) + ", " + v.Object.Title()
	var missing string
	if v.MissingSeconds > 0 {
		missing = "Some or all pods have no data for " + words.Seconds(v.MissingSeconds) + " of that time."
	}
	alarms := slices.CompactFunc(t.Alarms(), func(x, y *check.Finding) bool { return x.Check == y.Check })
	if len(alarms) == 0 {
		return words.Sentences(pastAllClear(subject, t.Subject), missing)
	}
	sentences := []string{subject + " " + pastProblem(alarms[0], true) + "."}
	if others := alarms[1:]; len(others) > 0 {
		clauses := slicex.Map(others, func(f *check.Finding) string { return pastProblem(f, false) })
		sentences = append(sentences, "It also "+words.All(clauses, "and")+".")
	}
	return words.Sentences(append(sentences, missing)...)
}

// pastProblem returns what a workload went through, as a verb phrase. Only with withTimes does it say when, and not
// just for how long.
func pastProblem(f *check.Finding, withTimes bool) string {
	var problem string
	switch f.Figures.(type) {
	case check.PastAtMax:
		problem = "needed more replicas than its HPA's maximum"
	case check.Flapping:
		problem = "had a flapping HPA"
	case check.Spike:
		problem = "had start-up spikes that its HPA counted as load"
	default:
		problem = Headline(f)
	}
	switch {
	case f.When == nil:
		return problem
	case withTimes:
		return problem + " " + phrase.When(f.When, f.Timeline.Clock)
	}
	return problem + " for " + words.Seconds(f.When.Seconds)
}

// pastAllClear says what the history shows of the limit and of throttling, and what it cannot show. It goes by the
// figures and not by the findings, so that it stays true if a finding is ignored.
func pastAllClear(subject string, t *timeline.Timeline) string {
	v := &t.View
	unchecked := []string{cpuWait}
	clauses := []string{pastLimitClause(t)}
	switch past := v.Throttling; {
	case past == nil && !hadLimit(t) && !limitUnknown(t):
	case past == nil:
		unchecked = slices.Insert(unchecked, 0, "throttling")
	case past.PeakPercent < negligibleThrottledPercent:
		clauses = append(clauses, "was not throttled")
	default:
		clauses = append(clauses, "was throttled in at most "+words.Percent(past.PeakPercent)+" of its periods")
	}
	return subject + " " + words.All(clauses, "and") + ". The history does not show " + words.All(unchecked, "or") + "."
}

// hadLimit reports whether the pods have a limit today, or had one at their peak.
func hadLimit(t *timeline.Timeline) bool {
	isLimit := func(r report.Ratio) bool { return r.Of == report.OfLimit && r.Millicores != nil }
	return t.View.Limit != nil || slices.ContainsFunc(t.View.Against, isLimit)
}

func limitAssumed(t *timeline.Timeline) bool {
	return t.View.Basis["limitMillicores"] == report.Assumed
}

// limitUnknown reports whether neither the history nor today's spec gives the limit.
func limitUnknown(t *timeline.Timeline) bool { return limitAssumed(t) && !t.SpecKnown() }

func pastLimitClause(t *timeline.Timeline) string {
	limit := "its CPU limit"
	if limitAssumed(t) {
		limit = "today's CPU limit"
	}
	switch {
	case t.FarAboveLimit:
		return "used far more than " + limit + " (so the limit was higher then, or is not enforced)"
	case len(t.NearLimit) > 0:
		return "was near " + limit + " for " + words.Seconds(t.NearLimit[0].When.Seconds)
	case limitUnknown(t):
		return "ran with an unknown CPU limit"
	case !hadLimit(t):
		return "had no CPU limit to hold it back" + words.If(limitAssumed(t), " (going by today's settings)")
	}
	exception := words.If(len(t.View.Spikes) > 0, " apart from start-ups")
	return fmt.Sprintf("stayed below %d%% of %s%s", measure.NearLimitPercent, limit, exception)
}
