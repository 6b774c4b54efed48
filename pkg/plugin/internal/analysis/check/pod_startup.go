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

// StartupSpike finds use that comes with a start.
var StartupSpike = &Check{
	ID: "startup-spike",
	Doc: "While it lasts: a container under five minutes old uses twice what its older replicas do, and more by a " +
		"margin of half its request, from 10m to 50m. With no older replica: 1.5 times its request and 50m more, " +
		"or more by the margin if it is at 80% of its limit or five times its request. Afterwards, up to an age of " +
		"30 minutes: its lifetime CPU is 2.5 times what its present rate explains, and 1 to 3 seconds more, by " +
		"the margin. With `--since`: use after a start is twice the steady use and twice that of the older " +
		"pods at the time or just before, and more by the margin; and it comes down again, within 30 minutes. " +
		"It is a " +
		"warning while it lasts, or with `--since` if the HPA took the last one for load. It is info once the HPA " +
		"no longer counts it: it is over, the pod is not Ready through it, or a scale-up window outlasts it. Jobs " +
		"and the control plane are exempt. In a paste it is info, and only likely: a new pod uses twice what it " +
		"later does or its replicas do, an HPA's load doubles and falls back around a rollout, or an alert on the " +
		"limit is twice the HPA's mean and comes with a rollout or is above what all pods use together.",
	ExplainsHPA: true,
	Transient:   true,
	Run: AnyOf(
		For(func(p *measure.Pod) Findings {
			// A start that throttling keeps from ever ending is told by that finding.
			killed := func(part measure.Limited) bool { return slowKill(p, part) != nil }
			if p.Startup == nil || slices.ContainsFunc(p.Limited(), killed) {
				return nil
			}
			return judgeSpike(Spike{Startup: p.Startup, kill: p.ProbeKill(p.Startup.Container)})
		}),
		For(func(t *timeline.Timeline) Findings { return judgeSpike(Spike{Startup: t.Startup, past: &t.View}) }),
	),
}

// Spike is a start-up, with the timeline that shows it if one does.
type Spike struct {
	*measure.Startup
	past *report.Timeline
	// kill is the probe that has had the container start again.
	kill *measure.ProbeKill
}

func judgeSpike(s Spike) Findings {
	if s.Startup == nil {
		return nil
	}
	f := &Finding{Severity: report.Info, Container: s.Container, Weight: s.Cost, Figures: s}
	if s.Ongoing {
		f.Weight = float64(s.Usage)
	}
	unwatched := s.HPA == nil || s.Counted == measure.MayHaveCounted
	if s.Ongoing && unwatched || (s.Ongoing || s.past != nil) && s.ReachesHPA() {
		f.Severity = report.Warning
	}
	return Findings{f}
}

// ReachesHPA reports whether the HPA takes the spike for load, or is about to.
func (s Spike) ReachesHPA() bool {
	return (s.Counted == measure.CountedAsLoad || s.Counted == measure.NotCountedYet) && !s.outwaited()
}

// Window is a scale-up window that outlasts it.
func (s Spike) Window() time.Duration { return WindowToOutwait(s.Lasted) }

// WindowToOutwait allows for a spike, and for the samples that still hold it.
func WindowToOutwait(spike time.Duration) time.Duration {
	return time.Minute * time.Duration(math.Ceil(max(spike.Minutes()+1, 2)))
}

func (s Spike) outwaited() bool { return s.HPA != nil && s.HPA.Up.Window >= s.Window() }

// alertWait is twice the longest start-up, which is only known from below, and a minute for the alert's own rate.
// One that is not over gets the five minutes for which it would count as a start-up.
func (s Spike) alertWait() (minutes int) {
	longest := s.Lasted
	if s.past != nil {
		for _, spike := range s.past.Spikes {
			longest = max(longest, snapshot.Seconds(spike.Seconds).Duration())
		}
	}
	wait := 2*longest + time.Minute
	if s.Ongoing {
		wait = max(wait, 5*time.Minute)
	}
	minutes = int(math.Ceil(wait.Minutes()))
	if minutes > 3 {
		return (minutes + 4) / 5 * 5
	}
	return max(minutes, 2)
}

// Describe implements Figures. It adds the cause, the limit's part and the HPA's to what was seen.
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
		t.Remedy = "Give it a startupProbe or readinessProbe that passes only when the start-up is over, " +
			"so that the HPA sets it aside."
	}
	if s.kill != nil && s.Ongoing {
		t.Remedy = fmt.Sprintf("Waiting will not help while its %s probe restarts it. See why that fails with kubectl "+
			"describe pod; if it is only slow, give it a longer timeoutSeconds.", s.kill.Probe)
	}
	if s.Limit == nil {
		return t
	}
	alert := fmt.Sprintf(`An alert on the limit sees each new pod alone, so have it wait %d min ("for: %[1]dm").`,
		s.alertWait())
	if s.Stretched {
		t.Also = alert
		t.Advice = []string{"Raise the limit, to shorten the start-up."}
	} else {
		t.Advice = []string{alert}
	}
	return t
}

func describeOngoingSpike(s *measure.Startup) Text {
	use, age, against := cpu.Format(s.Usage), words.Duration(s.Age), "its request is "+cpu.Format(s.Request)
	if s.Settled != nil {
		against = "its older replicas use " + cpu.Format(*s.Settled)
	}
	t := Text{
		Headline: "is likely starting up",
		Summary: fmt.Sprintf("Container %s is likely starting up: it is %s old and uses %s, while %s.",
			s.Container, age, use, against),
		Evidence: []string{fmt.Sprintf("use %s at age %s; %s", use, age, against)},
	}
	if s.Settled == nil {
		t.Summary += " If that lasts beyond 5 min, it is load."
	}
	if s.Lifetime != nil {
		t.Evidence = append(t.Evidence, fmt.Sprintf("%.1f CPU-seconds so far", s.Lifetime.CPUSeconds))
	}
	t.Remedy = "Look again in a few minutes, before you change anything."
	return t
}

func describeEndedSpike(s *measure.Startup) Text {
	use, life := cpu.Format(s.Usage), s.Lifetime
	return Text{
		Headline: "had a start-up spike",
		Summary: fmt.Sprintf("Container %s uses %s now, but has used about %.0f CPU-seconds more than that explains "+
			"since it started %s ago, most likely on starting up.", s.Container, use, s.Cost, words.Duration(s.Age)),
		Evidence: []string{fmt.Sprintf("%.1f CPU-seconds in %s; %s would give %.1f",
			life.CPUSeconds, words.Seconds(life.Seconds), use, life.At(s.Usage))},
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
		Summary: fmt.Sprintf("%s. That of %s peaked at %s and cost about %.0f CPU-seconds.",
			had, s.Pod, cpu.Format(measure.RoundedUp(s.Peak)), s.Cost),
		Evidence: []string{"steady use " + cpu.Format(s.Steady)},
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
	case !s.Stretched:
		return limit + " hardly held it back."
	case s.Ongoing:
		return limit + " stretches the start-up."
	}
	return limit + " stretched that to " + words.Duration(s.Lasted) + " or more."
}

func (s Spike) hpaSentence() string {
	switch {
	case s.HPA == nil:
		return ""
	case s.Counted != measure.SetAside && s.outwaited():
		return "So far the HPA's scale-up window of " + words.Duration(s.HPA.Up.Window) + " outlasts it."
	case s.Counted == measure.CountedAsLoad && s.Ongoing:
		return "The HPA counts it as load, because the pod was Ready before it was over."
	case s.Counted == measure.CountedAsLoad:
		return "The HPA counted it as load, because the pod was Ready before it was over."
	case s.Counted == measure.SetAside:
		return "The HPA set the spike aside, because the pod was not Ready yet."
	case s.Counted == measure.NotCountedYet:
		return "The HPA does not count it yet, but will with the first whole sample since the pod became Ready."
	}
	return "Whether the HPA counted it cannot be told."
}
