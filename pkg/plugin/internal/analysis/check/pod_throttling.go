package check

import (
	"cmp"
	"fmt"
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// throttledMinPeriods is the number of active CFS periods that a warning needs. An idle container is active only as
	// it starts and answers probes, so a high percentage of a few periods means little.
	throttledMinPeriods = 100
	// throttledMinPeriodsPerSecond lowers that number for a short window between two readings, which leaves out the
	// container's start. A warning then needs this many active periods for each second of the window.
	throttledMinPeriodsPerSecond = 2
)

// Throttled finds a container or a pod that uses up its CFS quota.
var Throttled = &Check{
	ID: "throttled",
	Doc: Doc{
		Brief: "the CPU limit pauses the container",
		Meaning: "The kernel pauses a container, or a pod with a pod-level limit, because it has used up its CPU " +
			"limit. The limit is a quota for each period of usually 100ms, so a container that works in bursts is " +
			"throttled even at a low average usage. That adds latency.",
		When: []string{
			fmt.Sprintf("Warning if %d%% or more of the periods in which it ran were throttled, and info from %d%%. "+
				"The figure is of the present, which is the last few minutes at most.",
				measure.ThrottledWarningPercent, measure.ThrottledInfoPercent),
			fmt.Sprintf("A warning needs %d active periods, or %s for each second between two readings.",
				throttledMinPeriods, words.Spell(throttledMinPeriodsPerSecond)),
			"Info if a start-up that is over accounts for the throttling.",
			fmt.Sprintf("Info if only a figure for the container's whole life is known, unless that life is under "+
				"%s, or the CPU pressure or the usage is high now.", words.Duration(snapshot.RecentPast)),
			fmt.Sprintf("Warning from %d%% if the container's liveness or startup probe kills it for being slow.",
				measure.ThrottledInfoPercent),
			fmt.Sprintf("With `--since` or `--since-time`, it also says when the worst pod was throttled in %d%% of "+
				"its periods or more, unless that was only in a start-up spike or the %s after a start.",
				measure.ThrottledWarningPercent, words.Duration(timeline.ThrottledAfterStart)),
			pastSeverityDoc,
		},
		Action: []string{
			"If latency matters, raise or remove the limit. The CPU that the container requests stays guaranteed.",
		},
	},
	HidesDemand: true,
	Run: AnyOf(
		For(func(p *measure.Pod) (found Findings) {
			for _, part := range p.Limited() {
				if measure.Throttled(part.Figures) {
					found = append(found, throttlingOf(p, part).finding())
				}
			}
			return found
		}),
		For(func(s Standalone) Findings {
			if !measure.Throttled(s.Figures) {
				return nil
			}
			return Findings{Throttling{Limited: measure.Limited{Figures: s.Figures}, name: s.Name}.finding()}
		}),
	),
}

// throttlingOf gathers what decides the severity of a container's or a pod's throttling. part.Throttling must be set.
func throttlingOf(p *measure.Pod, part measure.Limited) Throttling {
	t := Throttling{Limited: part, byStartup: p.StartupAccountsFor(part), Kill: throttledProbeKill(p, part)}
	if part.By == measure.BySandboxQuota {
		t.name = "The pod's sandbox (runtime class " + p.RuntimeClass + ")"
	}
	if part.Throttling.SinceStart {
		window := ptr.Deref(part.Throttling.WindowSeconds, math.Inf(1))
		heldBackNow := p.UnexplainedPressure() != nil || ptr.Deref(part.PercentOf.Limit, 0) >= measure.NearLimitPercent
		t.mayBePast = (p.KubeletReadPending || window >= snapshot.RecentPast.Seconds()) && !heldBackNow
	}
	return t
}

// throttledProbeKill returns the probe that kills a throttled container for not answering in time, or nil.
func throttledProbeKill(p *measure.Pod, part measure.Limited) *measure.ProbeKill {
	if kill := p.ProbeKill(part.Container); kill != nil && kill.Slow && measure.Throttled(part.Figures) {
		return kill
	}
	return nil
}

// Throttling describes a container, a pod or a Standalone subject that uses up its CFS quota.
type Throttling struct {
	measure.Limited
	// name is set for a subject that is neither a pod nor a container, such as a sandbox.
	name string
	// byStartup is true if a start-up that is over explains the throttling.
	byStartup bool
	// mayBePast is true if the figure covers the container's whole life, and nothing suggests that it still holds.
	mayBePast bool
	// Kill is set if a probe kills the container for being slow.
	Kill *measure.ProbeKill
}

// severe reports whether the throttling deserves a warning.
func (l Throttling) severe() bool {
	t := l.Throttling
	minPeriods := float64(throttledMinPeriods)
	if t.LifetimePercentOfPeriods != nil {
		minPeriods = min(minPeriods, throttledMinPeriodsPerSecond*ptr.Deref(t.WindowSeconds, throttledMinPeriods))
	}
	often := t.PercentOfPeriods >= measure.ThrottledWarningPercent && ptr.Deref(t.Periods, minPeriods) >= minPeriods
	return l.Kill != nil || often && !l.byStartup && !l.mayBePast
}

func (l Throttling) finding() *Finding {
	f := &Finding{Severity: report.Info, Container: l.Container, Weight: l.Throttling.PercentOfPeriods, Figures: l}
	if l.severe() {
		f.Severity = report.Warning
	}
	if l.Kill != nil {
		f.Weight += 100 // This outweighs any percentage, so that the workload's finding shows this pod.
	}
	return f
}

// Describe implements Figures.
func (l Throttling) Describe() Text {
	t := l.Throttling
	text := Text{Headline: "is held back by its CPU limit"}
	text.beginSummary(cmp.Or(l.name, containerSubject(l.Container)),
		fmt.Sprintf("was throttled in %s of the periods in which it ran, %s.",
			words.Percent(t.PercentOfPeriods), phrase.ThrottlingWindow(t)))
	if periods := t.Periods; periods != nil {
		text.Evidence = []string{
			fmt.Sprintf("%.0f of %.0f active periods were throttled", t.PercentOfPeriods**periods/100, *periods),
		}
	} else {
		text.Evidence = []string{"an alert reports it"}
		text.Lead = "ran out of its CPU limit in " + words.Percent(t.PercentOfPeriods) + " of the periods in which " +
			"it ran. That is all that the alert's figure means: it is not usage as a percentage of the limit"
	}
	if t.ThrottledSeconds != nil {
		text.Evidence = append(text.Evidence, "its threads waited "+words.Number(*t.ThrottledSeconds)+"s in all")
	}
	switch {
	case t.SinceStart:
		text.Headline = "was throttled for part of its life"
	case !l.severe():
		text.Headline = "is throttled now and then"
	}
	text.Symptom = fmt.Sprintf("So it is throttled in %s of its periods.", words.Percent(t.PercentOfPeriods))
	kill := l.Kill
	switch {
	case kill != nil:
		text.Headline = "is throttled, and its " + kill.Probe + " probe keeps killing it"
		text.Summary = words.Sentences(text.Summary, l.quotaSentence(), fmt.Sprintf(
			"That is likely why it answers its %s probe too late and is killed (%s so far).",
			kill.Probe, words.Count(kill.Restarts, "restart")))
		text.Also = giveProbeMoreTime
	case l.byStartup:
		text.Headline = "was throttled as it started"
		text.Summary += " Its start-up accounts for that."
	case l.mayBePast:
		text.Summary += " That may be long past: whether it is throttled now is unknown."
	default:
		text.Summary = words.Sentences(text.Summary, l.quotaSentence(), l.burstSentence())
	}
	if l.severe() {
		text.Remedy = "Raise or remove the limit if latency matters. The CPU that it requests stays guaranteed."
	}
	return text
}

// Data implements Figures.
func (l Throttling) Data() report.FindingFigures {
	d := dataOf(l.Figures)
	d.Throttling = l.Throttling
	if l.Kill != nil {
		d.Restarts = new(l.Kill.Restarts)
	}
	return d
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

// burstSentence returns a sentence that explains throttling at a low or unknown mean usage, or "" if none applies.
func (l Throttling) burstSentence() string {
	sinceStart := l.Throttling.SinceStart
	if percent := l.PercentOf.Limit; percent != nil && *percent < measure.NearLimitPercent && l.severe() {
		bursts := "It averages only " + words.Percent(*percent) + " of the limit now, so it works in bursts"
		if sinceStart {
			return bursts + " or was busier earlier."
		}
		return bursts + "."
	}
	if l.Usage == nil && l.Throttling.Periods == nil {
		return "A container that works in short bursts is throttled even at a low mean usage."
	}
	if l.Usage == nil && sinceStart {
		return "That may be long past: two readings a few seconds apart would show whether it is throttled now."
	}
	return ""
}
