package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/redact"
)

// Builder gathers facts that arrive in any order, and more than once. It is safe for concurrent use.
type Builder struct {
	mu        sync.Mutex
	snapshot  *Snapshot
	pods      map[Key]*Pod
	nodes     map[string]*Node
	workloads map[kube.ObjectRef]*Workload
	hpas      map[Key]*HPA
	// unsortedPods and unsortedNodes have had samples added since the last snapshot.
	unsortedPods  map[Key]bool
	unsortedNodes map[string]bool
}

// NewBuilder starts an empty snapshot.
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

// Update changes the parts of the snapshot that have no Add method.
func (b *Builder) Update(change func(*Snapshot)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(b.snapshot)
}

// AddPod joins a pod and its usage, and returns the one Pod that stands for that name from now on.
// The first description of a pod is kept, so that the caller may go on reading it.
func (b *Builder) AddPod(pod *Pod) *Pod {
	b.mu.Lock()
	defer b.mu.Unlock()
	kept := b.pods[pod.Key]
	if kept == nil || kept.From == FromUsage && pod.From != FromUsage {
		kept, pod = pod, kept
		b.pods[kept.Key] = kept
	}
	if pod != nil && pod != kept && len(pod.Usage) > 0 {
		if kept.Usage = append(kept.Usage, pod.Usage...); len(kept.Usage) > 1 {
			b.unsortedPods[kept.Key] = true
		}
	}
	return kept
}

// AddNode joins a node's size and its usage.
func (b *Builder) AddNode(node *Node) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if known := b.nodes[node.Name]; known != nil {
		node.absorbSize(known)
		node.Usage, b.unsortedNodes[node.Name] = append(known.Usage, node.Usage...), true
	}
	b.nodes[node.Name] = node
}

// AddWorkload replaces any workload of the same name.
func (b *Builder) AddWorkload(w *Workload) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.workloads[w.ID()] = w
}

// AddHPA replaces any HPA of the same name.
func (b *Builder) AddHPA(hpa *HPA) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hpas[hpa.Key] = hpa
}

// AddHPAUnlessKnown keeps any HPA of the same name.
func (b *Builder) AddHPAUnlessKnown(hpa *HPA) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hpas[hpa.Key] = cmp.Or(b.hpas[hpa.Key], hpa)
}

// AddService replaces any Service of the same name.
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

// AddComplete records that a list was read to its end.
func (b *Builder) AddComplete(list List) {
	b.Update(func(s *Snapshot) { s.Complete = append(s.Complete, list) })
}

// AddGap records a gap. The same gap on more nodes stays one gap.
func (b *Builder) AddGap(gap Gap) {
	gap.Why = redact.Text(gap.Why)
	same := func(g Gap) bool { return g.Topic == gap.Topic && g.What == gap.What && g.Why == gap.Why }
	b.Update(func(s *Snapshot) {
		i := slices.IndexFunc(s.Gaps, same)
		if i < 0 {
			s.Gaps = append(s.Gaps, gap)
			return
		}
		s.Gaps[i].Nodes = mergeSeries(s.Gaps[i].Nodes, gap.Nodes, cmp.Compare)
	})
}

// Snapshot returns what has been gathered, in an order that does not depend on the order of arrival.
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

// WithoutPods is Snapshot for a caller that needs no pods, which are costly to sort.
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

// Compare orders by namespace, then name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

// ComparePods orders pods by their keys.
func ComparePods(a, b *Pod) int { return a.Compare(b.Key) }

func mergeSeries[T any](a, b []T, compare func(T, T) int) []T {
	merged := slices.Concat(a, b)
	slices.SortStableFunc(merged, compare)
	return slices.CompactFunc(merged, func(x, y T) bool { return compare(x, y) == 0 })
}
