package paste

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// register keeps objects in order, and takes two for the same unless their namespaces differ.
type register[T any] struct {
	all    []*T
	byKey  map[snapshot.Key]*T
	byName map[string]*T
	keyOf  func(*T) *snapshot.Key
}

func newRegister[T any](keyOf func(*T) *snapshot.Key) register[T] {
	return register[T]{byKey: map[snapshot.Key]*T{}, byName: map[string]*T{}, keyOf: keyOf}
}

func (r *register[T]) find(key snapshot.Key) *T {
	if known := r.byKey[key]; known != nil {
		return known
	}
	known := r.byName[key.Name]
	if known == nil {
		return nil
	}
	knownKey := r.keyOf(known)
	if key.Namespace != "" && knownKey.Namespace != "" && knownKey.Namespace != key.Namespace {
		return nil
	}
	knownKey.Namespace = cmp.Or(knownKey.Namespace, key.Namespace)
	return known
}

// get adds the object if it is new. One without a name always is.
func (r *register[T]) get(key snapshot.Key) *T {
	if known := r.find(key); known != nil && key.Name != "" {
		return known
	}
	object := new(T)
	*r.keyOf(object) = key
	r.all, r.byKey[key], r.byName[key.Name] = append(r.all, object), object, cmp.Or(r.byName[key.Name], object)
	return object
}

// pastedPod is a pod as the blocks so far describe it.
type pastedPod struct {
	snapshot.Pod
	total      *snapshot.ContainerUsage
	containers []snapshot.ContainerUsage
	// age is that of its last start, or zero.
	age time.Duration
	// summed is its row in a node's description.
	summed *snapshot.Resources
}

// pastedHPA is an HPA as the blocks so far describe it. A metric with no name is an unlabelled percentage.
type pastedHPA struct {
	snapshot.HPA
	hasMin   bool
	workload *snapshot.Workload
	// failureAgo is set where an event stands in for the ScalingActive condition.
	failureAgo time.Duration
}

type pastedNode struct {
	key snapshot.Key
	snapshot.Node
}

type pastedEvent struct {
	snapshot.Event
	ago time.Duration
}

// fragment is containers' settings without the object that they belong to.
type fragment struct {
	snapshot.PodSpec
	// shownBy is the command whose output it is.
	shownBy commandLine
}

// found is what the readers have made of the text, apart from whole objects.
type found struct {
	pods      register[pastedPod]
	hpas      register[pastedHPA]
	nodes     register[pastedNode]
	events    []pastedEvent
	fragments []fragment
}

func newFound() found {
	return found{
		pods:  newRegister(func(p *pastedPod) *snapshot.Key { return &p.Key }),
		hpas:  newRegister(func(h *pastedHPA) *snapshot.Key { return &h.Key }),
		nodes: newRegister(func(n *pastedNode) *snapshot.Key { return &n.key }),
	}
}

func (h *pastedHPA) status() *snapshot.HPAStatus {
	h.Status = cmp.Or(h.Status, &snapshot.HPAStatus{})
	return h.Status
}

// setMetric replaces an earlier reading of the same metric.
func (h *pastedHPA) setMetric(metric snapshot.Metric) {
	i := slices.IndexFunc(h.Metrics, func(m snapshot.Metric) bool {
		sameName := m.Name == metric.Name && m.Container == metric.Container
		unnamedTwin := m.Name == "" && reflect.DeepEqual(m.Target, metric.Target)
		return sameName && m.IsUtilization() == metric.IsUtilization() || unnamedTwin
	})
	switch {
	case i >= 0:
		h.Metrics[i] = metric
	case len(h.Metrics) < maxMetrics:
		h.Metrics = append(h.Metrics, metric)
	}
}

// These are far above real objects, and keep the work on one object bounded.
const (
	maxMetrics    = 50
	maxContainers = 200
)
