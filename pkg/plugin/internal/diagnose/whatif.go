package diagnose

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Change is what --what-if alters.
type Change struct{}

type adviceState struct{}

func (a *analysis) addWhatIf(*report.Report, []*snapshot.Pod, []*snapshot.HPA) error { return nil }

func (r *replay) advisedFindings() (findings []report.Finding) {
	for _, f := range r.findings {
		findings = append(findings, f.Finding)
	}
	return findings
}

func (a *analysis) advised(f *finding) report.Finding { return f.Finding }
