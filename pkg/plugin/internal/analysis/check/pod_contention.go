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

// contentionChecks find pods that compete for the CPUs of their node.
var contentionChecks = []*Check{NoisyNeighbor, Starved}

const (
	// starvedWhileThrottledPercent is the wait for a CPU from which a heavily throttled pod gets a warning. The wait is
	// the pressure minus the throttling, which is only a rough figure if there is much throttling.
	starvedWhileThrottledPercent = 2 * measure.StarvedPercent
	// podAtLimitPercent is the usage, as a percentage of the limit, from which a throttled pod gets all that it may.
	podAtLimitPercent = 95
	// podIdleMillicores is the usage up to which a pod counts as idle, and so is not suspected of waiting for a CPU.
	podIdleMillicores = 1
	// nearRequestPercent is the usage, as a percentage of the request, from which a pod may want more than its request
	// guarantees.
	nearRequestPercent = 80
)

// Starved finds a pod that waits for a CPU on its node. No limit causes that wait, and no throttling counter shows it.
var Starved = &Check{
	ID: "starved",
	Doc: Doc{
		Brief: "the pod waits for a CPU on its node",
		Meaning: "The pod's threads are ready to run, but wait because the node's CPUs are busy. This is not " +
			"throttling, and no throttling metric shows it. The pod's usage understates its demand.",
		When: []string{
			fmt.Sprintf("Warning if the kernel's pressure figures (PSI) show a container waiting for a CPU %d%% of "+
				"the time, apart from throttling. The node's average usage does not matter.", measure.StarvedPercent),
			fmt.Sprintf("Info if the wait has just ended, or if it is under %d%% while %d%% of the periods are "+
				"throttled.", starvedWhileThrottledPercent, measure.ThrottledWarningPercent),
			"Info if only a figure for the container's whole life is known, and the node is not full.",
			fmt.Sprintf("Without pressure figures it is info, and says \"may be\", for a pod on a node that uses "+
				"%d%% of its capacity.", measure.FullNodePercent),
			fmt.Sprintf("A `noisy-neighbor` is exempt, and so is a throttled pod that gets %d%% of its limit.",
				podAtLimitPercent),
		},
		Action: []string{
			"Raise the pod's request, which sets its CPU shares on a busy node, or move other work off the node. If " +
				"its own workload fills the node, run fewer threads or use more nodes.",
		},
	},
	ExplainsHPA: true,
	HidesDemand: true,
	Run: For(func(p *measure.Pod) Findings {
		s := Starvation{Load: p.Load, waiting: p.Focused().Waiting, pod: p}
		if s.waiting != nil && s.waiting.SinceStart && s.waiting.PercentOfTime < measure.StarvedPercent {
			s.waiting = nil // A low mean over the pod's whole life does not rule out a wait in the present.
		}
		switch {
		case isNoisy(p), getsItsLimit(p):
			return nil
		case s.waiting != nil && s.waiting.PercentOfTime >= measure.StarvedPercent:
			return s.findings()
		case s.waiting != nil, !p.Load.Full(), ptr.Deref(p.View.Usage, 0) <= podIdleMillicores, p.KubeletReadPending:
			return nil
		}
		return Info(s)
	}),
}

// Starvation describes a pod that waits for a CPU, or may be waiting.
type Starvation struct {
	// Load is the load of the pod's node. It is nil if the node is not full and only the pod's lifetime wait is known.
	Load *measure.NodeLoad
	// waiting is nil if the wait was not measured.
	waiting *report.Waiting
	pod     *measure.Pod
}

func (s Starvation) findings() Findings {
	f := &Finding{Severity: report.Warning, Weight: s.waiting.PercentOfTime, Figures: s}
	uncertain := oftenThrottled(s.pod.Focused()) && s.waiting.PercentOfTime < starvedWhileThrottledPercent
	if s.waiting.Eased || s.Load == nil || uncertain {
		f.Severity = report.Info
	}
	return Findings{f}
}

// getsItsLimit reports whether the pod is throttled and uses nearly its whole limit. A wait then costs it no CPU.
func getsItsLimit(p *measure.Pod) bool {
	f := p.Focused()
	return ptr.Deref(f.PercentOf.Limit, 0) >= podAtLimitPercent && oftenThrottled(f)
}

func oftenThrottled(f report.Figures) bool {
	return f.Throttling != nil && f.Throttling.PercentOfPeriods >= measure.ThrottledWarningPercent
}

// BelowRequest reports whether the pod uses clearly less than its request guarantees. Such a pod gets all the CPU that
// it wants, although with a delay.
func (s Starvation) BelowRequest() bool {
	return ptr.Deref(s.pod.View.PercentOf.Request, 100) < nearRequestPercent
}

// SelfInflicted reports whether the pod's own workload is what mainly keeps the node busy.
func (s Starvation) SelfInflicted() bool {
	return s.Load != nil && s.Load.FilledBy(s.Load.Consumer(s.pod.Pod)) && len(s.OtherConsumers()) == 0
}

// OtherConsumers returns the main consumers of the node's CPU, apart from the pod's own workload.
func (s Starvation) OtherConsumers() []phrase.TopConsumer {
	if s.Load == nil {
		return nil
	}
	return phrase.TopConsumers(s.Load, s.Load.Consumer(s.pod.Pod).Object)
}

// Describe implements Figures.
func (s Starvation) Describe() Text {
	t := Text{Headline: "waits for CPU on its node", Evidence: nodeEvidence(s.Load)}
	w := s.waiting
	switch {
	case w == nil:
		t.Headline = "may be waiting for CPU"
		t.Predicate = "may be waiting for CPU: " + phrase.NodeState(s.Load) + ", and the wait was not measured."
	case w.SinceStart:
		t.Headline = "waited for CPU for part of its life"
		t.Predicate = "has waited for a CPU " + phrase.PercentOfTime(w) + ". Whether it does now is unknown."
	case w.Eased:
		t.Headline = "waited for CPU a moment ago"
		t.Predicate = "waited for a CPU " + phrase.PercentOfTime(w) + ", but hardly at all in the last 10s."
	default:
		t.Predicate = "waited for a CPU " + phrase.PercentOfTime(w) + ", apart from any throttling."
	}
	if s.waiting != nil {
		t.Evidence = append(t.Evidence, "waiting "+phrase.PercentOfTime(s.waiting)+", apart from throttling")
		t.Summary = s.whyNotFull()
	}
	t.Summary = words.Sentences(t.Summary, s.consumersSentence(), s.consequence())
	t.Remedy = s.remedy()
	return t
}

// Data implements Figures.
func (s Starvation) Data() report.FindingFigures {
	d := dataOf(s.pod.Focused())
	d.Waiting = s.waiting
	d.Node = loadData(s.Load, s.OtherConsumers())
	return d
}

// whyNotFull returns a sentence that explains a wait on a node that is not full, or "" if none is needed.
func (s Starvation) whyNotFull() string {
	if s.Load.Busy() == nil || s.Load.Full() || s.waiting.Eased {
		return ""
	}
	state := words.Capitalized(phrase.NodeState(s.Load))
	if exclusive := s.Load.Exclusive(); exclusive > 0 {
		return fmt.Sprintf("%s, but Guaranteed pods may have %s of its CPUs as exclusive CPUs.",
			state, words.Number(float64(exclusive)/cpu.Core))
	}
	return state + ", which can hide bursts that fill it."
}

// consumersSentence returns a sentence that says what uses the node's CPU.
func (s Starvation) consumersSentence() string {
	if s.SelfInflicted() {
		return "Its own workload uses the most there, so its threads mostly wait for each other."
	}
	consumers := s.OtherConsumers()
	if len(consumers) == 0 && s.Load != nil && s.Load.Complete {
		return "No other pod there is far above its request."
	}
	return goesTo("The CPU", consumers)
}

// goesTo returns the sentence "<subject> goes to <consumers>.", or "" if there are no consumers.
func goesTo(subject string, consumers []phrase.TopConsumer) string {
	if len(consumers) == 0 {
		return ""
	}
	names := make([]string, len(consumers))
	for i, consumer := range consumers {
		names[i] = consumer.String()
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
	return "Raise its request, which sets its CPU shares on a busy node, or move other work off the node."
}

func nodeEvidence(l *measure.NodeLoad) []string {
	if l.Busy() == nil {
		return nil
	}
	return []string{fmt.Sprintf("node %s uses %s of %s", l.Node, cpu.Format(*l.Usage), cpu.Format(*l.Capacity))}
}
