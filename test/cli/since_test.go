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

var pastPodStart = time.Now().Add(-30 * time.Minute)

// fakePrometheus has ten minutes of a pod that is gone, at 900m for its first minute and then at 100m.
func fakePrometheus(w http.ResponseWriter, r *http.Request) {
	const labels = `"namespace": "shop", "pod": "api-6d5f7c9b8-x2k4p", "container": "app"`
	start := pastPodStart.Unix()
	kind, result := "vector", ""
	switch query := r.URL.Query().Get("query"); {
	case strings.Contains(query, "container_start_time_seconds"):
		result = fmt.Sprintf(`{"metric": {%s}, "value": [0, "%d"]}`, labels, start)
	case strings.Contains(query, "cfs_periods"):
		part := `{"metric": {"namespace": "shop", "pod": "api-7f-a", "container": "app", "cpuwhy_part": "%d"}, "value": [0, "%d"]}`
		result = fmt.Sprintf(part+","+part, 1, 3000, 2, 2100)
	default:
		var counters, times []string
		for age := int64(15); age <= 600; age += 15 {
			counters = append(counters, fmt.Sprintf(`[%d, "%g"]`, start+age, 0.1*float64(age)+0.8*float64(min(age, 60))))
			times = append(times, fmt.Sprintf(`[%d, "%[1]d"]`, start+age))
		}
		part := `{"metric": {` + labels + `, "cpuwhy_part": "%d"}, "values": [%s]}`
		kind, result = "matrix", fmt.Sprintf(part+","+part, 1, strings.Join(counters, ","), 2, strings.Join(times, ","))
	}
	_, _ = fmt.Fprintf(w, `{"status": "success", "data": {"resultType": %q, "result": [%s]}}`, kind, result)
}

const prometheusService = `{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: monitoring}, spec: {ports: [{port: 8080}, {port: 9090}]}}`

func TestSinceFindsPrometheusAndSavesItsSeries(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fmt.Sprintf(prometheusService, "prometheus-k8s"), fmt.Sprintf(prometheusService, "prometheus-operated"), fmt.Sprintf(prometheusService, "prometheus-node-exporter"))
	server.Handle("/namespaces/monitoring/services/prometheus-k8s:9090/proxy/api/v1/query", fakePrometheus)
	path := tempFile(t, "saved.json", "")
	text := live.Text(t, "pod", "deploy/api", "--since=1h", "--save", path)
	plugintest.Contains(t, text, "peaked at 900m", "steady use is 100m", "1 of those began within its start-up", "x2k4p (gone)", "about 48 CPU-seconds", "alert 800m")
	if saved := plugin.Text(t, "pod", "deploy/api", "-f", path); !strings.HasSuffix(saved, text) {
		t.Errorf("-f draws:\n%s", saved)
	}
	plugintest.Contains(t, live.Text(t, "hpa", "api", "--since=1h", "--alert-percent=95"), "No pod reached 95% of the limit")
}

func TestAPrometheusURLGetsOnlyItsOwnCredentials(t *testing.T) {
	t.Parallel()
	server, live := newShop(t)
	prometheus := fakeapi.New(t)
	prometheus.Handle("/prefix/api/v1/query", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if r.Method != http.MethodGet || r.Header.Get("Authorization") != "Bearer own-secret" || r.Header.Get("X-Scope-OrgID") != "shop" ||
			!strings.Contains(query.Get("query"), `cluster="a\"b"`) || query.Has("step") && query.Get("step") != "260" {
			t.Errorf("got %s %s with %v", r.Method, query, r.Header)
		}
		fakePrometheus(w, r)
	})
	path := tempFile(t, "saved.json", "")
	text := live.Text(t, "pod", "deploy/api", "--since=30d", "--token=cluster-secret", "--save", path, "--prometheus", prometheus.URL+"/prefix",
		"--prometheus-token-file", tempFile(t, "token", "\ufeffown-secret\r\n"), "--prometheus-header", "X-Scope-OrgID: shop", "--prometheus-match", `cluster=a"b`)
	plugintest.Contains(t, text, "throttled in 70% of the periods in which it ran, over 5 min")
	if strings.Contains(text+readFile(t, path), "secret") || strings.Contains(fmt.Sprint(server.Requests()), "cadvisor") {
		t.Errorf("a secret was shown, or the kubelet was read:\n%s", text)
	}
}

func TestNoPastIsAMessageAndNoChart(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fmt.Sprintf(prometheusService, "a-prometheus"), fmt.Sprintf(prometheusService, "b-prometheus"))
	plugintest.Contains(t, live.Text(t, "pod", "--since=1h"), "several candidates", "monitoring/a-prometheus:9090")
	for want, handler := range map[string]http.HandlerFunc{
		"has no container_cpu_usage_seconds_total": fakeapi.Body(`{"status": "success", "data": {"resultType": "matrix", "result": []}}`),
		"401 Unauthorized":                         fakeapi.Status(http.StatusUnauthorized),
		"302 Found":                                http.RedirectHandler("/login", http.StatusFound).ServeHTTP,
		"not Prometheus's":                         fakeapi.Body("<html>"),
		"in several clusters": fakeapi.Body(`{"status": "success", "data": {"resultType": "matrix", "result": [
			{"metric": {"cluster": "a"}, "values": []}, {"metric": {"cluster": "b"}, "values": []}]}}`),
	} {
		prometheus := fakeapi.New(t)
		prometheus.Handle("/", handler)
		text := live.Text(t, "pod", "--since=1h", "--prometheus", strings.Replace(prometheus.URL, "//", "//me:secret@", 1))
		if plugintest.Contains(t, text, want, "2 pods use 640m"); strings.Contains(text, "peaked") || strings.Contains(text, "secret") {
			t.Errorf("got:\n%s", text)
		}
	}
}

func TestAPartialAnswerSaysSo(t *testing.T) {
	t.Parallel()
	server, live := newShop(t)
	server.Handle("/proxy/api/v1/query", func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		fakePrometheus(whole, r)
		fakeapi.Body(strings.Replace(whole.Body.String(), "{", `{"warnings": ["store down"],`, 1))(w, r)
	})
	plugintest.Contains(t, live.Text(t, "pod", "--since=1h", "--prometheus=monitoring/thanos:9090"), "peaked at 900m", "the answer is partial: store down")
}

func TestTimeFlagMistakes(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--since=yesterday": "like 24h", "--sample=1ms": "try 30s", "-w --demo": "needs a cluster", "-w --since=1h": "use one of",
		"--prometheus=localhost:9090": "http or https URL", "--prometheus-match=prod": "like cluster=prod", "--alert-percent=0": "like 80",
		"--prometheus=a/b:1 --prometheus-header=authorization:x": "does not pass credentials on",
	} {
		plugin.Fails(t, strings.Fields("pod "+args), want)
	}
}

func TestSampleTakesUseAndThrottlingFromTheCounters(t *testing.T) {
	t.Parallel()
	server, live := newShop(t)
	var reads atomic.Int64
	server.Handle("/proxy/metrics/cadvisor", func(w http.ResponseWriter, r *http.Request) {
		n := min(reads.Add(1), 2) // the kubelet's clock moves 20s between the first two reads
		fakeapi.Body(cadvisorRows("a", 1772366400+20*n, 500+10*float64(n), 1000+200*float64(n), 900+20*float64(n))+
			cadvisorRows("b", 1772366400+20*n, 500/float64(n), 1000/float64(n), 0))(w, r)
	})
	r := reportOf(t, live, "pod", "--sample=1s", "--sort-by=name")
	if a := r.Pods[0]; !plugintest.Is(a.UsageMillicores, 500) || a.Throttling.PercentOfPeriods != 10 || a.Throttling.WindowSeconds != 20 {
		t.Errorf("got %+v", a)
	}
	if b := r.Pods[1]; !plugintest.Is(b.UsageMillicores, 340) || len(r.Gaps) != 1 || !plugintest.Is(r.HPAs[0].Metrics[0].Utilization, 80) {
		t.Errorf("a counter that was reset should leave the metrics API's sample, and a gap: %+v", r)
	}
}
