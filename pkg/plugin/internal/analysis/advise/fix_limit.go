package advise

import (
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/managedby"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// autopilotStep is what Autopilot without bursting rounds a request up to.
	autopilotStep = 250
	// sinceOwnCoresLackQuota is the first Kubernetes 1.N in which a quota shows that a container shares its cores.
	sinceOwnCoresLackQuota = 33
)

// LeastRaise is a tenth more: anything less is not worth a restart.
func LeastRaise(from int64) int64 { return from + max((from+9)/10, 1) }

// heldBack is a container, or with no name a pod as a whole, that needs more than it may use.
type heldBack struct {
	pod   *measure.Pod
	scene whatif.Workload
	name  string
	// limit is in force now, and wanted would be enough.
	limit, wanted int64
	atNodeSize    bool
	// written is in the template, with its defaults, and next is what a new pod gets.
	written, next snapshot.Resources
}

// settingsIn are a container's or, with no name, the pod's own.
func settingsIn(spec *snapshot.PodSpec, name string) *snapshot.Resources {
	if c := spec.Container(name); c != nil {
		return &c.Resources
	} else if name == "" && spec != nil && spec.PodLevel != nil {
		return &spec.PodLevel.Resources
	}
	return nil
}

// burstFactor sizes a limit for the bursts. Throttling in a share p of periods means that a burst takes
// about 1/(1-p) of them.
func burstFactor(part measure.Limited) float64 {
	if t := part.Throttling; t != nil && t.PercentOfPeriods >= measure.ThrottledWarningPercent {
		return min(2.5/max(1-t.PercentOfPeriods/100, 0.01), 6)
	}
	return 2
}

// loosenLimit works from the template, which is what a change is written to.
func (a *Advisor) loosenLimit(pod *measure.Pod, part measure.Limited, scene whatif.Workload) []idea {
	h := heldBack{pod: pod, scene: scene, name: part.Container, limit: *part.Limit}
	if busiest := pod.Busiest(); part.By == measure.ByFargate && busiest != nil {
		h.name = busiest.Name
	}
	next := scene.Next(setting.Change{})
	if settingsIn(next, h.name) == nil || settingsIn(&pod.PodSpec, h.name) == nil {
		return nil
	}
	h.written, h.next = *settingsIn(scene.Policy.Defaulted(scene.Draft()), h.name), *settingsIn(next, h.name)
	h.wanted = RoundCPU(burstFactor(part) * float64(h.limit))
	if size := scene.Node.Capacity; size != nil && h.wanted > *size {
		h.wanted, h.atNodeSize = *size, true
	}
	if pod.Provisioned != nil {
		return h.onFargate(next)
	}
	if waiting := h.await(); waiting != nil {
		return append(waiting, a.resize(h, true)...)
	}
	if c := pod.Container(h.name); c != nil && h.hold() == nil {
		hasQuota := c.Cgroup != nil && c.Cgroup.QuotaMicros != nil && a.Cluster.Settings.Minor >= sinceOwnCoresLackQuota
		switch {
		case pod.LimitFollowsRequest(c, a.Cluster.Settings.Minor):
			return h.raiseBoth(ForAutopilot, autopilotStep)
		case pod.MayHaveExclusiveCPUs(c) && !hasQuota && ptr.Equal(h.next.Request, h.next.Limit):
			return h.raiseBoth(ForExclusiveCPUs, cpu.Core)
		case ptr.Equal(h.next.Request, h.next.Limit) && OwnerWantsEqual(scene):
			return h.raiseBoth(ForOwner, 1)
		}
	}
	lasting := append(h.raise(next), h.remove()...)
	if scene.TemplateOwner == nil && scene.Object.Kind == snapshot.PodKind.Kind ||
		scene.TemplateOwner != nil && scene.TemplateOwner.Kind == "Job" {
		return append(a.resize(h, false), lasting...)
	}
	return append(lasting, a.resize(h, scene.TemplateOwner != nil && !RollsOut(scene.Facts))...)
}

func OwnerWantsEqual(scene whatif.Workload) bool {
	manager := ownerOf(scene)
	return manager != nil && managedby.Of(manager).WantsEqual
}

// hold is nil if no VPA has a part in it.
func (h heldBack) hold() *measure.VPAHold {
	if c := h.pod.Container(h.name); c != nil {
		return h.pod.VPAs.Of(c)
	}
	return nil
}

func (h heldBack) change(request, limit *int64) setting.Change {
	return setting.Change{Resources: setting.Resources{Container: h.name, Request: request, Limit: limit}}
}

// await is nil unless more is on its way. A change worked out from the pod could then lower the template.
func (h heldBack) await() []idea {
	asked := settingsIn(&h.pod.PodSpec, h.name).Limit
	switch hold := h.hold(); {
	case hold != nil && hold.Unboosted != nil:
		return just(Fix{Kind: AwaitBoostEnd, Change: h.change(nil, nil)})
	case ptr.Deref(asked, 0) > h.limit:
		return just(Fix{Kind: AwaitResize, Change: h.change(nil, nil)})
	case h.next.Limit == nil || *h.next.Limit > h.limit && *h.next.Limit >= min(2*h.limit, h.wanted):
		return just(Fix{Kind: AwaitNewPods, Change: h.change(nil, new(ptr.Deref(h.written.Limit, 0)))})
	}
	return nil
}

// pinned is the request, where one that the template leaves out would follow the limit.
func (h heldBack) pinned() *int64 {
	if ptr.Equal(h.written.Request, h.written.Limit) {
		return h.written.Request
	}
	return nil
}

func (h heldBack) tie() Tie {
	if h.written.RequestFollows && h.name != "" {
		return KeptAsIs
	}
	return Untied
}

// raise has the limit alone, and as last resorts what else a wall may ask to rise with it.
func (h heldBack) raise(next *snapshot.PodSpec) []idea {
	// Under a VPA a pod's limit is a multiple of the written one.
	scale := float64(*h.written.Limit) / float64(max(*h.next.Limit, 1))
	s := span{least: int64(math.Ceil(scale * float64(LeastRaise(max(h.limit, *h.next.Limit))))), wanted: h.wanted}
	if scale != 1 {
		s.wanted = min(twoDigits(int64(max(scale*float64(h.wanted), 1))),
			ptr.Deref(h.scene.Node.Capacity, math.MaxInt64))
	}
	fix := Fix{Kind: RaiseLimit, AtNodeSize: h.atNodeSize && scale == 1, Tie: h.tie()}
	if *h.written.Limit > h.limit && h.scene.Template() != nil {
		fix.Was = *h.written.Limit
	}
	s.change = func(limit int64) setting.Change { return h.change(h.pinned(), &limit) }
	ideas := sized(fix, s)
	lastResort := func(fix Fix, s span) {
		for _, i := range sized(fix, s) {
			i.lastResort = true
			ideas = append(ideas, i)
		}
	}
	if level := next.PodLevel; h.name != "" && level != nil && level.Limit != nil {
		s.change = func(limit int64) setting.Change {
			both := h.change(h.pinned(), &limit)
			both.More = []setting.Resources{{Limit: new(max(*level.Limit+limit-*h.written.Limit, limit))}}
			return both
		}
		lastResort(fix, s)
	}
	if len(h.scene.Policy.Rules.LimitRanges) > 0 && h.written.Request != nil && h.hold() == nil {
		share := float64(*h.written.Request) / float64(*h.written.Limit)
		s.change = func(limit int64) setting.Change {
			return h.change(new(int64(math.Ceil(share*float64(limit)))), &limit)
		}
		s.wanted = min(s.wanted, 2**h.written.Limit) // a request costs room on a node
		lastResort(Fix{Kind: RaiseLimit, Tie: ForRatio}, s)
	}
	return ideas
}

// remove is nil where a default would bring a limit back, and on Windows, where a request guarantees no share.
func (h heldBack) remove() []idea {
	change, c := h.change(h.pinned(), new(int64(0))), h.pod.Container(h.name)
	if c == nil || c.Injector != "" || h.pod.OnWindows || settingsIn(h.scene.Next(change), h.name).Limit != nil {
		return nil
	}
	return just(Fix{Kind: RemoveLimit, Change: change, Tie: h.tie()})
}

// raiseBoth only doubles them, because a request costs room on a node.
func (h heldBack) raiseBoth(tie Tie, step int64) []idea {
	from := max(h.limit, *h.next.Limit)
	return sized(Fix{Kind: RaiseLimit, Tie: tie}, span{
		least: from + 1, wanted: (max(2*h.limit, from+1) + step - 1) / step * step, step: step,
		change: func(both int64) setting.Change { return h.change(&both, &both) },
	})
}

// onFargate fills the size that the pod would get, since all of it is paid for.
func (h heldBack) onFargate(next *snapshot.PodSpec) []idea {
	total, own := ptr.Deref(cpu.Request(next), 0), ptr.Deref(h.next.Request, 0)
	roomier := h.next.Limit == nil || *h.next.Limit > h.limit
	if roomier && cpu.FargateSize(total) > *h.pod.Provisioned {
		return just(Fix{Kind: AwaitNewPods, Change: h.change(&own, h.next.Limit)})
	}
	others := total - own
	least := LeastRaise(max(own, h.limit))
	if h.limit >= *h.pod.Provisioned {
		least = *h.pod.Provisioned - others + 1
	}
	return sized(Fix{Kind: RaiseLimit, Tie: ForFargate}, span{
		least: least, wanted: cpu.FargateSize(max(others+least, 2*h.limit)) - others,
		change: func(request int64) setting.Change {
			if h.next.Limit == nil {
				return h.change(&request, nil)
			}
			return h.change(&request, new(max(request, *h.next.Limit)))
		},
	})
}
