package explain

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// pastedHPAsAnswer opens with the HPA that has the most to tell, and then counts the others.
func pastedHPAsAnswer(s *survey) []string {
	if len(s.HPAs) == 1 {
		return []string{s.pastedDecision(s.HPAs[0])}
	}
	for _, telling := range []func(check.HPA) bool{
		func(h check.HPA) bool { return narrate.HasAlarm(h.Findings) },
		func(h check.HPA) bool { return showsUnknown(s.historyOf(h.Subject)) },
		func(h check.HPA) bool { return h.Subject.Decision.Desired != h.Subject.Current },
	} {
		if i := slices.IndexFunc(s.HPAs, telling); i >= 0 {
			return append([]string{s.pastedDecision(s.HPAs[i])}, narrate.HPAsAnswer(s.HPAs)...)
		}
	}
	return narrate.HPAsAnswer(s.HPAs)
}

func (s *survey) pastedDecision(h check.HPA) string {
	f := leading(h.Findings)
	if f == nil || h.Subject.HasInvalidSample() {
		return s.whatItDoes(titled("HPA", h.Subject.Key), h)
	}
	if deciding := h.Subject.Decision.Deciding; deciding != nil && f.AdmissionFailure == nil && f.Check != check.HPAFlapping {
		return words.Sentences(lead(f), words.Capitalized(phrase.AgainstTarget(deciding))+".")
	}
	subject := "It"
	if h.Findings = h.Where(func(other *check.Finding) bool { return other != f }); f.AdmissionFailure != nil {
		subject = "Its HPA"
	}
	if h.Subject.Decision.Outcome == autoscale.Undetermined && h.Subject.Decision.Deciding == nil {
		return lead(f)
	}
	return words.Sentences(lead(f), s.whatItDoes(subject, h))
}

// whatItDoes tells what the text does show of an HPA whose decision it does not.
func (s *survey) whatItDoes(subject string, h check.HPA) string {
	history := s.historyOf(h.Subject)
	d := &h.Subject.Decision
	aims := slicex.Filter(d.Metrics, func(m autoscale.MetricResult) bool { return !m.Metric.TargetUnknown })
	switch overdue := history.overdue(); {
	case overdue > 0:
		return fmt.Sprintf("%s has kept %s for %s, though the text asks for %d: %s. Its %s window does not explain "+
			"that, so a longer one, a policy, or a pod or metric that the text lacks holds it.",
			subject, words.Count(h.Subject.Current, "replica"), words.Duration(overdue), d.Desired,
			phrase.AgainstTarget(d.Deciding), words.Duration(h.Subject.Down.Window))
	case d.Outcome != autoscale.Undetermined || h.Worst() == report.Critical:
		return narrate.Decision(subject, h)
	case showsUnknown(history):
		m := narrate.FirstFailure(d).Metric
		return subject + " has no reading of " + phrase.Metric(m) + ", so it cannot scale on it. " + unknownCauses(m)
	case d.Deciding != nil:
		return words.Sentences(subject+" reports that "+phrase.AgainstTarget(d.Deciding)+".", aboveAll(d.Deciding),
			narrate.Direction(h.Subject))
	case h.Subject.Metrics[0].Reported.Utilization != nil:
		return words.Sentences(fmt.Sprintf("%s reports that %s is at %d%% of the request.",
			subject, phrase.Metric(&h.Subject.Metrics[0]), *h.Subject.Metrics[0].Reported.Utilization), heldAtMax(h.Subject))
	case len(history.resizes) > 0:
		return course(subject, history)
	case len(aims) > 0:
		return words.Sentences(subject+" aims for "+words.List(slicex.Map(aims, aim))+".", bounds(h.Subject))
	case !h.Subject.RangeUnknown:
		return fmt.Sprintf("%s keeps between %d and %d replicas.", subject, h.Subject.Min, h.Subject.Max)
	}
	return narrate.Decision(subject, h)
}

// showsUnknown reports whether kubectl has a target and no reading, and the text does not say why.
func showsUnknown(h hpaHistory) bool {
	m := narrate.FirstFailure(&h.Decision)
	return h.shown && m != nil && m.Failure == autoscale.NotKnown && !m.Metric.TargetUnknown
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
func course(subject string, h hpaHistory) string {
	const most = 6
	resizes := h.resizes[max(0, len(h.resizes)-most):]
	first, last := resizes[0], resizes[len(resizes)-1]
	sizes := slicex.Map(resizes, func(r autoscale.Resize) string { return strconv.Itoa(int(r.Size)) })
	told := fmt.Sprintf("%s scaled to %s %s, %s ago", subject, words.All(sizes, "and then"),
		words.Pick(last.Size, "replica", "replicas"), period(h.Controller.Now, first.Last, last.Last))
	if last.Reason != "" {
		told += fmt.Sprintf(", last for %q", last.Reason)
	}
	if h.Behavior != nil && len(resizes) > 1 {
		told += ". It goes in steps, because " + phrase.Policies(h.HPA, last.ForLull())
	}
	return told + "."
}
