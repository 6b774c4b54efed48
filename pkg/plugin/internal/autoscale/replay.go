package autoscale

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Input is what one reconcile reads.
type Input struct {
	HPA      *snapshot.HPA
	Settings Settings
	Now      time.Time
	// Current is the target's spec.replicas.
	Current        int32
	StatusReplicas *int32
	// Pods are all that the target's selector matches.
	Pods []*snapshot.Pod
	// SamplesKnown says that Pods and their samples are whole. Otherwise the status supplies the readings.
	SamplesKnown bool
	// PodsPartial says that Pods may lack some, which are taken to be ready.
	PodsPartial    bool
	MetricsAPIDown bool
	// Ambiguous says that another HPA selects some of the pods.
	Ambiguous bool
	Memory    Memory
}

// Outcome is where a reconcile ends.
type Outcome string

// The outcomes of a reconcile.
const (
	Computed Outcome = "computed"
	Disabled Outcome = "disabled"
	AboveMax Outcome = "above-max"
	BelowMin Outcome = "below-min"
	// Ambiguous is a stop because two HPAs select the same pods.
	Ambiguous Outcome = "ambiguous"
	// Blind is a stop because no metric works.
	Blind Outcome = "blind"
	// ShrinkBlocked is a stop because one metric failed and the rest ask for fewer replicas.
	ShrinkBlocked Outcome = "shrink-blocked"
	// Undetermined is a reconcile that cannot be replayed from what is known.
	Undetermined Outcome = "undetermined"
)

// Decision is one reconcile, step by step.
type Decision struct {
	Outcome Outcome
	// Metrics are in spec order. They are evaluated even where the controller stops before them.
	Metrics []MetricResult
	// Deciding is the metric with the largest proposal, or nil.
	Deciding *MetricResult
	// Normalized is set only when the outcome is Computed.
	Normalized *Normalized
	Desired    int32
}

// Replay repeats one reconcile.
func Replay(in *Input) Decision {
	d := Decision{Desired: in.Current, Metrics: make([]MetricResult, len(in.HPA.Metrics))}
	var failed, unknown bool
	for i := range in.HPA.Metrics {
		r := &d.Metrics[i]
		switch *r = in.evaluate(&in.HPA.Metrics[i]); {
		case r.Failure == NotKnown:
			unknown = true
		case r.Failure != "":
			failed = true
		case d.Deciding == nil || r.Proposal.Replicas > d.Deciding.Proposal.Replicas:
			d.Deciding = r
		}
	}

	switch {
	case in.disabled():
		d.Outcome = Disabled
	case in.Current > in.HPA.Max:
		d.Outcome, d.Desired = AboveMax, in.HPA.Max
	case in.Current < in.HPA.Min:
		d.Outcome, d.Desired = BelowMin, in.HPA.Min
	case in.Ambiguous && in.Settings.StopsWhenAmbiguous():
		d.Outcome = Ambiguous
	case unknown:
		d.Outcome = Undetermined
	case d.Deciding == nil:
		d.Outcome = Blind
	case failed && d.Deciding.Proposal.Replicas < in.Current && in.Settings.Minor >= sinceFailureBlocksShrink:
		d.Outcome = ShrinkBlocked
	default:
		d.Normalized = new(in.Normalize(d.Deciding.Proposal.Replicas))
		d.Outcome, d.Desired = Computed, d.Normalized.Replicas
	}
	return d
}

func (in *Input) disabled() bool {
	if in.Current != 0 {
		return false
	}
	if in.Settings.Minor < sinceZeroNeedsCondition {
		return in.HPA.Min != 0
	}
	canWake := in.HPA.Min != 0
	for _, metric := range in.HPA.Metrics {
		canWake = canWake || metric.Type == snapshot.ObjectMetric || metric.Type == snapshot.ExternalMetric
	}
	return !canWake || in.HPA.Status == nil || !in.HPA.Status.ScaledToZero.IsTrue()
}
