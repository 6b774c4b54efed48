package measure

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// NearLimitPercent is the usage, as a percentage of a limit, from which the limit starts to hold a container back.
	NearLimitPercent = 80

	// ThrottledInfoPercent is the percentage of throttled periods from which throttling is reported.
	ThrottledInfoPercent = 5
	// ThrottledWarningPercent is the percentage of throttled periods from which throttling is a warning.
	ThrottledWarningPercent = 25

	// FarAboveLimitPercent is the highest percentage of an enforced limit that a noisy sample can read.
	FarAboveLimitPercent = 125
	// FarAboveLimitMargin is the number of millicores by which a noisy sample can exceed even a tiny limit.
	FarAboveLimitMargin = 10
)

// Throttled reports whether there is enough throttling to report.
func Throttled(f report.Figures) bool {
	return f.Throttling != nil && f.Throttling.PercentOfPeriods >= ThrottledInfoPercent
}

// FarAboveLimit reports whether the usage is more than an enforced limit could let through, even in a noisy sample.
func FarAboveLimit(f report.Figures) bool {
	return ptr.Deref(f.PercentOf.Limit, 0) > FarAboveLimitPercent && *f.Usage-*f.Limit > FarAboveLimitMargin
}

// Limited holds the figures of a container that has a limit. If Container is empty, the limit is on the whole pod.
type Limited struct {
	report.Figures
	Container string
	By        Cap
}

// Cap is the mechanism that enforces a limit.
type Cap int

// These are the mechanisms that enforce a limit.
const (
	// ByQuota is the CFS quota of the container's or the pod's cgroup.
	ByQuota Cap = iota
	// BySandboxQuota is one CFS quota for all containers of a sandboxed pod, plus the pod's overhead.
	BySandboxQuota
	// ByExclusiveCPUs is a set of exclusive CPUs from the static CPU manager, with no quota.
	ByExclusiveCPUs
	// ByFargate is the size of the machine that EKS Fargate provisions for the pod.
	ByFargate
)

// Limited returns the containers that run under a CFS quota, and then the pod itself if it has a pod-level limit. A
// container that only inherits the pod-level limit is covered by the pod's entry.
func (p *Pod) Limited() []Limited {
	parts := make([]Limited, 0, len(p.View.Containers))
	by := ByQuota
	if p.Sandboxed() {
		by = BySandboxQuota
	}
	for _, k := range p.View.Containers {
		knownFromAlert := p.View.SpecUnknown && k.Throttling != nil
		if k.Limit != nil && !k.Unenforced || knownFromAlert {
			parts = append(parts, Limited{k.Figures, k.Name, by})
		}
	}
	if !p.View.PodLevelLimit {
		return parts
	}
	whole := Limited{Figures: p.View.Figures, By: by}
	whole.Throttling = p.podLevelThrottling
	for _, k := range p.View.Containers {
		if k.Limit == nil && p.View.SpecUnknown && k.Throttling != nil {
			return parts
		}
		// The pod's own counters are the ones that the pod-level limit affects. Without them, a container's counters
		// can show that the pod is throttled, but not that it is unthrottled.
		if k.Limit == nil && (p.podLevelThrottling != nil || Throttled(k.Figures)) {
			whole.Throttling = worseThrottling(whole.Throttling, k.Throttling)
		}
	}
	return append(parts, whole)
}

// Capped returns the same as Limited, plus whatever is capped by exclusive CPUs or by Fargate. Those caps have no
// quota, and so cause no throttling.
func (p *Pod) Capped() []Limited {
	parts := p.Limited()
	for _, k := range p.View.Containers {
		if p.hasExclusiveCPUs(k) {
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

// Unlimited reports whether no limit applies to the container in focus or, without a focus, to any part of the pod.
func (p *Pod) Unlimited() bool {
	inFocus := func(part Limited) bool { return p.InFocus(part.Container) }
	return p.Focused().Limit == nil && !slices.ContainsFunc(p.Capped(), inFocus)
}

// ThrottlingUnknown reports whether something in focus runs under a limit, and its present throttling is unknown.
func (p *Pod) ThrottlingUnknown() bool {
	return slices.ContainsFunc(p.Limited(), func(part Limited) bool {
		container := p.Container(part.Container)
		running := container == nil || container.Role != snapshot.Init && container.Waiting == ""
		shared := part.By == BySandboxQuota && isPresent(p.View.Throttling)
		return running && !isPresent(part.Throttling) && !shared && p.InFocus(part.Container)
	})
}
