package check_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podsWithExclusiveCPUs makes the pods Guaranteed, with one whole core each and no CFS quota.
func podsWithExclusiveCPUs(s *cluster) *cluster {
	return s.Request(1000).EachPod(func(pod *snapshot.Pod) {
		pod.QOS = snapshot.Guaranteed
		pod.Containers[0].Cgroup = &snapshot.Cgroup{Counters: []snapshot.Counters{{Time: s.CapturedAt}}}
	})
}

func TestPodFindingThresholds(t *testing.T) {
	runCases(t, podFindings, []findingCase{
		{"throttled", "", "", func(s *cluster) { s.Throttle(49, 1000) }},
		{"throttled", "info", "5% of the periods", func(s *cluster) { s.Throttle(50, 1000) }},
		{"throttled", "info", "24%", func(s *cluster) { s.Throttle(249, 1000) }},
		{"throttled", "warning", "100ms of CPU in each 100ms", func(s *cluster) { s.Throttle(250, 1000) }},
		{"throttled", "info", "50%", func(s *cluster) { s.Throttle(10, 20) }},
		{"throttled", "info", "50%", func(s *cluster) { s.Throttle(50, 99) }},
		{"throttled", "warning", "50%", func(s *cluster) { s.Throttle(50, 100) }},
		{"near-limit", "", "", func(s *cluster) { s.Usage(799) }},
		{"near-limit", "warning", "80% of its 1000m limit", func(s *cluster) { s.Usage(800) }},
		{"near-limit", "warning", "125% of its 1000m limit", func(s *cluster) { s.Usage(1250) }},
		{"near-limit", "", "", func(s *cluster) { s.Usage(1251) }},
		{"near-limit", "warning", "exclusive CPUs", func(s *cluster) { podsWithExclusiveCPUs(s).Usage(1050) }},
		{"near-limit", "", "", func(s *cluster) { podsWithExclusiveCPUs(s).Usage(1051) }},
		{"limit-not-enforced", "", "", func(s *cluster) { s.Usage(1250) }},
		{"limit-not-enforced", "info", "the limit is not enforced", func(s *cluster) { s.Usage(1251) }},
		{"limit-not-enforced", "", "", func(s *cluster) { s.Request(5).Limit(10).Usage(20) }},
		{"limit-not-enforced", "info", "uses 21m", func(s *cluster) { s.Request(5).Limit(10).Usage(21) }},
		{"limit-not-enforced", "info", "does enforce a quota", func(s *cluster) { s.Usage(3000).Throttle(0, 1000) }},
		{"above-request", "", "", func(s *cluster) { s.Usage(400) }},
		{"above-request", "info", "100% of its 400m request", func(s *cluster) { s.Usage(401) }},
		{"above-request", "info", "150% of its 400m request", func(s *cluster) { s.Usage(600) }},
		{"no-request", "warning", "Container logs", func(s *cluster) {
			s.AddContainer("logs", 1, snapshot.Resources{})
		}},
		{"over-requested", "", "", func(s *cluster) { s.Usage(80) }},
		{"over-requested", "info", "other 321m", func(s *cluster) { s.Usage(79) }},
		{"over-requested", "", "", func(s *cluster) { s.Request(300).Usage(51) }},
		{"over-requested", "info", "other 250m", func(s *cluster) { s.Request(300).Usage(50) }},
		{"resize-pending", "warning", "asks for a request of 400m and has 100m", func(s *cluster) {
			s.Pods[0].Resize = &snapshot.Condition{Status: "True", Reason: "Deferred"}
			s.Pods[0].Containers[0].InForce = &snapshot.Resources{Request: new(int64(100)), Limit: new(int64(1000))}
		}},
		{"limitrange-default", "info", "limit of 1000m", func(s *cluster) {
			s.EachApp(func(c *snapshot.Container) { c.LimitDefaulted = true })
		}},
		{"unit-slip", "", "", func(s *cluster) { s.Limit(49_000) }},
		{"unit-slip", "warning", "50m was probably meant", func(s *cluster) { s.Limit(50_000) }},
		{"unit-slip", "", "", func(s *cluster) { s.Limit(64_000).Node.Capacity = new(int64(64_000)) }},
		{"unit-slip", "warning", "65m", func(s *cluster) { s.Limit(65_000).Node.Capacity = new(int64(64_000)) }},
		{"unit-slip", "", "", func(s *cluster) { s.Request(1).Limit(10) }},
		{"unit-slip", "warning", "9/1000 of a core", func(s *cluster) { s.Request(1).Limit(9) }},
		{"unit-slip", "warning", "500m was probably meant", func(s *cluster) { s.Limit(500_000) }},
		{"unit-slip", "warning", "2/1000 of a core", func(s *cluster) { s.Request(1).Limit(2) }},
		{"above-one-core", "", "", func(s *cluster) { s.Usage(1000) }},
		{"above-one-core", "info", "top shows 100%", func(s *cluster) { s.Usage(1001) }},
		{"above-one-core", "info", "top shows 115%", func(s *cluster) { s.Usage(1150) }},
	})
}

func TestPodUnschedulable(t *testing.T) {
	const id = "unschedulable"
	pendingFor := func(s *cluster, age time.Duration) *snapshot.Pod {
		const message = "0/1 nodes are available: 1 Insufficient cpu."
		pod := s.Pods[0]
		pod.Node, pod.Phase, pod.Usage = "", snapshot.Pending, nil
		pod.Unschedulable = &snapshot.Condition{Status: "False", Message: message, Changed: s.Ago(age)}
		return pod
	}
	nodeOrdered := func(podAge, eventAge time.Duration) func(*cluster) {
		return func(s *cluster) {
			s.Events = []snapshot.Event{{
				Namespace: "shop",
				Object:    pendingFor(s, podAge).Object().Ref,
				Reason:    snapshot.TriggeredScaleUp,
				Message:   "pod triggered scale-up: pool",
				Last:      s.Ago(eventAge),
			}}
		}
	}
	runCases(t, podFindings, []findingCase{
		{id, "critical", "400m", func(s *cluster) { pendingFor(s, time.Minute) }},

		// A new node may take five minutes.
		{id, "info", "is adding one", nodeOrdered(300*time.Second, time.Minute)},
		{id, "critical", "the pod still has none", nodeOrdered(301*time.Second, time.Minute)},

		// An event from more than ten seconds before is about an earlier pod with the same name.
		{id, "info", "is adding one", nodeOrdered(time.Minute, 70*time.Second)},
		{id, "critical", "400m", nodeOrdered(time.Minute, 71*time.Second)},
	})
}

func TestAWorkloadsFindingIsReportedOnceWithItsWorstPodFirst(t *testing.T) {
	s := fixture.New().Usage(100, 850, 950, 100)
	survey := check.SurveyPods(measure.New(s.Index(), 0), snapshot.GroupPods(nil, s.Pods), "", nil)
	found := withID(survey.Findings, "near-limit")
	if len(found) != 1 {
		t.Fatalf("got %d findings", len(found))
	}
	f := found[0]
	got := fmt.Sprintln(f.Object.Kind, f.Pods, f.Pod.Name, survey.Pods[0].Subject.Name)
	if want := "Deployment [api-7f-2 api-7f-1] api-7f-2 api-7f-2\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
