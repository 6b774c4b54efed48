//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// newSharedLoad starts a scenario whose pods split a fixed total load, as the plugin's predictions assume, and returns
// its namespace. If each pod had a fixed load instead, several replica counts would be stable, and the HPA would stay
// wherever a rollout left it.
func newSharedLoad(t *testing.T, name string, each, total int, edits ...edit) string {
	t.Helper()
	const (
		ownLoad    = "--millicores=%d, --period=100ms]"
		sharedLoad = `--millicores=%d, --period=200ms, --share=/peers]
          volumeMounts: [{name: peers, mountPath: /peers}]`
		volume = `volumes: [{name: peers, hostPath: {path: /var/lib/burn-peers/%s, type: DirectoryOrCreate}}]
      containers:`
		// Without a stabilization window, the HPA controller undoes an overshoot at once instead of five minutes later.
		noWindow = `behavior: {scaleDown: {stabilizationWindowSeconds: 0}}
  metrics:`
	)
	namespace := newNamespace(t, name)
	sharing := []edit{
		{fmt.Sprintf(ownLoad, each), fmt.Sprintf(sharedLoad, total)},
		{"containers:", fmt.Sprintf(volume, namespace)},
		{"metrics:", noWindow},
	}
	create(t, namespace, scenario(t, name, slices.Concat(sharing, edits)...))
	return namespace
}

// runCommand runs the kubectl command of the advice exactly as the plugin printed it.
func runCommand(t *testing.T, advice plugintest.Advice) {
	t.Helper()
	t.Logf("%s\n%s", advice.Command, advice.Effect)
	words, err := shellquote.Split(advice.Command)
	if err != nil || words[0] != "kubectl" {
		t.Fatalf("%q: %v", advice.Command, err)
	}
	kubectl.Text(t, words[1:]...)
}

// applyAdvice runs the command of the advice, and waits until the Deployment has rolled out.
func applyAdvice(t *testing.T, advice plugintest.Advice, namespace, deployment string) {
	t.Helper()
	runCommand(t, advice)
	retryKubectl(t, "-n", namespace, "rollout", "status", "deploy/"+deployment, "--timeout=1m")
}

var predictedReplicas = regexp.MustCompile(`(?:stay at|go from \d+ to) (\d+) replica`)

// followHPAAdvice applies the first advice of a finding. It then waits until the finding is gone and the HPA has
// converged on the predicted replica count. settled reports whether the figures have reached those of the scenario, so
// that the prediction is not based on a distorted sample.
func followHPAAdvice(t *testing.T, namespace, name, id string, settled func(report) bool) {
	t.Helper()
	args := fmt.Sprintf("hpa deploy/%s -n %s", name, namespace)
	advice := waitForReport(t, args, func(r report) bool {
		first := r.Finding(id).Advice[0]
		return first.Command != "" && predictedReplicas.MatchString(first.Effect) &&
			controllerConverged(r) && settled(r)
	}).Finding(id).Advice[0]
	want, err := strconv.Atoi(predictedReplicas.FindStringSubmatch(advice.Effect)[1])
	if err != nil {
		t.Fatal(err)
	}
	applyAdvice(t, advice, namespace, name)

	const counts = "-o=jsonpath={.status.currentReplicas} {.status.desiredReplicas}"
	waitForReport(t, args, func(r report) bool {
		return r.Finding(id) == nil &&
			controllerConverged(r) &&
			plugintest.Is(r.HPAs[0].ProposedReplicas, want) &&
			kubectl.Text(t, "-n", namespace, "get", "hpa", name, counts) == fmt.Sprint(want, want)
	})
}

func utilizationBetween(r report, low, high int) bool {
	return between(r.HPAs[0].Metrics[0].Utilization, low, high)
}

// The workload does the same amount of work each second under either limit. The old limit only delayed that work.
func TestAdviceEndsThrottlingAtALowAverage(t *testing.T) {
	t.Parallel()
	// A busy machine lowers the percentage of throttled periods, and with it the advised limit. The load is reduced so
	// that its bursts fit even the lowest limit that can be advised, 400m.
	namespace := newNamespace(t, "bursty", scenario(t, "bursty", edit{"--millicores=40", "--millicores=35"}))
	args := "pod deploy/bursty -n " + namespace
	advice := waitForReport(t, args, func(r report) bool {
		return r.Finding("throttled").Advice[0].Command != "" && between(r.Pods[0].PercentOf.Limit, 20, 60)
	}).Finding("throttled").Advice[0]
	applyAdvice(t, advice, namespace, "bursty")
	waitForReport(t, args, func(r report) bool {
		return r.Finding("throttled") == nil && len(r.Pods) == 1 && r.Pods[0].Throttling.WindowSeconds > 30
	})
}

// The pods share a load of 10m, which one replica can carry once the HPA is able to compute a utilization.
func TestAdviceAddsTheMissingRequest(t *testing.T) {
	t.Parallel()
	const id = "hpa-missing-request"
	followHPAAdvice(t, newSharedLoad(t, "blind", 10, 10), "blind", id, func(r report) bool {
		return strings.Contains(r.Finding(id).Advice[0].Text, "10m")
	})
}

// The pods share a load of 60m, which is too much for one replica at the new request.
func TestAdviceClearsHPAAtMax(t *testing.T) {
	t.Parallel()
	namespace := newSharedLoad(t, "capped", 30, 60, edit{"replicas: 1", "replicas: 2"})
	followHPAAdvice(t, namespace, "capped", "hpa-at-max", func(r report) bool {
		pods := r.HPAs[0].Pods
		return utilizationBetween(r, 290, 340) && len(pods) == 2 && pods[0].Class == "ready" && pods[1].Class == "ready"
	})
}

// The pods share a load of 36m. The requests are chosen to keep the prediction far from the next replica count, because
// each pod's own overhead could otherwise push the HPA to that count.
func TestAdviceScalesOnTheBusyContainer(t *testing.T) {
	t.Parallel()
	needVersion(t, 29)
	namespace := newSharedLoad(t, "diluted", 30, 36,
		edit{"cpu: 20m", "cpu: 40m"},
		edit{"cpu: 150m", "cpu: 10m"},
		edit{"cpu: 100m", "cpu: 60m"})
	followHPAAdvice(t, namespace, "diluted", "hpa-diluted", func(r report) bool {
		return utilizationBetween(r, 34, 42)
	})
}
