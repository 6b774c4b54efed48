package analysis

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
)

// addWhatIf tries the user's change on one workload at a time. A workload that the change does not suit gets a row with
// the reason. It is an error only if the change suits none.
func (a *Analysis) addWhatIf(r *report.Report, workloads []whatif.Subject) error {
	if len(workloads) == 0 {
		return nil
	}
	cluster := a.Survey.Cluster
	change := *a.WhatIf
	change.Container = a.Container

	w := &report.WhatIf{}
	var findings check.Findings
	for _, workload := range workloads {
		trial, err := whatif.Simulate(cluster, workload.Workload, change)
		if err != nil {
			w.Skipped = append(w.Skipped, report.Skipped{Object: workload.Object, Why: err.Error()})
			continue
		}
		then := workload.SurveyAfter(trial)
		advise.New(then.Cluster, request.Connection{}).TieSymptoms(then.Findings)
		narrate.AddSimulation(w, workload.Object, trial, then)
		findings = append(findings, then.Findings...)
	}
	if len(w.Outcomes) == 0 {
		first := w.Skipped[0]
		return fmt.Errorf("--what-if on %s %s: %s", first.Object.Kind, first.Object.Name, first.Why)
	}
	w.Findings = narrate.Untried(cluster.Facts, check.Merge(findings))
	r.WhatIf = w
	return nil
}
