package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/faults"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const fillers = `
{apiVersion: v1, kind: Pod, metadata: {name: big, namespace: shop}, spec: {containers: [{name: app, resources: {requests: {cpu: 3500m}}}]},
 status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: 1 Insufficient cpu}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: kube-scheduler-worker-1, namespace: kube-system, labels: {component: kube-scheduler}},
 spec: {nodeName: worker-1, containers: [{name: kube-scheduler, resources: {requests: {cpu: 100m}}}]}, status: {phase: Pending}}
---
{apiVersion: v1, kind: Service, metadata: {name: prometheus, namespace: monitoring}, spec: {ports: [{port: 9090}]}}`

func TestEachFaultAtEachEndpoint(t *testing.T) {
	server, _ := newShop(t, fillers)
	server.Handle("/proxy/api/v1/query", fakePrometheus)
	serveBusyAPIServer(server, func(int64) int64 { return 1 })
	matrix := faults.Matrix{Plugin: plugin, Server: server, Stable: regexp.MustCompile(
		`^//(pods|nodes)/.*(usage|equest|equested|limit|capacity|free|short)Millicores$|percentOfPeriods$|^//hpas.*(/utilization|Replicas)$|^//components.*requestMillicores$|peakMillicores$`)}
	cases := 0
	for _, args := range []string{"pod api-7f-b", "pod deploy/api --since=1h --kubelet=never", "pod", "hpa api --what-if=load=2", "node worker-1", "node", "control-plane --sample=1s"} {
		cases += matrix.Try(t, args+" -n shop")
	}
	t.Logf("%d cases", cases)
}

// No timeout is given here, so only the plugin's own patience ends these.
func TestADeadKubeletAndMetricsAPIAreGaps(t *testing.T) {
	t.Parallel()
	server, live := newShop(t)
	server.Handle("/proxy/", fakeapi.Hang)
	server.Handle("metrics.k8s.io", fakeapi.Hang)
	plugintest.Contains(t, live.Text(t, "pod", "api-7f-a"), "the kubelet could not be read: no answer came in time", "the metrics API is failing", "request 400m")
}

func TestTheRequestsOfEachView(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]int{"pod api-7f-a": 13, "pod api-7f-a --kubelet=never": 12, "pod deploy/api": 12, "pod -A": 11, "hpa api": 8, "hpa -A": 8, "node worker-1": 6} {
		server, live := newShop(t)
		live.Text(t, strings.Fields(args)...)
		requests := server.Requests()
		if len(requests) != want {
			t.Errorf("%s: want %d requests, got %d:\n%s", args, want, len(requests), strings.Join(requests, "\n"))
		}
		for _, request := range requests {
			narrowed := strings.Contains(request, "Selector=") || !strings.Contains(request, "/pods?") && !strings.Contains(request, "/nodes?")
			if !narrowed && !strings.HasSuffix(args, "-A") || request == "GET /apis" {
				t.Errorf("%s lists the cluster, or uses discovery: %s", args, request)
			}
		}
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const evil = `\e]0;title\a\e[2J\u202e\u009b`
	objects := strings.NewReplacer("name: app", `name: "app`+evil+`"`, "worker-1", `"worker`+evil+`"`, "1 Insufficient cpu", `"full`+evil+`"`).Replace(readFile(t, shopFile) + "---" + fillers)
	for _, args := range []string{"pod -f -", "pod api-7f-a -f -", "pod big -f -", "pod api-7f-a -c none -f -", "node -f -", "hpa -f -", "control-plane -f -", "explain"} {
		for _, format := range []string{"wide", "json", "yaml", "jsonpath={..name}"} {
			result := plugin.Reading(objects).Run(t, append(strings.Fields(args), "-o", format)...)
			if text := result.Stdout + result.Stderr; text == "" || strings.ContainsAny(text, "\x1b\a\u202e\u009b") {
				t.Errorf("%s -o %s: %q", args, format, text)
			}
		}
	}
}
