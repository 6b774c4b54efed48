package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func service(namespace, name, labels, ports string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s, labels: {%s}}, "+
		"spec: {selector: {app: store}, ports: [%s]}}", namespace, name, labels, ports)
}

func TestEachMonitoringStackIsFoundWithoutAFlag(t *testing.T) {
	t.Parallel()
	others := []string{
		service("m", "prometheus-node-exporter", "", "{port: 9100}"),
		service("m", "kps-kube-prometheus-stack-operator", "", "{port: 443}"),
		service("m", "prometheus-prometheus-pushgateway", "", "{name: http, port: 9091}"),
		service("m", "vminsert-main", "", "{name: http, port: 8480}"),
		service("shop", "frontend", "", "{name: http, port: 80}, {name: metrics, port: 9090}"),
	}
	for _, stack := range []struct{ name, labels, ports, want string }{
		{"prometheus-k8s", "", "{name: reloader-web, port: 8080}, {name: web, port: 9090}", ":9090"},
		{"kps-kube-prometheus-stack-prometheus", "", "{name: http-web, port: 9090}", ":9090"},
		{"renamed", "app: kube-prometheus-stack-prometheus", "{name: http-web, port: 9090}", ":9090"},
		{"prometheus-operated", "", "{name: web, port: 9090}", ":9090"},
		{"rancher-monitoring-prometheus", "", "{name: http-web, port: 9090}", ":9090"},
		{"main-prometheus-server", "", "{name: http, port: 80}", ":80"},
		{"vmsingle-main", "", "{name: http, port: 8428}", ":8428"},
		{"vmselect-main", "", "{name: http, port: 8481}", ":8481/select/0/prometheus"},
		{"query", "app.kubernetes.io/name: thanos-query", "{name: grpc, port: 10901}, {port: 10902}", ":10902"},
		{"mimir-query-frontend", "", "{name: http-metrics, port: 8080}, {port: 9095}", ":8080/prometheus"},
		{"frontend", "", "{name: web, port: 9090}", ":9090"},
	} {
		services := append([]string{service("m", stack.name, stack.labels, stack.ports)}, others...)
		server, live := newShop(t, fakeapi.Protobuf, services...)
		port, prefix, _ := strings.Cut(stack.want, "/")
		proxy := path.Join("/m/services", stack.name+port, "proxy", prefix)
		server.Handle(proxy+"/api/v1/query", fakePrometheus)
		plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--since=1h"),
			"peaked at 900m", "Read from Prometheus at m/"+stack.name+stack.want+".")
		for _, r := range server.Requests() {
			if strings.Contains(r.URL.Path, "/services/") && !strings.Contains(r.URL.Path, proxy) {
				t.Errorf("beside %s, it asked %s", stack.name, r.URL.Path)
			}
		}
	}
}

func TestOfSeveralStoresTheOneWithTheWorkloadIsUsed(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf, monitoringServices("a-prometheus", "b-prometheus", "thanos-query")...)
	server.Handle("a-prometheus:9090/proxy/", queryResult("matrix"))
	server.Handle("b-prometheus:9090/proxy/", fakeapi.Status(http.StatusServiceUnavailable))
	server.Handle("thanos-query:9090/proxy/", fakePrometheus)
	plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--since=1h"),
		"peaked at 900m", "Read from Prometheus at monitoring/thanos-query:9090.")
}

const storePods = `
apiVersion: v1
kind: Pod
metadata: {name: store-0, namespace: m, labels: {app: store}}
spec: {containers: [{name: store, ports: [{name: web, containerPort: 9091}]}]}
---
apiVersion: v1
kind: Pod
metadata: {name: store-1, namespace: m, labels: {app: store}}
spec: {containers: [{name: store, ports: [{name: web, containerPort: 9091}]}]}
status: {conditions: [{type: Ready, status: "True"}]}`

func TestAPortForwardStandsInForTheProxy(t *testing.T) {
	t.Parallel()
	for name, proxy := range map[string]http.HandlerFunc{
		"denied": fakeapi.Status(http.StatusForbidden), "unreachable": fakeapi.Status(http.StatusServiceUnavailable),
		"hanging": fakeapi.Hang,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := fakeapi.Config{TLS: true, Token: clusterToken}.Start(t,
				readFile(t, shopFile), storePods, service("m", "prometheus", "", "{port: 80, targetPort: web}"))
			var credentials atomic.Int64
			store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				credentials.Add(int64(len(r.Header.Values("Authorization"))))
				fakePrometheus(w, r)
			}))
			server.Handle("/services/prometheus:80/proxy/", proxy)
			server.Handle("/store-1/portforward", fakeapi.PortForward(t, "9091", store))
			var text string
			for _, wait := range plugintest.IncreasingTimeouts() {
				text = plugin.With(server.Env(t)...).
					Text(t, "pod", "deploy/api", "--since=1h", "--request-timeout="+wait.String())
				if !plugintest.TimedOut.MatchString(text) {
					break
				}
			}
			plugintest.Contains(t, text, "peaked at 900m", "Read from Prometheus at m/prometheus:80 (by port-forward).")
			if credentials.Load() > 0 {
				t.Error("the store got credentials")
			}
		})
	}
}

func TestTheGapNamesBothTheProxyAndThePortForward(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf, storePods, service("m", "prometheus", "", "{port: 9091}"))
	server.Handle("/services/prometheus:9091/proxy/", fakeapi.Status(http.StatusForbidden))
	server.Handle("/portforward", fakeapi.Status(http.StatusForbidden))
	plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--since=1h"),
		"you may not get services/proxy", "you may not create pods/portforward")
}

func TestPrometheusGivesThrottlingWhereTheKubeletIsDenied(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf, monitoringServices("prometheus")...)
	server.Handle("/proxy/api/v1/query", fakePrometheus)
	live.Text(t, "pod", "api-7f-a")
	if strings.Contains(fmt.Sprint(server.Requests()), "services") {
		t.Error("it looked for Prometheus, although the kubelet answers")
	}
	server.Handle(cadvisorPath, fakeapi.Status(http.StatusForbidden))
	plugintest.Contains(t, live.Text(t, "pod", "api-7f-a"),
		"throttled in 70% of the periods in which it ran, over the last 5 min",
		"Read from Prometheus at monitoring/prometheus:9090")
	if r := reportOf(t, live, "pod", "api-7f-a"); len(r.Gaps) > 0 {
		t.Errorf("got %+v", r.Gaps)
	}
	plugintest.Contains(t, live.Text(t, "pod", "api-7f-b"),
		"you may not get nodes/proxy, and Prometheus at monitoring/prometheus:9090 has no")
}

func TestOpenShiftGetsItsFlagsAndNoToken(t *testing.T) {
	t.Parallel()
	const route = "/namespaces/openshift-monitoring/routes/thanos-querier"
	server, live := newShop(t, fakeapi.Protobuf,
		service("openshift-monitoring", "thanos-querier", "", "{name: web, port: 9091}"),
		service("openshift-monitoring", "prometheus-k8s", "", "{name: web, port: 9091}"))
	server.Handle("/apis/route.openshift.io/v1$", fakeapi.Body(`{"kind": "APIResourceList"}`))
	server.Handle(route, fakeapi.Body(`{"kind": "Route", "spec": {"host": "querier.apps.test"}}`))
	const flags = "--prometheus=https://querier.apps.test --prometheus-token-file=<(oc whoami -t)"
	plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--since=1h"), flags, "cluster-monitoring-view")
	server.Handle(cadvisorPath, fakeapi.Status(http.StatusForbidden))
	plugintest.Contains(t, live.Text(t, "pod", "deploy/api"), "you may not get nodes/proxy", flags)
	if strings.Contains(fmt.Sprint(server.Requests()), "/services/") {
		t.Error("it asked a service that wants a token")
	}

	server.Handle("/api/v1/services", fakeapi.Status(http.StatusForbidden))
	for _, answer := range []http.HandlerFunc{
		fakeapi.Status(http.StatusForbidden), fakeapi.Body(`{"kind": "Route", "spec": {"host": "a;reboot"}}`),
	} {
		server.Handle(route, answer)
		plugintest.Contains(t, live.Text(t, "pod", "deploy/api", "--since=1h"), "--prometheus=https://$(oc get route")
	}
}
