package diagnose

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// rankedPods is how many of a node's pods are named, for use and for unused requests.
const rankedPods = 5

// nodeCase is one node with its figures and findings.
type nodeCase struct {
	*snapshot.Node
	analysis *analysis
	// pods are all of the node's only where podList is set.
	pods    []*snapshot.Pod
	podList *snapshot.List
	// unsampled are the running pods whose use is unknown.
	unsampled []*snapshot.Pod
	view      report.Node
	findings  []*finding
}

func (a *analysis) measureNodeCase(node *snapshot.Node) *nodeCase {
	c := &nodeCase{Node: node, analysis: a, view: report.Node{Name: node.Name}}
	c.pods, c.podList = a.podsHolding(node.Name)
	if c.podList != nil && c.podList.Assumed && node.Reported.Requested != nil {
		c.podList = nil // kubectl saw all of the pods
	}
	c.measureSize()
	c.measureUse()
	c.measureRequests()
	c.measureOutsidePods()
	c.measureAdmission()
	return c
}

// set gives a field of the view a figure that was not measured, unless it has one already.
func (c *nodeCase) set(field **int64, name string, figure *int64, source report.Source) {
	if *field == nil && figure != nil {
		*field, c.view.Basis = figure, c.view.Basis.With(name, source)
	}
}

// shares divides by the node's size, and falls back on the percentage of allocatable that kubectl printed.
func (c *nodeCase) shares(amount, printed *int64) report.PercentOf {
	shares := report.PercentOf{NodeAllocatable: cpu.Percent(amount, c.view.Allocatable), NodeCapacity: cpu.Percent(amount, c.view.Capacity)}
	if shares.NodeAllocatable == nil && printed != nil {
		shares.NodeAllocatable = new(float64(*printed))
	}
	return shares
}

func (c *nodeCase) measureSize() {
	v, r := &c.view, c.Reported
	v.Capacity, v.Allocatable = c.Capacity, c.Allocatable
	if cpus := c.analysis.options.NodeCPUs; cpus > 0 {
		c.set(&v.Capacity, report.NodeCapacityField, new(cpus*cpu.Core), report.Assumed)
	}
	ofAllocatable := []cpu.Printed{{Amount: r.Requested, Percent: r.RequestedPercent}, {Amount: r.Limits, Percent: r.LimitsPercent}}
	if use := (cpu.Printed{Amount: r.Usage, Percent: r.UsagePercent}); r.UsageOfCapacity {
		c.set(&v.Capacity, report.NodeCapacityField, cpu.ImpliedWhole(use), report.Inferred)
	} else {
		ofAllocatable = append(ofAllocatable, use)
	}
	c.set(&v.Allocatable, report.NodeAllocatableField, cpu.ImpliedWhole(ofAllocatable...), report.Inferred)
}

func (c *nodeCase) measureUse() {
	v := &c.view
	for _, sample := range c.Usage {
		usage := cpu.Millicores(sample.Nanocores)
		v.Usage, v.Timestamp, v.WindowSeconds = &usage, sample.Time, positive(float64(sample.Window))
		v.Series = append(v.Series, report.Point{Timestamp: sample.Time, Usage: usage})
	}
	c.set(&v.Usage, report.NodeUsageField, c.Reported.Usage, report.Reported)
	printed := c.Reported.UsagePercent
	if c.Reported.UsageOfCapacity {
		printed = nil
	}
	v.PercentOf = c.shares(v.Usage, printed)
	v.PercentOf.Core = cpu.Percent(v.Usage, new(int64(cpu.Core)))
}

func (c *nodeCase) measureRequests() {
	v := &c.view
	switch {
	case c.podList != nil:
		v.PodCount, v.Requested = new(int64(len(c.pods))), new(cpu.Total(c.pods, cpu.SchedulerRequest))
		v.DescribedRequested = ifDifferent(new(cpu.Total(c.pods, cpu.DescribedRequest)), v.Requested)
		v.Limit = new(cpu.Total(c.pods, func(pod *snapshot.Pod) *int64 { return new(cpu.SummedLimit(pod)) }))
		for _, pod := range c.pods {
			if cpu.Limit(&pod.PodSpec) == nil {
				v.UnlimitedPods++
			}
		}
		if c.podList.Assumed {
			v.Basis = v.Basis.With(report.NodeRequestedField, report.Assumed).With(report.NodeLimitField, report.Assumed)
		}
	case c.Booked != nil:
		v.PodCount, v.Requested = &c.Booked.Pods, &c.Booked.Requested
	}
	c.set(&v.Requested, report.NodeRequestedField, c.Reported.Requested, report.Reported)
	c.set(&v.Limit, report.NodeLimitField, c.Reported.Limits, report.Reported)
	if v.Allocatable != nil && v.Requested != nil {
		v.Free = new(max(*v.Allocatable-*v.Requested, 0))
		if source := cmp.Or(v.Basis[report.NodeAllocatableField], v.Basis[report.NodeRequestedField]); source != "" {
			v.Basis = v.Basis.With(report.NodeFreeField, source)
		}
	}
	v.RequestedPercentOf = c.shares(v.Requested, c.Reported.RequestedPercent)
	v.LimitPercentOf = c.shares(v.Limit, c.Reported.LimitsPercent)
	v.FreePercentOf = c.shares(v.Free, nil)
}

// measureOutsidePods subtracts the pods from the machine. Their windows differ, so the difference can be negative.
func (c *nodeCase) measureOutsidePods() {
	if c.podList == nil {
		return
	}
	v, sampled := &c.view, 0
	for _, pod := range c.pods {
		if latestUsage(pod) != nil {
			sampled++
		} else if mayUseCPU(pod) {
			c.unsampled = append(c.unsampled, pod)
		}
	}
	v.UnsampledPods = len(c.unsampled)
	if v.Usage == nil || v.UnsampledPods > 0 && (v.UnsampledPods >= sampled || c.analysis.GapAbout(snapshot.TopicUsage) != nil) {
		return
	}
	v.OutsidePods = new(max(*v.Usage-cpu.Total(c.pods, latestUsage), 0))
	v.OutsidePodsPercentOf = c.shares(v.OutsidePods, nil)
	if c.podList.Assumed {
		v.Basis = v.Basis.With(report.NodeOutsidePodsField, report.Assumed)
	} else if v.UnsampledPods > 0 {
		v.Basis = v.Basis.With(report.NodeOutsidePodsField, report.Inferred)
	}
}

// mayUseCPU includes a Pending pod whose init container runs, which the metrics API leaves out.
func mayUseCPU(pod *snapshot.Pod) bool {
	return slices.ContainsFunc(pod.Containers, func(k snapshot.Container) bool {
		return !k.StartedAt.IsZero() || pod.Phase == snapshot.Running && k.Role != snapshot.Init && k.Waiting == ""
	})
}

func (c *nodeCase) measureAdmission() {
	v, admission := &c.view, c.Admission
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

// rankPods names nobody unless all pods are known: the biggest of a few would mislead.
func (c *nodeCase) rankPods() {
	if c.podList == nil {
		return
	}
	var pods []report.NodePod
	for _, pod := range c.pods {
		usage := latestUsage(pod)
		if usage == nil {
			continue
		}
		p := report.NodePod{Namespace: pod.Namespace, Name: pod.Name, Usage: *usage, Request: cpu.SchedulerRequest(pod), PercentOf: c.shares(usage, nil)}
		p.PercentOf.Core = cpu.Percent(usage, new(int64(cpu.Core)))
		if p.Request != nil {
			p.Unused = new(max(*p.Request-p.Usage, 0))
		}
		pods = append(pods, p)
	}
	c.view.BiggestUsers = biggest(pods, func(p report.NodePod) int64 { return p.Usage })
	c.view.BiggestUnused = biggest(pods, func(p report.NodePod) int64 { return valueOr(p.Unused, 0) })
}

func biggest(pods []report.NodePod, by func(report.NodePod) int64) []report.NodePod {
	pods = slices.DeleteFunc(slices.Clone(pods), func(p report.NodePod) bool { return by(p) == 0 })
	slices.SortStableFunc(pods, func(x, y report.NodePod) int { return cmp.Compare(by(y), by(x)) })
	return slices.Clone(pods[:min(len(pods), rankedPods)])
}
