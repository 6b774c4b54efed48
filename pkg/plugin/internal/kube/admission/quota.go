package admission

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// overQuota returns the quota that admits the fewest pods.
func (r Rules) overQuota(plan Plan) (tightest *Refusal) {
	for _, q := range r.Quotas {
		if !r.covers(q, plan.Next) {
			continue
		}
		if refusal := unspecified(q, plan.Next); refusal != nil {
			return refusal
		}
		if refusal := r.exceeded(q, plan); refusal != nil && (tightest == nil || refusal.Admitted < tightest.Admitted) {
			tightest = refusal
		}
	}
	return tightest
}

// Charged returns the rules with that many more pods counted by the quotas, or fewer if the count is negative.
func (r Rules) Charged(spec *snapshot.PodSpec, count int32) Rules {
	r.Quotas = slices.Clone(r.Quotas)
	for i, q := range r.Quotas {
		if !r.covers(q, spec) {
			continue
		}
		r.Quotas[i] = new(*q)
		r.Quotas[i].Budgets = slices.Clone(q.Budgets)
		for j, budget := range q.Budgets {
			r.Quotas[i].Budgets[j].Used = new(ptr.Deref(budget.Used, 0) + times(count, charge(spec, budget.Key)))
		}
	}
	return r
}

// OtherKeys are those that the pod may be charged too, and that Admit cannot judge.
func (r Rules) OtherKeys(spec *snapshot.PodSpec) (keys []string) {
	for _, q := range r.Quotas {
		if r.covers(q, spec) {
			keys = append(keys, q.OtherKeys...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (r Rules) covers(q *snapshot.Quota, spec *snapshot.PodSpec) bool {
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

// unspecified finds a container without an amount that the quota counts. Pod-level resources excuse them all.
func unspecified(q *snapshot.Quota, spec *snapshot.PodSpec) *Refusal {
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

func charge(spec *snapshot.PodSpec, key snapshot.QuotaKey) int64 {
	resource, field := chargedBy(key)
	if resource == snapshot.Pods {
		return 1
	}
	amount := total(spec, resource).of(field)
	if resource == "" || field == Limit && ptr.Deref(amount, 0) == 0 {
		return 0
	}
	return ptr.Deref(cpu.Add(amount, amounts(spec.Overhead, resource).request), 0)
}

func (r Rules) exceeded(q *snapshot.Quota, plan Plan) *Refusal {
	refusal := &Refusal{By: Quota, Rule: Exceeded, Name: q.Name, Admitted: plan.Count}
	for _, budget := range q.Budgets {
		each := charge(plan.Next, budget.Key)
		growth, held := plan.growth(func(spec *snapshot.PodSpec) int64 {
			if !r.covers(q, spec) {
				return 0
			}
			return charge(spec, budget.Key)
		})
		used := ptr.Deref(budget.Used, held)
		pays := each > 0 && plan.Count > 0 && (plan.Overlap != InPlace || growth > 0)
		if !pays || used+growth <= budget.Hard {
			continue
		}
		refusal.Shortfalls = append(refusal.Shortfalls, Shortfall{budget.Key, budget.Hard, used, each, used + growth})
		refusal.Admitted = int32(min(max(budget.Hard-used+held, 0)/each, int64(refusal.Admitted)))
	}
	if len(refusal.Shortfalls) == 0 {
		return nil
	}
	return refusal
}
