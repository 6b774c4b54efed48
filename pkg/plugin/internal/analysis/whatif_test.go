package analysis_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func whatIf(t rapid.TB, s *scene, settings ...string) *report.Report {
	t.Helper()
	change := &setting.Change{}
	if err := change.Parse(strings.Join(settings, ",")); err != nil {
		t.Fatal(err)
	}
	return diagnosed(t, s, request.Request{WhatIf: change})
}

func TestAWhatIfThatChangesNothingGivesTheBaseline(t *testing.T) {
	same := rapid.SampledFrom([]string{"request=400m", "limit=1", "target=50", "replicas=4", "load=1"})
	rapid.Check(t, func(t *rapid.T) {
		s := fixture.New().Usage(rapid.SliceOfN(rapid.Int64Range(0, 1100), 4, 4).Draw(t, "use")...)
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
		if diff += cmp.Diff(w.Outcomes[0].Before, w.Outcomes[0].After); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestASlowPolicyComesToRest(t *testing.T) {
	for _, limitedNow := range []bool{false, true} {
		s := fixture.New().Reports(50, 60).Scale(60)
		s.HPA.Max, s.HPA.Status.Current = 100, new(int32(60))
		s.HPA.Behavior = &snapshot.Behavior{Down: snapshot.ScalingRules{
			Window: new(snapshot.Seconds(0)), Policies: []snapshot.Policy{{Value: 1, Period: 1800}},
		}}
		first := 0.0
		if limitedNow {
			s.HPA.Status.ScalingLimited = &snapshot.Condition{Status: "True", Reason: "ScaleDownLimit"}
			s.HPA.Status.LastScaled, first = s.Ago(10*time.Minute), 20*60
		}
		outcome := whatIf(t, s, "load=0.1").WhatIf.Outcomes[0]
		if outcome.Converged == nil || outcome.Converged.Replicas != 2 || len(outcome.Moves) != 58 ||
			outcome.Moves[0].AfterSeconds > first+15 || outcome.Moves[0].AfterSeconds < first {
			t.Errorf("limited now: %t, got %+v", limitedNow, outcome)
		}
	}
}
