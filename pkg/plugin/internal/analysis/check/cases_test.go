package check_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

type cluster = fixture.Cluster

// findingCase changes the healthy cluster, and expects one finding with the given id and severity whose summary
// contains says. If the severity is empty, it expects no finding with that id.
type findingCase struct {
	id       report.FindingID
	severity report.Severity
	says     string
	edit     func(*cluster)
}

func podFindings(s *cluster) check.Findings {
	return check.SurveyPods(measure.New(s.Index(), 0), snapshot.GroupPods(nil, s.Pods), "", nil).Findings
}

func hpaFindings(s *cluster) check.Findings {
	return check.SurveyHPAs(measure.New(s.Index(), 0), s.HPAs[:1], "", nil).Findings
}

func withID(findings check.Findings, id report.FindingID) check.Findings {
	return findings.Where(func(f *check.Finding) bool { return f.Check.ID == id })
}

func idsOf(findings check.Findings) string { return strings.Trim(fmt.Sprint(findings.IDs()), "[]") }

// number matches a digit that begins a word, and so is no part of a name such as api-7f-0.
var number = regexp.MustCompile(`(^|[ (=])\d`)

// runCases runs each case on a new cluster. It also checks that each finding has evidence, that a summary with a number
// has data, and that each alarm has advice.
func runCases(t *testing.T, survey func(*cluster) check.Findings, cases []findingCase) {
	for _, c := range cases {
		t.Run(string(c.id), func(t *testing.T) {
			s := fixture.New()
			c.edit(s)
			found := withID(survey(s), c.id)
			if c.severity == "" && len(found) == 0 {
				return
			}
			if len(found) != 1 || found.Worst() != c.severity {
				t.Fatalf("got %d findings, the worst %q; want %q", len(found), found.Worst(), c.severity)
			}
			text := found[0].Figures.Describe()
			if !strings.Contains(text.SummaryAbout("The pod"), c.says) || len(text.Evidence) == 0 {
				t.Errorf("want %q and evidence, got %+v", c.says, text)
			}
			quotesNumber := number.MatchString(text.SummaryAbout("The pod"))
			if quotesNumber && reflect.ValueOf(found[0].Figures.Data()).IsZero() {
				t.Errorf("no data for the figures in %+v", text)
			}
			if c.severity.Alarming() && text.Remedy == "" && len(text.Advice) == 0 {
				t.Errorf("no advice in %+v", text)
			}
		})
	}
}
