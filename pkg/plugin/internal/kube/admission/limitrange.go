package admission

import (
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func (r Rules) checkLimitRanges(spec *snapshot.PodSpec) *Refusal {
	for _, l := range r.LimitRanges {
		for _, item := range l.Items {
			if refusal := r.checkLimitItem(spec, item); refusal != nil {
				refusal.By, refusal.Name, refusal.Item = LimitRange, l.Name, item.Index
				return refusal
			}
		}
	}
	return nil
}

func boundsOf(item *snapshot.LimitItem, resource string) *snapshot.Bounds {
	if resource == snapshot.CPU {
		return &item.CPU
	}
	return &item.Memory
}

// sincePartialTotals is the first Kubernetes 1.N in which a LimitRange sums a request or a limit over the app
// containers even if some of them do not set it.
const sincePartialTotals = 28

// limitRangeTotal returns the request and the limit that a LimitRange item of type Pod compares with its bounds.
func (r Rules) limitRangeTotal(spec *snapshot.PodSpec, resource string) requestLimit {
	if r.Minor >= sincePartialTotals {
		return podTotal(spec, resource)
	}
	peak := func(field Field) *int64 {
		partial := slices.ContainsFunc(spec.Containers, func(c snapshot.Container) bool {
			return c.Role == snapshot.App && amounts(c.Resources, resource).of(field) == nil
		})
		return cpu.Peak(spec, func(c *snapshot.Container) *int64 {
			if partial && c.Role == snapshot.App {
				return nil
			}
			return amounts(c.Resources, resource).of(field)
		})
	}
	return requestLimit{peak(Request), peak(Limit)}
}

func (r Rules) checkLimitItem(spec *snapshot.PodSpec, item snapshot.LimitItem) *Refusal {
	for _, resource := range resources {
		check := func(container string, p requestLimit) *Refusal {
			refusal := checkBounds(p, *boundsOf(&item, resource))
			if refusal != nil {
				refusal.Container, refusal.Resource = container, resource
			}
			return refusal
		}
		if item.OfPod {
			if refusal := check("", r.limitRangeTotal(spec, resource)); refusal != nil {
				return refusal
			}
			continue
		}
		for _, c := range spec.Containers {
			if refusal := check(c.Name, amounts(c.Resources, resource)); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

func checkBounds(p requestLimit, b snapshot.Bounds) *Refusal {
	switch {
	case b.Min != nil && p.request == nil, b.Ratio != nil && ptr.Deref(p.request, 0) == 0:
		return &Refusal{Rule: Unspecified, Field: Request}
	case b.Max != nil && p.limit == nil, b.Ratio != nil && ptr.Deref(p.limit, 0) == 0:
		return &Refusal{Rule: Unspecified, Field: Limit}
	}
	for _, field := range []Field{Limit, Request} {
		if amount := p.of(field); amount != nil && b.Max != nil && *amount > *b.Max {
			return &Refusal{Rule: AboveMax, Field: field, Amount: *amount, Bound: *b.Max}
		}
	}
	for _, field := range []Field{Request, Limit} {
		if amount := p.of(field); amount != nil && b.Min != nil && *amount < *b.Min {
			return &Refusal{Rule: BelowMin, Field: field, Amount: *amount, Bound: *b.Min}
		}
	}
	if b.Ratio == nil {
		return nil
	}
	// The API server divides first, in floating point. The same order is needed to agree with it on the boundary.
	ratio := float64(*p.limit) / float64(*p.request) * 1000
	if ratio > float64(*b.Ratio) {
		return &Refusal{Rule: AboveRatio, Field: Limit, Amount: int64(math.Ceil(ratio)), Bound: *b.Ratio}
	}
	return nil
}
