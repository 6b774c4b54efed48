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

// NearLimit finds usage that has almost reached a limit.
var NearLimit = &Check{
	ID: "near-limit",
	Doc: Doc{
		Brief: "usage is close to the limit",
		Meaning: "The usage is close to the most CPU that the container or the pod may have. It cannot go above " +
			"that, so it may want more than it gets.",
		When: []string{
			fmt.Sprintf("Warning if the usage is %d%% or more of a limit, of a container's exclusive CPUs, or of "+
				"what Fargate gives the pod.", measure.NearLimitPercent),
			"With `--since` or `--since-time`, it also says when a container was that near the limit which it had " +
				"then, apart from start-up spikes.",
			pastSeverityDoc,
		},
		Action: []string{
			"Raise the limit, or spread the load over more replicas.",
			"With exclusive CPUs, raise the request and the limit together, in whole cores. On Fargate, raise the " +
				"request.",
		},
	},
	FollowsLoad: true,
	Run: AnyOf(
		For(func(p *measure.Pod) (found Findings) {
			for _, part := range p.Capped() {
				found = append(found, judgeNearLimit(LimitUsage{Limited: part})...)
			}
			return found
		}),
		For(func(s Standalone) Findings {
			return judgeNearLimit(LimitUsage{measure.Limited{Figures: s.Figures}, s.Name})
		}),
	),
}

// LimitUsage holds the usage and the limit of a container, a pod or a Standalone subject.
type LimitUsage struct {
	measure.Limited
	// name is set for a subject that is neither a pod nor a container.
	name string
}

// judgeNearLimit returns a warning if the usage is near the limit. Usage far above the limit is left to the check
// limit-not-enforced.
func judgeNearLimit(l LimitUsage) Findings {
	percent := ptr.Deref(l.PercentOf.Limit, 0)
	notEnforced := l.By != measure.ByFargate && measure.FarAboveLimit(l.Figures)
	if percent < measure.NearLimitPercent || notEnforced {
		return nil
	}
	return Findings{{Severity: report.Warning, Container: l.Container, Weight: percent, Figures: l}}
}

// Describe implements Figures.
func (l LimitUsage) Describe() Text {
	percent, limit := words.Percent(*l.PercentOf.Limit), cpu.Format(*l.Limit)
	object := "it"
	if l.Container != "" {
		object = "container " + l.Container
	}
	t := Text{
		Headline: "is close to its CPU limit",
		Symptom:  fmt.Sprintf("The same cause puts %s at %s of its %s limit.", object, percent, limit),
		Evidence: []string{"usage " + cpu.Format(*l.Usage) + ", limit " + limit},
		Remedy:   "Raise the limit, or spread the load over more replicas.",
	}
	ofWhat := "its " + limit + " limit. It cannot go above the limit, so it may want more than it gets."
	switch l.By {
	case measure.ByExclusiveCPUs:
		ofWhat = "its " + limit + ". It has no quota, so those are likely exclusive CPUs: " +
			"it is never throttled, but cannot use more."
		t.Remedy = "Raise the request and the limit together, in whole cores."
	case measure.ByFargate:
		t.Headline = "is close to its Fargate size"
		ofWhat = "the " + limit + " that Fargate gives it, so it may want more than it gets."
		t.Remedy = "Raise the request, which sets the Fargate size, or spread the load over more replicas."
	}
	t.beginSummary(cmp.Or(l.name, containerSubject(l.Container)), "uses "+percent+" of "+ofWhat)
	return t
}

// Data implements Figures.
func (l LimitUsage) Data() report.FindingFigures { return dataOf(l.Figures) }

var limitNotEnforced = &Check{
	ID: "limit-not-enforced",
	Doc: Doc{
		Brief: "usage is far above the limit",
		Meaning: "The usage is further above the CPU limit than the kernel would allow. Either the limit is not " +
			"enforced, or the sample is wrong or older than the limit.",
		When: []string{
			fmt.Sprintf("Info if the usage is above %d%% of a limit, and more than %dm above it. `near-limit` is not "+
				"reported then.", measure.FarAboveLimitPercent, measure.FarAboveLimitMargin),
		},
		Action: []string{
			"Look again in a minute. If it lasts, see whether the kubelet has `cpuCFSQuota: false`, or the runtime " +
				"sets no quota. A node that enforces the limit would throttle this load.",
		},
	},
	ExplainsHPA: true,
	Transient:   true,
	Run: AnyOf(
		For(func(p *measure.Pod) (found Findings) {
			for _, k := range p.View.Containers {
				part := measure.Limited{Figures: k.Figures, Container: k.Name}
				found = append(found, judgeAboveLimit(LimitUsage{Limited: part})...)
			}
			if p.View.PodLevelLimit {
				wholePod := measure.Limited{Figures: p.View.Figures}
				found = append(found, judgeAboveLimit(LimitUsage{Limited: wholePod})...)
			}
			return found
		}),
		For(func(s Standalone) Findings {
			return judgeAboveLimit(LimitUsage{measure.Limited{Figures: s.Figures}, s.Name})
		}),
	),
}

// judgeAboveLimit returns a finding if the usage is further above the limit than a quota would allow.
func judgeAboveLimit(l LimitUsage) Findings {
	if !measure.FarAboveLimit(l.Figures) {
		return nil
	}
	return Findings{{Severity: report.Info, Container: l.Container, Weight: *l.PercentOf.Limit, Figures: aboveLimit(l)}}
}

type aboveLimit LimitUsage

func (l aboveLimit) Describe() Text {
	usage, limit := cpu.Format(*l.Usage), cpu.Format(*l.Limit)
	conclusion := "So the limit is not enforced, or the sample is wrong or older than the limit."
	t := Text{
		Headline: "is far above a limit that seems not to be enforced",
		Evidence: []string{"usage " + usage + ", limit " + limit},
		Remedy: "See whether the kubelet has cpuCFSQuota: false, or the runtime sets no quota. An enforced limit " +
			"would throttle this load.",
	}
	if l.Throttling != nil && l.Throttling.RuledOutBy != report.NoPressure {
		t.Headline = "has a sample far above its limit"
		conclusion = "The kernel does enforce a quota, so the sample is wrong or older than the limit."
		t.Remedy = "Look again in a minute."
	}
	subject := cmp.Or(l.name, containerSubject(l.Container))
	t.beginSummary(subject, "uses "+usage+", far above its "+limit+" limit. "+conclusion)
	return t
}

func (l aboveLimit) Data() report.FindingFigures { return dataOf(l.Figures) }
