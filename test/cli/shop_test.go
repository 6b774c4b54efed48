package cli

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const (
	shopFile          = "testdata/shop.yaml"
	unschedulableFile = "testdata/unschedulable.yaml"
	schedulerFile     = "testdata/scheduler.yaml"

	cadvisorPath = "/proxy/metrics/cadvisor"
	summaryPath  = "/proxy/stats/summary"
	// shopSampledAt is the Unix time of the samples in shopFile.
	shopSampledAt = 1772366400
)

// inBothEncodings runs a test once with protobuf and once with JSON. Use it for tests of what the plugin reads from a
// server, because the plugin has separate code to decode each encoding.
func inBothEncodings(t *testing.T, test func(*testing.T, fakeapi.Encoding)) {
	t.Helper()
	for _, encoding := range []fakeapi.Encoding{fakeapi.Protobuf, fakeapi.JSON} {
		t.Run(encoding.String(), func(t *testing.T) {
			t.Parallel()
			test(t, encoding)
		})
	}
}

// pluginFor returns the plugin, configured to use the server as its cluster.
func pluginFor(t *testing.T, server *fakeapi.Server) plugintest.Program {
	t.Helper()
	return plugin.With(server.Env(t)...).WithLongTimeout()
}

// newShop starts a server with the objects of shopFile and any additional objects, and returns it with a plugin that
// uses it. The kubelet reports that api-7f-b is throttled in 40% of periods.
func newShop(t *testing.T, encoding fakeapi.Encoding, more ...string) (*fakeapi.Server, plugintest.Program) {
	t.Helper()
	server := fakeapi.Config{Encoding: encoding}.Start(t, append([]string{readFile(t, shopFile)}, more...)...)
	server.Handle(cadvisorPath, shopKubelet(""))
	return server, pluginFor(t, server)
}

// newShopInRollout is like newShop, but adds pod api-9c-n, which started a minute ago. The plugin treats a pod as
// starting up for five minutes, which is longer than a run may last.
func newShopInRollout(t *testing.T, encoding fakeapi.Encoding, more ...string) (*fakeapi.Server, plugintest.Program) {
	t.Helper()
	now := time.Now()
	times := strings.NewReplacer("NOW", now.Format(time.RFC3339), "STARTED", now.Add(-time.Minute).Format(time.RFC3339))
	server, live := newShop(t, encoding, append(more, times.Replace(readFile(t, "testdata/rollout.yaml")))...)
	starting := counters{pod: "api-9c-n", unixTime: now.Unix(), seconds: 54, periods: 600}
	server.Handle(cadvisorPath, shopKubelet(starting.rows()))
	return server, live
}

// kubeletPage returns a handler that serves page(n) for the nth request, counting from 0. Callers treat each request as
// a new reading, ten seconds after the previous reading.
func kubeletPage(page func(reading int64) string) http.HandlerFunc {
	var requests atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) { fakeapi.Body(page(requests.Add(1)-1))(w, r) }
}

// shopKubelet serves the cAdvisor counters of the pods in shopFile, followed by the fixed rows in more.
func shopKubelet(more string) http.HandlerFunc {
	return kubeletPage(func(reading int64) string { return shopCounters(reading) + more })
}

func shopCounters(reading int64) string {
	at := shopSampledAt + 10*reading
	periods := float64(1000 + 100*reading)
	return counters{pod: "api-7f-a", unixTime: at, seconds: 500, periods: periods}.rows() +
		counters{pod: "api-7f-b", unixTime: at, seconds: 500, periods: periods, throttled: 0.4 * periods}.rows()
}

// counters is one cAdvisor reading of a pod's container named app. The pod's UID and the container's ID are derived
// from the last letter of the pod's name.
type counters struct {
	pod                         string
	unixTime                    int64
	seconds, periods, throttled float64
}

func (c counters) rows() string {
	const format = `{container="app",id="/kubepods/podu%s/c%[1]s",image="app",name="c%[1]s",namespace="shop",pod=%q}`
	labels := fmt.Sprintf(format, c.pod[len(c.pod)-1:], c.pod)
	var rows strings.Builder
	counter := func(name string, value float64) {
		fmt.Fprintf(&rows, "container_cpu_%s_total%s %g %d\n", name, labels, value, c.unixTime*1000)
	}
	counter("usage_seconds", c.seconds)
	counter("cfs_periods", c.periods)
	counter("cfs_throttled_periods", c.throttled)
	fmt.Fprintf(&rows, "container_spec_cpu_quota%[1]s 100000\ncontainer_spec_cpu_period%[1]s 100000\n", labels)
	return rows.String()
}

// shopWith returns the contents of shopFile, with each old string replaced by the new string that follows it.
func shopWith(t *testing.T, oldNew ...string) string {
	t.Helper()
	return strings.NewReplacer(oldNew...).Replace(readFile(t, shopFile))
}

// shopManifests returns the Deployment and the HPA of shopFile.
func shopManifests(t *testing.T) (deployment, hpa string) {
	t.Helper()
	documents := strings.Split(readFile(t, shopFile), "---\n")
	return documents[2], documents[3]
}

func reportOf(t *testing.T, p plugintest.Program, args ...string) plugintest.Report {
	t.Helper()
	return plugintest.JSON[plugintest.Report](t, p, args...)
}

func podNames(r plugintest.Report) (names []string) {
	for _, pod := range r.Pods {
		names = append(names, pod.Name)
	}
	return names
}
