package measure

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// NearLimitPercent is the share of a limit from which it starts to hold a container back.
const NearLimitPercent = 80

// Limited is a container with a limit, or with no name a pod with a limit of its own.
type Limited struct {
	report.Figures
	Container string
}

// Limited leaves out a container that only inherits the pod's limit: the pod speaks for it.
func (p *Pod) Limited() []Limited {
	var parts []Limited
	for _, k := range p.View.Containers {
		if k.Limit != nil && !k.Unenforced {
			parts = append(parts, Limited{Figures: k.Figures, Container: k.Name})
		}
	}
	if !p.View.PodLevelLimit {
		return parts
	}
	whole := Limited{Figures: p.View.Figures}
	whole.Throttling = throttlingOf(p.Cgroup)
	for _, k := range p.View.Containers {
		if k.Limit == nil {
			whole.Throttling = worseThrottling(whole.Throttling, k.Throttling)
		}
	}
	return append(parts, whole)
}

// Unlimited reports whether no limit applies to what is in focus.
func (p *Pod) Unlimited() bool {
	inFocus := func(part Limited) bool { return p.InFocus(part.Container) }
	return p.Focused().Limit == nil && !slices.ContainsFunc(p.Limited(), inFocus)
}

// ThrottlingUnknown reports whether something in focus runs under a limit, with no counters to show for it.
func (p *Pod) ThrottlingUnknown() bool {
	return slices.ContainsFunc(p.Limited(), func(part Limited) bool {
		container := p.Container(part.Container)
		running := container == nil || container.Role != snapshot.Init && container.Waiting == ""
		return running && part.Throttling == nil && p.InFocus(part.Container)
	})
}

// WaitingPercent is the worst container's present pressure, less what its quota accounts for. It is nil if unknown.
func (p *Pod) WaitingPercent() *float64 {
	var worst *float64
	for _, container := range p.LongRunning() {
		span := cpu.Growth(container.Cgroup)
		if waiting := span.WaitingPercent(); waiting != nil && !span.SinceStart {
			throttled := 100 * ptr.Deref(span.ThrottledSeconds, 0) / span.Window.Seconds()
			worst = new(max(ptr.Deref(worst, 0), *waiting-throttled))
		}
	}
	return worst
}
