package analysis_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// cluster is the fixture that each test starts from and modifies.
type cluster = fixture.Cluster

// analyzePods returns the report on all of the cluster's pods.
func analyzePods(t rapid.TB, s *cluster, req request.Request) *report.Report {
	t.Helper()
	r, err := analysis.Analyzer{Request: req}.Pods(s.Index(), snapshot.GroupPods(nil, s.Pods))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// findingIn returns the first finding with the id, and fails the test if there is none.
func findingIn(t rapid.TB, r *report.Report, id report.FindingID) report.Finding {
	t.Helper()
	i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.ID == id })
	if i < 0 {
		t.Fatalf("no %s in %+v", id, r.Findings)
	}
	return r.Findings[i]
}

func hasFinding(findings []report.Finding, id report.FindingID) bool {
	return slices.ContainsFunc(findings, func(f report.Finding) bool { return f.ID == id })
}

// m returns a pointer to an amount in millicores.
func m(millicores int64) *int64 { return &millicores }

// adviceCase describes the first advice that a finding should have. command is the expected end of its command, or
// empty if it should have none. says must appear in its text or its effect.
type adviceCase struct {
	setup         func(*cluster)
	command, says string
}

// checkAdvice runs each case on a new cluster from start, and checks the first advice of the finding with the id.
func checkAdvice(t *testing.T, id report.FindingID, start func() *cluster, cases map[string]adviceCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			s := start()
			c.setup(s)
			s.Template()
			advice := findingIn(t, analyzePods(t, s, request.Request{}), id).Advice[0]
			if !strings.HasSuffix(advice.Command, c.command) || c.command == "" && advice.Command != "" ||
				!strings.Contains(advice.Text+" "+advice.Effect, c.says) {
				t.Errorf("got %+v", advice)
			}
		})
	}
}

func TestAHealthyWorkloadHasNoFindingAndNoGap(t *testing.T) {
	r := analyzePods(t, fixture.New().Throttle(0, 1000), request.Request{})
	if len(r.Findings)+len(r.Gaps) > 0 {
		t.Errorf("got %+v and %+v", r.Findings, r.Gaps)
	}
}
