package measure

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// NearLimitPercent is the share of a limit from which it starts to hold a container back.
const NearLimitPercent = 80

// ThrottledWarningPercent is the share of periods from which throttling is a warning.
const ThrottledWarningPercent = 25

// Limited is a container with a limit, or with no name a pod with a limit of its own.
type Limited struct {
	report.Figures
	Container string
	By        Cap
}

// Cap is what enforces a limit.
type Cap int

// The caps.
const (
	ByQuota Cap = iota
	// BySandboxQuota is one quota for all of a pod's containers and its overhead.
	BySandboxQuota
	ByOwnCores
	ByFargate
)

// Limited leaves out a container that only inherits the pod's limit: the pod speaks for it.
func (p *Pod) Limited() []Limited {
	parts, by := make([]Limited, 0, len(p.View.Containers)), ByQuota
	if p.Sandboxed() {
		by = BySandboxQuota
	}
	for _, k := range p.View.Containers {
		onlyAlerted := p.View.SpecUnknown && k.Throttling != nil
		if k.Limit != nil && !k.Unenforced || onlyAlerted {
			parts = append(parts, Limited{k.Figures, k.Name, by})
		}
	}
	if !p.View.PodLevelLimit {
		return parts
	}
	whole := Limited{Figures: p.View.Figures, By: by}
	whole.Throttling = p.ownThrottling()
	for _, k := range p.View.Containers {
		if k.Limit == nil && p.View.SpecUnknown && k.Throttling != nil {
			return parts
		} else if k.Limit == nil {
			whole.Throttling = worseThrottling(whole.Throttling, k.Throttling)
		}
	}
	return append(parts, whole)
}

// Capped adds to Limited what is held back without a quota, and so without throttling.
func (p *Pod) Capped() []Limited {
	parts := p.Limited()
	for _, k := range p.View.Containers {
		if p.hasOwnCores(k) {
			parts = append(parts, Limited{k.Figures, k.Name, ByOwnCores})
		}
	}
	if p.CappedByFargate() {
		whole := report.Figures{Usage: p.View.Usage, Limit: p.Provisioned}
		whole.PercentOf.Limit = cpu.Percent(whole.Usage, whole.Limit)
		parts = append(parts, Limited{Figures: whole, By: ByFargate})
	}
	return parts
}

// Unlimited reports whether no limit applies to what is in focus.
func (p *Pod) Unlimited() bool {
	inFocus := func(part Limited) bool { return p.InFocus(part.Container) }
	return p.Focused().Limit == nil && !slices.ContainsFunc(p.Capped(), inFocus)
}

// ThrottlingUnknown reports whether something in focus runs under a limit, with no counters to show for it.
func (p *Pod) ThrottlingUnknown() bool {
	return slices.ContainsFunc(p.Limited(), func(part Limited) bool {
		container := p.Container(part.Container)
		running := container == nil || container.Role != snapshot.Init && container.Waiting == ""
		shared := part.By == BySandboxQuota && p.View.Throttling != nil
		return running && part.Throttling == nil && !shared && p.InFocus(part.Container)
	})
}

// Pressure is the share of a window in which a container waited for a CPU, less what its quota accounts for.
type Pressure struct {
	Percent    float64
	Window     time.Duration
	SinceStart bool
}

// Pressure is the worst container's, or nil if unknown.
func (p *Pod) Pressure() (worst *Pressure) {
	for _, container := range p.LongRunning() {
		span := cpu.Growth(container.Cgroup)
		waiting := span.WaitingPercent()
		if waiting == nil || span.ThrottledSeconds == nil && ptr.Deref(span.ThrottledPeriods, 0) > 0 {
			continue
		}
		percent := max(*waiting-100*ptr.Deref(span.ThrottledSeconds, 0)/span.Window.Seconds(), 0)
		if worst == nil || percent > worst.Percent {
			worst = &Pressure{percent, span.Window, span.SinceStart}
		}
	}
	return worst
}
