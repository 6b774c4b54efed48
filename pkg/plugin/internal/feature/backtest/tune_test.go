package backtest_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// allText returns the answer, the notes and the advice of a tuning as one string.
func allText(b report.Backtest) string {
	text := fmt.Sprint(b.Answer, b.Notes)
	for _, c := range b.Candidates {
		text += fmt.Sprint(c.Caveat, c.Risks, c.Advice)
	}
	return text
}

func TestTune(t *testing.T) {
	for name, c := range map[string]struct {
		setUp   func(*cluster)
		verdict report.Verdict
		// offers lists the goal and the settings of each candidate. says is a text that the output must contain.
		offers, says string
	}{
		"good settings": {func(s *cluster) { withTwoDays(s, usual) }, report.Keep, "", "Keep today's settings"},
		"a smaller request is not free without a limit": {
			func(s *cluster) { withTwoDays(unlimited(s), usual) }, report.Keep, "", "Keep today's settings",
		},
		"pods that are too large": {
			func(s *cluster) { oversized(s) },
			report.Change, "cheaper request=200m,min=2,max=50", "No full start-up was recorded",
		},
		"a minimum that is too high": {
			func(s *cluster) { s.HPA.Min = 8; withTwoDays(s, usual) },
			report.Change, "cheaper min=2", "for availability",
		},
		"a minimum of one stays": {
			func(s *cluster) { s.Request(1000).HPA.Min = 1; withTwoDays(s, fixture.Wave(20, 90, 600)) },
			report.Change, "cheaper request=200m,max=50", "",
		},
		"a maximum that is too low": {
			func(s *cluster) { withTwoDays(s, heavy) },
			report.Change, "safer max=40", "no time at its maximum",
		},
		"flapping that a saving ends too": {
			func(s *cluster) { withTwoDays(s, bursty) }, report.Change, "cheaper target=60,min=3", "",
		},
		"flapping": {
			func(s *cluster) { s.HPA.Max = 20; withTwoDays(s, surging) },
			report.Change, "calmer target=60,down-window=900", "",
		},

		"a quota that refuses the better settings": {
			func(s *cluster) { withTwoDays(s, heavy).Quota("requests.cpu", 400*int64(len(s.Pods)), 4400) },
			report.Keep, "", "had too little CPU or headroom in the last 2 days, and quota team refuses",
		},
		"a LimitRange's minimum": {
			func(s *cluster) { oversized(s).LimitRange(snapshot.Bounds{Min: new(int64(300))}) },
			report.Change, "cheaper request=300m,min=2,max=40", "refused by LimitRange bounds",
		},
		"Guaranteed pods": {
			func(s *cluster) { guaranteed(s).HPA.Min = 4; withTwoDays(s, light) },
			report.Change, "cheaper min=2", "request is left as it is",
		},
		"KEDA's HPA": {
			func(s *cluster) {
				s.HPA.Min = 8
				s.HPA.ManagedBy = &snapshot.ManagedBy{Tool: snapshot.KEDA, Source: "ScaledObject api"}
				withTwoDays(s, usual)
			},
			report.Change, "cheaper min=2", "Change it in spec.minReplicaCount of ScaledObject api",
		},
		"a second metric": {
			func(s *cluster) { withQueue(withTwoDays(s, usual)) },
			report.Keep, "", "also scales on queue, which is not replayed",
		},
		"a template that is ahead of the pods": {
			func(s *cluster) { withTwoDays(s, usual).Template().Containers[0].Request = new(int64(410)) },
			report.Keep, "", "the template (410m), although the pods have 400m",
		},
		"demand above the limit": {
			func(s *cluster) { withTwoDays(s.Limit(450), heavy) },
			report.Change, "safer max=30", "true demand is unknown",
		},

		"half a day": {
			func(s *cluster) { s.HPA.Min = 8; s.WithHistory(s.World(twoDays/4, usual)) },
			report.TooLittle, "cheaper min=2", "only 12 h of history. Tuning needs at least a day",
		},
		"a count that another metric set": {
			func(s *cluster) { heldAtEight(s); withQueue(s) }, report.Untunable, "", "may be another metric (queue)",
		},
		"a count that was set by hand": {heldAtEight, report.Untunable, "", "may be manual scaling"},
		"no CPU metric": {
			func(s *cluster) { s.HPA.Metrics = withQueue(withTwoDays(s, usual)).HPA.Metrics[1:] },
			report.Untunable, "", "has no CPU metric",
		},
		"a container with no request": {
			func(s *cluster) { withTwoDays(s, usual).AddContainer("log", 1, snapshot.Resources{}) },
			report.Untunable, "", "[hpa-missing-request]",
		},

		"no HPA, and a request that is too large": {
			func(s *cluster) { withoutHPA(s, light) }, report.Change, "sized request=300m", "a p99 of 102m",
		},
		"no HPA, and bursts near the limit": {
			func(s *cluster) { withoutHPA(s, oneBurst) },
			report.Change, "sized limit=2000m", "",
		},
		"no HPA, and no limit": {
			func(s *cluster) { withoutHPA(unlimited(s), light) },
			report.Change, "sized request=300m", "",
		},
		"no HPA, and a LimitRange's maximum": {
			func(s *cluster) {
				withoutHPA(s, oneBurst).LimitRange(snapshot.Bounds{Max: new(int64(1600))})
			},
			report.Change, "sized limit=1500m", "refused by LimitRange bounds",
		},
		"no HPA, and Guaranteed pods": {
			func(s *cluster) { withoutHPA(guaranteed(s), light) },
			report.Change, "sized request=300m", "from Guaranteed to Burstable",
		},
		"no HPA, and good settings": {
			func(s *cluster) { withoutHPA(s, fixture.Steps(1200)) }, report.Keep, "", "covers its usage",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := fixture.New()
			c.setUp(s)
			b := tuned(t, s)
			var offers []string
			for _, candidate := range b.Candidates {
				offers = append(offers, string(candidate.Goal)+" "+candidate.Settings)
				hasAdvice := len(candidate.Advice) > 0
				if hasAdvice != (b.Verdict == report.Change) {
					t.Errorf("%s: advice is %v", b.Verdict, candidate.Advice)
				}
				if len(s.HPAs) > 0 {
					checkCandidate(t, s, b.Today, candidate)
				}
			}
			if got := strings.Join(offers, "; "); b.Verdict != c.verdict || got != c.offers {
				t.Errorf("got %s: %q, want %s: %q", b.Verdict, got, c.verdict, c.offers)
			}
			if !strings.Contains(allText(b), c.says) {
				t.Errorf("want %q in %s", c.says, allText(b))
			}
		})
	}
}

// withQueue adds an external metric to the HPA.
func withQueue(s *cluster) *cluster {
	s.HPA.Metrics = append(s.HPA.Metrics, snapshot.Metric{
		Type: snapshot.ExternalMetric, Name: "queue", Target: snapshot.MetricValue{AverageMilli: new(int64(1000))},
	})
	return s
}

// heldAtEight gives the cluster a history of at least eight pods, which the recorded settings do not explain.
func heldAtEight(s *cluster) {
	s.HPA.Min = 8
	withTwoDays(s, usual)
	s.HPA.Min = 2
	s.History.Subjects[0].HPA.Min = nil
}

// checkCandidate checks that a candidate is no riskier than today's settings, and that --what-if with its settings
// gives the same run.
func checkCandidate(t *testing.T, s *cluster, today *report.Run, c report.Candidate) {
	t.Helper()
	atMax := func(s *report.RunSettings) float64 { return float64(s.MaxReplicas) * s.Request }
	if c.SecondsAtMax > today.SecondsAtMax || atMax(c.With) < atMax(today.With) ||
		*c.SecondsAboveRequest > max(*today.SecondsAboveRequest, today.Seconds/1000) ||
		ptr.Deref(c.SecondsNearLimit, 0) > ptr.Deref(today.SecondsNearLimit, 0) ||
		*c.HeadroomToRequest < min(50, *today.HeadroomToRequest-10) ||
		c.With.MinReplicas < min(2, today.With.MinReplicas) {
		t.Errorf("%s is riskier", c.Settings)
	}
	var change setting.Change
	if err := change.Parse(c.Settings); err != nil {
		t.Fatal(err)
	}
	changed := diagnosed(t, s, request.Request{WhatIf: &change, Container: c.Container}).Backtests[0].Changed
	if diff := cmp.Diff(&c.Run, changed); diff != "" {
		t.Errorf("--what-if %s differs:\n%s", c.Settings, diff)
	}
}

// The maximum rises before the request shrinks, and the minimum falls only after.
func TestTuningStepsAreInASafeOrder(t *testing.T) {
	const patch = "kubectl -n shop patch hpa.v2.autoscaling/api "
	var commands []string
	for _, step := range tuned(t, oversized(fixture.New())).Candidates[0].Advice {
		commands = append(commands, step.Command)
	}
	want := []string{
		patch + `--type=merge -p '{"spec":{"maxReplicas":50}}'`,
		"kubectl -n shop set resources deployment/api -c app --requests=cpu=200m",
		patch + `--type=merge -p '{"spec":{"minReplicas":2}}'`,
	}
	if !slices.Equal(commands, want) {
		t.Error(cmp.Diff(want, commands))
	}
}

func TestTheBusiestContainerIsTuned(t *testing.T) {
	s := fixture.New().Request(1000)
	s.HPA.Metrics[0].Type, s.HPA.Metrics[0].Container = snapshot.ContainerResourceMetric, "app"
	s.WithHistory(s.World(twoDays, light))
	s.AddContainer("proxy", 1, snapshot.Resources{Request: new(int64(100))}).Template()
	c := tuned(t, s).Candidates[0]
	perPod := *c.RequestedCoreHours / c.MeanReplicas / 48 * 1000
	if c.Container != "app" || int(perPod+0.5) != int(c.With.Request)+100 {
		t.Errorf("got %q with %.0fm a pod, for %s", c.Container, perPod, c.Settings)
	}
}

func TestAWindowsEffectIsBacktested(t *testing.T) {
	for id, setUp := range map[report.FindingID]func(*cluster){
		"hpa-flapping": func(s *cluster) { s.WithHistory(s.World(6*time.Hour, bursty)) },
		"startup-spike": func(s *cluster) {
			w := s.World(6*time.Hour, fixture.Steps(700))
			w.Scrape, w.StartupUsage, w.StartupSeconds, w.Rollouts = 15, 500, 50, []int{3600, 14400}
			s.WithHistory(w)
		},
	} {
		s := fixture.New()
		setUp(s)
		findings := diagnosed(t, s, request.Request{}).Findings
		f := findings[slices.IndexFunc(findings, func(f report.Finding) bool { return f.ID == id })]
		proven := regexp.MustCompile(`In a backtest of the last 6 h, it requests .*scales `)
		if effect := f.Advice[0].Effect; !proven.MatchString(effect) {
			t.Errorf("%s: %s", id, effect)
		}
	}
}

// aWeekOfTwentyPods returns a history in which the HPA flaps, overshoots and reaches its maximum, so that a search has
// to try all of its goals.
func aWeekOfTwentyPods() *fixture.Cluster {
	s := fixture.New().Scale(8)
	s.HPA.Min, s.HPA.Max = 4, 30
	daily, ripple := fixture.Wave(1300, 5600, 24*60), fixture.Wave(0.8, 1.2, 23)
	w := s.World(7*24*time.Hour, func(minute float64) float64 { return daily(minute) * ripple(minute) })
	w.Idle, w.StartupUsage, w.StartupSeconds, w.Rollouts = 10, 300, 45, []int{100_000, 400_000}
	return s.WithHistory(w)
}

// benchmarkAWeek times everything after the data is read: measuring the history, running it again and writing the
// answer.
func benchmarkAWeek(b *testing.B, req request.Request) {
	s := aWeekOfTwentyPods()
	for b.Loop() {
		r, err := analyzerFor(req).HPAs(s.Index(), s.HPAs)
		if err != nil || !r.Backtests[0].Fidelity.Near || r.Backtests[0].Changed == nil && r.Backtests[0].Today == nil {
			b.Fatal(err, r.Answer)
		}
		b.ReportMetric(r.Backtests[0].Actual.MeanReplicas, "pods")
	}
}

func BenchmarkBacktestAWeek(b *testing.B) {
	benchmarkAWeek(b, request.Request{WhatIf: &setting.Change{Target: new(int64(60))}})
}

func BenchmarkTuneAWeek(b *testing.B) { benchmarkAWeek(b, request.Request{Recommend: true}) }
