package whatif_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func parse(t *testing.T, settings string) (change setting.Change) {
	t.Helper()
	if err := change.Parse(settings); err != nil {
		t.Fatal(err)
	}
	return change
}

// simulate applies --what-if settings to the workload of the fixture's first pod.
func simulate(t *testing.T, s *fixture.Cluster, settings string) *whatif.Simulation {
	t.Helper()
	cluster := measure.New(s.Index(), 0)
	simulation, err := whatif.Simulate(cluster, whatif.WorkloadOfPod(cluster, s.Pods[0]), parse(t, settings))
	if err != nil {
		t.Fatal(err)
	}
	return simulation
}

func TestASimulationLeavesTheFactsAlone(t *testing.T) {
	s := fixture.New()
	simulate(t, s, "request=100m,limit=150m,target=90,replicas=7,load=3,min=3,max=8,up-window=9,down-window=9")
	if diff := cmp.Diff(fixture.New().Snapshot, s.Snapshot); diff != "" {
		t.Error(diff)
	}
}

// Four pods use 200m each of a 400m request and a 1000m limit, under an HPA with 2 to 10 replicas and a target of 50%.
// Each case gives the utilization just after the change, the HPA's moves as {seconds replicas}, and the total request
// at the end.
func TestWhereTheHPAConverges(t *testing.T) {
	for settings, want := range map[string]string{
		"load=1.1":              "55% [] 1600m",
		"load=2":                "100% [{0 8}] 3200m",
		"load=10":               "250% [{0 8} {15 10}] 4000m", // The limit caps the first reading.
		"load=0":                "0% [{300 2}] 800m",
		"request=200m":          "100% [{0 8}] 1600m",
		"target=100":            "50% [{300 2}] 800m",
		"replicas=8":            "25% [{300 4}] 1600m",
		"replicas=20":           "10% [{0 10} {315 4}] 1600m",
		"min=6":                 "50% [{0 6}] 2400m",
		"max=3":                 "50% [{0 3}] 1200m",
		"load=0,down-window=60": "0% [{60 2}] 800m",
		"load=2,up-window=120":  "100% [{120 8}] 3200m",
		"limit=400m,load=2.25":  "100% [{0 8} {15 9}] 3600m",
	} {
		simulation := simulate(t, fixture.New().WithHPAStatus(50, 4), settings)
		o := simulation.Outcome()
		hpa := simulation.After.HPA
		reading := hpa.Subject.MetricView(hpa.Subject.PodMetric()).Utilization
		if got := fmt.Sprintf("%d%% %v %dm", *reading, o.Moves, *o.Converged.TotalRequested); got != want {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestStepsUnderARateLimit(t *testing.T) {
	s := fixture.New()
	s.HPA.Behavior = &snapshot.Behavior{Up: snapshot.ScalingRules{Policies: []snapshot.Policy{{Value: 2, Period: 60}}}}
	o := simulate(t, s, "load=2.5").Outcome()
	if got := fmt.Sprint(o.Moves); got != "[{0 6} {60 8} {120 10}]" || *o.Fits {
		t.Errorf("got %s, and fits is %t", got, *o.Fits)
	}
}

func TestHeadroom(t *testing.T) {
	// The pods use 800m in total. The HPA adds a replica at 56% of four requests, and reaches its maximum at 56% of
	// nine. The pods reach their limits at ten times the limit.
	s := fixture.New()
	h := whatif.Headroom(measure.New(s.Index(), 0).HPA(s.HPA))
	if got := fmt.Sprintf("%.0f %.0f %.0f", *h.NextReplica, *h.MaxReplicas, *h.Limit); got != "12 152 1150" {
		t.Errorf("got %s", got)
	}
}

func TestASampledSimulationKeepsTheMemoryOfTheMetricsAPI(t *testing.T) {
	s := fixture.New()
	s.Sampled = true
	for _, pod := range s.Pods {
		pod.Latest().Containers[0].MemoryBytes = new(int64(64))
		fixture.SetCounters(&pod.Containers[0],
			snapshot.Counters{Time: s.Ago(30 * time.Second), UsageSeconds: new(100.0)},
			snapshot.Counters{Time: s.CapturedAt, UsageSeconds: new(109.0)})
	}
	after := simulate(t, s, "load=2").After
	app := after.Workload.Own[0].Latest().Containers[0]
	if usage := *after.View().Usage; usage != 600 || !ptr.Equal(app.MemoryBytes, new(int64(64))) {
		t.Errorf("got %dm and %v bytes, want twice the sampled 300m and 64", usage, app.MemoryBytes)
	}
}

func TestAnAlertStaysWithThePodThatItNames(t *testing.T) {
	s := fixture.New()
	s.Pods[0].ReportedThrottling = []snapshot.ReportedThrottling{{Container: "app", Percent: 60}}
	var alerts []int
	for _, pod := range simulate(t, s, "replicas=6").After.Workload.Own {
		alerts = append(alerts, len(pod.ReportedThrottling))
	}
	if diff := cmp.Diff([]int{1, 0, 0, 0, 0, 0}, alerts); diff != "" {
		t.Errorf("alerts per pod (-want +got):\n%s", diff)
	}
}
