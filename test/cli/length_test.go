//go:build unix

package cli

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// onTerminal runs the plugin on a terminal without colour, and returns the text that remains on the screen.
func onTerminal(t *testing.T, p plugintest.Program, args ...string) string {
	t.Helper()
	s, _ := start(t, p.With("NO_COLOR=1"), true, args...)
	shown, _ := io.ReadAll(s.output) // Reading a terminal fails once the process has exited.
	text := strings.ReplaceAll(string(shown), "\r\n", "\n")
	return text[strings.LastIndex(text, "\r")+1:] // The answer overwrites the progress line.
}

// largeSnapshot writes a snapshot of StatefulSets with HPAs, and returns its path. Each StatefulSet runs on its own
// node. Every second HPA wants more replicas than its maximum.
func largeSnapshot(t *testing.T, workloads, replicas int) string {
	t.Helper()
	var nodes, sets, hpas, pods []string
	for w := range workloads {
		name := fmt.Sprint("set", w)
		place := fmt.Sprintf("namespace: team%d", w%7)
		nodes = append(nodes, fmt.Sprintf("{name: node%d, capacityMillicores: %d}", w, 4000+1000*w))
		sets = append(sets, fmt.Sprintf("{%s, kind: StatefulSet, name: %s, replicas: %d, statusReplicas: %[3]d, "+
			"selector: app=%[2]s}", place, name, replicas))
		hpas = append(hpas, fmt.Sprintf("{%s, name: %s, target: {kind: StatefulSet, name: %[2]s}, minReplicas: 1, "+
			"maxReplicas: %d, metrics: [{type: Resource, name: cpu, target: {utilization: 50}}]}",
			place, name, replicas))
		for i := range replicas {
			pods = append(pods, fmt.Sprintf("{%s, name: %s-%d, labels: {app: %[2]s}, node: node%[4]d, phase: Running, "+
				"owner: {kind: StatefulSet, name: %[2]s}, startedAt: *old, ready: {status: 'True', changed: *old}, "+
				"containers: [{name: app, role: app, requestMillicores: 200, limitMillicores: 2000}], "+
				"usage: [{time: *now, windowSeconds: 15, containers: [{name: app, nanocores: %[5]d000000}]}]}",
				place, name, i, w, 300-200*(w%2)+i%10))
		}
	}
	document := "apiVersion: cpuwhy/v1\nkind: Snapshot\ncapturedAt: &now 2026-03-01T12:00:00Z\n" +
		"shorthand: &old 2026-02-01T12:00:00Z\ncomplete: [{of: pods}, {of: podMetrics}]\n"
	for field, items := range map[string][]string{"nodes": nodes, "workloads": sets, "hpas": hpas, "pods": pods} {
		document += field + ":\n- " + strings.Join(items, "\n- ") + "\n"
	}
	return tempFile(t, "crowd.yaml", document)
}

func checkFits(t *testing.T, args, text string, lines int) {
	t.Helper()
	if got := strings.Count(text, "\n"); got > lines || got < 5 {
		t.Errorf("%s takes %d lines:\n%s", args, got, text)
	}
	for line := range strings.Lines(text) {
		// The plugin never wraps a command, so that the user can paste it.
		isCommand := strings.HasPrefix(line, strings.Repeat(" ", 12)+"kubectl ")
		if utf8.RuneCountInString(strings.TrimSuffix(line, "\n")) > 80 && !isCommand {
			t.Errorf("%s: %q is too long", args, line)
		}
	}
}

func TestAListFitsAScreenAtAnySize(t *testing.T) {
	t.Parallel()
	file := " -f " + largeSnapshot(t, 200, 2)
	for args, want := range map[string][]string{
		"pod -A": {
			"100 of 200 workloads need attention", "sts/set0 2", "Try: Raise maxReplicas",
			"hpa-at-max), and 100 workloads with no warning",
		},
		"hpa -A": {"100 need attention", "more HPAs"},
		"node":   {"175 more nodes"},
	} {
		text := onTerminal(t, plugin, strings.Fields(args+file)...)
		checkFits(t, args, text, 60)
		plugintest.Contains(t, text, want...)
	}
}

func TestScriptsKeepARowForEveryPod(t *testing.T) {
	t.Parallel()
	file := " -f " + largeSnapshot(t, 2, 30)
	for _, subject := range []string{"pod -A", "set0"} {
		outputs := map[string]string{"a pipe": plugin.Text(t, strings.Fields(subject+file)...)}
		for _, flag := range []string{"-o wide", "--containers", "--no-headers", "--sort-by=name"} {
			outputs[flag] = onTerminal(t, plugin, strings.Fields(subject+" "+flag+file)...)
		}
		for way, text := range outputs {
			if rows := regexp.MustCompile(`(?m)^(team0 +)?set0-\d+ `).FindAllString(text, -1); len(rows) != 30 {
				t.Errorf("%s with %s has %d rows:\n%s", subject, way, len(rows), text)
			}
		}
	}
}

func TestAWorkloadWithOneCauseFitsFortyLines(t *testing.T) {
	t.Parallel()
	large := " -f " + largeSnapshot(t, 1, 300)
	runs := []string{"set0" + large, "hpa set0" + large}
	demo := reportOf(t, plugin, "pod", "--demo", "-n", "shop")
	for _, pod := range demo.Pods {
		runs = append(runs, "--demo "+pod.Name)
	}
	for _, hpa := range demo.HPAs {
		runs = append(runs, "--demo "+hpa.Name, "--demo hpa "+hpa.Name)
	}
	for _, name := range []string{"rolling", "agent", "killed", "nightly"} {
		runs = append(runs, name+" -f "+scenesDir+"/workloads.yaml")
	}
	for _, args := range runs {
		// The demo adds a timeline to the view of this workload.
		if !strings.Contains(args, "slow-start") {
			checkFits(t, args, onTerminal(t, plugin, strings.Fields(args)...), 40)
		}
	}
	plugintest.Contains(t, onTerminal(t, plugin, strings.Fields(runs[0])...), "300 pods use 304m each", "more pods")
}

func TestAWatchShowsTheWorstFirstAndACommandWhole(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf)
	s, terminal := start(t, live.With("NO_COLOR=1"), true, "api", "-w", "--interval=1h")
	s.readUntil(t, "Ctrl-C ends.")
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 22, Cols: 60}); err != nil {
		t.Fatal(err)
	}
	s.readUntil(t, "\x1b[H\x1b[J")
	frame := s.readUntil(t, "Ctrl-C prints them)")
	plugintest.Contains(t, frame, "[throttled]", "set resources deployment/api -c app --limits=cpu=4000m")
	rows := 0
	for line := range strings.SplitSeq(strings.ReplaceAll(frame, "\r", ""), "\n") {
		rows += max(utf8.RuneCountInString(line)-1, 0)/60 + 1
	}
	if rows > 22 {
		t.Errorf("it takes %d rows:\n%s", rows, frame)
	}
}
