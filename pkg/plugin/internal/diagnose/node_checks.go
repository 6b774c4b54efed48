package diagnose

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	bookedOutPercent      = 90
	idleOfRequestsPercent = 50

	// The kubelet and the runtime always use some CPU, and a large machine hardly misses half a core.
	outsidePodsMillicores       = 500
	outsidePodsOfUsePercent     = 25
	outsidePodsOfMachinePercent = 5
)

func (c *nodeCase) check() {
	c.findings = worstFirst([]*finding{c.saturated(), c.overBudget(), c.fullButIdle(), c.outsidePods()})
	for _, f := range c.findings {
		f.Object = report.Object{Kind: snapshot.NodeKind.Kind, Name: c.Name}
		c.view.Findings = append(c.view.Findings, f.ID)
	}
	c.view.Severity = worst(c.findings)
}

// busy is the use as a share of the machine or, where its size is unknown, of allocatable.
func (c *nodeCase) busy() (percent *float64, of string) {
	if share := c.view.PercentOf.NodeCapacity; share != nil {
		cpus := *c.view.Capacity
		if c.view.Basis[report.NodeCapacityField] == report.Inferred {
			return share, "its capacity"
		}
		return share, "its " + words.Number(float64(cpus)/cpu.Core) + words.Pick(max(cpus, cpu.Core)/cpu.Core, " CPU", " CPUs")
	}
	return c.view.PercentOf.NodeAllocatable, "its allocatable CPU"
}

func (c *nodeCase) saturated() *finding {
	v := &c.view
	percent, of := c.busy()
	if valueOr(percent, 0) < fullNodePercent {
		return nil
	}
	consequence := "Pods get little more than their requests, and wait for the rest without being throttled. An HPA reads that as low demand."
	if v.Capacity == nil {
		consequence = "Unless much of the machine is reserved, pods wait for whatever they need above their requests."
	}
	f := found(report.NodeSaturated, report.Warning, "is out of CPU").
		says("The node uses %s of %s. %s", words.Percent(*percent), of, consequence).
		because("use %s, capacity %s, allocatable %s", c.figure(v.Usage, report.NodeUsageField),
			c.figure(v.Capacity, report.NodeCapacityField), c.figure(v.Allocatable, report.NodeAllocatableField))
	if share := cpu.Percent(v.OutsidePods, v.Usage); valueOr(share, 0) > 50 && v.Basis[report.NodeOutsidePodsField] == "" {
		return f.advise("Run top on the node: %s of the use is in no pod.", cpu.Format(*v.OutsidePods))
	}
	if pod := c.mostAboveRequest(); pod != nil {
		request := "no request"
		if amount := cpu.SchedulerRequest(pod); amount != nil {
			request = "a request of " + cpu.Format(*amount)
		}
		f.advise("Start with %s, which uses %s with %s. A request near its use makes the scheduler spread the load.", pod.Key, cpu.Format(*latestUsage(pod)), request)
	}
	return f.advise("See who uses it with \"kubectl top pod -A --sort-by=cpu\", then move work off the node or add one.")
}

func (c *nodeCase) mostAboveRequest() *snapshot.Pod {
	excess := func(pod *snapshot.Pod) int64 {
		return valueOr(latestUsage(pod), 0) - valueOr(cpu.SchedulerRequest(pod), 0)
	}
	if c.podList == nil || len(c.pods) == 0 {
		return nil
	}
	if pod := slices.MaxFunc(c.pods, func(x, y *snapshot.Pod) int { return cmp.Compare(excess(x), excess(y)) }); excess(pod) > 0 {
		return pod
	}
	return nil
}

func (c *nodeCase) fullButIdle() *finding {
	v := &c.view
	booked, used := v.RequestedPercentOf.NodeAllocatable, cpu.Percent(v.Usage, v.Requested)
	if valueOr(booked, 0) < bookedOutPercent || used == nil || *used >= idleOfRequestsPercent {
		return nil
	}
	start := "Find the pods that leave most of their request unused."
	if len(v.BiggestUnused) > 0 {
		pod := v.BiggestUnused[0]
		start = "Start with " + snapshot.Key{Namespace: pod.Namespace, Name: pod.Name}.String() + ", which leaves " + cpu.Format(*pod.Unused) + " of its request unused."
	}
	return found(report.NodeFullButIdle, report.Warning, "is booked out, though mostly idle").
		says("Requests take %s of allocatable, but the node uses only %s of what is requested. The scheduler goes by requests, so new pods will not fit.",
			words.Percent(*booked), words.Percent(*used)).
		because("requested %s, use %s, allocatable %s", cpu.Format(*v.Requested), cpu.Format(*v.Usage), c.figure(v.Allocatable, report.NodeAllocatableField)).
		advise("%s Look at the peak over some days before lowering a request; one sample is not enough.", start)
}

// outsidePods needs every pod's use: a pod without a sample would pass for a process on the host.
func (c *nodeCase) outsidePods() *finding {
	v := &c.view
	share := cpu.Percent(v.OutsidePods, v.Usage)
	if share == nil || v.UnsampledPods > 0 || *v.OutsidePods < outsidePodsMillicores || *share < outsidePodsOfUsePercent ||
		valueOr(v.OutsidePodsPercentOf.NodeCapacity, 100) < outsidePodsOfMachinePercent {
		return nil
	}
	where := "no pod"
	if c.podList.Assumed {
		where = "none of the input's pods"
	}
	return found(report.NodeOutsidePods, report.Info, "uses much CPU outside pods").
		says("%s, or %s of the node's use, is in %s: the kubelet, the runtime, the kernel or another process. The scheduler does not see it.",
			cpu.Format(*v.OutsidePods), words.Percent(*share), where).
		because("the node uses %s and its pods %s, over slightly different windows", cpu.Format(*v.Usage), cpu.Format(*v.Usage-*v.OutsidePods)).
		advise("Run top on the node. If the work belongs there, cover it with the kubelet's systemReserved or kubeReserved.")
}

// overBudget also holds where some of the pods are enough to pass the budget.
func (c *nodeCase) overBudget() *finding {
	v := &c.view
	requested, atLeast := valueOr(v.Requested, cpu.Total(c.pods, cpu.SchedulerRequest)), ""
	if v.Budget == nil || requested <= *v.Budget {
		return nil
	}
	if v.Requested == nil || v.Basis[report.NodeRequestedField] == report.Assumed {
		atLeast = "at least "
	}
	f := found(report.OverBudget, report.Warning, "is over its budget").
		says("Requests add up to %s%s, which is %s over the budget of %s.", atLeast, cpu.Format(requested), cpu.Format(requested-*v.Budget), cpu.Format(*v.Budget)).
		because("requested %s%s, budget %s", atLeast, cpu.Format(requested), cpu.Format(*v.Budget))
	if len(c.pods) == 0 || c.podList == nil {
		return f.advise("Look for the largest requests in the node's list of pods, in \"kubectl describe node\".")
	}
	request := func(pod *snapshot.Pod) int64 { return valueOr(cpu.SchedulerRequest(pod), 0) }
	var largest []string
	for _, pod := range slices.SortedStableFunc(slices.Values(c.pods), func(x, y *snapshot.Pod) int { return cmp.Compare(request(y), request(x)) }) {
		if len(largest) < 3 && request(pod) > 0 {
			largest = append(largest, pod.String()+" ("+cpu.Format(request(pod))+")")
		}
	}
	return f.advise("Move a pod off the node, or review the largest requests: %s.", words.List(largest))
}
