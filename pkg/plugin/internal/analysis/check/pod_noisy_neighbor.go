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

// NoisyNeighbor finds a workload that fills a node with CPU that it did not request.
var NoisyNeighbor = &Check{
	ID: "noisy-neighbor",
	Doc: Doc{
		Brief: "a workload fills its node beyond its request",
		Meaning: "A workload fills its node with CPU that it did not request. The other pods there get little more " +
			"than their own requests.",
		When: []string{
			fmt.Sprintf("Warning if a workload's pods on one node are more than %s above their requests, use %s of "+
				"its CPUs or more, and one of the next two holds.",
				words.Fraction(measure.NoisyExcessPercent/100.0), words.Fraction(measure.FillsNodePercent/100.0)),
			fmt.Sprintf("The node uses %d%% of its capacity, and the pods use at least %s thirds of what its largest "+
				"consumer does.", measure.FullNodePercent, words.Spell(measure.FillsFullNodeThirds)),
			fmt.Sprintf("The pods wait for a CPU %d%% of the time, and account for %s of the usage of the CPUs that "+
				"are not exclusive.", measure.StarvedPercent, words.Fraction(measure.FillsSharedCPUsPercent/100.0)),
		},
		Action: []string{
			"If the usage is unintended, stop the work, or throttle it with a limit. Otherwise move it to a node " +
				"with free CPU: a higher request on the same node only takes more from the others.",
		},
	},
	ExplainsHPA: true,
	Run: For(func(p *measure.Pod) Findings {
		if !isNoisy(p) {
			return nil
		}
		noisy := noisyWorkload{p.Load, p.Load.Consumer(p.Pod), p.View.Waiting}
		return Findings{{Severity: report.Warning, Weight: float64(*p.View.Usage), Figures: noisy}}
	}),
}

// isNoisy reports whether the pod is above its own request, and belongs to a workload that is a noisy neighbor.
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
	subject, verb := "", "uses"
	if n.Pods > 1 {
		subject, verb = fmt.Sprintf("Its %d pods on one node", n.Pods), "use"
	}
	percent := words.Percent(min(*cpu.Percent(&n.Usage, n.load.Usage), 100))
	consequence := "Other pods there get little more than their requests."
	if !n.load.Full() {
		consequence = "It waited for a CPU " + phrase.PercentOfTime(n.waiting) + ", so the CPUs that it shares with " +
			"other pods are full, though the node is not."
	}
	t := Text{
		Headline: "fills its node with CPU that it did not request",
		Evidence: nodeEvidence(n.load),
		Remedy: "If that usage is unintended, stop the work, or throttle it with a limit. Otherwise move it to a " +
			"node with free CPU: a higher request here would only take more from the others.",
	}
	t.beginSummary(subject, fmt.Sprintf("%s %s, which is %s of all the CPU in use on node %s.",
		verb, phrase.UsageOnRequest(n.Consumer), percent, n.load.Node))
	others := goesTo("Some of the rest", phrase.TopConsumers(n.load, n.Object))
	t.Summary = words.Sentences(t.Summary, consequence, others)
	return t
}

func (n noisyWorkload) Data() report.FindingFigures {
	return report.FindingFigures{
		Usage:   &n.Usage,
		Request: nonZero(n.Request),
		Waiting: n.waiting,
		Pods:    report.PodFigures{Affected: &n.Pods},
		Node:    loadData(n.load, phrase.TopConsumers(n.load, n.Object)),
	}
}
