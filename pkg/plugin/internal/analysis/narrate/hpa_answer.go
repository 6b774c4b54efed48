package narrate

import (
	"fmt"
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func HPAsAnswer(hpas []check.HPA) []string {
	switch len(hpas) {
	case 0:
		return nil
	case 1:
		return []string{Decision("HPA "+hpas[0].Subject.String(), hpas[0])}
	}
	count := func(n int, one, many string) string {
		if n == 0 {
			return "none " + one
		}
		return fmt.Sprintf("%d %s", n, words.Pick(n, one, many))
	}
	scaling := slicex.Filter(hpas, func(h check.HPA) bool { return h.Subject.Decision.Desired != h.Subject.Current })
	unknown := slicex.Filter(hpas, func(h check.HPA) bool { return h.Subject.Decision.Outcome == autoscale.Undetermined })
	second := count(len(scaling), "is scaling", "are scaling")
	if len(unknown) > 0 {
		second = fmt.Sprintf("%d cannot be replayed", len(unknown))
	}
	first := count(CountAlarmed(hpas), "needs attention", "need attention")
	return []string{fmt.Sprintf("Of %d HPAs, %s and %s.", len(hpas), first, second)}
}

// Decision is what the HPA does, and the cause, and whether its controller is there to do it.
func Decision(subject string, h check.HPA) string {
	g := h.Subject.Reported().Outdated
	if g == nil {
		return words.Sentences(replayed(subject, h), stoppedAnyway(h))
	}
	return fmt.Sprintf("%s has settings that its controller has not seen, so that is stopped or behind: "+
		"the status is of generation %d, and the spec of %d. %s",
		subject, g.Observed, g.Spec, replayed("By the replay, it", h))
}

// stoppedAnyway is for what keeps the workload from pods, where the controller stops before it counts any.
func stoppedAnyway(h check.HPA) string {
	for _, f := range h.Alarms() {
		if h.Subject.Decision.Outcome != autoscale.Computed && !h.Subject.Deleted &&
			(f.AdmissionFailure != nil || f.Check == check.TriggerFailed) {
			return words.Capitalized(f.Figures.Describe().Caveat) + "."
		}
	}
	return ""
}

func replayed(subject string, h check.HPA) string {
	d, now := &h.Subject.Decision, words.Count(h.Subject.Current, "replica")
	switch d.Outcome {
	case autoscale.Disabled:
		if h.Subject.Primary != nil {
			return fmt.Sprintf("%s rests, because Flagger keeps %s at 0 between releases. %s serves.",
				subject, h.Subject.Target, h.Subject.Primary.Ref)
		}
		if h.Subject.Deleted {
			return fmt.Sprintf("%s is gone, because KEDA deletes it while %s is paused. So %s does not scale.",
				subject, h.Subject.ManagedBy.Source, h.Subject.Target)
		}
		return subject + " is switched off, because its workload is scaled to 0."
	case autoscale.AboveMax:
		return fmt.Sprintf("%s goes from %s to its maximum of %d, whatever the load.", subject, now, d.Desired)
	case autoscale.BelowMin:
		return fmt.Sprintf("%s goes from %s to its minimum of %d, whatever the load.", subject, now, d.Desired)
	case autoscale.Ambiguous:
		return fmt.Sprintf("%s is stuck at %s, because another HPA selects the same pods.", subject, now)
	case autoscale.AllMetricsFailed:
		return fmt.Sprintf("%s is stuck at %s, because %s.", subject, now, phrase.Failure(h.Subject, FirstFailure(d)))
	case autoscale.ShrinkBlocked:
		return fmt.Sprintf("%s cannot go below %s, because %s.", subject, now, phrase.Failure(h.Subject, FirstFailure(d)))
	case autoscale.Undetermined:
		return undetermined(subject, h)
	}
	if h.Subject.HasInvalidSample() {
		return fmt.Sprintf("%s %s, on %s that cannot be true. The controller counts it all the same, so %s.",
			subject, move(h.Subject), falseFigure(h), phrase.AgainstTarget(d.Deciding))
	}
	if cause := causeOfDecision(h); cause != nil {
		because := cause.Figures.Describe().Caveat
		if cause.HPA == nil {
			because = whoHas(cause, 0) + " " + Headline(cause)
		}
		return fmt.Sprintf("%s %s, only because %s. %s.",
			subject, action(h.Subject), because, words.Capitalized(phrase.AgainstTarget(d.Deciding)))
	}
	sentence := fmt.Sprintf("%s %s: %s.", subject, action(h.Subject), phrase.AgainstTarget(d.Deciding))
	for _, f := range h.Alarms() {
		if caveat := f.Figures.Describe().Caveat; caveat != "" {
			return sentence + " But " + caveat + "."
		}
	}
	return sentence
}

// causeOfDecision is the finding without which the HPA would not be pinned at its maximum, or nil.
func causeOfDecision(h check.HPA) *check.Finding {
	for _, f := range h.Findings {
		_, pinned := f.Figures.(check.AtMaxReplicas)
		if cause := f.Cause; pinned && cause != nil && (cause.HPA == nil || cause.Figures.Describe().Caveat != "") {
			return cause
		}
	}
	return nil
}

func move(h *measure.HPA) string {
	desired := words.Count(h.Decision.Desired, "replica")
	switch {
	case h.Decision.Desired > h.Current:
		return fmt.Sprintf("scales up from %d to %s", h.Current, desired)
	case h.Decision.Desired < h.Current:
		return fmt.Sprintf("scales down from %d to %s", h.Current, desired)
	}
	return "stays at " + desired
}

func action(h *measure.HPA) string {
	d, move := &h.Decision, move(h)
	switch {
	case d.Normalized.Limit == autoscale.TooMany:
		return fmt.Sprintf("%s, its maximum, but wants %d", move, d.Normalized.Stabilized)
	case d.Desired == h.Min && d.Proposal().First.Ratio < 1:
		return move + ", its minimum"
	case d.Proposed() != d.Desired:
		return fmt.Sprintf("%s for now, and wants %d", move, d.Proposed())
	}
	return move
}

func undetermined(subject string, h check.HPA) string {
	own := h.Where(func(f *check.Finding) bool { return f.AdmissionFailure == nil })
	failure, critical := FirstFailure(&h.Subject.Decision), own.Worst() == report.Critical
	switch {
	case h.Subject.TargetMissing && !h.Subject.Unscalable():
		return fmt.Sprintf("%s does nothing, because there is no %s.", subject, h.Subject.Target)

	case critical && failure != nil && !h.Subject.Unscalable() &&
		(failure.Failure == autoscale.MissingRequest || failure.Failure == autoscale.ContainerNotInPod):
		return fmt.Sprintf("%s cannot work, because %s.", subject, phrase.Failure(h.Subject, failure))
	case critical:
		return fmt.Sprintf("%s cannot work: %s.", subject, Headline(own[0]))
	case h.Subject.RangeUnknown && h.Subject.Decision.Deciding != nil:
		return fmt.Sprintf("%s reports that %s. %s",
			subject, phrase.AgainstTarget(h.Subject.Decision.Deciding), Direction(h.Subject))
	case h.Subject.RangeUnknown:
		return fmt.Sprintf("The decision of %s cannot be told from this input: %s.", subject, statusClause(h.Subject))
	}
	return fmt.Sprintf("%s keeps %s between %d and %d replicas; its next decision cannot be told from this input.",
		subject, h.Subject.Target, h.Subject.Min, h.Subject.Max)
}

func FirstFailure(d *autoscale.Decision) *autoscale.MetricResult {
	for i := range d.Metrics {
		if d.Metrics[i].Failure != "" {
			return &d.Metrics[i]
		}
	}
	return nil
}

// Direction is what a reading and a target say of an HPA's next step, where its range or its count is unknown.
func Direction(h *measure.HPA) string {
	proposal := h.Decision.Deciding.Proposal
	ratio, count := proposal.First.Ratio, h.Reported().Current
	switch {
	case h.Tolerance.Holds(ratio):
		return "It is within its tolerance, so it keeps the count."
	case count != nil && proposal.Replicas > *count:
		return fmt.Sprintf("It wants %d replicas in place of %d, as far as its maximum allows.",
			proposal.Replicas, *count)
	case count != nil && proposal.Replicas < *count:
		return fmt.Sprintf("It wants %s in place of %d, as far as its minimum allows, after its stabilization window.",
			words.Count(proposal.Replicas, "replica"), *count)
	case count != nil:
		return "Rounded up, that still takes " + words.Count(*count, "replica") + "."
	case ratio > 1:
		factor := words.Number(math.Round(10*ratio) / 10)
		return "It wants " + factor + " times as many replicas, as far as its maximum allows."
	}
	return "It wants fewer replicas, as far as its minimum allows, after its stabilization window."
}
