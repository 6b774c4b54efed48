//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// prometheusService leads to the node's own port 9090, where the test runs Prometheus.
const prometheusService = `{apiVersion: v1, kind: Pod, metadata: {name: host, labels: {app: host}}, spec: {hostNetwork: true, containers: [{name: app, image: "lab.test/burn:1"}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: prometheus}, spec: {selector: {app: host}, ports: [{port: 9090}]}}`

func slowStart(t *testing.T) string {
	t.Helper()
	manifest, err := os.ReadFile(labFile("slow-start.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(manifest), ", namespace: shop", "")
}

// This test is not parallel: on a busy node a start-up does not reach its limit.
func TestStartUpSpikesFromPrometheus(t *testing.T) {
	if !onLab {
		t.Skip("runs Prometheus beside the lab")
	}
	prometheus := exec.CommandContext(t.Context(), labFile("prometheus"), t.TempDir())
	prometheus.Stderr = os.Stderr
	if err := prometheus.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = prometheus.Wait() }) // it is killed, which is an error
	monitoring := newNamespace(t, "monitoring", prometheusService)
	eventually(t, settling, func() error {
		return failure(kubectl.Run(t, "get", "--raw", "/api/v1/namespaces/"+monitoring+"/services/prometheus:9090/proxy/-/ready"))
	})

	// One replica each, so that the spikes together stay within the node.
	manifest := strings.Replace(slowStart(t), "maxReplicas: 2", "maxReplicas: 1", 1)
	plain := newNamespace(t, "spike", manifest)
	gated := newNamespace(t, "gated", strings.Replace(manifest, "          args:", "          readinessProbe: {exec: {command: [/bin/true]}, initialDelaySeconds: 55}\n          args:", 1))
	says := func(part string) func(report) bool {
		return func(r report) bool {
			return r.Finding("startup-spike") != nil && strings.Contains(r.Finding("startup-spike").Summary, part)
		}
	}
	await(t, "pod deploy/slow-start -n "+plain, says("is likely starting up"))
	await(t, "pod deploy/slow-start -n "+plain, says("CPU-seconds more than that explains"))
	kubectl.Text(t, "-n", plain, "rollout", "restart", "deploy/slow-start")

	grant(t, "historian", gated, "cpuwhy")
	grant(t, "historian", gated, "cpuwhy-prometheus")
	await(t, "pod deploy/slow-start --since=1h --as=historian -n "+gated, says("The HPA set the spike aside"))
	args := "pod deploy/slow-start --since=1h --prometheus=http://127.0.0.1:9090 -n " + plain
	r := await(t, args, func(r report) bool {
		return len(r.Timelines) == 1 && len(r.Timelines[0].Spikes) == 2 && r.Timelines[0].Spikes[0].Gone && between(r.Pods[0].UsageMillicores, 1, 20) &&
			r.Timelines[0].SteadyMillicores != nil && r.Pods[0].Throttling != nil && says("rollout of revision 2")(r) && says("The HPA counted it")(r)
	})
	timeline := r.Timelines[0]
	if !between(&timeline.PeakMillicores, 213, 287) || !between(timeline.SteadyMillicores, 1, 19) || len(timeline.Stretches) == 0 || !timeline.Stretches[0].InStartup {
		t.Errorf("got %+v", timeline)
	}
	t.Log("\n" + plugin.Text(t, strings.Fields(args)...))
}

func TestASampleHasItsOwnWindow(t *testing.T) {
	t.Parallel()
	needScenarios(t)
	await(t, "pod -n shop deploy/bursty --sample=20s", func(r report) bool {
		if len(r.Pods) == 0 || len(r.Gaps) > 0 {
			return false
		}
		pod := r.Pods[0]
		return pod.Throttling.PercentOfPeriods > 30 && between(&pod.Throttling.WindowSeconds, 9, 70) && between(pod.UsageMillicores, 30, 55)
	})
	awaitText(t, "pod -n shop deploy/bursty --sample=1s", "of periods over")
}
