package check

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var limitChecks = []*Check{Throttled, NearLimit, limitNotEnforced}

// NearLimit finds use that has almost reached a limit.
var NearLimit = &Check{
	ID: "near-limit",
	Doc: "Warning. Use is 80% or more of a limit, of the cores that a container has to itself, or of what " +
		"Fargate gives the pod.",
	FollowsLoad: true,
	Run: AnyOf(
		For(func(p *measure.Pod) (found Findings) {
			for _, part := range p.Capped() {
				found = append(found, judgeLimitUse(LimitUsage{Limited: part})...)
			}
			return found
		}),
		For(func(s Standalone) Findings {
			return judgeLimitUse(LimitUsage{measure.Limited{Figures: s.Figures}, s.Name})
		}),
	),
}

// LimitUsage is something that uses most of its limit.
type LimitUsage struct {
	measure.Limited
	// name is for what is neither a pod nor a container.
	name string
}

func judgeLimitUse(l LimitUsage) Findings {
	share := ptr.Deref(l.PercentOf.Limit, 0)
	if share < measure.NearLimitPercent || l.By != measure.ByFargate && measure.FarAboveLimit(l.Figures) {
		return nil
	}
	return Findings{{Severity: report.Warning, Container: l.Container, Weight: share, Figures: l}}
}

// Describe implements Figures.
func (l LimitUsage) Describe() Text {
	subject, limit := cmp.Or(l.name, containerOrPod(l.Container)), cpu.Format(*l.Limit)
	held := "it"
	if l.Container != "" {
		held = "container " + l.Container
	}
	t := Text{
		Headline: "is close to its CPU limit",
		Summary: fmt.Sprintf("%s uses %s of its %s limit. It cannot go above the limit, "+
			"so it may want more than it gets.", subject, words.Percent(*l.PercentOf.Limit), limit),
		Symptom: fmt.Sprintf("The same cause has %s at %s of its %s limit.",
			held, words.Percent(*l.PercentOf.Limit), limit),
		Evidence: []string{"use " + cpu.Format(*l.Usage) + ", limit " + limit},
		Remedy:   "Raise the limit, or spread the load over more replicas.",
	}

	switch uses := subject + " uses " + words.Percent(*l.PercentOf.Limit) + " of "; l.By {
	case measure.ByExclusiveCPUs:
		t.Summary = uses + "its " + limit + ". It has no quota, so those are likely cores of its own: " +
			"it is never throttled, but cannot use more."
		t.Remedy = "Raise the request and the limit together, in whole cores."
	case measure.ByFargate:
		t.Headline = "is close to all that Fargate gives it"
		t.Summary = uses + "the " + limit + " that Fargate gives it, so it may want more than it gets."
		t.Remedy = "Raise the request, by which Fargate sizes the pod, or spread the load over more replicas."
	}
	return t
}

var limitNotEnforced = &Check{
	ID: "limit-not-enforced",
	Doc: "Info. Usage is above 125% of a limit and more than 10m above it, which a quota would not let through. " +
		"`near-limit` does not apply then.",
	ExplainsHPA: true,
	Transient:   true,
	Run: AnyOf(
		For(func(p *measure.Pod) (found Findings) {
			for _, k := range p.View.Containers {
				part := measure.Limited{Figures: k.Figures, Container: k.Name}
				found = append(found, judgeExcess(LimitUsage{Limited: part})...)
			}
			if p.View.PodLevelLimit {
				found = append(found, judgeExcess(LimitUsage{Limited: measure.Limited{Figures: p.View.Figures}})...)
			}
			return found
		}),
		For(func(s Standalone) Findings {
			return judgeExcess(LimitUsage{measure.Limited{Figures: s.Figures}, s.Name})
		}),
	),
}

func judgeExcess(l LimitUsage) Findings {
	if !measure.FarAboveLimit(l.Figures) {
		return nil
	}
	return Findings{{Severity: report.Info, Container: l.Container, Weight: *l.PercentOf.Limit, Figures: aboveLimit(l)}}
}

type aboveLimit LimitUsage

func (l aboveLimit) Describe() Text {
	usage, limit := cpu.Format(*l.Usage), cpu.Format(*l.Limit)
	uses := cmp.Or(l.name, containerOrPod(l.Container)) + " uses " + usage + ", far above its " + limit + " limit."
	t := Text{
		Headline: "is far above a limit that seems not to be enforced",
		Summary:  uses + " So the limit is not enforced, or the sample is wrong or older than the limit.",
		Evidence: []string{"use " + usage + ", limit " + limit},
		Remedy: "See whether the kubelet has cpuCFSQuota: false, or the runtime sets no quota. Where the limit is " +
			"enforced, it would throttle this load.",
	}
	if l.Throttling != nil && l.Throttling.RuledOutBy != report.NoPressure {
		t.Headline = "has a sample far above its limit"
		t.Summary = uses + " The kernel does hold a quota for it, so the sample cannot be true of this limit."
		t.Remedy = "Look again in a minute."
	}
	return t
}
