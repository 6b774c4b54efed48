package check

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// dataOf returns the figures of a container, a pod or a Standalone subject as a finding's data.
func dataOf(f report.Figures) report.FindingFigures {
	return report.FindingFigures{
		Usage: f.Usage, Request: f.Request, Limit: f.Limit, HPATarget: f.HPATarget, PercentOf: f.PercentOf,
	}
}

// metricData returns a metric's target and, if it has them, its reading and its proposal.
func metricData(m *autoscale.MetricResult) report.MetricFigures {
	d := report.MetricFigures{Name: m.Metric.Name, Container: m.Metric.Container}
	switch {
	case m.Metric.TargetUnknown, m.Tally.Target < 0:
	case m.Metric.IsUtilization():
		d.TargetUtilization = new(m.Tally.Target)
	default:
		d.TargetValue = inTargetUnit(m, m.Tally.Target)
	}
	if m.Proposal == nil {
		return d
	}
	first := m.Proposal.First
	d.ProposedReplicas = new(m.Proposal.Replicas)
	if m.Metric.IsUtilization() {
		d.Utilization = new(first.Reading)
	} else {
		d.Value = inTargetUnit(m, first.Reading)
	}
	if m.Tally.Shared && first.Usage > 0 {
		d.TotalValue = inTargetUnit(m, first.Usage)
	}
	return d
}

// inTargetUnit converts a reading to the unit of the metric's target. A utilization stays a percentage, and any other
// reading is converted from thousandths to whole units.
func inTargetUnit(m *autoscale.MetricResult, reading int64) *float64 {
	if m.Metric.IsUtilization() {
		return new(float64(reading))
	}
	return new(float64(reading) / 1000)
}

// nodeData returns a node's usage and size.
func nodeData(n *report.Node) report.NodeFigures {
	return report.NodeFigures{Usage: n.Usage, PercentOf: n.PercentOf, Capacity: n.Capacity, Allocatable: n.Allocatable}
}

// loadData returns a node's load with some of its consumers. The load may be nil.
func loadData(l *measure.NodeLoad, consumers []phrase.TopConsumer) report.NodeFigures {
	if l == nil {
		return report.NodeFigures{}
	}
	d := report.NodeFigures{Usage: l.Usage, Capacity: l.Capacity, Exclusive: nonZero(l.Exclusive())}
	d.PercentOf.NodeCapacity = l.Busy()
	for _, top := range consumers {
		consumer := report.NodeConsumer{Description: top.Name, Usage: top.Usage}
		i := slices.IndexFunc(l.Consumers, func(c measure.Consumer) bool { return c.Object == top.Workload })
		if i >= 0 {
			c := l.Consumers[i]
			consumer = report.NodeConsumer{
				Workload: new(c.ID()), Pods: &c.Pods, Usage: c.Usage, Request: nonZero(c.Request),
			}
		}
		d.Consumers = append(d.Consumers, consumer)
	}
	return d
}

// resourceChanges returns a container's request and limit, as far as they differ between from and to.
func resourceChanges(container string, from, to snapshot.Resources) []report.ResourceChange {
	both := []report.ResourceChange{
		{Container: container, Setting: "request", From: from.Request, To: to.Request},
		{Container: container, Setting: "limit", From: from.Limit, To: to.Limit},
	}
	return slicex.Filter(both, func(c report.ResourceChange) bool { return !ptr.Equal(c.From, c.To) })
}

// nonZero returns nil for zero. It is for a measured figure in which zero stands for unknown or unset.
func nonZero[N int | int64](n N) *N {
	if n == 0 {
		return nil
	}
	return &n
}
