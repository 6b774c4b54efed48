package cli

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const richFile = "testdata/rich.yaml"

// The plugin skips some fields when it decodes a protobuf list. --save writes everything that the plugin took from a
// pod, so a field that was skipped by mistake shows in the saved file.
func TestEverySourceGivesTheSameFactsOfRichPods(t *testing.T) {
	t.Parallel()
	want := savedFacts(t, plugin, "pod", "-A", "-f", shopFile, "-f", richFile)
	// The expected values are checked first, because the sources would also agree if they all lost the same field.
	plugintest.Contains(t, strings.Join(want, " "),
		`"uid": "rich-uid"`, `"uid": "static-hash"`, `"static": true`, `"name": "rich-5d"`, `"deleting": true`,
		`"podLevel"`, `"overhead"`, `"role": "init"`, `"role": "sidecar"`, `"memoryRequestBytes"`,
		`"requestDefaulted": true`, `"limitDefaulted": true`, `"allocatedMillicores": 250`, `"inForce"`,
		`"id": "app-id"`, `"restarts": 9`, `"waiting": "CrashLoopBackOff"`, `"startedAt": "2026-02-01T00:00:03Z"`,
		`"ready"`, `"reason": "Deferred"`, `"reason": "Infeasible"`, `"unschedulable"`,
		`"key": "gpu"`, "pool=general,zone notin (b)", "metadata.name=worker-1", "12345678", `"tolerance": 0.2`)
	if strings.Contains(strings.Join(want, " "), "skipped") {
		t.Error("a field that is skipped in protobuf was read from a file")
	}
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, readFile(t, richFile))
		if diff := cmp.Diff(want, savedFacts(t, live, "pod", "-A", "--kubelet=never")); diff != "" {
			t.Errorf("-file +server:\n%s", diff)
		}
	})
}

// savedFacts runs a command with --save, and returns the lines of the saved pods, workloads, HPAs and HPA controller
// settings. It leaves out the fields that describe where the data came from.
func savedFacts(t *testing.T, p plugintest.Program, args ...string) []string {
	t.Helper()
	path := tempFile(t, "saved.json", "")
	p.Text(t, append(args, "--save", path)...)
	var facts struct{ Pods, Workloads, HPAs, HPAController json.RawMessage }
	if err := json.Unmarshal([]byte(readFile(t, path)), &facts); err != nil {
		t.Fatal(err)
	}
	text, err := json.MarshalIndent(facts, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(text), "\n")
}

// A pod that is fetched by name is decoded in full, while a pod in a list is decoded only in part.
func TestEverySourceGivesTheSameReportOfARichPod(t *testing.T) {
	t.Parallel()
	pods := func(t *testing.T, p plugintest.Program, args ...string) string {
		args = append([]string{"pod", "--kubelet=never"}, args...)
		return string(plugintest.JSON[struct{ Pods json.RawMessage }](t, p, args...).Pods)
	}
	want := pods(t, plugin, "rich-5d-a", "-f", shopFile, "-f", richFile)
	plugintest.Contains(t, want, `"requestInForceMillicores"`, `"role": "sidecar"`)
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, readFile(t, richFile))
		for _, selection := range []string{"rich-5d-a", "--selector=pod-template-hash=5d"} {
			if diff := cmp.Diff(want, pods(t, live, selection)); diff != "" {
				t.Errorf("%s (-file +server):\n%s", selection, diff)
			}
		}
	})
}

const secondHPA = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: other, namespace: shop}
spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: other}}`

func TestProtobufIsAskedForAndServed(t *testing.T) {
	t.Parallel()
	want := map[fakeapi.Encoding][]string{fakeapi.JSON: {}, fakeapi.Protobuf: {
		"DeploymentList", "EventList", "HorizontalPodAutoscalerList", "LimitRangeList", "Node", "NodeList",
		"NodeMetricsList", "Pod", "PodList", "PodMetricsList", "ReplicaSetList", "ResourceQuotaList", "ServiceList",
	}}
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShopInRollout(t, encoding, secondHPA) // With two HPAs, the plugin lists the Deployments.
		served := recordProtobufKinds(server)
		live.Text(t, "pod", "api-9c-n", "--since=1h")
		live.Text(t, "node")
		if diff := cmp.Diff(want[encoding], served()); diff != "" {
			t.Errorf("the kinds in protobuf (-want +got):\n%s", diff)
		}
	})
}

// recordProtobufKinds records which kinds the server sends in protobuf, and returns a function that lists them. It
// inspects the response bodies and not the headers.
func recordProtobufKinds(server *fakeapi.Server) (served func() []string) {
	var mu sync.Mutex
	kinds := sets.New[string]()
	server.Intercept(func(w http.ResponseWriter, r *http.Request, answer http.HandlerFunc) {
		sent := httptest.NewRecorder()
		answer(sent, r)
		var envelope runtime.Unknown
		payload, isProtobuf := bytes.CutPrefix(sent.Body.Bytes(), []byte("k8s\x00"))
		if isProtobuf && envelope.Unmarshal(payload) == nil {
			mu.Lock()
			kinds.Insert(envelope.Kind)
			mu.Unlock()
		}
		maps.Copy(w.Header(), sent.Header())
		w.WriteHeader(sent.Code)
		_, _ = sent.Body.WriteTo(w)
	})
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return sets.List(kinds)
	}
}
