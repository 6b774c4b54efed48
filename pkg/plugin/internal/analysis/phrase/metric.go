// Package phrase has the names and clauses that findings and the rest of an answer share, so that a metric
// or a node's size reads the same everywhere.
package phrase

import (
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// MetricLabel is for a table: "cpu", "cpu(app)".
func MetricLabel(m *snapshot.Metric) string {
	if m.Container != "" {
		return m.Name + "(" + m.Container + ")"
	}
	return m.Name
}

// Metric is for a sentence: "CPU", "CPU of app", "metric queue_depth".
func Metric(m *snapshot.Metric) string {
	if m.Container != "" {
		return Resource(m) + " of " + m.Container
	}
	return Resource(m)
}

// Resource is what a metric measures, in whichever container.
func Resource(m *snapshot.Metric) string {
	switch {
	case m.IsCPU():
		return "CPU"
	case m.IsResource():
		return m.Name
	}
	return "metric " + m.Name
}

// Amount writes thousandths in the metric's own unit.
func Amount(m *snapshot.Metric, milli float64) string {
	switch {
	case m.IsCPU():
		return cpu.Format(milli)
	case m.IsResource():
		return words.Bytes(milli / 1000)
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.3f", milli/1000), "0"), ".")
}

// Reading writes a figure in the unit of the metric's target. A negative one is unknown.
func Reading(m *snapshot.Metric, reading int64) string {
	switch {
	case reading < 0:
		return "?"
	case m.IsUtilization():
		return fmt.Sprintf("%d%%", reading)
	}
	return Amount(m, float64(reading))
}

// Measured is the reading of a metric that has one, before any second count.
func Measured(m *autoscale.MetricResult) string {
	reading := m.Proposal.First.Reading
	if reading < 0 {
		return "-" + Reading(m.Metric, -reading)
	}
	return Reading(m.Metric, reading)
}

// Target is the metric's target.
func Target(m *autoscale.MetricResult) string { return Reading(m.Metric, m.Tally.Target) }

// AgainstTarget is "CPU is at 41% of the request, against a target of 75%".
func AgainstTarget(m *autoscale.MetricResult) string {
	unit := ""
	switch {
	case m.Metric.IsUtilization():
		unit = " of the request"
	case m.Tally.Shared && m.Proposal.First.Pods > 1 && m.Proposal.First.Usage > 0:
		unit = " a pod (" + Amount(m.Metric, float64(m.Proposal.First.Usage)) + " in all)"
	case m.Metric.Target.AverageMilli != nil:
		unit = " a pod"
	}
	return fmt.Sprintf("%s is at %s%s, against a target of %s", Metric(m.Metric), Measured(m), unit, Target(m))
}

// Band is the readings at which the HPA changes nothing: "45% to 55%".
func Band(m *autoscale.MetricResult, tolerance autoscale.Tolerance) string {
	low, high := tolerance.Band(m.Tally.Target)
	return Reading(m.Metric, low) + " to " + Reading(m.Metric, high)
}
