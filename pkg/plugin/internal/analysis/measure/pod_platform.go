package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// ownCoresPercent is the most that a sample reads of cores that cannot be exceeded.
const ownCoresPercent = 105

// MayHaveExclusiveCPUs reports whether the static CPU manager would give the container CPUs to itself.
func (p *Pod) MayHaveExclusiveCPUs(c *snapshot.Container) bool {
	return !p.OnWindows && cpu.MayBeExclusive(p.Pod, c)
}

// hasOwnCores infers the policy, which no object shows. A kubelet that enforces no quota at all would spare
// the other containers too, and let use pass the limit.
func (p *Pod) hasOwnCores(k report.Container) bool {
	sparedToo := func(other report.Container) bool {
		return other.Unenforced && !p.MayHaveExclusiveCPUs(p.Container(other.Name))
	}
	return k.Unenforced && p.MayHaveExclusiveCPUs(p.Container(k.Name)) &&
		ptr.Deref(k.PercentOf.Limit, 0) <= ownCoresPercent && !slices.ContainsFunc(p.View.Containers, sparedToo)
}

// CappedByFargate reports whether the size that Fargate provisions stops the pod before any limit does.
func (p *Pod) CappedByFargate() bool {
	unenforced := func(k report.Container) bool { return k.Unenforced }
	return p.Provisioned != nil &&
		(p.View.Limit == nil || *p.View.Limit > *p.Provisioned || slices.ContainsFunc(p.View.Containers, unenforced))
}

// ByAutopilot is what Autopilot changed in a container, or nil. Its note is on the workload, or on a bare pod.
func (p *Pod) ByAutopilot(c *snapshot.Container) *snapshot.Adjustment {
	noted := c
	if p.Template != nil {
		noted = cmp.Or(p.Template.Container(c.Name), c)
	}
	if a := noted.Adjusted; a != nil && a.VPA == "" && a.Was != nil && ptr.Equal(noted.Request, c.Request) {
		return a
	}
	return nil
}

// OnAutopilot goes by the note on the pod, or on its workload.
func (p *Pod) OnAutopilot() bool { return p.Autopilot || p.Template != nil && p.Template.Autopilot }

// sinceAutopilotBursts is the first Kubernetes 1.N in which an Autopilot cluster may let a limit exceed its request.
const sinceAutopilotBursts = 30

// LimitFollowsRequest reports whether Autopilot, without bursting, sets the container's limit to its request.
func (p *Pod) LimitFollowsRequest(c *snapshot.Container, minor int) bool {
	cut := ptr.Deref(p.ByAutopilot(c), snapshot.Adjustment{}).SetLimit
	return p.OnAutopilot() && c.Limit != nil && ptr.Equal(c.Limit, c.Request) && (cut || minor < sinceAutopilotBursts)
}

// Busiest is the long-running container that uses the most, or nil if there is none.
func (p *Pod) Busiest() *snapshot.Container {
	running := p.LongRunning()
	if len(running) == 0 {
		return nil
	}
	use := func(c *snapshot.Container) int64 { return ptr.Deref(cpu.ContainerUsage(p.Latest(), c.Name), 0) }
	return slices.MaxFunc(running, func(x, y *snapshot.Container) int { return cmp.Compare(use(x), use(y)) })
}
