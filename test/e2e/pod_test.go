//go:build e2e

package e2e

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func TestAHealthyPodShowsItsKnownUsageAndNoAlarm(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "steady", scenario(t, "steady"))
	waitForReport(t, "pod deploy/steady -n "+namespace, func(r report) bool {
		pod := r.Pods[0]
		return len(r.Pods) == 2 &&
			between(pod.UsageMillicores, 35, 50) &&
			pod.PercentOf.HPATarget != nil &&
			pod.PercentOf.NodeCapacity != nil &&
			pod.Throttling.QuotaMilliseconds == 50 &&
			len(r.Alarms())+len(r.Gaps) == 0
	})
}

func TestPodLevelResources(t *testing.T) {
	t.Parallel()
	needVersion(t, 34)
	namespace := newNamespace(t, "pod-level", scenario(t, "pod-level"))
	waitForReport(t, "pod pod-level -n "+namespace, func(r report) bool {
		pod := r.Pods[0]
		return plugintest.Is(pod.RequestMillicores, 60) &&
			plugintest.Is(pod.LimitMillicores, 300) &&
			between(pod.UsageMillicores, 25, 40)
	})
}

func TestAResizeThatCannotFit(t *testing.T) {
	t.Parallel()
	needVersion(t, 33)
	const (
		small = `{apiVersion: v1, kind: Pod, metadata: {name: app},
			spec: {containers: [{name: app, image: "lab.test/burn:1", resources: {requests: {cpu: 10m}}}]}}`
		huge = `{"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "900500m"}}}]}}`
	)
	namespace := newNamespace(t, "resize", small)
	retryKubectl(t, "-n", namespace, "wait", "--for=condition=Ready", "pod/app")
	kubectl.Text(t, "-n", namespace, "patch", "pod", "app", "--subresource=resize", "-p", huge)
	waitForReport(t, "pod app -n "+namespace, func(r report) bool {
		pod := r.Pods[0]
		return r.Finding("resize-pending") != nil &&
			plugintest.Is(pod.RequestInForceMillicores, 10) &&
			plugintest.Is(pod.SchedulerRequestMillicores, 10)
	})
}

// A static pod has a different UID in the kubelet than its mirror pod has in the API server.
func TestAStaticPod(t *testing.T) {
	t.Parallel()
	waitForReport(t, "pod -n kube-system -l component=kube-apiserver", func(r report) bool {
		pod := r.Pods[0]
		return plugintest.Is(pod.RequestMillicores, 250) && *pod.UsageMillicores > 0 && len(r.Gaps) == 0
	})
}
