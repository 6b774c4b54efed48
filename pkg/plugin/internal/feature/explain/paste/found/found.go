// Package found is what the readers have made of pasted text, block by block, before any two are joined.
package found

import (
	"cmp"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/files"
)

// These are far above real objects, and keep the work on one object bounded.
const (
	MaxMetrics    = 50
	MaxContainers = 200
)

// What a gap asks for, where a fuller output would close it.
const (
	PasteDescribeHPA = `Paste "kubectl describe hpa".`
	PasteDescribePod = `Paste "kubectl describe pod".`
)

// GeneratedName is the end of a name that a controller has made.
var GeneratedName = lazyregexp.New(`-([bcdfghjklmnpqrstvwxz2456789]{5}|\d+)$`)

// Blocks is all that was found.
type Blocks struct {
	Pods  Register[Pod]
	Nodes Register[Node]
	// HPAs has one for each block or row, in the order of the text.
	HPAs      []*HPA
	Events    []Event
	Fragments []Fragment
	Quotas    []*snapshot.Quota
	// Objects are those that were whole.
	Objects *files.Collector
	Pasted  Pasted
	Gaps    []snapshot.Gap
}

// New is an empty account.
func New(given snapshot.Given) *Blocks {
	return &Blocks{
		Pods:    NewRegister(func(p *Pod) *snapshot.Key { return &p.Key }),
		Nodes:   NewRegister(func(n *Node) *snapshot.Key { return &n.Key }),
		Objects: files.NewCollector("", given),
	}
}

// Pod is a pod as the blocks so far describe it.
type Pod struct {
	snapshot.Pod
	// Total and ByContainer are its last reading, and Before the earlier ones.
	Total       *snapshot.ContainerUsage
	ByContainer []snapshot.ContainerUsage
	Window      snapshot.Seconds
	Before      []snapshot.Sample
	// FirstList and LastList number the whole tables of use that have it, from 1.
	FirstList, LastList int
	// Age is that of its last start, or zero.
	Age    time.Duration
	Summed *Summed
	// Cut says that it has more containers than were kept.
	Cut bool
}

// DescribeNode is the format whose totals of requests come from kubectl's own sums.
const DescribeNode = "describe node"

// Summed is a pod's settings as a table adds them up.
type Summed struct {
	snapshot.Resources
	// By is the format. Inferred says that it only gives the use as a percentage of each.
	By       string
	Inferred bool
}

// Reading is its last use, or empty. Containers' rows say more than a total.
func (p *Pod) Reading() []snapshot.ContainerUsage {
	if len(p.ByContainer) == 0 && p.Total != nil {
		return []snapshot.ContainerUsage{*p.Total}
	}
	return p.ByContainer
}

// AddUsage takes a container's use or, with no name, the pod's. One that it already has starts a later reading.
func (p *Pod) AddUsage(usage snapshot.ContainerUsage) {
	const mostReadings = 100
	sameName := func(c snapshot.ContainerUsage) bool { return c.Name == usage.Name }
	if usage.Name == "" && p.Total != nil || slices.ContainsFunc(p.ByContainer, sameName) {
		p.Before = append(p.Before[:min(len(p.Before), mostReadings)], snapshot.Sample{Containers: p.Reading()})
		p.Total, p.ByContainer = nil, nil
	}
	switch {
	case usage.Name == "":
		p.Total = &usage
	case len(p.ByContainer) < MaxContainers:
		p.ByContainer = append(p.ByContainer, usage)
	default:
		p.Cut = true
	}
}

// AddContainer takes the settings of a container that it does not have yet.
func (p *Pod) AddContainer(name string, settings snapshot.Resources) {
	switch {
	case p.Container(name) != nil:
	case len(p.Containers) == MaxContainers:
		p.Cut = true
	default:
		p.Containers = append(p.Containers, snapshot.Container{Name: name, Role: snapshot.App, Resources: settings})
	}
}

// HPA is what one block says of an HPA. A metric with no name is an unlabelled percentage.
type HPA struct {
	snapshot.HPA
	Standing Standing
	HasMin   bool
	// AllMetrics says that it has no metric but these.
	AllMetrics bool
	// Cut says that it has more metrics than were kept.
	Cut bool
	// Table numbers the table that it is a row of, from 1. Age is that row's, or zero.
	Table int
	Age   time.Duration
}

// Standing is how much a block counts against another of the same HPA.
type Standing int

// The standings, lowest first.
const (
	// Quoted is a cell in a sentence.
	Quoted Standing = iota
	// Written is a manifest, which the cluster may not have.
	Written
	// Shown is what kubectl printed of the cluster.
	Shown
)

// EnsureStatus returns its status, which it adds if there is none.
func (h *HPA) EnsureStatus() *snapshot.HPAStatus {
	h.Status = cmp.Or(h.Status, &snapshot.HPAStatus{})
	return h.Status
}

// AddMetric drops those beyond MaxMetrics.
func (h *HPA) AddMetric(m snapshot.Metric) {
	if len(h.Metrics) < MaxMetrics {
		h.Metrics = append(h.Metrics, m)
	} else {
		h.Cut = true
	}
}

// Node is a node as the blocks so far describe it.
type Node struct {
	Key snapshot.Key
	snapshot.Node
	// PodsUsage is what kube-capacity gives for its use, which in old releases is only that of its pods.
	PodsUsage *snapshot.NodeTotals
}

// Event is one whose times count back from the paste's.
type Event struct {
	snapshot.Event
	Ago, FirstAgo time.Duration
	// Quoted says that it is only a message, outside any table of events.
	Quoted bool
}

// Fragment is containers' settings without the object that they belong to.
type Fragment struct {
	snapshot.PodSpec
	ShownBy kube.ObjectRef
	// Quoted says that it is a code span in a sentence, which is as often an earlier setting as the present one.
	Quoted bool
}
