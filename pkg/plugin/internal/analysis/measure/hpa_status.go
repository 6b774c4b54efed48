package measure

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// A replayed reading may differ from the status by this many percentage points, or by this ratio of the status, and
// still be explained by the two being one scrape apart.
const (
	lagPoints = 5
	lagRatio  = 0.1
)

// Comparison is the result of comparing the replayed decision with the status that the real controller wrote.
type Comparison int

// These are the results of a comparison.
const (
	// NoStatus means that the controller has written no status.
	NoStatus Comparison = iota
	// OutdatedStatus means that the status describes an older spec.
	OutdatedStatus
	// UnableToScale means that the AbleToScale condition is false.
	UnableToScale
	// NotCompared means that the replay took its readings from the status, or could not be finished.
	NotCompared
	// Matches means that the readings and the desired replica count are the same.
	Matches
	// SampleBehind means that the controller probably read an older sample than the replay did.
	SampleBehind
	// CountChanged means that the readings are the same, but the replica count has changed since the status.
	CountChanged
	// Differs means that the replay and the status disagree for no known reason.
	Differs
)

// Agreement converts the comparison to the report's coarser value. It returns "" if nothing was compared.
func (c Comparison) Agreement() report.Agreement {
	switch c {
	case Matches:
		return report.Exact
	case SampleBehind, CountChanged:
		return report.Lagging
	case Differs:
		return report.Differs
	}
	return ""
}

// CompareWithStatus compares the replayed decision with the status that the controller last wrote.
func (h *HPA) CompareWithStatus() Comparison {
	status, d := h.Status, &h.Decision
	switch {
	case status == nil:
		return NoStatus
	case status.Outdated != nil:
		return OutdatedStatus
	case status.AbleToScale.IsFalse():
		return UnableToScale
	case d.Outcome == autoscale.Undetermined || !h.SamplesKnown:
		return NotCompared
	}
	// If the controller decided without reading its metrics, the status holds no readings to compare.
	same, near := true, true
	switch d.Outcome {
	case autoscale.Computed, autoscale.AllMetricsFailed, autoscale.ScaleDownBlocked:
		same, near = compareReadings(d.Metrics, status)
	}
	sameResult := ptr.Deref(status.Desired, d.Desired) == d.Desired && !status.ScalingActive.IsFalse()
	stopped := d.Outcome != autoscale.Computed && d.Desired == h.Current
	if stopped {
		// A controller that has stopped writes no fresh count, so only its condition can be compared.
		sameResult = status.ScalingActive == nil || status.ScalingActive.IsFalse()
	}
	switch {
	case same && sameResult:
		return Matches
	case near && !same, sampledAfter(status.Changed, h.Pods):
		return SampleBehind
	case same && ptr.Deref(status.Current, h.Current) != h.Current:
		return CountChanged
	}
	return Differs
}

// compareReadings reports whether all replayed readings equal the readings in the status, and whether they are all near
// enough to be one scrape apart.
func compareReadings(metrics []autoscale.MetricResult, status *snapshot.HPAStatus) (same, near bool) {
	same, near = true, true
	for _, m := range metrics {
		reported, has := autoscale.ReportedReading(m.Metric)
		switch {
		case m.FromStatus, m.Proposal == nil && (!has || status.ScalingActive.IsFalse()):
		case m.Proposal == nil || !has:
			return false, false
		default:
			difference := math.Abs(float64(m.Proposal.First.Reading - reported))
			same = same && difference == 0
			withinPoints := m.Metric.IsUtilization() && difference <= lagPoints
			near = near && (difference <= lagRatio*float64(reported) || withinPoints)
		}
	}
	return same, near
}

// sampledAfter reports whether any pod has a sample that is newer than t. It returns false for a zero time.
func sampledAfter(t time.Time, pods []*snapshot.Pod) bool {
	return !t.IsZero() && slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool {
		return pod.Latest() != nil && pod.Latest().Time.After(t)
	})
}

func statusView(hpa *snapshot.HPA) *report.HPAStatus {
	status := hpa.Status
	if status == nil {
		return nil
	}
	v := &report.HPAStatus{
		CurrentReplicas: status.Current,
		DesiredReplicas: status.Desired,
		LastScaleTime:   status.LastScaled,
	}
	for _, m := range hpa.Metrics {
		reported := report.ReportedMetric{Name: m.Name, Container: m.Container, Utilization: m.Reported.Utilization}
		if value := cmp.Or(m.Reported.AverageMilli, m.Reported.TotalMilli); value != nil {
			reported.Value = new(float64(*value) / 1000)
		}
		v.Metrics = append(v.Metrics, reported)
	}
	add := func(kind string, c *snapshot.Condition) {
		if c != nil {
			condition := report.Condition{Type: kind, Status: c.Status, Reason: c.Reason, Message: c.Message}
			v.Conditions = append(v.Conditions, condition)
		}
	}
	add("AbleToScale", status.AbleToScale)
	add("ScalingActive", status.ScalingActive)
	add("ScalingLimited", status.ScalingLimited)
	add("ScaledToZero", status.ScaledToZero)
	return v
}
