package check_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// probeKillsFirstPod gives the first pod five restarts, and the events of a probe that killed it a minute ago.
func probeKillsFirstPod(s *cluster, probe string, fault snapshot.ProbeFault) {
	pod := s.Pods[0]
	pod.Containers[0].Restarts = 5
	event := snapshot.Event{Namespace: "shop", Object: pod.Object().Ref, Container: "app", Last: s.Ago(time.Minute)}
	failed, killing := event, event
	failed.Reason, failed.Probe = snapshot.ProbeFailed, &snapshot.ProbeFailure{Kind: probe, Fault: fault}
	killing.Reason, killing.Probe = snapshot.Killing, &snapshot.ProbeFailure{Kind: probe}
	s.Events = []snapshot.Event{failed, killing}
}

func TestAThrottledContainerThatItsProbeKills(t *testing.T) {
	killed := func(probe string, fault snapshot.ProbeFault, throttled float64) func(*cluster) {
		return func(s *cluster) {
			pod := s.Usage(900, 200).Throttle(0, 1000).Pods[0]
			c := &pod.Containers[0]
			c.StartedAt = s.Ago(8 * time.Second)
			counters := snapshot.Counters{Time: s.CapturedAt, Periods: new(80.0), ThrottledPeriods: &throttled}
			fixture.SetCounters(c, counters)
			probeKillsFirstPod(s, probe, fault)
		}
	}
	runCases(t, podFindings, []findingCase{
		{"throttled", report.Warning, "its liveness probe too late and is killed (5 restarts",
			killed("liveness", "timeout", 70)},
		{"throttled", report.Warning, "its startup probe too late", killed("startup", "refused", 4)},
		{"throttled", "", "", killed("startup", "refused", 3)}, // Three of 80 periods are under 5%.
		{"startup-spike", "", "", killed("liveness", "timeout", 70)},
		{"throttled", report.Info, "", killed("liveness", "", 70)}, // The probe gets a wrong answer in time.
		{"throttled", "", "", killed("liveness", "timeout", 0)},
	})

	s := fixture.New()
	killed("liveness", "", 70)(s)
	spikes := withID(podFindings(s), "startup-spike")
	if len(spikes) != 1 {
		t.Fatalf("got %d start-up spikes, want 1", len(spikes))
	}
	remedy := spikes[0].Figures.Describe().Remedy
	if !strings.Contains(remedy, "while its liveness probe restarts it") {
		t.Errorf("a start-up that a probe repeats got the advice %q", remedy)
	}
}

func TestAContainerThatItsProbeHasPutInBackOff(t *testing.T) {
	const id = "probe-kills"
	down := func(s *cluster) *cluster {
		s.Pods[0].Containers[0].Waiting = "CrashLoopBackOff"
		s.Pods[0].Usage = nil
		return s
	}
	// failedAndExited has a probe failure and an exit, but lacks the Killing event that links them.
	failedAndExited := func(failedAgo, exitedAgo time.Duration) func(*cluster) {
		return func(s *cluster) {
			probeKillsFirstPod(down(s), "liveness", "timeout")
			s.Events = s.Events[:1]
			s.Events[0].Last = s.Ago(failedAgo)
			s.Pods[0].Containers[0].LastExit = &snapshot.Exit{Code: 137, At: s.Ago(exitedAgo)}
		}
	}
	runCases(t, podFindings, []findingCase{
		{id, report.Warning, "the 1000m limit slows the start-up", func(s *cluster) {
			probeKillsFirstPod(down(s), "liveness", "timeout")
		}},
		{id, report.Warning, "startup probe keeps", func(s *cluster) {
			probeKillsFirstPod(down(s), "startup", "refused")
		}},
		{id, report.Info, "no CPU limit slows", func(s *cluster) {
			probeKillsFirstPod(down(s).Unlimited(), "liveness", "timeout")
		}},
		{id, report.Info, "CPU is not the likely cause", func(s *cluster) {
			probeKillsFirstPod(down(s), "liveness", "")
		}},
		{id, "", "", func(s *cluster) { probeKillsFirstPod(s, "liveness", "timeout") }},
		{id, "", "", func(s *cluster) { down(s) }},

		// The exit follows the failure within two minutes, and both are under an hour old.
		{id, report.Warning, "", failedAndExited(179*time.Second, time.Minute)},
		{id, "", "", failedAndExited(180*time.Second, time.Minute)},
		{id, report.Warning, "", failedAndExited(3599*time.Second, 59*time.Minute)},
		{id, "", "", failedAndExited(3600*time.Second, 59*time.Minute)},
	})
}
