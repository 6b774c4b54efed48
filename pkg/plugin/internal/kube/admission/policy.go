package admission

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// PolicyCanChange reports whether raising or lowering one bound in the quota or the LimitRange would resolve the
// refusal. That is not so for maxLimitRequestRatio, which is itself constrained by the min and max of the same item.
func (r *Refusal) PolicyCanChange() bool {
	return !r.Reported && (r.Rule == Exceeded || r.By == LimitRange && (r.Rule == AboveMax || r.Rule == BelowMin))
}

// WithPolicyChanged returns a copy of the rules in which the quota or the LimitRange is relaxed just enough to resolve
// the refusal. PolicyCanChange must be true for the refusal.
func (r Rules) WithPolicyChanged(refusal *Refusal) Rules {
	r.Quotas, r.LimitRanges = slices.Clone(r.Quotas), slices.Clone(r.LimitRanges)
	for i, q := range r.Quotas {
		if refusal.By == Quota && q.Name == refusal.Name {
			r.Quotas[i] = raisedQuota(*q, refusal.Shortfalls)
		}
	}
	for i, l := range r.LimitRanges {
		if refusal.By == LimitRange && l.Name == refusal.Name {
			r.LimitRanges[i] = widenedLimitRange(*l, refusal)
		}
	}
	return r
}

func raisedQuota(q snapshot.Quota, shortfalls []Shortfall) *snapshot.Quota {
	q.Budgets = slices.Clone(q.Budgets)
	for i := range q.Budgets {
		for _, short := range shortfalls {
			if short.Key == q.Budgets[i].Key {
				q.Budgets[i].Hard = short.Needed
			}
		}
	}
	return &q
}

func widenedLimitRange(l snapshot.LimitRange, refusal *Refusal) *snapshot.LimitRange {
	l.Items = slices.Clone(l.Items)
	for i := range l.Items {
		bounds := boundsOf(&l.Items[i], refusal.Resource)
		switch {
		case l.Items[i].Index != refusal.Item:
		case refusal.Rule == AboveMax:
			bounds.Max = &refusal.Amount
		default:
			bounds.Min = &refusal.Amount
		}
	}
	return &l
}

// ManagedByOf returns the tool that manages the quota or the LimitRange behind a refusal, or nil.
func (r Rules) ManagedByOf(refusal *Refusal) *snapshot.ManagedBy {
	if q := r.quota(refusal.Name); q != nil && refusal.By == Quota {
		return q.ManagedBy
	}
	for _, l := range r.LimitRanges {
		if l.Name == refusal.Name && refusal.By == LimitRange {
			return l.ManagedBy
		}
	}
	return nil
}

func (r Rules) quota(name string) *snapshot.Quota {
	if i := slices.IndexFunc(r.Quotas, func(q *snapshot.Quota) bool { return q.Name == name }); i >= 0 {
		return r.Quotas[i]
	}
	return nil
}
