package check

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These explain a figure that surprises people, and is no fault.
var usageChecks = []*Check{AboveOneCore, aboveRequest, overRequested}

const (
	overRequestedPercent = 20
	// overRequestedUnused keeps small requests, where there is nothing to win, out of the findings.
	overRequestedUnused = 250
)

// AboveOneCore explains a figure above 100% in top.
var AboveOneCore = &Check{
	ID:          "above-one-core",
	Doc:         "Info. Use is above 1000m, so `top` shows more than 100%.",
	FollowsLoad: true,
	Run: For(func(p *measure.Pod) Findings {
		use := ptr.Deref(p.View.Usage, 0)
		if use <= cpu.Core {
			return nil
		}
		return Findings{{Severity: report.Info, Weight: float64(use), Figures: multicorePod(p.View.Figures)}}
	}),
}

type multicorePod report.Figures

func (f multicorePod) Describe() Text {
	t := Text{
		Headline: "uses more than one core",
		Summary: "top shows " + words.Percent(*f.PercentOf.Core) + " for this pod's processes together, " +
			"because its 100% is one core and not the machine.",
		Symptom:  "So top shows " + words.Percent(*f.PercentOf.Core) + " for a pod.",
		Evidence: []string{"use " + cpu.Format(*f.Usage) + ", one core 1000m"},
	}
	if share := f.PercentOf.NodeCapacity; share != nil {
		t.Summary += " That is " + words.Percent(*share) + " of the node."
	}
	return t
}

var aboveRequest = &Check{
	ID: "above-request",
	Doc: "Info. Use is above the request, which is allowed. It is not told where the " +
		"node is full or the pod waits.",
	FollowsLoad: true,
	Run: For(func(p *measure.Pod) Findings {
		share := ptr.Deref(p.View.PercentOf.Request, 0)
		if share <= 100 || p.Load != nil {
			return nil
		}
		return Findings{{Severity: report.Info, Weight: share, Figures: borrowing{requestUseOf(p)}}}
	}),
}

type requestUse struct {
	usage, request int64
	percent        float64
}

func requestUseOf(p *measure.Pod) requestUse {
	return requestUse{*p.View.Usage, *p.View.Request, *p.View.PercentOf.Request}
}

func (r requestUse) text(headline, consequence string) Text {
	request := cpu.Format(r.request)
	return Text{
		Headline: headline,
		Summary:  fmt.Sprintf("The pod uses %s of its %s request. %s", words.Percent(r.percent), request, consequence),
		Symptom:  fmt.Sprintf("So a pod uses %s of its %s request.", words.Percent(r.percent), request),
		Evidence: []string{"use " + cpu.Format(r.usage) + ", request " + request},
	}
}

type borrowing struct{ requestUse }

func (b borrowing) Describe() Text {
	return b.text("uses more than its request", "That is allowed: a request is a guaranteed share, not a cap. "+
		"The rest depends on the node having CPU to spare.")
}

var overRequested = &Check{
	ID:  "over-requested",
	Doc: "Info. Use is under 20% of the request, and 250m or more is unused.",
	Run: For(func(p *measure.Pod) Findings {
		if p.View.PercentOf.Request == nil || p.Resize != nil {
			return nil
		}
		r := requestUseOf(p)
		if r.percent >= overRequestedPercent || r.request-r.usage < overRequestedUnused {
			return nil
		}
		return Findings{{Severity: report.Info, Weight: -r.percent, Figures: idleRequest{r}}}
	}),
}

type idleRequest struct{ requestUse }

func (r idleRequest) Describe() Text {
	unused := cpu.Format(r.request - r.usage)
	t := r.text("uses little of its request", "The scheduler holds the other "+unused+" for it, used or not.")
	t.Remedy = "Look at its peak over some days before lowering the request; one sample is not enough."
	return t
}
