package analysis_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/request"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestTheOpeningLinesSayWhatWasChecked(t *testing.T) {
	removeSamples := func(pods []*snapshot.Pod) {
		for _, pod := range pods {
			pod.Usage = nil
		}
	}
	const notThrottled = " Over the last 2 min, no pod was throttled."
	for want, setup := range map[string]func(*cluster){
		"Nothing is wrong with its settings, CPU usage, throttling or HPA." + notThrottled: func(s *cluster) {
			s.Throttle(0, 1000)
		},
		"Not checked: throttling. No problem shows in its settings, CPU usage or HPA.": func(*cluster) {},
		"Not checked: CPU usage and throttling. No problem shows in its settings.": func(s *cluster) {
			removeSamples(s.Pods)
			s.HPAs = nil
		},
		"Not checked: the CPU usage of 1 pod. " +
			"No problem shows in its settings, CPU usage, throttling or HPA." +
			notThrottled: func(s *cluster) {
			removeSamples(s.Throttle(0, 1000).Pods[:1])
		},
		"Not checked: HPAs. No problem shows in its settings, CPU usage or throttling." +
			notThrottled: func(s *cluster) {
			s.Throttle(0, 1000).HPAs = nil
			s.Gaps = []snapshot.Gap{{Topic: snapshot.TopicHPAs}}
		},
		"Not checked: settings, CPU usage and throttling.": func(s *cluster) {
			for _, pod := range s.Pods {
				pod.Phase, pod.Usage = snapshot.Succeeded, nil
			}
			s.HPAs = nil
		},
		"Each pod is close to its CPU limit. Not checked: throttling.": func(s *cluster) {
			s.Usage(900).HPAs = nil
		},
		"Each pod is throttled now and then.": func(s *cluster) { s.Throttle(100, 1000) },
		"Nothing is wrong with its settings, CPU usage, throttling or HPA." + notThrottled +
			" Earlier one was throttled, in 30% of the periods since it started.": func(s *cluster) {
			s.CountersBetween(snapshot.Counters{Periods: new(9000.0), ThrottledPeriods: new(3000.0)},
				snapshot.Counters{Periods: new(10000.0), ThrottledPeriods: new(3000.0)})
		},
		"Container app is in CrashLoopBackOff.": func(s *cluster) {
			s.Throttle(0, 1000).Pods[0].Containers[0].Waiting = "CrashLoopBackOff"
		},
	} {
		s := fixture.New()
		setup(s)
		if answer := analyzePods(t, s, request.Request{}).Answer; answer[1] != want {
			t.Errorf("want %q, got %q", want, answer)
		}
	}
}

func TestRecentEvents(t *testing.T) {
	event := func(s *cluster, kind, name string, ago time.Duration, e snapshot.Event) {
		e.Namespace, e.Object = "shop", snapshot.Ref{Kind: kind, Name: name}
		e.Last = s.Ago(ago)
		s.Events = append(s.Events, e)
	}
	rescale := func(s *cluster, ago time.Duration, message string) {
		event(s, "HorizontalPodAutoscaler", "api", ago, snapshot.Event{Reason: "SuccessfulRescale", Message: message})
	}
	exit := func(s *cluster, ago time.Duration, reason string) {
		c := &s.Pods[0].Containers[0]
		c.Restarts, c.LastExit = 3, &snapshot.Exit{Reason: reason, Code: 137, At: s.Ago(ago)}
	}
	failure := func(s *cluster, ago time.Duration, kind string) {
		probe := &snapshot.ProbeFailure{Kind: kind, Fault: snapshot.TimedOut}
		event(s, "Pod", "api-7f-0", ago, snapshot.Event{Reason: "Unhealthy", Container: "app", Probe: probe, Count: 9})
	}
	for name, c := range map[string]struct {
		setup func(*cluster)
		want  []string
	}{
		"nothing": {func(*cluster) {}, nil},
		"all too old": {func(s *cluster) {
			rescale(s, 2*time.Hour, "New size: 4")
			exit(s, 2*time.Hour, "Error")
			failure(s, 2*time.Hour, "liveness")
		}, nil},
		"scalings, newest first": {func(s *cluster) {
			rescale(s, 10*time.Minute,
				"New size: 8; reason: cpu resource utilization (percentage of request) above target")
			rescale(s, time.Minute, "New size: 4; reason: All metrics below target")
			rescale(s, 30*time.Minute,
				"New size: 3; reason: external metric lag(&LabelSelector{MatchLabels:x,}) above target")
		}, []string{
			"The HPA scaled to 4 replicas: all metrics below target.",
			"The HPA scaled to 8 replicas: CPU above target.",
			"The HPA scaled to 3 replicas: external metric lag above target.",
		}},
		"a scaling whose event is gone": {
			func(s *cluster) { s.WithHPAStatus(50, 4).HPA.Status.LastScaled = s.Ago(time.Minute) },
			[]string{"The HPA changed the count; no event says why."},
		},
		"scaled by hand": {func(s *cluster) {
			s.HPAs = nil
			event(s, "Deployment", "api", time.Minute,
				snapshot.Event{Message: "Scaled down replica set api-7f from 9 to 4"})
		}, []string{"It was scaled to 4 replicas."}},
		"out of memory, whatever the probe did": {func(s *cluster) {
			exit(s, time.Minute, "OOMKilled")
			failure(s, 90*time.Second, "liveness")
		}, []string{
			"Container app was killed for its memory (OOMKilled): 3 restarts.",
			"The liveness probe of app timed out: 9 failures.",
		}},
		"a liveness probe, with no event of the kill": {func(s *cluster) {
			exit(s, time.Minute, "Error")
			failure(s, 90*time.Second, "liveness")
		}, []string{
			"Container app was killed by its liveness probe: 3 restarts.",
			"The liveness probe of app timed out: 9 failures.",
		}},
		"a readiness probe kills nothing": {func(s *cluster) {
			exit(s, time.Minute, "Error")
			failure(s, 90*time.Second, "readiness")
		}, []string{
			"Container app exited with code 137: 3 restarts.", "The readiness probe of app timed out: 9 failures.",
		}},
		"past its deadline": {
			func(s *cluster) { s.Deployment.Rollout.Overdue = &snapshot.Condition{Status: "False"} },
			[]string{"Its rollout is stuck: it made no progress within its deadline."},
		},
		"a new revision that is never Ready": {func(s *cluster) {
			pod := s.Restart(20 * time.Minute)
			pod.Ready.Status = "False"
			pod.Owner = &snapshot.Ref{Group: "apps", Kind: "ReplicaSet", Name: "api-9c"}
			pod.Labels = snapshot.Labels{"app": "api", "pod-template-hash": "9c"}
		}, []string{"Its rollout is stuck: a new pod has not been Ready for over 10 min.", "1 pod is not Ready."}},
	} {
		s := fixture.New()
		c.setup(s)
		var got []string
		for _, e := range analyzePods(t, s, request.Request{}).Recent {
			got = append(got, e.Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnHPAIsNotStuckWhileItsNewPodsStart(t *testing.T) {
	for age, want := range map[time.Duration]string{
		15 * time.Second: "Its HPA stays at 4 replicas until its new pods are Ready and have a sample.",
		10 * time.Minute: "Its HPA is stuck at 4 replicas",
	} {
		s := fixture.New()
		s.EachPod(func(pod *snapshot.Pod) {
			pod.StartedAt = s.Ago(age)
			pod.Ready = &snapshot.Condition{Status: "False", Changed: pod.StartedAt}
		})
		checkContains(t, strings.Join(analyzePods(t, s, request.Request{}).Answer, " "), want)
	}
}
