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

// The demand of a pod that waits is taken to be between these multiples of its usage.
const leastDemandFactor, mostDemandFactor = 2, 6

// endStarvation raises the request of a pod that may want more than that guarantees. A pod that is below its request
// gets its demand and may wait all the same, so there it only points to what takes the CPU.
func (a *Advisor) endStarvation(pod *measure.Pod, s check.Starvation, scene whatif.Workload) (ideas []idea) {
	if s.SelfInflicted() || !measure.Waits(pod.View.Waiting) {
		return nil
	}
	if !s.BelowRequest() && pod.View.Usage != nil {
		ideas = a.raiseShare(pod, scene)
	}
	inspected := snapshot.Object{Ref: snapshot.Ref{Kind: snapshot.NodeKind.Kind, Name: pod.Node}}
	if takers := s.Takers(); len(takers) > 0 {
		inspected = cmp.Or(takers[0].Workload, inspected)
	}
	return append(ideas, just(Fix{Kind: Inspect, Inspected: inspected})...)
}

// raiseShare adds to the request of the container that is furthest above its own, or to that of the pod as a whole.
func (a *Advisor) raiseShare(pod *measure.Pod, scene whatif.Workload) []idea {
	next, name := scene.Next(setting.Change{}), ""
	if !pod.View.PodLevelRequest {
		name = furthestAboveRequest(pod)
	}
	settings := settingsIn(next, name)
	if c := next.Container(name); settings == nil || c != nil && scene.Policy.VPAOf(c) != nil {
		return nil
	}
	was, total := ptr.Deref(settings.Request, 0), ptr.Deref(cpu.Request(next), 0)
	if total >= LeastRaise(max(ptr.Deref(pod.View.Request, 0), *pod.View.Usage)) {
		return just(Fix{Kind: AwaitNewPods, Change: requestOf(name, was)})
	}
	// A thread that waits for a share w of the time would do about 1/(1-w) times the work if it never did.
	factor := min(max(100/max(100-pod.View.Waiting.PercentOfTime, 1), leastDemandFactor), mostDemandFactor)
	others := total - was
	s := span{least: LeastRaise(max(was, *pod.View.Usage-others))}
	s.wanted = RoundCPU(factor*float64(*pod.View.Usage) - float64(others))
	s.wanted = min(s.wanted, orMax(settings.Limit), a.roomFor(pod, was, others))
	s.change = func(request int64) setting.Change { return requestOf(name, request) }
	return sized(Fix{Kind: RaiseStarvedRequest, Was: was}, s)
}

func requestOf(container string, request int64) setting.Change {
	return setting.Change{Resources: setting.Resources{Container: container, Request: &request}}
}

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

// roomFor is the largest request with which the workload's pods on this node would still fit there, so that none is
// left Pending. was is the present request, and others is what the rest of the pod requests.
func (a *Advisor) roomFor(pod *measure.Pod, was, others int64) int64 {
	room := a.Cluster.NodeHeadroom(pod.Node)
	if !room.Known {
		return math.MaxInt64
	}
	most := was + room.Free/int64(max(pod.Load.Consumer(pod.Pod).Pods, 1))
	// A rollout starts a new pod beside an old one, so it is best if there is room for both.
	if beside := room.Free - others; beside >= leastDemandFactor*(*pod.View.Usage-others) {
		most = min(most, beside)
	}
	return twoDigits(max(most, 1))
}

func inspectText(o snapshot.Object) string {
	if o.Kind == snapshot.NodeKind.Kind {
		return "See what runs on the node, and move work off it."
	}
	key := snapshot.Key{Namespace: o.Namespace, Name: o.Name}
	return fmt.Sprintf("See why %s %s takes so much, and have it stopped, limited or moved.", o.Kind, key)
}

// RaiseStarvedRequest raises the request of a pod that waits for a CPU.
var RaiseStarvedRequest Kind = raiseStarvedRequestFix{}

type raiseStarvedRequestFix struct{}

func (raiseStarvedRequestFix) Describe(a Advice) Text {
	return Text{
		Step:   fmt.Sprintf("Raise %s%s, which sets its share of a busy node.", raised(a.Change), capClause(a.Fix)),
		Caveat: "Waiting hides true demand, so its usage may rise. Look again afterwards.",
	}
}

// Inspect changes nothing, and looks at what takes the CPU that a pod waits for.
var Inspect Kind = inspectFix{}

type inspectFix struct{}

func (inspectFix) Describe(a Advice) Text {
	return Text{Step: inspectText(a.Inspected)}
}
