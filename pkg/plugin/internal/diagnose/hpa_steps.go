package diagnose

import (
	"fmt"
	"math"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

type steps []report.Step

func (s *steps) add(title string, sentences ...string) {
	if text := words.Sentences(sentences...); text != "" {
		*s = append(*s, report.Step{Title: title, Text: text})
	}
}

// steps walks through the deciding metric in full, and the others in a line each.
func (r *replay) steps() []report.Step {
	var s steps
	d, main := r.decision, r.decision.Deciding
	switch {
	case r.HPA.TargetMissing:
		s.add("Target", fmt.Sprintf("The controller finds no %s, and stops there.", r.HPA.Target))
		return s
	case d.Outcome == autoscale.Disabled:
		s.add("Result", "At 0 replicas the controller reads no metrics and changes nothing.")
		return s
	case d.Outcome == autoscale.AboveMax, d.Outcome == autoscale.BelowMin:
		s.add("Result", fmt.Sprintf("%d is outside the range of %d to %d, so the controller sets %d at once. It reads no metrics, and no window or rate limit applies.",
			r.Current, r.HPA.Min, r.HPA.Max, d.Desired))
		return s
	case main == nil:
		if main = r.podMetric(); main == nil {
			main = &d.Metrics[0]
		}
	}
	s.add("Pods", podsStep(main))
	s.add("Use", r.useStep(main))
	s.add("Target", r.targetStep(main))
	if main.Proposal != nil && r.currentKnown {
		s.add("Recount", recountStep(main))
		s.add("Tolerance", r.toleranceStep(main))
		s.add("Replicas", r.replicasStep(main))
	}
	s.add("Metrics", r.otherMetricsStep(main))
	s.add("Window", r.windowStep())
	s.add("Result", r.resultStep())
	return s
}

func podsStep(m *autoscale.MetricResult) string {
	t := m.Tally
	if m.FromStatus {
		if m.Proposal == nil || !m.Metric.IsResource() {
			return ""
		}
		return fmt.Sprintf("Assumed: %s with equal requests, and %d not ready.", words.Count(t.Ready.Count, "ready pod"), t.Unready.Count)
	}
	counts, listed := map[autoscale.Cause]int{}, 0
	for _, member := range m.Members {
		if member.Class != autoscale.Stray {
			counts[member.Cause]++
			listed++
		}
	}
	var aside []string
	for cause := autoscale.Terminating; cause <= autoscale.NeverReady; cause++ {
		if counts[cause] > 0 {
			aside = append(aside, fmt.Sprintf("%d (%s)", counts[cause], causes[cause]))
		}
	}
	text := fmt.Sprintf("%d of the %d that its selector matches %s.", t.Ready.Count, listed, words.Pick(t.Ready.Count, "counts", "count"))
	switch {
	case listed == 0:
		text = "Its selector matches no pods."
	case listed == 1 && len(aside) == 0:
		text = "Its selector matches 1 pod, which is ready and counts."
	case listed == 1:
		text = "Its selector matches 1 pod, which does not count."
	case len(aside) == 0:
		text = fmt.Sprintf("Its selector matches %d pods. They are ready and count.", listed)
	}
	if len(aside) > 0 {
		text += " Set aside: " + strings.Join(aside, ", ") + "."
	}
	if t.Stray.Count > 0 {
		text += fmt.Sprintf(" The metrics API also has %s of pods that are gone.", words.Count(t.Stray.Count, "sample"))
	}
	return text
}

func (r *replay) useStep(m *autoscale.MetricResult) string {
	metric := m.Metric
	switch {
	case m.Failure == autoscale.NotKnown:
		return words.Capitalized(r.failureClause(m)) + "."
	case m.Failure != "":
		return fmt.Sprintf("There is no figure for %s, because %s. kubectl shows <unknown>.", metricName(metric), r.failureClause(m))
	case m.FromStatus:
		return fmt.Sprintf("The controller reports that %s.", readingClause(m))
	}
	first := m.Proposal.First
	used := formatAmount(metric, float64(first.Usage))
	text := fmt.Sprintf("%s: %s used / %s = %s a pod.", words.Capitalized(metricName(metric)), used, words.Count(first.Pods+m.Tally.Stray.Count, "pod"), formatReading(metric, first.Reading))
	if metric.IsUtilization() {
		text = fmt.Sprintf("%s: %s used / %s requested = %d%%", words.Capitalized(metricName(metric)), used, formatAmount(metric, float64(first.Request)), first.Reading)
		if first.Usage*100%first.Request != 0 {
			text += ", rounded down"
		}
		text += "."
	}
	if first.Pods > 1 {
		return text + " The sum over the pods decides, so one hot pod does not."
	}
	return text + " With more pods their sum decides, never one hot pod."
}

func (r *replay) targetStep(m *autoscale.MetricResult) string {
	metric := m.Metric
	if !metric.IsResource() || m.Tally.Target <= 0 {
		return ""
	}
	if !metric.IsUtilization() {
		return fmt.Sprintf("%s a pod. Requests and limits play no part.", formatReading(metric, m.Tally.Target))
	}
	request, source := r.requestPerPod(m)
	if request == nil {
		return fmt.Sprintf("%d%% of the request. The limit plays no part.", m.Tally.Target)
	}
	about, implied := "", ""
	if source == report.Inferred {
		about, implied = "about ", "The request is inferred from the HPA's figures."
	}
	return words.Sentences(fmt.Sprintf("%d%% of the request (%s%s) is %s%s a pod. The limit plays no part.", m.Tally.Target,
		about, formatAmount(metric, *request), about, formatAmount(metric, *request*float64(m.Tally.Target)/100)), implied)
}

func recountStep(m *autoscale.MetricResult) string {
	p, t := m.Proposal, m.Tally
	switch {
	case p.Second == nil && t.Unready.Count > 0:
		return "Below the target, unready pods are simply left out."
	case p.Second == nil || p.First.Ratio == 1:
		return ""
	case p.First.Ratio > 1:
		return fmt.Sprintf("Before growing, it counts again with %s as idle, which gives %s.",
			words.Count(t.Missing.Count+t.Unready.Count, "unready or unsampled pod"), formatReading(m.Metric, p.Second.Reading))
	}
	standIn := "the target"
	if t.Utilization && t.Missing.Request > 0 {
		standIn = fmt.Sprintf("%.0f%% of the request", 100*float64(t.MissingStandIn)/float64(t.Missing.Request))
	}
	return fmt.Sprintf("Before shrinking, it counts again with %s at %s, which gives %s.",
		words.Count(t.Missing.Count, "unsampled pod"), standIn, formatReading(m.Metric, p.Second.Reading))
}

func (r *replay) toleranceBand(m *autoscale.MetricResult) string {
	low, high := r.tolerance().Band(m.Tally.Target)
	return formatReading(m.Metric, low) + " to " + formatReading(m.Metric, high)
}

func (r *replay) toleranceStep(m *autoscale.MetricResult) string {
	last, side := m.Proposal.Last(), "below"
	switch {
	case m.Proposal.Hold == autoscale.WithinTolerance:
		side = "inside"
	case last.Ratio > 1:
		side = "above"
	}
	return fmt.Sprintf("From %s it changes nothing. %s is %s that.", r.toleranceBand(m), formatReading(m.Metric, last.Reading), side)
}

func (r *replay) replicasStep(m *autoscale.MetricResult) string {
	p, last := m.Proposal, m.Proposal.Last()
	exact := last.Ratio * float64(last.Pods)
	product := fmt.Sprintf("%s x %s / %s = %s", words.Count(last.Pods, "pod"), formatReading(m.Metric, last.Reading),
		formatReading(m.Metric, m.Tally.Target), words.Number(exact))
	switch {
	case p.Hold == autoscale.WithinTolerance:
		return fmt.Sprintf("So it proposes the present %d.", p.Replicas)
	case p.Hold == autoscale.Reversed:
		return fmt.Sprintf("The second count is on the other side of the target, so it proposes the present %d.", p.Replicas)
	case p.Hold == autoscale.WrongWay:
		return fmt.Sprintf("%s, which would move the wrong way, so it proposes the present %d.", product, p.Replicas)
	case exact == float64(p.Replicas) || m.Tally.Shared && math.Round(exact) == float64(p.Replicas):
		return product + "."
	case words.Number(exact) == words.Number(math.Floor(exact)):
		return fmt.Sprintf("%s and a hair in the controller's floating point, rounded up to %d.", product, p.Replicas)
	}
	return fmt.Sprintf("%s, rounded up to %d.", product, p.Replicas)
}

func (r *replay) otherMetricsStep(main *autoscale.MetricResult) string {
	var sentences []string
	for i := range r.decision.Metrics {
		switch m := &r.decision.Metrics[i]; {
		case m == main:
		case m.Proposal == nil:
			sentences = append(sentences, fmt.Sprintf("%s gives no proposal: %s.", words.Capitalized(metricName(m.Metric)), r.failureClause(m)))
		default:
			sentences = append(sentences, fmt.Sprintf("%s, and proposes %d.", words.Capitalized(readingClause(m)), m.Proposal.Replicas))
		}
	}
	if len(sentences) > 0 && r.decision.Outcome == autoscale.Computed {
		sentences = append(sentences, fmt.Sprintf("The largest proposal wins, so %s decides.", metricName(main.Metric)))
	}
	return words.Sentences(sentences...)
}

func (r *replay) windowStep() string {
	p := r.proposal()
	if p == nil {
		return ""
	}
	up, down := r.Settings.RulesFor(r.HPA)
	switch stabilized := r.decision.Normalized.Stabilized; {
	case r.stabilizing() && stabilized > p.Replicas:
		return fmt.Sprintf("It goes by its highest proposal of the last %s, which was at least %d.", words.Duration(down.Window), stabilized)
	case r.stabilizing():
		return fmt.Sprintf("It grows only to its lowest proposal of the last %s, which was at most %d.", words.Duration(up.Window), stabilized)
	case r.decision.Desired < r.Current && down.Window > 0:
		return fmt.Sprintf("It waits if it proposed more in the last %s, which cannot be seen here.", words.Duration(down.Window))
	case r.decision.Desired > r.Current && up.Window > 0:
		return fmt.Sprintf("It waits if it proposed fewer in the last %s, which cannot be seen here.", words.Duration(up.Window))
	}
	return ""
}

// stabilizing reports whether a window, and not min or max, keeps the count from the proposal.
func (r *replay) stabilizing() bool {
	p := r.proposal()
	bounded := func(replicas int32) int32 { return min(max(replicas, r.HPA.Min), r.HPA.Max) }
	return p != nil && bounded(r.decision.Normalized.Stabilized) != bounded(p.Replicas)
}

func (r *replay) resultStep() string {
	d := r.decision
	switch d.Outcome {
	case autoscale.Ambiguous:
		return "None of this is used: the controller stops as soon as it sees that another HPA selects these pods."
	case autoscale.Blind:
		return fmt.Sprintf("With no working metric it stays at %d, however the load changes.", r.Current)
	case autoscale.ShrinkBlocked:
		return fmt.Sprintf("While a metric fails it may grow but not shrink, so it stays at %d.", r.Current)
	case autoscale.Undetermined:
		return ""
	}
	result := words.Count(d.Desired, "replica")
	switch d.Normalized.Limit {
	case autoscale.TooMany:
		return fmt.Sprintf("maxReplicas cuts %d to %s.", d.Normalized.Stabilized, result)
	case autoscale.TooFew:
		return fmt.Sprintf("minReplicas lifts %d to %s.", d.Normalized.Stabilized, result)
	case autoscale.ScaleUpLimit, autoscale.ScaleDownLimit:
		return fmt.Sprintf("%s for now: %s.", result, r.rateLimitClause())
	}
	if wanted := r.proposal().Replicas; wanted < r.HPA.Min && d.Desired == r.HPA.Min {
		return fmt.Sprintf("minReplicas lifts %d to %s.", wanted, result)
	}
	return fmt.Sprintf("%s, within its range of %d to %d.", result, r.HPA.Min, r.HPA.Max)
}

func (r *replay) rateLimitClause() string {
	if r.HPA.Behavior == nil {
		return "one step may at most double the count, or reach 4"
	}
	rules, down := r.Settings.RulesFor(r.HPA)
	field := "scaleUp"
	if r.decision.Normalized.Limit == autoscale.ScaleDownLimit {
		rules, field = down, "scaleDown"
	}
	if rules.Select == autoscale.SelectDisabled {
		return "behavior." + field + " is disabled"
	}
	var policies []string
	for _, policy := range rules.Policies {
		policies = append(policies, policyClause(policy))
	}
	choice := ""
	if len(policies) > 1 {
		choice = "the larger of "
		if rules.Select == autoscale.SelectMin {
			choice = "the smaller of "
		}
	}
	return "behavior." + field + " allows " + choice + words.List(policies)
}

func policyClause(policy snapshot.Policy) string {
	amount := words.Count(policy.Value, "pod")
	if policy.Percent {
		amount = fmt.Sprintf("%d%%", policy.Value)
	}
	return amount + " per " + words.Duration(policy.Period.Duration())
}
