package check_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func killsFirstPod(s *scene, probe string, fault snapshot.ProbeFault) {
	pod := s.Pods[0]
	pod.Containers[0].Restarts = 5
	event := snapshot.Event{Namespace: "shop", Object: pod.Object().Ref, Container: "app", Last: s.Ago(time.Minute)}
	failed, killing := event, event
	failed.Reason, failed.Probe = snapshot.ProbeFailed, &snapshot.ProbeFailure{Kind: probe, Fault: fault}
	killing.Reason, killing.Probe = snapshot.Killing, &snapshot.ProbeFailure{Kind: probe}
	s.Events = []snapshot.Event{failed, killing}
}

func TestAThrottledContainerThatItsProbeKills(t *testing.T) {
	killed := func(probe string, fault snapshot.ProbeFault, throttled float64) func(*scene) {
		return func(s *scene) {
			pod := s.Usage(900, 200).Throttle(0, 1000).Pods[0]
			c := &pod.Containers[0]
			c.StartedAt = s.Ago(8 * time.Second)
			fixture.Count(c, snapshot.Counters{Time: s.CapturedAt, Periods: new(80.0), ThrottledPeriods: &throttled})
			killsFirstPod(s, probe, fault)
		}
	}
	runCases(t, podFindings, []findingCase{
		{"throttled", report.Warning, "its liveness probe too late and is killed (5 restarts",
			killed("liveness", "timeout", 70)},
		{"throttled", report.Warning, "its startup probe too late", killed("startup", "refused", 8)},
		{"startup-spike", "", "", killed("liveness", "timeout", 70)},
		{"throttled", report.Info, "", killed("liveness", "", 70)}, // it answers, wrongly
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
	down := func(s *scene) *scene {
		s.Pods[0].Containers[0].Waiting, s.Pods[0].Usage = "CrashLoopBackOff", nil
		return s
	}
	runCases(t, podFindings, []findingCase{
		{id, report.Warning, "the 1000m limit slows a start", func(s *scene) {
			killsFirstPod(down(s), "liveness", "timeout")
		}},
		{id, report.Warning, "startup probe keeps", func(s *scene) { killsFirstPod(down(s), "startup", "refused") }},
		{id, report.Info, "no CPU limit slows", func(s *scene) {
			killsFirstPod(down(s).Unlimited(), "liveness", "timeout")
		}},
		{id, report.Info, "CPU is not the likely cause", func(s *scene) { killsFirstPod(down(s), "liveness", "") }},
		{id, "", "", func(s *scene) { killsFirstPod(s, "liveness", "timeout") }},
		{id, "", "", func(s *scene) { down(s) }},
	})
}
