package narrate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// metricSteps returns the steps of the controller's calculation for one metric, from the selected pods to the proposed
// replica count.
func metricSteps(h *measure.HPA, m *autoscale.MetricResult) (s steps) {
	podsMatter := m.FromStatus || m.Tally.Ready.Count != len(m.Members)
	s.addAs(decisiveIf(podsMatter, report.Routine), "Pods", podsStep(h, m))
	s.add("Usage", usageStep(h, m))
	s.addAs(decisiveIf(autoscale.HasValueTarget(m.Metric), report.Routine), "Target", targetStep(h, m))
	if m.Proposal != nil && h.CurrentKnown && h.Current == 0 {
		s.add("Replicas", fmt.Sprintf("At 0 replicas there is no tolerance: %s / %s, rounded up, is %d.",
			phrase.Measured(m), phrase.Target(m), m.Proposal.Replicas))
	} else if m.Proposal != nil && h.CurrentKnown {
		s.add("Recount", recountStep(m))
		tolerated := m.Proposal.Hold == autoscale.WithinTolerance
		s.addAs(decisiveIf(tolerated, report.Routine), "Tolerance", toleranceStep(m, h.Tolerance))
		s.add("Replicas", replicasStep(m))
	}
	return s
}

// podsStep describes which of the selected pods the controller counts for a metric.
func podsStep(h *measure.HPA, m *autoscale.MetricResult) string {
	tally := m.Tally
	failsBeforeCountingPods := m.Failure == autoscale.InvalidTarget ||
		m.Failure == autoscale.NoMetrics && h.MetricsOnlyV1 ||
		m.Failure == autoscale.ScaledToZero && len(h.Pods) > 0
	if failsBeforeCountingPods {
		return ""
	}
	if m.FromStatus {
		if m.Proposal == nil || !m.Metric.IsResource() || !h.CurrentKnown {
			return ""
		}
		return fmt.Sprintf("Assumed: %s with equal requests, and %d not ready.",
			words.Count(tally.Ready.Count, "ready pod"), tally.Unready.Count)
	}
	selected := slicex.Filter(m.Members, func(member autoscale.Member) bool {
		return member.Class != autoscale.Unlisted
	})
	uncounted := describeUncounted(selected)
	var matches, gone string
	switch {
	case len(selected) == 0:
		matches = "Its selector matches no pods."
	case len(selected) == 1 && uncounted == "":
		matches = "Its selector matches 1 pod, which is ready and counts."
	case len(selected) == 1:
		matches = "Its selector matches 1 pod, which does not count."
	case uncounted == "":
		matches = fmt.Sprintf("Its selector matches %d pods, which are all ready and count.", len(selected))
	default:
		matches = fmt.Sprintf("%d of the %d that its selector matches %s.",
			tally.Ready.Count, len(selected), words.Pick(tally.Ready.Count, "counts", "count"))
	}
	if tally.Unlisted.Count > 0 {
		gone = "The metrics API also has " + words.Count(tally.Unlisted.Count, "sample") + " of pods that are gone."
	}
	return words.Sentences(matches, uncounted, gone)
}

// describeUncounted lists how many pods the controller does not count, by reason. It returns "" if it counts them all.
func describeUncounted(members []autoscale.Member) string {
	counts := map[autoscale.Cause]int{}
	for _, member := range members {
		if member.Cause != autoscale.Counted {
			counts[member.Cause]++
		}
	}
	var groups []string
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		groups = append(groups, fmt.Sprintf("%d (%s)", counts[cause], notCountedReasons[cause]))
	}
	if len(groups) == 0 {
		return ""
	}
	return "Left out: " + strings.Join(groups, ", ") + "."
}

// usageStep shows how the metric's reading follows from the pods' usage, or explains why there is no reading.
func usageStep(h *measure.HPA, m *autoscale.MetricResult) string {
	metric := m.Metric
	switch {
	case m.Failure == autoscale.NotKnown:
		return words.Capitalized(phrase.Failure(h, m)) + "."
	case m.Failure != "":
		return fmt.Sprintf("There is no figure for %s, because %s. kubectl shows <unknown>.",
			phrase.Metric(metric), phrase.Failure(h, m))
	case m.FromStatus:
		return "The controller reports that " + phrase.AgainstTarget(m) + "."
	}
	first := m.Proposal.First
	divisor, unit := words.Count(first.Pods+m.Tally.Unlisted.Count, "pod"), " a pod"
	if metric.IsUtilization() {
		divisor, unit = phrase.Amount(metric, float64(first.Request))+" requested", ""
		if first.Usage*100/first.Request != first.Reading {
			unit = ", after it overflows 32 bits"
		} else if first.Usage*100%first.Request != 0 {
			unit = ", rounded down"
		}
	}
	sum := "With several pods, it goes by their sum."
	if first.Pods > 1 {
		sum = "It goes by the sum, not by one hot pod."
	}
	return fmt.Sprintf("%s: %s used / %s = %s%s. %s", words.Capitalized(phrase.Metric(metric)),
		phrase.Amount(metric, float64(first.Usage)), divisor, phrase.Measured(m), unit, sum)
}

// targetStep explains what the metric's target means. For a Utilization target, it gives the usage per pod that the
// percentage stands for.
func targetStep(h *measure.HPA, m *autoscale.MetricResult) string {
	metric := m.Metric
	target := phrase.Target(m)
	if autoscale.HasValueTarget(metric) && m.Tally.Target > 0 {
		return target + " in all: a Value target is not divided among the pods, as an AverageValue is."
	}
	if !metric.IsResource() || m.Tally.Target <= 0 {
		return ""
	}
	if !metric.IsUtilization() {
		return target + " a pod. Requests and limits play no part."
	}
	request, source := h.RequestPerPod(m)
	if request == nil {
		return target + " of the request. The limit plays no part."
	}
	var about, implied string
	if source == report.Inferred {
		about, implied = "about ", "The request is inferred from the HPA's figures."
	}
	perPod := *request * float64(m.Tally.Target) / 100
	return fmt.Sprintf("%s of the request (%s) is %s a pod. The limit plays no part. %s",
		target, about+phrase.Amount(metric, *request), about+phrase.Amount(metric, perPod), implied)
}

// recountStep explains the controller's second pass, in which it assumes a usage for unready or unsampled pods to
// dampen the scaling.
func recountStep(m *autoscale.MetricResult) string {
	p, tally := m.Proposal, m.Tally
	switch {
	case p.Second == nil && tally.Unready.Count > 0:
		return "Below the target, unready pods are simply left out."
	case p.Second == nil || p.First.Ratio == 1:
		return ""
	}
	second := phrase.Reading(m.Metric, p.Second.Reading)
	if p.First.Ratio > 1 {
		return fmt.Sprintf("Before it scales up, it counts again with %s as idle, which gives %s.",
			words.Count(tally.Missing.Count+tally.Unready.Count, "unready or unsampled pod"), second)
	}
	assumed := "the target"
	if tally.Utilization && tally.Missing.Request > 0 {
		percent := 100 * float64(tally.MissingFallback) / float64(tally.Missing.Request)
		assumed = fmt.Sprintf("%.0f%% of the request", percent)
	}
	return fmt.Sprintf("Before it scales down, it counts again with %s at %s, which gives %s.",
		words.Count(tally.Missing.Count, "unsampled pod"), assumed, second)
}

// toleranceStep states whether the reading is below, inside or above the range that the HPA tolerates.
func toleranceStep(m *autoscale.MetricResult, tolerance autoscale.Tolerance) string {
	last := m.Proposal.Last()
	side := "below"
	switch {
	case m.Proposal.Hold == autoscale.WithinTolerance:
		side = "inside"
	case last.Ratio > 1:
		side = "above"
	}
	return fmt.Sprintf("From %s it changes nothing. %s is %s that.",
		phrase.ToleranceBand(m, tolerance), phrase.Reading(m.Metric, last.Reading), side)
}

// replicasStep shows the arithmetic that turns the reading into a proposed replica count, or explains why the count
// stays.
func replicasStep(m *autoscale.MetricResult) string {
	p, last := m.Proposal, m.Proposal.Last()
	exact := last.Ratio * float64(last.Pods)
	product := fmt.Sprintf("%s x %s / %s = %s",
		words.Count(last.Pods, "pod"), phrase.Reading(m.Metric, last.Reading), phrase.Target(m), words.Number(exact))
	stays := fmt.Sprintf("it proposes the present %d.", p.Replicas)
	switch {
	case p.Hold == autoscale.WithinTolerance:
		return "So " + stays
	case p.Hold == autoscale.Reversed:
		return "The second count is on the other side of the target, so " + stays
	case p.Hold == autoscale.WrongWay:
		return product + ", which would move the wrong way, so " + stays
	case m.Tally.Shared:
		total := phrase.Amount(m.Metric, float64(last.Usage))
		exact := float64(last.Usage) / float64(m.Tally.Target)
		product = fmt.Sprintf("It goes by the total, which its status shows divided among %s: %s / %s = %s",
			words.Count(last.Pods, "pod"), total, phrase.Target(m), words.Number(exact))
		if exact == float64(p.Replicas) {
			return product + "."
		}
	case exact == float64(p.Replicas):
		return product + "."
	case words.Number(exact) == words.Number(math.Floor(exact)):
		product += " plus a rounding error in the controller"
	}
	return fmt.Sprintf("%s, rounded up to %d.", product, p.Replicas)
}
