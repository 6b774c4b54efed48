package snapshot

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Index answers look-ups in a snapshot that no longer changes. It is not safe for concurrent use.
type Index struct {
	*Snapshot
	nodes     map[string]*Node
	workloads map[objectKey]*Workload
	events    map[objectKey][]Event
	// vpas are under their targets, and under their own names.
	vpas        map[objectKey][]*VPA
	inNamespace map[string][]*Pod
	byOwner     map[objectKey][]*Pod           // built on first use
	byLabel     map[labelKey]map[string][]*Pod // built for the label keys that selectors use
	ignores     map[Object]Ignores             // built on first use
}

// objectKey leaves out the group, so that "extensions" and "apps" Deployments are the same.
type objectKey struct{ namespace, kind, name string }

type labelKey struct{ namespace, key string }

// NewIndex indexes s.
func NewIndex(s *Snapshot) *Index {
	x := &Index{
		Snapshot:    s,
		nodes:       map[string]*Node{},
		workloads:   map[objectKey]*Workload{},
		events:      map[objectKey][]Event{},
		vpas:        map[objectKey][]*VPA{},
		inNamespace: map[string][]*Pod{},
		byLabel:     map[labelKey]map[string][]*Pod{},
	}
	for _, node := range s.Nodes {
		x.nodes[node.Name] = node
	}
	for _, w := range s.Workloads {
		x.workloads[objectKey{w.Namespace, w.Kind, w.Name}] = w
	}
	for _, vpa := range s.VPAs {
		for _, ref := range []Ref{vpa.Target, {Kind: VPAKind, Name: vpa.Name}} {
			key := objectKey{vpa.Namespace, ref.Kind, ref.Name}
			x.vpas[key] = append(x.vpas[key], vpa)
		}
	}
	for _, event := range s.Events {
		key := objectKey{event.Namespace, event.Object.Kind, event.Object.Name}
		x.events[key] = append(x.events[key], event)
	}
	for _, pod := range s.Pods {
		x.inNamespace[pod.Namespace] = append(x.inNamespace[pod.Namespace], pod)
	}
	return x
}

// Node returns the named node, or nil.
func (x *Index) Node(name string) *Node { return x.nodes[name] }

// PodsIn returns those of one namespace.
func (x *Index) PodsIn(namespace string) []*Pod { return x.inNamespace[namespace] }

// Workload returns the workload, or nil.
func (x *Index) Workload(namespace string, ref Ref) *Workload {
	return x.workloads[objectKey{namespace, ref.Kind, ref.Name}]
}

// TemplateHolder returns the workload in which the template of this one's pods is written, or nil.
func (x *Index) TemplateHolder(w *Workload) *Workload {
	if w != nil && w.TemplateFrom != nil {
		return x.Workload(w.Namespace, *w.TemplateFrom)
	}
	return w
}

// VPAKind asks VPAsOf for a VPA by its own name.
const VPAKind = "VerticalPodAutoscaler"

// VPAsOf returns the VPAs that target a workload.
func (x *Index) VPAsOf(namespace string, ref Ref) []*VPA {
	return x.vpas[objectKey{namespace, ref.Kind, ref.Name}]
}

// EventsOf returns the events about one object.
func (x *Index) EventsOf(kind string, key Key) []Event {
	return x.events[objectKey{key.Namespace, kind, key.Name}]
}

// Selected returns the pods that a workload's selector matches, whoever owns them: an HPA counts these.
// Where the selector is unknown, ownership stands in for it.
func (x *Index) Selected(namespace string, ref Ref) []*Pod {
	var candidates []*Pod
	matches := func(pod *Pod) bool { return pod.OwnedBy(ref) }
	if w := x.Workload(namespace, ref); w != nil && w.Selector != "" {
		selector, err := labels.Parse(w.Selector)
		if err != nil {
			return nil
		}
		candidates = x.mayMatch(namespace, selector)
		matches = func(pod *Pod) bool { return selector.Matches(labels.Set(pod.Labels)) }
	} else {
		candidates = x.mayBeOwnedBy(namespace, ref)
	}
	var pods []*Pod
	for _, pod := range candidates {
		if matches(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (x *Index) mayBeOwnedBy(namespace string, ref Ref) []*Pod {
	if ref.Kind == "CronJob" {
		return x.inNamespace[namespace]
	}
	if x.byOwner == nil {
		x.byOwner = map[objectKey][]*Pod{}
		for _, pod := range x.Pods {
			for _, owner := range slices.Compact([]*Ref{pod.Owner, pod.Workload()}) {
				if owner != nil {
					key := objectKey{pod.Namespace, owner.Kind, owner.Name}
					x.byOwner[key] = append(x.byOwner[key], pod)
				}
			}
		}
	}
	return x.byOwner[objectKey{namespace, ref.Kind, ref.Name}]
}

var equalityOperators = []selection.Operator{selection.Equals, selection.DoubleEquals, selection.In}

// mayMatch narrows a namespace by the selector's rarest label, which keeps a whole cluster linear.
func (x *Index) mayMatch(namespace string, selector labels.Selector) []*Pod {
	fewest := x.inNamespace[namespace]
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		values := r.ValuesUnsorted()
		if len(values) != 1 || !slices.Contains(equalityOperators, r.Operator()) {
			continue
		}
		key := labelKey{namespace, r.Key()}
		if x.byLabel[key] == nil {
			byValue := map[string][]*Pod{}
			for _, pod := range x.inNamespace[namespace] {
				if value, ok := pod.Labels[r.Key()]; ok {
					byValue[value] = append(byValue[value], pod)
				}
			}
			x.byLabel[key] = byValue
		}
		if pods := x.byLabel[key][values[0]]; len(pods) < len(fewest) {
			fewest = pods
		}
	}
	return fewest
}

// SplitByOwner separates the selected pods that belong to the workload from those that only share its labels.
// A custom kind may own its pods through other objects, and a file may lack owners: then none is foreign.
func SplitByOwner(selected []*Pod, workload Ref) (own, foreign []*Pod) {
	ownsSome := slices.ContainsFunc(selected, func(pod *Pod) bool { return pod.OwnedBy(workload) })
	for _, pod := range selected {
		knowable := pod.Origin != FromUsage && (ownsSome || pod.Owner != nil && IsBuiltIn(workload))
		if knowable && !pod.OwnedBy(workload) && !ownerUnclear(pod, workload) {
			foreign = append(foreign, pod)
		} else {
			own = append(own, pod)
		}
	}
	return own, foreign
}

// ownerUnclear is true of a ReplicaSet's pod that lacks the label that leads to the ReplicaSet's owner.
func ownerUnclear(pod *Pod, workload Ref) bool {
	owner := pod.Workload()
	return owner != nil && owner.Kind == "ReplicaSet" && workload.Kind != "ReplicaSet" &&
		strings.HasPrefix(owner.Name, workload.Name+"-")
}
