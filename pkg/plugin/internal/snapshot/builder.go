package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/redact"
)

// Builder assembles a snapshot from facts that may arrive in any order, and more than once. It is safe for concurrent
// use.
type Builder struct {
	mu        sync.Mutex
	snapshot  *Snapshot
	pods      map[Key]*Pod
	nodes     map[string]*Node
	workloads map[kube.ObjectRef]*Workload
	hpas      map[Key]*HPA
	// unsortedPods and unsortedNodes mark the objects that have received samples since they were last sorted.
	unsortedPods  map[Key]bool
	unsortedNodes map[string]bool
}

// NewBuilder returns a builder with an empty snapshot.
func NewBuilder(source Source) *Builder {
	s := New()
	s.Source = source
	return &Builder{
		snapshot:  s,
		pods:      map[Key]*Pod{},
		nodes:     map[string]*Node{},
		workloads: map[kube.ObjectRef]*Workload{},
		hpas:      map[Key]*HPA{},

		unsortedPods:  map[Key]bool{},
		unsortedNodes: map[string]bool{},
	}
}

// Update calls change while it holds the lock. Use it for the parts of the snapshot that have no Add method.
func (b *Builder) Update(change func(*Snapshot)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(b.snapshot)
}

// AddPod adds a pod, or merges its usage samples into the known pod of the same name. It returns the Pod that the
// builder keeps for that name. The first Pod with a spec is never replaced, so the caller may go on reading it.
func (b *Builder) AddPod(pod *Pod) *Pod {
	b.mu.Lock()
	defer b.mu.Unlock()
	kept := b.pods[pod.Key]
	if kept == nil || kept.From == FromUsage && pod.From != FromUsage {
		kept, pod = pod, kept
		b.pods[kept.Key] = kept
	}
	if pod != nil && pod != kept && len(pod.Usage) > 0 {
		kept.Usage = append(kept.Usage, pod.Usage...)
		if len(kept.Usage) > 1 {
			b.unsortedPods[kept.Key] = true
		}
	}
	return kept
}

// AddNode adds a node, and merges into it what is already known about the node of that name.
func (b *Builder) AddNode(node *Node) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if known := b.nodes[node.Name]; known != nil {
		node.mergeAllButUsage(known)
		node.Usage = append(known.Usage, node.Usage...)
		b.unsortedNodes[node.Name] = true
	}
	b.nodes[node.Name] = node
}

// AddWorkload adds a workload, and replaces any workload with the same kind, namespace and name.
func (b *Builder) AddWorkload(w *Workload) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.workloads[w.ID()] = w
}

// AddHPA adds an HPA, and replaces any HPA with the same namespace and name.
func (b *Builder) AddHPA(hpa *HPA) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hpas[hpa.Key] = hpa
}

// AddHPAUnlessKnown adds an HPA, unless there already is one with the same namespace and name.
func (b *Builder) AddHPAUnlessKnown(hpa *HPA) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hpas[hpa.Key] = cmp.Or(b.hpas[hpa.Key], hpa)
}

// AddService adds a Service, and replaces any Service with the same namespace and name.
func (b *Builder) AddService(service Service) {
	b.Update(func(s *Snapshot) {
		i, known := slices.BinarySearchFunc(s.Services, service, func(x, y Service) int { return x.Compare(y.Key) })
		if known {
			s.Services[i] = service
		} else {
			s.Services = slices.Insert(s.Services, i, service)
		}
	})
}

// AddComplete records that a list was read in full.
func (b *Builder) AddComplete(list List) {
	b.Update(func(s *Snapshot) { s.Complete = append(s.Complete, list) })
}

// AddGap records a gap. Gaps with the same topic, subject and cause are merged into one gap with all of their nodes.
func (b *Builder) AddGap(gap Gap) {
	gap.Why = redact.Text(gap.Why)
	b.Update(func(s *Snapshot) {
		i := slices.IndexFunc(s.Gaps, gap.SameAs)
		if i < 0 {
			s.Gaps = append(s.Gaps, gap)
			return
		}
		s.Gaps[i].Nodes = mergeSeries(s.Gaps[i].Nodes, gap.Nodes, cmp.Compare)
	})
}

// Snapshot returns the facts so far, sorted so that the result does not depend on the order in which they arrived.
func (b *Builder) Snapshot() *Snapshot {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key := range b.unsortedPods {
		b.pods[key].Usage = mergeSeries(b.pods[key].Usage, nil, Sample.compare)
	}
	clear(b.unsortedPods)
	s := b.withoutPods()
	s.Pods = slices.SortedFunc(maps.Values(b.pods), ComparePods)
	return s
}

// WithoutPods is like Snapshot, but leaves out the pods, which are costly to sort.
func (b *Builder) WithoutPods() *Snapshot {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.withoutPods()
}

func (b *Builder) withoutPods() *Snapshot {
	for name := range b.unsortedNodes {
		b.nodes[name].Usage = mergeSeries(b.nodes[name].Usage, nil, NodeSample.compare)
	}
	clear(b.unsortedNodes)
	s := *b.snapshot
	s.HPAs = slices.SortedFunc(maps.Values(b.hpas), func(a, b *HPA) int { return a.Compare(b.Key) })
	s.Nodes = slices.SortedFunc(maps.Values(b.nodes), func(a, b *Node) int { return cmp.Compare(a.Name, b.Name) })
	s.Workloads = slices.SortedFunc(maps.Values(b.workloads), func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	s.LimitRanges = byNamespace(s.LimitRanges, func(l *LimitRange) string { return l.Namespace })
	s.Quotas = byNamespace(s.Quotas, func(q *Quota) string { return q.Namespace })
	s.VPAs = byNamespace(s.VPAs, func(v *VPA) string { return v.Namespace })
	s.ScaledObjects = byNamespace(s.ScaledObjects, func(o *ScaledObject) string { return o.Namespace })
	s.Gaps = slices.SortedFunc(slices.Values(s.Gaps), func(a, b Gap) int {
		return cmp.Or(cmp.Compare(b.Topic, a.Topic), cmp.Compare(a.What, b.What), cmp.Compare(a.Why, b.Why))
	})
	s.Complete = slices.SortedFunc(slices.Values(s.Complete), func(a, b List) int {
		return cmp.Or(
			cmp.Compare(a.Of, b.Of),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Selector, b.Selector),
			cmp.Compare(a.Node, b.Node),
		)
	})
	return &s
}

// byNamespace returns the objects sorted by namespace. Those of one namespace keep their order, which can matter.
func byNamespace[T any](objects []T, namespace func(T) string) []T {
	return slices.SortedStableFunc(slices.Values(objects), func(a, b T) int {
		return cmp.Compare(namespace(a), namespace(b))
	})
}

// mergeSeries returns the items of a and b as a new sorted slice. Of several equal items it keeps only the first.
func mergeSeries[T any](a, b []T, compare func(T, T) int) []T {
	merged := slices.Concat(a, b)
	slices.SortStableFunc(merged, compare)
	return slices.CompactFunc(merged, func(x, y T) bool { return compare(x, y) == 0 })
}
