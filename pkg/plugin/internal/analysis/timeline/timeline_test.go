package timeline_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// run returns a container run with a reading every 15 seconds. Each figure is the usage until the next reading.
func run(pod string, start time.Time, millicores ...float64) snapshot.Run {
	r, seconds := snapshot.Run{Pod: pod, Container: "app", StartedAt: start}, 0.0
	for i, m := range millicores {
		seconds += m / 1000 * 15
		r.Readings = append(r.Readings, snapshot.Reading{float64(start.Unix()) + 15*float64(i+1), seconds})
	}
	return r
}

// lastHour gives the Deployment an hour of history with these runs, and returns its timeline.
func lastHour(s *fixture.Cluster, runs ...snapshot.Run) report.Timeline {
	s.AddHistory(60).Runs = runs
	return timelineOf(s).View
}

func timelineOf(s *fixture.Cluster) *timeline.Timeline {
	return timeline.Measure(measure.New(s.Index(), 0), s.Pods, timeline.Options{})[0]
}

func TestTheTimelineDistinguishesStartUpsFromLoad(t *testing.T) {
	s := fixture.New()
	steady := slices.Repeat([]float64{200}, 40)
	reset := run("api-6d-b", s.Ago(50*time.Minute), steady...)
	for i := range 20 {
		reset.Readings[i][1] += 5000
	}
	reset.StartedAt = s.Ago(24 * time.Hour)
	spikeThenLoad := slices.Concat([]float64{1000, 1000, 600}, steady, []float64{850}, steady)
	v := lastHour(s, run("api-6d-a", s.Ago(40*time.Minute), spikeThenLoad...), reset)

	got := fmt.Sprintf("%d %d %d %d, %d gone, %.0f",
		v.Peak, *v.Steady, *v.P95, *v.SettledPeak, v.GonePods, v.Spikes[0].CPUSeconds)
	if want := "1000 200 200 850, 2 gone, 30"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if high := v.AlertIntervals; len(high) != 2 || !high[0].InStartup || high[1].InStartup || high[0].Seconds != 30 {
		t.Errorf("got %+v", high)
	}
	if last := v.Series[len(v.Series)-1]; s.CapturedAt.Sub(last.Timestamp) < 15*time.Minute {
		t.Errorf("the series goes on without data: %+v", last)
	}
}

func TestTheEndOfASpikeIsNotSteadyUsage(t *testing.T) {
	for want, millicores := range map[string][]float64{"unknown": {250, 250, 250, 41}, "12": {250, 250, 250, 41, 12}} {
		s, got := fixture.New(), "unknown"
		if steady := lastHour(s, run("api-6d-a", s.Ago(80*time.Second), millicores...)).Steady; steady != nil {
			got = fmt.Sprint(*steady)
		}
		if got != want {
			t.Errorf("%v: steady usage is %s, want %s", millicores, got, want)
		}
	}
}

func TestAStartWithoutItsTime(t *testing.T) {
	spike := fixture.Steps(900, 32, 100)
	undated := func(p fixture.Past, pod string, from float64, usage func(float64) float64) *snapshot.Run {
		run := p.AddRun(pod, from, 60, usage)
		run.StartedAt = time.Time{}
		return run
	}
	for name, c := range map[string]struct {
		build          func(fixture.Past)
		starts, spikes int
	}{
		"a series appears": {func(p fixture.Past) { undated(p, "b", 30, spike) }, 1, 1},
		"the pod's start": {func(p fixture.Past) {
			p.Runs = nil
			undated(p, "b", 30, spike).PodStartedAt = p.At(29.9)
		}, 1, 1},
		"a counter falls": {func(p fixture.Past) {
			p.AddRun("b", -60, 30, fixture.Steps(100))
			undated(p, "b", 30, spike)
		}, 1, 1},
		"a node is scraped late": {func(p fixture.Past) {
			run := undated(p, "b", -60, fixture.Steps(100))
			run.Readings = run.Readings[120:]
		}, 0, 0},
		"the store begins late": {func(p fixture.Past) {
			p.Runs = nil
			run := undated(p, "b", -60, fixture.Steps(0.2))
			run.Readings = run.Readings[120:]
		}, 0, 0},
	} {
		s := fixture.New()
		past := s.AddHistory(60)
		past.AddRun("a", -60, 60, fixture.Steps(100))
		c.build(past)
		if v := timelineOf(s).View; len(v.Starts) != c.starts || len(v.Spikes) != c.spikes || v.Peak > 901 {
			t.Errorf("%s: starts %v, spikes %+v, peak %d", name, v.Starts, v.Spikes, v.Peak)
		}
	}
}

func TestWhatTheStoreLacksIsCounted(t *testing.T) {
	for name, c := range map[string]struct {
		from, lostFrom, lostTo int
		want                   string
	}{
		"nothing":     {-60, 0, 0, "false 0"},
		"a young pod": {40, 0, 0, "false 0"},
		"retention":   {-60, 0, 160, "true 0"},
		"a hole":      {-60, 81, 120, "false 600"},
		"the end":     {-60, 201, 241, "false 600"},
	} {
		s := fixture.New()
		s.Pods = s.Pods[:1]
		run := s.AddHistory(60).AddRun("api-7f-0", float64(c.from), 60, fixture.Steps(200))
		run.Readings = slices.Delete(run.Readings, c.lostFrom, c.lostTo)
		if v := timelineOf(s).View; fmt.Sprint(v.Truncated, v.MissingSeconds) != c.want {
			t.Errorf("%s: truncated %t, %.0fs missing", name, v.Truncated, v.MissingSeconds)
		}
	}
	s := fixture.New()
	s.Pods[1].StartedAt = s.Ago(20 * time.Minute)
	s.Pods = s.Pods[:2]
	s.AddHistory(60).AddRun("api-7f-0", -60, 60, fixture.Steps(200))
	if got := timelineOf(s).View.MissingSeconds; got != 1200 {
		t.Errorf("a pod that was never scraped: %.0fs missing", got)
	}
}

func TestTheAlertLineFollowsThePastLimit(t *testing.T) {
	s := fixture.New()
	past := s.AddHistory(60)
	before := past.AddRun("api-6d-a", -60, 30, fixture.Steps(450))
	before.Request, before.Limit = past.Gauge(400), past.Gauge(500)
	after := past.AddRun("api-7f-0", 30, 60, fixture.Steps(450))
	after.Request, after.Limit = past.Gauge(400), past.Gauge(1000)
	v := timelineOf(s).View
	want := []report.SettingChange{{Timestamp: past.At(30), Setting: report.LimitSetting, From: 500, To: 1000}}
	onlyOldPodAlerts := len(v.AlertIntervals) == 1 && v.AlertIntervals[0].Pod == "api-6d-a"
	if !onlyOldPodAlerts || !slices.Equal(v.Changes, want) || v.Basis != nil {
		t.Errorf("got %+v, %+v and %v", v.AlertIntervals, v.Changes, v.Basis)
	}
}

func TestAPodThatJoinsBusyOnesIsNotSpiking(t *testing.T) {
	for own, want := range map[float64]int{300: 0, 900: 1} {
		s := fixture.New()
		past := s.AddHistory(60)
		past.AddRun("a", -60, 60, fixture.Steps(100, 29, 600, 30, 300, 33, 100))
		past.AddRun("b", 30, 60, fixture.Steps(own, 31, 300, 33, 100))
		if spikes := timelineOf(s).View.Spikes; len(spikes) != want || want > 0 && spikes[0].CPUSeconds != 36 {
			t.Errorf("starting at %.0fm: got %+v", own, spikes)
		}
	}
}
