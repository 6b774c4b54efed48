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

// The replay may be this far from the status, in points or as a share of it, and still be only a scrape apart.
const (
	lagPoints = 5
	lagShare  = 0.1
)

// Comparison is how the replay stands to the controller's own status.
type Comparison int

// The results of a comparison.
const (
	NoStatus Comparison = iota
	// OutdatedStatus is about an older spec.
	OutdatedStatus
	UnableToScale
	// NotCompared is for a replay that took its readings from the status, or could not be finished.
	NotCompared
	Matches
	SampleBehind
	CountChanged
	Differs
)

// Agreement is the comparison as the report gives it.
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

// CompareWithStatus sets the replay against what the controller last wrote.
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
	// After a shortcut the status holds no readings, and after a failure no fresh count.
	same, near := true, true
	if d.Outcome == autoscale.Computed || d.Outcome == autoscale.AllMetricsFailed || d.Outcome == autoscale.ShrinkBlocked {
		same, near = compareReadings(d.Metrics, status)
	}
	sameResult := ptr.Deref(status.Desired, d.Desired) == d.Desired && !status.ScalingActive.IsFalse()
	if stopped := d.Outcome != autoscale.Computed && d.Desired == h.Current; stopped {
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

func compareReadings(metrics []autoscale.MetricResult, status *snapshot.HPAStatus) (same, near bool) {
	same, near = true, true
	for _, m := range metrics {
		reported, has := autoscale.ReportedReading(m.Metric)
		switch {
		case m.FromStatus, m.Proposal == nil && (!has || status.ScalingActive.IsFalse()):
		case m.Proposal == nil || !has:
			return false, false
		default:
			off := math.Abs(float64(m.Proposal.First.Reading - reported))
			same = same && off == 0
			near = near && (off <= lagShare*float64(reported) || m.Metric.IsUtilization() && off <= lagPoints)
		}
	}
	return same, near
}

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
