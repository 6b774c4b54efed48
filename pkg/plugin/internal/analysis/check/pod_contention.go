package check

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are about a pod and the others on its node.
var contentionChecks = []*Check{NoisyNeighbor, Starved}

// NoisyNeighbor finds the workload that fills a node.
var NoisyNeighbor = &Check{
	ID: "noisy-neighbor",
	Doc: "Warning. The pods of a workload on one node are more than a quarter above their requests, and use a " +
		"quarter of its CPUs or more. Either the node uses 90% of its capacity, and they have at least two thirds " +
		"of what its largest consumer has; or they wait for a CPU 20% of the time, and have half of the usage of " +
		"the CPUs that are not exclusive.",
	ExplainsHPA: true,
	Run: For(func(p *measure.Pod) Findings {
		if !isNoisy(p) {
			return nil
		}
		noisy := noisyWorkload{p.Load, p.Load.Consumer(p.Pod), p.View.Waiting}
		return Findings{{Severity: report.Warning, Weight: float64(*p.View.Usage), Figures: noisy}}
	}),
}

func isNoisy(p *measure.Pod) bool {
	aboveRequest := ptr.Deref(p.View.Usage, 0) > ptr.Deref(p.View.Request, 0)
	return p.Load != nil && aboveRequest && p.Load.Noisy(p.Load.Consumer(p.Pod))
}

type noisyWorkload struct {
	load *measure.NodeLoad
	measure.Consumer
	waiting *report.Waiting
}

func (n noisyWorkload) Describe() Text {
	uses := "The pod uses "
	if n.Pods > 1 {
		uses = fmt.Sprintf("Its %d pods on one node use ", n.Pods)
	}
	share := words.Percent(min(*cpu.Percent(&n.Usage, n.load.Usage), 100))
	consequence := "Other pods there get little more than their requests."
	if !n.load.Full() {
		consequence = "It waited for a CPU " + phrase.PercentOfTime(n.waiting) + ", so the CPUs that it shares with " +
			"other pods are full, though the node is not."
	}
	return Text{
		Headline: "fills its node with CPU that it did not request",
		Summary: words.Sentences(
			fmt.Sprintf("%s%s, which is %s of all the CPU in use on node %s.",
				uses, phrase.UsageOnRequest(n.Consumer), share, n.load.Node),
			consequence, goesTo("Some of the rest", phrase.Takers(n.load, n.ID()))),
		Evidence: nodeEvidence(n.load),
		Remedy: "If that is not meant, stop the work, or give it a limit, which would throttle it. If it is, move " +
			"it to a node with room: a higher request on this one would only take more from the others.",
	}
}

// Starved finds a wait for a CPU, which no limit causes and no throttling counter shows.
var Starved = &Check{
	ID: "starved",
	Doc: "Warning. The kernel's pressure figures show a container waiting for a CPU 20% of the time, apart from " +
		"throttling, however busy the node is on average. It is info if the wait has just ended, if it is under 40% " +
		"beside throttling of 25%, or if only a figure for its whole life is known and the node has room. Without " +
		"pressure figures it is info, and a \"may be\", for a pod on a node that uses 90% of its capacity. A " +
		"`noisy-neighbor` is exempt, and so is a throttled pod that gets 95% of its limit.",
	ExplainsHPA: true,
	HoldsBack:   true,
	Run: For(func(p *measure.Pod) Findings {
		s := Starvation{Load: p.Load, waiting: p.Focused().Waiting, pod: p}
		if s.waiting != nil && s.waiting.SinceStart && s.waiting.PercentOfTime < measure.StarvedPercent {
			s.waiting = nil // A calm life does not show that the present is calm.
		}
		switch {
		case isNoisy(p), getsItsLimit(p):
			return nil
		case s.waiting != nil && s.waiting.PercentOfTime >= measure.StarvedPercent:
			return s.findings()
		case s.waiting != nil, !p.Load.Full(), ptr.Deref(p.View.Usage, 0) <= 1, p.Pending:
			return nil
		}
		return Info(s)
	}),
}

// Starvation is a pod that waits for a CPU, or may.
type Starvation struct {
	// Load is nil if the node has room, and only a figure for the pod's whole life is known.
	Load *measure.NodeLoad
	// waiting is nil without figures that tell.
	waiting *report.Waiting
	pod     *measure.Pod
}

func (s Starvation) findings() Findings {
	f := &Finding{Severity: report.Warning, Weight: s.waiting.PercentOfTime, Figures: s}
	// Pressure less throttling is only rough, so beside much throttling it takes twice as much to be sure.
	rough := oftenThrottled(s.pod.Focused()) && s.waiting.PercentOfTime < 2*measure.StarvedPercent
	if s.waiting.Eased || s.Load == nil || rough {
		f.Severity = report.Info
	}
	return Findings{f}
}

// getsItsLimit reports whether the pod is throttled and uses nearly its whole limit. A wait then costs it no CPU.
func getsItsLimit(p *measure.Pod) bool {
	const percent = 95
	f := p.Focused()
	return ptr.Deref(f.PercentOf.Limit, 0) >= percent && oftenThrottled(f)
}

func oftenThrottled(f report.Figures) bool {
	return f.Throttling != nil && f.Throttling.PercentOfPeriods >= measure.ThrottledWarningPercent
}

// nearRequestPercent is the share of its request from which a pod may want more than that guarantees.
const nearRequestPercent = 80

// BelowRequest reports whether the pod uses clearly less than its request guarantees it. It then gets all that it asks
// for, only later.
func (s Starvation) BelowRequest() bool {
	return ptr.Deref(s.pod.View.PercentOf.Request, 100) < nearRequestPercent
}

// SelfInflicted reports whether the pod's own workload is what mainly keeps the node busy.
func (s Starvation) SelfInflicted() bool {
	return s.Load != nil && s.Load.FilledBy(s.Load.Consumer(s.pod.Pod)) && len(s.Takers()) == 0
}

// Takers are what else takes the node's CPU.
func (s Starvation) Takers() []phrase.Taker {
	if s.Load == nil {
		return nil
	}
	return phrase.Takers(s.Load, s.Load.Consumer(s.pod.Pod).ID())
}

// Describe implements Figures.
func (s Starvation) Describe() Text {
	t := Text{Headline: "waits for CPU on its node", Evidence: nodeEvidence(s.Load)}
	var seen string
	switch w := s.waiting; {
	case w == nil:
		t.Headline = "may be waiting for CPU"
		seen = "The pod may be waiting for CPU: " + phrase.NodeState(s.Load) + ", and the wait was not measured."
	case w.SinceStart:
		t.Headline = "waited for CPU for part of its life"
		seen = "The pod has waited for a CPU " + phrase.PercentOfTime(w) + ". Whether it does now is unknown."
	case w.Eased:
		t.Headline = "waited for CPU a moment ago"
		seen = "The pod waited for a CPU " + phrase.PercentOfTime(w) + ", but hardly in the last 10s."
	default:
		seen = "The pod waited for a CPU " + phrase.PercentOfTime(w) + ", apart from any throttling."
	}
	if s.waiting != nil {
		t.Evidence = append(t.Evidence, "waiting "+phrase.PercentOfTime(s.waiting)+", apart from throttling")
		seen = words.Sentences(seen, s.whyNotFull())
	}
	t.Summary, t.Remedy = words.Sentences(seen, s.who(), s.consequence()), s.remedy()
	return t
}

// whyNotFull explains a wait on a node that looks idle.
func (s Starvation) whyNotFull() string {
	if s.Load.Busy() == nil || s.Load.Full() || s.waiting.Eased {
		return ""
	}
	state := words.Capitalized(phrase.NodeState(s.Load))
	if exclusive := s.Load.Exclusive(); exclusive > 0 {
		return fmt.Sprintf("%s, but Guaranteed pods may have %s of its CPUs to themselves.",
			state, words.Number(float64(exclusive)/cpu.Core))
	}
	return state + ", which can hide bursts that fill it."
}

func (s Starvation) who() string {
	if s.SelfInflicted() {
		return "Its own workload uses the most there, so its threads mostly wait for each other."
	}
	takers := s.Takers()
	if len(takers) == 0 && s.Load != nil && s.Load.Complete {
		return "No other pod there is far above its request."
	}
	return goesTo("The CPU", takers)
}

// goesTo is empty without takers.
func goesTo(subject string, takers []phrase.Taker) string {
	if len(takers) == 0 {
		return ""
	}
	names := make([]string, len(takers))
	for i, taker := range takers {
		names[i] = taker.String()
	}
	return subject + " goes to " + words.All(names, "and") + "."
}

func (s Starvation) consequence() string {
	usage := "Its usage"
	if s.pod.View.HPA != nil && s.pod.View.HPA.ScalesOnCPU {
		usage = "Its usage, and so its HPA's reading,"
	}
	switch {
	case s.waiting != nil && s.waiting.Eased, s.Load == nil:
		return ""
	case s.BelowRequest():
		return usage + " may understate its demand. But it is below its request, so it likely gets its CPU, only late."
	case s.waiting == nil:
		return "A full node guarantees only the request. " + usage + " may understate its demand."
	}
	return usage + " understates its demand."
}

func (s Starvation) remedy() string {
	switch {
	case s.waiting != nil && s.waiting.Eased, s.Load == nil:
		return "Look again in a minute, before you change anything."
	case s.SelfInflicted():
		return "Run fewer threads at once, or spread the load over more nodes or larger ones."
	case s.BelowRequest():
		return "Move work off the node. The pod's own request already covers what it uses."
	}
	return "Raise its request, which sets its share of a busy node, or move other work off the node."
}

func nodeEvidence(l *measure.NodeLoad) []string {
	if l.Busy() == nil {
		return nil
	}
	return []string{fmt.Sprintf("node %s uses %s of %s", l.Node, cpu.Format(*l.Usage), cpu.Format(*l.Capacity))}
}
