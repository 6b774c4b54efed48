package snapshot

import (
	"cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// The types in this file are the forms in which a saved file refers to objects. To compare objects, use the
// kube.ObjectRef that their ID methods return.

// Key is the namespace and the name of an object whose kind is known.
type Key struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (k Key) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// Compare orders keys by namespace, and then by name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

// ComparePods orders pods by their keys.
func ComparePods(a, b *Pod) int { return a.Compare(b.Key) }

// Ref is a reference to another object in the same namespace, such as an owner or an HPA's scaleTargetRef.
type Ref struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + r.Name }

// In returns the ID of the object that the reference points at in the given namespace.
func (r Ref) In(namespace string) kube.ObjectRef {
	return kube.ObjectRef{Kind: r.Kind, Namespace: namespace, Name: r.Name}
}

// Object is a reference with its namespace. It keeps the API group, which a request or a kubectl command needs.
type Object struct {
	Namespace string `json:"namespace,omitempty"`
	Ref
}

// ID returns the object's kind, namespace and name as a comparable value.
func (o Object) ID() kube.ObjectRef { return o.In(o.Namespace) }

// Object returns the pod's reference with its namespace.
func (p *Pod) Object() Object { return Object{p.Namespace, Ref{Kind: PodKind.Kind, Name: p.Name}} }

// ID returns the pod's kind, namespace and name as a comparable value.
func (p *Pod) ID() kube.ObjectRef { return p.Object().ID() }

// Object returns the HPA's reference with its namespace.
func (h *HPA) Object() Object { return Object{h.Namespace, Ref{Kind: HPAKind.Kind, Name: h.Name}} }

// ID returns the HPA's kind, namespace and name as a comparable value.
func (h *HPA) ID() kube.ObjectRef { return h.Object().ID() }

// TargetObject returns the HPA's scaleTargetRef with its namespace.
func (h *HPA) TargetObject() Object { return Object{h.Namespace, h.Target} }

// TargetID returns the ID of the workload that the HPA scales.
func (h *HPA) TargetID() kube.ObjectRef { return h.Target.In(h.Namespace) }

// ID returns the node's kind and name as a comparable value.
func (n *Node) ID() kube.ObjectRef { return kube.ObjectRef{Kind: NodeKind.Kind, Name: n.Name} }

// Unnamed is the placeholder for a name that pasted text does not include. It is not a valid name for a real object.
const Unnamed = "(unnamed)"
