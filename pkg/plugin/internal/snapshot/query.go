package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// Query describes the objects that the user asked about.
type Query struct {
	// Namespace is empty for all namespaces.
	Namespace string
	Targets   []Target
	Labels    labels.Selector
	Fields    fields.Selector
}

// Target is one argument of a command: a NAME, or a TYPE/NAME that refers to a workload or a Service.
type Target struct {
	// Namespace, if set, is used instead of the query's namespace.
	Namespace  string
	Type, Name string
}

func (t Target) String() string { return strings.TrimPrefix(t.Type+"/"+t.Name, "/") }

// WithTargets returns a copy of the query that asks for these targets. A query for all namespaces is narrowed to the
// targets' namespace if they all have the same one.
func (q Query) WithTargets(targets []Target) Query {
	q.Targets = targets
	elsewhere := func(t Target) bool { return t.Namespace != targets[0].Namespace }
	if len(targets) > 0 && !slices.ContainsFunc(targets, elsewhere) {
		q.Namespace = cmp.Or(q.Namespace, targets[0].Namespace)
	}
	return q
}

// InNamespaceOf returns a copy of the query that is limited to the target's namespace, if the target has one.
func (q Query) InNamespaceOf(t Target) Query {
	q.Namespace = cmp.Or(t.Namespace, q.Namespace)
	return q
}

// IsWhole reports whether the query asks for a whole namespace or cluster, with no names and no selectors.
func (q Query) IsWhole() bool { return len(q.Targets) == 0 && q.Labels.Empty() && q.Fields.Empty() }

func (q Query) covers(namespace string) bool { return q.Namespace == "" || q.Namespace == namespace }

// filter returns the items that the query's namespace and selectors match.
func filter[T any](q Query, items []T, describe func(T) (Key, Labels, fields.Set)) ([]T, error) {
	var matched []T
	for _, item := range items {
		key, itemLabels, itemFields := describe(item)
		itemFields["metadata.name"], itemFields["metadata.namespace"] = key.Name, key.Namespace
		for _, requirement := range q.Fields.Requirements() {
			if !itemFields.Has(requirement.Field) {
				return nil, fmt.Errorf("--field-selector cannot use %q here", requirement.Field)
			}
		}
		if q.covers(key.Namespace) && q.Labels.Matches(labels.Set(itemLabels)) && q.Fields.Matches(itemFields) {
			matched = append(matched, item)
		}
	}
	return matched, nil
}

// FindHPAs returns the HPAs that the query asks for. A TYPE/NAME finds the HPAs that scale that workload. A NAME that
// no HPA has is tried as the name of a workload or of a KEDA ScaledObject.
func FindHPAs(all []*HPA, q Query) ([]*HPA, error) {
	hpas, err := filter(q, all, func(h *HPA) (Key, Labels, fields.Set) { return h.Key, h.Labels, fields.Set{} })
	if err != nil || len(q.Targets) == 0 {
		return hpas, err
	}
	var found []*HPA
	for _, target := range q.Targets {
		matching := func(matches func(*HPA) bool) []*HPA {
			scope := q.InNamespaceOf(target)
			return slicex.Filter(hpas, func(h *HPA) bool { return scope.covers(h.Namespace) && matches(h) })
		}
		matched := matching(func(h *HPA) bool { return target.Type == "" && h.Name == target.Name })
		if len(matched) == 0 {
			matched = matching(func(h *HPA) bool {
				isScaledObject := h.ByKEDA() && target.Type == "" && h.ManagedBy.Source == "ScaledObject "+target.Name
				isWorkload := h.Target.Name == target.Name && (target.Type == "" || h.Target.Named(target.Type))
				return isScaledObject || isWorkload
			})
		}
		if len(matched) == 0 {
			return nil, hpaNotFound(q.Namespace, target, hpas)
		}
		found = append(found, matched...)
	}
	return unique(found), nil
}

// unique removes the repeats from items, in place, and keeps the order.
func unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
