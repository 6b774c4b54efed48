package measure_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/scenetest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// run is a container's counter every 15s, at each rate in turn.
func run(pod string, start time.Time, millicores ...float64) snapshot.Run {
	r, seconds := snapshot.Run{Pod: pod, Container: "app", StartedAt: start}, 0.0
	for i, m := range millicores {
		seconds += m / 1000 * 15
		r.Readings = append(r.Readings, snapshot.Reading{float64(start.Unix()) + 15*float64(i+1), seconds})
	}
	return r
}

// lastHour is the Deployment's timeline, had it these runs.
func lastHour(s *scenetest.Scene, runs ...snapshot.Run) report.Timeline {
	s.History = &snapshot.History{
		From:     s.Ago(time.Hour),
		To:       s.CapturedAt,
		Step:     15,
		Subjects: []snapshot.Subject{{Namespace: "shop", Ref: s.Deployment.Ref, Runs: runs}},
	}
	return measure.New(s.Index(), 0).Timelines(s.Pods, measure.Past{})[0].View
}

func TestTheTimelineTellsStartUpsFromLoad(t *testing.T) {
	s := scenetest.New()
	calm := slices.Repeat([]float64{200}, 40)
	reset := run("api-6d-b", s.Ago(50*time.Minute), calm...)
	for i := range 20 {
		reset.Readings[i][1] += 5000
	}
	reset.StartedAt = s.Ago(24 * time.Hour)
	spikeThenLoad := slices.Concat([]float64{1000, 1000, 600}, calm, []float64{850}, calm)
	v := lastHour(s, run("api-6d-a", s.Ago(40*time.Minute), spikeThenLoad...), reset)

	got := fmt.Sprintf("%d %d %d %d, %d gone, %.0f",
		v.Peak, *v.Steady, *v.P95, *v.SettledPeak, v.GonePods, v.Spikes[0].CPUSeconds)
	if want := "1000 200 200 850, 2 gone, 30"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if high := v.Stretches; len(high) != 2 || !high[0].InStartup || high[1].InStartup || high[0].Seconds != 30 {
		t.Errorf("got %+v", high)
	}
	if last := v.Series[len(v.Series)-1]; s.CapturedAt.Sub(last.Timestamp) < 15*time.Minute {
		t.Errorf("the series goes on without data: %+v", last)
	}
}

func TestTheEndOfASpikeIsNotSteadyUse(t *testing.T) {
	for want, millicores := range map[string][]float64{"unknown": {250, 250, 250, 41}, "12": {250, 250, 250, 41, 12}} {
		s, got := scenetest.New(), "unknown"
		if steady := lastHour(s, run("api-6d-a", s.Ago(80*time.Second), millicores...)).Steady; steady != nil {
			got = fmt.Sprint(*steady)
		}
		if got != want {
			t.Errorf("%v: steady use is %s, want %s", millicores, got, want)
		}
	}
}
