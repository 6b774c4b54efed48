package diagnose

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// headroom is nil without a CPU reading to grow from.
func (r *replay) headroom() *report.Headroom {
	m := r.podMetric()
	if r.decision.Outcome != autoscale.Computed || m == nil || !m.Metric.IsCPU() || m.Proposal == nil || m.Tally.Ready.Usage <= 0 {
		return nil
	}
	index := slices.IndexFunc(r.decision.Metrics, func(other autoscale.MetricResult) bool { return other.Metric == m.Metric })
	demand := whatif.Demand(r.scene().Serving())
	more := func(to, from float64) *float64 { return new(max(0, 100*(to/from-1))) }
	// leaving is the growth at which the HPA goes above a count, having got there step by step.
	leaving := func(replicas int32) *float64 {
		if pass := r.UsageToGrow(*r.tallies(demand)(replicas)[index], replicas); pass != nil {
			return more(float64(pass.Usage), float64(m.Tally.Ready.Usage))
		}
		return nil
	}
	var h report.Headroom
	most := r.Current
	if up, _ := r.Settings.RulesFor(r.HPA); r.Current < r.HPA.Max && up.Select != autoscale.SelectDisabled && !r.hasFinding(report.HPATargetUnreachable) {
		h.NextReplica, h.MaxReplicas, most = leaving(r.Current), leaving(r.HPA.Max-1), r.HPA.Max
		if r.proposal().Replicas >= r.HPA.Max {
			h.MaxReplicas = new(0.0)
		}
	}
	spec := r.typicalSpec()
	if spec == nil {
		return &h
	}
	// A container reaches its limit at the present count, if the HPA has not moved by then, or else at the maximum.
	reach := func(limit *int64, nanocores float64) {
		if limit == nil || nanocores <= 0 {
			return
		}
		growth := more(1e6*float64(*limit)*float64(r.Current), nanocores)
		if h.NextReplica != nil && *h.NextReplica <= *growth {
			growth = more(1e6*float64(*limit)*float64(most), nanocores)
		}
		if h.Limit == nil || *growth < *h.Limit {
			h.Limit = growth
		}
	}
	var total float64
	for _, c := range spec.LongRunning() {
		reach(cpu.ContainerLimit(c), demand[c.Name])
		total += demand[c.Name]
	}
	reach(cpu.Limit(spec), total)
	return &h
}

func (r *replay) hasFinding(id report.FindingID) bool {
	return slices.ContainsFunc(r.findings, func(f *finding) bool { return f.ID == id })
}

func (r *replay) headroomNote(h *report.Headroom) string {
	if h == nil {
		return ""
	}
	var clauses []string
	add := func(growth *float64, before string) {
		switch {
		case growth == nil:
		case *growth == 0:
			clauses = append(clauses, "none before "+before)
		default:
			clauses = append(clauses, "+"+words.Percent(*growth)+" before "+before)
		}
	}
	add(h.NextReplica, "the next replica")
	add(h.MaxReplicas, "maxReplicas")
	if r.Current >= r.HPA.Max {
		add(new(0.0), "maxReplicas")
	}
	add(h.Limit, "pods reach their limit")
	unlimited := ""
	if spec := r.typicalSpec(); spec != nil && !slices.ContainsFunc(spec.LongRunning(), func(c *snapshot.Container) bool { return c.Limit != nil }) && cpu.Limit(spec) == nil {
		unlimited = "The pods have no limit to reach."
	}
	if len(clauses) == 0 {
		return unlimited
	}
	return words.Sentences("In total CPU load: "+words.List(clauses)+".", unlimited)
}
