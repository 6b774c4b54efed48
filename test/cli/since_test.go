package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestSinceFindsPrometheusAndSavesItsSeries(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		services := monitoringServices("prometheus-k8s", "prometheus-operated", "prometheus-node-exporter")
		server, live := newShop(t, encoding, services...)
		server.Handle("/namespaces/monitoring/services/prometheus-k8s:9090/proxy/api/v1/query", fakePrometheus)
		path := tempFile(t, "saved.json", "")
		text := live.Text(t, "pod", "deploy/api", "--since=1h", "--save", path)
		plugintest.Contains(t, text,
			"peaked at 900m", "median was 100m", "alert 800m",
			"A pod passed 80% of its limit once, as it started", "x2k4p (gone)", "about 48 CPU-seconds")
		if saved := plugin.Text(t, "pod", "deploy/api", "-f", path); !strings.HasSuffix(saved, text) {
			t.Errorf("-f draws:\n%s", saved)
		}
		text = live.Text(t, "hpa", "api", "--since=1h", "--alert-percent=95")
		plugintest.Contains(t, text, "HPA api stayed at 2 replicas", "Replicas are counted from the pods' series",
			"Today's request, limit, target and maximum are assumed",
			"Read from Prometheus at monitoring/prometheus-k8s:9090")
		text = live.Text(t, "pod", "deploy/api", "--since=1h", "--alert-percent=95")
		plugintest.Contains(t, text, "No pod passed 95% of its limit")
	})
}

func TestQueriesToAPrometheusURL(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	prometheus := fakeapi.New(t)
	prometheus.Handle("/prefix/api/v1/query", fakePrometheus)
	text := live.Text(t, "pod", "deploy/api", "--since=30d", "--prometheus", prometheus.URL+"/prefix",
		"--prometheus-header", "X-Scope-OrgID: shop", "--prometheus-match", `cluster=a"b`)
	plugintest.Contains(t, text, "throttled in 70% of the periods in which it ran, over the last 5 min")
	for _, r := range prometheus.Requests() {
		query := r.URL.Query()
		plugintest.Contains(t, query.Get("query"), `cluster="a\"b"`)
		if r.Method != http.MethodGet || r.Header.Get("X-Scope-OrgID") != "shop" {
			t.Errorf("got %s with %v", r, r.Header)
		}
		if strings.Contains(query.Get("query"), "timestamp(") && query.Get("step") != "300" {
			t.Errorf("the step is %s", query.Get("step"))
		}
	}
	if strings.Contains(fmt.Sprint(server.Requests()), "cadvisor") {
		t.Error("the kubelet was read")
	}
}

func TestMissingHistoryGivesAMessageAndNoChart(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf, monitoringServices("prometheus-node-exporter")...)
	plugintest.Contains(t, live.Text(t, "pod", "--since=1h"), "no Prometheus was found", "Pass --prometheus URL")
	inCluster := func(name string) string { return fmt.Sprintf(`{"metric": {"cluster": %q}, "values": []}`, name) }
	for want, handler := range map[string]http.HandlerFunc{
		"has no container_cpu_usage_seconds_total": queryResult("matrix"),
		"401 Unauthorized":                         fakeapi.Status(http.StatusUnauthorized),
		"302 Found":                                http.RedirectHandler("/login", http.StatusFound).ServeHTTP,
		"not from a Prometheus API":                fakeapi.Body("<html>"),
		"400 Bad Request: unknown function":        httpError(400, `{"status": "error", "error": "unknown function"}`),
		"401 Unauthorized: no org id":              httpError(401, "no org id"),
		"502 Bad Gateway. Check":                   httpError(502, "<html>secret</html>"),
		"in several clusters, such as a and b":     queryResult("matrix", inCluster("a"), inCluster("b")),
	} {
		prometheus := fakeapi.New(t)
		prometheus.Handle("/", handler)
		text := live.Text(t, "pod", "--since=1h", "--prometheus", withPassword(prometheus.URL, "secret"))
		plugintest.Contains(t, text, want, "2 pods use 320m each")
		if strings.Contains(text, "peaked") || strings.Contains(text, "secret") {
			t.Errorf("got:\n%s", text)
		}
	}
}

func TestAPartialAnswerSaysSo(t *testing.T) {
	t.Parallel()
	for field, want := range map[string]string{
		`"warnings": ["store down"]`: "store down", `"isPartial":true`: "some of its storage nodes did not answer",
	} {
		server, live := newShop(t, fakeapi.Protobuf)
		server.Handle("/proxy/api/v1/query", func(w http.ResponseWriter, r *http.Request) {
			whole := httptest.NewRecorder()
			fakePrometheus(whole, r)
			fakeapi.Body(strings.Replace(whole.Body.String(), "{", "{"+field+",", 1))(w, r)
		})
		text := live.Text(t, "pod", "--since=1h", "--prometheus=monitoring/thanos:9090")
		plugintest.Contains(t, text, "peaked at 900m", "the response is partial: "+want)
		text = live.Text(t, "pod", "--prometheus=monitoring/thanos:9090")
		plugintest.Contains(t, text, "throttled in 70%", "Part of the recent throttling", "partial: "+want)
	}
}

func TestTimeFlagMistakes(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--since=yesterday":           "like 24h",
		"--sample=1ms":                "try 30s",
		"-w --demo":                   "needs a cluster",
		"-w --since=1h":               "use one of",
		"--prometheus=localhost:9090": "http or https URL",
		"--prometheus-match=prod":     "like cluster=prod",
		"--alert-percent=0 --tune":    "like 80",

		"--prometheus=a/b:1 --prometheus-config=login.yaml":      "does not pass credentials on",
		"--prometheus=a/b:1 --prometheus-header=authorization:x": "does not pass credentials on",
	} {
		plugin.Fails(t, strings.Fields("pod "+args), want)
	}
}

func TestSampleTakesUsageAndThrottlingFromTheCounters(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding)
		var reads atomic.Int64
		server.Handle(cadvisorPath, func(w http.ResponseWriter, r *http.Request) {
			growing := counters{pod: "api-7f-a", unixTime: shopSampledAt, seconds: 510, periods: 1200, throttled: 920}
			reset := counters{pod: "api-7f-b", unixTime: shopSampledAt, seconds: 500, periods: 1000}
			if reads.Add(1) > 1 {
				const later = shopSampledAt + 20
				growing = counters{pod: "api-7f-a", unixTime: later, seconds: 520, periods: 1400, throttled: 940}
				reset = counters{pod: "api-7f-b", unixTime: later, seconds: 250, periods: 500}
			}
			fakeapi.Body(growing.rows()+reset.rows())(w, r)
		})
		r := reportOf(t, live, "pod", "--sample=1s", "--sort-by=name")
		plugintest.Figure(t, "use from the counters", r.Pods[0].UsageMillicores, 500)
		if got := r.Pods[0].Throttling; got.PercentOfPeriods != 10 || got.WindowSeconds != 20 {
			t.Errorf("throttling is %+v", got)
		}
		plugintest.Figure(t, "use from the metrics API, after a reset", r.Pods[1].UsageMillicores, 340)
		plugintest.Figure(t, "the HPA's utilization", r.HPAs[0].Metrics[0].Utilization, 80)
		if len(r.Gaps) != 1 {
			t.Errorf("want a gap for the counter that was reset, got %+v", r.Gaps)
		}
	})
}

func TestPrometheusStandsInForAKubeletThatCannotBeSampled(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	server.Handle(cadvisorPath, fakeapi.Status(http.StatusForbidden))
	prometheus := fakeapi.New(t)
	prometheus.Handle("/api/v1/query", fakePrometheus)
	plugintest.Contains(t, live.Text(t, "pod", "api-7f-a", "--sample=1s", "--prometheus", prometheus.URL),
		"throttled in 70% of the periods in which it ran, over the last 5 min", "over the --sample window")
}
