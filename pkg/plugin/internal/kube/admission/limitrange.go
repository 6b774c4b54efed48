package admission

import (
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func (r Rules) outOfRange(spec *snapshot.PodSpec) *Refusal {
	for _, l := range r.LimitRanges {
		for _, item := range l.Items {
			if refusal := r.outOfItem(spec, item); refusal != nil {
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

// sincePartialTotals is the first Kubernetes 1.N in which a pod's total counts an amount that some containers lack.
const sincePartialTotals = 28

func (r Rules) boundedTotal(spec *snapshot.PodSpec, resource string) pair {
	if r.Minor >= sincePartialTotals {
		return total(spec, resource)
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
	return pair{peak(Request), peak(Limit)}
}

func (r Rules) outOfItem(spec *snapshot.PodSpec, item snapshot.LimitItem) *Refusal {
	for _, resource := range resources {
		judge := func(container string, p pair) *Refusal {
			refusal := outOfBounds(p, *boundsOf(&item, resource))
			if refusal != nil {
				refusal.Container, refusal.Resource = container, resource
			}
			return refusal
		}
		if item.OfPod {
			if refusal := judge("", r.boundedTotal(spec, resource)); refusal != nil {
				return refusal
			}
			continue
		}
		for _, c := range spec.Containers {
			if refusal := judge(c.Name, amounts(c.Resources, resource)); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

func outOfBounds(p pair, b snapshot.Bounds) *Refusal {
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
	// The server divides first, in floating point, which decides the cases on the boundary.
	if ratio := float64(*p.limit) / float64(*p.request) * 1000; ratio > float64(*b.Ratio) {
		return &Refusal{Rule: AboveRatio, Field: Limit, Amount: int64(math.Ceil(ratio)), Bound: *b.Ratio}
	}
	return nil
}
