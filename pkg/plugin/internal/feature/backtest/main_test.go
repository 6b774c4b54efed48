package backtest_test

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/backtest"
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

type scene = fixture.Cluster

func analyzerFor(req request.Request) analysis.Analyzer {
	return analysis.Analyzer{Request: req, Extensions: []analysis.Extension{backtest.Extension(func(string) {})}}
}

func diagnosed(t rapid.TB, s *scene, req request.Request) *report.Report {
	t.Helper()
	r, err := analyzerFor(req).Pods(s.Index(), snapshot.Gather(nil, s.Pods))
	if err != nil {
		t.Fatal(err)
	}
	return r
}
