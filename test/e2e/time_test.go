//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// prometheusService is a Service that points to port 9090 on the node itself, where the test runs Prometheus.
const prometheusService = `
apiVersion: v1
kind: Pod
metadata: {name: host, labels: {app: host}}
spec: {hostNetwork: true, containers: [{name: app, image: "lab.test/burn:1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: prometheus}
spec: {selector: {app: host}, ports: [{port: 9090}]}`

// endlessStartup is a Deployment that runs at its limit until it gets SIGUSR1, so that a slow test cannot miss the
// start-up spike.
const endlessStartup = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: lab.test/burn:1
          args: [--millicores=5, --period=100ms, --startup=1h]
          resources: {requests: {cpu: 60m}, limits: {cpu: 150m}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: app}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
  maxReplicas: 1`

func startPrometheus(t *testing.T) (namespace string) {
	t.Helper()
	if !onLab {
		t.Skip("runs Prometheus beside the lab")
	}
	prometheus := exec.CommandContext(t.Context(), filepath.Join(plugintest.Root(), "test/lab/prometheus"), t.TempDir())
	prometheus.Stderr = os.Stderr
	if err := prometheus.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = prometheus.Wait() }) // Wait returns an error, because the process is killed.
	return newNamespace(t, "monitoring", prometheusService)
}

func spikeSummaryContains(r report, part string) bool {
	return strings.Contains(r.Finding("startup-spike").Summary, part)
}

// waitForRecordedSpike waits until Prometheus has recorded the workload's only pod near its limit, and returns the
// pod's name.
func waitForRecordedSpike(t *testing.T, args string) string {
	t.Helper()
	return waitForReport(t, args, func(r report) bool {
		isPresentPods := func(s plugintest.Interval) bool { return s.Pod == r.Pods[0].Name }
		return len(r.Pods) == 1 && slices.ContainsFunc(r.Timelines[0].Stretches, isPresentPods)
	}).Pods[0].Name
}

func TestStartUpSpikesFromTheKubeletAndPrometheus(t *testing.T) {
	t.Parallel()
	monitoring := startPrometheus(t)
	namespace := newNamespace(t, "spike", endlessStartup)
	grant(t, namespace, "cpuwhy")
	grant(t, namespace, "cpuwhy-prometheus-forward")
	present := "pod deploy/app -n " + namespace
	pastByURL := present + " --since=1h --prometheus=http://127.0.0.1:9090"
	pastByService := present + " --since=1h --as=" + userOf(namespace)
	waitForRecordedSpike(t, pastByURL)
	waitForText(t, pastByService+" --prometheus="+monitoring+"/prometheus:9090", "(by port-forward)")
	grant(t, namespace, "cpuwhy-prometheus")
	kubectl.Text(t, "-n", namespace, "rollout", "restart", "deploy/app")
	retryKubectl(t, "-n", namespace, "rollout", "status", "deploy/app", "--timeout=1m")
	pod := waitForRecordedSpike(t, pastByURL)
	waitForReport(t, present, func(r report) bool { return spikeSummaryContains(r, "is likely starting up") })
	// The test waits for 400 throttled periods. They amount to six CPU-seconds, which still show in the counters
	// minutes after the spike.
	waitForReport(t, present+" --wait=false", func(r report) bool {
		throttling := r.Pods[0].Throttling
		return throttling.Periods*throttling.PercentOfPeriods/100 >= 400
	})

	retryKubectl(t, "-n", namespace, "exec", pod, "--", "sh", "-c", "kill -USR1 1")
	waitForReport(t, present, func(r report) bool {
		return spikeSummaryContains(r, "CPU-seconds more than that rate explains")
	})
	waitForReport(t, pastByService, func(r report) bool {
		timeline := r.Timelines[0]
		// Two jobs scrape the kubelet. If the plugin added their series up, the peak would be twice the limit.
		countedOnce := between(&timeline.PeakMillicores, 120, 240)
		return countedOnce &&
			between(timeline.SteadyMillicores, 1, 20) &&
			len(timeline.Spikes) == 2 &&
			timeline.Spikes[0].Gone &&
			timeline.Stretches[0].InStartup &&
			r.Pods[0].Throttling != nil &&
			spikeSummaryContains(r, "rollout of revision 2") &&
			spikeSummaryContains(r, "The HPA counted it")
	})
	// This user may not read the kubelet, so the plugin falls back on Prometheus.
	waitForText(t, present+" --as="+userOf(namespace), "Read from Prometheus at "+monitoring)
}

func TestASampleHasItsOwnWindow(t *testing.T) {
	t.Parallel()
	args := "pod deploy/bursty -n " + newNamespace(t, "sample", scenario(t, "bursty"))
	waitForReport(t, args, func(r report) bool { return r.Pods[0].Throttling != nil })
	// The kubelet refreshes its counters less often than once a second, so the plugin has to wait beyond the window.
	waitForText(t, args+" --sample=1s", "of periods over")
	waitForReport(t, args+" --sample=20s", func(r report) bool {
		pod := r.Pods[0]
		return len(r.Gaps) == 0 &&
			pod.Throttling.PercentOfPeriods > 30 &&
			between(&pod.Throttling.WindowSeconds, 9, 70) &&
			between(pod.UsageMillicores, 30, 55)
	})
}
