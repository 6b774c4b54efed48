package snapshot

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// Query is what the user asked about.
type Query struct {
	// Namespace is empty for all of them.
	Namespace string
	Targets   []Target
	Labels    labels.Selector
	Fields    fields.Selector
}

// Target is a NAME, or with Type a TYPE/NAME that means a workload.
type Target struct {
	Type, Name string
}

// Everything is the query for all objects.
func Everything() Query {
	return Query{Labels: labels.Everything(), Fields: fields.Everything()}
}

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

// FindPods returns the pods that the query asks for.
func (x *Index) FindPods(q Query) ([]*Pod, error) {
	pods, err := filter(q, x.Pods, func(p *Pod) (Key, Labels, fields.Set) {
		return p.Key, p.Labels, fields.Set{"spec.nodeName": p.Node, "status.phase": string(p.Phase)}
	})
	pods = slices.DeleteFunc(pods, x.isGone)
	if err != nil || len(q.Targets) == 0 {
		return pods, err
	}
	var found []*Pod
	for _, target := range q.Targets {
		matched, err := x.findTargetPods(q, target, pods)
		if err != nil {
			return nil, err
		}
		found = append(found, matched...)
	}
	return unique(found), nil
}

// isGone is true of a sample that outlived its pod.
func (x *Index) isGone(pod *Pod) bool {
	if pod.Origin != FromUsage {
		return false
	}
	list := x.Covering(List{Of: ListedPods, Namespace: pod.Namespace})
	return x.ServerVersion != "" || list != nil && !list.Assumed
}

func (x *Index) findTargetPods(q Query, target Target, pods []*Pod) ([]*Pod, error) {
	if target.Type == "" {
		named := slices.DeleteFunc(slices.Clone(pods), func(p *Pod) bool { return p.Name != target.Name })
		if len(named) == 0 {
			return nil, PodNotFound(q.Namespace, target.Name, pods)
		}
		return named, nil
	}
	var matched []*Pod
	var others []string
	exists := false
	for _, w := range x.knownWorkloads() {
		switch {
		case !q.covers(w.Namespace) || !w.Named(target.Type):
		case w.Name == target.Name:
			own, _ := SplitByOwner(x.Selected(w.Namespace, w.Ref), w.Ref)
			matched, exists = append(matched, own...), true
		default:
			others = append(others, w.Name)
		}
	}
	if !exists {
		return nil, NotFound(target.Type, Key{q.Namespace, target.Name}, others)
	}
	return slices.DeleteFunc(matched, x.isGone), nil
}

// knownWorkloads adds the workloads that only their pods tell of.
func (x *Index) knownWorkloads() []*Workload {
	known := slices.Clone(x.Workloads)
	seen := map[objectKey]bool{}
	for _, pod := range x.Pods {
		for _, ref := range []*Ref{pod.Owner, pod.Workload()} {
			if ref == nil || x.Workload(pod.Namespace, *ref) != nil {
				continue
			}
			if key := (objectKey{pod.Namespace, ref.Kind, ref.Name}); !seen[key] {
				seen[key] = true
				known = append(known, &Workload{Namespace: pod.Namespace, Ref: *ref})
			}
		}
	}
	return known
}

// FindHPAs returns the HPAs that the query asks for. TYPE/NAME finds those that scale the workload.
func FindHPAs(all []*HPA, q Query) ([]*HPA, error) {
	hpas, err := filter(q, all, func(h *HPA) (Key, Labels, fields.Set) { return h.Key, h.Labels, fields.Set{} })
	if err != nil || len(q.Targets) == 0 {
		return hpas, err
	}
	var found []*HPA
	for _, target := range q.Targets {
		matched := slices.DeleteFunc(slices.Clone(hpas), func(h *HPA) bool {
			if target.Type == "" {
				return h.Name != target.Name
			}
			return h.Target.Name != target.Name || !h.Target.Named(target.Type)
		})
		if len(matched) == 0 {
			return nil, hpaNotFound(q.Namespace, target, hpas)
		}
		found = append(found, matched...)
	}
	return unique(found), nil
}

func unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
