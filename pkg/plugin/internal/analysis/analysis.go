package analysis

import (
	"cmp"
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
)

// Analysis holds the state of one request once its pods, HPAs or nodes have been measured and checked.
type Analysis struct {
	Analyzer
	Survey  *check.Survey
	Advisor *advise.Advisor
}

// Analyze returns the Analysis of a survey, with an advisor for the survey's cluster.
func (a Analyzer) Analyze(survey *check.Survey) *Analysis {
	return &Analysis{a, survey, advise.New(survey.Cluster, a.Connection)}
}

// Report calls narrateSubjects to start the report, and adds the findings with their advice, the ignored findings and
// the summary of the input. It first links each symptom to its cause, because the opening answer names the causes.
func (a *Analysis) Report(narrateSubjects func() *report.Report) *report.Report {
	a.Advisor.LinkSymptoms(a.Survey.Findings)
	r := narrateSubjects()
	r.Findings = a.findings()
	narrate.AddIgnored(r, a.Survey, cmp.Or(a.Checks, check.Core))
	narrate.AddInput(r, a.Survey.Cluster.Facts, a.ShownFindings == 0)
	return r
}

// findings converts the survey's findings for the report, and simulates fixes only for the causes that the view will
// show. Each finding is converted as soon as its fixes have been simulated, so only one finding's simulations are in
// memory at a time.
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

// addWhatIf simulates the --what-if change on each workload, and adds the outcomes to the report. A workload to which
// the change cannot apply is listed as skipped, with the reason. It returns an error only if every workload is skipped.
func (a *Analysis) addWhatIf(r *report.Report, subjects []whatif.Subject) error {
	if len(subjects) == 0 {
		return nil
	}
	cluster := a.Survey.Cluster
	change := *a.WhatIf
	change.Container = a.Container

	w := &report.WhatIf{}
	var findings check.Findings
	for _, subject := range subjects {
		simulation, err := whatif.Simulate(cluster, subject.Workload, change)
		if err != nil {
			w.Skipped = append(w.Skipped, report.Skipped{Object: subject.Object, Why: err.Error()})
			continue
		}
		after := subject.SurveyAfter(simulation)
		advise.New(after.Cluster, request.Connection{}).LinkSymptoms(after.Findings)
		narrate.AddSimulation(w, subject.Object, simulation, after)
		findings = append(findings, after.Findings...)
	}
	if len(w.Outcomes) == 0 {
		first := w.Skipped[0]
		return fmt.Errorf("--what-if on %s %s: %s", first.Object.Kind, first.Object.Name, first.Why)
	}
	w.Findings = narrate.FindingsWithoutFixes(cluster.Facts, check.Merge(findings))
	r.WhatIf = w
	return nil
}
