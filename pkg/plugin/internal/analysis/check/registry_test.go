package check_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// stubSubject and stubRelated are two types of subject, each of which is only a name.
type (
	stubSubject string
	stubRelated string
)

func (s stubSubject) ID() kube.ObjectRef { return kube.ObjectRef{Name: string(s)} }

func (s stubRelated) ID() kube.ObjectRef { return kube.ObjectRef{Name: string(s)} }

// stubFigures is a headline by which a test recognizes a finding.
type stubFigures string

func (f stubFigures) Describe() check.Text { return check.Text{Headline: string(f)} }

func (stubFigures) Data() report.FindingFigures { return report.FindingFigures{} }

// stubCheck returns a check that reports one finding on every subject of type S. The id is also the headline.
func stubCheck[S check.Subject](id string, severity func(check.Figures) check.Findings) *check.Check {
	return &check.Check{
		ID:  report.FindingID(id),
		Run: check.For(func(S) check.Findings { return severity(stubFigures(id)) }),
	}
}

func stubFamily(checks ...*check.Check) check.Family { return check.Family{Checks: checks} }

// expectFindings compares each finding's headline, check and object with want.
func expectFindings(t *testing.T, findings check.Findings, want ...string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprintf("%s by %s on %s", f.Figures.Describe().Headline, f.Check.ID, f.Object.Name))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARegistryOrdersBySeverityAndThenByCheck(t *testing.T) {
	registry := check.NewRegistry(
		stubFamily(stubCheck[stubSubject]("b", check.Info), stubCheck[stubSubject]("d", check.Warning)),
		stubFamily(stubCheck[stubSubject]("a", check.Info), stubCheck[stubSubject]("c", check.Warning)),
	)
	expectFindings(t, registry.Run(stubSubject("api")),
		"d by d on api", "c by c on api", "b by b on api", "a by a on api")
}

func TestAFeaturesChecksRunFirstOrAfterTheCheckThatTheyExtend(t *testing.T) {
	first, last := stubCheck[stubSubject]("first", check.Info), stubCheck[stubSubject]("last", check.Info)
	extension := &check.Check{Extends: first, Run: stubCheck[stubSubject]("extension", check.Info).Run}
	core := check.NewRegistry(stubFamily(first, last))
	extended := core.With(stubFamily(extension, stubCheck[stubSubject]("own", check.Info)))

	expectFindings(t, extended.Run(stubSubject("api")),
		"own by own on api", "first by first on api", "extension by first on api", "last by last on api")
	if ids := extended.IDs(); !slices.Equal(ids, []string{"own", "first", "last"}) {
		t.Errorf("got the ids %q", ids)
	}
	// With leaves the original registry as it was.
	expectFindings(t, core.Run(stubSubject("api")), "first by first on api", "last by last on api")
}

func TestAPreemptingFindingDropsThoseOfEarlierAndLaterChecks(t *testing.T) {
	preempting := func(figures check.Figures) check.Findings { return check.Info(figures).Preempting() }
	registry := check.NewRegistry(stubFamily(
		stubCheck[stubSubject]("earlier", check.Warning),
		stubCheck[stubSubject]("preempts", preempting),
		stubCheck[stubSubject]("later", check.Warning),
	))
	expectFindings(t, registry.Run(stubSubject("api")), "preempts by preempts on api")
}

func TestTheFindingsOfARelatedSubjectAreReportedOnTheMainSubject(t *testing.T) {
	registry := check.NewRegistry(stubFamily(
		stubCheck[stubRelated]("past", check.Info),
		stubCheck[stubSubject]("present", check.Info),
	))
	expectFindings(t, registry.Run(stubSubject("api")), "present by present on api")
	expectFindings(t, registry.Run(stubSubject("api"), stubRelated("history")),
		"past by past on api", "present by present on api")
}
