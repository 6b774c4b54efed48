package snapshot

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"

// Index provides fast lookups in a snapshot, which must not change afterwards. It is not safe for concurrent use.
type Index struct {
	*Snapshot
	nodes     map[string]*Node
	workloads map[kube.ObjectRef]*Workload
	events    map[kube.ObjectRef][]Event
	// vpas holds each VPA twice: under its target, and under its own name.
	vpas map[kube.ObjectRef][]*VPA
	// scaledObjects holds each ScaledObject under the key of its HPA.
	scaledObjects map[Key]*ScaledObject
	inNamespace   map[string][]*Pod
	// byOwner and ignores are built on first use.
	byOwner map[kube.ObjectRef][]*Pod
	ignores map[kube.ObjectRef]Ignores
	// byLabel maps a label's values to pods. It is filled only for the label keys that selectors use.
	byLabel map[labelKey]map[string][]*Pod
	// selections caches the pods of each selector. The key's second part is the whole selector.
	selections map[labelKey]*Selection
}

type labelKey struct{ namespace, key string }

// NewIndex returns an index of s.
func NewIndex(s *Snapshot) *Index {
	x := &Index{
		Snapshot:      s,
		nodes:         map[string]*Node{},
		workloads:     map[kube.ObjectRef]*Workload{},
		events:        map[kube.ObjectRef][]Event{},
		vpas:          map[kube.ObjectRef][]*VPA{},
		scaledObjects: map[Key]*ScaledObject{},
		inNamespace:   map[string][]*Pod{},
		byLabel:       map[labelKey]map[string][]*Pod{},
		selections:    map[labelKey]*Selection{},
	}
	for _, node := range s.Nodes {
		x.nodes[node.Name] = node
	}
	for _, w := range s.Workloads {
		x.workloads[w.ID()] = w
	}
	for _, vpa := range s.VPAs {
		for _, ref := range []Ref{vpa.Target, {Kind: VPAKind, Name: vpa.Name}} {
			key := ref.In(vpa.Namespace)
			x.vpas[key] = append(x.vpas[key], vpa)
		}
	}
	for _, scaler := range s.ScaledObjects {
		x.scaledObjects[Key{scaler.Namespace, scaler.HPA}] = scaler
	}
	for _, event := range s.Events {
		key := event.Object.In(event.Namespace)
		x.events[key] = append(x.events[key], event)
	}
	for _, pod := range s.Pods {
		x.inNamespace[pod.Namespace] = append(x.inNamespace[pod.Namespace], pod)
	}
	return x
}

// Node returns the named node, or nil.
func (x *Index) Node(name string) *Node { return x.nodes[name] }

// PodsIn returns the pods in one namespace.
func (x *Index) PodsIn(namespace string) []*Pod { return x.inNamespace[namespace] }

// Workload returns the workload, or nil.
func (x *Index) Workload(id kube.ObjectRef) *Workload { return x.workloads[id] }

// TemplateOwner returns the workload that defines w's pod template, which is usually w itself. It returns nil if w is
// nil, or if the snapshot lacks that workload.
func (x *Index) TemplateOwner(w *Workload) *Workload {
	if w != nil && w.TemplateFrom != nil {
		return x.Workload(w.TemplateFrom.In(w.Namespace))
	}
	return w
}

// VPAKind is the kind of a VPA. Pass VPAsOf a reference of this kind to find a VPA by its own name.
const VPAKind = "VerticalPodAutoscaler"

// VPAsOf returns the VPAs that target a workload.
func (x *Index) VPAsOf(id kube.ObjectRef) []*VPA { return x.vpas[id] }

// EventsOf returns the events about one object.
func (x *Index) EventsOf(id kube.ObjectRef) []Event { return x.events[id] }

// ScaledObjectOf returns the KEDA ScaledObject that manages the HPA, or nil.
func (x *Index) ScaledObjectOf(hpa *HPA) *ScaledObject {
	if !hpa.ByKEDA() {
		return nil
	}
	return x.scaledObjects[hpa.Key]
}
