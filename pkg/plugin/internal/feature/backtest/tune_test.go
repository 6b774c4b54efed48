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

const twoDays = 48 * time.Hour

// The loads. The scene's HPA keeps a pod at 200m, and has 10 at most.
var (
	light    = fixture.Wave(100, 400, 12*60)
	usual    = fixture.Wave(400, 1500, 12*60)
	heavy    = fixture.Wave(800, 5000, 12*60)
	oneBurst = fixture.Steps(1200, 600, 3600, 610, 1200)
	bursty   = func(minute float64) float64 { return fixture.Steps(430, 12, 760)(float64(int(minute) % 15)) }
	surging  = func(minute float64) float64 { return fixture.Steps(1500, 12, 2400)(float64(int(minute) % 15)) }
)

func lives(s *scene, demand func(float64) float64) *scene {
	s.Template()
	return s.WithHistory(s.World(twoDays, demand))
}

func oversized(s *scene) *scene {
	s.Request(1000).HPA.Min = 4
	return lives(s, light)
}

// withoutHPA has four pods throughout.
func withoutHPA(s *scene, demand func(float64) float64) *scene {
	s.HPA.Min, s.HPA.Max = 4, 4
	lives(s, demand)
	s.HPAs, s.History.Subjects[0].HPA = nil, nil
	return s
}

func unlimited(s *scene) *scene { return s.EachApp(func(c *snapshot.Container) { c.Limit = nil }) }

func guaranteed(s *scene) *scene {
	return s.Request(800).Limit(800).EachPod(func(p *snapshot.Pod) { p.QOS = snapshot.Guaranteed })
}

func tuned(t *testing.T, s *scene) report.Backtest {
	t.Helper()
	return diagnosed(t, s, request.Request{Recommend: true}).Backtests[0]
}

// told is all of the words of a tuning.
func told(b report.Backtest) string {
	text := fmt.Sprint(b.Answer, b.Notes)
	for _, c := range b.Candidates {
		text += fmt.Sprint(c.Caveat, c.Risks, c.Advice)
	}
	return text
}

func TestTune(t *testing.T) {
	for name, c := range map[string]struct {
		bend    func(*scene)
		verdict report.Verdict
		// offers has the goals and the settings.
		offers, says string
	}{
		"good settings": {func(s *scene) { lives(s, usual) }, report.Keep, "", "Keep what you have"},
		"a smaller request is not free without a limit": {
			func(s *scene) { lives(unlimited(s), usual) }, report.Keep, "", "Keep what you have",
		},
		"pods that are too large": {
			func(s *scene) { oversized(s) },
			report.Change, "cheaper request=200m,min=2,max=50", "No whole start is on record",
		},
		"a minimum that is too high": {
			func(s *scene) { s.HPA.Min = 8; lives(s, usual) },
			report.Change, "cheaper min=2", "for availability",
		},
		"a minimum of one stays": {
			func(s *scene) { s.Request(1000).HPA.Min = 1; lives(s, fixture.Wave(20, 90, 600)) },
			report.Change, "cheaper request=200m,max=50", "",
		},
		"a maximum that is too low": {
			func(s *scene) { lives(s, heavy) },
			report.Change, "safer max=40", "no time at its maximum",
		},
		"flapping that a saving ends too": {
			func(s *scene) { lives(s, bursty) }, report.Change, "cheaper target=60,min=3", "",
		},
		"flapping": {
			func(s *scene) { s.HPA.Max = 20; lives(s, surging) }, report.Change, "calmer target=60,down-window=900", "",
		},

		"a quota with no room for the cure": {
			func(s *scene) { lives(s, heavy).Quota("requests.cpu", 400*int64(len(s.Pods)), 4400) },
			report.Keep, "", "was short of CPU or of headroom in the last 2 days, and quota team refuses",
		},
		"a LimitRange's minimum": {
			func(s *scene) { oversized(s).LimitRange(snapshot.Bounds{Min: new(int64(300))}) },
			report.Change, "cheaper request=300m,min=2,max=40", "refused by LimitRange bounds",
		},
		"Guaranteed pods": {
			func(s *scene) { guaranteed(s).HPA.Min = 4; lives(s, light) },
			report.Change, "cheaper min=2", "request is left as it is",
		},
		"KEDA's HPA": {
			func(s *scene) {
				s.HPA.Min, s.HPA.ManagedBy = 8, &snapshot.ManagedBy{Tool: snapshot.KEDA, Source: "ScaledObject api"}
				lives(s, usual)
			},
			report.Change, "cheaper min=2", "Change it in spec.minReplicaCount of ScaledObject api",
		},
		"a second metric": {
			func(s *scene) { withQueue(lives(s, usual)) },
			report.Keep, "", "also scales on queue, which is not replayed",
		},
		"a template that is ahead of the pods": {
			func(s *scene) { lives(s, usual).Template().Containers[0].Request = new(int64(410)) },
			report.Keep, "", "the template's, 410m, although the pods have 400m",
		},
		"demand above the limit": {
			func(s *scene) { lives(s.Limit(450), heavy) },
			report.Change, "safer max=30", "true demand is unknown",
		},

		"half a day": {
			func(s *scene) { s.HPA.Min = 8; s.WithHistory(s.World(twoDays/4, usual)) },
			report.TooLittle, "cheaper min=2", "12 h of history, which is too little to act on",
		},
		"a count that another metric set": {
			func(s *scene) { heldAtEight(s); withQueue(s) }, report.Untunable, "", "may be another metric (queue)",
		},
		"a count that was set by hand": {heldAtEight, report.Untunable, "", "may be scaling by hand"},
		"no CPU metric": {
			func(s *scene) { s.HPA.Metrics = withQueue(lives(s, usual)).HPA.Metrics[1:] },
			report.Untunable, "", "has no CPU metric",
		},
		"a container with no request": {
			func(s *scene) { lives(s, usual).AddContainer("log", 1, snapshot.Resources{}) },
			report.Untunable, "", "[hpa-missing-request]",
		},

		"no HPA, and a request that is too large": {
			func(s *scene) { withoutHPA(s, light) }, report.Change, "sized request=300m", "a p99 of 102m",
		},
		"no HPA, and bursts near the limit": {
			func(s *scene) { withoutHPA(s, oneBurst) },
			report.Change, "sized limit=2000m", "",
		},
		"no HPA, and no limit": {
			func(s *scene) { withoutHPA(unlimited(s), light) },
			report.Change, "sized request=300m", "",
		},
		"no HPA, and a LimitRange's maximum": {
			func(s *scene) {
				withoutHPA(s, oneBurst).LimitRange(snapshot.Bounds{Max: new(int64(1600))})
			},
			report.Change, "sized limit=1500m", "refused by LimitRange bounds",
		},
		"no HPA, and Guaranteed pods": {
			func(s *scene) { withoutHPA(guaranteed(s), light) },
			report.Change, "sized request=300m", "from Guaranteed to Burstable",
		},
		"no HPA, and good settings": {
			func(s *scene) { withoutHPA(s, fixture.Steps(1200)) }, report.Keep, "", "covers its usage",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := fixture.New()
			c.bend(s)
			b := tuned(t, s)
			var offers []string
			for _, candidate := range b.Candidates {
				offers = append(offers, string(candidate.Goal)+" "+candidate.Settings)
				if hasAdvice := len(candidate.Advice) > 0; hasAdvice != (b.Verdict == report.Change) {
					t.Errorf("%s: advice is %v", b.Verdict, candidate.Advice)
				}
				if len(s.HPAs) > 0 {
					isSound(t, s, b.Today, candidate)
				}
			}
			if got := strings.Join(offers, "; "); b.Verdict != c.verdict || got != c.offers {
				t.Errorf("got %s: %q, want %s: %q", b.Verdict, got, c.verdict, c.offers)
			}
			if !strings.Contains(told(b), c.says) {
				t.Errorf("want %q in %s", c.says, told(b))
			}
		})
	}
}

func withQueue(s *scene) *scene {
	s.HPA.Metrics = append(s.HPA.Metrics, snapshot.Metric{
		Type: snapshot.ExternalMetric, Name: "queue", Target: snapshot.MetricValue{AverageMilli: new(int64(1000))},
	})
	return s
}

// heldAtEight had a count that its recorded settings do not explain.
func heldAtEight(s *scene) {
	s.HPA.Min = 8
	lives(s, usual)
	s.HPA.Min, s.History.Subjects[0].HPA.Min = 2, nil
}

// isSound checks that a candidate is no riskier than today's settings, and is what its --what-if text gives.
func isSound(t *testing.T, s *scene, today *report.Run, c report.Candidate) {
	t.Helper()
	atMax := func(s *report.RunSettings) float64 { return float64(s.MaxReplicas) * s.Request }
	if c.SecondsAtMax > today.SecondsAtMax || atMax(c.With) < atMax(today.With) ||
		*c.SecondsAboveRequest > max(*today.SecondsAboveRequest, today.Seconds/1000) ||
		ptr.Deref(c.SecondsNearLimit, 0) > ptr.Deref(today.SecondsNearLimit, 0) ||
		*c.HeadroomToRequest < min(50, *today.HeadroomToRequest-10) || c.With.MinReplicas < min(2, today.With.MinReplicas) {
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
	s.WithHistory(s.World(twoDays, light)).AddContainer("proxy", 1, snapshot.Resources{Request: new(int64(100))}).Template()
	c := tuned(t, s).Candidates[0]
	perPod := *c.RequestedCoreHours / c.MeanReplicas / 48 * 1000
	if c.Container != "app" || int(perPod+0.5) != int(c.With.Request)+100 {
		t.Errorf("got %q with %.0fm a pod, for %s", c.Container, perPod, c.Settings)
	}
}

func TestAWindowsEffectIsBacktested(t *testing.T) {
	for id, bend := range map[report.FindingID]func(*scene){
		"hpa-flapping": func(s *scene) { s.WithHistory(s.World(6*time.Hour, bursty)) },
		"startup-spike": func(s *scene) {
			w := s.World(6*time.Hour, fixture.Steps(700))
			w.Scrape, w.Burn, w.BurnFor, w.Rollouts = 15, 500, 50, []int{3600, 14400}
			s.WithHistory(w)
		},
	} {
		s := fixture.New()
		bend(s)
		findings := diagnosed(t, s, request.Request{}).Findings
		f := findings[slices.IndexFunc(findings, func(f report.Finding) bool { return f.ID == id })]
		proven := regexp.MustCompile(`In a backtest of the last 6 h, it requests .*scales `)
		if effect := f.Advice[0].Effect; !proven.MatchString(effect) {
			t.Errorf("%s: %s", id, effect)
		}
	}
}
