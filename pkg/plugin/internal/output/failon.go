package output

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Verdict applies --fail-on to the findings of today, and to those that a what-if has at once or in the end.
func (p *Printer) Verdict(a Answer) error {
	r := a.Report
	if p.FailOn == "" {
		return nil
	}
	today, changed := p.failing(r.Findings), p.failing(withChange(r.WhatIf))
	if len(today)+len(changed) == 0 {
		return a.Unchecked
	}
	if r.WhatIf != nil { // its view lists no findings, so the exit code would be a riddle
		_, _ = fmt.Fprintf(p.ErrOut, "--fail-on=%s: %s today; %s with the change.\n",
			p.FailOn, cmp.Or(words.List(today), "nothing"), cmp.Or(words.List(changed), "nothing"))
	}
	return ErrFailOn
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

func (p *Printer) failing(findings []report.Finding) (ids []string) {
	for _, f := range findings {
		if f.Severity.Rank() >= p.FailOn.Rank() && !slices.Contains(ids, string(f.ID)) {
			ids = append(ids, string(f.ID))
		}
	}
	return ids
}

// ErrFailOn ends a run that answered, with a finding at or above --fail-on.
var ErrFailOn = errors.New("a finding is at or above --fail-on")

// CheckedNothing returns the error of an answer that would pass --fail-on only because it checked nothing.
func CheckedNothing(because string) error {
	return errors.New("--fail-on checked nothing, because " + because)
}
