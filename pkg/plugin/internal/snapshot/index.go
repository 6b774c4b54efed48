package snapshot

// Index answers look-ups in a snapshot that no longer changes. It is not safe for concurrent use.
type Index struct {
	*Snapshot
	nodes     map[string]*Node
	workloads map[objectKey]*Workload
	events    map[objectKey][]Event
	// vpas are under their targets, and under their own names.
	vpas        map[objectKey][]*VPA
	scalers     map[Key]*ScaledObject // by their HPAs
	inNamespace map[string][]*Pod
	byOwner     map[objectKey][]*Pod           // built on first use
	byLabel     map[labelKey]map[string][]*Pod // built for the label keys that selectors use
	ignores     map[Object]Ignores             // built on first use
	selections  map[labelKey]*Selection        // by selector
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
		scalers:     map[Key]*ScaledObject{},
		inNamespace: map[string][]*Pod{},
		byLabel:     map[labelKey]map[string][]*Pod{},
		selections:  map[labelKey]*Selection{},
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
	for _, scaler := range s.ScaledObjects {
		x.scalers[Key{scaler.Namespace, scaler.HPA}] = scaler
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

// ScalerOf returns the ScaledObject that makes the HPA, or nil.
func (x *Index) ScalerOf(hpa *HPA) *ScaledObject {
	if !hpa.ByKEDA() {
		return nil
	}
	return x.scalers[hpa.Key]
}
