package snapshot

import (
	"slices"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// Found is the objects that a query selects. Groups has the same pods as Pods, by workload.
type Found struct {
	Pods   []*Pod
	Groups []Group
	// Strays are the HPAs of a whole input whose workloads it lacks.
	Strays []*HPA
	// HPAs and Nodes are set in place of the rest by a query for those kinds.
	HPAs  []*HPA
	Nodes []*Node
}

// Group is a workload with those of its pods that were asked for, which may be none, or a pod on its own.
type Group struct {
	Object
	Pods []*Pod
	// Named says that the user gave its name, and did not reach it by a selector.
	Named bool
}

// Gather joins the groups that were named with the pods that were selected, which it groups by their owners.
func Gather(named []Group, selected []*Pod) (found Found) {
	taken, place := map[*Pod]bool{}, map[kube.ObjectRef]int{}
	for _, group := range named {
		if _, repeated := place[group.ID()]; repeated {
			continue
		}
		place[group.ID()], group.Named = len(found.Groups), true
		found.Groups = append(found.Groups, group)
		for _, pod := range group.Pods {
			taken[pod] = true
		}
		found.Pods = append(found.Pods, group.Pods...)
	}
	for _, pod := range unique(slices.Clone(selected)) {
		if taken[pod] {
			continue
		}
		object := Object{pod.Namespace, pod.TopOwner()}
		if _, begun := place[object.ID()]; !begun {
			place[object.ID()] = len(found.Groups)
			found.Groups = append(found.Groups, Group{Object: object})
		}
		group := &found.Groups[place[object.ID()]]
		group.Pods, found.Pods = append(group.Pods, pod), append(found.Pods, pod)
	}
	if len(named) > 0 {
		found.Pods = unique(found.Pods)
	}
	return found
}

// WithRefused adds, to a whole namespace or cluster, the workloads that have no pods because theirs are refused.
func (f Found) WithRefused(q Query, s *Snapshot) Found {
	if !q.IsWhole() {
		return f
	}
	for _, w := range s.Workloads {
		if !q.covers(w.Namespace) || !w.LacksPods() || w.TemplateFrom != nil && w.Kind == "Job" {
			continue
		}
		listed := slices.ContainsFunc(f.Groups, func(g Group) bool { return g.ID() == w.ID() })
		if !listed && w.Kind != "ReplicaSet" && s.FailureToCreate(w) != "" {
			f.Groups = append(f.Groups, Group{Object: w.Object, Named: true})
		}
	}
	return f
}

// Scales reports whether the HPA's workload is one of the groups.
func (f Found) Scales(hpa *HPA) bool {
	return slices.ContainsFunc(f.Groups, func(g Group) bool { return g.Named && g.ID() == hpa.TargetID() })
}

// FindPods returns the pods that the query asks for. A NAME that no pod has may be a workload's or a Service's.
func (x *Index) FindPods(q Query) (Found, error) {
	pods, err := filter(q, x.Pods, func(p *Pod) (Key, Labels, fields.Set) {
		return p.Key, p.Labels, fields.Set{"spec.nodeName": p.Node, "status.phase": string(p.Phase)}
	})
	pods = slices.DeleteFunc(pods, x.isGone)
	if err != nil || len(q.Targets) == 0 {
		found := Gather(nil, pods).WithRefused(q, x.Snapshot)
		found.Strays = slicex.Filter(x.HPAs, func(h *HPA) bool { return q.IsWhole() && q.covers(h.Namespace) && x.IsStray(h) })
		return found, err
	}
	var named []Group
	var selected []*Pod
	for _, target := range q.Targets {
		objects, err := x.podOwners(q.For(target), target, pods)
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
	return Gather(named, selected), nil
}

// IsStray is true of an HPA's manifest whose workload the files lack.
func (x *Index) IsStray(h *HPA) bool {
	return x.Source == FileSource && h.Origin == Manifest && x.Workload(h.TargetID()) == nil
}

// isGone is true of a sample that outlived its pod.
func (x *Index) isGone(pod *Pod) bool {
	if pod.From != FromUsage {
		return false
	}
	list := x.Covering(List{Of: ListedPods, Namespace: pod.Namespace})
	return x.Source == ClusterSource || list != nil && !list.Assumed
}

// podOwners returns the pods, workloads or Services that a target means.
func (x *Index) podOwners(q Query, target Target, pods []*Pod) (objects []Object, err error) {
	if target.Type == "" {
		for _, pod := range slicex.Filter(pods, func(p *Pod) bool { return p.Name == target.Name && q.covers(p.Namespace) }) {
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
		selector, err := x.Services[i].Selects()
		behind := func(p *Pod) bool { return p.Namespace == o.Namespace && selector.Matches(labels.Set(p.Labels)) }
		return slicex.Filter(pods, behind), err
	}
	return slices.DeleteFunc(x.OwnPods(o.Namespace, o.Ref), x.isGone), nil
}

// Workloads returns those that the pods belong to, or that the HPAs scale.
func (f Found) Workloads() []Object {
	return slices.Concat(
		slicex.Map(f.Groups, func(g Group) Object { return g.Object }),
		slicex.Map(f.HPAs, (*HPA).TargetObject),
	)
}
