package backtest

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// Plan is a change of settings together with the replica counts at which the cluster has to admit its pods. It holds
// nothing of the history.
type Plan struct {
	workload whatif.Workload
	change   setting.Change
	// today and changed are the counts without the change and with it.
	today, changed replicaCounts
	// grows is true if the maximum or the request rises under an HPA.
	grows bool
	// endsShortage is true if the change is meant to give the workload more CPU.
	endsShortage bool
}

// replicaCounts holds the highest replica count of a run or of the present, and the HPA's maximum.
type replicaCounts struct{ peak, max int32 }

func (t *tuning) planOf(r *rerun) *Plan {
	today, now := t.today(), t.workload.Replicas()
	return &Plan{
		workload: t.workload,
		change:   r.change,
		today:    replicaCounts{max(today.peakDesired, now), today.Max},
		changed:  replicaCounts{max(r.peakDesired, now), r.Max},
		grows:    r.Max > today.Max || r.Max > 0 && r.Request > today.Request,
	}
}

// refusalOf returns why the cluster would refuse a run's settings, or nil.
func (t *tuning) refusalOf(r *rerun) *admission.Refusal {
	return t.planOf(r).RefusalUnder(t.workload.Policy.Rules)
}

// RefusalUnder returns why the plan's pods would be refused under the given quotas and LimitRanges, or nil.
func (p *Plan) RefusalUnder(rules admission.Rules) *admission.Refusal {
	change := p.change
	change.Replicas = &p.changed.peak
	if p.needsMaximum(rules) {
		change.Replicas = &p.changed.max
	}
	return p.under(rules).Refusal(change)
}

// needsMaximum reports whether the plan has to fit at its maximum, and not only at its peak. That is so if it grows,
// and today's maximum would be admitted.
func (p *Plan) needsMaximum(rules admission.Rules) bool {
	return p.grows && p.under(rules).Refusal(setting.Change{Replicas: &p.today.max}) == nil
}

func (p *Plan) under(rules admission.Rules) whatif.Workload {
	workload := p.workload
	workload.Policy.Rules = rules
	return workload
}

// ChargedTo returns the rules that are left for other workloads once the quotas are charged for what the plan adds at
// its peak. A plan that ends a shortage is charged at its maximum, if it has to fit there.
func (p *Plan) ChargedTo(rules admission.Rules) admission.Rules {
	w := p.workload
	if w.Spec() == nil {
		return rules
	}
	today := admission.Batch{Spec: w.Spec(), Count: p.today.peak}
	changed := admission.Batch{Spec: w.Next(p.change), Count: p.changed.peak}
	if p.endsShortage && p.needsMaximum(rules) {
		changed.Count = p.changed.max
	}
	return rules.WithGrowth(admission.Batch{Spec: w.Spec(), Count: w.Replicas()}, today, changed)
}
