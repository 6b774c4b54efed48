package admission

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// PolicyCanChange reports whether a larger or a smaller figure in the wall is all that it takes. A ratio is not: it is bound
// by the min and the max beside it.
func (r *Refusal) PolicyCanChange() bool {
	return !r.Reported && (r.Rule == Exceeded || r.By == LimitRange && (r.Rule == AboveMax || r.Rule == BelowMin))
}

// WithPolicyChanged returns the rules with the wall just far enough back for a movable refusal to end.
func (r Rules) WithPolicyChanged(refusal *Refusal) Rules {
	r.Quotas, r.LimitRanges = slices.Clone(r.Quotas), slices.Clone(r.LimitRanges)
	for i, q := range r.Quotas {
		if refusal.By == Quota && q.Name == refusal.Name {
			r.Quotas[i] = raised(*q, refusal.Shortfalls)
		}
	}
	for i, l := range r.LimitRanges {
		if refusal.By == LimitRange && l.Name == refusal.Name {
			r.LimitRanges[i] = widened(*l, refusal)
		}
	}
	return r
}

func raised(q snapshot.Quota, shortfalls []Shortfall) *snapshot.Quota {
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

func widened(l snapshot.LimitRange, refusal *Refusal) *snapshot.LimitRange {
	l.Items = slices.Clone(l.Items)
	for i := range l.Items {
		switch bounds := boundsOf(&l.Items[i], refusal.Resource); {
		case l.Items[i].Index != refusal.Item:
		case refusal.Rule == AboveMax:
			bounds.Max = &refusal.Amount
		default:
			bounds.Min = &refusal.Amount
		}
	}
	return &l
}

// ManagedByOf is what would undo a direct change to the refusal's wall, or nil.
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
