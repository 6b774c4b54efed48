package autoscale

import (
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// equalRequest is each pod's request in a tally made from the status, so that its use is its utilization.
const equalRequest = 100

// tallyStatus starts from the controller's reading, for a metric whose samples are out of our reach.
func (in *reconcile) tallyStatus(r *MetricResult) Failure {
	value, reported := ReportedReading(r.Metric)
	if !reported && isSharedAverage(r.Metric) && in.Current == 0 && in.reportsActive() {
		if !in.restsAtZero() {
			return NotKnown
		}
		value, reported = 0, true
	}
	if failure := in.reportedFailure(r.Metric, reported); failure != "" {
		return failure
	}
	ready, unready := in.readiness()
	if r.Tally.Shared = isSharedAverage(r.Metric); r.Tally.Shared {
		ready = int(ptr.Deref(in.StatusReplicas, in.Current))
	} else if isOutside(r.Metric) {
		ready += in.readyAndTerminating()
	}
	r.Tally.NoneReady = ready == 0 && in.Current > 0 && isOutside(r.Metric) && !r.Tally.Shared
	// At zero replicas the controller takes the ratio itself as the count.
	ready = max(ready, 1)
	r.Tally.Ready = Group{Count: ready, Usage: value * int64(ready), Request: equalRequest * int64(ready)}
	if r.Tally.Shared {
		r.Tally.Ready.Usage = totalBehind(value, int64(ready))
	}
	if r.Metric.IsResource() || r.Metric.Type == snapshot.PodsMetric {
		r.Tally.Unready = Group{Count: unready, Request: equalRequest * int64(unready)}
	}
	return ""
}

// totalBehind is the outside figure that a status has divided among the pods and rounded up to a thousandth.
// Of those that give this average, a whole number is by far the likeliest.
func totalBehind(average, pods int64) int64 {
	most := average * pods
	if whole := most / 1000 * 1000; whole > most-pods {
		return whole
	}
	return most
}

func (in *reconcile) reportsActive() bool {
	return in.HPA.Status != nil && in.HPA.Status.ScalingActive.IsTrue()
}

// restsAtZero reports whether the controller proposed no replica. That stands in for an average, which the status
// cannot hold at zero replicas: any value above zero would propose one.
func (in *reconcile) restsAtZero() bool {
	status := in.HPA.Status
	return ptr.Equal(status.Desired, new(int32(0))) &&
		!status.AbleToScale.Because("ScaleUpStabilized") && !status.ScalingLimited.Because(string(ScaleUpLimit))
}

// readyAndTerminating counts the pods that only a Value target still multiplies by.
func (in *reconcile) readyAndTerminating() (count int) {
	for _, pod := range in.Pods {
		if pod.Deleting && pod.Phase == snapshot.Running && pod.Ready.IsTrue() {
			count++
		}
	}
	return count
}

func (in *reconcile) readiness() (ready, unready int) {
	for _, pod := range in.Pods {
		switch {
		case pod.Phase == "" || pod.Deleting || pod.Finished():
		case pod.Ready.IsTrue() || in.PodsPartial && pod.Ready == nil && pod.Phase == snapshot.Running:
			ready++
		default:
			unready++
		}
	}
	if ready+unready == 0 || in.PodsPartial {
		return max(ready, int(in.Current)-unready), unready
	}
	return ready, unready
}

// reportedFailure trusts the condition over the figures, which before 1.29 stay in the status after a failure.
func (in *reconcile) reportedFailure(metric *snapshot.Metric, hasReading bool) Failure {
	status := ptr.Deref(in.HPA.Status, snapshot.HPAStatus{})
	active := status.ScalingActive
	blamed := active.IsFalse() && active.Reason == "FailedGet"+string(metric.Type)+"Metric"
	fetchFailed := active.IsFalse() && strings.HasPrefix(active.Reason, "FailedGet")
	switch {
	case metric.IsResource() && in.MetricsAPIDown:
		return NoMetrics
	case blamed && (!hasReading || len(in.HPA.Metrics) == 1 || strings.Contains(active.Message, metric.Name)):
		return failureIn(active.Message)
	case hasReading:
		return ""
	case active.IsTrue() && in.reportsAnother(), fetchFailed && !metric.IsResource():
		return NoMetrics
	}
	return NotKnown
}

func (in *reconcile) reportsAnother() bool {
	for i := range in.HPA.Metrics {
		if _, reported := ReportedReading(&in.HPA.Metrics[i]); reported {
			return true
		}
	}
	return false
}

// failureIn recognises a failure in the controller's message.
func failureIn(message string) Failure {
	for _, known := range []struct {
		text    string
		failure Failure
	}{
		{"missing request for", MissingRequest},
		{"missing pod-level request", MissingRequest},
		{"did not receive metrics for", NoReadyMetrics},
		{"no pods returned by selector", NoPods},
		{"no metrics returned matched known pods", NothingToCompare},
		{"not present in metrics for pod", ContainerAbsent},
		{"not found in Pod", ContainerNotInPod},
	} {
		if strings.Contains(message, known.text) {
			return known.failure
		}
	}
	return NoMetrics
}
