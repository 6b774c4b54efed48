package backtest_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const lastMinute = 48 * 60

// noisy varies a load by up to a tenth from minute to minute.
func noisy(seed uint64, demand func(float64) float64) func(float64) float64 {
	return func(minute float64) float64 {
		return demand(minute) * (0.9 + 0.2*rand.New(rand.NewPCG(seed, uint64(minute))).Float64())
	}
}

// eachPodUses gives the cluster a fixed number of pods and no HPA. usage returns each pod's millicores by minute.
func eachPodUses(s *cluster, pods int, usage func(pod int, minute float64) float64) *cluster {
	s.HPA.Min, s.HPA.Max = int32(pods), int32(pods)
	withTwoDays(s.Scale(int32(pods)), fixture.Steps(0))
	past := s.AddHistory(lastMinute)
	s.HPAs = nil
	for i, pod := range s.Pods {
		past.AddRun(pod.Name, -600, lastMinute, func(minute float64) float64 { return usage(i, minute) })
		*pod.Usage[0].Containers[0].Nanocores = int64(1e6 * usage(i, lastMinute))
	}
	return s
}

// allUse gives the cluster two pods with the same usage, and no HPA.
func allUse(s *cluster, usage func(minute float64) float64) *cluster {
	return eachPodUses(s, 2, func(_ int, minute float64) float64 { return usage(minute) })
}

// oneHot is a usage in which the first pod is far busier than the others.
func oneHot(pod int, _ float64) float64 {
	if pod == 0 {
		return 900
	}
	return 40
}

// firstOffer returns the settings of the best candidate, or the verdict if there is no candidate.
func firstOffer(b report.Backtest) string {
	if len(b.Candidates) == 0 {
		return string(b.Verdict)
	}
	return b.Candidates[0].Settings
}

func TestARequestCoversPeaksHotPodsAndThePresent(t *testing.T) {
	large := func(s *cluster) *cluster { return s.Request(2000).Limit(4000) }
	for name, c := range map[string]struct {
		setUp       func(*cluster)
		offer, says string
		short       bool
	}{
		"a steady load": {
			func(s *cluster) { allUse(large(s), fixture.Steps(40)) }, "request=80m", "+100% headroom", false,
		},
		"a nightly job": {
			func(s *cluster) { allUse(large(s), fixture.Nightly(40, 1800, 40)) }, "keep", "p99 of 1800m", false,
		},
		"a nightly job that the p99 misses": {
			func(s *cluster) { allUse(large(s), fixture.Nightly(40, 1700, 5)) }, "keep", "peak of 1700m", false,
		},
		"a single spike": {
			func(s *cluster) { allUse(large(s), fixture.Steps(40, 600, 1000, 602, 40)) },
			"request=80m", "spends 2 min above the request (up from none)", false,
		},
		"a rise half an hour ago": {
			func(s *cluster) { allUse(large(s), fixture.Steps(40, lastMinute-30, 900)) }, "keep", "900m now", false,
		},
		"a rise two minutes ago": {
			func(s *cluster) { allUse(large(s), fixture.Steps(40, lastMinute-2, 450)) }, "request=1000m", "", false,
		},
		"a rise above the request": {
			func(s *cluster) { allUse(s.Request(100).Limit(4000), fixture.Steps(40, lastMinute-12, 900)) },
			"request=1500m", "", true,
		},
		"a rise that the store has not seen": {
			func(s *cluster) { allUse(large(s), fixture.Nightly(40, 700, 1)).Usage(700) },
			"request=1500m", "uses 700m now", false,
		},
		"a history that is unlike the present": {
			func(s *cluster) { allUse(large(s), fixture.Steps(10)).Usage(900) },
			"cannot-tell", "it ends at 10m a pod, while the same pods use 900m now", false,
		},
		"a history that is far above the present": {
			func(s *cluster) { allUse(s, fixture.Steps(900)).Usage(10) }, "cannot-tell", "another cluster's", false,
		},
		"one hot replica": {
			func(s *cluster) { eachPodUses(large(s), 24, oneHot) }, "keep", "Pod api-r0-00000 used far more", false,
		},
		"one hot replica above the request": {
			func(s *cluster) { eachPodUses(s.Request(80).Limit(4000), 24, oneHot) },
			"keep", "none of the settings tried fixes that", true,
		},
		"a nightly job above a small request": {
			func(s *cluster) { allUse(s.Request(100).Limit(4000), fixture.Nightly(40, 1800, 40)) },
			"keep", "had too little CPU", true,
		},
		"no request": {
			func(s *cluster) {
				s.EachApp(func(c *snapshot.Container) { c.Request, c.Limit = nil, nil })
				allUse(s, fixture.Steps(200))
			},
			"request=300m", "", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := fixture.New()
			c.setUp(s)
			b := tuned(t, s)
			if got := firstOffer(b); got != c.offer || !strings.Contains(fmt.Sprint(b.Answer), c.says) {
				t.Errorf("got %s: %s", got, b.Answer)
			}
			judged := b.Verdict != report.Untunable
			if judged != (b.Short != nil) || judged && *b.Short != c.short {
				t.Errorf("short is %v", b.Short)
			}
		})
	}
}

func TestTheTimeAboveTheRequestIsTheBusiestPods(t *testing.T) {
	b := tuned(t, eachPodUses(fixture.New().Request(80).Limit(4000), 24, oneHot))
	if above := *b.Today.SecondsAboveRequest; above < 0.99*b.Today.Seconds {
		t.Errorf("got %.0f of %.0f seconds", above, b.Today.Seconds)
	}
}

func TestAnIncidentLastNightIsFixed(t *testing.T) {
	for _, minutes := range []float64{35, 75} {
		s := fixture.New()
		s.Template()
		const night = (7*24 - 8) * 60
		b := tuned(t, s.WithHistory(s.World(7*24*time.Hour, fixture.Steps(600, night, 3000, night+minutes, 600))))
		if b.Verdict != report.Change || !*b.Short || b.Candidates[0].Short || b.Candidates[0].SecondsAtMax > 0 {
			t.Errorf("after %v min at the maximum: %s", minutes, b.Answer)
		}
	}
}

func TestAnHPAThatHasJustReachedItsMaximumIsShort(t *testing.T) {
	b := tuned(t, withTwoDays(fixture.New(), fixture.Steps(600, lastMinute-8, 3000)))
	if !*b.Short || b.Verdict != report.Change {
		t.Fatalf("got %s", b.Answer)
	}
	with := b.Candidates[0].With
	if onTarget := float64(with.MaxReplicas) * with.Request * with.Target / 100; onTarget < 1.25*3000 {
		t.Errorf("the maximum serves %.0fm on target: %s", onTarget, b.Answer)
	}
	if first := b.Candidates[0].Advice[0].Command; !strings.Contains(first, "maxReplicas") {
		t.Errorf("the first step is %s", first)
	}
}

// New pods take two minutes to become Ready, so only the pods that are idle today can absorb a sudden rise.
func TestIdlePodsAreKeptForASuddenRise(t *testing.T) {
	for rise, want := range map[float64]int32{300: 2, 3000: 6} {
		s := fixture.New().Scale(8)
		s.HPA.Min, s.HPA.Max = 8, 20
		w := s.World(twoDays, fixture.Steps(300, 40*60, rise, 40*60+10, 300))
		w.ReadyAfter = 120
		with := tuned(t, s.WithHistory(w)).Candidates[0].With
		if kept := int32(float64(with.MinReplicas) * with.Request / 400); kept > want || kept < want-1 {
			t.Errorf("with %vm: got %+v", rise, with)
		}
	}
}

// The usage counters give means over a minute, which hide bursts that the HPA's own 15-second readings show.
func TestBurstsThatOnlyTheHPAReadKeepTheRequest(t *testing.T) {
	requestAfter := func(burst float64) float64 {
		s := fixture.New().Request(1000)
		s.HPA.Min = 4
		withTwoDays(s, fixture.Steps(400))
		metric := &s.History.Subjects[0].HPA.Metrics[0]
		for minute := range lastMinute {
			reading := 10.0
			from := float64(s.History.From.Unix()) + 60*float64(minute)
			if minute%10 == 0 {
				reading = burst
			}
			metric.Reading = append(metric.Reading, snapshot.GaugeValue{from, from + 60, reading})
		}
		with := tuned(t, s).Candidates[0].With
		return with.Request * float64(with.MinReplicas)
	}
	steady, bursty := requestAfter(10), requestAfter(40)
	if steady > 1000 || bursty < 1600 {
		t.Errorf("the pods request %.0fm without bursts, and %.0fm with bursts of 1600m", steady, bursty)
	}
}

func TestAHotPodUnderAnHPAKeepsItsRequest(t *testing.T) {
	s := fixture.New().Request(1500).Limit(3000)
	hpa := s.HPA
	eachPodUses(s, 12, oneHot)
	hpa.Max = 20
	s.HPAs = []*snapshot.HPA{hpa}
	for _, c := range tuned(t, s).Candidates {
		if c.With.Request < 1350 {
			t.Errorf("got %s", c.Settings)
		}
	}
}

func TestAHotPodHasTheSameHeadroomInTheRisksAndInTheFigures(t *testing.T) {
	s := fixture.New().Request(1500).Limit(3000)
	hpa := s.HPA
	eachPodUses(s, 12, func(pod int, _ float64) float64 { return []float64{200, 40}[min(pod, 1)] })
	hpa.Max = 20
	s.HPAs = []*snapshot.HPA{hpa}
	best := tuned(t, s).Candidates[0]
	if best.MeanReplicas >= 12 {
		t.Fatalf("%s keeps all pods, so it does not test a hot pod's share of fewer pods", best.Settings)
	}
	want := words.Headroom(*best.HeadroomToLimit) + " headroom to the limit"
	if !strings.Contains(best.Risks, want) {
		t.Errorf("the risks are %q, want %q", best.Risks, want)
	}
}

// apply puts a candidate's settings in force.
func apply(s *cluster, with *report.RunSettings) {
	s.Request(int64(with.Request))
	if with.Limit > 0 {
		s.Limit(int64(with.Limit))
	}
	s.Deployment.Template = nil
	s.Template()
	if with.MaxReplicas == 0 {
		return
	}
	s.HPA.Min, s.HPA.Max = with.MinReplicas, with.MaxReplicas
	s.HPA.Metrics[0].Target.Utilization = new(int64(with.Target))
	if with.UpWindow != 0 || with.DownWindow != 300 {
		s.HPA.Behavior = &snapshot.Behavior{
			Up:   snapshot.ScalingRules{Window: new(snapshot.Seconds(with.UpWindow))},
			Down: snapshot.ScalingRules{Window: new(snapshot.Seconds(with.DownWindow))},
		}
	}
}

func TestTuningAgainAfterTheChangeSaysKeep(t *testing.T) {
	for name, c := range map[string]struct {
		request    int64
		min        int32
		addHistory func(*cluster, func(float64) float64) *cluster
		demand     func(float64) float64
	}{
		"pods that are too large":          {1000, 4, withTwoDays, noisy(1, light)},
		"pods that are far too large":      {1000, 4, withTwoDays, fixture.Steps(20)},
		"a minimum that is too high":       {400, 8, withTwoDays, noisy(2, usual)},
		"a maximum that is too low":        {400, 2, withTwoDays, noisy(3, heavy)},
		"flapping":                         {400, 2, withTwoDays, bursty},
		"no HPA, and a large request":      {1000, 4, withoutHPA, noisy(4, light)},
		"no HPA, and a small request":      {100, 4, withoutHPA, noisy(5, usual)},
		"no HPA, and a burst to the limit": {400, 4, withoutHPA, oneBurst},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := fixture.New().Request(c.request)
			s.HPA.Min = c.min
			first := tuned(t, c.addHistory(s, c.demand))
			if first.Verdict != report.Change {
				t.Fatalf("got %s", first.Answer)
			}
			apply(s, first.Candidates[0].With)
			if again := tuned(t, s); again.Verdict != report.Keep {
				t.Errorf("at once after %s: %s", firstOffer(first), again.Answer)
			}
			later := fixture.New()
			apply(later, first.Candidates[0].With)
			if again := tuned(t, c.addHistory(later, c.demand)); again.Verdict != report.Keep {
				t.Errorf("two days after %s: %s", firstOffer(first), again.Answer)
			}
		})
	}
}

func TestAskingALittleLaterGivesTheSameAdvice(t *testing.T) {
	s := fixture.New().Request(1000)
	s.HPA.Min = 6
	want := tuned(t, withTwoDays(s, noisy(6, heavy))).Candidates[0]
	for range 2 {
		s.History.From, s.History.To = s.History.From.Add(23*time.Second), s.History.To.Add(23*time.Second)
		s.CapturedAt = s.History.To
		got := tuned(t, s).Candidates[0]
		if got.Settings != want.Settings || math.Abs(got.MeanReplicas-want.MeanReplicas) > 0.01 {
			t.Errorf("got %s, want %s", got.Settings, want.Settings)
		}
	}
}

func TestALimitIsSetOnlyWhereItChanges(t *testing.T) {
	for name, s := range map[string]*cluster{"a limit": fixture.New(), "none": fixture.New().Unlimited()} {
		command := tuned(t, withoutHPA(s, light)).Candidates[0].Advice[0].Command
		if !strings.HasSuffix(command, "-c app --requests=cpu=300m") {
			t.Errorf("with %s: %s", name, command)
		}
	}
}

func TestThrottlingUnderAnEarlierLimitRaisesNoLimit(t *testing.T) {
	for limit, want := range map[int64]string{1000: "limit=2000m", 2000: "keep"} {
		s := withoutHPA(fixture.New(), fixture.Steps(1200))
		from := float64(s.History.From.Unix())
		s.History.Subjects[0].Throttling = []snapshot.PastThrottling{
			{Container: "app", Window: 180, Percent: snapshot.GaugeSeries{{from + 3600, from + 7200, 60}}},
		}
		apply(s, &report.RunSettings{Request: 400, Limit: float64(limit)})
		if got := firstOffer(tuned(t, s)); got != want {
			t.Errorf("with a limit of %dm: got %s", limit, got)
		}
	}
}
