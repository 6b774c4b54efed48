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

var unitChecks = []*Check{unitTypo}

const (
	// unitTypoCores is the number of whole cores from which a setting more likely lacks its "m".
	unitTypoCores = 50
	// megaCores is the number of cores that the suffix "M" stands for.
	megaCores = 1_000_000
	// smallestQuota is the smallest limit that the kernel can enforce, in millicores.
	smallestQuota = 10
)

var unitTypo = &Check{
	ID: "unit-slip",
	Doc: Doc{
		Brief: "a request or a limit has the wrong unit",
		Meaning: "A CPU request or limit seems to have a typo in its unit. `500` means 500 cores, `500m` half a " +
			"core, and `2m` only 2/1000 of a core.",
		When: []string{
			fmt.Sprintf("Warning if a request or a limit is %d whole cores or more, and more than its node has.",
				unitTypoCores),
			fmt.Sprintf("Warning if a limit is under %dm.", smallestQuota),
		},
		Action: []string{"Write millicores with a small `m`, and whole cores with no suffix."},
	},
	OnlyStatesConfig: true,
	Run: For(func(p *measure.Pod) (found Findings) {
		judge := func(container string, r snapshot.Resources) {
			if typo := unitTypoIn(p, container, r); typo != nil {
				found = append(found, &Finding{Severity: report.Warning, Container: container, Figures: typo})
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

// unitTypoIn returns the figures of a request or a limit that seems to be written in the wrong unit, or nil.
func unitTypoIn(p *measure.Pod, container string, r snapshot.Resources) Figures {
	implausibleCores := func(amount *int64) *int64 {
		beyondNode := amount != nil && *amount > ptr.Deref(p.View.NodeCapacity, 0)
		if beyondNode && *amount >= unitTypoCores*cpu.Core && *amount%cpu.Core == 0 {
			return new(*amount / cpu.Core)
		}
		return nil
	}
	typo := WholeCores{Container: container, Request: implausibleCores(r.Request), Limit: implausibleCores(r.Limit)}
	switch {
	// A request that a node has accepted is real, however large.
	case typo.Request != nil && p.Node == "", typo.Request == nil && typo.Limit != nil:
		return typo
	case r.Limit != nil && *r.Limit > 0 && *r.Limit < smallestQuota:
		return tinyLimit{container, *r.Limit}
	}
	return nil
}

const wrongUnit = "has a CPU setting in the wrong unit"

// WholeCores holds a request and a limit, in cores, that are too large to be intended. A plausible setting is nil.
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

// LacksM reports whether the typo is a missing "m", as opposed to a capital "M".
func (s WholeCores) LacksM() bool {
	_, cores := s.first()
	return cores < megaCores
}

// Describe implements Figures.
func (s WholeCores) Describe() Text {
	field, cores := s.first()
	has := fmt.Sprintf("has a %s of %d", field, cores)
	subject := containerSubject(s.Container)
	t := Text{Headline: wrongUnit, Evidence: []string{fmt.Sprintf("%s %d cores", field, cores)}}
	if s.LacksM() {
		t.beginSummary(subject,
			fmt.Sprintf("%s whole cores. A number without m means cores, so %dm was probably meant.", has, cores))
		t.Lead = fmt.Sprintf("has a CPU %s of %d whole cores, where %[2]dm was probably meant", field, cores)
		t.Remedy = fmt.Sprintf("Write %dm instead of %d.", cores, cores)
	} else {
		t.beginSummary(subject, has+" cores. A capital M means million, and Mi is for memory.")
		t.Remedy = "Write millicores with a small m, like 100m."
	}
	return t
}

// Data implements Figures.
func (s WholeCores) Data() report.FindingFigures {
	var d report.FindingFigures
	if s.Request != nil {
		d.Request = new(*s.Request * cpu.Core)
	}
	if s.Limit != nil {
		d.Limit = new(*s.Limit * cpu.Core)
	}
	return d
}

// tinyLimit is a limit so small that it was probably meant in cores, and not in millicores.
type tinyLimit struct {
	container string
	limit     int64
}

func (s tinyLimit) Describe() Text {
	t := Text{
		Headline: wrongUnit,
		Evidence: []string{"limit " + cpu.Format(s.limit)},
		Remedy:   fmt.Sprintf("If you meant %s, write %d without the m.", words.Count(s.limit, "core"), s.limit),
	}
	t.beginSummary(containerSubject(s.container), fmt.Sprintf("has a limit of %s, which is %d/1000 of a core. "+
		"The kernel raises that to 10m, its smallest quota.", cpu.Format(s.limit), s.limit))
	return t
}

func (s tinyLimit) Data() report.FindingFigures { return report.FindingFigures{Limit: &s.limit} }
