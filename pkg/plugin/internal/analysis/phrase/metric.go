// Package phrase builds the sentence fragments that the checks, the advice and the answer share, so that a metric or a
// node's size reads the same everywhere.
package phrase

import (
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// MetricLabel returns a metric's short name for a table, such as "cpu", or "cpu(app)" for one container.
func MetricLabel(m *snapshot.Metric) string {
	if m.Container != "" {
		return m.Name + "(" + m.Container + ")"
	}
	return m.Name
}

// Metric returns a metric's name for a sentence, such as "CPU", "CPU of app" or "metric queue_depth".
func Metric(m *snapshot.Metric) string {
	if m.Container != "" {
		return Resource(m) + " of " + m.Container
	}
	return Resource(m)
}

// Resource is like Metric but leaves out the container: it returns "CPU", "memory" or "metric queue_depth".
func Resource(m *snapshot.Metric) string {
	switch {
	case m.IsCPU():
		return "CPU"
	case m.IsResource():
		return m.Name
	}
	return "metric " + m.Name
}

// Amount formats a metric's value, which is given in thousandths: as millicores for CPU, as bytes for another resource,
// and otherwise as a plain number.
func Amount(m *snapshot.Metric, milli float64) string {
	switch {
	case m.IsCPU():
		return cpu.Format(milli)
	case m.IsResource():
		return words.Bytes(milli / 1000)
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.3f", milli/1000), "0"), ".")
}

// Reading formats a value in the unit of the metric's target: a percentage for a Utilization target, and otherwise an
// amount. A negative value means unknown, and gives "?".
func Reading(m *snapshot.Metric, reading int64) string {
	switch {
	case reading < 0:
		return "?"
	case m.IsUtilization():
		return fmt.Sprintf("%d%%", reading)
	}
	return Amount(m, float64(reading))
}

// Measured formats the metric's reading from the controller's first pass, before it recounts with unready or unsampled
// pods. m.Proposal must not be nil.
func Measured(m *autoscale.MetricResult) string {
	reading := m.Proposal.First.Reading
	if reading < 0 {
		return "-" + Reading(m.Metric, -reading)
	}
	return Reading(m.Metric, reading)
}

// Target formats the metric's target, such as "75%".
func Target(m *autoscale.MetricResult) string { return Reading(m.Metric, m.Tally.Target) }

// AgainstTarget returns a clause such as "CPU is at 41% of the request, against a target of 75%". m.Proposal must not
// be nil.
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

// ToleranceBand formats the range of readings within the HPA's tolerance, where it does not scale, such as "45% to
// 55%".
func ToleranceBand(m *autoscale.MetricResult, tolerance autoscale.Tolerance) string {
	low, high := tolerance.Band(m.Tally.Target)
	return Reading(m.Metric, low) + " to " + Reading(m.Metric, high)
}
