package check

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var unitChecks = []*Check{unitSlip}

const (
	// slipCores is the least number of whole cores that is more likely a forgotten "m".
	slipCores = 50
	// megaCores is a capital M.
	megaCores = 1_000_000
	// smallestQuota is the kernel's floor for a limit, in millicores.
	smallestQuota = 10
)

var unitSlip = &Check{
	ID: "unit-slip",
	Doc: "Warning. A request or limit is 50 whole cores or more, and more than its node has; " +
		"or a limit is under 10m.",
	AsWritten: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		judge := func(container string, r snapshot.Resources) {
			if slip := slipIn(p, container, r); slip != nil {
				found = append(found, &Finding{Severity: report.Warning, Container: container, Figures: slip})
			}
		}
		if p.PodLevel != nil {
			judge("", p.PodLevel.Resources)
		}
		for _, container := range p.Containers {
			judge(container.Name, container.Resources)
		}
		return found
	}),
}

func slipIn(p *measure.Pod, container string, r snapshot.Resources) Figures {
	slipped := func(amount *int64) *int64 {
		beyondNode := amount != nil && *amount > ptr.Deref(p.View.NodeCapacity, 0)
		if beyondNode && *amount >= slipCores*cpu.Core && *amount%cpu.Core == 0 {
			return new(*amount / cpu.Core)
		}
		return nil
	}
	slip := WholeCores{Container: container, Request: slipped(r.Request), Limit: slipped(r.Limit)}
	switch {
	// A request that a node has accepted is real, however large.
	case slip.Request != nil && p.Node == "", slip.Request == nil && slip.Limit != nil:
		return slip
	case r.Limit != nil && *r.Limit > 0 && *r.Limit < smallestQuota:
		return tinyLimit{container, *r.Limit}
	}
	return nil
}

const wrongUnit = "has a CPU setting in the wrong unit"

// WholeCores are the settings, in cores, that are too large to be meant. One that is in order is nil.
type WholeCores struct {
	Container      string
	Request, Limit *int64
}

func (s WholeCores) first() (field string, cores int64) {
	if s.Request != nil {
		return "request", *s.Request
	}
	return "limit", *s.Limit
}

// LacksM tells a forgotten "m" from a capital one.
func (s WholeCores) LacksM() bool {
	_, cores := s.first()
	return cores < megaCores
}

// Describe implements Figures.
func (s WholeCores) Describe() Text {
	field, cores := s.first()
	has := fmt.Sprintf("%s has a %s of %d", containerOrPod(s.Container), field, cores)
	t := Text{Headline: wrongUnit, Evidence: []string{fmt.Sprintf("%s %d cores", field, cores)}}
	if s.LacksM() {
		t.Summary = fmt.Sprintf("%s whole cores. A number without m counts cores, so %dm was probably meant.",
			has, cores)
		t.Lead = fmt.Sprintf("has a CPU %s of %d whole cores, where %[2]dm was probably meant", field, cores)
		t.Remedy = fmt.Sprintf("Write %dm in place of %d.", cores, cores)
	} else {
		t.Summary = has + " cores. A capital M means million, and Mi is for memory."
		t.Remedy = "Write millicores with a small m, like 100m."
	}
	return t
}

type tinyLimit struct {
	container string
	limit     int64
}

func (s tinyLimit) Describe() Text {
	return Text{
		Headline: wrongUnit,
		Summary: fmt.Sprintf("%s has a limit of %s, which is %d/1000 of a core. "+
			"The kernel raises that to 10m, its smallest quota.",
			containerOrPod(s.container), cpu.Format(s.limit), s.limit),
		Evidence: []string{"limit " + cpu.Format(s.limit)},
		Remedy:   fmt.Sprintf("If you meant %s, write %d without the m.", words.Count(s.limit, "core"), s.limit),
	}
}

func containerOrPod(container string) string {
	if container == "" {
		return "The pod"
	}
	return "Container " + container
}
