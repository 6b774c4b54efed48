package check

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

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

// Data implements Figures.
func (s Spike) Data() report.FindingFigures {
	d := report.FindingFigures{Limit: s.Limit}
	if s.past != nil {
		d.Startup = report.StartupFigures{
			Peak:             new(s.Peak),
			Steady:           new(s.Steady),
			Starts:           new(len(s.past.Starts)),
			Spikes:           new(len(s.past.Spikes)),
			SpikesInGonePods: new(spikesInGonePods(s.past)),
		}
	} else {
		d.Usage, d.Request = new(s.Usage), nonZero(s.Request)
		d.Pods.TypicalUsage = s.PeerUsage
		d.Startup.AgeSeconds = new(s.Age.Seconds())
	}
	if life := s.Lifetime; life != nil {
		d.Startup.LifetimeCPUSeconds, d.Startup.LifetimeSeconds = new(life.CPUSeconds), new(life.Seconds)
	}
	if s.past != nil || !s.Ongoing {
		d.Startup.CostCPUSeconds = new(s.Cost)
	}
	if s.SlowedByLimit && !s.Ongoing {
		d.Startup.LastedSeconds = new(s.Lasted.Seconds())
	}
	if s.coveredByWindow() {
		d.HPA.StabilizationWindowSeconds = new(s.HPA.Up.Window.Seconds())
	}
	d.Startup.Revision = nonZero(s.Trigger.Revision)
	return d
}

func spikesInGonePods(past *report.Timeline) (gone int) {
	for _, spike := range past.Spikes {
		if spike.Gone {
			gone++
		}
	}
	return gone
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
			"explains since it started %s ago, most likely during start-up.",
			s.Container, usage, s.Cost, words.Duration(s.Age)),
		Evidence: []string{fmt.Sprintf("%.1f CPU-seconds in %s; %s would give %.1f",
			life.CPUSeconds, words.Seconds(life.Seconds), usage, life.At(s.Usage))},
	}
}

func describePastSpikes(s *measure.Startup, past *report.Timeline) Text {
	gone := spikesInGonePods(past)
	had := fmt.Sprintf("%d of %s had a spike", len(past.Spikes), words.Count(len(past.Starts), "start"))
	if len(past.Starts) == 1 {
		had = "The only start had a spike"
	}
	switch {
	case gone > 0 && len(past.Spikes) == 1:
		had += ", in a pod that no longer exists"
	case gone > 0:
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
		return "The HPA does not count it yet, but will with the first sample taken entirely after the pod became " +
			"Ready."
	}
	return "Whether the HPA counted it is unknown."
}
