// Package pastetest runs pasted text through the whole explain command, so that a test can check the output.
package pastetest

import (
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Explain returns the report on a text.
func Explain(text string) (*report.Report, error) {
	answer, err := explain.Answer(analysis.Analyzer{}, []paste.Text{{Content: text}}, explain.Given{})
	return answer.Report, err
}

// Output returns the wide view of a text on one line and with single spaces, or else the error message.
func Output(t *testing.T, pasted string) string {
	t.Helper()
	r, err := Explain(pasted)
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	if err := text.Write(&out, explain.View, r, view.Options{Wide: true}, text.Screen{}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

// Case is a pasted text and the parts that its output must contain. A part that starts with ^ must open the output, and
// a part that starts with ! must not be in it.
type Case struct {
	Name, Text string
	Parts      []string
}

// Is returns a Case.
func Is(name, text string, parts ...string) Case { return Case{name, text, parts} }

const unread = "could not be read"

// Run checks each case. It also fails a case that leaves a line unread, unless one of the parts expects that.
func Run(t *testing.T, cases ...Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			got, parts := Output(t, c.Text), c.Parts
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
