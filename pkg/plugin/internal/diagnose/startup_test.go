package diagnose_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// restart makes the first pod new, and Ready at once.
func (s *scene) restart(ago time.Duration) *snapshot.Pod {
	p, at := s.Pods[0], s.CapturedAt.Add(-ago)
	p.StartedAt, p.Containers[0].StartedAt, p.Ready.Changed = at, at, at.Add(time.Second)
	return p
}

// used gives a pod's container its lifetime counters.
func (s *scene) used(pod *snapshot.Pod, seconds, throttled float64) {
	pod.Containers[0].Cgroup = &snapshot.Cgroup{
		StartedAt: pod.StartedAt, QuotaMicros: new(int64(100_000)), PeriodMicros: new(int64(100_000)),
		Counters: []snapshot.Counters{{Time: s.CapturedAt, UsageSeconds: &seconds, Periods: new(2000.0), ThrottledPeriods: &throttled}},
	}
}

func TestStartupSpike(t *testing.T) {
	for name, c := range map[string]struct {
		bend   func(*scene)
		says   []string
		absent bool
	}{
		"as busy as its peers": {bend: func(s *scene) { s.use(700).restart(time.Minute) }, absent: true},
		"no longer young":      {bend: func(s *scene) { s.use(900, 200).restart(5 * time.Minute) }, absent: true},
		"steady from birth":    {bend: func(s *scene) { s.used(s.restart(200*time.Second), 44, 0) }, absent: true},
		"too old to tell":      {bend: func(s *scene) { s.used(s.restart(time.Hour), 9000, 0) }, absent: true},
		"during a rollout": {bend: func(s *scene) {
			s.Revisions = []snapshot.Revision{{Key: snapshot.Key{Namespace: "shop", Name: "api-7f"}, Number: 7, CreatedAt: s.use(900, 200).restart(time.Minute).StartedAt}}
		}, says: []string{"likely starting up", "older replicas use 200m", "rollout of revision 7", "limit stretches", "The HPA counts it", "An alert on the limit"}},
		"not Ready yet": {bend: func(s *scene) { s.use(900, 200).restart(time.Minute).Ready.Status = "False" }, says: []string{"set the spike aside"}},
		"after a scale-up": {bend: func(s *scene) {
			pod := s.restart(200 * time.Second)
			s.used(pod, 140, 900)
			s.Events = []snapshot.Event{{Namespace: "shop", Object: snapshot.Ref{Kind: "HorizontalPodAutoscaler", Name: "api"}, Reason: "SuccessfulRescale", Last: pod.StartedAt}}
		}, says: []string{"about 100 CPU-seconds", "scale-up by the HPA", "stretched that to 100s", "The HPA counted it", "info Container app was throttled in 45%"}},
		"behind a probe": {bend: func(s *scene) {
			pod := s.restart(200 * time.Second)
			s.used(pod, 140, 900)
			pod.Ready.Changed, pod.Containers[0].Restarts = pod.StartedAt.Add(110*time.Second), 1
		}, says: []string{"a restart", "set the spike aside"}},
	} {
		s := newScene()
		c.bend(s)
		var text string
		for _, f := range s.report(t).Findings {
			text += fmt.Sprintln(f.ID, f.Severity, f.Summary)
		}
		if strings.Contains(text, "startup-spike") == c.absent || slices.ContainsFunc(c.says, func(part string) bool { return !strings.Contains(text, part) }) {
			t.Errorf("%s: want %q in:\n%s", name, c.says, text)
		}
	}
}

// run is a container's counter every 15s, at each rate in turn.
func run(pod string, start time.Time, millicores ...float64) snapshot.Run {
	r, seconds := snapshot.Run{Pod: pod, Container: "app", StartedAt: start}, 0.0
	for i, m := range millicores {
		seconds += m / 1000 * 15
		r.Readings = append(r.Readings, snapshot.Reading{float64(start.Unix()) + 15*float64(i+1), seconds})
	}
	return r
}

func TestTheTimelineTellsStartUpsFromLoad(t *testing.T) {
	s := newScene()
	calm := slices.Repeat([]float64{200}, 40)
	reset := run("api-6d-b", s.CapturedAt.Add(-50*time.Minute), calm...)
	for i := range 20 {
		reset.Readings[i][1] += 5000
	}
	reset.StartedAt = s.CapturedAt.Add(-24 * time.Hour)
	s.History = &snapshot.History{From: s.CapturedAt.Add(-time.Hour), To: s.CapturedAt, Step: 15, Subjects: []snapshot.Subject{{Namespace: "shop", Ref: s.workload.Ref, Runs: []snapshot.Run{
		run("api-6d-a", s.CapturedAt.Add(-40*time.Minute), slices.Concat([]float64{1000, 1000, 600}, calm, []float64{850}, calm)...), reset,
	}}}}
	v := s.report(t).Timelines[0]
	got := fmt.Sprintf("%d %d %d %d, %d gone, %.0f", v.Peak, *v.Steady, *v.P95, *v.SettledPeak, v.GonePods, v.Spikes[0].CPUSeconds)
	if got != "1000 200 200 850, 2 gone, 30" || len(v.Stretches) != 2 || !v.Stretches[0].InStartup || v.Stretches[1].InStartup || v.Stretches[0].Seconds != 30 {
		t.Errorf("got %s and %+v", got, v.Stretches)
	}
	if last := v.Series[len(v.Series)-1]; s.CapturedAt.Sub(last.Timestamp) < 15*time.Minute {
		t.Errorf("the series goes on without data: %+v", last)
	}
}

func TestTheEndOfASpikeIsNotSteadyUse(t *testing.T) {
	for want, millicores := range map[string][]float64{"unknown": {250, 250, 250, 41}, "12": {250, 250, 250, 41, 12}} {
		s := newScene()
		s.History = &snapshot.History{From: s.CapturedAt.Add(-time.Hour), To: s.CapturedAt, Step: 15, Subjects: []snapshot.Subject{
			{Namespace: "shop", Ref: s.workload.Ref, Runs: []snapshot.Run{run("api-6d-a", s.CapturedAt.Add(-80*time.Second), millicores...)}},
		}}
		got := "unknown"
		if steady := s.report(t).Timelines[0].Steady; steady != nil {
			got = fmt.Sprint(*steady)
		}
		if got != want {
			t.Errorf("%v: steady use is %s, want %s", millicores, got, want)
		}
	}
}

func TestStarvedGoesByPressureWhereThereIsSome(t *testing.T) {
	for waiting, want := range map[float64]string{0: "info", 2: "", 10: "warning"} {
		s := newScene().use(400)
		s.node.Usage[0].Nanocores = 4e9
		s.eachApp(func(k *snapshot.Container) {
			k.Cgroup = &snapshot.Cgroup{Counters: []snapshot.Counters{{Time: s.CapturedAt.Add(-30 * time.Second), WaitingSeconds: new(0.0)}, {Time: s.CapturedAt, WaitingSeconds: &waiting}}}
		})
		got := ""
		for _, f := range s.report(t).Findings {
			if f.ID == "starved" {
				got = string(f.Severity)
			}
		}
		if got != want {
			t.Errorf("waiting %vs of 30s: got %q", waiting, got)
		}
	}
}

func TestAWatchHoldsABoundedPast(t *testing.T) {
	var last *scene
	for i := range 500 {
		s := newScene()
		s.CapturedAt = s.CapturedAt.Add(time.Duration(i) * 15 * time.Second)
		s.Pods[0].Usage[0].Time, s.Pods[1].UID = s.CapturedAt, fmt.Sprint(i)
		s.throttle(float64(i), float64(10*i))
		s.setReplicas(int32(4 + i%2))
		if s.Watch = (&snapshot.Watch{}); last != nil {
			s.Follow(last.Snapshot)
		}
		last = s
	}
	pod := last.Pods[0]
	if got := fmt.Sprint(len(pod.Usage), len(pod.Containers[0].Cgroup.Counters), len(last.Watch.Gone), len(last.Watch.Scales), len(last.report(t).Trends)); got != "60 4 20 20 25" {
		t.Errorf("got %s", got)
	}
}
