package autoscale

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Failure is why a metric gives no proposal.
type Failure string

// The failures of a metric.
const (
	NoMetrics       Failure = "no-metrics"
	ContainerAbsent Failure = "container-absent"
	// ContainerNotInPod is a pod whose spec lacks the metric's container, where ContainerAbsent is about a sample.
	ContainerNotInPod Failure = "container-not-in-pod"
	// Asleep is a metric of pods at zero replicas, which is no fault.
	Asleep           Failure = "asleep"
	NoPods           Failure = "no-pods"
	NoReadyMetrics   Failure = "no-ready-metrics"
	MissingRequest   Failure = "missing-request"
	NothingToCompare Failure = "no-matching-metrics"
	InvalidTarget    Failure = "invalid-target"
	// NotKnown is our own ignorance, not the controller's: there are no samples and no status to go by.
	NotKnown Failure = "not-known"
)

// MetricResult is one metric's part in a decision. Exactly one of Failure and Proposal is set.
type MetricResult struct {
	Metric *snapshot.Metric
	// FromStatus says that the reading is the controller's own, with the pods taken to be alike.
	FromStatus bool
	Members    []Member
	Tally      Tally
	Failure    Failure
	Proposal   *Proposal
	// Up is the least reading that proposes more replicas than now, and Down the most that proposes fewer.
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
	case in.Current == 0 && !in.disabled() && !isOutside(metric):
		r.Failure = Asleep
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
		r.Up, r.Down = c.usageAbove(r.Tally, c.current), c.usageBelow(r.Tally)
	}
	return r
}

// evaluateModelled leaves out Up and Down, which are searches, because a model is asked many times.
func (in *reconcile) evaluateModelled(metric *snapshot.Metric, tally *Tally) MetricResult {
	if tally == nil {
		return MetricResult{Metric: metric, Failure: NoMetrics}
	}
	return MetricResult{Metric: metric, Tally: *tally, Proposal: new(in.calculator(metric).propose(*tally))}
}

func (in *reconcile) calculator(metric *snapshot.Metric) calculator {
	if isSharedAverage(metric) {
		return in.calculatorAt(ptr.Deref(in.StatusReplicas, in.Current))
	}
	return in.calculatorAt(in.Current)
}

// isSharedAverage is true of one outside figure divided among the replicas that exist.
func isSharedAverage(metric *snapshot.Metric) bool {
	return isOutside(metric) && metric.Target.AverageMilli != nil
}

// IsUndivided is true of a Value target: one outside figure, whose ratio multiplies the pods however many they are.
func IsUndivided(metric *snapshot.Metric) bool {
	return isOutside(metric) && metric.Target.AverageMilli == nil
}

// isOutside is true of a metric that does not come from the pods.
func isOutside(metric *snapshot.Metric) bool {
	return metric.Type == snapshot.ObjectMetric || metric.Type == snapshot.ExternalMetric
}

// reading picks the figure of a target or status that the metric compares, or -1.
func reading(metric *snapshot.Metric, value snapshot.MetricValue) int64 {
	switch {
	case metric.IsUtilization():
		return ptr.Deref(value.Utilization, -1)
	case metric.Target.AverageMilli != nil:
		return ptr.Deref(value.AverageMilli, -1)
	}
	return ptr.Deref(value.TotalMilli, -1)
}

// ReportedReading is the controller's last reading of a metric, if it has one.
func ReportedReading(metric *snapshot.Metric) (int64, bool) {
	value := reading(metric, metric.Reported)
	return value, value >= 0
}

func (in *reconcile) tallySamples(r *MetricResult) Failure {
	var sampled, listed, containerAbsent, requestAbsent bool
	for _, pod := range in.Pods {
		m := in.member(pod, r.Metric)
		r.Members = append(r.Members, m)
		in.count(&r.Tally, m)
		sampled = sampled || pod.Latest() != nil
		listed = listed || m.Class != Stray
		requestAbsent = requestAbsent || m.Class != Stray && m.Request == nil
		containerAbsent = containerAbsent ||
			r.Metric.Container != "" && pod.Latest() != nil && pod.Latest().Container(r.Metric.Container) == nil
	}
	t := r.Tally
	switch {
	case !sampled:
		return NoMetrics
	case containerAbsent && in.Settings.Minor < sinceAbsentContainerMisses:
		return ContainerAbsent
	case !listed:
		return NoPods
	case t.Ready.Count+t.Stray.Count == 0:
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

func (in *reconcile) count(t *Tally, m Member) {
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
		t.MissingStandIn += calculator{minor: in.Settings.Minor}.standIn(*t, ptr.Deref(m.Request, 0))
	case m.Class == Stray && m.Usage != nil:
		add(&t.Stray)
	}
}
