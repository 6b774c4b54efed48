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

const cpuWait = "the wait for a CPU"

// coverage is what an answer rests on, so that "nothing was found" never passes for "nothing is wrong".
type coverage struct {
	checked, unchecked []string
	someIgnored        bool
	// pending is what the kubelets have yet to tell.
	pending []string
}

// part files one thing by how many of the pods that have it could be read.
func (c *coverage) part(name string, pods, unread int) {
	if unread < pods {
		c.checked = append(c.checked, name)
	}
	if unread > 0 && unread < pods {
		c.unchecked = append(c.unchecked, "the "+name+" of "+words.Count(unread, "pod"))
	} else if unread > 0 {
		c.unchecked = append(c.unchecked, name)
	}
}

func CoverageOf(s *check.Survey) (c coverage) {
	facts := s.Cluster.Facts
	count := func(pods []*measure.Pod, has func(*measure.Pod) bool) int { return len(slicex.Filter(pods, has)) }
	pods := slicex.Filter(MeasuredOf(s.Pods), func(p *measure.Pod) bool { return !p.Finished() })
	running := slicex.Filter(pods, ShouldHaveUsage)
	limited := slicex.Filter(running, func(p *measure.Pod) bool { return !p.Unlimited() })

	if len(pods) == 0 {
		c.unchecked = []string{"settings", "use", "throttling"}
	}
	c.part("settings", len(pods), count(pods, func(p *measure.Pod) bool { return p.View.SpecUnknown }))
	c.part("use", len(running), count(running, func(p *measure.Pod) bool { return p.Focused().Usage == nil }))
	unknown := count(limited, func(p *measure.Pod) bool {
		return p.ThrottlingUnknown() || p.Focused().Throttling == nil && p.View.Throttling == nil && isDown(p)
	})
	switch {
	case facts.Pending && unknown > 0:
		c.pending = []string{"throttling", cpuWait}
	case facts.Pending:
		c.pending = []string{cpuWait}
	case count(limited, knownForLifeOnly) > 0:
		c.part("present throttling", len(limited), unknown)
	default:
		c.part("throttling", len(limited), unknown)
	}
	undecided := slicex.Filter(s.HPAs, func(h check.HPA) bool {
		return (h.Subject.Decision.Outcome == autoscale.Undetermined || h.Subject.Reported().Outdated != nil) && !HasAlarm(h.Findings)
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

func knownForLifeOnly(p *measure.Pod) bool {
	return slices.ContainsFunc(p.Limited(), func(part measure.Limited) bool {
		return part.Throttling != nil && part.Throttling.SinceStart && p.InFocus(part.Container)
	})
}

func isDown(p *measure.Pod) bool {
	return slices.ContainsFunc(p.LongRunning(), func(c *snapshot.Container) bool { return c.Waiting != "" })
}

// notChecked is empty if all was.
func (c coverage) notChecked() string {
	listed := func(heading string, things []string) string {
		if len(things) == 0 {
			return ""
		}
		return heading + ": " + words.All(things, "and") + "."
	}
	return words.Sentences(listed("Still measuring", c.pending), listed("Not checked", c.unchecked))
}

// AllClear is for an answer with no alarm. whose is "its" or "their".
func (c coverage) AllClear(whose string) string {
	switch checked := whose + " " + words.All(c.checked, "or"); {
	case len(c.checked) == 0:
		return c.notChecked()
	case c.someIgnored:
		return words.Sentences(c.notChecked(), "Only ignored findings show in "+checked+".")
	case len(c.unchecked)+len(c.pending) == 0 && slices.Contains(c.checked, "use"):
		return "Nothing is wrong with " + checked + "."
	default:
		return words.Sentences(c.notChecked(), "No fault shows in "+checked+".")
	}
}

// onlySettings reports whether a cluster told nothing of what its running pods or its HPAs do.
func onlySettings(s *check.Survey) bool {
	measured := func(p check.Pod) bool {
		return p.Subject.Focused().Usage != nil || p.Subject.Focused().Throttling != nil || p.Subject.View.Throttling != nil
	}
	decided := func(h check.HPA) bool { return h.Subject.Decision.Outcome != autoscale.Undetermined }
	runs := func(p check.Pod) bool { return ShouldHaveUsage(p.Subject) }
	return s.Cluster.Facts.Source == snapshot.ClusterSource &&
		(len(s.HPAs) > 0 || slices.ContainsFunc(s.Pods, runs)) &&
		!slices.ContainsFunc(s.Pods, measured) && !slices.ContainsFunc(s.HPAs, decided)
}
