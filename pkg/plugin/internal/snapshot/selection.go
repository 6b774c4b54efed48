package snapshot

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// Selection is the pods that a selector matches. Workloads with the same selector share one, so it is only read.
type Selection struct {
	Pods []*Pod

	selector labels.Selector
	// unclear are those that any workload may own, for all that they show.
	unclear []*Pod
}

// Selection is the pods that a workload's selector matches, whoever owns them: an HPA counts these.
// Where the selector is unknown, ownership stands in for it.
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
			s.Pods = slicex.Filter(x.mayMatch(namespace, selector), s.matches)
			s.unclear = slicex.Filter(s.Pods, func(pod *Pod) bool { return pod.From == FromUsage || lacksTemplateHash(pod) })
		}
		x.selections[key] = s
	}
	return x.selections[key]
}

func (s *Selection) matches(pod *Pod) bool { return s.selector.Matches(labels.Set(pod.Labels)) }

// Selected is the pods of Selection.
func (x *Index) Selected(namespace string, ref Ref) []*Pod { return x.Selection(namespace, ref).Pods }

// OwnPods is the first result of SplitByOwner. It spares a pass over the pods of all that share the selector.
func (x *Index) OwnPods(namespace string, ref Ref) []*Pod {
	const few = 100
	s := x.Selection(namespace, ref)
	candidates := s.Pods
	if s.selector != nil && len(candidates) > few {
		if owned := slicex.Filter(x.ownedBy(namespace, ref), s.matches); len(owned) > 0 {
			candidates = mergeSeries(owned, s.unclear, ComparePods)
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

// mayMatch narrows a namespace by the selector's rarest label, which keeps a whole cluster linear.
func (x *Index) mayMatch(namespace string, selector labels.Selector) []*Pod {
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

// SplitByOwner separates the selected pods that belong to the workload from those that only share its labels.
// A custom kind may own its pods through other objects, and a file may lack owners: then none is foreign.
func SplitByOwner(selected []*Pod, workload Ref) (own, foreign []*Pod) {
	ownsSome := slices.ContainsFunc(selected, func(pod *Pod) bool { return pod.OwnedBy(workload) })
	for _, pod := range selected {
		knowable := pod.From != FromUsage && (ownsSome || pod.Owner != nil && IsBuiltIn(workload))
		if knowable && !pod.OwnedBy(workload) && !ownerUnclear(pod, workload) {
			foreign = append(foreign, pod)
		} else {
			own = append(own, pod)
		}
	}
	return own, foreign
}

// lacksTemplateHash is true of a ReplicaSet's pod that lacks the label that leads to the ReplicaSet's owner.
func lacksTemplateHash(pod *Pod) bool {
	owner := pod.Workload()
	return owner != nil && owner.Kind == "ReplicaSet"
}

func ownerUnclear(pod *Pod, workload Ref) bool {
	return lacksTemplateHash(pod) && workload.Kind != "ReplicaSet" &&
		strings.HasPrefix(pod.Owner.Name, workload.Name+"-")
}
