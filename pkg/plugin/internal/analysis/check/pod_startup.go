package check

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var startupChecks = []*Check{StartupSpike}

// StartupSpike finds a spike in usage that a container's start-up causes.
var StartupSpike = &Check{
	ID: "startup-spike",
	Doc: Doc{
		Brief: "usage spikes while a container starts",
		Meaning: "A container uses far more CPU while it starts than it does afterwards. An HPA may count that as " +
			"load and add pods, which spike too. An alert on the limit may fire on each new pod.",
		When: []string{
			"Warning while the spike lasts, or with `--since` if the HPA counted the last one as load. Jobs and the " +
				"control plane are exempt.",
			"Info once the HPA no longer counts it: it is over, the pod is not Ready during it, or a scale-up " +
				"stabilization window is longer.",
			fmt.Sprintf("The margin in the rules below is %s the container's request, but at least %dm and at most "+
				"%dm.", words.Fraction(measure.SpikeMarginRatio), measure.MinSpikeMargin, measure.MaxSpikeMargin),
			fmt.Sprintf("While it lasts: a container under %s minutes old uses %s what its older replicas do, and "+
				"exceeds them by the margin.",
				words.Spell(measure.StartupAge.Minutes()), words.Factor(measure.SpikeFactor)),
			fmt.Sprintf("With no older replica: it uses %s its request, and %dm more than it. The margin is enough "+
				"if it is at %d%% of its limit or %s its request.",
				words.Factor(measure.SpikeRequestFactor), measure.MaxSpikeMargin, measure.NearLimitPercent,
				words.Factor(measure.FarAboveRequestFactor)),
			fmt.Sprintf("Afterwards, up to an age of %v minutes: its total CPU time is %s what its current usage "+
				"explains, and %d to %d CPU-seconds more, depending on the margin.",
				measure.StartupDetectableAge.Minutes(), words.Factor(measure.EndedSpikeFactor),
				measure.MinEndedSpikeSeconds, measure.EndedSpikeSeconds),
			fmt.Sprintf("With `--since`: the usage after a start is %s both the steady usage and that of the older "+
				"pods at the time or just before. It exceeds them by the margin, and comes down again.",
				words.Factor(measure.SpikeFactor)),
			fmt.Sprintf("With `--since`, a spike that lasts beyond %v minutes must be down for %s of the time from "+
				"then up to an age of %v minutes.",
				measure.StartupAge.Minutes(), words.Fraction(timeline.FellBackQuantile),
				measure.StartupDetectableAge.Minutes()),
			fmt.Sprintf("In a paste it is info, and only likely: a new pod uses %s what it later does or what its "+
				"replicas do, or an HPA's load rises to %s its level and falls back around a rollout.",
				words.Factor(measure.SpikeFactor), words.Factor(measure.SpikeFactor)),
			fmt.Sprintf("A pasted alert on the limit also counts if it is %s the HPA's mean, and either comes with a "+
				"rollout or is above what all pods use together.", words.Factor(measure.SpikeFactor)),
		},
		Action: []string{
			"Give the pod a startupProbe or readinessProbe that passes only when the start-up is over, so that the " +
				"HPA ignores the spike.",
			"Have alerts on the limit wait longer than a start-up, with `for`. If the limit slows the start-up, " +
				"raise it.",
		},
	},
	ExplainsHPA: true,
	Transient:   true,
	Run: AnyOf(
		For(func(p *measure.Pod) Findings {
			// If throttling gets the container killed before its start-up ends, the check Throttled reports that.
			killed := func(part measure.Limited) bool { return throttledProbeKill(p, part) != nil }
			if p.Startup == nil || slices.ContainsFunc(p.Limited(), killed) {
				return nil
			}
			return judgeSpike(Spike{Startup: p.Startup, kill: p.ProbeKill(p.Startup.Container)})
		}),
		For(func(t *timeline.Timeline) Findings { return judgeSpike(Spike{Startup: t.Startup, past: &t.View}) }),
	),
}

// Spike describes a start-up spike.
type Spike struct {
	*measure.Startup
	// past is the timeline that shows the spike. It is nil if the spike was measured on the running container.
	past *report.Timeline
	// kill is the probe that got the container restarted, or nil.
	kill *measure.ProbeKill
}

// judgeSpike returns a warning if the HPA counts an ongoing spike or a spike in a timeline as load. An ongoing spike is
// also a warning if no HPA is known to read it. Any other spike is info.
func judgeSpike(s Spike) Findings {
	if s.Startup == nil {
		return nil
	}
	f := &Finding{Severity: report.Info, Container: s.Container, Weight: s.Cost, Figures: s}
	if s.Ongoing {
		f.Weight = float64(s.Usage)
	}
	noHPAKnownToRead := s.HPA == nil || s.Counted == measure.MayHaveCounted
	if s.Ongoing && noHPAKnownToRead || (s.Ongoing || s.past != nil) && s.ReachesHPA() {
		f.Severity = report.Warning
	}
	return Findings{f}
}

// ReachesHPA reports whether the HPA counts the spike as load, or is about to, and no stabilization window covers it.
func (s Spike) ReachesHPA() bool {
	return (s.Counted == measure.CountedAsLoad || s.Counted == measure.NotCountedYet) && !s.coveredByWindow()
}

// Window returns a scale-up stabilization window that is long enough to cover the spike.
func (s Spike) Window() time.Duration { return StabilizationWindowFor(s.Lasted) }

// StabilizationWindowFor returns a scale-up stabilization window, in whole minutes, that covers a spike of the given
// length and the samples that still include the spike.
func StabilizationWindowFor(spike time.Duration) time.Duration {
	const sampleMinutes, minMinutes = 1, 2
	return time.Minute * time.Duration(math.Ceil(max(spike.Minutes()+sampleMinutes, minMinutes)))
}

// coveredByWindow reports whether the HPA's scale-up stabilization window already covers the spike.
func (s Spike) coveredByWindow() bool { return s.HPA != nil && s.HPA.Up.Window >= s.Window() }

// alertForMinutes returns the "for" duration that keeps an alert on the limit from firing on a start-up. That is twice
// the longest start-up, whose length is only a lower bound, plus a minute for the window of the alert's rate. An
// ongoing start-up gets at least measure.StartupAge. A long duration is rounded up to a multiple of five minutes.
func (s Spike) alertForMinutes() (minutes int) {
	const minMinutes, maxUnrounded, roundTo = 2, 3, 5
	longest := s.Lasted
	if s.past != nil {
		for _, spike := range s.past.Spikes {
			longest = max(longest, snapshot.Seconds(spike.Seconds).Duration())
		}
	}
	wait := 2*longest + time.Minute
	if s.Ongoing {
		wait = max(wait, measure.StartupAge)
	}
	minutes = int(math.Ceil(wait.Minutes()))
	if minutes > maxUnrounded {
		return (minutes + roundTo - 1) / roundTo * roundTo
	}
	return max(minutes, minMinutes)
}
