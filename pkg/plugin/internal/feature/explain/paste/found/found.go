// Package found holds what the readers extract from pasted text. A block is one piece of that text, such as a table
// row, a manifest or the output of one kubectl describe. Package paste joins the blocks into a snapshot.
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

// These limits bound the work on one object. They are far above what real objects have.
const (
	MaxMetrics    = 50
	MaxContainers = 200
)

// These are the next steps for a gap that the output of kubectl describe would close.
const (
	PasteDescribeHPA = `Paste "kubectl describe hpa".`
	PasteDescribePod = `Paste "kubectl describe pod".`
)

// DescribeNode names the format of kubectl describe node, whose totals of requests are added up by kubectl itself.
const DescribeNode = "describe node"

// GeneratedName matches the suffix that a controller adds to a pod's name: five random characters, or an ordinal.
var GeneratedName = lazyregexp.New(`-([bcdfghjklmnpqrstvwxz2456789]{5}|\d+)$`)

// Blocks holds everything that the readers have found in the text.
type Blocks struct {
	Pods  ObjectSet[Pod]
	Nodes ObjectSet[Node]
	// HPAs has one entry for each block or table row, in the order of the text. So one HPA may have several entries.
	HPAs      []*HPA
	Events    []Event
	Fragments []Fragment
	Quotas    []*snapshot.Quota
	// Objects holds the YAML and JSON objects that were complete.
	Objects *files.Collector
	Pasted  Pasted
	Gaps    []snapshot.Gap
}

// New returns empty Blocks.
func New(given snapshot.Given) *Blocks {
	return &Blocks{
		Pods:    NewObjectSet(func(p *Pod) *snapshot.Key { return &p.Key }),
		Nodes:   NewObjectSet(func(n *Node) *snapshot.Key { return &n.Key }),
		Objects: files.NewCollector("", given),
	}
}

// Pod is a pod as the blocks read so far describe it.
type Pod struct {
	snapshot.Pod
	// Total and ByContainer hold the latest usage, for the whole pod and for each container. Earlier holds the samples
	// before that.
	Total       *snapshot.ContainerUsage
	ByContainer []snapshot.ContainerUsage
	Window      snapshot.Seconds
	Earlier     []snapshot.Sample
	// FirstTable and LastTable are the numbers of the first and last usage table that list the pod. The numbers start
	// at 1, and the output of a command that names a single pod does not count.
	FirstTable, LastTable int
	// Age is the time since the pod last started, or zero if that is unknown.
	Age    time.Duration
	Summed *SummedResources
	// Truncated is true if containers beyond MaxContainers were dropped.
	Truncated bool
}

// SummedResources is a pod's request and limit as a table shows them, added up over the containers.
type SummedResources struct {
	snapshot.Resources
	// Format names the table's format.
	Format string
	// Inferred is true if the table only gives the usage as a percentage of the request and of the limit.
	Inferred bool
}

// LatestUsage returns the pod's latest usage, or nothing. It prefers the containers' rows to the pod's total.
func (p *Pod) LatestUsage() []snapshot.ContainerUsage {
	if len(p.ByContainer) == 0 && p.Total != nil {
		return []snapshot.ContainerUsage{*p.Total}
	}
	return p.ByContainer
}

// AddUsage records the usage of a container, or of the whole pod if the name is empty. A second figure for the same
// name starts a new sample.
func (p *Pod) AddUsage(usage snapshot.ContainerUsage) {
	const maxEarlierSamples = 100
	sameName := func(c snapshot.ContainerUsage) bool { return c.Name == usage.Name }
	if usage.Name == "" && p.Total != nil || slices.ContainsFunc(p.ByContainer, sameName) {
		p.Earlier = p.Earlier[:min(len(p.Earlier), maxEarlierSamples)]
		p.Earlier = append(p.Earlier, snapshot.Sample{Containers: p.LatestUsage()})
		p.Total, p.ByContainer = nil, nil
	}
	switch {
	case usage.Name == "":
		p.Total = &usage
	case len(p.ByContainer) < MaxContainers:
		p.ByContainer = append(p.ByContainer, usage)
	default:
		p.Truncated = true
	}
}

// AddContainer adds a container with its request and limit, unless the pod already has a container of that name.
func (p *Pod) AddContainer(name string, settings snapshot.Resources) {
	switch {
	case p.Container(name) != nil:
	case len(p.Containers) == MaxContainers:
		p.Truncated = true
	default:
		p.Containers = append(p.Containers, snapshot.Container{Name: name, Role: snapshot.App, Resources: settings})
	}
}

// HPA is what one block says about an HPA. A metric with no name is a percentage that kubectl did not label.
type HPA struct {
	snapshot.HPA
	Precedence Precedence
	HasMin     bool
	// AllMetrics is true if the block lists every metric of the HPA.
	AllMetrics bool
	// Truncated is true if metrics beyond MaxMetrics were dropped.
	Truncated bool
	// Table is the number of the table that has this row, starting at 1. It is zero if the block is not a row.
	Table int
	// Age is the row's AGE cell, or zero.
	Age time.Duration
}

// Precedence decides which block wins when two blocks describe the same HPA.
type Precedence int

// These are the levels of precedence, lowest first.
const (
	// FromSentence is a TARGETS cell that is quoted in a sentence.
	FromSentence Precedence = iota
	// FromManifest is a manifest, which may not have been applied.
	FromManifest
	// FromCluster is what kubectl printed about the live object.
	FromCluster
)

// EnsureStatus returns the HPA's status, and first adds an empty status if there is none.
func (h *HPA) EnsureStatus() *snapshot.HPAStatus {
	h.Status = cmp.Or(h.Status, &snapshot.HPAStatus{})
	return h.Status
}

// AddMetric adds a metric, or marks the HPA as truncated if it already has MaxMetrics.
func (h *HPA) AddMetric(m snapshot.Metric) {
	if len(h.Metrics) < MaxMetrics {
		h.Metrics = append(h.Metrics, m)
	} else {
		h.Truncated = true
	}
}

// Node is a node as the blocks read so far describe it.
type Node struct {
	Key snapshot.Key
	snapshot.Node
	// PodsUsage is the node's usage according to kube-capacity. Old releases of that tool count only the pods.
	PodsUsage *snapshot.NodeTotals
}

// Event is a pasted event. A paste has no clock, so Ago and FirstAgo count back from the time of the snapshot.
type Event struct {
	snapshot.Event
	Ago, FirstAgo time.Duration
	// Quoted is true for a bare message that is not in a table of events.
	Quoted bool
}

// Fragment holds container settings that were pasted without the object that they belong to.
type Fragment struct {
	snapshot.PodSpec
	// CommandObject is the object that the preceding kubectl command names, if any.
	CommandObject kube.ObjectRef
	// Quoted is true for a code span in a sentence. Such a span is as likely to give an old setting as the present one.
	Quoted bool
}
