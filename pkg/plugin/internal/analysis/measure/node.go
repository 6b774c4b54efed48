package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// rankedPods is how many of a node's pods are listed in each ranking: by usage, and by unused request.
const rankedPods = 5

// Node is one node with its figures.
type Node struct {
	*snapshot.Node
	View report.Node
	// Pods are the unfinished pods on the node. The list is complete only if PodList is set.
	Pods    []*snapshot.Pod
	PodList *snapshot.List
	// Unsampled are the running pods whose usage is unknown.
	Unsampled []*snapshot.Pod
}

// Nodes measures the nodes, and ranks the pods of each. budget is the most that the requests on one node may add up to,
// or nil.
func (c *Cluster) Nodes(nodes []*snapshot.Node, budget *int64) []*Node {
	measured := make([]*Node, len(nodes))
	for i, node := range nodes {
		n := c.node(node)
		n.View.Budget = budget
		n.rankPods()
		measured[i] = n
	}
	return measured
}

func (c *Cluster) node(node *snapshot.Node) *Node {
	n := &Node{Node: node, View: report.Node{Name: node.Name}}
	n.Pods, n.PodList = c.podsByNode().of(node.Name)
	if n.PodList != nil && n.PodList.Assumed && node.Reported.Requested != nil {
		n.PodList = nil // The total that kubectl printed covers all pods, while the file may lack some.
	}
	n.measureSize(c.NodeCPUs)
	n.measureUsage()
	n.measureRequests()
	n.measureOutsidePods(c.Facts.GapAbout(snapshot.TopicUsage) != nil)
	n.measureAdmission()
	return n
}

// Busy returns the usage as a percentage of the node's capacity or, if the capacity is unknown, of its allocatable CPU.
// It returns nil if neither percentage is known.
func (n *Node) Busy() *float64 {
	return cmp.Or(n.View.PercentOf.NodeCapacity, n.View.PercentOf.NodeAllocatable)
}

// setIfUnknown fills an empty field of the view with a figure that was not measured, and records the figure's source.
func (n *Node) setIfUnknown(field **int64, name string, figure *int64, source report.Source) {
	if *field == nil && figure != nil {
		*field = figure
		n.View.Basis = n.View.Basis.With(name, source)
	}
}

// percentOfNode returns an amount as percentages of the node's capacity and allocatable CPU. If the latter cannot be
// computed, it uses the percentage that kubectl printed.
func (n *Node) percentOfNode(amount, printed *int64) report.PercentOf {
	percent := report.PercentOf{
		NodeAllocatable: cpu.Percent(amount, n.View.Allocatable),
		NodeCapacity:    cpu.Percent(amount, n.View.Capacity),
	}
	if percent.NodeAllocatable == nil && printed != nil {
		percent.NodeAllocatable = new(float64(*printed))
	}
	return percent
}

// measureSize sets the capacity and the allocatable CPU. If the snapshot lacks them, it uses the number of CPUs that
// the user gave, or infers them from the amounts and percentages that kubectl printed.
func (n *Node) measureSize(givenCPUs int64) {
	v, r := &n.View, n.Reported
	v.Capacity, v.Allocatable = n.Capacity, n.Allocatable
	if givenCPUs > 0 {
		n.setIfUnknown(&v.Capacity, report.NodeCapacityField, new(givenCPUs*cpu.Core), report.Assumed)
	}
	ofAllocatable := []cpu.Printed{
		{Amount: r.Requested, Percent: r.RequestedPercent},
		{Amount: r.Limits, Percent: r.LimitsPercent},
	}
	usage := cpu.Printed{Amount: r.Usage, Percent: r.UsagePercent}
	switch {
	case r.UsageImpossible:
	case r.UsageOfCapacity:
		n.setIfUnknown(&v.Capacity, report.NodeCapacityField, cpu.ImpliedTotal(usage), report.Inferred)
	default:
		ofAllocatable = append(ofAllocatable, usage)
	}
	n.setIfUnknown(&v.Allocatable, report.NodeAllocatableField, cpu.ImpliedTotal(ofAllocatable...), report.Inferred)
}

func (n *Node) measureUsage() {
	v := &n.View
	for _, sample := range n.Usage {
		if !sample.Impossible {
			v.Series = append(v.Series, report.Point{Timestamp: sample.Time, Usage: cpu.Millicores(sample.Nanocores)})
		}
	}
	if n.HasInvalidSample() {
		return
	}
	if sample := n.Latest(); sample != nil {
		v.Usage = new(cpu.Millicores(sample.Nanocores))
		v.Timestamp, v.WindowSeconds = sample.Time, Positive(float64(sample.Window))
	}
	n.setIfUnknown(&v.Usage, report.NodeUsageField, n.Reported.Usage, report.Reported)
	printed := n.Reported.UsagePercent
	if n.Reported.UsageOfCapacity {
		printed = nil
	}
	v.PercentOf = n.percentOfNode(v.Usage, printed)
	v.PercentOf.Core = ofOneCore(v.Usage)
}

func (n *Node) measureRequests() {
	v := &n.View
	switch {
	case n.PodList != nil:
		n.addUpPods()
	case n.Booked != nil:
		v.PodCount, v.Requested = &n.Booked.Pods, &n.Booked.Requested
	}
	n.setIfUnknown(&v.Requested, report.NodeRequestedField, n.Reported.Requested, report.Reported)
	n.setIfUnknown(&v.Limit, report.NodeLimitField, n.Reported.Limits, report.Reported)
	if v.Allocatable != nil && v.Requested != nil {
		v.Free = new(max(*v.Allocatable-*v.Requested, 0))
		if source := cmp.Or(v.Basis[report.NodeAllocatableField], v.Basis[report.NodeRequestedField]); source != "" {
			v.Basis = v.Basis.With(report.NodeFreeField, source)
		}
	}
	v.RequestedPercentOf = n.percentOfNode(v.Requested, n.Reported.RequestedPercent)
	v.LimitPercentOf = n.percentOfNode(v.Limit, n.Reported.LimitsPercent)
	v.FreePercentOf = n.percentOfNode(v.Free, nil)
}

func (n *Node) addUpPods() {
	v := &n.View
	v.PodCount = new(int64(len(n.Pods)))
	v.Requested = new(cpu.Total(n.Pods, cpu.SchedulerRequest))
	v.DescribedRequested = IfDifferent(new(cpu.Total(n.Pods, cpu.DescribedRequest)), v.Requested)
	v.Limit = new(cpu.Total(n.Pods, func(pod *snapshot.Pod) *int64 { return new(cpu.SummedLimit(pod)) }))
	for _, pod := range n.Pods {
		if cpu.Limit(&pod.PodSpec) == nil {
			v.UnlimitedPods++
		}
	}
	if n.PodList.Assumed {
		v.Basis = v.Basis.With(report.NodeRequestedField, report.Assumed).With(report.NodeLimitField, report.Assumed)
	}
}

// measureOutsidePods sets the usage outside pods, which is the node's usage minus the usage of its pods. The samples
// cover different windows, so the difference can be negative, and then counts as zero.
func (n *Node) measureOutsidePods(samplesUnread bool) {
	if n.PodList == nil {
		return
	}
	v, sampled := &n.View, 0
	for _, pod := range n.Pods {
		if Usage(pod) != nil {
			sampled++
		} else if cpu.MayBeInUse(pod) {
			n.Unsampled = append(n.Unsampled, pod)
		}
	}
	v.UnsampledPods = len(n.Unsampled)
	tooFewSamples := v.UnsampledPods > 0 && (v.UnsampledPods >= sampled || samplesUnread)
	if v.Usage == nil || tooFewSamples {
		return
	}
	v.OutsidePods = new(max(*v.Usage-cpu.Total(n.Pods, Usage), 0))
	v.OutsidePodsPercentOf = n.percentOfNode(v.OutsidePods, nil)
	if n.PodList.Assumed {
		v.Basis = v.Basis.With(report.NodeOutsidePodsField, report.Assumed)
	} else if v.UnsampledPods > 0 {
		v.Basis = v.Basis.With(report.NodeOutsidePodsField, report.Inferred)
	}
}

// measureAdmission sets the node's taints and, if the node accepts no new pods, the reason.
func (n *Node) measureAdmission() {
	v, admission := &n.View, n.Admission
	switch {
	case admission == nil:
		return
	case admission.NotReady:
		v.Closed = report.NodeNotReady
	case admission.Cordoned:
		v.Closed = report.NodeCordoned
	case admission.MaxPods != nil && v.PodCount != nil && *v.PodCount >= *admission.MaxPods:
		v.Closed = report.NodeAtMaxPods
	}
	for _, taint := range admission.Taints {
		if !slices.Contains(v.Taints, taint.Key) {
			v.Taints = append(v.Taints, taint.Key)
		}
	}
}

// rankPods lists the pods with the most usage and with the most unused request. It lists none unless all of the node's
// pods are known, because the biggest of only a few would mislead.
func (n *Node) rankPods() {
	if n.PodList == nil {
		return
	}
	var pods []report.NodePod
	for _, pod := range n.Pods {
		usage := Usage(pod)
		if usage == nil {
			continue
		}
		p := report.NodePod{Namespace: pod.Namespace, Name: pod.Name, Usage: *usage, Request: cpu.SchedulerRequest(pod)}
		p.PercentOf = n.percentOfNode(usage, nil)
		p.PercentOf.Core = ofOneCore(usage)
		if p.Request != nil {
			p.Unused = new(max(*p.Request-p.Usage, 0))
		}
		pods = append(pods, p)
	}
	n.View.BiggestUsers = biggest(pods, func(p report.NodePod) int64 { return p.Usage })
	n.View.BiggestUnused = biggest(pods, func(p report.NodePod) int64 { return ptr.Deref(p.Unused, 0) })
}

// biggest returns up to rankedPods pods with the highest figure, and leaves out pods whose figure is zero.
func biggest(pods []report.NodePod, by func(report.NodePod) int64) []report.NodePod {
	pods = slices.DeleteFunc(slices.Clone(pods), func(p report.NodePod) bool { return by(p) == 0 })
	BusiestFirst(pods, by)
	return slices.Clone(pods[:min(len(pods), rankedPods)])
}
