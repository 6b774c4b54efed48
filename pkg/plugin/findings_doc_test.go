package plugin

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

var update = flag.Bool("update", false, "rewrite docs/findings.md")

const (
	docPath  = "../../docs/findings.md"
	docWidth = 120
	docIntro = "A finding is `info`, `warning` or `critical`. `--fail-on` turns the last two into exit code 3, and " +
		"`-o wide` shows each one's evidence. A healthy workload gets no warning."
)

func TestFindingsDoc(t *testing.T) {
	want := "<!-- Written by \"make docs\" from the checks in the code. -->\n# Findings\n\n" + wrapDoc(docIntro)
	for _, family := range documentedFamilies() {
		want += "\n## " + family.Title + "\n"
		for _, c := range family.Checks {
			want += "\n### `" + string(c.ID) + "`\n" + wrapDoc(c.Doc)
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

func wrapDoc(text string) string {
	var lines []string
	for _, word := range strings.Fields(text) {
		last := len(lines) - 1
		if last >= 0 && len(lines[last]+word) < docWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestEachCheckHasItsOwnIDAndADoc(t *testing.T) {
	seen := map[report.FindingID]bool{"": true}
	for _, family := range documentedFamilies() {
		for _, c := range family.Checks {
			if seen[c.ID] || c.Doc == "" {
				t.Errorf("%q is empty, taken or undocumented", c.ID)
			}
			seen[c.ID] = true
		}
	}
}

// documentedFamilies returns the families of checks, with only the checks that have their own section in the document.
func documentedFamilies() (families []check.Family) {
	for _, family := range allChecks(features).Families() {
		family.Checks = slicex.Filter(family.Checks, func(c *check.Check) bool { return c.Extends == nil })
		if len(family.Checks) > 0 {
			families = append(families, family)
		}
	}
	return families
}
