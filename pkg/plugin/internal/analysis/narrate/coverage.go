package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are the names by which an answer refers to a pod's usage, and to the time that it waits for a CPU.
const (
	usageTopic = "CPU usage"
	cpuWait    = "the wait for a CPU"
)

// Coverage lists what an answer did and did not check, so that the user never mistakes "nothing was found" for "nothing
// is wrong".
type Coverage struct {
	// checked and unchecked hold noun phrases such as "settings" and "throttling".
	checked, unchecked []string
	// someIgnored is true if an alarm was ignored at the user's request.
	someIgnored bool
	// pending lists what is still being read from the kubelets.
	pending []string
}

// record records a topic, such as throttling, as checked, unchecked or partly both. pods is the number of pods to which
// the topic applies, and unread is how many of them lack the data.
func (c *Coverage) record(name string, pods, unread int) {
	if unread < pods {
		c.checked = append(c.checked, name)
	}
	if unread > 0 && unread < pods {
		c.unchecked = append(c.unchecked, "the "+name+" of "+words.Count(unread, "pod"))
	} else if unread > 0 {
		c.unchecked = append(c.unchecked, name)
	}
}

// CoverageOf works out what the survey could and could not check.
func CoverageOf(s *check.Survey) (c Coverage) {
	facts := s.Cluster.Facts
	count := func(pods []*measure.Pod, has func(*measure.Pod) bool) int { return len(slicex.Filter(pods, has)) }
	pods := slicex.Filter(MeasuredPods(s.Pods), func(p *measure.Pod) bool { return !p.Finished() })
	running := slicex.Filter(pods, ShouldHaveUsage)
	limited := slicex.Filter(running, func(p *measure.Pod) bool { return !p.Unlimited() })

	if len(pods) == 0 {
		c.unchecked = []string{"settings", usageTopic, "throttling"}
	}
	c.record("settings", len(pods), count(pods, func(p *measure.Pod) bool { return p.View.SpecUnknown }))
	c.record(usageTopic, len(running), count(running, func(p *measure.Pod) bool { return p.Focused().Usage == nil }))
	throttlingUnknown := count(limited, func(p *measure.Pod) bool {
		noFigure := p.Focused().Throttling == nil && p.View.Throttling == nil
		return p.ThrottlingUnknown() || noFigure && hasWaitingContainer(p)
	})
	switch {
	case facts.Pending && throttlingUnknown > 0:
		c.pending = []string{"throttling", cpuWait}
	case facts.Pending:
		c.pending = []string{cpuWait}
	case count(limited, hasOnlyLifetimeThrottling) > 0:
		c.record("present throttling", len(limited), throttlingUnknown)
	default:
		c.record("throttling", len(limited), throttlingUnknown)
	}
	undecided := slicex.Filter(s.HPAs, func(h check.HPA) bool {
		unclear := h.Subject.Decision.Outcome == autoscale.Undetermined || h.Subject.Reported().Outdated != nil
		return unclear && !HasAlarm(h.Findings)
	})
	switch {
	case facts.GapAbout(snapshot.TopicHPAs) != nil:
		c.unchecked = append(c.unchecked, "HPAs")
	case len(undecided) > 0:
		c.unchecked = append(c.unchecked, words.Pick(len(undecided), "the HPA's decision", "the HPAs' decisions"))
	case len(s.HPAs) > 0:
		c.checked = append(c.checked, words.Pick(len(s.HPAs), "HPA", "HPAs"))
	}
	if count(running, func(p *measure.Pod) bool { return p.View.Usage != nil && p.NodeUsage == nil }) > 0 {
		c.unchecked = append(c.unchecked, "whether the node is full")
	}
	if facts.GapAbout(snapshot.TopicEvents) != nil {
		c.unchecked = append(c.unchecked, "probes")
	}
	if facts.GapAbout(snapshot.TopicInput) != nil {
		c.unchecked = append(c.unchecked, "part of the input")
	}
	c.someIgnored = HasAlarm(s.Ignored())
	return c
}

// hasOnlyLifetimeThrottling reports whether the throttling of a container that the user asked about is known only as a
// total since its start, so that its present throttling is unknown.
func hasOnlyLifetimeThrottling(p *measure.Pod) bool {
	return slices.ContainsFunc(p.Limited(), func(part measure.Limited) bool {
		return part.Throttling != nil && part.Throttling.SinceStart && p.InFocus(part.Container)
	})
}

// hasWaitingContainer reports whether an app container or a sidecar is in a waiting state, such as CrashLoopBackOff.
func hasWaitingContainer(p *measure.Pod) bool {
	return slices.ContainsFunc(p.LongRunning(), func(c *snapshot.Container) bool { return c.Waiting != "" })
}

// notChecked lists what is still being measured and what was not checked. It returns "" if everything was checked.
func (c Coverage) notChecked() string {
	listed := func(heading string, things []string) string {
		if len(things) == 0 {
			return ""
		}
		return heading + ": " + words.All(things, "and") + "."
	}
	return words.Sentences(listed("Still measuring", c.pending), listed("Not checked", c.unchecked))
}

// AllClear returns the closing sentences of an answer that has no alarm. They name what was checked and what was not.
// possessive is "its" or "their".
func (c Coverage) AllClear(possessive string) string {
	checked := possessive + " " + words.All(c.checked, "or")
	switch {
	case len(c.checked) == 0:
		return c.notChecked()
	case c.someIgnored:
		return words.Sentences(c.notChecked(), "Only ignored findings show in "+checked+".")
	case len(c.unchecked)+len(c.pending) == 0 && slices.Contains(c.checked, usageTopic):
		return "Nothing is wrong with " + checked + "."
	default:
		return words.Sentences(c.notChecked(), "No problem shows in "+checked+".")
	}
}

// onlySettings reports whether only the settings of a live cluster could be checked: it has running pods or HPAs, but
// no pod has a usage or throttling figure, and no HPA decision could be replayed.
func onlySettings(s *check.Survey) bool {
	measured := func(p check.Pod) bool {
		figures := p.Subject.Focused()
		return figures.Usage != nil || figures.Throttling != nil || p.Subject.View.Throttling != nil
	}
	decided := func(h check.HPA) bool { return h.Subject.Decision.Outcome != autoscale.Undetermined }
	runs := func(p check.Pod) bool { return ShouldHaveUsage(p.Subject) }
	return s.Cluster.Facts.Source == snapshot.ClusterSource &&
		(len(s.HPAs) > 0 || slices.ContainsFunc(s.Pods, runs)) &&
		!slices.ContainsFunc(s.Pods, measured) && !slices.ContainsFunc(s.HPAs, decided)
}
