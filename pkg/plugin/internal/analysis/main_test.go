package analysis_test

import (
	"flag"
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

type scene = fixture.Cluster

func diagnosed(t rapid.TB, s *scene, req request.Request) *report.Report {
	t.Helper()
	r, err := analysis.Analyzer{Request: req}.Pods(s.Index(), snapshot.Gather(nil, s.Pods))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAHealthySceneHasNoFindingAndNoGap(t *testing.T) {
	r := diagnosed(t, fixture.New().Throttle(0, 1000), request.Request{})
	if len(r.Findings)+len(r.Gaps) > 0 {
		t.Errorf("got %+v and %+v", r.Findings, r.Gaps)
	}
}
