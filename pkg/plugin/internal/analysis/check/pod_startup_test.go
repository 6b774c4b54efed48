package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podUsedCPU gives a pod's container its lifetime counters: the CPU seconds, and how many of 2000 periods were
// throttled.
func podUsedCPU(s *cluster, pod *snapshot.Pod, seconds, throttled float64) {
	fixture.SetCounters(&pod.Containers[0], snapshot.Counters{
		Time:             s.CapturedAt,
		UsageSeconds:     &seconds,
		Periods:          new(2000.0),
		ThrottledPeriods: &throttled,
	})
}

// podAlone leaves only one pod, which is a minute old.
func podAlone(s *cluster) { s.Pods = []*snapshot.Pod{s.Restart(time.Minute)} }

func TestWhatIsNoStartupSpike(t *testing.T) {
	for name, setUp := range map[string]func(*cluster){
		"as busy as its peers":               func(s *cluster) { s.Usage(700).Restart(time.Minute) },
		"no longer young":                    func(s *cluster) { s.Usage(900, 200).Restart(5 * time.Minute) },
		"steady from birth":                  func(s *cluster) { podUsedCPU(s, s.Restart(200*time.Second), 44, 0) },
		"a small request, exceeded for good": func(s *cluster) { podAlone(s.Request(10).Usage(35)) },
		"a large service's noise":            func(s *cluster) { s.Usage(60, 20).Restart(time.Minute) },
		"too old to tell":                    func(s *cluster) { podUsedCPU(s, s.Restart(time.Hour), 9000, 0) },
	} {
		s := fixture.New()
		setUp(s)
		if len(withID(podFindings(s), "startup-spike")) > 0 {
			t.Errorf("%s: got a spike", name)
		}
	}
}

func TestStartupSpike(t *testing.T) {
	for name, c := range map[string]struct {
		setUp func(*cluster)
		says  []string
	}{
		"during a rollout": {
			func(s *cluster) {
				started := s.Usage(900, 200).Restart(time.Minute).StartedAt
				replicaSet := snapshot.Key{Namespace: "shop", Name: "api-7f"}
				s.Revisions = []snapshot.Revision{{Key: replicaSet, Number: 7, CreatedAt: started}}
			},
			[]string{
				"likely starting up", "older replicas use 200m", "rollout of revision 7",
				"limit slows the start-up", "The HPA counts it", "startup-spike warning", `"for: 5m"`,
			},
		},
		"not Ready yet": {
			func(s *cluster) { s.Usage(900, 200).Restart(time.Minute).Ready.Status = "False" },
			[]string{"ignored the spike", "startup-spike info"},
		},
		"after a scale-up": {
			func(s *cluster) {
				pod := s.Restart(200 * time.Second)
				podUsedCPU(s, pod, 140, 900)
				s.Events = []snapshot.Event{{
					Namespace: "shop",
					Object:    snapshot.Ref{Kind: "HorizontalPodAutoscaler", Name: "api"},
					Reason:    "SuccessfulRescale",
					Last:      pod.StartedAt,
				}}
			},
			[]string{
				"about 100 CPU-seconds", "scale-up by the HPA", "slowed the start-up to 100s",
				"The HPA counted it", "info Container app was throttled in 45%", "startup-spike info", `"for: 5m"`,
			},
		},
		"behind a window": {
			func(s *cluster) {
				s.Usage(900, 200).Restart(time.Minute)
				s.HPA.Behavior = &snapshot.Behavior{Up: snapshot.ScalingRules{Window: new(snapshot.Seconds(120))}}
			},
			[]string{"window of 2 min is longer than the spike", "startup-spike info"},
		},
		"small, beside older replicas": {
			func(s *cluster) { s.Request(20).Usage(30, 4).Restart(time.Minute) },
			[]string{"uses 30m, while its older replicas use 4m"},
		},
		"small, alone and at its limit": {
			func(s *cluster) { podAlone(s.Request(20).Limit(50).Usage(48)) },
			[]string{"uses 48m, while its request is 20m", "it is load"},
		},
		"small, alone and far above its request": {
			func(s *cluster) { podAlone(s.Request(10).Usage(50)) },
			[]string{"uses 50m, while its request is 10m"},
		},
		"small, and over": {
			func(s *cluster) { podUsedCPU(s, s.Request(20).Usage(3).Restart(200*time.Second), 2.4, 0) },
			[]string{"about 2 CPU-seconds"},
		},
		"behind a probe": {
			func(s *cluster) {
				pod := s.Restart(200 * time.Second)
				podUsedCPU(s, pod, 140, 900)
				pod.Ready.Changed = pod.StartedAt.Add(110 * time.Second)
				pod.Containers[0].Restarts = 1
			},
			[]string{"a restart", "ignored the spike"},
		},
	} {
		s := fixture.New()
		c.setUp(s)
		var text string
		for _, f := range podFindings(s) {
			described := f.Figures.Describe()
			text += fmt.Sprintln(f.Check.ID, f.Severity, described.SummaryAbout("The pod"), described.Also)
		}
		for _, part := range append(c.says, "startup-spike") {
			if !strings.Contains(text, part) {
				t.Errorf("%s: want %q in:\n%s", name, part, text)
			}
		}
	}
}

func TestStartupSpikeThresholdsWhileItLasts(t *testing.T) {
	const id = "startup-spike"
	behindWindow := func(age time.Duration, window snapshot.Seconds) func(*cluster) {
		return func(s *cluster) {
			s.Usage(900, 200).Restart(age)
			s.HPA.Behavior = &snapshot.Behavior{Up: snapshot.ScalingRules{Window: &window}}
		}
	}
	runCases(t, podFindings, []findingCase{
		// The container is under five minutes old, and uses twice what the older replicas do.
		{id, "warning", "", func(s *cluster) { s.Usage(900, 200).Restart(299 * time.Second) }},
		{id, "", "", func(s *cluster) { s.Usage(900, 200).Restart(300 * time.Second) }},
		{id, "warning", "", func(s *cluster) { s.Usage(400, 200).Restart(time.Minute) }},
		{id, "", "", func(s *cluster) { s.Usage(399, 200).Restart(time.Minute) }},

		// The margin is half the request, but at most 50m and at least 10m.
		{id, "warning", "", func(s *cluster) { s.Request(60).Usage(40, 10).Restart(time.Minute) }},
		{id, "", "", func(s *cluster) { s.Request(60).Usage(39, 10).Restart(time.Minute) }},
		{id, "warning", "", func(s *cluster) { s.Usage(90, 40).Restart(time.Minute) }},
		{id, "", "", func(s *cluster) { s.Usage(89, 40).Restart(time.Minute) }},
		{id, "warning", "", func(s *cluster) { s.Request(10).Usage(14, 4).Restart(time.Minute) }},
		{id, "", "", func(s *cluster) { s.Request(10).Usage(13, 4).Restart(time.Minute) }},

		// Without older replicas, the usage is 1.5 times the request and 50m above it.
		{id, "warning", "", func(s *cluster) { podAlone(s.Usage(600)) }},
		{id, "", "", func(s *cluster) { podAlone(s.Usage(599)) }},
		{id, "warning", "", func(s *cluster) { podAlone(s.Request(60).Usage(110)) }},
		{id, "", "", func(s *cluster) { podAlone(s.Request(60).Usage(109)) }},

		// The margin is enough at 80% of the limit, or at five times the request.
		{id, "warning", "", func(s *cluster) { podAlone(s.Request(40).Limit(100).Usage(80)) }},
		{id, "", "", func(s *cluster) { podAlone(s.Request(40).Limit(100).Usage(79)) }},
		{id, "warning", "", func(s *cluster) { podAlone(s.Request(10).Limit(20).Usage(20)) }},
		{id, "", "", func(s *cluster) { podAlone(s.Request(10).Limit(20).Usage(19)) }},
		{id, "warning", "", func(s *cluster) { podAlone(s.Request(10).Usage(50)) }},
		{id, "", "", func(s *cluster) { podAlone(s.Request(10).Usage(49)) }},

		// A stabilization window covers a spike if it is a minute longer.
		{id, "info", "is longer than the spike", behindWindow(60*time.Second, 120)},
		{id, "warning", "", behindWindow(60*time.Second, 119)},
		{id, "warning", "", behindWindow(61*time.Second, 120)},
	})
}

func TestStartupSpikeThresholdsWhenItIsOver(t *testing.T) {
	const id = "startup-spike"
	const age = 200 * time.Second
	readyAfter := func(delay time.Duration, usage int64, cpuSeconds float64) func(*cluster) {
		return func(s *cluster) {
			pod := s.Usage(usage).Restart(age)
			pod.Ready.Changed = pod.StartedAt.Add(delay)
			podUsedCPU(s, pod, cpuSeconds, 0)
		}
	}
	runCases(t, podFindings, []findingCase{
		// The container is from five seconds to 30 minutes old.
		{id, "info", "", func(s *cluster) { podUsedCPU(s, s.Restart(5*time.Second), 4.5, 0) }},
		{id, "", "", func(s *cluster) { podUsedCPU(s, s.Restart(4900*time.Millisecond), 4.5, 0) }},
		{id, "info", "", func(s *cluster) { podUsedCPU(s, s.Restart(1800*time.Second), 1000, 0) }},
		{id, "", "", func(s *cluster) { podUsedCPU(s, s.Restart(1801*time.Second), 1000, 0) }},

		// It has used 2.5 times the 40 CPU seconds that 200m explain.
		{id, "info", "", func(s *cluster) { podUsedCPU(s, s.Restart(age), 100, 0) }},
		{id, "", "", func(s *cluster) { podUsedCPU(s, s.Restart(age), 99.9, 0) }},

		// It has used 3 CPU seconds more than the 0.2 that 1m explains, or 1 more if its request is small.
		{id, "info", "", func(s *cluster) { podUsedCPU(s, s.Usage(1).Restart(age), 3.21, 0) }},
		{id, "", "", func(s *cluster) { podUsedCPU(s, s.Usage(1).Restart(age), 3.19, 0) }},
		{id, "info", "", func(s *cluster) { podUsedCPU(s, s.Request(20).Usage(1).Restart(age), 1.21, 0) }},
		{id, "", "", func(s *cluster) { podUsedCPU(s, s.Request(20).Usage(1).Restart(age), 1.19, 0) }},

		// The limit slowed a start-up of 1000 periods if a quarter of them were throttled.
		{id, "info", "limit slowed the start-up", func(s *cluster) { podUsedCPU(s, s.Restart(age), 140, 250) }},
		{id, "info", "hardly slowed it", func(s *cluster) { podUsedCPU(s, s.Restart(age), 140, 249) }},

		// The HPA counted a start-up of 100s if the pod was Ready in its first half, and not if it was Ready after it.
		{id, "info", "The HPA counted it", readyAfter(49*time.Second, 200, 140)},
		{id, "info", "counted it is unknown", readyAfter(50*time.Second, 200, 140)},
		{id, "info", "counted it is unknown", readyAfter(99*time.Second, 200, 140)},
		{id, "info", "ignored the spike", readyAfter(100*time.Second, 200, 140)},

		// The HPA counted even a start-up of 4s if the pod was Ready within ten seconds.
		{id, "info", "The HPA counted it", readyAfter(9*time.Second, 1, 4.2)},
		{id, "info", "ignored the spike", readyAfter(10*time.Second, 1, 4.2)},
	})
}

func TestStartupSpikeNamesOnlyARecentCause(t *testing.T) {
	const id = "startup-spike"
	const noCause = "older replicas use 200m. Its 1000m limit"
	rescaled := func(beforeStart time.Duration) func(*cluster) {
		return func(s *cluster) {
			started := s.Usage(900, 200).Restart(time.Minute).StartedAt
			s.Events = []snapshot.Event{{
				Namespace: "shop",
				Object:    snapshot.Ref{Kind: "HorizontalPodAutoscaler", Name: "api"},
				Reason:    snapshot.Rescaled,
				Last:      started.Add(-beforeStart),
			}}
		}
	}
	rolledOut := func(beforeStart time.Duration) func(*cluster) {
		return func(s *cluster) {
			started := s.Usage(900, 200).Restart(time.Minute).StartedAt
			replicaSet := snapshot.Key{Namespace: "shop", Name: "api-7f"}
			s.Revisions = []snapshot.Revision{{Key: replicaSet, Number: 7, CreatedAt: started.Add(-beforeStart)}}
		}
	}
	runCases(t, podFindings, []findingCase{
		{id, "warning", "scale-up by the HPA", rescaled(89 * time.Second)},
		{id, "warning", noCause, rescaled(90 * time.Second)},
		{id, "warning", "scale-up by the HPA", rescaled(-4 * time.Second)},
		{id, "warning", noCause, rescaled(-5 * time.Second)},
		{id, "warning", "rollout of revision 7", rolledOut(599 * time.Second)},
		{id, "warning", noCause, rolledOut(600 * time.Second)},
	})
}
