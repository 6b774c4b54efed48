package advise

import (
	"cmp"
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// autopilotStep is in millicores. GKE Autopilot without bursting rounds a request up to a multiple of it.
	autopilotStep = 250
	// sinceExclusiveCPUsLackQuota is the first Kubernetes 1.N that sets no CFS quota on a container with exclusive
	// CPUs. From that version on, a container that has a quota is known to share its CPUs.
	sinceExclusiveCPUsLackQuota = 33
)

// LeastRaise returns the smallest new value that is worth a restart, which is a tenth more than the old value.
func LeastRaise(from int64) int64 { return from + max((from+9)/10, 1) }

// limitedContainer is a container that needs more CPU than its limit allows. If the name is empty, it stands for the
// pod as a whole.
type limitedContainer struct {
	pod      *measure.Pod
	workload whatif.Workload
	name     string
	// limit is the limit in force, and wanted is a limit that would be enough.
	limit, wanted int64
	// atNodeSize is true if wanted was capped at the node's capacity.
	atNodeSize bool
	// written has the resources in the template, with defaults applied. next has the resources that a new pod gets,
	// which a VPA may have changed.
	written, next snapshot.Resources
}

// resourcesIn returns the resources of the named container, or the pod-level resources if the name is empty. It returns
// nil if the spec has neither.
func resourcesIn(spec *snapshot.PodSpec, name string) *snapshot.Resources {
	if c := spec.Container(name); c != nil {
		return &c.Resources
	}
	if name == "" && spec != nil && spec.PodLevel != nil {
		return &spec.PodLevel.Resources
	}
	return nil
}

// burstFactor returns the factor by which a limit has to grow to fit the bursts. If a fraction p of the CFS periods is
// throttled, a burst takes about 1/(1-p) periods.
func burstFactor(part measure.Limited) float64 {
	const (
		margin           = 2.5
		leastUnthrottled = 0.01
		defaultFactor    = 2
		maxFactor        = 6
	)
	if t := part.Throttling; t != nil && t.PercentOfPeriods >= measure.ThrottledWarningPercent {
		return min(margin/max(1-t.PercentOfPeriods/100, leastUnthrottled), maxFactor)
	}
	return defaultFactor
}

// adviseOnLimit proposes the fixes for a limit that is too low: to raise it, to remove it, or to resize the pod in
// place. It works from the template, because that is where a change is written.
func (a *Advisor) adviseOnLimit(pod *measure.Pod, part measure.Limited, workload whatif.Workload) []candidate {
	l := limitedContainer{pod: pod, workload: workload, name: part.Container, limit: *part.Limit}
	busiest := pod.Busiest()
	if part.By == measure.ByFargate && busiest != nil {
		l.name = busiest.Name
	}
	next := workload.Next(setting.Change{})
	if resourcesIn(next, l.name) == nil || resourcesIn(&pod.PodSpec, l.name) == nil {
		return nil
	}
	l.written = *resourcesIn(workload.Policy.Defaulted(workload.Draft()), l.name)
	l.next = *resourcesIn(next, l.name)
	l.wanted = RoundCPU(burstFactor(part) * float64(l.limit))
	if size := workload.Node.Capacity; size != nil && l.wanted > *size {
		l.wanted = *size
		l.atNodeSize = true
	}
	if pod.Provisioned != nil {
		return l.adviseOnFargate(next)
	}
	if waiting := l.adviseWaiting(); waiting != nil {
		return append(waiting, a.adviseResize(l, true)...)
	}
	if c := pod.Container(l.name); c != nil && l.vpa() == nil {
		hasQuota := c.Cgroup != nil && c.Cgroup.QuotaMicros != nil
		sharesCPUs := hasQuota && a.Cluster.Settings.Minor >= sinceExclusiveCPUsLackQuota
		switch {
		case pod.LimitFollowsRequest(c, a.Cluster.Settings.Minor):
			return l.adviseRaisingBoth(forAutopilot, autopilotStep)
		case pod.MayHaveExclusiveCPUs(c) && !sharesCPUs && ptr.Equal(l.next.Request, l.next.Limit):
			return l.adviseRaisingBoth(forExclusiveCPUs, cpu.Core)
		case ptr.Equal(l.next.Request, l.next.Limit) && OwnerWantsEqual(workload):
			return l.adviseRaisingBoth(forOwner, 1)
		}
	}
	lasting := append(l.adviseRaising(next), l.adviseRemoving()...)
	isBarePod := workload.TemplateOwner == nil && workload.Object.Kind == snapshot.PodKind.Kind
	isJob := workload.TemplateOwner != nil && workload.TemplateOwner.Kind == "Job"
	if isBarePod || isJob {
		// Only a resize reaches the running pod, so it comes first.
		return append(a.adviseResize(l, false), lasting...)
	}
	keepsOldPods := workload.TemplateOwner != nil && !rollsOut(workload.Facts)
	return append(lasting, a.adviseResize(l, keepsOldPods)...)
}

// OwnerWantsEqual reports whether the tool that manages the workload wants a request that equals its limit to stay
// equal.
func OwnerWantsEqual(workload whatif.Workload) bool {
	managedBy := managedByOf(workload)
	return managedBy != nil && managedby.Of(managedBy).KeepsRequestAtLimit
}

// vpa returns how a VPA controls the container's CPU, or nil if no VPA does.
func (l limitedContainer) vpa() *measure.VPAControl {
	if c := l.pod.Container(l.name); c != nil {
		return l.pod.VPAs.Of(c)
	}
	return nil
}

// change returns the change that sets the container's request and limit. A nil value stays as it is.
func (l limitedContainer) change(request, limit *int64) setting.Change {
	return setting.Change{Resources: setting.Resources{Container: l.name, Request: request, Limit: limit}}
}

// requestToKeep returns the present request if it equals the limit, and otherwise nil. Such a request is written along
// with a new limit, because it would follow the limit if the template omits it.
func (l limitedContainer) requestToKeep() *int64 {
	if ptr.Equal(l.written.Request, l.written.Limit) {
		return l.written.Request
	}
	return nil
}

// requestReason returns keepRequest if the template omits the container's request, because that request would follow a
// new limit.
func (l limitedContainer) requestReason() requestReason {
	if l.written.RequestImplicit && l.name != "" {
		return keepRequest
	}
	return noRequestChange
}

// adviseRaising proposes a higher limit. In case that is refused, it adds last resorts that also raise the pod-level
// limit, or that also raise the request to keep the ratio which a LimitRange allows.
func (l limitedContainer) adviseRaising(next *snapshot.PodSpec) []candidate {
	// A VPA gives a pod a multiple of the limit in the template. scale converts a pod's limit to the template's.
	scale := float64(*l.written.Limit) / float64(max(*l.next.Limit, 1))
	leastInPod := LeastRaise(max(l.limit, *l.next.Limit))
	values := valueRange{least: int64(math.Ceil(scale * float64(leastInPod))), wanted: l.wanted}
	if scale != 1 {
		values.wanted = min(roundDownToTwoDigits(int64(max(scale*float64(l.wanted), 1))),
			ptr.Deref(l.workload.Node.Capacity, math.MaxInt64))
	}
	fix := Fix{Kind: raiseLimit, atNodeSize: l.atNodeSize && scale == 1, requestReason: l.requestReason()}
	if *l.written.Limit > l.limit && l.workload.Template() != nil {
		fix.previous = *l.written.Limit
	}
	values.change = func(limit int64) setting.Change { return l.change(l.requestToKeep(), &limit) }
	candidates := sizedCandidate(fix, values)
	addLastResort := func(fix Fix, values valueRange) {
		for _, c := range sizedCandidate(fix, values) {
			c.lastResort = true
			candidates = append(candidates, c)
		}
	}
	if level := next.PodLevel; l.name != "" && level != nil && level.Limit != nil {
		values.change = func(limit int64) setting.Change {
			both := l.change(l.requestToKeep(), &limit)
			both.More = []setting.Resources{{Limit: new(max(*level.Limit+limit-*l.written.Limit, limit))}}
			return both
		}
		addLastResort(fix, values)
	}
	if len(l.workload.Policy.Rules.LimitRanges) > 0 && l.written.Request != nil && l.vpa() == nil {
		ratio := float64(*l.written.Request) / float64(*l.written.Limit)
		values.change = func(limit int64) setting.Change {
			return l.change(new(int64(math.Ceil(ratio*float64(limit)))), &limit)
		}
		// The values are at most doubled, because a request reserves capacity on a node.
		values.wanted = min(values.wanted, 2**l.written.Limit)
		addLastResort(Fix{Kind: raiseLimit, requestReason: forRatio}, values)
	}
	return candidates
}

// raiseLimit raises a limit, and also the request if the fix has a reason for that.
var raiseLimit Kind = raiseLimitFix{}

type raiseLimitFix struct{}

func (raiseLimitFix) Describe(a Advice) Text {
	step := words.Sentences("Raise "+raisedText(a.Change)+capClause(a.Fix)+".",
		requestReasonTexts[a.requestReason], cmp.Or(vpaText(a), templateAheadText(a)))
	return Text{Step: step, Caveat: cmp.Or(qosCaveat(a), requestReasonCaveat(a.requestReason), lookAgain)}
}

// adviseRemoving proposes to remove a container's limit. It returns nil for an injected container, if a default would
// bring a limit back, and on Windows, where a request guarantees no CPU.
func (l limitedContainer) adviseRemoving() []candidate {
	change := l.change(l.requestToKeep(), new(int64(0)))
	c := l.pod.Container(l.name)
	if c == nil || c.Injector != "" || l.pod.OnWindows || resourcesIn(l.workload.Next(change), l.name).Limit != nil {
		return nil
	}
	return fixedCandidate(Fix{Kind: removeLimit, Change: change, requestReason: l.requestReason()})
}

// removeLimit removes a limit.
var removeLimit Kind = removeLimitFix{}

type removeLimitFix struct{}

func (removeLimitFix) Describe(a Advice) Text {
	step := words.Sentences("Remove the limit; the pod is still guaranteed its request.",
		requestReasonTexts[a.requestReason])
	return Text{Step: step, Caveat: qosCaveat(a)}
}

// adviseRaisingBoth proposes to raise the request and the limit to the same multiple of step. It only doubles them,
// because a request reserves capacity on a node.
func (l limitedContainer) adviseRaisingBoth(reason requestReason, step int64) []candidate {
	from := max(l.limit, *l.next.Limit)
	return sizedCandidate(Fix{Kind: raiseLimit, requestReason: reason}, valueRange{
		least: from + 1, wanted: (max(2*l.limit, from+1) + step - 1) / step * step, step: step,
		change: func(both int64) setting.Change { return l.change(&both, &both) },
	})
}

// adviseOnFargate proposes a request that fills the next Fargate size which is large enough, since the whole size is
// paid for. It advises waiting if a new pod gets a larger size already.
func (l limitedContainer) adviseOnFargate(next *snapshot.PodSpec) []candidate {
	total := ptr.Deref(cpu.Request(next), 0)
	own := ptr.Deref(l.next.Request, 0)
	limitRises := l.next.Limit == nil || *l.next.Limit > l.limit
	if limitRises && cpu.FargateSize(total) > *l.pod.Provisioned {
		return fixedCandidate(Fix{Kind: waitForNewPods, Change: l.change(&own, l.next.Limit)})
	}
	others := total - own
	least := LeastRaise(max(own, l.limit))
	if l.limit >= *l.pod.Provisioned {
		least = *l.pod.Provisioned - others + 1
	}
	return sizedCandidate(Fix{Kind: raiseLimit, requestReason: forFargate}, valueRange{
		least: least, wanted: cpu.FargateSize(max(others+least, 2*l.limit)) - others,
		change: func(request int64) setting.Change {
			if l.next.Limit == nil {
				return l.change(&request, nil)
			}
			return l.change(&request, new(max(request, *l.next.Limit)))
		},
	})
}
