package advise

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// The demand of a pod that waits for a CPU is assumed to be between these multiples of its usage.
const leastDemandFactor, mostDemandFactor = 2, 6

// adviseOnStarvation proposes a higher request for a pod that waits for a CPU, and an inspection of what else uses the
// node. A pod that uses less than its request gets all the CPU that it asks for, but may still wait. A higher request
// would not help such a pod, so only the inspection is proposed.
func (a *Advisor) adviseOnStarvation(pod *measure.Pod, s check.Starvation, workload whatif.Workload) []candidate {
	if s.SelfInflicted() || !measure.Waits(pod.View.Waiting) {
		return nil
	}
	var candidates []candidate
	if !s.BelowRequest() && pod.View.Usage != nil {
		candidates = a.adviseStarvedRequest(pod, workload)
	}
	inspected := snapshot.Object{Ref: snapshot.Ref{Kind: snapshot.NodeKind.Kind, Name: pod.Node}}
	if consumers := s.OtherConsumers(); len(consumers) > 0 {
		inspected = cmp.Or(consumers[0].Workload, inspected)
	}
	return append(candidates, fixedCandidate(Fix{Kind: inspect, inspected: inspected})...)
}

// inspect changes nothing. It points to the workload or the node that takes the CPU which a pod waits for.
var inspect Kind = inspectFix{}

type inspectFix struct{}

func (inspectFix) Describe(a Advice) Text {
	return Text{Step: inspectText(a.inspected)}
}

func inspectText(o snapshot.Object) string {
	if o.Kind == snapshot.NodeKind.Kind {
		return "See what runs on the node, and move work off it."
	}
	key := snapshot.Key{Namespace: o.Namespace, Name: o.Name}
	return fmt.Sprintf("See why %s %s takes so much, and have it stopped, limited or moved.", o.Kind, key)
}

// adviseStarvedRequest proposes a higher request for the container whose usage is furthest above its request. If the
// pod has a pod-level request, it raises that instead.
func (a *Advisor) adviseStarvedRequest(pod *measure.Pod, workload whatif.Workload) []candidate {
	next := workload.Next(setting.Change{})
	var name string
	if !pod.View.PodLevelRequest {
		name = furthestAboveRequest(pod)
	}
	resources := resourcesIn(next, name)
	c := next.Container(name)
	if resources == nil || c != nil && workload.Policy.VPAOf(c) != nil {
		return nil
	}
	was, total := ptr.Deref(resources.Request, 0), ptr.Deref(cpu.Request(next), 0)
	if total >= LeastRaise(max(ptr.Deref(pod.View.Request, 0), *pod.View.Usage)) {
		return fixedCandidate(Fix{Kind: waitForNewPods, Change: requestOf(name, was)})
	}
	// A thread that waits for a fraction w of the time would do about 1/(1-w) times the work if it never waited.
	factor := min(max(100/max(100-pod.View.Waiting.PercentOfTime, 1), leastDemandFactor), mostDemandFactor)
	others := total - was
	values := valueRange{least: LeastRaise(max(was, *pod.View.Usage-others))}
	values.wanted = RoundCPU(factor*float64(*pod.View.Usage) - float64(others))
	values.wanted = min(values.wanted, orMax(resources.Limit), a.maxRequestOnNode(pod, was, others))
	values.change = func(request int64) setting.Change { return requestOf(name, request) }
	return sizedCandidate(Fix{Kind: raiseStarvedRequest, previous: was}, values)
}

// raiseStarvedRequest raises the request of a pod that waits for a CPU.
var raiseStarvedRequest Kind = raiseStarvedRequestFix{}

type raiseStarvedRequestFix struct{}

func (raiseStarvedRequestFix) Describe(a Advice) Text {
	raised := raisedText(a.Change) + capClause(a.Fix)
	return Text{
		Step:   "Raise " + raised + ", which sets how much CPU it gets on a busy node.",
		Caveat: "Waiting hides true demand, so its usage may rise. Look again afterwards.",
	}
}

// requestOf returns the change that sets one container's request.
func requestOf(container string, request int64) setting.Change {
	return setting.Change{Resources: setting.Resources{Container: container, Request: &request}}
}

// furthestAboveRequest returns the name of the long-running container whose usage exceeds its request the most, or ""
// if no such container is in focus.
func furthestAboveRequest(pod *measure.Pod) string {
	excess := func(c *snapshot.Container) int64 {
		return ptr.Deref(cpu.ContainerUsage(pod.Latest(), c.Name), 0) - ptr.Deref(c.Request, 0)
	}
	running := slices.DeleteFunc(pod.LongRunning(), func(c *snapshot.Container) bool { return !pod.InFocus(c.Name) })
	if len(running) == 0 {
		return ""
	}
	return slices.MaxFunc(running, func(x, y *snapshot.Container) int { return cmp.Compare(excess(x), excess(y)) }).Name
}

// maxRequestOnNode returns the largest request with which the workload's pods on this node would still fit there, so
// that none is left Pending. was is the present request, and others is what the rest of the pod requests.
func (a *Advisor) maxRequestOnNode(pod *measure.Pod, was, others int64) int64 {
	headroom := a.Cluster.NodeHeadroom(pod.Node)
	if !headroom.Known {
		return math.MaxInt64
	}
	most := was + headroom.Free/int64(max(pod.Load.Consumer(pod.Pod).Pods, 1))
	// A rollout starts a new pod beside an old one. The request is lowered so that both fit, unless it would then fall
	// below the lowest estimate of the demand.
	besideOldPod := headroom.Free - others
	if besideOldPod >= leastDemandFactor*(*pod.View.Usage-others) {
		most = min(most, besideOldPod)
	}
	return roundDownToTwoDigits(max(most, 1))
}
