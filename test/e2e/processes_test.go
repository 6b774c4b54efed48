//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// processTests run on each kind of node. placement has the fields of a pod's spec that select the node.
var processTests = map[string]func(t *testing.T, placement string){
	"as top shows them":       processesMatchTop,
	"without nodes/proxy":     ownCountersShowThrottling,
	"in an image with no sh":  theDebugCommandGivesTheSameView,
	"beside other containers": onlyTheContainersProcessesCount,
}

func TestProcesses(t *testing.T) {
	t.Parallel()
	if !onLab {
		t.Skip("needs the lab's images")
	}
	// The subtests run one after another, so that they leave CPU for the other tests.
	for name, test := range processTests {
		t.Run(name, func(t *testing.T) { test(t, "") })
	}
	t.Run("of 5,000 threads", manyThreadsAreRead)
}

// newPod creates the pod web with this spec, waits until it runs, and returns its namespace.
func newPod(t *testing.T, spec string) (namespace string) {
	t.Helper()
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {terminationGracePeriodSeconds: 0, %s}}"
	namespace = newNamespace(t, "processes", fmt.Sprintf(pod, spec))
	retryKubectl(t, "-n", namespace, "wait", "--for=condition=Ready", "pod/web", "--timeout=1m")
	return namespace
}

func processesMatchTop(t *testing.T, placement string) {
	const script = "cp /bin/burn /tmp/convert; /tmp/convert --millicores=150 --period=100ms not-for-sharing & " +
		"exec burn --millicores=40 --period=100ms"
	namespace := newPod(t, placement+`containers: [{name: app, image: "lab.test/procps:1",
		command: [sh, -c, "`+script+`"], resources: {requests: {cpu: 100m}}}]`)
	kubectl.WithStdin(solarisSettings(t)).Text(t, "-n", namespace, "exec", "-i", "web", "--",
		"sh", "-c", "mkdir /tmp/solaris && cat >/tmp/solaris/.toprc")
	eventually(t, func() error {
		irix, solaris := top(t, namespace, "/tmp"), top(t, namespace, "/tmp/solaris")
		r := waitForReport(t, "web --processes -n "+namespace, func(r report) bool { return len(r.Processes) >= 2 })
		if strings.Contains(fmt.Sprint(r), "not-for-sharing") {
			t.Fatalf("the report has an argument: %+v", r)
		}
		for i, name := range []string{"convert", "burn"} {
			p := r.Processes[i]
			ours := fmt.Sprintf("%s: %.1f%% and %.1f%%, and in top %.1f%% and %.1f%%",
				p.Command, *p.PercentOf.Core, *p.PercentOf.NodeCapacity, irix[p.PID], solaris[p.PID])
			const points = 2
			if p.Command != name || irix[p.PID] == 0 || math.Abs(*p.PercentOf.Core-irix[p.PID]) > points ||
				math.Abs(*p.PercentOf.NodeCapacity-solaris[p.PID]) > points {
				return fmt.Errorf("want %s within %d points, got %s", name, points, ours)
			}
			t.Log(ours)
		}
		return nil
	})
}

// solarisSettings returns a configuration file that puts top into Solaris mode, which has no flag. top writes the file
// itself, after the keys I and W.
func solarisSettings(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	top := exec.Command("top")
	top.Env = []string{"HOME=" + home, "TERM=xterm"}
	terminal, err := pty.StartWithSize(top, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = top.Process.Kill()
		_ = top.Wait()
		_ = terminal.Close()
	}()
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	var settings []byte
	keys := []string{"I", "W"}
	eventually(t, func() error {
		settings, _ = os.ReadFile(filepath.Join(home, ".config/procps/toprc"))
		if strings.Contains(string(settings), "Mode_irixps=0") {
			return nil
		}
		// top drops a key that comes before it is ready or together with another, so the keys take turns.
		_, _ = io.WriteString(terminal, keys[0])
		slices.Reverse(keys)
		return fmt.Errorf("top has not saved Solaris mode: %s", settings)
	})
	return string(settings)
}

// top returns each process's %CPU over two seconds by PID, as procps shows it with the settings in that home directory.
func top(t *testing.T, namespace, home string) map[int]float64 {
	t.Helper()
	output := retryKubectl(t, "-n", namespace, "exec", "web", "--", "sh", "-c", "HOME="+home+" top -b -n 2 -d 2")
	percentages := map[int]float64{}
	for line := range strings.Lines(output) {
		const cpuColumn = 8
		fields := strings.Fields(line)
		if len(fields) <= cpuColumn {
			continue
		}
		// A row of the second frame replaces that of the first.
		if pid, err := strconv.Atoi(fields[0]); err == nil {
			percentages[pid], _ = strconv.ParseFloat(fields[cpuColumn], 64)
		}
	}
	return percentages
}

func ownCountersShowThrottling(t *testing.T, placement string) {
	namespace := newPod(t, placement+`containers: [{name: app, image: "lab.test/burn:1",
		args: [--millicores=600, --threads=3, "--thread-name=GC Thread#", --period=100ms],
		resources: {requests: {cpu: 50m}, limits: {cpu: 150m}}}]`)
	args := "web --processes -n " + namespace + " --as=" + userOf(namespace)
	grant(t, namespace, "cpuwhy")
	waitForText(t, args, "Which process uses the CPU is unknown: you may not create pods/exec.")
	grant(t, namespace, "cpuwhy-processes")
	waitForReport(t, args, func(r report) bool {
		collector := r.Processes[0].Threads[0]
		return collector.Name == "GC Thread#*" && collector.Count == 3 &&
			between(collector.UsageMillicores, 125, 165) &&
			r.Pods[0].Throttling.PercentOfPeriods > 80 && r.Pods[0].Throttling.WindowSeconds < 3 &&
			r.Pods[0].Waiting != nil && r.Finding("throttled") != nil && r.Finding("busy-threads") != nil &&
			!strings.Contains(fmt.Sprint(r.Gaps), "nodes/proxy")
	})
}

func theDebugCommandGivesTheSameView(t *testing.T, placement string) {
	needVersion(t, 27) // An older kubectl has no profile "general".
	namespace := newPod(t, placement+`containers: [{name: app, image: "lab.test/distroless:1",
		args: [--millicores=80, --period=100ms], securityContext: {runAsUser: 65532},
		resources: {requests: {cpu: 50m}, limits: {cpu: 500m}}}]`)
	hasCommand := func(r report) bool { return r.Gaps[0].Command != "" }
	gap := waitForReport(t, "web --processes -n "+namespace, hasCommand).Gaps[0]
	shell := kubectl.With("PATH=" + filepath.Dir(plugin.Path) + ":" + os.Getenv("PATH"))
	shell.Path = "sh"
	command := strings.Replace(gap.Command, "--image=busybox", "--image=lab.test/burn:1", 1) + " -o json"
	eventually(t, func() error {
		result := shell.Run(t, "-c", command)
		var r report
		_ = json.Unmarshal([]byte(result.Stdout), &r) // An empty report fails the condition below.
		isRight := meets(r, func(r report) bool {
			return len(r.Processes) == 1 && between(r.Processes[0].PercentOf.Request, 130, 210) &&
				*r.Inspection.LimitMillicores == 500 && r.Inspection.Throttling != nil && len(r.Gaps) == 0
		})
		if !isRight {
			return fmt.Errorf("got %+v", result)
		}
		return nil
	})
}

// A privileged container sees the node's whole tree of cgroups on a node with cgroup v2.
func onlyTheContainersProcessesCount(t *testing.T, placement string) {
	namespace := newPod(t, placement+`shareProcessNamespace: true, containers: [
		{name: app, image: "lab.test/burn:1", args: [--millicores=40, --period=100ms],
			securityContext: {privileged: true}},
		{name: other, image: "lab.test/burn:1", args: [--millicores=100, --period=100ms]}]`)
	for container, usage := range map[string]int64{"app": 40, "other": 100} {
		waitForReport(t, "web --processes -c "+container+" -n "+namespace, func(r report) bool {
			lacksCgroup := func(g plugintest.Gap) bool { return strings.Contains(g.Why, "/sys/fs/cgroup") }
			return len(r.Processes) == 1 && between(r.Inspection.UsageMillicores, usage-20, usage+20) &&
				!slices.ContainsFunc(r.Gaps, lacksCgroup)
		})
	}
}

func manyThreadsAreRead(t *testing.T) {
	namespace := newPod(t, `containers: [{name: app, image: "lab.test/burn:1",
		args: [--millicores=50, --period=100ms, --thread-name=worker, --sleeping-threads=5000]}]`)
	waitForReport(t, "web --processes -n "+namespace, func(r report) bool {
		groups := r.Processes[0].Threads
		return groups[0].Name == "worker0" && groups[1].Count >= 5000 && between(r.Inspection.UsageMillicores, 35, 75)
	})
}
