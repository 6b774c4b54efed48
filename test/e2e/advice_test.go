//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// copyOfScenario puts one workload of the lab's scenarios, and its HPA, in a namespace of its own.
func copyOfScenario(t *testing.T, name string, edits ...string) string {
	t.Helper()
	scenarios, err := os.ReadFile(labFile("scenarios.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	documents := slices.DeleteFunc(strings.Split(string(scenarios), "\n---\n"), func(document string) bool {
		return !strings.Contains(document, "metadata: {name: "+name+", ")
	})
	// A short window lets the controller undo an overshoot while the test waits.
	edits = append(edits, ", namespace: shop", "", "  metrics:\n", "  behavior: {scaleDown: {stabilizationWindowSeconds: 30}}\n  metrics:\n")
	return newNamespace(t, name, strings.NewReplacer(edits...).Replace(strings.Join(documents, "\n---\n")))
}

// sharing gives the edits that make a scenario's pods split a fixed total, through a directory on the node, as predictions assume.
// With a fixed load for each pod, several counts are stable, and the HPA stays at whichever one a rollout left it.
func sharing(name string, each, total int) []string {
	return []string{
		fmt.Sprintf("--millicores=%d, --period=100ms]", each),
		fmt.Sprintf("--millicores=%d, --period=200ms, --share=/peers]\n          volumeMounts: [{name: peers, mountPath: /peers}]", total),
		"      containers:",
		"      volumes: [{name: peers, hostPath: {path: /var/lib/burn-peers/" + name + ", type: DirectoryOrCreate}}]\n      containers:",
	}
}

var predictedReplicas = regexp.MustCompile(`(?:stay at|go from \d+ to) (\d+) replica`)

// followAdvice runs the command of a finding as printed, and waits until the finding is gone and the
// controller rests at the count that was predicted. steady says that the figures are those of the scenario.
func followAdvice(t *testing.T, namespace, command, name, id string, steady func(report) bool) {
	t.Helper()
	args := fmt.Sprintf("%s deploy/%s -n %s", command, name, namespace)
	advice := await(t, args, func(r report) bool {
		f := r.Finding(id)
		return f != nil && len(f.Advice) > 0 && f.Advice[0].Command != "" && (command == "pod" || predictedReplicas.MatchString(f.Advice[0].Effect)) && steady(r)
	}).Finding(id).Advice[0]
	t.Logf("%s\n%s", advice.Command, advice.Effect)
	words, err := shellquote.Split(advice.Command)
	if err != nil || words[0] != "kubectl" {
		t.Fatalf("%q: %v", advice.Command, err)
	}
	kubectl.Text(t, words[1:]...)
	kubectl.Text(t, "-n", namespace, "rollout", "status", "deploy/"+name, "--timeout=170s")

	await(t, args, func(r report) bool {
		if command == "pod" {
			return r.Finding(id) == nil && len(r.Pods) == 1 && r.Pods[0].Throttling != nil && r.Pods[0].Throttling.WindowSeconds > 30
		}
		want := predictedReplicas.FindStringSubmatch(advice.Effect)[1]
		status := kubectl.Text(t, "-n", namespace, "get", "hpa", name, "-o", "jsonpath={.status.currentReplicas} {.status.desiredReplicas}")
		hpa := r.HPAs[0]
		return r.Finding(id) == nil && status == want+" "+want && hpa.Agreement == "exact" && hpa.ProposedReplicas != nil && strconv.Itoa(*hpa.ProposedReplicas) == want
	})
}

func reads(low, high int) func(report) bool {
	return func(r report) bool { return between(r.HPAs[0].Metrics[0].Utilization, low, high) }
}

// The load is the same work each second, which the old limit let through too, only late.
func TestAdviceEndsThrottling(t *testing.T) {
	t.Parallel()
	followAdvice(t, copyOfScenario(t, "bursty"), "pod", "bursty", "throttled", func(r report) bool { return r.Pods[0].Throttling.PercentOfPeriods > 45 })
}

// The pods share 10m, which one replica carries once the HPA can read it.
func TestAdviceAddsTheMissingRequest(t *testing.T) {
	t.Parallel()
	followAdvice(t, copyOfScenario(t, "blind", sharing("blind", 10, 10)...), "hpa", "blind", "hpa-missing-request", func(r report) bool {
		return strings.Contains(r.Finding("hpa-missing-request").Advice[0].Text, "10m")
	})
}

// The pods share 60m, which is too much for one replica at the new request.
func TestAdviceUnpinsTheHPA(t *testing.T) {
	t.Parallel()
	followAdvice(t, copyOfScenario(t, "capped", sharing("capped", 30, 60)...), "hpa", "capped", "hpa-at-max", func(r report) bool {
		return reads(290, 340)(r) && plugintest.Is(r.HPAs[0].CurrentReplicas, 2) && strings.Count(fmt.Sprint(r.HPAs[0].Pods), " ready}") == 2
	})
}

// The pods share 36m. The requests keep the prediction well clear of the next count,
// which each pod's own overhead could otherwise tip it to.
func TestAdviceScalesOnTheBusyContainer(t *testing.T) {
	t.Parallel()
	needVersion(t, 29)
	edits := append(sharing("diluted", 30, 36), "cpu: 20m", "cpu: 40m", "cpu: 150m", "cpu: 10m", "cpu: 100m", "cpu: 60m")
	followAdvice(t, copyOfScenario(t, "diluted", edits...), "hpa", "diluted", "hpa-diluted", reads(34, 42))
}
