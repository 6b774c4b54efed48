package snapshot

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// Selection holds the pods that a selector matches. Workloads with the same selector share one Selection, so callers
// must not modify it.
type Selection struct {
	Pods []*Pod

	selector labels.Selector
	// unknownOwner holds the pods whose workload cannot be determined, and which may thus belong to any workload.
	unknownOwner []*Pod
}

// Selection returns the pods that a workload's selector matches, whoever owns them. These are the pods that an HPA
// selects. If the selector is unknown, it returns the pods that the workload owns.
func (x *Index) Selection(namespace string, ref Ref) *Selection {
	w := x.Workload(ref.In(namespace))
	if w == nil || w.Selector == "" {
		return &Selection{Pods: x.ownedBy(namespace, ref)}
	}
	key := labelKey{namespace, w.Selector}
	if x.selections[key] == nil {
		s := &Selection{}
		if selector, err := labels.Parse(w.Selector); err == nil {
			s.selector = selector
			s.Pods = slicex.Filter(x.candidatePods(namespace, selector), s.matches)
			s.unknownOwner = slicex.Filter(s.Pods, func(pod *Pod) bool {
				return pod.From == FromUsage || lacksTemplateHash(pod)
			})
		}
		x.selections[key] = s
	}
	return x.selections[key]
}

func (s *Selection) matches(pod *Pod) bool { return s.selector.Matches(labels.Set(pod.Labels)) }

// Selected returns the pods of the workload's Selection.
func (x *Index) Selected(namespace string, ref Ref) []*Pod { return x.Selection(namespace, ref).Pods }

// OwnPods returns the selected pods that belong to the workload, as SplitByOwner defines them. For a large selection it
// starts from the index by owner, to avoid a pass over the pods of every workload that has the same selector.
func (x *Index) OwnPods(namespace string, ref Ref) []*Pod {
	const smallSelection = 100
	s := x.Selection(namespace, ref)
	candidates := s.Pods
	if s.selector != nil && len(candidates) > smallSelection {
		if owned := slicex.Filter(x.ownedBy(namespace, ref), s.matches); len(owned) > 0 {
			candidates = mergeSeries(owned, s.unknownOwner, ComparePods)
		}
	}
	own, _ := SplitByOwner(candidates, ref)
	return own
}

func (x *Index) ownedBy(namespace string, ref Ref) []*Pod {
	candidates := x.inNamespace[namespace]
	if ref.Kind != "CronJob" {
		candidates = x.podsByOwner()[ref.In(namespace)]
	}
	return slicex.Filter(candidates, func(pod *Pod) bool { return pod.OwnedBy(ref) })
}

func (x *Index) podsByOwner() map[kube.ObjectRef][]*Pod {
	if x.byOwner == nil {
		x.byOwner = map[kube.ObjectRef][]*Pod{}
		for _, pod := range x.Pods {
			for _, owner := range slices.Compact([]*Ref{pod.Owner, pod.Workload()}) {
				if owner != nil {
					key := owner.In(pod.Namespace)
					x.byOwner[key] = append(x.byOwner[key], pod)
				}
			}
		}
	}
	return x.byOwner
}

var equalityOperators = []selection.Operator{selection.Equals, selection.DoubleEquals, selection.In}

// candidatePods returns a superset of the pods that the selector matches: the pods that meet its most selective
// equality requirement. That keeps the cost for a whole cluster linear in the number of pods.
func (x *Index) candidatePods(namespace string, selector labels.Selector) []*Pod {
	fewest := x.inNamespace[namespace]
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if !slices.Contains(equalityOperators, r.Operator()) {
			continue
		}
		values, byValue := r.ValuesUnsorted(), x.podsByLabel(labelKey{namespace, r.Key()})
		pods := byValue[values[0]]
		for _, value := range values[1:] {
			pods = mergeSeries(pods, byValue[value], ComparePods)
		}
		if len(pods) < len(fewest) {
			fewest = pods
		}
	}
	return fewest
}

func (x *Index) podsByLabel(key labelKey) map[string][]*Pod {
	if x.byLabel[key] == nil {
		byValue := map[string][]*Pod{}
		for _, pod := range x.inNamespace[key.namespace] {
			if value, ok := pod.Labels[key.key]; ok {
				byValue[value] = append(byValue[value], pod)
			}
		}
		x.byLabel[key] = byValue
	}
	return x.byLabel[key]
}

// SplitByOwner separates the selected pods that belong to the workload from those that only share its labels. A pod
// counts as the workload's own if its ownership cannot be determined, because a custom kind may own its pods through
// other objects, and a file may lack ownerReferences.
func SplitByOwner(selected []*Pod, workload Ref) (own, foreign []*Pod) {
	ownsSome := slices.ContainsFunc(selected, func(pod *Pod) bool { return pod.OwnedBy(workload) })
	for _, pod := range selected {
		knowable := pod.From != FromUsage && (ownsSome || pod.Owner != nil && IsBuiltIn(workload))
		if knowable && !pod.OwnedBy(workload) && !mayBeOwnedBy(pod, workload) {
			foreign = append(foreign, pod)
		} else {
			own = append(own, pod)
		}
	}
	return own, foreign
}

// lacksTemplateHash reports whether the pod belongs to a ReplicaSet but lacks the template hash label, which is needed
// to derive the ReplicaSet's owner.
func lacksTemplateHash(pod *Pod) bool {
	owner := pod.Workload()
	return owner != nil && owner.Kind == "ReplicaSet"
}

// mayBeOwnedBy reports whether the pod lacks the template hash label, but has a ReplicaSet that is named after the
// workload.
func mayBeOwnedBy(pod *Pod, workload Ref) bool {
	return lacksTemplateHash(pod) && workload.Kind != "ReplicaSet" &&
		strings.HasPrefix(pod.Owner.Name, workload.Name+"-")
}
