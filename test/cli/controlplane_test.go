package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// serveBusyAPIServer serves the metrics of an API server that user "noisy" keeps busy. started returns the process
// start time to report in each scrape.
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
	server.Handle("/dump_requests", requestsInFlightOf("noisy"))
}

func requestsInFlightOf(user string) http.HandlerFunc {
	return fakeapi.Body(fmt.Sprintf(`FlowSchemaName, UserName, Verb, APIPath,      Resource
global-default, %s,    list, /api/v1/pods, pods
exempt,         me,       get,  /debug/api_priority_and_fairness/dump_requests,
`, user))
}

func oneProcess(int64) int64 { return 1000 }

// serveScheduler serves the scheduler's metrics through a port-forward to the pod in schedulerFile.
func serveScheduler(t *testing.T, server *fakeapi.Server) {
	var scrapes atomic.Int64
	scheduler := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `process_cpu_seconds_total %[1]d
process_start_time_seconds 1000
workqueue_adds_total{name="volumes"} %[1]d
`, scrapes.Add(1))
	}))
	server.Handle("/portforward", fakeapi.PortForward(t, schedulerSecurePort, scheduler))
}

func TestTheSchedulerIsReadThroughAPortForward(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding, readFile(t, schedulerFile))
		serveScheduler(t, server)
		r := reportOf(t, live, "control-plane", "scheduler", "--sample=1s")
		if len(r.Gaps) > 0 || len(r.Components) != 1 || len(r.Components[0].Queues) != 1 {
			t.Fatalf("got %+v", r)
		}
		plugintest.Figure(t, "request", r.Components[0].RequestMillicores, 100)
	})
}

func TestAManagedClusterHasOnlyTheAPIServersPage(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	serveBusyAPIServer(server, oneProcess)
	path := tempFile(t, "saved.json", "")
	var r plugintest.Report
	var window time.Duration
	// The run is repeated until a list of clients arrives within the window.
	for _, window = range plugintest.IncreasingTimeouts() {
		r = reportOf(t, live, "control-plane", "--sample="+window.String(), "--save", path)
		if !plugintest.TimedOut.MatchString(fmt.Sprint(r.Gaps)) {
			break
		}
	}
	if len(r.Components) != 1 {
		t.Fatalf("got %+v", r.Components)
	}
	c := r.Components[0]
	if c.UsageMillicores == nil || len(c.APICalls) != 2 || c.APICalls[0].Resource != "pods" {
		t.Errorf("got %+v", c)
	}
	mostPolls := int(window/(200*time.Millisecond)) + 1
	if len(c.Clients) != 1 || c.Clients[0].User != "noisy" || c.Clients[0].Hits > mostPolls {
		t.Errorf("the clients are %+v", c.Clients)
	}
	saved := plugin.Text(t, "control-plane", "-f", path)
	plugintest.Contains(t, saved, "LIST pods noisy", "This is indirect evidence", "as in a managed cluster")
}

func TestScrapesOfTwoServersGiveNoRate(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	serveBusyAPIServer(server, func(scrape int64) int64 { return 1000 * scrape })
	plugintest.Contains(t, live.Text(t, "control-plane", "--sample=1s"), "CPU usage is unknown",
		"different processes")
}

const openShiftPod = `
apiVersion: v1
kind: Pod
metadata: {name: %s, namespace: openshift-kube-scheduler, labels: {app: %s}}
spec:
  nodeName: worker-1
  containers:
    - {name: kube-scheduler, resources: {requests: {cpu: 15m}}}
    - {name: syncer, resources: {requests: {cpu: 5m}}}
status: {phase: Running}`

func TestOpenShiftPodsWithARefusedForward(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding,
			fmt.Sprintf(openShiftPod, "scheduler-1", "openshift-kube-scheduler"),
			fmt.Sprintf(openShiftPod, "guard-1", "guard"))
		server.Handle("/portforward", fakeapi.Status(http.StatusForbidden))
		plugintest.Contains(t, live.Text(t, "control-plane", "scheduler", "--sample=1s"),
			"kube-scheduler ? ? ? 20m",
			"kube-scheduler (15m)",
			"you may not create pods/portforward in openshift-kube-scheduler")
		plugintest.Contains(t, live.Text(t, "pod", "-n", "openshift-kube-scheduler", "scheduler-1"),
			"kubectl cpuwhy control-plane kube-scheduler")
		live.Fails(t, []string{"control-plane", "kubelet"}, "use one of kube-apiserver")
	})
}

func TestK3sHasTheControllersOnTheAPIServersPage(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	var scrapes atomic.Int64
	server.Handle("/metrics$", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `process_cpu_seconds_total 9
apiserver_request_total{verb="PUT",resource="deployments",code="409"} %[1]d
workqueue_retries_total{name="deployment"} %[1]d
`, 1000*scrapes.Add(1))
	})
	plugintest.Contains(t, live.Text(t, "control-plane", "controller-manager", "--sample=1s"),
		"queue deployment is in a hot loop",
		"runs in one process with the controllers")
}

func TestTheBusiestOfSeveralEtcdsIsNamedByItsNode(t *testing.T) {
	t.Parallel()
	var etcds []string
	for node, usage := range map[string]string{"cp-1": "40m", "cp-2": "900m", "cp-3": "45m"} {
		asEtcd := strings.NewReplacer("kube-scheduler", "etcd", "worker-1", node, "cpu: 20m", "cpu: "+usage)
		etcds = append(etcds, asEtcd.Replace(readFile(t, schedulerFile)))
	}
	text := plugin.WithStdin(strings.Join(etcds, "\n---\n")).Text(t, "control-plane", "-f-")
	plugintest.Contains(t, text, "The busiest component is etcd on node cp-2, at 900m")
}
