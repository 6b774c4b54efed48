package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// The findings in this file say why the count is not what the bare formula gives.

func (r *replay) disabled() []*finding {
	if r.decision.Outcome != autoscale.Disabled {
		return nil
	}
	f := found(report.HPADisabled, report.Info, "off at 0 replicas").because("spec.replicas is 0 and minReplicas is %d", r.HPA.Min)
	if manager := r.HPA.Manager; manager != nil && manager.Tool == "KEDA" {
		return one(f.says("The workload is at 0 replicas, where the HPA rests. That is normal: KEDA itself scales to and from zero."))
	}
	return one(f.says("The workload is at 0 replicas, which switches the HPA off until someone scales it up again."))
}

func (r *replay) outOfRange() []*finding {
	switch r.decision.Outcome {
	case autoscale.BelowMin:
		return one(found(report.HPABelowMin, report.Warning, "below its minimum").
			says("The workload has %s, below the minimum of %d. The controller corrects that within %s, so if it lasts, something else sets the count.",
				words.Count(r.Current, "replica"), r.HPA.Min, words.Duration(r.Settings.SyncPeriod)).
			because("replicas %d, minReplicas %d", r.Current, r.HPA.Min).
			advise("Look for a manifest or a script that sets spec.replicas."))
	case autoscale.AboveMax:
		return one(found(report.HPAAtMax, report.Warning, "above its maximum").
			says("The workload has %s, above the maximum of %d. The controller takes the extra ones away, whatever the load.", words.Count(r.Current, "replica"), r.HPA.Max).
			because("replicas %d, maxReplicas %d", r.Current, r.HPA.Max).
			advise("If the extra replicas are needed, raise maxReplicas."))
	}
	return nil
}

func (r *replay) atMax() []*finding {
	p := r.proposal()
	if p == nil || p.Replicas <= r.HPA.Max || r.decision.Desired != r.HPA.Max {
		return nil
	}
	advice := "Raise maxReplicas, or the request if it is far below what a pod normally uses."
	if r.decision.Deciding.Metric.Name == snapshot.Memory {
		advice = "Compare the memory request with what an idle pod holds: more replicas seldom lower memory use."
	}
	return one(found(report.HPAAtMax, report.Warning, fmt.Sprintf("at its maximum, wants %d", p.Replicas)).
		says("The HPA wants %d replicas and maxReplicas allows %d, so more load falls on the same pods.", p.Replicas, r.HPA.Max).
		because("%s", readingClause(r.decision.Deciding)).
		advise("%s", advice).fixedBy(r.unpin))
}

func (r *replay) atMin() []*finding {
	p := r.proposal()
	if p == nil || r.decision.Desired != r.HPA.Min || r.Current != r.HPA.Min || p.Hold != autoscale.NoHold || p.First.Ratio >= 1 {
		return nil
	}
	return one(found(report.HPAAtMin, report.Info, "at its minimum").
		says("The HPA rests at its minimum of %d, with the load below its target.", r.HPA.Min).
		because("%s, which proposes %d", readingClause(r.decision.Deciding), p.Replicas))
}

func (r *replay) withinTolerance() []*finding {
	p, m := r.proposal(), r.decision.Deciding
	if p == nil || p.Hold != autoscale.WithinTolerance || p.First.Ratio == 1 || !r.tolerance().Holds(p.First.Ratio) {
		return nil
	}
	return one(found(report.HPAWithinTolerance, report.Info, "within tolerance").
		says("%s is close enough to the target of %s: from %s the HPA changes nothing.",
			formatReading(m.Metric, p.First.Reading), formatReading(m.Metric, m.Tally.Target), r.toleranceBand(m)).
		because("%s", readingClause(m)))
}

func (r *replay) rounding() []*finding {
	p, m := r.proposal(), r.decision.Deciding
	if p == nil || p.Hold != autoscale.NoHold || p.First.Ratio >= 1 || p.Replicas != r.Current || r.Current <= r.HPA.Min || r.isDamped() {
		return nil
	}
	drop := ""
	if m.Down != nil {
		drop = fmt.Sprintf("It drops a replica only at %s or less.", formatReading(m.Metric, m.Down.Reading))
	}
	exact := words.Number(p.Last().Ratio * float64(p.Last().Pods))
	return one(found(report.HPARounding, report.Info, "rounds up to the same count").
		says("%s", words.Sentences(fmt.Sprintf("Being below the target is not enough: %s replicas round up to the present %d.", exact, r.Current), drop)).
		because("%s", readingClause(m)))
}

// isDamped reports whether the second pass cancels a change that the ready pods alone ask for.
func (r *replay) isDamped() bool {
	p := r.proposal()
	if p == nil || p.Second == nil || p.Replicas != r.Current || r.tolerance().Holds(p.First.Ratio) {
		return false
	}
	if p.First.Ratio > 1 {
		return r.Current < r.HPA.Max
	}
	return r.Current > r.HPA.Min && int32(math.Ceil(p.First.Ratio*float64(r.Current))) < r.Current
}

func (r *replay) damped() []*finding {
	if !r.isDamped() {
		return nil
	}
	m, p := r.decision.Deciding, r.proposal()
	assumed, direction := "idle", "grow"
	if p.First.Ratio < 1 {
		assumed, direction = "busy", "shrink"
	}
	return one(found(report.HPADamped, report.Warning, "held by unready or unsampled pods").
		but("pods that are unready or have no sample hold it there").
		says("The ready pods read %s against a target of %s, yet the HPA does not %s. It counts the unready or unsampled ones as %s, which gives %s: a figure that kubectl never shows.",
			formatReading(m.Metric, p.First.Reading), formatReading(m.Metric, m.Tally.Target), direction, assumed, formatReading(m.Metric, p.Second.Reading)).
		because("%d ready, %d unready, %d without a sample", m.Tally.Ready.Count, m.Tally.Unready.Count, m.Tally.Missing.Count).
		advise("During a rollout or a scale-up this passes. If it lasts, fix or remove the pods that do not count."))
}

func (r *replay) heldByWindow() []*finding {
	if !r.stabilizing() {
		return nil
	}
	p := r.proposal()
	up, down := r.Settings.RulesFor(r.HPA)
	window, earlier := down.Window, "higher"
	if r.decision.Normalized.Stabilized < p.Replicas {
		window, earlier = up.Window, "lower"
	}
	return one(found(report.HPAStabilizing, report.Info, "waiting out its window").
		says("The load now asks for %s. The HPA follows once it has made no %s proposal for %s.", words.Count(p.Replicas, "replica"), earlier, words.Duration(window)).
		because("proposal %d, after the window %d", p.Replicas, r.decision.Normalized.Stabilized))
}

func (r *replay) rateLimited() []*finding {
	n := r.decision.Normalized
	if n == nil || n.Limit != autoscale.ScaleUpLimit && n.Limit != autoscale.ScaleDownLimit {
		return nil
	}
	return one(found(report.HPARateLimited, report.Info, "held by its rate limit").
		says("The HPA wants %s and may set only %d now: %s.", words.Count(n.Stabilized, "replica"), n.Replicas, r.rateLimitClause()).
		because("from %d towards %d, allowed %d", r.Current, n.Stabilized, n.Replicas))
}

func (r *replay) otherMetric() []*finding {
	deciding := r.decision.Deciding
	if r.proposal() == nil || deciding.Metric.IsCPU() {
		return nil
	}
	f := found(report.HPAOtherMetric, report.Info, metricLabel(deciding.Metric)+" decides").because("%s", readingClause(deciding))
	name := words.Capitalized(metricName(deciding.Metric))
	if !slices.ContainsFunc(r.HPA.Metrics, func(m snapshot.Metric) bool { return m.IsCPU() }) {
		return one(f.says("%s decides. This HPA does not look at CPU at all.", name))
	}
	cpuMetric := r.podMetric()
	switch {
	case cpuMetric.Proposal == nil:
		return one(f.says("%s decides, while CPU has no reading.", name))
	case cpuMetric.Proposal.Replicas == deciding.Proposal.Replicas:
		return nil
	}
	return one(f.because("%s", readingClause(cpuMetric)).
		says("%s decides, not CPU: it proposes %s, and CPU only %d.", name, words.Count(deciding.Proposal.Replicas, "replica"), cpuMetric.Proposal.Replicas))
}
