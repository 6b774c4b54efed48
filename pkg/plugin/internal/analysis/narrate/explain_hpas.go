package narrate

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// pastedHPAsAnswer opens with the HPA that has the most to tell, and then counts the others.
func pastedHPAsAnswer(s *check.Survey) []string {
	if len(s.HPAs) == 1 {
		return []string{pastedDecision(s.HPAs[0])}
	}
	for _, telling := range []func(check.HPA) bool{
		func(h check.HPA) bool { return alarmed(h.Findings) },
		func(h check.HPA) bool { return showsUnknown(h.HPA) },
		func(h check.HPA) bool { return h.Decision.Desired != h.Current },
	} {
		if i := slices.IndexFunc(s.HPAs, telling); i >= 0 {
			return append([]string{pastedDecision(s.HPAs[i])}, hpasAnswer(s.HPAs)...)
		}
	}
	return hpasAnswer(s.HPAs)
}

func pastedDecision(h check.HPA) string {
	f := leading(h.Findings)
	if f == nil || h.Misled() {
		return whatItDoes(titled("HPA", h.Key), h)
	}
	if deciding := h.Decision.Deciding; deciding != nil && f.Supply == nil && f.Check != check.HPAFlapping {
		return words.Sentences(lead(f), words.Capitalized(phrase.AgainstTarget(deciding))+".")
	}
	subject := "It"
	if h.Findings = h.Where(func(other *check.Finding) bool { return other != f }); f.Supply != nil {
		subject = "Its HPA"
	}
	if h.Decision.Outcome == autoscale.Undetermined && h.Decision.Deciding == nil {
		return lead(f)
	}
	return words.Sentences(lead(f), whatItDoes(subject, h))
}

// whatItDoes tells what the text does show of an HPA whose decision it does not.
func whatItDoes(subject string, h check.HPA) string {
	d := &h.Decision
	aims := where(d.Metrics, func(m autoscale.MetricResult) bool { return !m.Metric.TargetUnknown })
	switch overdue := h.Overdue(); {
	case overdue > 0:
		return fmt.Sprintf("%s has kept %s for %s, though the text asks for %d: %s. Its %s window does not explain "+
			"that, so a longer one, a policy, or a pod or metric that the text lacks holds it.",
			subject, words.Count(h.Current, "replica"), words.Duration(overdue), d.Desired,
			phrase.AgainstTarget(d.Deciding), words.Duration(h.Down.Window))
	case d.Outcome != autoscale.Undetermined || h.Worst() == report.Critical:
		return decision(subject, h)
	case showsUnknown(h.HPA):
		m := firstFailure(d).Metric
		return subject + " has no reading of " + phrase.Metric(m) + ", so it cannot scale on it. " + unknownCauses(m)
	case d.Deciding != nil:
		return words.Sentences(subject+" reports that "+phrase.AgainstTarget(d.Deciding)+".", aboveAll(d.Deciding),
			direction(h.HPA))
	case h.Metrics[0].Reported.Utilization != nil:
		return words.Sentences(fmt.Sprintf("%s reports that %s is at %d%% of the request.",
			subject, phrase.Metric(&h.Metrics[0]), *h.Metrics[0].Reported.Utilization), heldAtMax(h.HPA))
	case len(h.Course.Resizes) > 0:
		return course(subject, h.HPA)
	case len(aims) > 0:
		return words.Sentences(subject+" aims for "+words.List(each(aims, aim))+".", bounds(h.HPA))
	case !h.RangeUnknown:
		return fmt.Sprintf("%s keeps between %d and %d replicas.", subject, h.Min, h.Max)
	}
	return decision(subject, h)
}

// showsUnknown reports whether kubectl has a target and no reading, and the text does not say why.
func showsUnknown(h *measure.HPA) bool {
	m := firstFailure(&h.Decision)
	return h.Course.Shown && m != nil && m.Failure == autoscale.NotKnown && !m.Metric.TargetUnknown
}

func unknownCauses(m *snapshot.Metric) string {
	switch {
	case !m.IsResource():
		return "That has several causes: no adapter serves the metric, its query finds nothing, or the HPA is new."
	case m.IsUtilization():
		return "That has several causes: a container without a request, no metrics-server, pods that are new or " +
			"not Ready, or a workload that it cannot find."
	}
	return "That has several causes: no metrics-server, pods that are new or not Ready, or a workload that it " +
		"cannot find."
}

// heldAtMax is for an HPA whose condition says so, and whose target the text lacks.
func heldAtMax(h *measure.HPA) string {
	if limited := h.Reported().ScalingLimited; !limited.IsTrue() || !limited.Because(string(autoscale.TooMany)) {
		return ""
	}
	return "It is held at its maximum. If that reading is below its target, there are several causes: " +
		"its stabilization window, another metric, or pods without a sample, such as others that its selector matches."
}

// direction is what a reading and a target say of an HPA's next step, where its range or its count is unknown.
func direction(h *measure.HPA) string {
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

func aboveAll(m *autoscale.MetricResult) string {
	if !m.Metric.IsUtilization() || m.Proposal.First.Reading <= 100 {
		return ""
	}
	return "That is not of a core or of the limit, and a pod may use more than it requests."
}

func aim(m autoscale.MetricResult) string {
	target := phrase.Metric(m.Metric) + " at " + phrase.Target(&m)
	switch {
	case m.Metric.IsUtilization():
		return target + " of the pods' request"
	case autoscale.IsUndivided(m.Metric):
		return target + " in all"
	}
	return target + " a pod"
}

func bounds(h *measure.HPA) string {
	if h.RangeUnknown {
		return ""
	}
	return fmt.Sprintf("It adds replicas above that and removes them below, from %d to %d.", h.Min, h.Max)
}

// course tells the last few of its events.
func course(subject string, h *measure.HPA) string {
	const most = 6
	resizes := h.Course.Resizes[max(0, len(h.Course.Resizes)-most):]
	first, last := resizes[0], resizes[len(resizes)-1]
	sizes := each(resizes, func(r autoscale.Resize) string { return strconv.Itoa(int(r.Size)) })
	told := fmt.Sprintf("%s scaled to %s %s, %s ago", subject, words.All(sizes, "and then"),
		words.Pick(last.Size, "replica", "replicas"), period(h.Controller.Now, first.Last, last.Last))
	if last.Reason != "" {
		told += fmt.Sprintf(", last for %q", last.Reason)
	}
	if h.Behavior != nil && len(resizes) > 1 {
		told += ". It goes in steps, because " + phrase.Policies(h, last.ForLull())
	}
	return told + "."
}

// period is "10 min to 12 min", before now.
func period(now, first, last time.Time) string {
	ended, began := words.Duration(now.Sub(last)), words.Duration(now.Sub(first))
	if began == ended {
		return ended
	}
	return ended + " to " + began
}

// rolloutsAnswer names rollouts, which explain an alert that no pasted figure shows.
func rolloutsAnswer(s *check.Survey) []string {
	rollouts := each(s.Cluster.Rollouts(), func(r measure.Rollout) string {
		return r.Deployment + " (" + period(s.Cluster.Facts.CapturedAt, r.First, r.Last) + " ago)"
	})
	if len(rollouts) == 0 {
		return nil
	}
	told := "The events show a rollout of " + words.List(rollouts) + "."
	if s.Findings.Has(check.StartupSpike) {
		return []string{told}
	}
	return []string{told + " If an alert on the limit fired then, start-up is the likely cause: it sees each new " +
		"pod alone, while an HPA averages the Ready pods against their request. " + phrase.ConfirmStartup}
}
