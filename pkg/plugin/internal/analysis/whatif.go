package analysis

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// tryEach tries the user's change on each workload. It returns nil if there is none, and an error if the change
// suits none.
func tryEach(cluster *measure.Cluster, subjects []whatif.Subject, options Options) (*report.WhatIf, error) {
	if len(subjects) == 0 {
		return nil, nil
	}
	change := *options.WhatIf
	change.Container = options.Container
	w := &report.WhatIf{}
	var findings check.Findings
	for _, subject := range subjects {
		trial, err := whatif.Try(cluster, subject.Scene, change)
		if err != nil {
			w.Skipped = append(w.Skipped, report.Skipped{Object: subject.Object, Why: err.Error()})
			continue
		}
		then := subject.SurveyAfter(trial)
		advise.New(then.Cluster, advise.Connection{}).TieSymptoms(then.Findings)
		narrate.AddTrial(w, subject.Object, trial, then)
		findings = append(findings, then.Findings...)
	}
	if len(w.Outcomes) == 0 {
		first := w.Skipped[0]
		return nil, fmt.Errorf("--what-if on %s %s: %s", first.Object.Kind, first.Object.Name, first.Why)
	}
	w.Findings = narrate.Untried(cluster.Facts, check.Merge(findings))
	return w, nil
}
