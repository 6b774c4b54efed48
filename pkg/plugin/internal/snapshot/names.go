package snapshot

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"

// The types in this file are the names that a saved file has. To compare objects, use the kube.ObjectRef that their
// ID methods return.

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

// Ref is a reference to another object in the same namespace, such as an owner or an HPA's scaleTargetRef.
type Ref struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + r.Name }

// In identifies the object that the reference means in a namespace.
func (r Ref) In(namespace string) kube.ObjectRef {
	return kube.ObjectRef{Kind: r.Kind, Namespace: namespace, Name: r.Name}
}

// Object is a reference with its namespace. It keeps the API group, which a request or a kubectl command needs.
type Object struct {
	Namespace string `json:"namespace,omitempty"`
	Ref
}

// ID identifies the object.
func (o Object) ID() kube.ObjectRef { return o.In(o.Namespace) }

// Object returns the pod's reference with its namespace.
func (p *Pod) Object() Object { return Object{p.Namespace, Ref{Kind: PodKind.Kind, Name: p.Name}} }

// ID identifies the pod.
func (p *Pod) ID() kube.ObjectRef { return p.Object().ID() }

// Object returns the HPA's reference with its namespace.
func (h *HPA) Object() Object { return Object{h.Namespace, Ref{Kind: HPAKind.Kind, Name: h.Name}} }

// ID identifies the HPA.
func (h *HPA) ID() kube.ObjectRef { return h.Object().ID() }

// TargetObject returns the HPA's scaleTargetRef with its namespace.
func (h *HPA) TargetObject() Object { return Object{h.Namespace, h.Target} }

// TargetID identifies the workload that the HPA scales.
func (h *HPA) TargetID() kube.ObjectRef { return h.Target.In(h.Namespace) }

// ID identifies the node.
func (n *Node) ID() kube.ObjectRef { return kube.ObjectRef{Kind: NodeKind.Kind, Name: n.Name} }

// Unnamed stands for a name that pasted text does not give. No object can have it.
const Unnamed = "(unnamed)"
