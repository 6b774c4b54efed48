package check

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These checks judge a node's CPU usage.
var nodeLoadChecks = []*Check{NodeSaturated, nodeOutsidePods}

const (
	// worthNamingPercent is how much of the node's usage or requests a pod has to account for to be named in advice.
	worthNamingPercent = 5

	// The usage outside pods is reported only if it reaches all three of these thresholds. The kubelet and the runtime
	// always use some CPU, and half a core hardly matters on a large node.
	outsidePodsMillicores        = 500
	outsidePodsOfUsagePercent    = 25
	outsidePodsOfCapacityPercent = 5
)

// NodeSaturated finds a node that has almost no CPU to spare.
var NodeSaturated = &Check{
	ID: "node-saturated",
	Doc: Doc{
		Brief: "the node is out of CPU",
		Meaning: "The node has almost no idle CPU. Pods get little more than their requests, and wait for the rest " +
			"without being throttled. An HPA reads that as low demand.",
		When: []string{
			fmt.Sprintf("Warning if the node uses %d%% of its capacity or more. If the capacity is unknown, "+
				"allocatable is used instead.", measure.FullNodePercent),
			fmt.Sprintf("Warning if a pasted `top`, `mpstat` or `iostat` shows %d%% or less of the time as idle or "+
				"waiting for disks.", 100-measure.FullNodePercent),
		},
		Action: []string{
			"Find the pods that are furthest above their requests, and limit them or move them. Run `top` on the " +
				"node if much of the usage is outside pods. Otherwise add a node.",
		},
	},
	Run: For(func(n *measure.Node) Findings {
		if !isSaturated(n) {
			return nil
		}
		return Warning(saturatedNode{n})
	}),
}

func isSaturated(n *measure.Node) bool { return ptr.Deref(n.Busy(), 0) >= measure.FullNodePercent }

// mostAboveRequest returns the pod whose usage is the furthest above its request, and that excess in millicores.
func mostAboveRequest(n *measure.Node) (*snapshot.Pod, int64) {
	if n.PodList == nil || len(n.Pods) == 0 {
		return nil, 0
	}
	excess := func(pod *snapshot.Pod) int64 {
		return ptr.Deref(measure.Usage(pod), 0) - ptr.Deref(cpu.SchedulerRequest(pod), 0)
	}
	pod := slices.MaxFunc(n.Pods, func(x, y *snapshot.Pod) int { return cmp.Compare(excess(x), excess(y)) })
	return pod, excess(pod)
}

// worthNaming reports whether part is large enough, compared with whole, that freeing it would make a difference.
func worthNaming(part, whole int64) bool { return part > 0 && 100*part >= worthNamingPercent*whole }

type saturatedNode struct{ node *measure.Node }

func (s saturatedNode) Describe() Text {
	v := &s.node.View
	consequence := "Pods get little more than their requests, and wait for the rest without being throttled. " +
		"An HPA reads that as low demand."
	if v.Capacity == nil {
		consequence = "Unless much of the machine is reserved, pods wait for whatever they need above their requests."
	}
	return Text{
		Headline: "is out of CPU",
		Summary:  "The node uses " + phrase.NodeBusy(s.node) + ". " + consequence,
		Evidence: []string{fmt.Sprintf("usage %s, capacity %s, allocatable %s",
			phrase.NodeFigure(v, report.NodeUsageField, v.Usage),
			phrase.NodeFigure(v, report.NodeCapacityField, v.Capacity),
			phrase.NodeFigure(v, report.NodeAllocatableField, v.Allocatable))},
		Advice: s.advice(),
	}
}

func (s saturatedNode) Data() report.FindingFigures {
	return report.FindingFigures{Node: nodeData(&s.node.View)}
}

// advice returns the steps to take, beginning with the step that would free the most CPU.
func (s saturatedNode) advice() (steps []string) {
	v := &s.node.View
	pod, excess := mostAboveRequest(s.node)
	if worthNaming(excess, ptr.Deref(v.Usage, 0)) {
		request := "no request"
		if amount := cpu.SchedulerRequest(pod); amount != nil {
			request = "a request of " + cpu.Format(*amount)
		}
		steps = append(steps, fmt.Sprintf("Start with %s, which uses %s with %s. "+
			"Stop or limit that work, or move it to a node where a request near its usage fits.",
			pod.Key, cpu.Format(*measure.Usage(pod)), request))
	}
	if percent := cpu.Percent(v.OutsidePods, v.Usage); ptr.Deref(percent, 0) >= outsidePodsOfUsagePercent {
		outside := cpu.Format(*v.OutsidePods)
		if v.Basis[report.NodeOutsidePodsField] != "" {
			outside = "up to " + outside
		}
		position := len(steps)
		if *v.OutsidePods > excess {
			position = 0
		}
		steps = slices.Insert(steps, position, "Run top on the node: "+outside+" of the usage is outside pods.")
	}
	return append(steps,
		`See who uses it with "kubectl top pod -A --sort-by=cpu", then move work off the node or add one.`)
}

var nodeOutsidePods = &Check{
	ID: "node-outside-pods",
	Doc: Doc{
		Brief: "much of the node's usage is outside pods",
		Meaning: "Much of the node's CPU goes to processes outside pods, such as the kubelet, the container runtime " +
			"or the kernel. The scheduler does not see that usage.",
		When: []string{
			fmt.Sprintf("Info if the usage outside pods is at least %s, %s of the node's usage and %d%% of its "+
				"capacity.",
				cpu.Format(int64(outsidePodsMillicores)), words.Fraction(outsidePodsOfUsagePercent/100.0),
				outsidePodsOfCapacityPercent),
		},
		Action: []string{
			"Run `top` on the node. If the work belongs there, cover it with the kubelet's `systemReserved` or " +
				"`kubeReserved`.",
		},
	},
	Run: For(func(n *measure.Node) Findings {
		v := &n.View
		percent := cpu.Percent(v.OutsidePods, v.Usage)
		// The usage of a pod without a sample would be mistaken for usage outside pods.
		if percent == nil || v.UnsampledPods > 0 {
			return nil
		}
		if *v.OutsidePods < outsidePodsMillicores || *percent < outsidePodsOfUsagePercent ||
			ptr.Deref(v.OutsidePodsPercentOf.NodeCapacity, 100) < outsidePodsOfCapacityPercent {
			return nil
		}
		return Info(outsidePods{*v.OutsidePods, *v.Usage, *percent, n.PodList.Assumed, isSaturated(n)})
	}),
}

type outsidePods struct {
	outside, usage int64
	percent        float64
	podsFromFile   bool
	// saturated is true if the node also has the finding node-saturated, whose advice already says to run top.
	saturated bool
}

func (o outsidePods) Describe() Text {
	where := "outside pods"
	if o.podsFromFile {
		where = "outside the input's pods"
	}
	remedy := "If the work belongs there, cover it with the kubelet's systemReserved or kubeReserved."
	if !o.saturated {
		remedy = "Run top on the node. " + remedy
	}
	return Text{
		Headline: "has high CPU usage outside pods",
		Summary: fmt.Sprintf("%s, or %s of the node's usage, is %s: "+
			"the kubelet, the runtime, the kernel or another process. The scheduler does not see it.",
			cpu.Format(o.outside), words.Percent(o.percent), where),
		Evidence: []string{fmt.Sprintf("the node uses %s and its pods %s, over slightly different windows",
			cpu.Format(o.usage), cpu.Format(o.usage-o.outside))},
		Remedy: remedy,
	}
}

func (o outsidePods) Data() report.FindingFigures {
	return report.FindingFigures{Node: report.NodeFigures{Usage: &o.usage, OutsidePods: &o.outside}}
}
