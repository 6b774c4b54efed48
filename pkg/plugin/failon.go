package plugin

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// verdict applies --fail-on to the findings of today, and to those that a what-if has at once or in the end.
func (o *output) verdict(r *report.Report, v view) error {
	if o.failOn == "" {
		return nil
	}
	today, changed := o.failing(r.Findings), o.failing(withChange(r.WhatIf))
	if len(today)+len(changed) == 0 {
		return v.unchecked
	}
	if r.WhatIf != nil { // its view lists no findings, so the exit code would be a riddle
		_, _ = fmt.Fprintf(o.ErrOut, "--fail-on=%s: %s today; %s with the change.\n",
			o.failOn, cmp.Or(words.List(today), "nothing"), cmp.Or(words.List(changed), "nothing"))
	}
	return errFailOn
}

func withChange(w *report.WhatIf) []report.Finding {
	if w == nil {
		return nil
	}
	findings := slices.Clone(w.Findings)
	for _, outcome := range w.Outcomes {
		findings = append(findings, outcome.NewAlarms...)
	}
	return findings
}

func (o *output) failing(findings []report.Finding) (ids []string) {
	for _, f := range findings {
		if f.Severity.Rank() >= o.failOn.Rank() && !slices.Contains(ids, string(f.ID)) {
			ids = append(ids, string(f.ID))
		}
	}
	return ids
}
