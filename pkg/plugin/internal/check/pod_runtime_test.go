package check_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/scenetest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestRuntimeThreads(t *testing.T) {
	const id = "runtime-threads"
	told := func(count int64) func(*scene) {
		return func(s *scene) {
			s.Throttle(500, 1000).EachApp(func(c *snapshot.Container) {
				c.Runtime = &snapshot.RuntimeCPUs{Setting: snapshot.GoMaxProcs, Count: count}
			})
		}
	}
	counted := func(threads int64) func(*scene) {
		return func(s *scene) {
			s.Throttle(500, 1000).EachApp(func(c *snapshot.Container) { c.Cgroup.Threads = &threads })
		}
	}
	runCases(t, podFindings, []findingCase{
		{id, report.Warning, "4 busy threads spend the 100ms quota in 25ms", told(4)},
		{id, report.Warning, "GOMAXPROCS=32 under a limit of 1000m. Busy on the node's 4 CPUs", told(32)},
		{id, report.Warning, "in 33.3ms", told(3)},
		{id, "", "", told(2)},
		{id, "", "", func(s *scene) { told(3)(s.Limit(2500)) }},
		{id, "", "", func(s *scene) { told(32)(s.Limit(4000)) }}, // the node has no more CPUs than that
		{id, report.Info, "GOMAXPROCS=4", func(s *scene) { told(4)(s.Use(900)) }},
		{id, "", "", func(s *scene) { told(4)(s); s.Throttle(0, 1000) }},

		{id, report.Info, "has 16 threads, which may be why", counted(16)},
		{id, "", "", counted(15)},
		{id, "", "", func(s *scene) { counted(200)(s.Use(900)) }},
		{id, "", "", func(s *scene) { told(1)(s); counted(200)(s) }},
	})
}

func TestAThrottledContainerThatItsProbeKills(t *testing.T) {
	killed := func(probe string, fault snapshot.ProbeFault, throttled float64) func(*scene) {
		return func(s *scene) {
			pod := s.Use(900, 200).Throttle(0, 1000).Pods[0]
			c := &pod.Containers[0]
			c.Restarts, c.StartedAt = 5, s.Ago(8*time.Second)
			scenetest.Count(c, snapshot.Counters{Time: s.CapturedAt, Periods: new(80.0), ThrottledPeriods: &throttled})
			event := snapshot.Event{
				Namespace: "shop", Object: pod.Object().Ref, Container: "app", Last: s.Ago(time.Minute),
			}
			failed, killing := event, event
			failed.Reason, failed.Probe = snapshot.ProbeFailed, &snapshot.ProbeFailure{Kind: probe, Fault: fault}
			killing.Reason, killing.Probe = snapshot.Killing, &snapshot.ProbeFailure{Kind: probe}
			s.Events = []snapshot.Event{failed, killing}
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

	s := scenetest.New()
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
