package check

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var limitChecks = []*Check{Throttled, NearLimit}

const (
	// ThrottledInfoPercent is the share of periods from which throttling is told.
	ThrottledInfoPercent = 5
	// fewPeriods is too short a life to warn about: an idle container's only busy periods are its start.
	fewPeriods = 100
)

// Throttled finds a quota that runs out.
var Throttled = &Check{
	ID: "throttled",
	Doc: "A container used up its quota in 25% of its active periods or more (warning), or 5% (info). A lifetime " +
		"figure needs 100 periods to be a warning, and is info if a start-up that is over accounts for it. " +
		"From 5% it is a warning if the container's liveness or startup probe kills it for being slow.",
	HoldsBack: true,
	Pod: func(p *measure.Pod) (found Findings) {
		for _, part := range p.Limited() {
			if throttles(part.Figures) {
				t := Throttling{Limited: part, byStartup: p.StartupAccountsFor(part)}
				t.Kill = slowKill(p, part)
				if part.By == measure.BySandboxQuota {
					t.name = "The pod's sandbox (runtime class " + p.RuntimeClass + ")"
				}
				found = append(found, t.finding())
			}
		}
		return found
	},
	Cgroup: func(g report.Cgroup) Findings {
		if !throttles(g.Figures) {
			return nil
		}
		return Findings{Throttling{Limited: measure.Limited{Figures: g.Figures}, name: phrase.Cgroup(g)}.finding()}
	},
}

func throttles(f report.Figures) bool {
	return f.Throttling != nil && f.Throttling.PercentOfPeriods >= ThrottledInfoPercent
}

// slowKill is nil unless the container is throttled, and a probe kills it for not answering in time.
func slowKill(p *measure.Pod, part measure.Limited) *measure.ProbeKill {
	if kill := p.ProbeKill(part.Container); kill != nil && kill.Slow && throttles(part.Figures) {
		return kill
	}
	return nil
}

// Throttling is something whose quota runs out.
type Throttling struct {
	measure.Limited
	// name is for what is neither a pod nor a container.
	name      string
	byStartup bool
	// Kill is set where a probe kills it for being slow.
	Kill *measure.ProbeKill
}

func (l Throttling) severe() bool {
	t := l.Throttling
	often := t.PercentOfPeriods >= measure.ThrottledWarningPercent &&
		(ptr.Deref(t.Periods, 0) >= fewPeriods || !t.SinceStart)
	return l.Kill != nil || often && !l.byStartup
}

func (l Throttling) finding() *Finding {
	f := &Finding{Severity: report.Info, Container: l.Container, Weight: l.Throttling.PercentOfPeriods, Figures: l}
	if l.severe() {
		f.Severity = report.Warning
	}
	if l.Kill != nil {
		f.Weight += 100 // so that this pod speaks for its workload
	}
	return f
}

// Describe implements Figures.
func (l Throttling) Describe() Text {
	t := l.Throttling
	text := Text{
		Headline: "is held back by its CPU limit",
		Summary: fmt.Sprintf("%s was throttled in %s of the periods in which it ran, %s.",
			cmp.Or(l.name, containerOrPod(l.Container)), words.Percent(t.PercentOfPeriods), phrase.ThrottlingWindow(t)),
	}
	if periods := t.Periods; periods != nil {
		text.Evidence = []string{
			fmt.Sprintf("%.0f of %.0f active periods were throttled", t.PercentOfPeriods**periods/100, *periods),
		}
	} else {
		text.Evidence = []string{"an alert reports it"}
		text.Lead = "ran out of its CPU limit in " + words.Percent(t.PercentOfPeriods) + " of the periods in " +
			"which it ran. That is all that the alert's figure means: it is no share of the limit in use"
	}
	if t.ThrottledSeconds != nil {
		text.Evidence = append(text.Evidence, "its threads waited "+words.Number(*t.ThrottledSeconds)+"s in all")
	}
	if !l.severe() {
		text.Headline = "is throttled now and then"
	}
	text.Symptom = fmt.Sprintf("So it is throttled in %s of its periods.", words.Percent(t.PercentOfPeriods))
	switch kill := l.Kill; {
	case kill != nil:
		text.Headline = "is throttled, and its " + kill.Probe + " probe keeps killing it"
		text.Summary = words.Sentences(text.Summary, l.quotaSentence(), fmt.Sprintf(
			"That is likely why it answers its %s probe too late and is killed (%s so far).",
			kill.Probe, words.Count(kill.Restarts, "restart")))
		text.Also = "Give the probe more time: a longer timeoutSeconds, or a startupProbe that covers the start."
	case l.byStartup:
		text.Headline = "was throttled as it started"
		text.Summary += " Its start-up accounts for that."
	default:
		text.Summary = words.Sentences(text.Summary, l.quotaSentence(), l.burstSentence())
	}
	if l.severe() {
		text.Remedy = "Raise or remove the limit if latency matters. The request still guarantees its share."
	}
	return text
}

func (l Throttling) quotaSentence() string {
	quota, period := l.Throttling.QuotaMilliseconds, l.Throttling.PeriodMilliseconds
	switch {
	case l.Limit == nil:
		return ""
	case quota == nil || period == nil:
		return "Its limit is " + cpu.Format(*l.Limit) + "."
	}
	allows := "Its " + cpu.Format(*l.Limit) + " limit allows"
	if l.By == measure.BySandboxQuota {
		allows = "Its limits and overhead allow"
	}
	return fmt.Sprintf("%s %sms of CPU in each %sms period, and then it must wait.",
		allows, words.Number(*quota), words.Number(*period))
}

func (l Throttling) burstSentence() string {
	sinceStart := l.Throttling.SinceStart
	if share := l.PercentOf.Limit; share != nil && *share < measure.NearLimitPercent && l.severe() {
		bursts := "It averages only " + words.Percent(*share) + " of the limit now, so it works in bursts"
		if sinceStart {
			return bursts + " or was busier earlier."
		}
		return bursts + "."
	}
	if l.Usage == nil && l.Throttling.Periods == nil {
		return "A container that works in short bursts is throttled even at a low mean use."
	} else if l.Usage == nil && sinceStart {
		return "That may be long past: two readings some seconds apart show the present."
	}
	return ""
}

// NearLimit finds use that has almost reached a limit.
var NearLimit = &Check{
	ID: "near-limit",
	Doc: "Warning. Use is 80% or more of a limit, of the cores that a container has to itself, or of what " +
		"Fargate gives the pod.",
	FollowsLoad: true,
	Pod: func(p *measure.Pod) (found Findings) {
		for _, part := range p.Capped() {
			found = append(found, judgeLimitUse(LimitUse{Limited: part})...)
		}
		return found
	},
	Cgroup: func(g report.Cgroup) Findings {
		return judgeLimitUse(LimitUse{measure.Limited{Figures: g.Figures}, phrase.Cgroup(g)})
	},
	Process: func(p report.Process) Findings {
		return judgeLimitUse(LimitUse{measure.Limited{Figures: p.Figures}, p.Command})
	},
}

// LimitUse is something that uses most of its limit.
type LimitUse struct {
	measure.Limited
	// name is for what is neither a pod nor a container.
	name string
}

func judgeLimitUse(l LimitUse) Findings {
	share := ptr.Deref(l.PercentOf.Limit, 0)
	if share < measure.NearLimitPercent {
		return nil
	}
	return Findings{{Severity: report.Warning, Container: l.Container, Weight: share, Figures: l}}
}

// Describe implements Figures.
func (l LimitUse) Describe() Text {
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
	case measure.ByOwnCores:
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
