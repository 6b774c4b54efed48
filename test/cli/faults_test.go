package cli

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// This test sets no --request-timeout, so only the plugin's default timeouts end the hanging requests.
func TestADeadKubeletAndMetricsAPIAreGaps(t *testing.T) {
	t.Parallel()
	server, _ := newShop(t, fakeapi.Protobuf)
	server.Handle("/proxy/", fakeapi.Hang)
	server.Handle("metrics.k8s.io", fakeapi.Hang)
	plugintest.Contains(t, plugin.With(server.Env(t)...).Text(t, "pod", "api-7f-a"),
		"the kubelet could not be read: no answer came in time",
		"the metrics API is failing",
		"400m request")
}

func TestTheRequestsOfEachView(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]int{
		"pod api-7f-a":                 16,
		"pod api-7f-a --kubelet=never": 14,
		"pod deploy/api":               18,
		"deploy/api":                   18,
		"deploy/api --wait=false":      15,
		"deploy/api --kubelet=never":   13,
		"api":                          29,
		"pod -A":                       18,
		"hpa api":                      14,
		"hpa api --kubelet=never":      12,
		"hpa -A":                       15,
		"node worker-1":                6,
	} {
		server, live := newShop(t, fakeapi.Protobuf)
		live.Text(t, strings.Fields(args)...)
		requests := server.Requests()
		if len(requests) != want {
			t.Errorf("%s: want %d requests, got %d: %q", args, want, len(requests), requests)
		}
		for _, request := range requests {
			growsWithCluster := slices.Contains([]string{"pods", "nodes"}, path.Base(request.URL.Path))
			listsAll := growsWithCluster && !strings.Contains(request.URL.RawQuery, "Selector=")
			if listsAll && !strings.HasSuffix(args, "-A") || request.URL.Path == "/apis" {
				t.Errorf("%s lists the cluster, or uses discovery: %s", args, request)
			}
		}
	}
}

func TestAWorkloadOnManyNodesDoesNotListThemAll(t *testing.T) {
	t.Parallel()
	const replicaOnItsOwnNode = `
apiVersion: v1
kind: Node
metadata: {name: far-%d, labels: {kubernetes.io/hostname: far-%[1]d}}
status: {capacity: {cpu: "64"}}
---
apiVersion: metrics.k8s.io/v1beta1
kind: NodeMetrics
metadata: {name: far-%[1]d, labels: {kubernetes.io/hostname: far-%[1]d}}
usage: {cpu: "1"}
---
apiVersion: v1
kind: Pod
metadata:
  name: api-7f-%[1]d
  namespace: shop
  labels: {app: api, pod-template-hash: 7f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-7f, uid: rs, controller: true}]
spec: {nodeName: far-%[1]d, containers: [{name: app}]}
status: {phase: Running}`
	var replicas []string
	for i := range 20 {
		replicas = append(replicas, fmt.Sprintf(replicaOnItsOwnNode, i))
	}
	// Node worker-1 lacks the hostname label that the list selects by, so it needs a separate get. If listing is
	// forbidden, every node needs a separate get.
	for _, c := range []struct {
		command   string
		mayList   bool
		wantReads int
	}{{"hpa api", true, 4}, {"pod deploy/api", true, 4}, {"hpa api", false, 24}} {
		server, live := newShop(t, fakeapi.Protobuf, replicas...)
		if !c.mayList {
			server.Handle("/api/v1/nodes$", fakeapi.Status(http.StatusForbidden))
		}
		text := live.Text(t, strings.Fields(c.command)...)
		var reads []string
		for _, request := range server.Requests() {
			isList := path.Base(request.URL.Path) == "nodes" && !request.URL.Query().Has("continue")
			if isList || path.Dir(request.URL.Path) == "/api/v1/nodes" {
				reads = append(reads, request.String())
				if isList && !strings.Contains(request.URL.RawQuery, "Selector=") {
					t.Errorf("%s lists all nodes: %s", c.command, request)
				}
			}
		}
		plugintest.Contains(t, text, "of the node's 4 CPUs")
		if len(reads) != c.wantReads {
			t.Errorf("%+v: got %q", c, reads)
		}
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const evil = `\e]0;title\a\e[2J\u202e\u009b`
	objects := strings.NewReplacer(
		"name: app", `name: "app`+evil+`"`,
		"name: kube-scheduler-worker-1", `name: "kube-scheduler`+evil+`"`,
		"worker-1", `"worker`+evil+`"`,
		"1 Insufficient cpu", `"full`+evil+`"`,
	).Replace(readFile(t, shopFile) + "---\n" + readFile(t, unschedulableFile) + "---\n" + readFile(t, schedulerFile))
	// The input must be valid, because an error message would pass the checks below too.
	plugintest.Contains(t, plugin.WithStdin(objects).Text(t, "pod", "-f", "-"), "api-7f-a")
	for _, args := range []string{
		"pod -f -", "pod api-7f-a -f -", "pod big -f -", "pod api-7f-a -c none -f -",
		"node -f -", "hpa -f -", "control-plane -f -", "explain",
	} {
		for _, format := range []string{"wide", "json", "yaml", "jsonpath={..name}"} {
			result := plugin.WithStdin(objects).Run(t, append(strings.Fields(args), "-o", format)...)
			text := result.Stdout + result.Stderr
			if text == "" || strings.ContainsAny(text, "\x1b\a\u202e\u009b") {
				t.Errorf("%s -o %s: %q", args, format, text)
			}
		}
	}
}
