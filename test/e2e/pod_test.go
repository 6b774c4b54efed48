//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

type report = plugintest.Report

func between[N int | int64 | float64](figure *N, low, high N) bool {
	return figure != nil && low <= *figure && *figure <= high
}

func TestAHealthyPodAgainstEachDenominator(t *testing.T) {
	t.Parallel()
	needScenarios(t)
	pod := await(t, "pod -n shop deploy/steady", func(r report) bool {
		return len(r.Pods) == 2 && between(r.Pods[0].UsageMillicores, 35, 50) && r.Pods[0].Throttling != nil && len(r.Alarms())+len(r.Gaps) == 0
	}).Pods[0]
	use, of := float64(*pod.UsageMillicores), pod.PercentOf
	if !plugintest.Is(of.Request, use) || !plugintest.Is(of.Limit, 100*use/500) || !plugintest.Is(of.HPATarget, 100*use/75) ||
		!plugintest.Is(of.Core, 100*use/1000) || of.NodeCapacity == nil || pod.Throttling.QuotaMilliseconds != 50 {
		t.Errorf("got %+v", pod)
	}
}

func TestThrottlingAtALowAverage(t *testing.T) {
	t.Parallel()
	needScenarios(t)
	await(t, "pod -n shop deploy/bursty", func(r report) bool {
		return r.Finding("throttled") != nil && r.Pods[0].Throttling.PercentOfPeriods > 30 && between(r.Pods[0].PercentOf.Limit, 20, 60)
	})
}

func TestSidecarsAndInitContainers(t *testing.T) {
	t.Parallel()
	needVersion(t, 29)
	needScenarios(t)
	await(t, "pod -n shop -l app=diluted", func(r report) bool {
		return r.Finding("hpa-diluted") != nil && plugintest.Is(r.Pods[0].RequestMillicores, 120) && plugintest.Is(r.Pods[0].SchedulerRequestMillicores, 150)
	})
}

func TestPodLevelResources(t *testing.T) {
	t.Parallel()
	needVersion(t, 34)
	needScenarios(t)
	await(t, "pod -n shop pod-level", func(r report) bool {
		pod := r.Pods[0]
		return plugintest.Is(pod.RequestMillicores, 60) && plugintest.Is(pod.LimitMillicores, 300) && between(pod.UsageMillicores, 25, 40)
	})
}

func TestAResizeThatCannotFit(t *testing.T) {
	t.Parallel()
	needVersion(t, 33)
	namespace := newNamespace(t, "resize", `{apiVersion: v1, kind: Pod, metadata: {name: app},
		spec: {containers: [{name: app, image: "lab.test/burn:1", resources: {requests: {cpu: 10m}}}]}}`)
	kubectl.Text(t, "-n", namespace, "wait", "--for=condition=Ready", "--timeout=170s", "pod/app")
	kubectl.Text(t, "-n", namespace, "patch", "pod", "app", "--subresource=resize", "-p", `{"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "900500m"}}}]}}`)
	await(t, "pod app -n "+namespace, func(r report) bool {
		return r.Finding("resize-pending") != nil && plugintest.Is(r.Pods[0].RequestInForceMillicores, 10) && plugintest.Is(r.Pods[0].SchedulerRequestMillicores, 10)
	})
}

func TestAStaticPod(t *testing.T) {
	t.Parallel()
	await(t, "pod -n kube-system -l component=kube-apiserver", func(r report) bool {
		return plugintest.Is(r.Pods[0].RequestMillicores, 250) && between(r.Pods[0].UsageMillicores, 1, 4000) && len(r.Gaps) == 0
	})
}

func TestASavedFileMatchesTheCluster(t *testing.T) {
	t.Parallel()
	needScenarios(t)
	path := filepath.Join(t.TempDir(), "saved.json")
	live := plugin.Text(t, "pod", "-n", "shop", "-o", "json", "--save", path)
	if diff := cmp.Diff(live, plugin.Text(t, "pod", "-n", "shop", "-o", "json", "-f", path)); diff != "" {
		t.Errorf("(-live +saved):\n%s", diff)
	}
	if saved, err := os.ReadFile(path); err != nil || strings.Contains(string(saved), "not-for-sharing") {
		t.Errorf("the file is unreadable or has an environment value: %v", err)
	}
}
