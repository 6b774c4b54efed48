//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const onTheWorker = "nodeSelector: {kubernetes.io/hostname: worker}, tolerations: [{key: lab.test/worker}], "

// The subtests run one after another, because the worker has only one CPU.
func TestOnCgroupV2(t *testing.T) {
	if !hasWorker {
		t.Skip(`needs the lab's worker: run "make e2e-cgroup-v2"`)
	}
	t.Run("a change of load", func(t *testing.T) { followChangeOfLoad(t, onTheWorker+podWith(idleUntilSignal)) })
	t.Run("a pod-level limit", aPodLevelLimitIsThrottling)
	t.Run("a noisy neighbor", aVictimNamesItsNeighborAndGetsItsDemand)
	for name, test := range processTests {
		t.Run("processes "+name, func(t *testing.T) { test(t, onTheWorker) })
	}
}

func aPodLevelLimitIsThrottling(t *testing.T) {
	namespace := newNamespace(t, "pod-level", workerScenario(t, "pod-level"))
	waitForReport(t, "deploy/pod-level -n "+namespace, func(r report) bool {
		alarms := r.Alarms()
		return slices.Contains(alarms, "throttled") && !slices.Contains(alarms, "starved") &&
			!r.Pods[0].Waiting.SinceStart && between(r.Pods[0].PercentOf.Limit, 80, 110)
	})
}

func aVictimNamesItsNeighborAndGetsItsDemand(t *testing.T) {
	namespace := newNamespace(t, "neighbor", workerScenario(t, "victim"), workerScenario(t, "crowder"))
	kubectl.Text(t, "-n", namespace, "scale", "deploy/crowder", "--replicas=1")
	waitForReport(t, "deploy/crowder -n "+namespace, func(r report) bool {
		return slices.Contains(r.Alarms(), "noisy-neighbor") && r.Finding("starved") == nil
	})

	victim := "deploy/victim -n " + namespace
	raises := func(a plugintest.Advice) bool { return strings.Contains(a.Command, "--requests=cpu=") }
	starved := waitForReport(t, victim, func(r report) bool {
		f := r.Finding("starved")
		return f.Severity == "warning" && strings.Contains(f.Summary, namespace+"/crowder-") && raises(f.Advice[0]) &&
			r.Pods[0].Waiting.PercentOfTime > 80 && between(r.Pods[0].UsageMillicores, 40, 100)
	}).Finding("starved")

	applyAdvice(t, starved.Advice[0], namespace, "victim")
	waitForReport(t, victim, func(r report) bool {
		raisesAgain := func(f plugintest.Finding) bool { return slices.ContainsFunc(f.Advice, raises) }
		return len(r.Pods) == 1 && between(r.Pods[0].UsageMillicores, 180, 260) &&
			!slices.ContainsFunc(r.Findings, raisesAgain)
	})
}
