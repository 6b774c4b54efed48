package diagnose_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/scenetest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

func whatIf(t rapid.TB, s *scene, settings ...string) *report.Report {
	t.Helper()
	change := &whatif.Change{}
	if err := change.Parse(strings.Join(settings, ",")); err != nil {
		t.Fatal(err)
	}
	return diagnosed(t, s, diagnose.Options{WhatIf: change})
}

func TestAWhatIfThatChangesNothingGivesTheBaseline(t *testing.T) {
	same := rapid.SampledFrom([]string{"request=400m", "limit=1", "target=50", "replicas=4", "load=1"})
	rapid.Check(t, func(t *rapid.T) {
		s := scenetest.New().Use(rapid.SliceOfN(rapid.Int64Range(0, 1100), 4, 4).Draw(t, "use")...)
		s.NeverReady(rapid.IntRange(0, 4).Draw(t, "unready"))
		s.Throttle(float64(rapid.IntRange(0, 1000).Draw(t, "throttled")), 1000)
		s.Reports(rapid.Int64Range(0, 300).Draw(t, "reported"), rapid.Int32Range(2, 10).Draw(t, "desired"))
		r := whatIf(t, s, rapid.SliceOfNDistinct(same, 1, 5, rapid.ID).Draw(t, "settings")...)

		w := r.WhatIf
		for _, findings := range [][]report.Finding{r.Findings, w.Findings} {
			for i := range findings {
				findings[i].Advice = nil // only the real findings get commands
			}
		}
		diff := cmp.Diff(r.Pods, w.Pods) + cmp.Diff(r.HPAs, w.HPAs) + cmp.Diff(r.Findings, w.Findings)
		if diff += cmp.Diff(w.Outcomes[0].Now, w.Outcomes[0].Then); diff != "" {
			t.Fatal(diff)
		}
	})
}
