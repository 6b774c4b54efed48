package check

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These checks explain why a healthy HPA's replica count is not what the basic formula gives.
var holdChecks = []*Check{
	hpaDisabled, hpaStabilizing, hpaRateLimited, hpaAtMin, hpaWithinTolerance, hpaRounding, hpaOtherMetric,
}

var hpaDisabled = &Check{
	ID: "hpa-disabled",
	Doc: Doc{
		Brief: "the HPA is off at 0 replicas",
		Meaning: "The workload is scaled to 0, which switches its HPA off. That is normal under KEDA, and under " +
			"Flagger between releases.",
		When: []string{"Info if the workload is at 0 replicas."},
		Action: []string{
			"If the workload should run, scale it to 1 or more, and the HPA takes over. Leave it alone if KEDA or " +
				"Flagger manages it.",
		},
	},
	Run: For(func(h *measure.HPA) Findings {
		if h.Decision.Outcome != autoscale.Disabled {
			return nil
		}
		if h.Primary != nil {
			return Info(parkedByFlagger{h.Target, h.Primary.Ref, h.Current})
		}
		if h.ScaledObject != nil && h.ScaledObject.Ready.IsFalse() {
			return nil // A failing trigger may be the cause, which TriggerFailed reports.
		}
		return Info(atZero{h.Min, h.ByKEDA()})
	}),
}

type atZero struct {
	min    int32
	byKEDA bool
}

func (z atZero) Describe() Text {
	t := Text{
		Headline: "off at 0 replicas",
		Summary:  "The workload is at 0 replicas, which switches the HPA off until someone scales it up again.",
		Evidence: []string{fmt.Sprintf("spec.replicas is 0 and minReplicas is %d", z.min)},
	}
	if z.byKEDA {
		t.Summary = "The workload is at 0 replicas, where the HPA is inactive. That is normal: KEDA itself scales to " +
			"and from zero."
	}
	return t
}

func (z atZero) Data() report.FindingFigures {
	return report.FindingFigures{Replicas: report.ReplicaFigures{Current: new(int32(0)), Min: &z.min}}
}

// belowTarget reports whether the deciding metric is low enough to ask for fewer replicas.
func belowTarget(h *measure.HPA) bool {
	p := h.Decision.Proposal()
	return p != nil && p.Hold == autoscale.NoHold && p.First.Ratio < 1
}

var hpaAtMin = &Check{
	ID: "hpa-at-min",
	Doc: Doc{
		Brief:   "the HPA stays at minReplicas",
		Meaning: "The load is below the HPA's target, and `minReplicas` keeps the HPA from removing more pods.",
		When:    []string{"Info if the HPA is at `minReplicas` and its reading is below the target."},
		Action:  []string{"Nothing, unless you want fewer idle pods. Then lower `minReplicas`."},
	},
	InAnswer:          true,
	OnlyExplainsCount: true,
	Run: For(func(h *measure.HPA) Findings {
		if !belowTarget(h) || h.Decision.Desired != h.Min || h.Current != h.Min {
			return nil
		}
		return Info(atMin{h.Decision.Deciding, h.Min})
	}),
}

type atMin struct {
	metric *autoscale.MetricResult
	min    int32
}

func (a atMin) Describe() Text {
	reading := phrase.AgainstTarget(a.metric)
	return Text{
		Headline: "at its minimum",
		Summary:  fmt.Sprintf("The HPA stays at its minimum of %d, with the load below its target.", a.min),
		Evidence: []string{fmt.Sprintf("%s, which proposes %d", reading, a.metric.Proposal.Replicas)},
	}
}

func (a atMin) Data() report.FindingFigures {
	return report.FindingFigures{Replicas: report.ReplicaFigures{Min: &a.min}, Metric: metricData(a.metric)}
}

var hpaWithinTolerance = &Check{
	ID: "hpa-within-tolerance",
	Doc: Doc{
		Brief: "the reading is too near the target to scale",
		Meaning: "The HPA's reading is off its target, but by too little for it to scale. The HPA ignores small " +
			"differences, so that it does not scale all the time.",
		When: []string{
			fmt.Sprintf("Info if the reading is off the target by no more than the tolerance, which is %s of the "+
				"target by default.", words.Percent(100*autoscale.SettingsOf(snapshot.New()).Tolerance)),
		},
		Action: []string{"Nothing. If the HPA should scale up earlier, lower its target."},
	},
	OnlyExplainsCount: true,
	Run: For(func(h *measure.HPA) Findings {
		p := h.Decision.Proposal()
		if p == nil || p.Hold != autoscale.WithinTolerance || p.First.Ratio == 1 ||
			!h.Tolerance.IsWithin(p.First.Ratio) {
			return nil
		}
		return Info(withinTolerance{h.Decision.Deciding, h.Tolerance})
	}),
}

type withinTolerance struct {
	metric    *autoscale.MetricResult
	tolerance autoscale.Tolerance
}

func (t withinTolerance) Describe() Text {
	return Text{
		Headline: "within tolerance",
		Lead: "stays at " + words.Count(t.metric.Proposal.Replicas, "replica") +
			", because its reading is within the tolerance of its target",
		Summary: fmt.Sprintf("%s is close enough to the target of %s: from %s the HPA changes nothing.",
			phrase.Measured(t.metric), phrase.Target(t.metric), phrase.ToleranceBand(t.metric, t.tolerance)),
		Evidence: []string{phrase.AgainstTarget(t.metric)},
	}
}

func (t withinTolerance) Data() report.FindingFigures {
	metric := metricData(t.metric)
	low, high := t.tolerance.Band(t.metric.Tally.Target)
	metric.ToleratedFrom, metric.ToleratedTo = inTargetUnit(t.metric, low), inTargetUnit(t.metric, high)
	return report.FindingFigures{Metric: metric}
}

var hpaRounding = &Check{
	ID: "hpa-rounding",
	Doc: Doc{
		Brief: "rounding up keeps the replica count",
		Meaning: "The HPA's reading is below its target, yet it removes no replica. It rounds the count up, so with " +
			"few replicas the load has to fall far before one goes.",
		When:   []string{"Info if the reading is below the target, but rounding up gives the current count."},
		Action: []string{"Nothing. With one replica fewer, the others would be above the target."},
	},
	OnlyExplainsCount: true,
	Run: For(func(h *measure.HPA) Findings {
		if !belowTarget(h) || h.Decision.Proposed() != h.Current || h.Current <= h.Min || isDamped(h) {
			return nil
		}
		return Info(roundedUp{h.Decision.Deciding})
	}),
}

type roundedUp struct{ metric *autoscale.MetricResult }

func (r roundedUp) Describe() Text {
	m, last := r.metric, r.metric.Proposal.Last()
	t := Text{
		Headline: "rounds up to the same count",
		Lead: "stays at " + words.Count(m.Proposal.Replicas, "replica") +
			" though it is below its target, because it rounds up",
		Summary: fmt.Sprintf("Being below the target is not enough: %s replicas round up to the current %d.",
			words.Number(last.Ratio*float64(last.Pods)), m.Proposal.Replicas),
		Evidence: []string{phrase.AgainstTarget(m)},
	}
	if m.Down != nil {
		t.Summary += " It drops a replica only at " + phrase.Reading(m.Metric, m.Down.Reading) + " or less."
	}
	return t
}

func (r roundedUp) Data() report.FindingFigures {
	m, last := r.metric, r.metric.Proposal.Last()
	metric := metricData(m)
	metric.UnroundedReplicas = new(last.Ratio * float64(last.Pods))
	if m.Down != nil {
		metric.DownAt = inTargetUnit(m, m.Down.Reading)
	}
	return report.FindingFigures{Replicas: report.ReplicaFigures{Current: new(m.Proposal.Replicas)}, Metric: metric}
}

var hpaOtherMetric = &Check{
	ID: "hpa-other-metric",
	Doc: Doc{
		Brief: "a metric other than CPU decides",
		Meaning: "The replica count follows a metric other than CPU. An HPA computes a count for each of its " +
			"metrics, and takes the highest.",
		When: []string{"Info if a metric other than CPU decides the replica count."},
		Action: []string{
			"Look at that metric to understand the count. If it is memory, compare the request with what an idle pod " +
				"uses: more replicas seldom lower memory usage.",
		},
	},
	Run: For(func(h *measure.HPA) Findings {
		d := &h.Decision
		if d.Proposal() == nil || d.Deciding.Metric.IsCPU() {
			return nil
		}
		if m := d.Deciding.Metric; m.Type == snapshot.PodsMetric && m.IsAnonymous() {
			return nil // The metric may be CPU, since an old kubectl prints an average of CPU in the same way.
		}
		m := h.PodMetric()
		switch {
		case m == nil || !m.Metric.IsCPU():
			return Info(otherMetric{deciding: d.Deciding})
		case m.Proposal == nil || m.Proposal.Replicas != d.Proposed():
			return Info(otherMetric{deciding: d.Deciding, onCPU: m})
		}
		return nil
	}),
}

// otherMetric describes an HPA that is driven by a metric other than CPU. onCPU is nil if the HPA has no CPU metric.
type otherMetric struct{ deciding, onCPU *autoscale.MetricResult }

func (o otherMetric) Describe() Text {
	name := words.Capitalized(phrase.Metric(o.deciding.Metric))
	t := Text{
		Headline: phrase.MetricLabel(o.deciding.Metric) + " decides",
		Evidence: []string{phrase.AgainstTarget(o.deciding)},
	}
	switch {
	case o.onCPU == nil:
		t.Summary = name + " decides. This HPA does not look at CPU at all."
	case o.onCPU.Proposal == nil:
		t.Summary = name + " decides, while CPU has no reading."
	default:
		t.Summary = fmt.Sprintf("%s decides, not CPU: it proposes %s, and CPU only %d.",
			name, words.Count(o.deciding.Proposal.Replicas, "replica"), o.onCPU.Proposal.Replicas)
		t.Evidence = append(t.Evidence, phrase.AgainstTarget(o.onCPU))
	}
	return t
}

func (o otherMetric) Data() report.FindingFigures {
	d := report.FindingFigures{Metric: metricData(o.deciding)}
	if o.onCPU != nil {
		d.CPUMetric = metricData(o.onCPU)
	}
	return d
}
