package plugin

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

var update = flag.Bool("update", false, "rewrite docs/findings.md")

const (
	docPath  = "../../docs/findings.md"
	docWidth = 120
	docIntro = "A finding is `info`, `warning` or `critical`. `--fail-on` turns the last two into exit code 3, and " +
		"`-o wide` shows each one's evidence. A healthy workload gets no warning. " +
		"`kubectl cpuwhy help FINDING-ID` prints a finding's section. Throttling and waiting are figures of " +
		"[the present](present.md)."
)

func TestFindingsDoc(t *testing.T) {
	want := "<!-- Written by \"make docs\" from the checks in the code. -->\n# Findings\n\n" + wrapDoc(docIntro, "")
	for _, family := range allChecks(features).Documented() {
		want += "\n## " + family.Title + "\n"
		for _, c := range family.Checks {
			want += "\n### `" + string(c.ID) + "`\n" + markdown(c.Doc)
		}
	}
	if *update {
		if err := os.WriteFile(docPath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(docPath)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(got), want); diff != "" {
		t.Errorf("docs/findings.md is out of date; run \"make docs\" (-file +checks):\n%s", diff)
	}
}

// markdown returns a finding's section, without its heading.
func markdown(doc check.Doc) string {
	section := wrapDoc(doc.Meaning, "")
	for _, part := range doc.Sections() {
		section += "\n" + part.Title + ":\n\n"
		for _, paragraph := range part.Paragraphs {
			section += "- " + wrapDoc(paragraph, "  ")
		}
	}
	return section
}

// wrapDoc wraps a paragraph, and indents each line after the first.
func wrapDoc(paragraph, indent string) string {
	return strings.Join(text.Wrap(paragraph, docWidth-len(indent)), "\n"+indent) + "\n"
}

func TestEachCheckHasItsOwnIDAndADoc(t *testing.T) {
	seen := map[report.FindingID]bool{"": true}
	for _, family := range allChecks(features).Documented() {
		for _, c := range family.Checks {
			documented := c.Doc.Brief != "" && c.Doc.Meaning != "" && len(c.Doc.When) > 0 && len(c.Doc.Action) > 0
			if seen[c.ID] || !documented {
				t.Errorf("%q is empty, taken or undocumented", c.ID)
			}
			seen[c.ID] = true
		}
	}
}
