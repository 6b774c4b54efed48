package narrate

import (
	"cmp"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// steps collects the titled paragraphs that explain an HPA's decision.
type steps []report.Step

// add adds a decisive step, unless its text is empty.
func (s *steps) add(title, text string) { s.addAs(report.Decisive, title, text) }

// addAs adds a step with the given weight, unless its text is empty.
func (s *steps) addAs(weight report.Weight, title, text string) {
	text = words.Sentences(text)
	if text != "" {
		*s = append(*s, report.Step{Title: title, Text: text, Weight: weight})
	}
}

// decisiveIf returns the weight of a step: report.Decisive if the step matters to this answer, and otherwise the
// fallback.
func decisiveIf(matters bool, fallback report.Weight) report.Weight {
	if matters {
		return report.Decisive
	}
	return fallback
}

// decisionSteps returns the steps of an HPA's decision. It explains the deciding metric in full, and each other metric
// in one sentence.
func decisionSteps(h *measure.HPA) []report.Step {
	var s steps
	d := &h.Decision
	switch {
	case h.TargetMissing:
		s.add("Target", fmt.Sprintf("The controller finds no %s, and stops there.", h.Target))
	case h.Deleted:
		s.add("Result", "There is no HPA to decide until the pause ends.")
	case d.Outcome == autoscale.Disabled:
		s.add("Result", "At 0 replicas the controller reads no metrics and changes nothing.")
	case d.Outcome == autoscale.AboveMax, d.Outcome == autoscale.BelowMin:
		s.add("Result", fmt.Sprintf("%d is outside the range of %d to %d, so the controller sets %d at once. "+
			"It reads no metrics, and no window or rate limit applies.", h.Current, h.Min, h.Max, d.Desired))
	default:
		main := cmp.Or(d.Deciding, h.PodMetric(), &d.Metrics[0])
		s = metricSteps(h, main)
		s.add("Metrics", otherMetricsStep(h, main))
		s.add("Window", windowStep(h))
		s.add("Result", resultStep(h))
	}
	return s
}

// otherMetricsStep gives the proposal or the failure of each metric other than main.
func otherMetricsStep(h *measure.HPA, main *autoscale.MetricResult) string {
	var sentences []string
	for i := range h.Decision.Metrics {
		m := &h.Decision.Metrics[i]
		switch {
		case m == main:
		case m.Proposal == nil:
			name := words.Capitalized(phrase.Metric(m.Metric))
			sentences = append(sentences, name+" gives no proposal: "+phrase.Failure(h, m)+".")
		default:
			reading := words.Capitalized(phrase.AgainstTarget(m))
			sentences = append(sentences, fmt.Sprintf("%s, and proposes %d.", reading, m.Proposal.Replicas))
		}
	}
	if len(sentences) > 0 && h.Decision.Outcome == autoscale.Computed {
		sentences = append(sentences, "The largest proposal wins, so "+phrase.Metric(main.Metric)+" decides.")
	}
	return words.Sentences(sentences...)
}

// windowStep explains how a stabilization window delays the decision, or could delay it. It returns "" if no window
// applies.
func windowStep(h *measure.HPA) string {
	d := &h.Decision
	if d.Outcome != autoscale.Computed {
		return ""
	}
	up, down := words.Duration(h.Up.Window), words.Duration(h.Down.Window)
	stabilized := d.Normalized.Stabilized
	switch {
	case h.Stabilizing() && stabilized > d.Proposed():
		return fmt.Sprintf("It goes by its highest proposal of the last %s, which was at least %d.", down, stabilized)
	case h.Stabilizing():
		return fmt.Sprintf("It scales up only to its lowest proposal of the last %s, which was at most %d.",
			up, stabilized)
	case d.Desired < h.Current && h.Down.Window > 0:
		return "It waits if it proposed more in the last " + down + ", which cannot be seen here."
	case d.Desired > h.Current && h.Up.Window > 0:
		return "It waits if it proposed fewer in the last " + up + ", which cannot be seen here."
	}
	return ""
}

// resultStep states the final replica count, and the bound, rate limit or failure that determined it.
func resultStep(h *measure.HPA) string {
	d := &h.Decision
	switch d.Outcome {
	case autoscale.Ambiguous:
		return "None of this is used: the controller stops as soon as it sees that another HPA selects these pods."
	case autoscale.AllMetricsFailed:
		return fmt.Sprintf("With no working metric it stays at %d, however the load changes.", h.Current)
	case autoscale.ScaleDownBlocked:
		return fmt.Sprintf("While a metric fails it may scale up but not down, so it stays at %d.", h.Current)
	case autoscale.Undetermined:
		return ""
	}
	result := words.Count(d.Desired, "replica")
	switch d.Normalized.Limit {
	case autoscale.TooMany:
		return fmt.Sprintf("maxReplicas lowers %d to %s.", d.Normalized.Stabilized, result)
	case autoscale.TooFew:
		return fmt.Sprintf("minReplicas raises %d to %s.", d.Normalized.Stabilized, result)
	case autoscale.ScaleUpLimit, autoscale.ScaleDownLimit:
		return fmt.Sprintf("%s for now: %s.", result, phrase.RateLimit(h))
	}
	if d.Proposed() < h.Min && d.Desired == h.Min {
		return fmt.Sprintf("minReplicas raises %d to %s.", d.Proposed(), result)
	}
	return fmt.Sprintf("%s, within its range of %d to %d.", result, h.Min, h.Max)
}
