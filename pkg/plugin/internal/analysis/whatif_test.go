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

// whatIf returns the report on all the pods with a --what-if of the given settings.
func whatIf(t rapid.TB, s *cluster, settings ...string) *report.Report {
	t.Helper()
	change := &setting.Change{}
	if err := change.Parse(strings.Join(settings, ",")); err != nil {
		t.Fatal(err)
	}
	return analyzePods(t, s, request.Request{WhatIf: change})
}

func TestAWhatIfThatChangesNothingGivesTheBaseline(t *testing.T) {
	same := rapid.SampledFrom([]string{"request=400m", "limit=1", "target=50", "replicas=4", "load=1"})
	rapid.Check(t, func(t *rapid.T) {
		s := fixture.New().Usage(rapid.SliceOfN(rapid.Int64Range(0, 1100), 4, 4).Draw(t, "usage")...)
		s.NeverReady(rapid.IntRange(0, 4).Draw(t, "unready"))
		s.Throttle(float64(rapid.IntRange(0, 1000).Draw(t, "throttled")), 1000)
		s.WithHPAStatus(rapid.Int64Range(0, 300).Draw(t, "reported"), rapid.Int32Range(2, 10).Draw(t, "desired"))
		r := whatIf(t, s, rapid.SliceOfNDistinct(same, 1, 5, rapid.ID).Draw(t, "settings")...)

		w := r.WhatIf
		for _, findings := range [][]report.Finding{r.Findings, w.Findings} {
			for i := range findings {
				findings[i].Advice = nil // A what-if's findings get no simulated fixes, so the advice differs.
			}
		}
		diff := cmp.Diff(r.Pods, w.Pods) + cmp.Diff(r.HPAs, w.HPAs) + cmp.Diff(r.Findings, w.Findings)
		diff += cmp.Diff(w.Outcomes[0].Before, w.Outcomes[0].After)
		if diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestASlowScaleDownPolicyConverges(t *testing.T) {
	for _, limitedNow := range []bool{false, true} {
		s := fixture.New().WithHPAStatus(50, 60).Scale(60)
		s.HPA.Max = 100
		s.HPA.Status.Current = new(int32(60))
		s.HPA.Behavior = &snapshot.Behavior{Down: snapshot.ScalingRules{
			Window: new(snapshot.Seconds(0)), Policies: []snapshot.Policy{{Value: 1, Period: 1800}},
		}}
		firstMove := 0.0
		if limitedNow {
			s.HPA.Status.ScalingLimited = &snapshot.Condition{Status: "True", Reason: "ScaleDownLimit"}
			s.HPA.Status.LastScaled = s.Ago(10 * time.Minute)
			firstMove = 20 * 60 // The policy's period of 30 minutes has 20 minutes left.
		}
		outcome := whatIf(t, s, "load=0.1").WhatIf.Outcomes[0]
		if outcome.Converged == nil || outcome.Converged.Replicas != 2 || len(outcome.Moves) != 58 ||
			outcome.Moves[0].AfterSeconds > firstMove+15 || outcome.Moves[0].AfterSeconds < firstMove {
			t.Errorf("limited now: %t, got %+v", limitedNow, outcome)
		}
	}
}

func TestANewAlarmIsNamedWithItsSeverity(t *testing.T) {
	for change, want := range map[string]string{
		"request=0": "That would cause the critical finding hpa-missing-request",
		"load=9":    "That would cause the warning hpa-at-max",
	} {
		if got := whatIf(t, fixture.New(), change).WhatIf.Answer[0]; !strings.Contains(got, want) {
			t.Errorf("%s: got %q", change, got)
		}
	}
}
