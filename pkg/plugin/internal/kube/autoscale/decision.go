package autoscale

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
	// AllMetricsFailed is a stop because no metric works.
	AllMetricsFailed Outcome = "blind"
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

// Proposal is the deciding metric's, or nil if the controller stops before using it.
func (d Decision) Proposal() *Proposal {
	if d.Outcome != Computed {
		return nil
	}
	return d.Deciding.Proposal
}

// Proposed is the count before windows and limits. A reconcile that stops early stands by its result.
func (d Decision) Proposed() int32 {
	if p := d.Proposal(); p != nil {
		return p.Replicas
	}
	return d.Desired
}

// reconcile is one look of a controller at its workload.
type reconcile struct {
	*Controller
	Observation
}

func (in *reconcile) decide() Decision {
	d := Decision{Desired: in.Current, Metrics: make([]MetricResult, len(in.HPA.Metrics))}
	var failed, unknown bool
	for i := range in.HPA.Metrics {
		d.Metrics[i] = in.evaluate(i)
		switch r := &d.Metrics[i]; {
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
	case in.Current < in.HPA.Min && in.Current > 0:
		d.Outcome, d.Desired = BelowMin, in.HPA.Min
	case in.Ambiguous && in.Settings.StopsWhenAmbiguous():
		d.Outcome = Ambiguous
	case unknown:
		d.Outcome = Undetermined
	case d.Deciding == nil:
		d.Outcome = AllMetricsFailed
	case failed && d.Deciding.Proposal.Replicas < in.Current && in.Settings.Minor >= sinceFailureBlocksShrink:
		d.Outcome = ShrinkBlocked
	default:
		d.Normalized = new(in.normalize(d.Deciding.Proposal.Replicas))
		if d.Normalized.Replicas < in.HPA.Min { // the minimum was raised while it was at zero
			d.Normalized.Replicas, d.Normalized.Limit = in.HPA.Min, TooFew
		}
		d.Outcome, d.Desired = Computed, d.Normalized.Replicas
	}
	return d
}

func (in *reconcile) disabled() bool {
	if in.Current != 0 || in.HPA.Deleted {
		return in.HPA.Deleted
	}
	if in.Settings.Minor < sinceZeroNeedsCondition {
		return in.HPA.Min != 0
	}
	canWake := in.HPA.Min != 0
	for _, metric := range in.HPA.Metrics {
		canWake = canWake || isOutside(&metric)
	}
	return !canWake || in.HPA.Status == nil || !in.HPA.Status.ScaledToZero.IsTrue()
}
