package snapshot

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// LookupScope selects the kinds of object in which a bare name is looked up.
type LookupScope int

// These are the scopes of a lookup.
const (
	// PodOwners covers pods, workloads and Services. The pod command uses it.
	PodOwners LookupScope = iota
	// AnyKind also covers HPAs and nodes. The root command uses it.
	AnyKind
)

// Lookup returns the objects that a bare name refers to: one object, or objects of one kind in several namespaces. An
// empty namespace means all namespaces. It returns an error if the name is unknown or ambiguous.
func (x *Index) Lookup(namespace, name string, among LookupScope) ([]Object, error) {
	in := Query{Namespace: namespace}
	named := func(o Object) bool { return o.Name == name && (in.covers(o.Namespace) || o.Kind == NodeKind.Kind) }
	candidates := x.candidates(among)
	found := slicex.Filter(candidates, named)
	found = slicex.Filter(found, func(o Object) bool { return !x.isCoveredByAnother(o, found) })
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
		return nil, nameNotFound(Key{namespace, name}, among, slicex.Filter(candidates, func(o Object) bool {
			return in.covers(o.Namespace) || o.Kind == NodeKind.Kind
		}))
	case slices.ContainsFunc(found, func(o Object) bool { return o.Kind != found[0].Kind }):
		return nil, ambiguousName(name, found, namespace == "")
	}
	return found, nil
}

func (x *Index) candidates(among LookupScope) []Object {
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

// knownWorkloads returns the snapshot's workloads, and also the workloads that are only known as owners of its pods.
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

// isCoveredByAnother reports whether the object can be dropped in favor of another object with the same name, whose
// view includes it. Examples are a pod and its owner, an HPA and its target, and a custom resource and the workload
// that its operator creates.
func (x *Index) isCoveredByAnother(o Object, sameName []Object) bool {
	return slices.ContainsFunc(sameName, func(other Object) bool {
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
		return x.manages(o.Ref, other) || x.holdsTemplateOf(o, other)
	})
}

// holdsTemplateOf reports whether o is the workloadRef from which an Argo Rollout takes its pod template.
func (x *Index) holdsTemplateOf(o, rollout Object) bool {
	w := x.Workload(rollout.ID())
	return w != nil && w.Kind == "Rollout" && w.TemplateFrom != nil && o.ID() == w.TemplateFrom.In(w.Namespace)
}

// manages reports whether the workload is managed by owner, such as an operator's custom resource.
func (x *Index) manages(owner Ref, workload Object) bool {
	w := x.Workload(workload.ID())
	return w != nil && w.ManagedBy != nil && w.ManagedBy.Source == owner.String()
}

// Targets returns the query targets that ask for exactly these objects.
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

// HasWorkloadType reports whether the typed word is the TYPE of any workload in the snapshot.
func (x *Index) HasWorkloadType(typed string) bool {
	return slices.ContainsFunc(x.knownWorkloads(), func(o Object) bool { return o.Named(typed) })
}

// ServiceKind is the built-in kind Service.
var ServiceKind = BuiltIn{"", "v1", "Service", "services", "svc"}

// Service is a Kubernetes Service. The snapshot keeps it only so that the user can select pods by its name.
type Service struct {
	Key
	// Selector is spec.selector in the syntax of "kubectl -l". It is empty if the Service has no selector.
	Selector string `json:"selector,omitempty"`
}

// PodSelector returns the Service's pod selector. It returns an error if the Service has no selector.
func (s Service) PodSelector() (labels.Selector, error) {
	selector, err := labels.Parse(s.Selector)
	if err != nil || selector.Empty() {
		return labels.Nothing(), fmt.Errorf("service %q has no selector; select its pods with -l", s.Name)
	}
	return selector, nil
}

// IsService reports whether the reference is to a core Service, and not to a custom kind of that name, as Knative has.
func (r Ref) IsService() bool { return r.Kind == ServiceKind.Kind && r.Group == "" }

func (x *Index) services() (objects []Object) {
	for _, s := range x.Services {
		objects = append(objects, Object{s.Namespace, Ref{Kind: ServiceKind.Kind, Name: s.Name}})
	}
	return unique(objects)
}
