package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/scenetest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// used gives a pod's container its lifetime counters.
func used(s *scene, pod *snapshot.Pod, seconds, throttled float64) {
	scenetest.Count(&pod.Containers[0], snapshot.Counters{
		Time:             s.CapturedAt,
		UsageSeconds:     &seconds,
		Periods:          new(2000.0),
		ThrottledPeriods: &throttled,
	})
}

func TestWhatIsNoStartupSpike(t *testing.T) {
	for name, bend := range map[string]func(*scene){
		"as busy as its peers": func(s *scene) { s.Use(700).Restart(time.Minute) },
		"no longer young":      func(s *scene) { s.Use(900, 200).Restart(5 * time.Minute) },
		"steady from birth":    func(s *scene) { used(s, s.Restart(200*time.Second), 44, 0) },
		"too old to tell":      func(s *scene) { used(s, s.Restart(time.Hour), 9000, 0) },
	} {
		s := scenetest.New()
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
				started := s.Use(900, 200).Restart(time.Minute).StartedAt
				replicaSet := snapshot.Key{Namespace: "shop", Name: "api-7f"}
				s.Revisions = []snapshot.Revision{{Key: replicaSet, Number: 7, CreatedAt: started}}
			},
			[]string{
				"likely starting up", "older replicas use 200m", "rollout of revision 7",
				"limit stretches", "The HPA counts it", "An alert on the limit",
			},
		},
		"not Ready yet": {
			func(s *scene) { s.Use(900, 200).Restart(time.Minute).Ready.Status = "False" },
			[]string{"set the spike aside"},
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
				"The HPA counted it", "info Container app was throttled in 45%",
			},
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
		s := scenetest.New()
		c.bend(s)
		var text string
		for _, f := range podFindings(s) {
			text += fmt.Sprintln(f.Check.ID, f.Severity, f.Figures.Describe().Summary)
		}
		for _, part := range append(c.says, "startup-spike") {
			if !strings.Contains(text, part) {
				t.Errorf("%s: want %q in:\n%s", name, part, text)
			}
		}
	}
}
