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

// hpasAnswer describes the most notable HPA, and then summarises all HPAs. An HPA with an alarm is the most notable,
// then an HPA without a reading, and then an HPA that is about to scale.
func hpasAnswer(s *survey) []string {
	if len(s.HPAs) == 1 {
		return []string{s.describeHPA(s.HPAs[0])}
	}
	for _, isNotable := range []func(check.HPA) bool{
		func(h check.HPA) bool { return narrate.HasAlarm(h.Findings) },
		func(h check.HPA) bool { return showsUnknown(s.historyOf(h.Subject)) },
		func(h check.HPA) bool { return h.Subject.Decision.Desired != h.Subject.Current },
	} {
		if i := slices.IndexFunc(s.HPAs, isNotable); i >= 0 {
			return append([]string{s.describeHPA(s.HPAs[i])}, narrate.HPAsAnswer(s.HPAs)...)
		}
	}
	return narrate.HPAsAnswer(s.HPAs)
}

// describeHPA opens with the HPA's main finding, if there is one, and then says what the HPA does.
func (s *survey) describeHPA(h check.HPA) string {
	hpa := h.Subject
	f := openingFinding(h.Findings)
	if f == nil || hpa.HasInvalidSample() {
		return s.describeDecision(objectTitle("HPA", hpa.Key), h)
	}
	deciding := hpa.Decision.Deciding
	if deciding != nil && f.AdmissionFailure == nil && f.Check != check.HPAFlapping {
		return words.Sentences(openingSentence(f), words.Capitalized(phrase.AgainstTarget(deciding))+".")
	}
	if hpa.Decision.Outcome == autoscale.Undetermined && deciding == nil {
		return openingSentence(f)
	}
	subject := "It"
	if f.AdmissionFailure != nil {
		subject = "Its HPA"
	}
	// The opening finding is left out, so that it is not described twice.
	h.Findings = h.Where(func(other *check.Finding) bool { return other != f })
	return words.Sentences(openingSentence(f), s.describeDecision(subject, h))
}

// describeDecision describes the HPA's next decision. If the text is not enough for that, it describes what the text
// does show: a reading, past events, the targets or the replica range.
func (s *survey) describeDecision(subject string, h check.HPA) string {
	hpa := h.Subject
	history := s.historyOf(hpa)
	d := &hpa.Decision
	withTarget := slicex.Filter(d.Metrics, func(m autoscale.MetricResult) bool { return !m.Metric.TargetUnknown })
	overdue := history.scaleDownOverdue()
	switch {
	case overdue > 0:
		return fmt.Sprintf("%s has kept %s for %s, though its figures call for %d: %s. Its %s window does not "+
			"explain that. The cause is a longer window, a policy, or a pod or metric that the text lacks.",
			subject, words.Count(hpa.Current, "replica"), words.Duration(overdue), d.Desired,
			phrase.AgainstTarget(d.Deciding), words.Duration(hpa.Down.Window))
	case d.Outcome != autoscale.Undetermined || h.Worst() == report.Critical:
		return narrate.DescribeDecision(subject, h)
	case showsUnknown(history):
		m := narrate.FirstFailure(d).Metric
		return subject + " has no reading of " + phrase.Metric(m) + ", so it cannot scale on it. " + unknownCauses(m)
	case d.Deciding != nil:
		return words.Sentences(subject+" reports that "+phrase.AgainstTarget(d.Deciding)+".", above100Note(d.Deciding),
			narrate.ScalingDirection(hpa))
	case hpa.Metrics[0].Reported.Utilization != nil:
		return words.Sentences(fmt.Sprintf("%s reports that %s is at %d%% of the request.",
			subject, phrase.Metric(&hpa.Metrics[0]), *hpa.Metrics[0].Reported.Utilization), atMaxReplicasNote(hpa))
	case len(history.resizes) > 0:
		return describeResizes(subject, history)
	case len(withTarget) > 0:
		targets := words.List(slicex.Map(withTarget, describeTarget))
		return words.Sentences(subject+" aims for "+targets+".", describeRange(hpa))
	case !hpa.RangeUnknown:
		return fmt.Sprintf("%s keeps between %d and %d replicas.", subject, hpa.Min, hpa.Max)
	}
	return narrate.DescribeDecision(subject, h)
}

// showsUnknown reports whether kubectl printed <unknown> for a metric with a target, and the text does not say why.
func showsUnknown(h hpaHistory) bool {
	m := narrate.FirstFailure(&h.Decision)
	return h.hasReadings && m != nil && m.Failure == autoscale.NotKnown && !m.Metric.TargetUnknown
}

// unknownCauses lists the possible reasons why an HPA has no reading of a metric.
func unknownCauses(m *snapshot.Metric) string {
	switch {
	case !m.IsResource():
		return "Possible causes: no adapter serves the metric, its query finds nothing, or the HPA is new."
	case m.IsUtilization():
		return "Possible causes: a container without a request, no metrics-server, pods that are new or " +
			"not Ready, or a workload that it cannot find."
	}
	return "Possible causes: no metrics-server, pods that are new or not Ready, or a workload that it " +
		"cannot find."
}

// atMaxReplicasNote explains a ScalingLimited condition that says the HPA is at maxReplicas, for a text that lacks the
// target. It returns "" without that condition.
func atMaxReplicasNote(h *measure.HPA) string {
	if limited := h.Reported().ScalingLimited; !limited.IsTrue() || !limited.HasReason(string(autoscale.TooMany)) {
		return ""
	}
	return "It is held at its maximum. If that reading is below its target, the cause may be " +
		"its stabilization window, another metric, or pods without a sample, such as others that its selector matches."
}

// above100Note explains a utilization above 100%, and returns "" for any other reading.
func above100Note(m *autoscale.MetricResult) string {
	if !m.Metric.IsUtilization() || m.Proposal.First.Reading <= 100 {
		return ""
	}
	return "That is not a percentage of a core or of the limit, and a pod may use more than it requests."
}

func describeTarget(m autoscale.MetricResult) string {
	target := phrase.Metric(m.Metric) + " at " + phrase.Target(&m)
	switch {
	case m.Metric.IsUtilization():
		return target + " of the pods' request"
	case autoscale.HasValueTarget(m.Metric):
		return target + " in all"
	}
	return target + " a pod"
}

func describeRange(h *measure.HPA) string {
	if h.RangeUnknown {
		return ""
	}
	return fmt.Sprintf("It scales up above that and down below it, between %d and %d replicas.", h.Min, h.Max)
}

// describeResizes describes the HPA's last few SuccessfulRescale events.
func describeResizes(subject string, h hpaHistory) string {
	const maxResizes = 6
	resizes := h.resizes[max(0, len(h.resizes)-maxResizes):]
	first, last := resizes[0], resizes[len(resizes)-1]
	sizes := slicex.Map(resizes, func(r autoscale.RescaleEvent) string { return strconv.Itoa(int(r.Size)) })
	sentence := fmt.Sprintf("%s scaled to %s %s, %s ago", subject, words.All(sizes, "and then"),
		words.Pick(last.Size, "replica", "replicas"), describeAges(h.Controller.Now, first.Last, last.Last))
	if last.Reason != "" {
		sentence += fmt.Sprintf(" (latest reason: %q)", last.Reason)
	}
	if h.Behavior != nil && len(resizes) > 1 {
		sentence += ". It scales in steps, because " + phrase.ScalingPolicies(h.HPA, last.BelowTarget())
	}
	return sentence + "."
}
