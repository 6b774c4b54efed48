package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// exclusiveCPUsMaxPercent is the highest percentage of its limit that a sample can read for a container with exclusive
// CPUs. The container cannot exceed those CPUs, so anything above 100 is noise.
const exclusiveCPUsMaxPercent = 105

// MayHaveExclusiveCPUs reports whether the static CPU manager policy would give the container exclusive CPUs.
func (p *Pod) MayHaveExclusiveCPUs(c *snapshot.Container) bool {
	return !p.OnWindows && cpu.MayBeExclusive(p.Pod, c)
}

// hasExclusiveCPUs reports whether a container without a quota seems to have exclusive CPUs. No API object shows the
// CPU manager policy, so this is inferred. The alternative is a kubelet that enforces no quota at all, but then the
// other containers would lack a quota too, and usage could exceed the limit.
func (p *Pod) hasExclusiveCPUs(k report.Container) bool {
	alsoUnenforced := func(other report.Container) bool {
		return other.Unenforced && !p.MayHaveExclusiveCPUs(p.Container(other.Name))
	}
	return k.Unenforced && p.MayHaveExclusiveCPUs(p.Container(k.Name)) &&
		ptr.Deref(k.PercentOf.Limit, 0) <= exclusiveCPUsMaxPercent &&
		!slices.ContainsFunc(p.View.Containers, alsoUnenforced)
}

// CappedByFargate reports whether the size that Fargate provisions caps the pod's usage before any limit does.
func (p *Pod) CappedByFargate() bool {
	unenforced := func(k report.Container) bool { return k.Unenforced }
	return p.Provisioned != nil &&
		(p.View.Limit == nil || *p.View.Limit > *p.Provisioned || slices.ContainsFunc(p.View.Containers, unenforced))
}

// ByAutopilot returns what GKE Autopilot changed in a container, or nil. Autopilot records that in an annotation on the
// workload, or on a bare pod.
func (p *Pod) ByAutopilot(c *snapshot.Container) *snapshot.Adjustment {
	annotated := c
	if p.Template != nil {
		annotated = cmp.Or(p.Template.Container(c.Name), c)
	}
	if a := annotated.Adjusted; a != nil && a.VPA == "" && a.Was != nil && ptr.Equal(annotated.Request, c.Request) {
		return a
	}
	return nil
}

// OnAutopilot reports whether the pod or its workload has GKE Autopilot's annotation.
func (p *Pod) OnAutopilot() bool { return p.Autopilot || p.Template != nil && p.Template.Autopilot }

// autopilotBurstingMinor is the first minor version of Kubernetes in which an Autopilot cluster may let a limit exceed
// its request.
const autopilotBurstingMinor = 30

// LimitFollowsRequest reports whether Autopilot, without bursting, sets the container's limit to its request.
func (p *Pod) LimitFollowsRequest(c *snapshot.Container, minor int) bool {
	limitWasSet := ptr.Deref(p.ByAutopilot(c), snapshot.Adjustment{}).SetLimit
	noBursting := limitWasSet || minor < autopilotBurstingMinor
	return p.OnAutopilot() && c.Limit != nil && ptr.Equal(c.Limit, c.Request) && noBursting
}

// Busiest returns the long-running container that uses the most CPU, or nil if there is none.
func (p *Pod) Busiest() *snapshot.Container {
	running := p.LongRunning()
	if len(running) == 0 {
		return nil
	}
	usage := func(c *snapshot.Container) int64 { return ptr.Deref(cpu.ContainerUsage(p.Latest(), c.Name), 0) }
	return slices.MaxFunc(running, func(x, y *snapshot.Container) int { return cmp.Compare(usage(x), usage(y)) })
}
