package admission

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// checkQuotas returns the refusal of the quota that admits the fewest pods, or nil if all quotas admit the plan. A
// missing request or limit takes precedence over an exceeded quota.
func (r Rules) checkQuotas(plan Plan) (tightest *Refusal) {
	for _, q := range r.Quotas {
		if !r.appliesTo(q, plan.Next) {
			continue
		}
		if refusal := checkSpecified(q, plan.Next); refusal != nil {
			return refusal
		}
		refusal := r.checkHardLimits(q, plan)
		if refusal != nil && (tightest == nil || refusal.Admitted < tightest.Admitted) {
			tightest = refusal
		}
	}
	return tightest
}

// Charged returns a copy of the rules in which the quotas are charged for count more pods with the given spec. A
// negative count releases pods.
func (r Rules) Charged(spec *snapshot.PodSpec, count int32) Rules {
	r.Quotas = slices.Clone(r.Quotas)
	for i, q := range r.Quotas {
		if !r.appliesTo(q, spec) {
			continue
		}
		r.Quotas[i] = new(*q)
		r.Quotas[i].Budgets = slices.Clone(q.Budgets)
		for j, budget := range q.Budgets {
			added := saturatingProduct(count, charge(spec, budget.Key))
			r.Quotas[i].Budgets[j].Used = new(ptr.Deref(budget.Used, 0) + added)
		}
	}
	return r
}

// OtherKeys returns the quota keys that may also apply to the pod but that Admit cannot check, such as those for GPUs.
func (r Rules) OtherKeys(spec *snapshot.PodSpec) (keys []string) {
	for _, q := range r.Quotas {
		if r.appliesTo(q, spec) {
			keys = append(keys, q.OtherKeys...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// appliesTo reports whether the pod matches all scopes of the quota.
func (r Rules) appliesTo(q *snapshot.Quota, spec *snapshot.PodSpec) bool {
	return !slices.ContainsFunc(q.Scopes, func(scope snapshot.QuotaScope) bool { return !r.inScope(scope, spec) })
}

func (r Rules) inScope(scope snapshot.QuotaScope, spec *snapshot.PodSpec) bool {
	switch scope.Name {
	case "Terminating", "NotTerminating":
		return spec.HasDeadline == (scope.Name == "Terminating")
	case "BestEffort", "NotBestEffort":
		return r.isBestEffort(spec) == (scope.Name == "BestEffort")
	case "CrossNamespacePodAffinity":
		return spec.CrossNamespace
	case "PriorityClass":
		if scope.Operator == "In" || scope.Operator == "NotIn" {
			return slices.Contains(scope.Values, spec.PriorityClass) == (scope.Operator == "In")
		}
		return (spec.PriorityClass != "") == (scope.Operator == "Exists")
	}
	return false
}

func chargedBy(key snapshot.QuotaKey) (resource string, field Field) {
	resource, ofLimits := key.Charges()
	if ofLimits {
		return resource, Limit
	}
	return resource, Request
}

// checkSpecified returns a refusal for the first container that lacks a request or a limit that the quota tracks. A pod
// with pod-level resources is exempt.
func checkSpecified(q *snapshot.Quota, spec *snapshot.PodSpec) *Refusal {
	for _, budget := range q.Budgets {
		resource, field := chargedBy(budget.Key)
		if !slices.Contains(resources, resource) || spec.PodLevel != nil {
			continue
		}
		for _, c := range spec.Containers {
			if amounts(c.Resources, resource).of(field) == nil {
				return &Refusal{
					By: Quota, Rule: Unspecified, Name: q.Name, Container: c.Name, Resource: resource, Field: field,
				}
			}
		}
	}
	return nil
}

// charge returns what one pod adds to the usage of a quota key, including the pod overhead.
func charge(spec *snapshot.PodSpec, key snapshot.QuotaKey) int64 {
	resource, field := chargedBy(key)
	if resource == snapshot.Pods {
		return 1
	}
	amount := podTotal(spec, resource).of(field)
	if resource == "" || field == Limit && ptr.Deref(amount, 0) == 0 {
		return 0
	}
	return ptr.Deref(cpu.Add(amount, amounts(spec.Overhead, resource).request), 0)
}

// checkHardLimits returns a refusal that lists each key of the quota that the plan would exceed, or nil.
func (r Rules) checkHardLimits(q *snapshot.Quota, plan Plan) *Refusal {
	refusal := &Refusal{By: Quota, Rule: Exceeded, Name: q.Name, Admitted: plan.Count}
	for _, budget := range q.Budgets {
		each := charge(plan.Next, budget.Key)
		increase, released := plan.peakIncrease(func(spec *snapshot.PodSpec) int64 {
			if !r.appliesTo(q, spec) {
				return 0
			}
			return charge(spec, budget.Key)
		})
		used := ptr.Deref(budget.Used, released)
		isCharged := each > 0 && plan.Count > 0 && (plan.Overlap != InPlace || increase > 0)
		if !isCharged || used+increase <= budget.Hard {
			continue
		}
		shortfall := Shortfall{Key: budget.Key, Hard: budget.Hard, Used: used, Each: each, Needed: used + increase}
		refusal.Shortfalls = append(refusal.Shortfalls, shortfall)
		refusal.Admitted = int32(min(max(budget.Hard-used+released, 0)/each, int64(refusal.Admitted)))
	}
	if len(refusal.Shortfalls) == 0 {
		return nil
	}
	return refusal
}

// WithGrowth returns a copy of the rules in which the quotas are charged for a change to a workload. The workload has
// the pods now, and would need those of today without the change and those of changed with it. Only the keys of which
// the change needs more are charged, and nothing is released.
func (r Rules) WithGrowth(now, today, changed Batch) Rules {
	others := r.Charged(now.Spec, -now.Count)
	before, after := others.Charged(today.Spec, today.Count), others.Charged(changed.Spec, changed.Count)
	for i, q := range after.Quotas {
		after.Quotas[i] = new(*q)
		after.Quotas[i].Budgets = slices.Clone(q.Budgets)
		for j, budget := range q.Budgets {
			used := r.Quotas[i].Budgets[j].Used
			if ptr.Deref(budget.Used, 0) <= max(ptr.Deref(before.Quotas[i].Budgets[j].Used, 0), ptr.Deref(used, 0)) {
				after.Quotas[i].Budgets[j].Used = used
			}
		}
	}
	return after
}
