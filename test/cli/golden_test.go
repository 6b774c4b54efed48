package cli

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files, or the output shown in the docs")

const (
	goldenDir    = "testdata/golden"
	scenesDir    = "testdata/scenes"
	manifestsDir = "testdata/manifests"
)

// goldenView is one way to show a case. Each has a file of its own.
type goldenView struct{ suffix, flags, locale string }

var (
	textView       = goldenView{suffix: ".txt"}
	jsonView       = goldenView{suffix: ".json", flags: "-o json"}
	wideView       = goldenView{suffix: ".wide.txt", flags: "-o wide"}
	containersView = goldenView{suffix: ".containers.txt", flags: "--containers"}
	rowsView       = goldenView{suffix: ".rows.txt", flags: "--no-headers"}
	colorView      = goldenView{suffix: ".color.txt", flags: "--color=always"}
	asciiView      = goldenView{suffix: ".ascii.txt", locale: "C"}

	textOnly    = []goldenView{textView}
	textAndJSON = []goldenView{textView, jsonView}
)

func also(views ...goldenView) []goldenView     { return slices.Concat(textAndJSON, views) }
func textWith(views ...goldenView) []goldenView { return slices.Concat(textOnly, views) }

// inputDirs keeps the paths in the cases short.
var inputDirs = strings.NewReplacer(
	"scenes/", scenesDir+"/",
	"saved/", "../../pkg/plugin/internal/source/files/testdata/",
	"pastes/", "../../pkg/plugin/internal/feature/explain/paste/testdata/",
)

// goldenCase is one question. Its arguments are split at spaces, with no quoting.
type goldenCase struct {
	name, args string
	views      []goldenView
}

// goldenCases are by command. To keep the files small, a case has no JSON where another's has the same fields.
var goldenCases = map[string][]goldenCase{
	"pod": {
		{"demo", "--demo -A", textWith(containersView, rowsView, colorView)},
		{"demo-throttled", "--demo deploy/bursty", also(wideView, colorView, asciiView)},
		{"demo-diluted", "--demo deploy/diluted", textAndJSON},
		{"demo-container", "--demo deploy/diluted -c app", textAndJSON},
		{"demo-pod-level", "--demo pod-level", textAndJSON},
		{"demo-finished", "--demo finished", textAndJSON},
		{"demo-unready", "--demo deploy/unready", textOnly},
		{"demo-control-plane", "--demo -n kube-system -l tier=control-plane --sort-by name", textOnly},
		{"demo-fail-on", "--demo unit-slip --fail-on critical", textAndJSON},
		{"demo-not-found", "--demo unit-slop", textOnly},
		{"findings", "-f scenes/pods.yaml", also(wideView)},
		{"calm", "-f scenes/pods.yaml calm", textOnly},
		{"no-limit", "-f scenes/pods.yaml encoder", textOnly},
		{"pod-level-limit", "-f scenes/pods.yaml pooled", textOnly},
		{"resize", "-f scenes/pods.yaml resize-deferred", textOnly},
		{"starved", "-f scenes/pods.yaml crowded", textOnly},
		{"present", "-f scenes/present.yaml", also(rowsView)},
		{"present-victim", "-f scenes/present.yaml web", textWith(wideView)},
		{"present-below-request", "-f scenes/present.yaml patient", textOnly},
		{"present-noisy", "-f scenes/present.yaml encoder", textOnly},
		{"present-calm", "-f scenes/present.yaml calm", textOnly},
		{"present-mended", "-f scenes/present.yaml mended", textOnly},
		{"present-read-once", "-f scenes/present.yaml read-once --fail-on warning", textOnly},
		{"present-stalled", "-f scenes/present.yaml stalled", textOnly},
		{"present-unenforced", "-f scenes/present.yaml unbounded", textOnly},
		{"present-one-thread", "-f scenes/present.yaml one-thread", textOnly},
		{"present-mild-list", "-f scenes/present.yaml calm one-thread", textOnly},
		{"what-if-starved", "-f scenes/present.yaml web --what-if request=500m", textOnly},
		{"pending", "-f scenes/pods.yaml too-big", textOnly},
		{"unsampled", "-f scenes/pods.yaml crashing -c app", textOnly},
		{"container-of-several", "-f scenes/pods.yaml -c logs", textAndJSON},
		{"advice", "-f scenes/advice.yaml", also(wideView)},
		{"start-ups", "-f scenes/start-ups.yaml", textAndJSON},
		{"workload", "-f scenes/hpas-working.yaml sts/uneven", textAndJSON},
		{"workload-healthy", "--demo steady", textOnly},
		{"workload-with-cause", "--demo shared", textWith(wideView)},
		{"workload-rollout", "-f scenes/workloads.yaml rolling", textAndJSON},
		{"workload-node-sizes", "-f scenes/workloads.yaml agent", textWith(wideView)},
		{"workload-killed", "-f scenes/workloads.yaml killed", textOnly},
		{"in-back-off", "-f scenes/workloads.yaml killed-1", textAndJSON},
		{"workload-threads", "-f scenes/workloads.yaml threaded", textAndJSON},
		{"workload-unsampled", "-f scenes/workloads.yaml nightly", textOnly},
		{"thread-count", "-f scenes/workloads.yaml pooled", textOnly},
		{"not-counted", "-f scenes/hpas-working.yaml damped-up-1", textOnly},
		{"container-metric", "-f scenes/hpas-working.yaml unreachable-app-0", textAndJSON},
		{"manifests", "-f scenes/manifests.yaml", textAndJSON},
		{"manifest", "-f scenes/manifests.yaml deploy/web", textOnly},
		{"gate", "-R -f " + manifestsDir + " --ignore invalid-resources --fail-on critical", also(wideView)},
		{"objects", "-f scenes/objects.yaml", textAndJSON},
		{"node-cpus", "-f scenes/objects.yaml api-0 --node-cpus 4", textAndJSON},
		{"quota", "-f scenes/surroundings.yaml -n full sts/orders", textAndJSON},
		{"refused-manifests", "-f scenes/surroundings.yaml -n bounded", textAndJSON},
		{"sized-by-others", "-f scenes/surroundings.yaml -n sized", also(wideView)},
		{"restricted", "-f scenes/restricted.yaml", textAndJSON},
		{"sampled", "-f scenes/sampled.yaml", textAndJSON},
		{"watch", "-f scenes/watch.yaml", also(asciiView)},
		{"watch-real", "-f saved/v1-watch.json.gz", textOnly},
		{"since-demo", "--demo deploy/slow-start --since 6m", textWith(asciiView, colorView)},
		{"since-real", "-f saved/v1-since.json.gz", textOnly},
		{"since", "-f scenes/history.yaml sts/api --since 20m", also(wideView)},
		{"since-alert-percent", "-f scenes/history.yaml sts/api --since 8m --alert-percent 10", textOnly},
		{"since-bare-pods", "-f scenes/history.yaml loner level --since 1h", textOnly},
		{"since-usage-step", "-f scenes/usage-step.yaml deploy/api --since 30m", also(wideView)},
		{"since-unrecorded", "-f scenes/history.yaml unrecorded --since 1h", textAndJSON},
		{"what-if-request", "--demo deploy/diluted -c app --what-if request=50m", textAndJSON},
		{"what-if-limit", "--demo deploy/bursty --what-if limit=500m", textAndJSON},
		{"what-if-no-limit", "-f scenes/pods.yaml brim --what-if limit=none", textOnly},
		{"what-if-target", "--demo deploy/steady --what-if target=20", textOnly},
		{"what-if-replicas", "-f scenes/pods.yaml sts/cache --what-if replicas=4", textAndJSON},
		{"what-if-load", "-f scenes/pods.yaml calm --what-if load=20", textAndJSON},
		{"what-if-pod-level", "-f scenes/pods.yaml pooled --what-if limit=400m,load=2", textOnly},
		{"what-if-pending", "-f scenes/pods.yaml too-big --what-if request=1", textAndJSON},
		{"what-if-no-room", "-f scenes/pods.yaml crowded --what-if request=3", textOnly},
		{"what-if-manifest", "-f scenes/manifests.yaml deploy/web --what-if request=100m,replicas=5", textOnly},
		{"what-if-needs-container", "--demo deploy/diluted --what-if request=50m", textOnly},
		{"what-if-needs-hpa", "-f scenes/pods.yaml calm --what-if target=50", textOnly},
		{"what-if-above-limit", "-f scenes/pods.yaml calm --what-if request=1", textOnly},
		{"what-if-unknown-key", "--demo --what-if memory=1", textOnly},
		{"what-if-repeated-key", "--demo --what-if load=1,load=2", textOnly},
		{"what-if-bad-value", "--demo --what-if replicas=0", textOnly},
	},
	"hpa": {
		{"quota", "-f scenes/surroundings.yaml -n full orders", textOnly},
		{"starved", "-f scenes/present.yaml web", textOnly},
		{"rightsized", "-f scenes/rightsized.yaml", textAndJSON},
		{"keda", "-f scenes/surroundings.yaml -n events", textAndJSON},
		{"demo", "--demo -A", also(wideView, rowsView, colorView)},
		{"demo-at-max", "--demo capped", textWith(wideView, colorView, asciiView)},
		{"demo-at-min", "--demo steady", textOnly},
		{"demo-missing-request", "--demo blind --fail-on warning", textOnly},
		{"demo-diluted", "--demo diluted", textOnly},
		{"demo-foreign-pods", "--demo shared", textOnly},
		{"demo-memory", "--demo memory-bound", textOnly},
		{"demo-unready", "--demo unready", textOnly},
		{"working", "-f scenes/hpas-working.yaml", also(wideView)},
		{"growing", "-f scenes/hpas-working.yaml growing", textOnly},
		{"shrinking", "-f scenes/hpas-working.yaml shrinking", textOnly},
		{"damped", "-f scenes/hpas-working.yaml damped-up", textOnly},
		{"other-metric", "-f scenes/hpas-working.yaml queue", textOnly},
		{"broken", "-f scenes/hpas-broken.yaml", also(wideView)},
		{"no-target", "-f scenes/hpas-broken.yaml orphan", textOnly},
		{"disabled", "-f scenes/hpas-broken.yaml parked", textOnly},
		{"below-min", "-f scenes/hpas-broken.yaml too-few", textOnly},
		{"above-max", "-f scenes/hpas-broken.yaml too-many", textOnly},
		{"ambiguous", "-f scenes/hpas-broken.yaml twin", textOnly},
		{"failing-metric", "-f scenes/hpas-broken.yaml adapter-down", textOnly},
		{"old-server", "-f scenes/old-server.yaml", also(wideView)},
		{"status-only", "-f scenes/hpas-status-only.yaml", textAndJSON},
		{"start-up", "-f scenes/start-ups.yaml counted", textOnly},
		{"manifest", "-f scenes/manifests.yaml worker", textOnly},
		{"manifests", "-f scenes/manifests.yaml", textAndJSON},
		{"objects", "-f scenes/objects.yaml", textAndJSON},
		{"restricted", "-f scenes/restricted.yaml", textAndJSON},
		{"sampled", "-f scenes/sampled.yaml", textOnly},
		{"watch", "-f scenes/watch.yaml", textOnly},
		{"since", "-f scenes/history.yaml api --since 20m", textOnly},
		{"since-flapping", "-f saved/v1-hpa-past.json.gz", also(wideView, asciiView)},
		{"backtest", "-f saved/v1-hpa-past.json.gz --what-if down-window=5m", textWith(wideView, asciiView)},
		{"backtest-refused", "--demo steady --since 1d --what-if request=900m", textOnly},
		{"tune", "--demo steady --since 1d --tune", textOnly},
		{"tune-fields", "--demo steady --since 1d --tune -o jsonpath={.backtests[0]['model','verdict','notes']}" +
			"{.backtests[0].candidates[0]['goal','settings','summary','with','advice']}", textOnly},
		{"tune-too-little", "-f saved/v1-hpa-past.json.gz --tune", textOnly},
		{"tune-no-hpa", "-f scenes/history.yaml level --tune", textOnly},
		{"what-if-request", "--demo capped --what-if request=100m", textAndJSON},
		{"what-if-limit", "-f scenes/hpas-working.yaml growing --what-if limit=100m,load=3", textOnly},
		{"what-if-target", "--demo steady --what-if target=20", textAndJSON},
		{"what-if-replicas", "--demo steady --what-if replicas=5", textOnly},
		{"what-if-load", "--demo steady --what-if load=8", also(wideView)},
		{"what-if-container", "--demo blind -c logs --what-if request=10m", textOnly},
		{"what-if-several", "-f scenes/hpas-working.yaml queue paced memory --what-if load=2,replicas=3", textOnly},
		{"what-if-broken", "--demo blind --what-if load=2", textOnly},
		{"what-if-rival", "-f scenes/old-server.yaml twin --what-if load=2", textOnly},
		{"what-if-from-status", "-f scenes/hpas-status-only.yaml capped --what-if request=200m", textOnly},
		{"what-if-no-cpu-metric", "-f scenes/hpas-working.yaml no-cpu --what-if target=50", textOnly},
		{"what-if-no-spec", "-f scenes/manifests.yaml elsewhere --what-if request=1", textOnly},
	},
	"node": {
		{"demo", "--demo lab", also(wideView, colorView, asciiView)},
		{"demo-list", "--demo", textOnly},
		{"demo-over-budget", "--demo lab --node-budget 1 --fail-on warning", textAndJSON},
		{"demo-within-budget", "--demo lab --node-budget 3", textOnly},
		{"findings", "-f scenes/nodes.yaml", also(wideView, rowsView, colorView)},
		{"budget", "-f scenes/nodes.yaml --node-budget 1500m", textOnly},
		{"calm", "-f scenes/nodes.yaml -l pool=calm --node-budget 1", textOnly},
		{"closed", "-f scenes/nodes.yaml packed down", textOnly},
		{"saturated", "-f scenes/nodes.yaml saturated", textOnly},
		{"booked", "-f scenes/nodes.yaml booked", textOnly},
		{"down", "-f scenes/nodes.yaml down", textOnly},
		{"not-found", "-f scenes/nodes.yaml spire", textOnly},
		{"objects", "-f scenes/objects.yaml --node-budget 100m", textAndJSON},
		{"node-cpus", "-f scenes/objects.yaml --node-cpus 1", textAndJSON},
		{"restricted", "-f scenes/restricted.yaml --node-budget 1", textAndJSON},
		{"restricted-one", "-f scenes/restricted.yaml alder --node-budget 1", textOnly},
		{"watch", "-f scenes/watch.yaml", textAndJSON},
	},
	"control-plane": {
		{"demo", "--demo", also(rowsView)},
		{"demo-etcd", "--demo etcd", textAndJSON},
		{"real", "-f saved/v1-control-plane.json.gz", textOnly},
		{"findings", "-f scenes/control-plane.yaml", also(wideView, colorView)},
		{"one-component", "-f scenes/control-plane.yaml apiserver --fail-on warning", textOnly},
		{"managed", "-f scenes/restricted.yaml --node-cpus 2", textAndJSON},
		{"absent", "-f scenes/nodes.yaml", textAndJSON},
	},
	"explain": {
		{"top", "pastes/top.txt", also(wideView, colorView)},
		{"top-with-settings", "pastes/top.txt --node-cpus 4 --cpu-request 250m --cpu-limit 1200m", textAndJSON},
		{"top-busy", "scenes/top-busy.txt --fail-on warning", textAndJSON},
		{"top-solaris", "pastes/top-solaris.txt", textAndJSON},
		{"top-steal", "pastes/top-per-cpu.txt", textAndJSON},
		{"top-mode", "pastes/top-per-cpu.txt --top-mode solaris", textOnly},
		{"busybox", "pastes/busybox.txt", textAndJSON},
		{"listings", "pastes/ps.txt pastes/docker.txt pastes/crictl.txt", textAndJSON},
		{"cgroup-v1", "pastes/cgroup-v1-twice.txt --cpu-limit 500m", textAndJSON},
		{"cgroup-v2", "pastes/cgroup-v2.txt", textAndJSON},
		{"cgroups", "scenes/cgroups.txt", textAndJSON},
		{"pressure", "scenes/pressure.txt", textAndJSON},
		{"top-pod", "scenes/top-pod.txt", textAndJSON},
		{"top-pod-with-settings", "scenes/top-pod.txt --cpu-request 100m --cpu-limit 500m", textAndJSON},
		{"top-pods", "pastes/top-all-namespaces.txt", textWith(rowsView)},
		{"top-node", "pastes/top-node.txt", textAndJSON},
		{"describe-node", "pastes/describe-node.txt --node-budget 1", textAndJSON},
		{"top-and-node", "pastes/top.txt pastes/describe-node.txt", textOnly},
		{"get-hpa", "pastes/get-hpa.txt", textOnly},
		{"describe-hpa", "pastes/describe-hpa.txt", textAndJSON},
		{"describe-hpa-metrics", "pastes/describe-hpa-metrics.txt", textAndJSON},
		{"describe-deployment", "pastes/describe-deployment.txt", textOnly},
		{"diluted", "pastes/diluted.txt", also(asciiView)},
		{"objects", "pastes/hpa.yaml.txt pastes/deployment.yaml.txt pastes/pod.json.txt", textOnly},
		{"helm-values", "pastes/helm-values.txt", textAndJSON},
		{"events", "pastes/events.txt", textAndJSON},
		{"rescale", "scenes/rescale.txt", textAndJSON},
		{"top-iowait", "pastes/top-iowait.txt", textAndJSON},
		{"top-kernel", "pastes/top-kernel.txt", textAndJSON},
		{"sysstat", "pastes/mpstat.txt pastes/iostat.txt", textAndJSON},
		{"cadvisor", "pastes/cadvisor.txt", textAndJSON},
		{"podmetrics", "pastes/podmetrics.txt", textOnly},
		{"k9s", "pastes/k9s.txt", textAndJSON},
		{"capacity", "pastes/capacity.txt", textOnly},
		{"value-target", "pastes/describe-hpa-value.txt", textOnly},
		{"rejected", "pastes/describe-pod-rejected.txt", textAndJSON},
		{"alert", "pastes/alert.txt", textAndJSON},
		{"rollout-alert", "pastes/rollout-alert.txt", textAndJSON},
		{"hpa-watch", "pastes/hpa-watch.txt", textAndJSON},
		{"unread", "pastes/top-node.txt scenes/unread.txt", textAndJSON},
		{"question", "scenes/question.txt", textAndJSON},
		{"empty", "-", textOnly},
	},
}

func (c goldenCase) path(command string, view goldenView) string {
	return filepath.Join(goldenDir, command, c.name+view.suffix)
}

// longFraction is a JSON figure whose last digits differ where a processor fuses multiplying and adding.
var longFraction = regexp.MustCompile(`(?m)(": )(\d+\.\d{9,})(,?)$`)

func roundFigures(json string) string {
	return longFraction.ReplaceAllStringFunc(json, func(field string) string {
		match := longFraction.FindStringSubmatch(field)
		figure, _ := strconv.ParseFloat(match[2], 64) // the pattern admits only numbers
		return match[1] + strconv.FormatFloat(figure, 'g', 10, 64) + match[3]
	})
}

// output is all that a user sees of a run.
func (c goldenCase) output(t *testing.T, command string, view goldenView) string {
	t.Helper()
	// A zone far from UTC, so that a local time would show.
	program := plugin.With("TZ=Pacific/Chatham")
	if view.locale != "" {
		program = program.With("LC_ALL=" + view.locale)
	}
	result := program.Run(t, strings.Fields(command+" "+inputDirs.Replace(c.args)+" "+view.flags)...)
	output := result.Stdout
	if view == jsonView {
		output = roundFigures(output)
	}
	if result.Stderr != "" {
		output += "--- stderr\n" + result.Stderr
	}
	if result.Code != 0 {
		output += fmt.Sprintf("--- exit %d\n", result.Code)
	}
	return output
}

// filesUnder also shows the files to the cache of "go test", which cannot see what the plugin reads.
func filesUnder(t *testing.T, dir string) (paths []string) {
	t.Helper()
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() && !strings.HasPrefix(info.Name(), ".") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func checkGolden(t *testing.T, path, actual string) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(actual), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(readFile(t, path), actual); diff != "" {
		t.Errorf("%s differs; if that is meant, run with -update (-golden +actual):\n%s", path, diff)
	}
}

func TestGoldenOutput(t *testing.T) {
	dependOnSources(t)
	filesUnder(t, scenesDir)
	filesUnder(t, manifestsDir)
	for command, cases := range goldenCases {
		for _, c := range cases {
			for _, view := range c.views {
				t.Run(command+"/"+c.name+view.suffix, func(t *testing.T) {
					t.Parallel()
					checkGolden(t, c.path(command, view), c.output(t, command, view))
				})
			}
		}
	}
}

func TestGoldenFilesEachHaveOneCase(t *testing.T) {
	written := map[string]bool{}
	for command, cases := range goldenCases {
		for _, c := range cases {
			for _, view := range c.views {
				path := c.path(command, view)
				if written[path] {
					t.Errorf("two cases write %s", path)
				}
				written[path] = true
			}
		}
	}
	for _, path := range filesUnder(t, goldenDir) {
		switch {
		case written[path]:
		case *update:
			if err := os.Remove(path); err != nil {
				t.Error(err)
			}
		default:
			t.Errorf("no case writes %s; -update removes it", path)
		}
	}
}

func TestGoldenFilesShowEveryFinding(t *testing.T) {
	var goldens strings.Builder
	for _, path := range filesUnder(t, goldenDir) {
		goldens.WriteString(readFile(t, path))
	}
	sections := regexp.MustCompile("(?m)^### `(.+)`").FindAllStringSubmatch(readFile(t, "../../docs/findings.md"), -1)
	if len(sections) == 0 {
		t.Fatal("found no finding ids")
	}
	for _, section := range sections {
		for _, shown := range []string{"[" + section[1] + "]", `"id": "` + section[1] + `"`} {
			if !strings.Contains(goldens.String(), shown) {
				t.Errorf("no golden file has %s; add a case for it", shown)
			}
		}
	}
}
