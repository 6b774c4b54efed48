package autoscale

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Failure is the reason why a metric gives no proposal.
type Failure string

// These are the reasons why a metric fails.
const (
	// NoMetrics means that the controller could not fetch the metric.
	NoMetrics Failure = "no-metrics"
	// ContainerAbsent means that the metric's container is absent from the pods' samples.
	ContainerAbsent Failure = "container-absent"
	// ContainerNotInPod means that the metric's container is absent from a pod's spec.
	ContainerNotInPod Failure = "container-not-in-pod"
	// ScaledToZero means that a per-pod metric has no pods to measure because the HPA scaled to zero, which is normal.
	ScaledToZero Failure = "asleep"
	// NoPods means that the target's selector matches no pod.
	NoPods Failure = "no-pods"
	// NoReadyMetrics means that no ready pod has a sample.
	NoReadyMetrics Failure = "no-ready-metrics"
	// MissingRequest means that a container lacks the request that a utilization target needs.
	MissingRequest Failure = "missing-request"
	// NothingToCompare means that the requests of the ready pods add up to zero.
	NothingToCompare Failure = "no-matching-metrics"
	// InvalidTarget means that the target is absent or not positive.
	InvalidTarget Failure = "invalid-target"
	// NotKnown means that neither samples nor the HPA's status give a reading. The real controller may still have one.
	NotKnown Failure = "not-known"
)

// MetricResult is the evaluation of one metric in a reconcile. Exactly one of Failure and Proposal is set.
type MetricResult struct {
	Metric *snapshot.Metric
	// FromStatus is true if the reading comes from the HPA's status instead of from samples. All pods are then assumed
	// to have the same usage and request.
	FromStatus bool
	Members    []Member
	Tally      Tally
	Failure    Failure
	Proposal   *Proposal
	// Up is the lowest reading that proposes more replicas than the current count, and Down is the highest that
	// proposes fewer. Each is nil if there is no such reading.
	Up, Down *Pass
}

func (in *reconcile) evaluate(index int) MetricResult {
	metric := &in.HPA.Metrics[index]
	if in.Modelled != nil {
		return in.evaluateModelled(metric, in.Modelled[index])
	}
	r := MetricResult{Metric: metric}
	r.Tally = Tally{Utilization: metric.IsUtilization(), Target: reading(metric, metric.Target)}
	switch {
	case metric.TargetUnknown:
		r.FromStatus = true
		r.Failure = cmp.Or(in.reportedFailure(metric, false), NotKnown)
	case r.Tally.Target <= 0:
		r.Failure = InvalidTarget
	case in.Current == 0 && !in.disabled() && !isObjectOrExternal(metric):
		r.Failure = ScaledToZero
	case metric.IsResource() && in.MetricsOnlyV1:
		r.Failure = NoMetrics
	case metric.IsResource() && in.SamplesKnown:
		r.Failure = in.tallySamples(&r)
	default:
		r.FromStatus = true
		r.Failure = in.tallyStatus(&r)
	}
	if r.Failure == "" {
		c := in.calculator(metric)
		r.Proposal = new(c.propose(r.Tally))
		r.Up, r.Down = c.scaleUpThreshold(r.Tally, c.current), c.scaleDownThreshold(r.Tally)
	}
	return r
}

// evaluateModelled evaluates a metric from a simulated tally. It does not set Up and Down, because the binary searches
// for them are too slow for a simulation.
func (in *reconcile) evaluateModelled(metric *snapshot.Metric, tally *Tally) MetricResult {
	if tally == nil {
		return MetricResult{Metric: metric, Failure: NoMetrics}
	}
	return MetricResult{Metric: metric, Tally: *tally, Proposal: new(in.calculator(metric).propose(*tally))}
}

func (in *reconcile) calculator(metric *snapshot.Metric) calculator {
	if isObjectOrExternalAverage(metric) {
		return in.calculatorAt(ptr.Deref(in.StatusReplicas, in.Current))
	}
	return in.calculatorAt(in.Current)
}

// isObjectOrExternalAverage reports whether a metric is an Object or External metric with an AverageValue target. The
// controller divides such a metric's single value by the target's status.replicas.
func isObjectOrExternalAverage(metric *snapshot.Metric) bool {
	return isObjectOrExternal(metric) && metric.Target.AverageMilli != nil
}

// HasValueTarget reports whether a metric is an Object or External metric with a Value target. The controller does not
// divide such a value by the number of pods: it multiplies the number of ready pods by the usage ratio.
func HasValueTarget(metric *snapshot.Metric) bool {
	return isObjectOrExternal(metric) && metric.Target.AverageMilli == nil
}

func isObjectOrExternal(metric *snapshot.Metric) bool {
	return metric.Type == snapshot.ObjectMetric || metric.Type == snapshot.ExternalMetric
}

// reading returns the field of a target or a status value that the metric's target type compares, or -1 if that field
// is unset.
func reading(metric *snapshot.Metric, value snapshot.MetricValue) int64 {
	switch {
	case metric.IsUtilization():
		return ptr.Deref(value.Utilization, -1)
	case metric.Target.AverageMilli != nil:
		return ptr.Deref(value.AverageMilli, -1)
	}
	return ptr.Deref(value.TotalMilli, -1)
}

// ReportedReading returns the metric's current value in the HPA's status, and whether the status has one.
func ReportedReading(metric *snapshot.Metric) (int64, bool) {
	value := reading(metric, metric.Reported)
	return value, value >= 0
}

// tallySamples classifies the pods, and fills in r.Members and r.Tally. It returns the metric's failure, or "".
func (in *reconcile) tallySamples(r *MetricResult) Failure {
	var sampled, listed, containerAbsent, requestAbsent bool
	for _, pod := range in.Pods {
		m := in.member(pod, r.Metric)
		r.Members = append(r.Members, m)
		in.addToTally(&r.Tally, m)
		sampled = sampled || pod.Latest() != nil
		listed = listed || m.Class != Unlisted
		requestAbsent = requestAbsent || m.Class != Unlisted && m.Request == nil
		containerAbsent = containerAbsent ||
			r.Metric.Container != "" && pod.Latest() != nil && pod.Latest().Container(r.Metric.Container) == nil
	}
	t := r.Tally
	switch {
	case !sampled:
		return NoMetrics
	case containerAbsent && in.Settings.Minor < sinceAbsentContainerIsMissing:
		return ContainerAbsent
	case !listed:
		return NoPods
	case t.Ready.Count+t.Unlisted.Count == 0:
		if containerAbsent && !slices.ContainsFunc(r.Members, func(m Member) bool { return m.Usage != nil }) {
			return ContainerAbsent
		}
		return NoReadyMetrics
	case t.Utilization && len(in.Settings.PodsLackingContainer(in.Pods, r.Metric)) > 0:
		return ContainerNotInPod
	case t.Utilization && requestAbsent:
		return MissingRequest
	case t.Utilization && t.Ready.Request == 0:
		return NothingToCompare
	}
	return ""
}

func (in *reconcile) addToTally(t *Tally, m Member) {
	add := func(g *Group) {
		g.Count++
		g.Usage += ptr.Deref(m.Usage, 0)
		g.Request += ptr.Deref(m.Request, 0)
	}
	switch {
	case m.Class == Ready:
		add(&t.Ready)
	case m.Class == Unready:
		add(&t.Unready)
	case m.Class == Missing:
		add(&t.Missing)
		t.MissingFallback += calculator{minor: in.Settings.Minor}.fallbackUsage(*t, ptr.Deref(m.Request, 0))
	case m.Class == Unlisted && m.Usage != nil:
		add(&t.Unlisted)
	}
}
