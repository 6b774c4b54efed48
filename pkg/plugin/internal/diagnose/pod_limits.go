package diagnose

import (
	"cmp"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	throttledInfoPercent    = 5
	throttledWarningPercent = 25
	// fewPeriods is too short a life to warn about: an idle container's only busy periods are its start.
	fewPeriods       = 100
	nearLimitPercent = 80
)

// limited is a container, or a pod with a limit of its own.
type limited struct {
	report.Figures
	container string
	// name is for what is neither a pod nor a container.
	name string
}

func (l limited) subject() string {
	if l.container == "" {
		return cmp.Or(l.name, "The pod")
	}
	return "Container " + l.container
}

// limitedParts leaves out a container that only inherits the pod's limit: the pod speaks for it.
func (c *podCase) limitedParts() []limited {
	var parts []limited
	for _, k := range c.view.Containers {
		if k.Limit != nil && !k.Unenforced {
			parts = append(parts, limited{Figures: k.Figures, container: k.Name})
		}
	}
	if c.view.PodLevelLimit {
		pod := limited{Figures: c.view.Figures}
		pod.Throttling = throttlingOf(c.Cgroup)
		for _, k := range c.view.Containers {
			if k.Limit == nil {
				pod.Throttling = worseThrottling(pod.Throttling, k.Throttling)
			}
		}
		parts = append(parts, pod)
	}
	return parts
}

func (c *podCase) throttled() (findings []*finding) {
	for _, part := range c.limitedParts() {
		f := throttledFinding(part)
		switch {
		case f == nil:
			continue
		case c.spikeAccountsFor(part.container, part.Throttling):
			f.Severity, f.Advice = report.Info, nil
			f.says("%s Its start-up accounts for that.", throttledSentence(part))
		default:
			f.fixedBy(c.raiseLimit(part))
		}
		findings = append(findings, f)
	}
	return findings
}

func throttledSentence(part limited) string {
	return fmt.Sprintf("%s was throttled in %s of the periods in which it ran, %s.", part.subject(), words.Percent(part.Throttling.PercentOfPeriods), throttlingWindow(part.Throttling))
}

func throttledFinding(part limited) *finding {
	t := part.Throttling
	if t == nil || t.PercentOfPeriods < throttledInfoPercent {
		return nil
	}
	f := found(report.Throttled, report.Info, "is held back by its CPU limit").in(part.container).weighs(t.PercentOfPeriods)
	if t.PercentOfPeriods >= throttledWarningPercent && (t.Periods >= fewPeriods || !t.SinceStart) {
		f.Severity = report.Warning
		f.advise("Raise or remove the limit if latency matters. The request still guarantees its share.")
	}
	var quota, bursts string
	switch {
	case part.Limit == nil:
	case t.QuotaMilliseconds != nil && t.PeriodMilliseconds != nil:
		quota = fmt.Sprintf("Its %s limit allows %sms of CPU in each %sms period, and then it must wait.",
			cpu.Format(*part.Limit), words.Number(*t.QuotaMilliseconds), words.Number(*t.PeriodMilliseconds))
	default:
		quota = "Its limit is " + cpu.Format(*part.Limit) + "."
	}
	if share := part.PercentOf.Limit; share != nil && *share < nearLimitPercent && f.Severity == report.Warning {
		bursts = fmt.Sprintf("It averages only %s of the limit now, so it works in bursts%s.", words.Percent(*share), orWasBusier(t))
	} else if part.Usage == nil && t.SinceStart {
		bursts = "That may be long past: two readings some seconds apart show the present."
	}
	f.says("%s", words.Sentences(throttledSentence(part), quota, bursts))
	f.because("%.0f of %.0f active periods were throttled", t.PercentOfPeriods*t.Periods/100, t.Periods)
	if t.ThrottledSeconds != nil {
		f.because("its threads waited %ss in all", words.Number(*t.ThrottledSeconds))
	}
	return f
}

func orWasBusier(t *report.Throttling) string {
	if t.SinceStart {
		return " or was busier earlier"
	}
	return ""
}

func throttlingWindow(t *report.Throttling) string {
	switch {
	case t.WindowSeconds == nil && !t.SinceStart:
		return "between the readings"
	case t.WindowSeconds == nil:
		return "since it started"
	case t.SinceStart:
		return "since it started " + words.Seconds(*t.WindowSeconds) + " ago"
	}
	return "over " + words.Seconds(*t.WindowSeconds)
}

func (c *podCase) nearLimit() (findings []*finding) {
	for _, part := range c.limitedParts() {
		if valueOr(part.PercentOf.Limit, 0) >= nearLimitPercent {
			findings = append(findings, nearLimitFinding(part).fixedBy(c.raiseLimit(part)))
		}
	}
	return findings
}

func nearLimitFinding(part limited) *finding {
	share := *part.PercentOf.Limit
	return found(report.NearLimit, report.Warning, "is close to its CPU limit").in(part.container).weighs(share).
		says("%s uses %s of its %s limit. It cannot go above the limit, so it may want more than it gets.", part.subject(), words.Percent(share), cpu.Format(*part.Limit)).
		because("use %s, limit %s", cpu.Format(*part.Usage), cpu.Format(*part.Limit)).
		advise("Raise the limit, or spread the load over more replicas.")
}
