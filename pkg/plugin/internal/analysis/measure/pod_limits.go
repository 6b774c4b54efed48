package measure

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// NearLimitPercent is the share of a limit from which it starts to hold a container back.
const NearLimitPercent = 80

// These are the shares of periods from which throttling is told, and from which it is a warning.
const (
	ThrottledInfoPercent    = 5
	ThrottledWarningPercent = 25
)

// Throttled reports whether there is enough throttling to tell of.
func Throttled(f report.Figures) bool {
	return f.Throttling != nil && f.Throttling.PercentOfPeriods >= ThrottledInfoPercent
}

// FarAboveLimit reports whether the usage is more than an enforced limit could let through, even in a noisy sample.
func FarAboveLimit(f report.Figures) bool {
	const percent, leastExcess = 125, 10
	return ptr.Deref(f.PercentOf.Limit, 0) > percent && *f.Usage-*f.Limit > leastExcess
}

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
	ByExclusiveCPUs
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
	whole.Throttling = p.ownThrottling
	for _, k := range p.View.Containers {
		if k.Limit == nil && p.View.SpecUnknown && k.Throttling != nil {
			return parts
		}
		// The pod's own counters are the ones that its limit moves. Without them, a container's can only raise
		// the alarm.
		if k.Limit == nil && (p.ownThrottling != nil || Throttled(k.Figures)) {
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
			parts = append(parts, Limited{k.Figures, k.Name, ByExclusiveCPUs})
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

// ThrottlingUnknown reports whether something in focus runs under a limit, with no figure of the present.
func (p *Pod) ThrottlingUnknown() bool {
	return slices.ContainsFunc(p.Limited(), func(part Limited) bool {
		container := p.Container(part.Container)
		running := container == nil || container.Role != snapshot.Init && container.Waiting == ""
		shared := part.By == BySandboxQuota && isPresent(p.View.Throttling)
		return running && !isPresent(part.Throttling) && !shared && p.InFocus(part.Container)
	})
}
