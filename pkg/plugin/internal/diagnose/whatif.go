package diagnose

import (
	"fmt"
	"slices"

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
	w := &report.WhatIf{Findings: []report.Finding{}}
	for _, subject := range subjects {
		trial, err := whatif.Try(cluster, subject.Scene, change)
		if err != nil {
			return nil, fmt.Errorf("--what-if on %s %s: %w", subject.Object.Kind, subject.Object.Name, err)
		}
		narrate.AddTrial(w, subject.Object, trial, subject.SurveyAfter(trial))
	}
	slices.SortStableFunc(w.Findings, func(x, y report.Finding) int { return check.WorseFirst(x.Severity, y.Severity) })
	return w, nil
}
