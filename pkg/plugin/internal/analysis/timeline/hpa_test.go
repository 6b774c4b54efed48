package timeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// twoThenFour adds two pods for the whole hour, and two more from minute 21 to minute 40. A pod is on the HPA's target
// at 200m.
func twoThenFour(p fixture.Past, usage func(float64) float64) {
	p.AddRun("api-7f-0", -60, 60, usage)
	p.AddRun("api-7f-1", -60, 60, usage)
	p.AddRun("api-7f-x", 21, 40, usage)
	p.AddRun("api-7f-y", 21.25, 40, usage)
}

// rollOut replaces two pods at minute 20. Each old pod runs beside its successor for a while.
func rollOut(p fixture.Past, usage func(float64) float64) {
	p.AddRun("api-6d-a", -60, 21, fixture.Steps(100))
	p.AddRun("api-6d-b", -60, 22, fixture.Steps(100))
	p.AddRun("api-7f-0", 20, 60, usage)
	p.AddRun("api-7f-1", 20.5, 60, usage)
}

func TestEachScalingHasItsReason(t *testing.T) {
	low, steps := fixture.Steps(90), fixture.Steps
	for name, c := range map[string]struct {
		build func(*fixture.Cluster, fixture.Past)
		want  string
	}{
		"load": {func(_ *fixture.Cluster, p fixture.Past) {
			twoThenFour(p, steps(180, 20, 390, 21, 195, 35, 90, 40, 180))
		}, "2>4 load, 4>2 load"},
		"a surge is no scaling": {func(_ *fixture.Cluster, p fixture.Past) { rollOut(p, low) }, ""},
		"a replaced pod is no scaling": {func(_ *fixture.Cluster, p fixture.Past) {
			p.AddRun("api-7f-0", -60, 60, low)
			p.AddRun("api-7f-x", -60, 20, low)
			p.AddRun("api-7f-1", 20.75, 60, low)
		}, ""},
		"start-up spike": {func(_ *fixture.Cluster, p fixture.Past) {
			rollOut(p, steps(600, 23, 100))
			p.HPA = &snapshot.PastHPA{Current: p.Gauge(2, 21.5, 6, 28, 2)}
		}, "2>6 startup-spike, 6>2 startup-spike"},
		"a spike before Ready is not counted": {func(_ *fixture.Cluster, p fixture.Past) {
			rollOut(p, steps(600, 23, 100))
			p.Runs[2].ReadyAt, p.Runs[3].ReadyAt = p.At(23.5), p.At(23.5)
			p.HPA = &snapshot.PastHPA{Current: p.Gauge(2, 21.5, 3)}
		}, "2>3 rollout"},
		"minimum": {func(_ *fixture.Cluster, p fixture.Past) {
			twoThenFour(p, low)
			p.HPA = &snapshot.PastHPA{Current: p.Gauge(2, 21, 4, 40, 2), Min: p.Gauge(2, 20.75, 4, 39.5, 2)}
		}, "2>4 setting, 4>2 setting"},
		"target": {func(_ *fixture.Cluster, p fixture.Past) {
			twoThenFour(p, steps(180, 21, 90, 40, 180))
			p.HPA = &snapshot.PastHPA{Metrics: []snapshot.PastMetric{
				{Name: "cpu", Utilization: true, Target: p.Gauge(50, 20.5, 25, 35, 50)},
			}}
		}, "2>4 setting, 4>2 setting"},
		"request": {func(_ *fixture.Cluster, p fixture.Past) {
			rollOut(p, steps(100))
			for i, request := range []float64{400, 400, 100, 100} {
				p.Runs[i].Request = p.Gauge(request)
			}
			p.HPA = &snapshot.PastHPA{Current: p.Gauge(2, 23, 4)}
		}, "2>4 setting"},
		"another metric": {func(s *fixture.Cluster, p fixture.Past) {
			s.HPA.Metrics = append(s.HPA.Metrics, snapshot.Metric{Type: snapshot.ExternalMetric, Name: "queue"})
			twoThenFour(p, low)
			p.HPA = &snapshot.PastHPA{Metrics: []snapshot.PastMetric{
				{Name: "queue", Target: p.Gauge(100), Reading: p.Gauge(50, 20, 200, 21, 100, 35, 20)},
			}}
		}, "2>4 other-metric, 4>2 other-metric"},
		"another writer": {func(_ *fixture.Cluster, p fixture.Past) {
			twoThenFour(p, low)
			p.HPA = &snapshot.PastHPA{Current: p.Gauge(2, 21, 4), Desired: p.Gauge(2)}
		}, "2>4 not-the-hpa"},
		"a desired count that falls between two scrapes": {func(_ *fixture.Cluster, p fixture.Past) {
			twoThenFour(p, low)
			p.HPA = &snapshot.PastHPA{Current: p.Gauge(4, 40, 3, 40.5, 2), Desired: p.Gauge(4, 40, 2)}
		}, "4>3 load, 3>2 load"},
		"nothing on record": {func(_ *fixture.Cluster, p fixture.Past) {
			twoThenFour(p, steps(50))
			p.HPA = &snapshot.PastHPA{Current: p.Gauge(0, 1, 2, 21, 4)}
		}, "2>4 unknown"},
	} {
		s := fixture.New()
		c.build(s, s.AddHistory(60))
		var got []string
		for _, scaling := range timelineOf(s).HPA.Actual.Scalings {
			got = append(got, fmt.Sprintf("%d>%d %s", scaling.From, scaling.To, scaling.Why))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %s", name, got, c.want)
		}
	}
}

func TestTheFiguresOfAnHPAsPast(t *testing.T) {
	s := fixture.New()
	p := s.AddHistory(60)
	twoThenFour(p, fixture.Steps(100, 10, 500, 15, 850, 18, 100))
	p.HPA = &snapshot.PastHPA{Current: p.Gauge(2, 21, 4, 39, 2), Max: p.Gauge(4, 30, 10)}
	run := timelineOf(s).HPA.Actual.View
	got := fmt.Sprintf("%.1f %d %.2f %.0f %.0f %.0f", run.MeanReplicas, run.PeakReplicas, *run.RequestedCoreHours,
		run.SecondsAtMax, *run.SecondsAboveRequest, *run.SecondsNearLimit)
	if want := "2.6 4 1.04 540 480 180"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
