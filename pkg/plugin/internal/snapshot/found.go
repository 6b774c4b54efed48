package snapshot

import (
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// Found holds the objects that a query selects.
type Found struct {
	Pods []*Pod
	// Groups holds the same pods as Pods, grouped by workload.
	Groups []Group
	// HPAsWithoutWorkload are the HPA manifests whose target workload is not in the input. It is set only if the query
	// has no names and no selectors.
	HPAsWithoutWorkload []*HPA
	// HPAs and Nodes are set, instead of the fields above, by a query for those kinds.
	HPAs  []*HPA
	Nodes []*Node
}

// Group is a workload together with those of its pods that the query selects, which may be none. A pod that has no
// owner is a group of its own.
type Group struct {
	Object
	Pods []*Pod
	// Named is true if the group was added for the object itself, usually because the user named it. It is false if the
	// group was formed from pods that a selector matched.
	Named bool
}

// GroupPods combines the groups that the user named with the selected pods, which it groups by their top owner.
func GroupPods(named []Group, selected []*Pod) (found Found) {
	inNamedGroup := map[*Pod]bool{}
	groupIndex := map[Object]int{}
	for _, group := range named {
		if _, repeated := groupIndex[group.Object]; repeated {
			continue
		}
		groupIndex[group.Object] = len(found.Groups)
		group.Named = true
		found.Groups = append(found.Groups, group)
		for _, pod := range group.Pods {
			inNamedGroup[pod] = true
		}
		found.Pods = append(found.Pods, group.Pods...)
	}
	for _, pod := range unique(slices.Clone(selected)) {
		if inNamedGroup[pod] {
			continue
		}
		object := Object{pod.Namespace, pod.TopOwner()}
		if _, exists := groupIndex[object]; !exists {
			groupIndex[object] = len(found.Groups)
			found.Groups = append(found.Groups, Group{Object: object})
		}
		group := &found.Groups[groupIndex[object]]
		group.Pods = append(group.Pods, pod)
		found.Pods = append(found.Pods, pod)
	}
	if len(named) > 0 {
		found.Pods = unique(found.Pods)
	}
	return found
}

// WithRefused adds a group for each workload that has no pods because the API server refuses to create them. It does so
// only for a query that asks for a whole namespace or cluster.
func (f Found) WithRefused(q Query, s *Snapshot) Found {
	if !q.IsWhole() {
		return f
	}
	for _, w := range s.Workloads {
		isJobOfCronJob := w.TemplateFrom != nil && w.Kind == "Job"
		if !q.covers(w.Namespace) || !w.LacksPods() || isJobOfCronJob {
			continue
		}
		listed := slices.ContainsFunc(f.Groups, func(g Group) bool { return g.ID() == w.ID() })
		if !listed && w.Kind != "ReplicaSet" && s.FailureToCreate(w) != "" {
			f.Groups = append(f.Groups, Group{Object: w.Object, Named: true})
		}
	}
	return f
}

// Scales reports whether the HPA's target is one of the named groups.
func (f Found) Scales(hpa *HPA) bool {
	return slices.ContainsFunc(f.Groups, func(g Group) bool { return g.Named && g.ID() == hpa.TargetID() })
}

// FindPods returns the pods that the query asks for. A NAME that no pod has is tried as the name of a workload or of a
// Service.
func (x *Index) FindPods(q Query) (Found, error) {
	pods, err := filter(q, x.Pods, func(p *Pod) (Key, Labels, fields.Set) {
		return p.Key, p.Labels, fields.Set{"spec.nodeName": p.Node, "status.phase": string(p.Phase)}
	})
	pods = slices.DeleteFunc(pods, x.isGone)
	if err != nil || len(q.Targets) == 0 {
		found := GroupPods(nil, pods).WithRefused(q, x.Snapshot)
		found.HPAsWithoutWorkload = slicex.Filter(x.HPAs, func(h *HPA) bool {
			return q.IsWhole() && q.covers(h.Namespace) && x.LacksWorkload(h)
		})
		return found, err
	}
	var named []Group
	var selected []*Pod
	for _, target := range q.Targets {
		objects, err := x.podOwners(q.InNamespaceOf(target), target, pods)
		if err != nil {
			return Found{}, err
		}
		for _, o := range objects {
			matched, err := x.podsOf(o, pods)
			if err != nil {
				return Found{}, err
			}
			if o.IsService() {
				selected = append(selected, matched...)
			} else {
				named = append(named, Group{Object: o, Pods: matched})
			}
		}
	}
	return GroupPods(named, selected), nil
}

// LacksWorkload reports whether the HPA is a manifest whose target workload is not in the files.
func (x *Index) LacksWorkload(h *HPA) bool {
	return x.Source == FileSource && h.Origin == Manifest && x.Workload(h.TargetID()) == nil
}

// isGone reports whether the pod no longer exists, and is only known from a usage sample that outlived it.
func (x *Index) isGone(pod *Pod) bool {
	if pod.From != FromUsage {
		return false
	}
	list := x.Covering(List{Of: ListedPods, Namespace: pod.Namespace})
	return x.Source == ClusterSource || list != nil && !list.Assumed
}

// podOwners returns the pods, workloads or Services that a target refers to.
func (x *Index) podOwners(q Query, target Target, pods []*Pod) (objects []Object, err error) {
	if target.Type == "" {
		hasName := func(p *Pod) bool { return p.Name == target.Name && q.covers(p.Namespace) }
		for _, pod := range slicex.Filter(pods, hasName) {
			objects = append(objects, pod.Object())
		}
		if len(objects) > 0 {
			return objects, nil
		}
		return x.Lookup(q.Namespace, target.Name, PodOwners)
	}
	var others []string
	for _, o := range slices.Concat(x.knownWorkloads(), x.services()) {
		switch {
		case !q.covers(o.Namespace) || !o.Named(target.Type):
		case o.Name == target.Name:
			objects = append(objects, o)
		default:
			others = append(others, o.Name)
		}
	}
	if len(objects) == 0 {
		return nil, NotFound(target.Type, Key{q.Namespace, target.Name}, others)
	}
	return objects, nil
}

func (x *Index) podsOf(o Object, pods []*Pod) ([]*Pod, error) {
	switch {
	case o.Kind == PodKind.Kind:
		return slicex.Filter(pods, func(p *Pod) bool { return p.Object() == o }), nil
	case o.IsService():
		i := slices.IndexFunc(x.Services, func(s Service) bool { return s.Key == Key{o.Namespace, o.Name} })
		selector, err := x.Services[i].PodSelector()
		isSelected := func(p *Pod) bool { return p.Namespace == o.Namespace && selector.Matches(labels.Set(p.Labels)) }
		return slicex.Filter(pods, isSelected), err
	}
	return slices.DeleteFunc(x.OwnPods(o.Namespace, o.Ref), x.isGone), nil
}

// Workloads returns the workloads that the pods belong to, or that the HPAs scale.
func (f Found) Workloads() []Object {
	return slices.Concat(
		slicex.Map(f.Groups, func(g Group) Object { return g.Object }),
		slicex.Map(f.HPAs, (*HPA).TargetObject),
	)
}
