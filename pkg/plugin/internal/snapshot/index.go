package snapshot

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"

// Index answers look-ups in a snapshot that no longer changes. It is not safe for concurrent use.
type Index struct {
	*Snapshot
	nodes     map[string]*Node
	workloads map[kube.ObjectRef]*Workload
	events    map[kube.ObjectRef][]Event
	// vpas are under their targets, and under their own names.
	vpas        map[kube.ObjectRef][]*VPA
	scalers     map[Key]*ScaledObject // by their HPAs
	inNamespace map[string][]*Pod
	byOwner     map[kube.ObjectRef][]*Pod      // built on first use
	byLabel     map[labelKey]map[string][]*Pod // built for the label keys that selectors use
	ignores     map[kube.ObjectRef]Ignores     // built on first use
	selections  map[labelKey]*Selection        // by selector
}

type labelKey struct{ namespace, key string }

// NewIndex indexes s.
func NewIndex(s *Snapshot) *Index {
	x := &Index{
		Snapshot:    s,
		nodes:       map[string]*Node{},
		workloads:   map[kube.ObjectRef]*Workload{},
		events:      map[kube.ObjectRef][]Event{},
		vpas:        map[kube.ObjectRef][]*VPA{},
		scalers:     map[Key]*ScaledObject{},
		inNamespace: map[string][]*Pod{},
		byLabel:     map[labelKey]map[string][]*Pod{},
		selections:  map[labelKey]*Selection{},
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
		x.scalers[Key{scaler.Namespace, scaler.HPA}] = scaler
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

// PodsIn returns those of one namespace.
func (x *Index) PodsIn(namespace string) []*Pod { return x.inNamespace[namespace] }

// Workload returns the workload, or nil.
func (x *Index) Workload(id kube.ObjectRef) *Workload { return x.workloads[id] }

// TemplateOwner returns the workload in which the template of this one's pods is written, or nil.
func (x *Index) TemplateOwner(w *Workload) *Workload {
	if w != nil && w.TemplateFrom != nil {
		return x.Workload(w.TemplateFrom.In(w.Namespace))
	}
	return w
}

// VPAKind asks VPAsOf for a VPA by its own name.
const VPAKind = "VerticalPodAutoscaler"

// VPAsOf returns the VPAs that target a workload.
func (x *Index) VPAsOf(id kube.ObjectRef) []*VPA { return x.vpas[id] }

// EventsOf returns the events about one object.
func (x *Index) EventsOf(id kube.ObjectRef) []Event { return x.events[id] }

// ScaledObjectOf returns the ScaledObject that makes the HPA, or nil.
func (x *Index) ScaledObjectOf(hpa *HPA) *ScaledObject {
	if !hpa.ByKEDA() {
		return nil
	}
	return x.scalers[hpa.Key]
}
