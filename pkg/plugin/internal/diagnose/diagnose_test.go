package diagnose_test

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/scenetest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type scene = scenetest.Scene

func diagnosed(t rapid.TB, s *scene, options diagnose.Options) *report.Report {
	t.Helper()
	r, err := diagnose.Pods(s.Index(), snapshot.Gather(nil, s.Pods), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAHealthySceneHasNoFindingAndNoGap(t *testing.T) {
	r := diagnosed(t, scenetest.New().Throttle(0, 1000), diagnose.Options{})
	if len(r.Findings)+len(r.Gaps) > 0 {
		t.Errorf("got %+v and %+v", r.Findings, r.Gaps)
	}
}
