package autoscale

import (
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// nominalRequest is the request that each pod is given in a tally that is built from the HPA's status. With a request
// of 100, a pod's usage equals its utilization.
const nominalRequest = 100

// tallyStatus fills in r.Tally from the reading in the HPA's status, for a metric whose samples are not available. It
// returns the metric's failure, or "".
func (in *reconcile) tallyStatus(r *MetricResult) Failure {
	value, reported := ReportedReading(r.Metric)
	if !reported && isObjectOrExternalAverage(r.Metric) && in.Current == 0 && in.reportsActive() {
		if !in.recommendsZero() {
			return NotKnown
		}
		value, reported = 0, true
	}
	if failure := in.reportedFailure(r.Metric, reported); failure != "" {
		return failure
	}
	ready, unready := in.readiness()
	r.Tally.Shared = isObjectOrExternalAverage(r.Metric)
	if r.Tally.Shared {
		ready = int(ptr.Deref(in.StatusReplicas, in.Current))
	} else if isObjectOrExternal(r.Metric) {
		ready += in.readyAndTerminating()
	}
	r.Tally.NoneReady = ready == 0 && in.Current > 0 && isObjectOrExternal(r.Metric) && !r.Tally.Shared
	// At zero replicas the controller uses the ratio itself as the count, as if there were one pod.
	ready = max(ready, 1)
	r.Tally.Ready = Group{Count: ready, Usage: value * int64(ready), Request: nominalRequest * int64(ready)}
	if r.Tally.Shared {
		r.Tally.Ready.Usage = totalFromAverage(value, int64(ready))
	}
	if r.Metric.IsResource() || r.Metric.Type == snapshot.PodsMetric {
		r.Tally.Unready = Group{Count: unready, Request: nominalRequest * int64(unready)}
	}
	return ""
}

// totalFromAverage recovers an Object or External metric's value from the status, which shows it divided by the number
// of pods and rounded up to a thousandth. Several values give the same average. If one of them is a whole number, that
// is by far the most likely.
func totalFromAverage(average, pods int64) int64 {
	highest := average * pods
	whole := highest / 1000 * 1000
	if whole > highest-pods {
		return whole
	}
	return highest
}

func (in *reconcile) reportsActive() bool {
	return in.HPA.Status != nil && in.HPA.Status.ScalingActive.IsTrue()
}

// recommendsZero reports whether the controller's last recommendation was zero replicas. At zero replicas the status
// cannot show an average, but this implies a value of zero, because any higher value would propose a replica.
func (in *reconcile) recommendsZero() bool {
	status := in.HPA.Status
	return ptr.Equal(status.Desired, new(int32(0))) &&
		!status.AbleToScale.HasReason("ScaleUpStabilized") && !status.ScalingLimited.HasReason(string(ScaleUpLimit))
}

// readyAndTerminating counts the terminating pods that are still Ready. The controller includes them in the pod count
// only for a Value target.
func (in *reconcile) readyAndTerminating() (count int) {
	for _, pod := range in.Pods {
		if pod.Deleting && pod.Phase == snapshot.Running && pod.Ready.IsTrue() {
			count++
		}
	}
	return count
}

// readiness counts the ready and the unready pods. If the pod list is empty or partial, the remaining replicas are
// assumed to be ready.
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

// reportedFailure returns the failure that the HPA's status implies for a metric, or "". The ScalingActive condition
// takes precedence over a reading, because before Kubernetes 1.29 the last reading stays in the status after a failure.
func (in *reconcile) reportedFailure(metric *snapshot.Metric, hasReading bool) Failure {
	status := ptr.Deref(in.HPA.Status, snapshot.HPAStatus{})
	active := status.ScalingActive
	namesThisType := active.IsFalse() && active.Reason == "FailedGet"+string(metric.Type)+"Metric"
	fetchFailed := active.IsFalse() && strings.HasPrefix(active.Reason, "FailedGet")
	switch {
	case metric.IsResource() && in.MetricsAPIDown:
		return NoMetrics
	case namesThisType && (!hasReading || len(in.HPA.Metrics) == 1 || strings.Contains(active.Message, metric.Name)):
		return failureIn(active.Message)
	case hasReading:
		return ""
	case active.IsTrue() && in.reportsAnyReading(), fetchFailed && !metric.IsResource():
		return NoMetrics
	}
	return NotKnown
}

func (in *reconcile) reportsAnyReading() bool {
	for i := range in.HPA.Metrics {
		if _, reported := ReportedReading(&in.HPA.Metrics[i]); reported {
			return true
		}
	}
	return false
}

// failureIn returns the failure that a message of the controller describes, or NoMetrics if the message is not
// recognized.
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
