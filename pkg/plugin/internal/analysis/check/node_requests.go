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

// These checks judge the sum of the CPU requests on a node.
var nodeRequestChecks = []*Check{OverBudget, nodeFullButIdle}

const (
	// A node is full but idle if its requests reach fullyRequestedPercent of allocatable, and its usage is below
	// idleOfRequestsPercent of those requests.
	fullyRequestedPercent = 90
	idleOfRequestsPercent = 50
	// largestNamed is the number of pods that the advice names as having the largest requests.
	largestNamed = 3
)

// OverBudget finds a node whose requests add up to more than --node-budget. It also works if only some of the node's
// pods are known, provided that their requests alone exceed the budget.
var OverBudget = &Check{
	ID: "over-budget",
	Doc: Doc{
		Brief:   "the node's requests exceed --node-budget",
		Meaning: "The CPU requests of the pods on a node add up to more than the budget that you gave.",
		When:    []string{"Warning if the requests add up to more than `--node-budget`."},
		Action:  []string{"Move a pod off the node, or review the largest requests."},
	},
	Run: For(func(n *measure.Node) Findings {
		v := &n.View
		requested := ptr.Deref(v.Requested, cpu.Total(n.Pods, cpu.SchedulerRequest))
		if v.Budget == nil || requested <= *v.Budget {
			return nil
		}
		o := requestsOverBudget{requested: requested, budget: *v.Budget}
		o.partial = v.Requested == nil || v.Basis[report.NodeRequestedField] == report.Assumed
		if n.PodList != nil {
			o.pods = n.Pods
		}
		return Warning(o)
	}),
}

type requestsOverBudget struct {
	requested, budget int64
	// partial is true if requested may lack some of the node's pods.
	partial bool
	// pods is empty unless all pods of the node are known.
	pods []*snapshot.Pod
}

func (o requestsOverBudget) Describe() Text {
	requested, budget := cpu.Format(o.requested), cpu.Format(o.budget)
	if o.partial {
		requested = "at least " + requested
	}
	t := Text{
		Headline: "is over its budget",
		Summary: fmt.Sprintf("Requests add up to %s, which is %s over the budget of %s.",
			requested, cpu.Format(o.requested-o.budget), budget),
		Evidence: []string{"requested " + requested + ", budget " + budget},
		Remedy:   `Look for the largest requests in the node's list of pods, in "kubectl describe node".`,
	}
	if len(o.pods) > 0 {
		t.Remedy = "Move a pod off the node, or review the largest requests: " + largestRequests(o.pods) + "."
	}
	return t
}

func (o requestsOverBudget) Data() report.FindingFigures {
	return report.FindingFigures{Node: report.NodeFigures{Requested: &o.requested, Budget: &o.budget}}
}

func largestRequests(pods []*snapshot.Pod) string {
	request := func(pod *snapshot.Pod) int64 { return ptr.Deref(cpu.SchedulerRequest(pod), 0) }
	largestFirst := func(x, y *snapshot.Pod) int { return cmp.Compare(request(y), request(x)) }
	var largest []string
	for _, pod := range slices.SortedStableFunc(slices.Values(pods), largestFirst) {
		if len(largest) < largestNamed && request(pod) > 0 {
			largest = append(largest, pod.String()+" ("+cpu.Format(request(pod))+")")
		}
	}
	return words.List(largest)
}

var nodeFullButIdle = &Check{
	ID: "node-full-but-idle",
	Doc: Doc{
		Brief: "the node is fully requested, but mostly idle",
		Meaning: "Nearly all of the node's CPU is requested, though little of it is used. The scheduler goes by " +
			"requests, so new pods will not fit.",
		When: []string{
			fmt.Sprintf("Warning if the requests take %d%% of allocatable or more, and the usage is under %s of them.",
				fullyRequestedPercent, words.Fraction(idleOfRequestsPercent/100.0)),
		},
		Action: []string{
			"Lower the requests of the pods that leave the most unused. First look at their peaks over a few days, " +
				"with `--since`.",
		},
	},
	Run: For(func(n *measure.Node) Findings {
		v := &n.View
		requested, used := ptr.Deref(v.RequestedPercentOf.NodeAllocatable, 0), cpu.Percent(v.Usage, v.Requested)
		if requested < fullyRequestedPercent || used == nil || *used >= idleOfRequestsPercent {
			return nil
		}
		return Warning(fullButIdle{v, requested, *used})
	}),
}

type fullButIdle struct {
	node                          *report.Node
	requestedPercent, usedPercent float64
}

func (b fullButIdle) Describe() Text {
	v := b.node
	start := "Find the pods that leave most of their request unused."
	if len(v.BiggestUnused) > 0 && worthNaming(*v.BiggestUnused[0].Unused, *v.Requested) {
		pod := v.BiggestUnused[0]
		start = fmt.Sprintf("Start with %s, which leaves %s of its request unused.",
			snapshot.Key{Namespace: pod.Namespace, Name: pod.Name}, cpu.Format(*pod.Unused))
	}
	allocatable := phrase.NodeFigure(v, report.NodeAllocatableField, v.Allocatable)
	return Text{
		Headline: "is fully requested, but mostly idle",
		Summary: fmt.Sprintf("Requests take %s of allocatable, but the node uses only %s of what is requested. "+
			"The scheduler goes by requests, so new pods will not fit.",
			words.Percent(b.requestedPercent), words.Percent(b.usedPercent)),
		Evidence: []string{fmt.Sprintf("requested %s, usage %s, allocatable %s",
			cpu.Format(*v.Requested), cpu.Format(*v.Usage), allocatable)},
		Remedy: start + " Look at the peak over a few days before lowering a request; one sample is not enough.",
	}
}

func (b fullButIdle) Data() report.FindingFigures {
	node := nodeData(b.node)
	node.Requested = b.node.Requested
	node.RequestedPercentOf = b.node.RequestedPercentOf
	node.PercentOf.Request = &b.usedPercent
	return report.FindingFigures{Node: node}
}
