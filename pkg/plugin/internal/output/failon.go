package output

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// ErrFailOn is returned by a command that printed its answer and has a finding at or above --fail-on.
var ErrFailOn = errors.New("a finding is at or above --fail-on")

// CheckedNothing returns the error of an answer that would pass --fail-on only because it checked nothing.
func CheckedNothing(because string) error {
	return errors.New("--fail-on checked nothing, because " + because)
}

// CheckFailOn returns ErrFailOn if any finding is at or above --fail-on. That includes the findings that a what-if
// would have, just after the change or in the end. If there is no such finding, it returns a.Unchecked.
func (p *Printer) CheckFailOn(a Answer) error {
	r := a.Report
	if p.FailOn == "" {
		return nil
	}
	today, changed := p.failingIDs(r.Findings), p.failingIDs(whatIfFindings(r.WhatIf))
	if len(today)+len(changed) == 0 {
		return a.Unchecked
	}
	if r.WhatIf != nil && !a.OnlyChange { // The what-if view lists no findings, so the exit code needs an explanation.
		_, _ = fmt.Fprintf(p.ErrOut, "--fail-on=%s: %s today; %s with the change.\n",
			p.FailOn, cmp.Or(words.List(today), "nothing"), cmp.Or(words.List(changed), "nothing"))
	}
	return ErrFailOn
}

// whatIfFindings returns the findings just after the change, and the new alarms in each outcome.
func whatIfFindings(w *report.WhatIf) []report.Finding {
	if w == nil {
		return nil
	}
	findings := slices.Clone(w.Findings)
	for _, outcome := range w.Outcomes {
		for _, alarm := range outcome.NewAlarms {
			findings = append(findings, report.Finding{ID: alarm.ID, Severity: alarm.Severity})
		}
	}
	return findings
}

// failingIDs returns the distinct ids of the findings that are at or above --fail-on.
func (p *Printer) failingIDs(findings []report.Finding) (ids []string) {
	for _, f := range findings {
		if f.Severity.Rank() >= p.FailOn.Rank() && !slices.Contains(ids, string(f.ID)) {
			ids = append(ids, string(f.ID))
		}
	}
	return ids
}
