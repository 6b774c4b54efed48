package snapshot

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// Among is the kinds in which a bare name is looked for.
type Among int

// The pod command takes only what leads to pods. With no command, a name may be an HPA's or a node's too.
const (
	PodOwners Among = iota
	AnyKind
)

// Lookup returns what a bare name means: one thing, or things of one kind in several namespaces.
// An empty namespace is all of them.
func (x *Index) Lookup(namespace, name string, among Among) ([]Object, error) {
	in := Query{Namespace: namespace}
	named := func(o Object) bool { return o.Name == name && (in.covers(o.Namespace) || o.Kind == NodeKind.Kind) }
	candidates := x.candidates(among)
	found := slicex.Filter(candidates, named)
	found = slicex.Filter(found, func(o Object) bool { return !x.leadsToOneOf(o, found) })
	for i, o := range found {
		if successor := x.Successor(x.Workload(o.ID())); successor != nil {
			found[i].Ref = *successor
		}
	}
	found = unique(found)
	if len(found) == 0 {
		found = slicex.Filter(x.services(), named)
	}
	switch {
	case len(found) == 0:
		return nil, nothingNamed(Key{namespace, name}, among, slicex.Filter(candidates, func(o Object) bool {
			return in.covers(o.Namespace) || o.Kind == NodeKind.Kind
		}))
	case slices.ContainsFunc(found, func(o Object) bool { return o.Kind != found[0].Kind }):
		return nil, ambiguous(name, found, namespace == "")
	}
	return found, nil
}

func (x *Index) candidates(among Among) []Object {
	objects := x.knownWorkloads()
	for _, pod := range x.Pods {
		if pod.From != FromTemplate && !x.isGone(pod) {
			objects = append(objects, pod.Object())
		}
	}
	if among == PodOwners {
		return objects
	}
	for _, hpa := range x.HPAs {
		objects = append(objects, hpa.Object())
	}
	for _, node := range x.Nodes {
		objects = append(objects, Object{Ref: Ref{Kind: NodeKind.Kind, Name: node.Name}})
	}
	return objects
}

// knownWorkloads adds the workloads that only their pods tell of.
func (x *Index) knownWorkloads() (known []Object) {
	seen := map[kube.ObjectRef]bool{}
	add := func(namespace string, ref *Ref) {
		if ref != nil && !seen[ref.In(namespace)] {
			seen[ref.In(namespace)] = true
			known = append(known, Object{namespace, *ref})
		}
	}
	for _, w := range x.Workloads {
		add(w.Namespace, &w.Ref)
	}
	for _, pod := range slicex.Filter(x.Pods, func(p *Pod) bool { return !p.Static }) {
		for _, ref := range []*Ref{pod.Owner, pod.Workload(), pod.CronJob()} {
			add(pod.Namespace, ref)
		}
	}
	return known
}

// leadsToOneOf reports whether the object is only a part of a namesake, or its operator's, whose view includes it.
func (x *Index) leadsToOneOf(o Object, namesakes []Object) bool {
	return slices.ContainsFunc(namesakes, func(other Object) bool {
		if other == o || other.Namespace != o.Namespace {
			return false
		}
		switch o.Kind {
		case PodKind.Kind:
			return slices.ContainsFunc(x.Pods, func(p *Pod) bool { return p.Object() == o && p.OwnedBy(other.Ref) })
		case HPAKind.Kind:
			return slices.ContainsFunc(x.HPAs, func(h *HPA) bool {
				return h.Key == Key{o.Namespace, o.Name} &&
					(other.ID() == h.TargetID() || x.manages(h.Target, other))
			})
		}
		return x.manages(o.Ref, other) || x.lendsTemplate(o, other)
	})
}

func (x *Index) lendsTemplate(lender, rollout Object) bool {
	w := x.Workload(rollout.ID())
	return w != nil && w.Kind == "Rollout" && w.TemplateFrom != nil && lender.ID() == w.TemplateFrom.In(w.Namespace)
}

func (x *Index) manages(owner Ref, workload Object) bool {
	w := x.Workload(workload.ID())
	return w != nil && w.ManagedBy != nil && w.ManagedBy.Source == owner.String()
}

// Targets are the way to ask a command for just these objects.
func Targets(objects []Object) (targets []Target) {
	for _, o := range objects {
		target := Target{Namespace: o.Namespace, Name: o.Name}
		if !slices.Contains([]string{PodKind.Kind, HPAKind.Kind, NodeKind.Kind}, o.Kind) {
			target.Type, _, _ = strings.Cut(o.TypeName(), "/")
		}
		targets = append(targets, target)
	}
	return targets
}

// Serves reports whether the word is the TYPE of some workload.
func (x *Index) Serves(typed string) bool {
	return slices.ContainsFunc(x.knownWorkloads(), func(o Object) bool { return o.Named(typed) })
}
