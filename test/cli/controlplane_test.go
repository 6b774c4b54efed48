package cli

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// serveBusyAPIServer answers for a server that is kept busy by user "noisy". started gives each scrape's process.
func serveBusyAPIServer(server *fakeapi.Server, started func(scrape int64) int64) {
	var scrapes atomic.Int64
	server.Handle("/metrics$", func(w http.ResponseWriter, _ *http.Request) {
		n := scrapes.Add(1)
		_, _ = fmt.Fprintf(w, `process_cpu_seconds_total %[1]d
process_start_time_seconds %[2]d
apiserver_request_total{verb="LIST",resource="pods",code="200"} %[1]d0
apiserver_request_total{verb="GET",resource="leases",code="200"} %[1]d
apiserver_request_total{verb="GET",subresource="/metrics",code="200"} %[1]d00
apiserver_request_total{verb="WATCH",resource="nodes",code="200"} %[1]d00
`, n*n, started(n))
	})
	server.Handle("/dump_requests", fakeapi.Body(`FlowSchemaName, UserName, Verb, APIPath,      Resource
global-default, noisy,    list, /api/v1/pods, pods
exempt,         me,       get,  /debug/api_priority_and_fairness/dump_requests,
`))
}

func TestAManagedClusterHasOnlyTheAPIServersPage(t *testing.T) {
	t.Parallel()
	server, live := newShop(t)
	serveBusyAPIServer(server, func(int64) int64 { return 1000 })
	path := tempFile(t, "saved.json", "")
	r := reportOf(t, live, "control-plane", "--sample=1s", "--save", path)
	if c := r.Components; len(c) != 1 || c[0].UsageMillicores == nil || len(c[0].APICalls) != 2 || c[0].APICalls[0].Resource != "pods" ||
		len(c[0].Clients) != 1 || c[0].Clients[0].User != "noisy" || c[0].Clients[0].Hits > 6 {
		t.Errorf("got %+v", c)
	}
	plugintest.Contains(t, plugin.Text(t, "control-plane", "-f", path), "LIST pods noisy", "circumstantial", "as in a managed cluster")
}

func TestScrapesOfTwoServersGiveNoRate(t *testing.T) {
	t.Parallel()
	server, live := newShop(t)
	serveBusyAPIServer(server, func(scrape int64) int64 { return 1000 * scrape })
	plugintest.Contains(t, live.Text(t, "control-plane", "--sample=1s"), "CPU use is unknown", "different processes")
}

func TestOpenShiftPodsWithARefusedForward(t *testing.T) {
	t.Parallel()
	pod := `{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: openshift-kube-scheduler, labels: {app: %s}}, status: {phase: Running},
		spec: {nodeName: worker-1, containers: [{name: kube-scheduler, resources: {requests: {cpu: 15m}}}, {name: syncer, resources: {requests: {cpu: 5m}}}]}}`
	server, live := newShop(t, fmt.Sprintf(pod, "scheduler-1", "openshift-kube-scheduler"), fmt.Sprintf(pod, "guard-1", "guard"))
	server.Handle("/portforward", fakeapi.Status(http.StatusForbidden))
	text := live.Text(t, "control-plane", "scheduler", "--sample=1s")
	plugintest.Contains(t, text, "kube-scheduler ? ? ? 20m", "kube-scheduler (15m)", "you may not create pods/portforward in openshift-kube-scheduler")
	plugintest.Contains(t, live.Text(t, "pod", "-n", "openshift-kube-scheduler", "scheduler-1"), "kubectl cpuwhy control-plane kube-scheduler")
	live.Fails(t, []string{"control-plane", "kubelet"}, "use one of kube-apiserver")
}

func TestK3sHasTheControllersOnTheAPIServersPage(t *testing.T) {
	t.Parallel()
	server, live := newShop(t)
	var scrapes atomic.Int64
	server.Handle("/metrics$", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `process_cpu_seconds_total 9
apiserver_request_total{verb="PUT",resource="deployments",code="409"} %[1]d
workqueue_retries_total{name="deployment"} %[1]d
`, 1000*scrapes.Add(1))
	})
	plugintest.Contains(t, live.Text(t, "control-plane", "controller-manager", "--sample=1s"), "Queue deployment is in a hot loop", "shares one process with the controllers")
}
