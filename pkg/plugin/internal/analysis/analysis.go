package analysis

import (
	"cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Analysis is a request whose subjects have been measured and checked.
type Analysis struct {
	Analyzer
	Survey  *check.Survey
	Advisor *advise.Advisor
}

// Analyze starts the analysis of a survey.
func (a Analyzer) Analyze(survey *check.Survey) *Analysis {
	return &Analysis{a, survey, advise.New(survey.Cluster, a.Connection)}
}

// Report returns the report that narrateSubjects starts, with the findings and their advice added. It finds the causes
// first, because the opening answer names them.
func (a *Analysis) Report(narrateSubjects func() *report.Report) *report.Report {
	a.Advisor.TieSymptoms(a.Survey.Findings)
	r := narrateSubjects()
	r.Findings = a.findings()
	if a.Connection.MayLeadElsewhere && (a.Survey.Findings.Worst().Alarming() || a.Recommend) {
		r.Gaps = append(r.Gaps, narrate.NoCommands)
	}
	narrate.AddIgnored(r, a.Survey, cmp.Or(a.Checks, check.Core))
	narrate.AddInput(r, a.Survey.Cluster.Facts, a.ShownFindings == 0)
	return r
}

// findings words each finding as soon as its fixes are tried, so that only one finding's trials are held at a time.
func (a *Analysis) findings() []report.Finding {
	shown := map[*check.Finding]bool{}
	for i, cause := range a.Survey.Findings.Causes() {
		shown[cause] = a.ShownFindings == 0 || i < a.ShownFindings
	}
	return narrate.Findings(a.Survey.Cluster.Facts, a.Survey.Findings, func(f *check.Finding) []advise.Advice {
		if !shown[f] {
			return nil
		}
		return a.Advisor.For(f)
	})
}
