package check

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These explain figures that are not the manifest's.
var adjustedChecks = []*Check{vpaManaged, platformAdjusted}

var vpaManaged = &Check{
	ID:        "vpa-managed",
	Doc:       "Info. A VPA sets a container's CPU request, in any mode but `Off`, or boosts it while it starts.",
	AsWritten: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		if len(p.VPAs.All) == 0 && p.VPA() == "" {
			return nil
		}
		for _, c := range p.LongRunning() {
			if hold := p.VPAs.Of(c); hold != nil {
				figures := heldByVPA{VPAHold: hold, container: c}
				if hold.Unboosted != nil {
					figures.afterBoost = p.VPAs.AfterBoost(p.Pod, c.Name)
				}
				found = append(found, &Finding{Severity: report.Info, Container: c.Name, Figures: figures})
			}
		}
		return found
	}),
}

type heldByVPA struct {
	*measure.VPAHold
	container *snapshot.Container
	// afterBoost is nil unless it is boosted, and the VPA was read.
	afterBoost *snapshot.Resources
}

func settingsOf(r snapshot.Resources) string {
	return "request " + phrase.CPUOrNone(r.Request) + ", limit " + phrase.CPUOrNone(r.Limit)
}

func (h heldByVPA) Describe() Text {
	c := h.container
	t := Text{Headline: "is sized by a VPA", Evidence: []string{settingsOf(c.Resources)}}
	switch sets := fmt.Sprintf("VPA %s sets the CPU request of %s, whatever the template says.", h.Name, c.Name); {
	case h.afterBoost != nil:
		t.Summary = fmt.Sprintf("VPA %s boosts %s while it starts. Afterwards it gets: %s.",
			h.Name, c.Name, settingsOf(*h.afterBoost))
	case h.Unboosted != nil:
		t.Summary = fmt.Sprintf("VPA %s boosts %s while it starts. Afterwards it gets the VPA's recommendation or, "+
			"in mode Off, goes back to: %s.", h.Name, c.Name, settingsOf(*h.Unboosted))
	case c.Limit == nil:
		t.Summary = sets
	case h.SetsLimit:
		t.Summary = sets + " The limit follows, in the template's ratio to the request."
	default:
		t.Summary = sets + " The template's limit stands."
	}
	return t
}

var platformAdjusted = &Check{
	ID: "platform-adjusted",
	Doc: "Info. GKE Autopilot changed a container's CPU request or limit, or EKS Fargate gives the pod less than " +
		"its limit.",
	AsWritten: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		if p.CappedByFargate() {
			return Info(fargateSize(*p.Provisioned))
		}
		for i := range p.Containers {
			if c := &p.Containers[i]; p.ByAutopilot(c) != nil {
				figures := rewritten{c, *p.ByAutopilot(c).Was}
				found = append(found, &Finding{Severity: report.Info, Container: c.Name, Figures: figures})
			}
		}
		return found
	}),
}

type fargateSize int64

func (f fargateSize) Describe() Text {
	return Text{
		Headline: "is sized by Fargate",
		Summary: "Fargate gives the pod " + cpu.Format(int64(f)) + ", by its requests. " +
			"It gets no more, whatever its limit or the size of its node.",
		Evidence: []string{"CapacityProvisioned " + words.Number(float64(f)/cpu.Core) + "vCPU"},
	}
}

type rewritten struct {
	container *snapshot.Container
	asked     snapshot.Resources
}

func (r rewritten) Describe() Text {
	c := r.container
	var changes []string
	add := func(field string, asked, has *int64) {
		if !ptr.Equal(asked, has) {
			changes = append(changes,
				fmt.Sprintf("the %s from %s to %s", field, phrase.CPUOrNone(asked), phrase.CPUOrNone(has)))
		}
	}
	add("request", r.asked.Request, c.Request)
	add("limit", r.asked.Limit, c.Limit)
	return Text{
		Headline: "is sized by Autopilot",
		Summary: fmt.Sprintf("For container %s, Autopilot changed %s. ", c.Name, words.List(changes)) +
			"Percentages, the HPA's too, are of the new figures.",
		Evidence: []string{"asked for " + settingsOf(r.asked) + "; has " + settingsOf(c.Resources)},
	}
}
