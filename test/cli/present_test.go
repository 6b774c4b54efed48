package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// changingKubelet serves cAdvisor metrics in which the throttling of api-7f-b changes. earlier is the ratio of
// throttled periods over the pod's long life before the first reading, and now is the ratio from then on.
func changingKubelet(earlier, now float64) http.HandlerFunc {
	return kubeletPage(func(reading int64) string {
		const life = 90_000
		at := shopSampledAt + 10*reading
		since := float64(100 * reading)
		return counters{pod: "api-7f-a", unixTime: at, seconds: 500, periods: life + since}.rows() +
			counters{"api-7f-b", at, 500, life + since, earlier*life + now*since}.rows()
	})
}

// summaryWith serves a kubelet summary in which both pods of shopFile have the given CPU pressure (PSI).
func summaryWith(percent float64) http.HandlerFunc {
	const pod = `{"podRef": {"name": "api-7f-%s", "namespace": "shop", "uid": "u%[1]s"}, "containers": [{"name": "app",
		"cpu": {"time": %q, "psi": {"some": {"total": 7000000, "avg10": %g, "avg60": %[3]g}}}}]}`
	return func(w http.ResponseWriter, r *http.Request) {
		now := time.Now().Format(time.RFC3339)
		pods := fmt.Sprintf(pod, "a", now, percent) + "," + fmt.Sprintf(pod, "b", now, percent)
		fakeapi.Body(`{"node": {"nodeName": "worker-1"}, "pods": [`+pods+`]}`)(w, r)
	}
}

func requestsFor(server *fakeapi.Server, part string) (uris []string) {
	for _, request := range server.Requests() {
		if strings.Contains(request.String(), part) {
			uris = append(uris, request.URL.Path)
		}
	}
	return uris
}

func TestThrottlingThatHasJustBegunNeedsNoFlag(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"pod api-7f-b", "deploy/api", "pod -A"} {
		server, live := newShop(t, fakeapi.Protobuf)
		server.Handle(cadvisorPath, changingKubelet(0.01, 0.3))
		got := live.Run(t, append(strings.Fields(args), "--fail-on=warning")...)
		plugintest.Contains(t, got.Stdout, "30% of the periods in which it ran, over the last 10s")
		if got.Code != 3 {
			t.Errorf("%s: exit %d", args, got.Code)
		}
	}
}

func TestThrottlingThatHasEndedIsConfirmedAsThat(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle(cadvisorPath, changingKubelet(0.6, 0))
	saved := tempFile(t, "saved.json", "")
	r := reportOf(t, live, "pod", "api-7f-b", "--save", saved)
	got := r.Pods[0].Throttling
	if r.Finding("throttled") != nil || got.PercentOfPeriods != 0 || got.SinceStart ||
		got.LifetimePercentOfPeriods < 59 {
		t.Errorf("got %+v and %+v", got, r.Findings)
	}
	plugintest.Contains(t, plugin.Text(t, "pod", "api-7f-b", "-f", saved),
		"Over the last 10s, it was not throttled. Earlier it was throttled, in 59% of the periods")
}

func TestWithoutTheWaitThePresentIsNotChecked(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle(cadvisorPath, changingKubelet(0.01, 0.3))
	r := reportOf(t, live, "pod", "api-7f-b", "--wait=false")
	if !r.Pods[0].Throttling.SinceStart || len(requestsFor(server, cadvisorPath)) != 1 {
		t.Errorf("got %+v after %q", r.Pods[0].Throttling, requestsFor(server, cadvisorPath))
	}
	plugintest.Contains(t, fmt.Sprint(r.Answer, r.Gaps), "Not checked: present throttling", "Leave out --wait=false")
}

func TestAKubeletThatGivesNoSecondReadingIsAGap(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle(cadvisorPath, fakeapi.Body(shopCounters(0)))
	plugintest.Contains(t, live.Text(t, "pod", "api-7f-b"), "no second reading of its counters within 25s")
}

func TestLowPressureSkipsCadvisorAndTheNodesOtherPods(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle(summaryPath, summaryWith(0.2))
	r := reportOf(t, live, "deploy/api")
	got := r.Pods[0]
	if got.Throttling.RuledOutBy != "pressure" || got.Waiting.PercentOfTime != 0.2 || len(r.Gaps) > 0 {
		t.Errorf("got %+v, %+v and %+v", got.Throttling, got.Waiting, r.Gaps)
	}
	skipped := slices.Concat(requestsFor(server, cadvisorPath), requestsFor(server, "spec.nodeName"))
	if len(skipped) > 0 {
		t.Errorf("it read %q", skipped)
	}
}

const noisyNeighbor = `
apiVersion: v1
kind: Pod
metadata: {name: etl, namespace: batch}
spec: {nodeName: worker-1, containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
status: {phase: Running, startTime: "2026-02-01T00:00:00Z"}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: etl, namespace: batch}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
containers: [{name: app, usage: {cpu: 3300m}}]
---
apiVersion: metrics.k8s.io/v1beta1
kind: NodeMetrics
metadata: {name: worker-1}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
usage: {cpu: 3980m}`

// newShopOnFullNode is like newShop, but a pod of another namespace fills the node, so that the shop's pods wait for a
// CPU.
func newShopOnFullNode(t *testing.T) (*fakeapi.Server, plugintest.Program) {
	t.Helper()
	server, live := newShop(t, fakeapi.Protobuf, noisyNeighbor)
	server.Handle(summaryPath, summaryWith(70))
	server.Handle(cadvisorPath, changingKubelet(0, 0))
	return server, live
}

func TestAPodThatWaitsNamesWhoTakesTheCPU(t *testing.T) {
	t.Parallel()
	const names = "goes to pod batch/etl (3300m on a request of 100m)"
	_, live := newShopOnFullNode(t)
	saved := tempFile(t, "saved.json", "")
	for _, args := range []string{"pod api-7f-a", "pod", "hpa api", "deploy/api --save=" + saved} {
		plugintest.Contains(t, live.Text(t, strings.Fields(args)...), "70% of the time", names, "understate")
	}
	plugintest.Contains(t, plugin.Text(t, "deploy/api", "-f", saved), names, "set resources deployment/api")

	noisy := reportOf(t, live, "pod", "etl", "-n", "batch")
	if !slices.Equal(noisy.Alarms(), []string{"noisy-neighbor"}) || noisy.Finding("starved") != nil {
		t.Errorf("got %+v", noisy.Findings)
	}
}

func TestAFullNodeIsReportedToARestrictedUser(t *testing.T) {
	t.Parallel()
	server, live := newShopOnFullNode(t)
	server.Handle("/api/v1/pods$", fakeapi.Status(http.StatusForbidden))
	server.Handle("/proxy/", fakeapi.Status(http.StatusForbidden))
	r := reportOf(t, live, "deploy/api")
	plugintest.Contains(t, fmt.Sprint(r.Answer), "worker-1 is full")
	plugintest.Contains(t, fmt.Sprint(r.Gaps), "who else uses the CPU", "list pods in all namespaces")
}

func TestAPodNamedByItselfIsSetAgainstItsReplicas(t *testing.T) {
	t.Parallel()
	objects := shopWith(t, "cpu: 340m", "cpu: 700m",
		"kind: HorizontalPodAutoscaler\nmetadata: {name: api, namespace: shop",
		"kind: HorizontalPodAutoscaler\nmetadata: {name: api, namespace: other")
	r := reportOf(t, pluginFor(t, fakeapi.New(t, objects)), "pod", "api-7f-b")
	if r.Finding("hot-replica") == nil || len(r.Pods) != 1 || len(r.HPAs) != 0 {
		t.Errorf("got %+v", r)
	}
}

// newShopOnManyNodes starts a server with one pod on each of 30 nodes. Only the last 25 pods have a CPU limit, and a
// pod's usage rises with its number.
func newShopOnManyNodes(t *testing.T, more ...string) (*fakeapi.Server, plugintest.Program) {
	t.Helper()
	const podOnItsOwnNode = `
apiVersion: v1
kind: Pod
metadata: {name: web-%02d, namespace: shop}
spec: {nodeName: far-%02[1]d, containers: [{name: app, resources: {requests: {cpu: 400m}, limits: {%[2]s}}}]}
status: {phase: Running, startTime: "2026-02-01T00:00:00Z"}
---
apiVersion: metrics.k8s.io/v1beta1
kind: PodMetrics
metadata: {name: web-%02[1]d, namespace: shop}
timestamp: "2026-03-01T12:00:00Z"
window: 15s
containers: [{name: app, usage: {cpu: 2%02[1]dm}}]`
	for i := range 30 {
		limit := "cpu: 1"
		if i < 5 {
			limit = ""
		}
		more = append(more, fmt.Sprintf(podOnItsOwnNode, i, limit))
	}
	server := fakeapi.New(t, more...)
	return server, pluginFor(t, server)
}

func TestALongListReadsTheKubeletsOfTheBusiestLimitedPods(t *testing.T) {
	t.Parallel()
	server, live := newShopOnManyNodes(t)
	plugintest.Contains(t, fmt.Sprint(reportOf(t, live, "pod").Gaps), "only 20 of the 30 nodes were read")
	read := requestsFor(server, summaryPath)
	if len(read) != 20 || !strings.Contains(slices.Min(read), "far-10") {
		t.Errorf("it read %q", read)
	}
}

func TestALongListTakesOneQueryForAllItsPods(t *testing.T) {
	t.Parallel()
	server, live := newShopOnManyNodes(t, monitoringServices("prometheus")...)
	var increases []string
	for i := 5; i < 30; i++ {
		increases = append(increases, throttledSeries(fmt.Sprintf("web-%02d", i), 40*float64(5/i))...)
	}
	server.Handle("/proxy/api/v1/query$", queryResult("vector", increases...))
	r := reportOf(t, live, "pod")
	f := r.Finding("throttled")
	if f == nil || f.Object.Name != "web-05" || strings.Contains(fmt.Sprint(r.Gaps), "throttling") {
		t.Errorf("got %+v and %+v", r.Findings, r.Gaps)
	}
	pages, queries := requestsFor(server, cadvisorPath), requestsFor(server, "cfs_periods")
	if len(pages)+len(queries) != 1 {
		t.Errorf("it read %q and %q", pages, queries)
	}
}
