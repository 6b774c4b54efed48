package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// finding is a report.Finding under construction.
type finding struct {
	report.Finding
	// headline is a few words for the opening answer, or for a table's cell.
	headline string
	// caveat is a sentence for the opening answer, where the decision alone would sound calm.
	caveat string
	// weight picks the worst among the pods of a workload that share the finding.
	weight float64
	// fixes is called only for a finding that is shown. They take the place of the first replaced advice.
	fixes    func() (whatif.Scene, []fix)
	replaced int
}

func found(id report.FindingID, severity report.Severity, headline string) *finding {
	return &finding{Finding: report.Finding{ID: id, Severity: severity, Evidence: []string{}}, headline: headline}
}

func (f *finding) says(format string, args ...any) *finding {
	f.Summary = fmt.Sprintf(format, args...)
	return f
}

func (f *finding) because(format string, args ...any) *finding {
	f.Evidence = append(f.Evidence, fmt.Sprintf(format, args...))
	return f
}

func (f *finding) advise(format string, args ...any) *finding {
	f.Advice = append(f.Advice, report.Advice{Text: fmt.Sprintf(format, args...)})
	return f
}

func (f *finding) but(format string, args ...any) *finding {
	f.caveat = "But " + fmt.Sprintf(format, args...) + "."
	return f
}

func (f *finding) in(container string) *finding {
	f.Container = container
	return f
}

func (f *finding) weighs(weight float64) *finding {
	f.weight = weight
	return f
}

// worstFirst keeps the order of the checks among findings of one severity.
func worstFirst(findings []*finding) []*finding {
	findings = slices.DeleteFunc(findings, func(f *finding) bool { return f == nil })
	slices.SortStableFunc(findings, func(x, y *finding) int { return cmp.Compare(y.Severity.Rank(), x.Severity.Rank()) })
	return findings
}

// worst takes findings that are sorted by worstFirst.
func worst(findings []*finding) report.Severity {
	if len(findings) == 0 {
		return ""
	}
	return findings[0].Severity
}

func alarming(severity report.Severity) bool { return severity.Rank() >= report.Warning.Rank() }

// includeByWorkload says a finding once for all the pods of a workload, with the figures of the worst.
// only, unless nil, is the ids that are wanted.
func (a *analysis) includeByWorkload(r *report.Report, cases []*podCase, only []report.FindingID) {
	type key struct {
		object    report.Object
		id        report.FindingID
		container string
	}
	var order []key
	groups := map[key][]*finding{}
	for _, c := range cases {
		for _, f := range c.findings {
			if only != nil && !slices.Contains(only, f.ID) {
				continue
			}
			k := key{valueOr(c.view.Workload, f.Object), f.ID, f.Container}
			if groups[k] == nil {
				order = append(order, k)
			}
			groups[k] = append(groups[k], f)
		}
	}
	for _, k := range order {
		group := groups[k]
		slices.SortStableFunc(group, func(x, y *finding) int {
			return cmp.Or(cmp.Compare(y.Severity.Rank(), x.Severity.Rank()), cmp.Compare(y.weight, x.weight))
		})
		shown := *group[0]
		if len(cases) > 1 && k.object != shown.Object {
			shown.Object = k.object
			for _, f := range group {
				shown.Pods = append(shown.Pods, f.Object.Name)
			}
		}
		a.include(r, &shown)
	}
}
