package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// used gives a pod's container its lifetime counters.
func used(s *scene, pod *snapshot.Pod, seconds, throttled float64) {
	fixture.Count(&pod.Containers[0], snapshot.Counters{
		Time:             s.CapturedAt,
		UsageSeconds:     &seconds,
		Periods:          new(2000.0),
		ThrottledPeriods: &throttled,
	})
}

// alone leaves one pod, a minute old.
func alone(s *scene) { s.Pods = []*snapshot.Pod{s.Restart(time.Minute)} }

func TestWhatIsNoStartupSpike(t *testing.T) {
	for name, bend := range map[string]func(*scene){
		"as busy as its peers":               func(s *scene) { s.Usage(700).Restart(time.Minute) },
		"no longer young":                    func(s *scene) { s.Usage(900, 200).Restart(5 * time.Minute) },
		"steady from birth":                  func(s *scene) { used(s, s.Restart(200*time.Second), 44, 0) },
		"a small request, exceeded for good": func(s *scene) { alone(s.Request(10).Usage(35)) },
		"a large service's noise":            func(s *scene) { s.Usage(60, 20).Restart(time.Minute) },
		"too old to tell":                    func(s *scene) { used(s, s.Restart(time.Hour), 9000, 0) },
	} {
		s := fixture.New()
		bend(s)
		if len(withID(podFindings(s), "startup-spike")) > 0 {
			t.Errorf("%s: got a spike", name)
		}
	}
}

func TestStartupSpike(t *testing.T) {
	for name, c := range map[string]struct {
		bend func(*scene)
		says []string
	}{
		"during a rollout": {
			func(s *scene) {
				started := s.Usage(900, 200).Restart(time.Minute).StartedAt
				replicaSet := snapshot.Key{Namespace: "shop", Name: "api-7f"}
				s.Revisions = []snapshot.Revision{{Key: replicaSet, Number: 7, CreatedAt: started}}
			},
			[]string{
				"likely starting up", "older replicas use 200m", "rollout of revision 7",
				"limit stretches", "The HPA counts it", "startup-spike warning", `"for: 5m"`,
			},
		},
		"not Ready yet": {
			func(s *scene) { s.Usage(900, 200).Restart(time.Minute).Ready.Status = "False" },
			[]string{"set the spike aside", "startup-spike info"},
		},
		"after a scale-up": {
			func(s *scene) {
				pod := s.Restart(200 * time.Second)
				used(s, pod, 140, 900)
				s.Events = []snapshot.Event{{
					Namespace: "shop",
					Object:    snapshot.Ref{Kind: "HorizontalPodAutoscaler", Name: "api"},
					Reason:    "SuccessfulRescale",
					Last:      pod.StartedAt,
				}}
			},
			[]string{
				"about 100 CPU-seconds", "scale-up by the HPA", "stretched that to 100s",
				"The HPA counted it", "info Container app was throttled in 45%", "startup-spike info", `"for: 5m"`,
			},
		},
		"behind a window": {
			func(s *scene) {
				s.Usage(900, 200).Restart(time.Minute)
				s.HPA.Behavior = &snapshot.Behavior{Up: snapshot.ScalingRules{Window: new(snapshot.Seconds(120))}}
			},
			[]string{"window of 2 min outlasts it", "startup-spike info"},
		},
		"small, beside older replicas": {
			func(s *scene) { s.Request(20).Usage(30, 4).Restart(time.Minute) },
			[]string{"uses 30m, while its older replicas use 4m"},
		},
		"small, alone and at its limit": {
			func(s *scene) { alone(s.Request(20).Limit(50).Usage(48)) },
			[]string{"uses 48m, while its request is 20m", "it is load"},
		},
		"small, alone and far above its request": {
			func(s *scene) { alone(s.Request(10).Usage(50)) },
			[]string{"uses 50m, while its request is 10m"},
		},
		"small, and over": {
			func(s *scene) { used(s, s.Request(20).Usage(3).Restart(200*time.Second), 2.4, 0) },
			[]string{"about 2 CPU-seconds"},
		},
		"behind a probe": {
			func(s *scene) {
				pod := s.Restart(200 * time.Second)
				used(s, pod, 140, 900)
				pod.Ready.Changed, pod.Containers[0].Restarts = pod.StartedAt.Add(110*time.Second), 1
			},
			[]string{"a restart", "set the spike aside"},
		},
	} {
		s := fixture.New()
		c.bend(s)
		var text string
		for _, f := range podFindings(s) {
			described := f.Figures.Describe()
			text += fmt.Sprintln(f.Check.ID, f.Severity, described.Summary, described.Also)
		}
		for _, part := range append(c.says, "startup-spike") {
			if !strings.Contains(text, part) {
				t.Errorf("%s: want %q in:\n%s", name, part, text)
			}
		}
	}
}
