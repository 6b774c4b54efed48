package check

import (
	"fmt"
	"math"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These checks find an HPA that cannot reach the replica count that its load calls for.
var boundChecks = []*Check{hpaBelowMin, HPAAtMax, hpaDamped}

var hpaBelowMin = &Check{
	ID: "hpa-below-min",
	Doc: Doc{
		Brief: "fewer replicas than minReplicas",
		Meaning: "The workload has fewer replicas than its HPA's `minReplicas`. The HPA corrects that at its next " +
			"sync, so if it lasts, something else sets the count.",
		When:   []string{"Warning if the replica count is below `minReplicas`."},
		Action: []string{"Look for a manifest or a script that sets `spec.replicas`, and remove that setting."},
	},
	Run: For(func(h *measure.HPA) Findings {
		if h.Decision.Outcome != autoscale.BelowMin {
			return nil
		}
		return Warning(belowMin{h.Current, h.Min, h.Settings.SyncPeriod})
	}),
}

type belowMin struct {
	current, min int32
	syncPeriod   time.Duration
}

func (b belowMin) Describe() Text {
	return Text{
		Headline: "below its minimum",
		Summary: fmt.Sprintf("The workload has %s, below the minimum of %d. "+
			"The controller corrects that within %s, so if it lasts, something else sets the count.",
			words.Count(b.current, "replica"), b.min, words.Duration(b.syncPeriod)),
		Evidence: []string{fmt.Sprintf("replicas %d, minReplicas %d", b.current, b.min)},
		Remedy:   "Look for a manifest or a script that sets spec.replicas.",
	}
}

func (b belowMin) Data() report.FindingFigures {
	return report.FindingFigures{
		Replicas: report.ReplicaFigures{Current: &b.current, Min: &b.min},
		HPA:      report.HPAFigures{SyncPeriodSeconds: new(b.syncPeriod.Seconds())},
	}
}

// HPAAtMax finds an HPA that wants more replicas than maxReplicas allows.
var HPAAtMax = &Check{
	ID: "hpa-at-max",
	Doc: Doc{
		Brief:   "the HPA wants more than maxReplicas",
		Meaning: "The HPA wants more replicas than `maxReplicas` allows. Any further load falls on the same pods.",
		When: []string{
			"Warning if the count that the metrics propose, or the current count, is above `maxReplicas`.",
			"With `--since` or `--since-time`, it also says when the HPA was at the maximum of that time while a " +
				"metric asked for more, apart from start-up spikes.",
			pastSeverityDoc,
		},
		Action: []string{
			"Raise `maxReplicas`, or the request if it is far below what a pod normally uses. If some pods are " +
				"Pending, get nodes for them first.",
			"If the metric is a total for all pods, such as a queue's length, give it an AverageValue target instead " +
				"of a Value target.",
		},
	},
	Run: For(func(h *measure.HPA) Findings {
		d := &h.Decision
		switch {
		case d.Outcome == autoscale.AboveMax:
			return Warning(aboveMax{h.Current, h.Max})
		case d.Proposed() > h.Max && d.Outcome == autoscale.Computed && d.Desired == h.Max:
			if h.HasInvalidSample() {
				return Warning(atMaxOnInvalidSample{AtMaxReplicas{d.Deciding, h.Max}})
			}
			if h.UnschedulablePods > 0 {
				return Warning(atMaxWithoutNodes{AtMaxReplicas{d.Deciding, h.Max}, h.UnschedulablePods})
			}
			return Warning(AtMaxReplicas{d.Deciding, h.Max})
		}
		return nil
	}),
}

type aboveMax struct{ current, max int32 }

func (a aboveMax) Describe() Text {
	return Text{
		Headline: "above its maximum",
		Summary: fmt.Sprintf("The workload has %s, above the maximum of %d. "+
			"The controller removes the extra ones, whatever the load.", words.Count(a.current, "replica"), a.max),
		Evidence: []string{fmt.Sprintf("replicas %d, maxReplicas %d", a.current, a.max)},
		Remedy:   "If the extra replicas are needed, raise maxReplicas.",
	}
}

func (a aboveMax) Data() report.FindingFigures {
	return report.FindingFigures{Replicas: report.ReplicaFigures{Current: &a.current, Max: &a.max}}
}

// atMaxOnInvalidSample describes an HPA that an invalid sample has taken to its maximum. It is a separate type from
// AtMaxReplicas, so that package advise does not compute a fix from the false reading.
type atMaxOnInvalidSample struct{ AtMaxReplicas }

func (p atMaxOnInvalidSample) Describe() Text {
	return Text{
		Headline: "at its maximum, on an invalid sample",
		Summary:  fmt.Sprintf("A sample that cannot be true takes the HPA to its maximum of %d.", p.Max),
		Evidence: []string{phrase.AgainstTarget(p.MetricResult)},
		Remedy: "Leave its settings alone. It scales back once the samples are valid and its scale-down window has " +
			"passed.",
	}
}

// atMaxWithoutNodes describes an HPA at its maximum, some of whose pods cannot be scheduled. It is a separate type from
// AtMaxReplicas, so that package advise does not suggest a higher maximum, which would only add Pending pods.
type atMaxWithoutNodes struct {
	AtMaxReplicas
	unschedulable int
}

func (a atMaxWithoutNodes) Describe() Text {
	t := a.AtMaxReplicas.Describe()
	t.Caveat = words.Count(a.unschedulable, "pod") + " cannot be scheduled"
	t.Summary = fmt.Sprintf("The HPA wants %d replicas and maxReplicas allows %d, but even now %s.",
		a.Proposal.Replicas, a.Max, t.Caveat)
	t.Remedy = "Get nodes for the Pending pods first. Until then, a higher maxReplicas only adds more of them."
	return t
}

func (a atMaxWithoutNodes) Data() report.FindingFigures {
	d := a.AtMaxReplicas.Data()
	d.Pods.Unschedulable = &a.unschedulable
	return d
}

// AtMaxReplicas describes an HPA whose deciding metric asks for more replicas than maxReplicas allows.
type AtMaxReplicas struct {
	*autoscale.MetricResult
	Max int32
}

// Describe implements Figures.
func (p AtMaxReplicas) Describe() Text {
	t := Text{
		Headline: fmt.Sprintf("at its maximum, wants %d", p.Proposal.Replicas),
		Summary: fmt.Sprintf("The HPA wants %d replicas and maxReplicas allows %d, "+
			"so more load falls on the same pods.", p.Proposal.Replicas, p.Max),
		Symptom:  fmt.Sprintf("So the HPA wants %d replicas, above its maximum of %d.", p.Proposal.Replicas, p.Max),
		Evidence: []string{phrase.AgainstTarget(p.MetricResult)},
		Remedy:   "Raise maxReplicas, or the request if it is far below what a pod normally uses.",
	}
	if autoscale.HasValueTarget(p.Metric) && p.Proposal.First.Ratio > 1 {
		value, target := phrase.Measured(p.MetricResult), phrase.Target(p.MetricResult)
		t.Lead = fmt.Sprintf("runs to its maximum of %d, because a Value target is not divided among the pods", p.Max)
		t.Summary = fmt.Sprintf("Each sync multiplies the replica count by %s / %s, unless more pods lower the "+
			"metric. So the HPA wants %d now, and may reach any maximum.", value, target, p.Proposal.Replicas)
		t.Remedy = fmt.Sprintf("If the metric is a total for all pods, such as a queue's length, use an "+
			"AverageValue target: one of %s would give %s. If not, raise maxReplicas.",
			target, words.Count(int64(math.Ceil(p.Proposal.First.Ratio)), "replica"))
	} else if p.Metric.Name == snapshot.Memory {
		t.Remedy = "Compare the memory request with what an idle pod uses: more replicas seldom lower memory usage."
	}
	return t
}

// Data implements Figures.
func (p AtMaxReplicas) Data() report.FindingFigures {
	return report.FindingFigures{
		Replicas: report.ReplicaFigures{Proposed: new(p.Proposal.Replicas), Max: &p.Max},
		Metric:   metricData(p.MetricResult),
	}
}

var hpaDamped = &Check{
	ID: "hpa-damped",
	Doc: Doc{
		Brief: "unready pods keep the HPA from scaling",
		Meaning: "The Ready pods call for scaling, but the HPA does not scale. To be safe, it counts the pods that " +
			"are unready or have no sample as idle before a scale-up, and those without a sample as busy before a " +
			"scale-down. kubectl never shows that second figure.",
		When: []string{"Warning if unready or unsampled pods cancel a change that the Ready pods ask for."},
		Action: []string{
			"This is normal during a rollout or a scale-up. If it lasts, fix or remove the pods that are unready or " +
				"have no sample.",
		},
	},
	Run: For(func(h *measure.HPA) Findings {
		if !isDamped(h) {
			return nil
		}
		return Warning(damped{h.Decision.Deciding})
	}),
}

// isDamped reports whether the ready pods alone ask for a change that the controller cancels in its second pass, in
// which it includes the unready pods and the pods without a sample.
func isDamped(h *measure.HPA) bool {
	p := h.Decision.Proposal()
	if p == nil || p.Second == nil || p.Replicas != h.Current || h.Tolerance.IsWithin(p.First.Ratio) {
		return false
	}
	if p.First.Ratio > 1 {
		return h.Current < h.Max
	}
	return h.Current > h.Min && int32(math.Ceil(p.First.Ratio*float64(h.Current))) < h.Current
}

type damped struct{ metric *autoscale.MetricResult }

func (d damped) Describe() Text {
	m, pods := d.metric, d.metric.Tally
	assumed, direction := "idle", "scale up"
	if m.Proposal.First.Ratio < 1 {
		assumed, direction = "busy", "scale down"
	}
	return Text{
		Headline: "held by unready or unsampled pods",
		Caveat:   "pods that are unready or have no sample hold it there",
		Summary: fmt.Sprintf("The ready pods read %s against a target of %s, yet the HPA does not %s. "+
			"It counts the unready or unsampled ones as %s, which gives %s: a figure that kubectl never shows.",
			phrase.Measured(m), phrase.Target(m), direction,
			assumed, phrase.Reading(m.Metric, m.Proposal.Second.Reading)),
		Evidence: []string{fmt.Sprintf("%d ready, %d unready, %d without a sample",
			pods.Ready.Count, pods.Unready.Count, pods.Missing.Count)},
		Remedy: "This is normal during a rollout or a scale-up. If it lasts, fix or remove those pods.",
	}
}

func (d damped) Data() report.FindingFigures {
	m, pods := d.metric, d.metric.Tally
	data := report.FindingFigures{
		Metric: metricData(m),
		Pods: report.PodFigures{
			Ready: &pods.Ready.Count, Unready: &pods.Unready.Count, Unsampled: &pods.Missing.Count,
		},
	}
	data.Metric.Recounted = inTargetUnit(m, m.Proposal.Second.Reading)
	return data
}
