package check

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These checks explain requests and limits that differ from the manifest. They are two lists because they belong to
// different sections of docs/findings.md.
var (
	adjustedChecks = []*Check{vpaManaged, platformAdjusted}
	defaultChecks  = []*Check{limitRangeDefault}
)

var vpaManaged = &Check{
	ID: "vpa-managed",
	Doc: Doc{
		Brief: "a VPA sets the request",
		Meaning: "A VerticalPodAutoscaler sets the container's CPU request, so the pod may differ from its template. " +
			"The VPA may scale the limit too, in the template's ratio to the request.",
		When: []string{
			"Info if a VPA in any mode but `Off` sets the container's CPU request, or if a VPA boosts it while it " +
				"starts.",
		},
		Action: []string{
			"To change the request, change the VPA's `resourcePolicy`. The VPA overwrites a request in the template.",
		},
	},
	OnlyStatesConfig: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		if len(p.VPAs.All) == 0 && p.VPA() == "" {
			return nil
		}
		for _, c := range p.LongRunning() {
			if control := p.VPAs.Of(c); control != nil {
				figures := podSizedByVPA{VPAControl: control, container: c}
				if control.Unboosted != nil {
					figures.afterBoost = p.VPAs.AfterBoost(p.Pod, c.Name)
				}
				found = append(found, &Finding{Severity: report.Info, Container: c.Name, Figures: figures})
			}
		}
		return found
	}),
}

// podSizedByVPA is a container whose CPU a VPA sets or boosts.
type podSizedByVPA struct {
	*measure.VPAControl
	container *snapshot.Container
	// afterBoost holds the settings after the start-up boost. It is nil unless the container is boosted and the VPA was
	// read.
	afterBoost *snapshot.Resources
}

func settingsOf(r snapshot.Resources) string {
	return "request " + phrase.CPUOrNone(r.Request) + ", limit " + phrase.CPUOrNone(r.Limit)
}

func (v podSizedByVPA) Describe() Text {
	c := v.container
	t := Text{Headline: "is sized by a VPA", Evidence: []string{settingsOf(c.Resources)}}
	sets := fmt.Sprintf("VPA %s sets the CPU request of %s, whatever the template says.", v.Name, c.Name)
	switch {
	case v.afterBoost != nil:
		t.Summary = fmt.Sprintf("VPA %s boosts %s while it starts. Afterwards it gets: %s.",
			v.Name, c.Name, settingsOf(*v.afterBoost))
	case v.Unboosted != nil:
		t.Summary = fmt.Sprintf("VPA %s boosts %s while it starts. Afterwards it gets the VPA's recommendation or, "+
			"in mode Off, goes back to: %s.", v.Name, c.Name, settingsOf(*v.Unboosted))
	case c.Limit == nil:
		t.Summary = sets
	case v.SetsLimit:
		t.Summary = sets + " The limit follows, in the template's ratio to the request."
	default:
		t.Summary = sets + " The template's limit still applies."
	}
	return t
}

func (v podSizedByVPA) Data() report.FindingFigures {
	c := v.container
	d := report.FindingFigures{Request: c.Request, Limit: c.Limit}
	if later := cmp.Or(v.afterBoost, v.Unboosted); later != nil {
		d.Changes = resourceChanges(c.Name, c.Resources, *later)
	}
	return d
}

var platformAdjusted = &Check{
	ID: "platform-adjusted",
	Doc: Doc{
		Brief: "Autopilot or Fargate sizes the pod",
		Meaning: "The platform gives the pod a different amount of CPU than its manifest says. GKE Autopilot " +
			"rewrites requests and limits, and EKS Fargate sizes a pod by its requests.",
		When: []string{
			"Info if Autopilot changed a container's CPU request or limit, or if Fargate gives the pod less than its " +
				"limit.",
		},
		Action: []string{
			"On Autopilot, write the adjusted values in the manifest, so that it matches what runs. On Fargate, " +
				"raise the request to get more CPU.",
		},
	},
	OnlyStatesConfig: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		if p.CappedByFargate() {
			return Info(fargateSize(*p.Provisioned))
		}
		for i := range p.Containers {
			if c := &p.Containers[i]; p.ByAutopilot(c) != nil {
				figures := podSizedByAutopilot{c, *p.ByAutopilot(c).Was}
				found = append(found, &Finding{Severity: report.Info, Container: c.Name, Figures: figures})
			}
		}
		return found
	}),
}

// fargateSize is the millicores that Fargate provisions for a pod.
type fargateSize int64

func (f fargateSize) Describe() Text {
	return Text{
		Headline: "is sized by Fargate",
		Summary: "Fargate gives the pod " + cpu.Format(int64(f)) + ", based on its requests. It gets no more, " +
			"whatever its limit or the size of its node.",
		Evidence: []string{"CapacityProvisioned " + words.Number(float64(f)/cpu.Core) + "vCPU"},
	}
}

func (f fargateSize) Data() report.FindingFigures { return report.FindingFigures{Limit: new(int64(f))} }

// podSizedByAutopilot is a container whose CPU settings Autopilot changed, with the settings that were asked for.
type podSizedByAutopilot struct {
	container *snapshot.Container
	asked     snapshot.Resources
}

func (r podSizedByAutopilot) Describe() Text {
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
			"Percentages, the HPA's too, are based on the new values.",
		Evidence: []string{"asked for " + settingsOf(r.asked) + "; has " + settingsOf(c.Resources)},
	}
}

func (r podSizedByAutopilot) Data() report.FindingFigures {
	c := r.container
	return report.FindingFigures{
		Request: c.Request, Limit: c.Limit, Changes: resourceChanges(c.Name, r.asked, c.Resources),
	}
}

var limitRangeDefault = &Check{
	ID: "limitrange-default",
	Doc: Doc{
		Brief: "a LimitRange set the request or the limit",
		Meaning: "The container's CPU request or limit is a default from the namespace's LimitRange. It applies " +
			"although the manifest does not show it.",
		When:   []string{"Info if a LimitRange supplied the request or the limit."},
		Action: []string{"If the default does not suit the container, set the request and the limit in its manifest."},
	},
	OnlyStatesConfig: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		for _, c := range p.LongRunning() {
			if c.RequestDefaulted || c.LimitDefaulted {
				figures := podLimitRangeDefaults{c}
				found = append(found, &Finding{Severity: report.Info, Container: c.Name, Figures: figures})
			}
		}
		return found
	}),
}

// podLimitRangeDefaults is a container that got its request or its limit from a LimitRange.
type podLimitRangeDefaults struct{ *snapshot.Container }

func (c podLimitRangeDefaults) Describe() Text {
	var set []string
	if c.RequestDefaulted {
		set = append(set, "request of "+phrase.CPUOrNone(c.Request))
	}
	if c.LimitDefaulted {
		set = append(set, "limit of "+phrase.CPUOrNone(c.Limit))
	}
	return Text{
		Headline: "has defaults from a LimitRange",
		Summary: fmt.Sprintf("Container %s got its %s from the namespace's LimitRange, "+
			"so you will not find that in its manifest.", c.Name, words.List(set)),
		Evidence: []string{"set by a LimitRange: " + words.List(set)},
	}
}

func (c podLimitRangeDefaults) Data() report.FindingFigures {
	var d report.FindingFigures
	if c.RequestDefaulted {
		d.Request = c.Request
	}
	if c.LimitDefaulted {
		d.Limit = c.Limit
	}
	return d
}
