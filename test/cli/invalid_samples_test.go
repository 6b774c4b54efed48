package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestAnInvalidSampleIsUnknownButCountsForTheHPA(t *testing.T) {
	t.Parallel()
	for usage, want := range map[string]struct {
		why         string
		utilization int
	}{
		"-513m":       {"reads -513m, which cannot be true", -26},
		"-512000001n": {"reads -513m, which cannot be true", -26},
		"9":           {"reads 9000m, which cannot be true on a node of 4 CPUs", 1162},
		// The utilization is 100 x (18446744073710 + 300) / 800 = 2305843009251, which the HPA controller truncates to
		// 32 bits.
		"18446744073709551615n": {"reads 18446744074 cores", 2305843009251 - 537<<32},
	} {
		objects := shopWith(t, "cpu: 340m", `cpu: "`+usage+`"`)
		live := pluginFor(t, fakeapi.New(t, objects))
		saved := filepath.Join(t.TempDir(), "saved.json")
		text := live.Text(t, "api", "--kubelet=never", "--save", saved)
		plugintest.Contains(t, text, "the 1 with a sample uses 300m", "CPU usage of api-7f-b: its sample "+want.why,
			"on a sample of api-7f-b that cannot be true. The controller counts it all the same")
		if strings.Contains(text, "kubectl --context") || strings.Contains(text, "over-requested") {
			t.Errorf("%s: something was sized from it:\n%s", usage, text)
		}
		if diff := cmp.Diff(text, strings.SplitN(plugin.Text(t, "api", "-f", saved), "\n\n", 2)[1]); diff != "" {
			t.Errorf("%s (-live +saved):\n%s", usage, diff)
		}
		dump := tempFile(t, "dump.yaml", objects)
		for _, r := range []plugintest.Report{reportOf(t, live, "api"), reportOf(t, plugin, "api", "-f", dump)} {
			plugintest.Figure(t, usage+": utilization", r.HPAs[0].Metrics[0].Utilization, want.utilization)
			if i := slices.Index(podNames(r), "api-7f-b"); r.Pods[i].UsageMillicores != nil {
				t.Errorf("%s is shown as %dm", usage, *r.Pods[i].UsageMillicores)
			}
		}
		for _, command := range []string{"node", "hpa api", "api --what-if=load=2"} {
			plugintest.Contains(t, live.Text(t, strings.Fields(command)...), want.why)
		}
	}
}

func TestAPodMayFillItsNode(t *testing.T) {
	t.Parallel()
	dump := tempFile(t, "dump.yaml", shopWith(t, "cpu: 340m", "cpu: 4100m"))
	plugintest.Figure(t, "use", reportOf(t, plugin, "api-7f-b", "-f", dump).Pods[0].UsageMillicores, 4100)
}

func TestAnInvalidNodeSample(t *testing.T) {
	t.Parallel()
	for _, usage := range []string{"-2", "64", "1e30"} {
		dump := tempFile(t, "dump.yaml", shopWith(t, "usage: {cpu: 1000m}", `usage: {cpu: "`+usage+`"}`))
		r := reportOf(t, plugin, "node", "-f", dump)
		plugintest.Contains(t, fmt.Sprint(r.Gaps), "CPU usage of node worker-1", "cannot be true")
		if len(r.Alarms()) > 0 || r.Nodes[0].UsageMillicores != nil {
			t.Errorf("%s gives %+v", usage, r)
		}
	}
}

func TestInvalidPastedFigures(t *testing.T) {
	t.Parallel()
	const (
		pods  = "NAME CPU(cores) MEMORY(bytes)\nweb-0 120m 7Mi\n"
		nodes = "NAME CPU(cores) CPU% MEMORY(bytes) MEMORY%\n"
		hpas  = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\n"
	)
	for text, want := range map[string]string{
		pods + "web-1 -513m 6Mi\n":                               "CPU usage of web-1: its sample reads -513m",
		pods + "web-1 18446744073710m 6Mi\n":                     "web-1: its sample reads 18446744074 cores",
		"NAME CPU MEMORY WINDOW\nweb-1 -51000000n 6Mi 15s\n":     "CPU usage of web-1: its sample reads -51m",
		nodes + "worker-1 -900m -22% 900Mi 12%\n":                "CPU usage of node worker-1: the sample is negative",
		nodes + "worker-1 9223372036854m 230584300921% 9Mi 1%\n": "CPU usage of node worker-1: the sample is negative",
		hpas + "web Deployment/web 922337203%/70% 1 9 3 4d\n":    "on a reading that cannot be true",
	} {
		plugintest.Contains(t, plugin.WithStdin(text).Text(t, "explain"), want)
	}
}

func TestInvalidKubeletCounters(t *testing.T) {
	t.Parallel()
	for _, wrong := range []counters{
		{seconds: 1.8e10, periods: 1000, throttled: 900},
		{seconds: 500, periods: 1000, throttled: 4e9},
		{seconds: 500, periods: 4e12, throttled: 900},
	} {
		server, live := newShop(t, fakeapi.Protobuf)
		wrong.pod, wrong.unixTime = "api-7f-b", shopSampledAt
		server.Handle(cadvisorPath, fakeapi.Body(wrong.rows()))
		r := reportOf(t, live, "pod", "api-7f-b")
		plugintest.Contains(t, fmt.Sprint(r.Gaps), "counters cannot be true")
		if r.Pods[0].Throttling != nil {
			t.Errorf("%+v gives %+v", wrong, r.Pods[0].Throttling)
		}
	}
}

func TestAStrayReadingInPrometheusIsNoPeakAndNoRestart(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf)
	timeline := func(corrupt func(string) string) (plugintest.Timeline, string) {
		prometheus := fakeapi.New(t)
		prometheus.Handle("/api/v1/query", func(w http.ResponseWriter, r *http.Request) {
			whole := httptest.NewRecorder()
			fakePrometheus(whole, r)
			fakeapi.Body(corrupt(whole.Body.String()))(w, r)
		})
		r := reportOf(t, live, "api", "--since=1h", "--prometheus", prometheus.URL)
		return r.Timelines[0], fmt.Sprint(r.Gaps)
	}
	thirtiethUsage := regexp.MustCompile(`("used"[^\[]*\[(?:\[[^\]]*\],\s*){30}\[\d+, ")[\d.]+`)
	clean, _ := timeline(strings.TrimSpace)
	corrupted, gaps := timeline(func(body string) string {
		return thirtiethUsage.ReplaceAllString(body, "${1}1730000000")
	})
	plugintest.Contains(t, gaps, "of its counters cannot be true")
	if corrupted.PeakMillicores != clean.PeakMillicores || len(corrupted.Starts) != len(clean.Starts) {
		t.Errorf("got %+v, want %+v", corrupted, clean)
	}
}

func TestAmountsAboveATrillionAreWhole(t *testing.T) {
	t.Parallel()
	const cpuMetric = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}"
	const cpuStatus = "{type: Resource, resource: {name: cpu, current: {averageUtilization: 80, averageValue: 320m}}}"
	memory := shopWith(t, "memory: 10Mi", "memory: 1200Gi", "{cpu: 400m}", "{cpu: 400m, memory: 1800Gi}",
		cpuMetric, strings.Replace(cpuMetric, "cpu", "memory", 1))
	external := shopWith(t,
		cpuMetric, "{type: External, external: {metric: {name: lag}, target: {type: Value, value: 2P}}}",
		cpuStatus, "{type: External, external: {metric: {name: lag}, current: {value: 3P}}}")
	for objects, want := range map[string]string{
		memory:   "memory is at 66% of the request",
		external: "wants 3: metric lag is at 3000000000000000, against a target of 2000000000000000",
	} {
		saved := filepath.Join(t.TempDir(), "saved.json")
		plugintest.Contains(t, pluginFor(t, fakeapi.New(t, objects)).Text(t, "hpa", "api", "--save", saved), want)
		plugintest.Contains(t, plugin.Text(t, "hpa", "api", "-f", saved), want)
	}
	huge := tempFile(t, "dump.yaml", shopWith(t, `limits: {cpu: "1"}`, "limits: {cpu: 5T}"))
	plugintest.Contains(t, plugin.Text(t, "api", "-f", huge), "a trillion cores or more")
}

func TestATargetOfZeroIsNamed(t *testing.T) {
	t.Parallel()
	dump := tempFile(t, "dump.yaml", shopWith(t, "averageUtilization: 50", "averageUtilization: 0"))
	text := plugin.Text(t, "hpa", "api", "-f", dump, "-o", "wide")
	plugintest.Contains(t, text, "CPU has no valid target", "0% is not a valid target")
	if strings.Contains(text, "matches no pods") {
		t.Errorf("the selector is blamed:\n%s", text)
	}
}
