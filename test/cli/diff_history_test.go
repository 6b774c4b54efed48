package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// steadyManifests are those of the demo's workload steady, which has a simulated week. Its two pods use 42m each now,
// and far more at the daily peak.
const steadyManifests = `apiVersion: apps/v1
kind: Deployment
metadata: {name: steady, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: steady}}
  template:
    metadata: {labels: {app: steady}}
    spec:
      containers: [{name: app, image: app, resources: {requests: {cpu: 100m}, limits: {cpu: 500m}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: steady, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: steady}
  minReplicas: 2
  maxReplicas: 6
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 75}}}]
`

func savedDemoWeek(t *testing.T) string {
	t.Helper()
	base := filepath.Join(t.TempDir(), "week.json")
	plugin.Text(t, "pod", "--demo", "deploy/steady", "--since=7d", "--save", base)
	return base
}

func TestDiffWithSinceJudgesAChangeAtThePeak(t *testing.T) {
	t.Parallel()
	base := savedDemoWeek(t)
	const logs = "{name: logs, image: logs, resources: {requests: {cpu: 1m}}}"
	for name, c := range map[string]struct {
		edits  []string
		alarms []string
	}{
		"a lower request":  {list("cpu: 100m", "cpu: 40m"), list("hpa-at-max")},
		"a lower maximum":  {list("maxReplicas: 6", "maxReplicas: 3"), list("hpa-at-max")},
		"a higher minimum": {list("minReplicas: 2", "minReplicas: 3"), nil},
		"a lower limit": {
			list("cpu: 100m", "cpu: 85m", "cpu: 500m", "cpu: 85m", "Utilization: 75", "Utilization: 90"),
			list("near-limit"),
		},
		// The pod as a whole has no limit then, but the container still has its own.
		"a lower limit beside a container without one": {
			list("cpu: 100m", "cpu: 85m", "cpu: 500m}}}", "cpu: 85m}}}, "+logs, "Utilization: 75", "Utilization: 90"),
			list("near-limit"),
		},
		"a renamed container with its own metric": {
			list("name: app,", "name: server,", "type: Resource, resource: {",
				"type: ContainerResource, containerResource: {container: server, ", "cpu: 100m", "cpu: 40m"),
			list("hpa-at-max"),
		},
	} {
		manifests := edited(t, steadyManifests, c.edits...)
		if _, text, code := diffOf(t, plugin, manifests, "--base", base); code != 0 {
			t.Errorf("%s: at the present load it exits with %d:\n%s", name, code, text)
		}
		r, text, _ := diffOf(t, plugin, manifests, "--base", base, "--since=7d")
		if !slices.Equal(r.WhatIf.Alarms(), c.alarms) || len(r.Backtests) != 1 {
			t.Errorf("%s: got %q, want %q:\n%s", name, r.WhatIf.Alarms(), c.alarms, text)
		}
	}
}

// The HPA is pointed elsewhere, so the recorded load falls on a fixed number of pods. That load peaks near 750m.
func TestDiffSpreadsTheRecordedLoadOverAFixedCount(t *testing.T) {
	t.Parallel()
	base := savedDemoWeek(t)
	for replicas, isNearLimit := range map[string]bool{"2": true, "6": false} {
		manifests := edited(t, steadyManifests, "Deployment, name: steady", "Deployment, name: bursty",
			"  replicas: 2", "  replicas: "+replicas, "cpu: 500m", "cpu: 200m")
		r, text, _ := diffOf(t, plugin, manifests, "--base", base, "--since=7d")
		near := r.WhatIf.Finding("near-limit")
		if (near != nil && near.Past) != isNearLimit || fmt.Sprint(r.Backtests[0].Changed.PeakReplicas) != replicas {
			t.Errorf("with %s replicas:\n%s", replicas, text)
		}
	}
}

// Deployment checkout of the demo is throttled under its limit of 150m, although it uses only a third of that.
func TestDiffBlamesOnlyALowerLimitForThrottling(t *testing.T) {
	t.Parallel()
	base := savedDemoWeek(t)
	deployment, _, _ := strings.Cut(edited(t, steadyManifests, "steady", "checkout"), "---")
	for resources, want := range map[string][]string{
		"{cpu: 100m}, limits: {cpu: 120m}": list("throttled"),
		"{cpu: 50m}, limits: {cpu: 120m}":  list("throttled"),
		"{cpu: 120m}, limits: {cpu: 150m}": nil,
		"{cpu: 100m}, limits: {cpu: 300m}": nil,
	} {
		manifest := edited(t, deployment, "{cpu: 100m}, limits: {cpu: 500m}", resources)
		r, text, _ := diffOf(t, plugin, manifest, "--base", base)
		if !slices.Equal(r.WhatIf.Alarms(), want) || !slices.Equal(r.WhatIf.Outcomes[0].Worsened, want) {
			t.Errorf("%s:\n%s", resources, text)
		}
	}
}

func TestDiffCountsPastThrottlingAgainstALowerLimit(t *testing.T) {
	t.Parallel()
	week := readFile(t, savedDemoWeek(t))
	var saved struct{ CapturedAt time.Time }
	if err := json.Unmarshal([]byte(week), &saved); err != nil {
		t.Fatal(err)
	}
	from := saved.CapturedAt.Add(-10 * time.Hour).Unix()
	throttling := fmt.Sprintf(`"throttling":[{"container":"app","windowSeconds":300,"percent":[[%d,%d,70]]}]`,
		from, from+3600)
	base := tempFile(t, "week.json", edited(t, week, `"name":"steady","runs"`, `"name":"steady",`+throttling+`,"runs"`))
	for limit, want := range map[string][]string{"cpu: 400m": list("throttled"), "cpu: 600m": nil} {
		r, text, _ := diffOf(t, plugin, edited(t, steadyManifests, "cpu: 500m", limit), "--base", base, "--since=7d")
		if !slices.Equal(r.WhatIf.Alarms(), want) {
			t.Errorf("%s:\n%s", limit, text)
		}
	}
}

func TestDiffWithSinceSaysThatAPausedRolloutHoldsTheChangeBack(t *testing.T) {
	t.Parallel()
	manifests := edited(t, steadyManifests, "cpu: 100m", "cpu: 150m", "  replicas: 2", "  replicas: 2\n  paused: true")
	_, text, _ := diffOf(t, plugin, manifests, "--base", savedDemoWeek(t), "--since=7d")
	plugintest.Contains(t, text, "replicas on average", "The rollout is paused")
}

func TestDiffBacktestsAsWhatIfDoes(t *testing.T) {
	t.Parallel()
	base := savedDemoWeek(t)
	const whatIf = "--what-if=request=150m,target=60,max=5"
	want := reportOf(t, plugin, "hpa", "steady", "-f", base, whatIf).Backtests[0].Changed
	manifests := edited(t, steadyManifests,
		"100m", "150m", "Utilization: 75", "Utilization: 60", "Replicas: 6", "Replicas: 5")
	r, _, _ := diffOf(t, plugin, manifests, "--base", base, "--since=7d")
	got := r.Backtests[0].Changed
	near := cmp.Comparer(func(x, y float64) bool { return math.Abs(x-y) < 1e-6 })
	if diff := cmp.Diff(want, got, near); diff != "" {
		t.Errorf("(-what-if +diff):\n%s", diff)
	}
	if mean := r.WhatIf.Total.AfterMillicores; mean != int(math.Round(150*got.MeanReplicas)) {
		t.Errorf("the total is %dm, for a mean of %v replicas", mean, got.MeanReplicas)
	}
}

func TestDiffReadsTheHistoryFromPrometheusAndSavesIt(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf, monitoringServices("prometheus-k8s")...)
	server.Handle("/namespaces/monitoring/services/prometheus-k8s:9090/proxy/api/v1/query", fakePrometheus)
	_, hpa := shopManifests(t)
	hpa = edited(t, hpa, "minReplicas: 2", "minReplicas: 3")
	saved := filepath.Join(t.TempDir(), "saved.json")
	text := live.WithStdin(hpa).Text(t, "diff", "-f", "-", "--since=1h", "--save", saved)
	plugintest.Contains(t, text,
		"replicas on average", "The backtest cannot be relied on", "Read from Prometheus at monitoring/")
	again := plugin.WithStdin(hpa).Text(t, "diff", "-f", "-", "--since=1h", "--base", saved)
	if !strings.HasSuffix(again, text) {
		t.Errorf("the base gives:\n%s\nthe cluster gave:\n%s", again, text)
	}
}

func TestDiffWithSinceDoesNotPassWithoutAHistory(t *testing.T) {
	t.Parallel()
	api := apiApp()
	_, p := serve(t, api.live())
	_, text, code := diffOf(t, p, edited(t, api.manifest(), "500m", "600m"), "--since=7d")
	if code != 1 {
		t.Errorf("exit %d:\n%s", code, text)
	}
	plugintest.Contains(t, text, "at the present load", "Past usage:", "could not check any of the time")
	if strings.Contains(text, "--since 7d judges") {
		t.Errorf("it suggests the flag that it was given:\n%s", text)
	}
}
