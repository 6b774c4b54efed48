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

// HPAsAnswer returns the opening answer about HPAs: the decision of a single HPA, or for several HPAs, how many need
// attention and how many are scaling.
func HPAsAnswer(hpas []check.HPA) []string {
	switch len(hpas) {
	case 0:
		return nil
	case 1:
		return []string{DescribeDecision("HPA "+hpas[0].Subject.String(), hpas[0])}
	}
	count := func(n int, singular, plural string) string {
		if n == 0 {
			return "none " + singular
		}
		return fmt.Sprintf("%d %s", n, words.Pick(n, singular, plural))
	}
	scaling := slicex.Filter(hpas, func(h check.HPA) bool { return h.Subject.Decision.Desired != h.Subject.Current })
	unknown := slicex.Filter(hpas, func(h check.HPA) bool {
		return h.Subject.Decision.Outcome == autoscale.Undetermined
	})
	activity := count(len(scaling), "is scaling", "are scaling")
	if len(unknown) > 0 {
		activity = fmt.Sprintf("%d cannot be replayed", len(unknown))
	}
	attention := count(CountAlarmed(hpas), "needs attention", "need attention")
	return []string{fmt.Sprintf("Of %d HPAs, %s and %s.", len(hpas), attention, activity)}
}

// DescribeDecision describes what the HPA does and why. If the controller has not yet seen the HPA's current spec, it
// says that first. subject opens the sentence, such as "Its HPA".
func DescribeDecision(subject string, h check.HPA) string {
	generations := h.Subject.Reported().Outdated
	if generations == nil {
		return words.Sentences(describeReplay(subject, h), blockedPodsCaveat(h))
	}
	return fmt.Sprintf("%s has settings that its controller has not seen, so that is stopped or behind: "+
		"the status is of generation %d, and the spec of %d. %s",
		subject, generations.Observed, generations.Spec, describeReplay("By the replay, it", h))
}

// blockedPodsCaveat returns a sentence on an admission failure or a failed KEDA trigger that keeps the workload from
// getting pods. It applies only to an existing HPA that computed no replica count, and otherwise returns "".
func blockedPodsCaveat(h check.HPA) string {
	if h.Subject.Decision.Outcome == autoscale.Computed || h.Subject.Deleted {
		return ""
	}
	for _, f := range h.Alarms() {
		if f.AdmissionFailure != nil || f.Check == check.TriggerFailed {
			return words.Capitalized(f.Figures.Describe().Caveat) + "."
		}
	}
	return ""
}

// describeReplay describes the outcome of replaying the HPA's decision, with the reading or the failure behind it.
func describeReplay(subject string, h check.HPA) string {
	hpa := h.Subject
	d := &hpa.Decision
	current := words.Count(hpa.Current, "replica")
	switch d.Outcome {
	case autoscale.Disabled:
		if hpa.Primary != nil {
			return fmt.Sprintf("%s is idle, because Flagger keeps %s at 0 between releases. %s serves the traffic.",
				subject, hpa.Target, hpa.Primary.Ref)
		}
		if hpa.Deleted {
			return fmt.Sprintf("%s is gone, because KEDA deletes it while %s is paused. So %s does not scale.",
				subject, hpa.ManagedBy.Source, hpa.Target)
		}
		return subject + " is switched off, because its workload is scaled to 0."
	case autoscale.AboveMax:
		return fmt.Sprintf("%s goes from %s to its maximum of %d, whatever the load.", subject, current, d.Desired)
	case autoscale.BelowMin:
		return fmt.Sprintf("%s goes from %s to its minimum of %d, whatever the load.", subject, current, d.Desired)
	case autoscale.Ambiguous:
		return fmt.Sprintf("%s is stuck at %s, because another HPA selects the same pods.", subject, current)
	case autoscale.AllMetricsFailed:
		if h.WaitsForNewPods() {
			return fmt.Sprintf("%s stays at %s until its new pods are Ready and have a sample.", subject, current)
		}
		return fmt.Sprintf("%s is stuck at %s, because %s.", subject, current, phrase.Failure(hpa, FirstFailure(d)))
	case autoscale.ScaleDownBlocked:
		return fmt.Sprintf("%s cannot go below %s, because %s.", subject, current, phrase.Failure(hpa, FirstFailure(d)))
	case autoscale.Undetermined:
		return describeUndetermined(subject, h)
	}
	if hpa.HasInvalidSample() {
		return fmt.Sprintf("%s %s, on %s that cannot be true. The controller counts it all the same, so %s.",
			subject, scalingClause(hpa), invalidSampleName(hpa), phrase.AgainstTarget(d.Deciding))
	}
	if cause := causeOfMaxReplicas(h); cause != nil {
		because := cause.Figures.Describe().Caveat
		if cause.HPA == nil {
			because = affectedPods(cause, 0) + " " + Headline(cause)
		}
		return fmt.Sprintf("%s %s, only because %s. %s.",
			subject, scalingClauseWithBound(hpa), because, words.Capitalized(phrase.AgainstTarget(d.Deciding)))
	}
	sentence := fmt.Sprintf("%s %s: %s.", subject, scalingClauseWithBound(hpa), phrase.AgainstTarget(d.Deciding))
	for _, f := range h.Alarms() {
		if caveat := f.Figures.Describe().Caveat; caveat != "" {
			return sentence + " But " + caveat + "."
		}
	}
	return sentence
}

// invalidSampleName names the invalid sample or reading on which an HPA bases its decision.
func invalidSampleName(h *measure.HPA) string {
	if pods := h.InvalidSamples(); len(pods) > 0 {
		return "a sample of " + PodNames(pods)
	}
	return "a reading"
}

// causeOfMaxReplicas returns the finding that causes the HPA to be at max replicas. It returns nil if there is none, or
// if that finding is about an HPA and has no caveat to quote.
func causeOfMaxReplicas(h check.HPA) *check.Finding {
	for _, f := range h.Findings {
		_, atMax := f.Figures.(check.AtMaxReplicas)
		cause := f.Cause
		if atMax && cause != nil && (cause.HPA == nil || cause.Figures.Describe().Caveat != "") {
			return cause
		}
	}
	return nil
}

// scalingClause returns the HPA's change of the replica count as a verb phrase, such as "scales up from 2 to 4
// replicas".
func scalingClause(h *measure.HPA) string {
	desired := words.Count(h.Decision.Desired, "replica")
	switch {
	case h.Decision.Desired > h.Current:
		return fmt.Sprintf("scales up from %d to %s", h.Current, desired)
	case h.Decision.Desired < h.Current:
		return fmt.Sprintf("scales down from %d to %s", h.Current, desired)
	}
	return "stays at " + desired
}

// scalingClauseWithBound is like scalingClause, and adds whether maxReplicas, minReplicas or a delay keeps the HPA from
// the count that it wants.
func scalingClauseWithBound(h *measure.HPA) string {
	d := &h.Decision
	clause := scalingClause(h)
	switch {
	case d.Normalized.Limit == autoscale.TooMany:
		return fmt.Sprintf("%s, its maximum, but wants %d", clause, d.Normalized.Stabilized)
	case d.Desired == h.Min && d.Proposal().First.Ratio < 1:
		return clause + ", its minimum"
	case d.Proposed() != d.Desired:
		return fmt.Sprintf("%s for now, and wants %d", clause, d.Proposed())
	}
	return clause
}

// describeUndetermined describes an HPA whose decision could not be replayed. It says why the HPA cannot work, or else
// what the input does show.
func describeUndetermined(subject string, h check.HPA) string {
	hpa := h.Subject
	own := h.Where(func(f *check.Finding) bool { return f.AdmissionFailure == nil })
	critical := own.Worst() == report.Critical
	failed := FirstFailure(&hpa.Decision)
	failsOnPodSpec := failed != nil &&
		(failed.Failure == autoscale.MissingRequest || failed.Failure == autoscale.ContainerNotInPod)
	switch {
	case hpa.TargetMissing && !hpa.Unscalable():
		return fmt.Sprintf("%s does nothing, because there is no %s.", subject, hpa.Target)
	case critical && failsOnPodSpec && !hpa.Unscalable():
		return fmt.Sprintf("%s cannot work, because %s.", subject, phrase.Failure(hpa, failed))
	case critical:
		return fmt.Sprintf("%s cannot work: %s.", subject, Headline(own[0]))
	case hpa.RangeUnknown && hpa.Decision.Deciding != nil:
		return fmt.Sprintf("%s reports that %s. %s",
			subject, phrase.AgainstTarget(hpa.Decision.Deciding), ScalingDirection(hpa))
	case hpa.RangeUnknown:
		return fmt.Sprintf("%s cannot be replayed from this input: %s.", subject, statusClause(hpa))
	}
	return fmt.Sprintf("%s keeps %s between %d and %d replicas. This input does not show its next decision.",
		subject, hpa.Target, hpa.Min, hpa.Max)
}

// FirstFailure returns the decision's first metric that failed, or nil.
func FirstFailure(d *autoscale.Decision) *autoscale.MetricResult {
	for i := range d.Metrics {
		if d.Metrics[i].Failure != "" {
			return &d.Metrics[i]
		}
	}
	return nil
}

// ScalingDirection describes which way an HPA will scale, judging only by its reading and its target. It is for an HPA
// whose replica range or current count is unknown. The decision must have a deciding metric.
func ScalingDirection(h *measure.HPA) string {
	proposal := h.Decision.Deciding.Proposal
	ratio := proposal.First.Ratio
	count := h.Reported().Current
	switch {
	case h.Tolerance.IsWithin(ratio):
		return "It is within its tolerance, so it keeps the count."
	case count != nil && proposal.Replicas > *count:
		return fmt.Sprintf("It wants %d replicas instead of %d, as far as its maximum allows.",
			proposal.Replicas, *count)
	case count != nil && proposal.Replicas < *count:
		return fmt.Sprintf("It wants %s instead of %d, as far as its minimum allows, after its stabilization window.",
			words.Count(proposal.Replicas, "replica"), *count)
	case count != nil:
		return "Rounded up, that still takes " + words.Count(*count, "replica") + "."
	case ratio > 1:
		factor := words.Number(math.Round(10*ratio) / 10)
		return "It wants " + factor + " times as many replicas, as far as its maximum allows."
	}
	return "It wants fewer replicas, as far as its minimum allows, after its stabilization window."
}
