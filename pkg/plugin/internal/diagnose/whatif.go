package diagnose

import (
	"fmt"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/narrate"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// tryEach tries the user's change on each workload. It returns nil if there is none.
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
			return nil, fmt.Errorf("--what-if on %s %s: %w", subject.Object.Kind, subject.Object.Name, err)
		}
		then := subject.SurveyAfter(trial)
		advise.New(then.Cluster, nil).TieSymptoms(then.Findings)
		narrate.AddTrial(w, subject.Object, trial, then)
		findings = append(findings, then.Findings...)
	}
	w.Findings = narrate.Untried(cluster.Facts, check.Merge(findings))
	return w, nil
}
