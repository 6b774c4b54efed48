package diff

import (
	"fmt"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// answer returns the paragraphs that open the report: the worst effect, and then the rest in sum.
func (c *comparison) answer(w *report.WhatIf) []string {
	if len(c.outcomes) > 0 {
		return narrate.Paragraphs(w.Answer[0], words.Sentences(c.alarmsSentence(), totalSentence(w), c.doubtSentence()))
	}
	var opening string
	switch {
	case c.nothingCompared() != nil:
		return []string{"Nothing could be compared."}
	case len(c.skipped)+c.files.Input.NotChecked > 0:
		opening = "The change does not touch the CPU of what could be compared."
	case len(w.Policy) > 0:
		opening = "The change to quotas and LimitRanges neither refuses nor changes any workload's pods."
	case len(c.unchanged) == 1:
		opening = "The change does not touch the CPU of " + c.unchanged[0].Title() + "."
	default:
		opening = "The change does not touch the CPU of any workload."
	}
	return []string{words.Sentences(opening, c.doubtSentence())}
}

// alarmsSentence says how many workloads get an alarm. It is empty if the verdict on the only workload says that.
func (c *comparison) alarmsSentence() string {
	alarmed := len(slicex.Filter(c.outcomes, func(o *outcome) bool { return len(o.brought.Alarms()) > 0 }))
	changing := words.Count(len(c.outcomes), "workload") + " change"
	var basis string
	switch running := slicex.Filter(c.outcomes, (*outcome).runsNow); {
	case !slices.ContainsFunc(running, (*outcome).isJudgedOnLoad):
		basis = "in the settings"
	case len(slicex.Filter(running, (*outcome).isBacktested)) == len(running):
		basis = "in " + running[0].past.Period
	default:
		basis = "at the present load"
	}
	switch {
	case len(c.outcomes) == 1:
		return words.If(alarmed == 0, "No new warning "+basis+".")
	case alarmed == 0:
		return changing + ", with no new warning " + basis + "."
	}
	return fmt.Sprintf("%s, and %d of them %s attention.", changing, alarmed, words.Pick(alarmed, "needs", "need"))
}

// totalSentence gives the CPU that the changed workloads request together. It is empty for a single workload, whose
// verdict has that.
func totalSentence(w *report.WhatIf) string {
	if len(w.Outcomes) < 2 || w.Total == nil {
		return ""
	}
	uncounted := len(slicex.Filter(w.Outcomes, func(o report.Outcome) bool { return o.Requested == nil }))
	exception := fmt.Sprintf(", apart from %d whose pods are refused or cannot be counted", uncounted)
	return "Together they would " + requestClause(w.Total) + words.If(uncounted > 0, exception) + "."
}

// doubtSentence says what the verdicts cannot rule out, and how much could not be compared or judged.
func (c *comparison) doubtSentence() string {
	unjudged := len(slicex.Filter(c.outcomes, func(o *outcome) bool { return !o.isJudgedOnLoad() }))
	doubted := len(slicex.Filter(c.outcomes, func(o *outcome) bool { return o.past != nil && o.past.Doubt != "" }))
	backtests := words.Pick(len(c.outcomes), "The backtest", words.Count(doubted, "backtest"))
	mayThrottle := slices.ContainsFunc(c.outcomes, func(o *outcome) bool {
		return len(o.tightenedContainers()) > 0 && !slices.ContainsFunc(o.brought, isAboutLimit)
	})
	return words.Sentences(
		words.If(mayThrottle, "A lower limit may still throttle short bursts, which the usage does not show."),
		words.If(doubted > 0, backtests+" cannot be relied on."),
		words.If(unjudged > 0 && len(c.outcomes) > 1,
			"The effect of the load on "+words.Count(unjudged, "workload")+" is unknown."),
		words.If(len(c.skipped) > 0, words.Count(len(c.skipped), "more workload")+" could not be compared."),
		words.If(c.files.Input.NotChecked > 0, "Part of the files was not checked."))
}

// verdict says what the change does to one workload: its worst effect, and then its replicas and its requested CPU.
func verdict(o *outcome, view *report.Outcome) string {
	subject, figures := o.object.Title(), figuresClause(o, view)
	alarms := o.brought.Alarms()
	switch {
	case len(alarms) == 0:
		return subject + " " + figures + "."
	case o.podsAreRefused(), o.later.Facts == nil:
		return subject + " " + effectClause(o, alarms[0]) + "."
	}
	return subject + " " + effectClause(o, alarms[0]) + ". It " + figures + "."
}

// effectClause words an alarm as the rest of a sentence about the workload.
func effectClause(o *outcome, f *check.Finding) string {
	switch figures := f.Figures.(type) {
	case check.Refused:
		return words.If(o.isNew, "is new, and ") + refusedClause(figures)
	case check.AtMaxReplicas:
		return fmt.Sprintf("would be held at its maximum of %s, while its HPA wants %d",
			words.Count(figures.Max, "replica"), figures.Proposal.Replicas)
	case check.LimitUsage:
		return fmt.Sprintf("would use %s of a CPU limit of %s", words.Percent(*figures.PercentOf.Limit),
			cpu.Format(*figures.Limit))
	case reset:
		return fmt.Sprintf("would drop from %s to %d as soon as this is applied",
			words.Count(figures.from, "replica"), figures.to)
	case pastAtMax:
		return fmt.Sprintf("would have been held at its maximum of %s for %s of %s",
			words.Count(figures.Max, "replica"), words.Seconds(figures.When.Seconds), o.past.Period)
	case pastNearLimit:
		return fmt.Sprintf("would have been near a CPU limit of %s for %s of %s",
			cpu.Format(figures.Limit), words.Seconds(figures.When.Seconds), o.past.Period)
	}
	headline := narrate.Headline(f)
	switch {
	case f.Check == check.Throttled:
		return "is throttled already, and would get a lower limit"
	case o.later.Facts == nil:
		return "does not exist, so its HPA would scale nothing"
	case f.HPA != nil && f.HPA.Decision.Proposal() == nil && !o.isNew:
		return "would not be scaled by its HPA (" + headline + ")"
	case f.Severity == report.Critical:
		return "would get a critical finding (" + headline + ")"
	}
	return "would get a warning (" + headline + ")"
}

func refusedClause(r check.Refused) string {
	switch {
	case r.Refusal.By == admission.Node:
		return "would have pods that fit none of its nodes"
	case r.Refusal.Rule == admission.Exceeded:
		return "would run into " + phrase.Refuser(r.Refusal) + ": " + r.Consequence()
	}
	return "would have its new pods refused: " + phrase.Refusal(r.Refusal)
}

// figuresClause gives a workload's replicas and requested CPU, as the rest of a sentence about it.
func figuresClause(o *outcome, view *report.Outcome) string {
	switch {
	case o.waitsForSchedule():
		request := phrase.CPUOrNone(view.After.Request)
		return words.If(o.isNew, "is new, and ") + "would request " + request + " for each pod"
	case o.isNew:
		return fmt.Sprintf("is new, and would start with %s that %s %s in all",
			words.Count(view.After.Replicas, "replica"), words.Pick(view.After.Replicas, "requests", "request"),
			cpu.Format(ptr.Deref(view.After.TotalRequested, 0)))
	case o.podsAreRefused():
		return "would still have pods refused"
	case o.past != nil:
		today, changed := o.past.View.Today, o.past.View.Changed
		return fmt.Sprintf("would have had %.1f replicas on average and %d at most in %s, against %.1f and %d with "+
			"today's settings. On average it would %s", changed.MeanReplicas, changed.PeakReplicas, o.past.Period,
			today.MeanReplicas, today.PeakReplicas, requestClause(view.Requested))
	case o.sim.NeverConverges:
		return "would never settle: its HPA would keep changing the replica count"
	case view.Converged == nil:
		return "changes, but its replica count cannot be predicted: " + whyUnpredicted(o)
	}
	return "would " + replicasClause(view) + ", and " + requestClause(view.Requested) +
		words.If(!o.isJudgedOnLoad(), ". Its usage is unknown")
}

func replicasClause(view *report.Outcome) string {
	before, settled := view.Before.Replicas, view.Converged.Replicas
	clause := fmt.Sprintf("go from %d to %s", before, words.Count(settled, "replica"))
	switch {
	case view.After.Replicas != before && view.After.Replicas != settled:
		clause = "settle at " + words.Count(settled, "replica")
	case before == settled:
		clause = "stay at " + words.Count(settled, "replica")
	}
	if admitted := view.Converged.Admitted; admitted != nil {
		clause += fmt.Sprintf(", of which %d can be created", *admitted)
	}
	return clause
}

// requestClause compares the requested CPU, as a verb phrase to follow "would".
func requestClause(r *report.Requested) string {
	// Large amounts are both given in cores, so that they compare at a glance.
	const large = 100 * cpu.Core
	format := cpu.Format[int64]
	if max(r.Before, r.After) >= large {
		format = func(millicores int64) string { return words.Number(float64(millicores)/cpu.Core) + " cores" }
	}
	if r.Before == r.After {
		return "request " + format(r.After) + " in all, as before"
	}
	clause := fmt.Sprintf("request %s in all instead of %s", format(r.After), format(r.Before))
	if percent := math.Round(100 * float64(r.After-r.Before) / float64(r.Before)); r.Before > 0 && percent != 0 {
		clause += fmt.Sprintf(" (%+.0f%%)", percent)
	}
	return clause
}

func whyUnpredicted(o *outcome) string {
	switch hpa := o.sim.After.HPA.Subject; {
	case slices.Contains(hpa.Pauses, snapshot.PausedReplicas):
		return "KEDA sets the count that its annotation gives"
	case len(o.unread) > 0:
		return "a new metric has no reading yet"
	}
	return "its HPA has no reading"
}
