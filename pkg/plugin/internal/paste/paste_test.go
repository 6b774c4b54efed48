package paste_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/diagnose"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/paste"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/render"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func explain(text string) (*report.Report, error) {
	facts, err := paste.Read([]string{text}, paste.Given{})
	if err != nil {
		return nil, err
	}
	return diagnose.Explain(snapshot.NewIndex(facts), diagnose.Options{}, diagnose.Pasted{}), nil
}

func samples(t testing.TB) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no samples: ", err)
	}
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[strings.TrimSuffix(filepath.Base(path), ".txt")] = string(text)
	}
	return texts
}

func shown(t *testing.T, text string) string {
	t.Helper()
	r, err := explain(text)
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	if err := render.Explain(&out, r, render.Options{Wide: true}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestEachFormat(t *testing.T) {
	want := map[string][]string{
		"top":                 {"it uses 1150m", "about 4 CPUs", "migration/0"},
		"top-solaris":         {"it uses 800m", "Solaris mode, because TIME+"},
		"top-per-cpu":         {"takes 20%", "has 2 CPUs"},
		"busybox":             {"25% of java is of the whole machine", "would use 500m, 1000m and 2000m"},
		"ps":                  {"1811 425m", "2050 30m 3% ? nginx", "whole life"},
		"docker":              {"2514m 251% ? encoder 2m 0.2% ? cache IRIX"},
		"crictl":              {"124m 12% ? kube-apiserver 21m 2.1% ? etcd"},
		"cgroup-v2":           {"30% of its 4000", "95.5s", "500m limit allows 50ms"},
		"cgroup-v1-twice":     {"50% of its 200 active periods between the readings, for 2.5s"},
		"events":              {"rollout of api", "[unschedulable]"},
		"helm-values":         {"[hpa-target-unreachable]", "above 1100m"},
		"describe-hpa":        {"wants 13", "request (about 10m)"},
		"describe-deployment": {"app 20m 200m logs none none"},
		"describe-node":       {"capacity 2000m allocatable 1900m", "requested 1230m", "kube-apiserver-lab 250m"},
		"diluted":             {"[hpa-diluted]", "proxy (sidecar) 0m 100m", "migrate (init)"},
		"deployment.yaml":     {"Deployment shop/blind", "[no-request]"},
		"hpa.yaml":            {"wants 13"},
		"pod.json":            {"app ? 50m 100m"},
		"get-hpa":             {"Of 7 HPAs", "memory decides"},
		"top-all-namespaces":  {"kube-system etcd-lab"},
		"top-node":            {"[node-saturated]", "worker-2 ? ~3723m 390m 10%"},
		"describe-hpa-metrics": {
			"from 4 to 6 replicas for now, and wants 12", "2 pods per 60s", "CPU of app is at 20%",
		},
	}
	for name, text := range samples(t) {
		got := shown(t, text)
		missing := func(part string) bool { return !strings.Contains(strings.ToLower(got), strings.ToLower(part)) }
		if len(want[name]) == 0 || strings.Contains(got, "hunter2") || slices.ContainsFunc(want[name], missing) {
			t.Errorf("%s: want %q in: %s", name, want[name], got)
		}
	}
}

func TestWhatIsNotSaidIsNotInvented(t *testing.T) {
	const hpa = "api Deployment/api %s 2 9 3 4d\n"
	for _, c := range []struct{ text, want string }{
		{"It asks for 100m 128Mi and uses 50% of it.", "nothing in the text was recognised"},
		{"NAME CPU(cores) MEMORY(bytes)\n", "no row that can be read"},
		{fmt.Sprintf(hpa, "30%/80%, 95%/80%"), "Which of the HPA's percentages is CPU"},
		{fmt.Sprintf(hpa, "cpu: 30%/80% + 1 more..."), "another may decide"},
		{fmt.Sprintf(hpa, "30%/80%"), "assumed The HPA's unlabelled percentage is CPU"},
		{"api Deployment/api cpu: 300%/80%", "Its decision cannot be told"},
		{"POD NAME CPU(cores) MEMORY(bytes)\nweb-0 40m 9Mi\nweb-0 app 30m 5Mi\nweb-0 log 10m 4Mi\n", "web-0 uses 40m"},
		{"resources:\n  limits:\n    cpu: {{ .Values.cpu }}\n", "is not an amount"},
		{"NAME CPU %\nweb 130.5%\ndb 2.00%\n", "1305m 130% ? web 20m"},
		{
			"It says: 0/3 nodes are available: 3 Insufficient cpu.\nweb-0 0/1 Pending 0 4m\n",
			"web-0 is Pending, so it has no CPU use to show. It cannot be scheduled",
		},
		{
			fmt.Sprintf(hpa, "<unknown>/80%") + "and I get: missing request for cpu",
			"stuck at 3 replicas, because a container has no CPU request",
		},
		{"n1 156m 7% 1200Mi 31%\nn2 <unknown> <unknown> <unknown> <unknown>\n", "Of 2 nodes, the 1 with a sample"},
		{"nr_periods 10\nnr_throttled 20\n", "more throttled periods than periods"},
		{
			fmt.Sprintf(hpa, "cpu: 160%/80%") + "api-6d5f7c9b8-x2k4p 0/1 Running 0 20s\n",
			"2 ready pods with equal requests, and 1 not ready",
		},
		{`{"limits":{"cpu":"2"},"requests":{"cpu":"750m"}}`, "request 750m"},
	} {
		if got := shown(t, c.text); !strings.Contains(got, c.want) {
			t.Errorf("%q: want %q in: %s", c.text, c.want, got)
		}
	}
}

func eachLine(edit func(string) string) func(string) string {
	return func(text string) string {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = edit(line)
		}
		return strings.Join(lines, "\n")
	}
}

func replacing(pattern, with string) func(string) string {
	compiled := regexp.MustCompile(pattern)
	return func(text string) string { return compiled.ReplaceAllString(text, with) }
}

// noises are in the order in which they would happen to a text.
var noises = []struct {
	name string
	add  func(string) string
}{
	{"decimal commas", replacing(`([ :]\d+)\.(\d+[ %])`, "$1,$2")},
	{"no header", replacing(`(?m)^ *(NAME|POD|PID|USER|CONTAINER|LAST SEEN|NAMESPACE) .*\n`, "")},
	{"tabs", replacing(`(\S)  +`, "$1\t")},
	{"colour", eachLine(func(line string) string { return "\x1b[1;32m" + line + "\x1b[m" })},
	{"indented", eachLine(func(line string) string { return "    " + line })},
	{"fenced", func(text string) string { return "```text\n" + text + "\n```\n" }},
	{"prose", func(text string) string {
		return "Hallo! 我们的 CPU is at 95%, see below:\n\n" + text + "\nAny idea why?\n"
	}},
	{"quoted", eachLine(func(line string) string { return "> " + line })},
	{"collapsed", replacing(` +`, " ")},
	{"no-break spaces", replacing(` `, "\u00a0")},
	{"CRLF", replacing(`\n`, "\r\n")},
	{"joined", replacing(`\s*\n`, " ")},
}

// Only a whole object has times, and a joined line does not show where a message ends.
var sameResult = cmp.Options{
	cmpopts.IgnoreTypes(time.Time{}), cmpopts.IgnoreFields(report.Condition{}, "Message"),
	cmpopts.IgnoreFields(report.Finding{}, "Evidence"),
}

func TestNoiseDoesNotChangeAResult(t *testing.T) {
	texts := samples(t)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		want, err := explain(texts[name])
		if err != nil {
			t.Fatal(err)
		}
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			text, headless := texts[name], false
			for _, noise := range noises {
				// With neither a header nor lines, a namespace cannot be told from a word of prose.
				if rapid.IntRange(0, 2).Draw(t, noise.name) == 2 && (noise.name != "joined" || !headless) {
					text, headless = noise.add(text), headless || noise.name == "no header"
				}
			}
			got, err := explain(text)
			if diff := cmp.Diff(want, got, sameResult); err != nil || diff != "" {
				t.Fatalf("%v\n%s", err, diff)
			}
		}))
	}
}

func TestAMissedFirstCharacterChangesNothing(t *testing.T) {
	for _, text := range []string{
		"nr_periods 100\nnr_throttled 20\n",
		"usage_usec 5000000\nnr_periods 100\nnr_throttled 20\n",
		"kubectl top pod -n shop\nweb-0 40m 9Mi\n",
		"Limits:\n  cpu: 500m\nRequests:\n  cpu: 100m\n",
		"resources:\n  limits:\n    cpu: 500m\n  requests:\n    cpu: 100m\n",
		"containers:\n- name: app\n  resources:\n    requests:\n      cpu: 100m\n",
		samples(t)["deployment.yaml"],
	} {
		if got, want := shown(t, text[1:]), shown(t, text); got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestAnyCutEndsInAnAnswerOrAnError(t *testing.T) {
	for _, text := range samples(t) {
		for end := 0; end < len(text); end += 1 + len(text)/150 {
			if shown(t, text[:end]) == "" || shown(t, text[end:]) == "" {
				t.Fatalf("no output at %d of:\n%s", end, text)
			}
		}
	}
}

// FuzzRead has a seed for each reader. What they make goes through the analysis and the view too.
func FuzzRead(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := explain(text); err == nil {
			if _, err := json.Marshal(r); err != nil || len(r.Answer) == 0 || shown(t, text) == "" {
				t.Errorf("no usable answer: %v", err)
			}
		}
	})
}

// The rate should not fall as the text grows.
func BenchmarkRead(b *testing.B) {
	texts := samples(b)
	all := strings.Join(slices.Sorted(maps.Values(texts)), "\n")
	for _, size := range []int{1 << 20, 16 << 20} {
		text := strings.Repeat(all, size/len(all))
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := explain(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
