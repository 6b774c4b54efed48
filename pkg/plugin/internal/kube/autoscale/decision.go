package autoscale

// Outcome says how a reconcile ends.
type Outcome string

// These are the outcomes of a reconcile.
const (
	// Computed means that the metrics determined the desired count.
	Computed Outcome = "computed"
	// Disabled means that the HPA is deleted, or that its target is at zero replicas and it may not scale that up.
	Disabled Outcome = "disabled"
	// AboveMax means that the count exceeds maxReplicas, and is set to that regardless of the metrics.
	AboveMax Outcome = "above-max"
	// BelowMin means that the count is below minReplicas, and is set to that regardless of the metrics.
	BelowMin Outcome = "below-min"
	// Ambiguous means that the controller does not scale because another HPA selects the same pods.
	Ambiguous Outcome = "ambiguous"
	// AllMetricsFailed means that the controller does not scale because no metric works.
	AllMetricsFailed Outcome = "blind"
	// ScaleDownBlocked means that the controller does not scale because one metric failed and the others propose fewer
	// replicas.
	ScaleDownBlocked Outcome = "shrink-blocked"
	// Undetermined means that too little is known to replay the reconcile.
	Undetermined Outcome = "undetermined"
)

// Decision is the result of one reconcile, with its intermediate results.
type Decision struct {
	Outcome Outcome
	// Metrics are in spec order. They are evaluated even if the real controller would return before reading them.
	Metrics []MetricResult
	// Deciding is the metric with the largest proposal, or nil.
	Deciding *MetricResult
	// Normalized is set only when the outcome is Computed.
	Normalized *Normalized
	Desired    int32
}

// Proposal returns the deciding metric's proposal, or nil unless the outcome is Computed.
func (d Decision) Proposal() *Proposal {
	if d.Outcome != Computed {
		return nil
	}
	return d.Deciding.Proposal
}

// Proposed returns the recommendation before stabilization and limits. If the metrics did not decide the outcome, it
// returns the desired count.
func (d Decision) Proposed() int32 {
	if p := d.Proposal(); p != nil {
		return p.Replicas
	}
	return d.Desired
}

// reconcile holds the inputs of one reconcile.
type reconcile struct {
	*Controller
	Observation
}

func (in *reconcile) decide() Decision {
	d := Decision{Desired: in.Current, Metrics: make([]MetricResult, len(in.HPA.Metrics))}
	var failed, unknown bool
	for i := range in.HPA.Metrics {
		d.Metrics[i] = in.evaluate(i)
		r := &d.Metrics[i]
		switch {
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
	case failed && d.Deciding.Proposal.Replicas < in.Current && in.Settings.Minor >= sinceFailureBlocksScaleDown:
		d.Outcome = ScaleDownBlocked
	default:
		d.Normalized = new(in.normalize(d.Deciding.Proposal.Replicas))
		// This happens if minReplicas was raised while the target was at zero replicas.
		if d.Normalized.Replicas < in.HPA.Min {
			d.Normalized.Replicas, d.Normalized.Limit = in.HPA.Min, TooFew
		}
		d.Outcome, d.Desired = Computed, d.Normalized.Replicas
	}
	return d
}

// disabled reports whether the HPA is deleted, or may not scale its target up from zero replicas.
func (in *reconcile) disabled() bool {
	if in.Current != 0 || in.HPA.Deleted {
		return in.HPA.Deleted
	}
	if in.Settings.Minor < sinceZeroNeedsCondition {
		return in.HPA.Min != 0
	}
	canScaleFromZero := in.HPA.Min != 0
	for _, metric := range in.HPA.Metrics {
		canScaleFromZero = canScaleFromZero || isObjectOrExternal(&metric)
	}
	return !canScaleFromZero || in.HPA.Status == nil || !in.HPA.Status.ScaledToZero.IsTrue()
}
