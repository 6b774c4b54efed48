package check

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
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

// Describe implements Figures. It describes the spike, then its cause, and then how the limit and the HPA affected it.
func (s Spike) Describe() (t Text) {
	switch {
	case s.past != nil:
		t = describePastSpikes(s.Startup, s.past)
	case s.Ongoing:
		t = describeOngoingSpike(s.Startup)
	default:
		t = describeEndedSpike(s.Startup)
	}
	t.Summary = words.Sentences(t.Summary, triggerSentence(s.Trigger), s.limitSentence(), s.hpaSentence())
	if s.ReachesHPA() {
		t.Remedy = "Give it a startupProbe or readinessProbe that passes only when the start-up is over, so that the " +
			"HPA ignores the spike."
	}
	if s.kill != nil && s.Ongoing {
		t.Remedy = fmt.Sprintf("Waiting will not help while its %s probe restarts it. See why that fails with kubectl "+
			"describe pod; if it is only slow, give it a longer timeoutSeconds.", s.kill.Probe)
	}
	if s.Limit == nil {
		return t
	}
	alert := fmt.Sprintf(`An alert on the limit sees each new pod alone, so have it wait %d min ("for: %[1]dm").`,
		s.alertForMinutes())
	if s.SlowedByLimit {
		t.Also = alert
		t.Advice = []string{"Raise the limit, to shorten the start-up."}
	} else {
		t.Advice = []string{alert}
	}
	return t
}

func describeOngoingSpike(s *measure.Startup) Text {
	usage, age := cpu.Format(s.Usage), words.Duration(s.Age)
	against := "its request is " + cpu.Format(s.Request)
	if s.PeerUsage != nil {
		against = "its older replicas use " + cpu.Format(*s.PeerUsage)
	}
	t := Text{
		Headline: "is likely starting up",
		Summary: fmt.Sprintf("Container %s is likely starting up: it is %s old and uses %s, while %s.",
			s.Container, age, usage, against),
		Evidence: []string{fmt.Sprintf("usage %s at age %s; %s", usage, age, against)},
	}
	if s.PeerUsage == nil {
		t.Summary += " If that lasts beyond 5 min, it is load."
	}
	if s.Lifetime != nil {
		t.Evidence = append(t.Evidence, fmt.Sprintf("%.1f CPU-seconds so far", s.Lifetime.CPUSeconds))
	}
	t.Remedy = "Look again in a few minutes, before you change anything."
	return t
}

func describeEndedSpike(s *measure.Startup) Text {
	usage := cpu.Format(s.Usage)
	life := s.Lifetime
	return Text{
		Headline: "had a start-up spike",
		Summary: fmt.Sprintf("Container %s uses %s now. It has used about %.0f CPU-seconds more than that rate "+
			"explains since it started %s ago, most likely during "+
			"start-up.", s.Container, usage, s.Cost, words.Duration(s.Age)),
		Evidence: []string{fmt.Sprintf("%.1f CPU-seconds in %s; %s would give %.1f",
			life.CPUSeconds, words.Seconds(life.Seconds), usage, life.At(s.Usage))},
	}
}

func describePastSpikes(s *measure.Startup, past *report.Timeline) Text {
	gone := 0
	for _, spike := range past.Spikes {
		if spike.Gone {
			gone++
		}
	}
	had := fmt.Sprintf("%d of %s had a spike", len(past.Spikes), words.Count(len(past.Starts), "start"))
	if gone > 0 {
		where := words.Pick(gone, "a pod that no longer exists", "pods that no longer exist")
		had += fmt.Sprintf(", %d in %s", gone, where)
	}
	return Text{
		Headline: "spikes at start-up",
		Summary: fmt.Sprintf("%s. The spike of %s peaked at %s and cost about %.0f CPU-seconds.",
			had, s.Pod, cpu.Format(measure.RoundedUp(s.Peak)), s.Cost),
		Evidence: []string{"steady usage " + cpu.Format(s.Steady)},
	}
}

func triggerSentence(t measure.Trigger) string {
	switch {
	case t.Kind == measure.ByRestart:
		return "The cause was a restart of the container."
	case t.Kind == measure.ByHPA:
		return "The cause was a scale-up by the HPA."
	case t.Kind == measure.ByScaleUp:
		return "The cause was a scale-up."
	case t.Kind != measure.ByRollout:
		return ""
	case t.Revision == 1:
		return "The cause was its first rollout."
	case t.Revision > 1:
		return fmt.Sprintf("The cause was the rollout of revision %d.", t.Revision)
	}
	return "The cause was a rollout."
}

func (s Spike) limitSentence() string {
	if s.Limit == nil {
		return ""
	}
	limit := "Its " + cpu.Format(*s.Limit) + " limit"
	switch {
	case !s.SlowedByLimit:
		return limit + " hardly slowed it."
	case s.Ongoing:
		return limit + " slows the start-up."
	}
	return limit + " slowed the start-up to " + words.Duration(s.Lasted) + " or more."
}

func (s Spike) hpaSentence() string {
	switch {
	case s.HPA == nil:
		return ""
	case s.Counted != measure.SetAside && s.coveredByWindow():
		return "So far the HPA's scale-up window of " + words.Duration(s.HPA.Up.Window) + " is longer than the spike."
	case s.Counted == measure.CountedAsLoad && s.Ongoing:
		return "The HPA counts it as load, because the pod was Ready before it was over."
	case s.Counted == measure.CountedAsLoad:
		return "The HPA counted it as load, because the pod was Ready before it was over."
	case s.Counted == measure.SetAside:
		return "The HPA ignored the spike, because the pod was not Ready yet."
	case s.Counted == measure.NotCountedYet:
		return "The HPA does not count it yet, but will once a whole sample is from after the pod became Ready."
	}
	return "Whether the HPA counted it is unknown."
}
