// Package pastetest runs pasted text through all of explain, for the tests of its readers and of their joining.
package pastetest

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Explain is the report on a text.
func Explain(text string) (*report.Report, error) {
	answer, err := explain.Answer(analysis.Analyzer{}, []paste.Text{{Content: text}}, explain.Given{})
	return answer.Report, err
}

// Shown is the wide view of a text, or its error, on one line and with single spaces.
func Shown(t *testing.T, pasted string) string {
	t.Helper()
	r, err := Explain(pasted)
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	if err := explain.Draw(&out, r, text.Options{Wide: true}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

// Case is a text and parts of its view. A part that starts with ^ opens the view, and one with ! is not in it.
type Case struct {
	Name, Text string
	Parts      []string
}

// Is makes a case.
func Is(name, text string, parts ...string) Case { return Case{name, text, parts} }

const unread = "could not be read"

// Run checks each case. No line may be left unread, unless a part says so.
func Run(t *testing.T, cases ...Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			got, parts := Shown(t, c.Text), c.Parts
			if !strings.Contains(strings.Join(parts, ""), unread) {
				parts = append(parts, "!"+unread)
			}
			for _, part := range parts {
				holds := strings.Contains("^"+got, part)
				if absent, negated := strings.CutPrefix(part, "!"); negated {
					holds = !strings.Contains(got, absent)
				}
				if !holds {
					t.Errorf("want %q in: %s", part, got)
				}
			}
		})
	}
}
