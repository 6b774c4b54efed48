package check

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// usageChecks explain figures that surprise people, but are not faults.
var usageChecks = []*Check{AboveOneCore, aboveRequest, overRequested}

const (
	// overRequestedPercent is the usage, as a percentage of the request, below which a request counts as too high.
	overRequestedPercent = 20
	// overRequestedUnused is the least number of unused millicores that is reported. Less is not worth saving.
	overRequestedUnused = 250
)

// AboveOneCore explains a figure above 100% in top.
var AboveOneCore = &Check{
	ID: "above-one-core",
	Doc: Doc{
		Brief: "top shows more than 100%",
		Meaning: "The pod or process uses more than one core, so `top` shows more than 100%. In `top`, 100% is one " +
			"core and not the whole machine.",
		When:   []string{fmt.Sprintf("Info if the usage is above %dm.", cpu.Core)},
		Action: []string{"Nothing. To see whether it is short of CPU, compare its usage with its limit and its node."},
	},
	FollowsLoad: true,
	Run: For(func(p *measure.Pod) Findings {
		usage := ptr.Deref(p.View.Usage, 0)
		if usage <= cpu.Core {
			return nil
		}
		return Findings{{Severity: report.Info, Weight: float64(usage), Figures: multicorePod(p.View.Figures)}}
	}),
}

type multicorePod report.Figures

func (f multicorePod) Describe() Text {
	t := Text{
		Headline: "uses more than one core",
		Summary: "top shows " + words.Percent(*f.PercentOf.Core) + " for this pod's processes together, " +
			"because its 100% is one core and not the machine.",
		Symptom:  "So top shows " + words.Percent(*f.PercentOf.Core) + " for a pod.",
		Evidence: []string{"usage " + cpu.Format(*f.Usage) + ", one core 1000m"},
	}
	if percent := f.PercentOf.NodeCapacity; percent != nil {
		t.Summary += " That is " + words.Percent(*percent) + " of the node."
	}
	return t
}

func (f multicorePod) Data() report.FindingFigures { return dataOf(report.Figures(f)) }

var aboveRequest = &Check{
	ID: "above-request",
	Doc: Doc{
		Brief: "usage is above the request, which is allowed",
		Meaning: "The pod uses more CPU than it requests, which is allowed. A request is a guaranteed minimum and " +
			"not a cap, so an HPA or k9s can show more than 100%. The pod gets the rest only while its node has CPU " +
			"to spare.",
		When: []string{
			"Info if the usage is above the request. It is not reported if the node is full or the pod waits for a " +
				"CPU.",
			"The default view leaves it out, except for a pasted pod. `-o wide` and `-o json` have it.",
		},
		Action: []string{
			"Nothing, if this is a peak. If it is the pod's typical usage, raise the request, so that the pod still " +
				"gets that CPU on a busy node.",
		},
	},
	FollowsLoad: true,
	InAnswer:    true,
	Run: For(func(p *measure.Pod) Findings {
		percent := ptr.Deref(p.View.PercentOf.Request, 0)
		if percent <= 100 || p.Load != nil {
			return nil
		}
		return Findings{{Severity: report.Info, Weight: percent, Figures: podAboveRequest{podRequestUsageOf(p)}}}
	}),
}

// podRequestUsage compares a pod's usage with its request.
type podRequestUsage struct {
	usage, request int64
	percent        float64
}

func podRequestUsageOf(p *measure.Pod) podRequestUsage {
	return podRequestUsage{*p.View.Usage, *p.View.Request, *p.View.PercentOf.Request}
}

// text returns the words that both findings share. ending completes the first sentence.
func (r podRequestUsage) text(headline, ending string) Text {
	request := cpu.Format(r.request)
	return Text{
		Headline:  headline,
		Predicate: fmt.Sprintf("uses %s of its %s request%s", words.Percent(r.percent), request, ending),
		Symptom:   fmt.Sprintf("So a pod uses %s of its %s request.", words.Percent(r.percent), request),
		Evidence:  []string{"usage " + cpu.Format(r.usage) + ", request " + request},
	}
}

func (r podRequestUsage) Data() report.FindingFigures {
	return report.FindingFigures{Usage: &r.usage, Request: &r.request, PercentOf: report.PercentOf{Request: &r.percent}}
}

type podAboveRequest struct{ podRequestUsage }

func (b podAboveRequest) Describe() Text {
	return b.text("uses more than its request", ", which is allowed.")
}

var overRequested = &Check{
	ID: "over-requested",
	Doc: Doc{
		Brief: "most of the request is unused",
		Meaning: "The pod uses little of the CPU that it requests. The scheduler reserves the whole request, used or " +
			"not, so fewer pods fit on the node.",
		When: []string{
			fmt.Sprintf("Info if the usage is under %d%% of the request, and %dm or more is unused.",
				overRequestedPercent, overRequestedUnused),
		},
		Action: []string{
			"Look at the pod's peak over a few days, with `--since`, before you lower the request. A lower request " +
				"also raises the percentage that an HPA sees.",
		},
	},
	Run: For(func(p *measure.Pod) Findings {
		if p.View.PercentOf.Request == nil || p.Resize != nil {
			return nil
		}
		r := podRequestUsageOf(p)
		if r.percent >= overRequestedPercent || r.request-r.usage < overRequestedUnused {
			return nil
		}
		return Findings{{Severity: report.Info, Weight: -r.percent, Figures: idleRequest{r}}}
	}),
}

type idleRequest struct{ podRequestUsage }

func (r idleRequest) Describe() Text {
	unused := cpu.Format(r.request - r.usage)
	t := r.text("uses little of its request", ".")
	t.Summary = "The scheduler reserves the other " + unused + " for it, used or not."
	t.Remedy = "Look at its peak over a few days before lowering the request; one sample is not enough."
	return t
}
