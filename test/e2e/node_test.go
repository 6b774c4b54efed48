//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// unevenPods are pods whose effective request differs from the sum of their containers' requests.
const unevenPods = `
apiVersion: v1
kind: Pod
metadata: {name: with-sidecar}
spec:
  initContainers:
    - {name: migrate, image: "lab.test/burn:1", resources: {requests: {cpu: 15m}}, command: [/bin/true]}
    - {name: proxy, image: "lab.test/burn:1", resources: {requests: {cpu: 10m}}, restartPolicy: Always}
  containers: [{name: app, image: "lab.test/burn:1", resources: {requests: {cpu: 2m}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: pod-level}
spec:
  resources: {requests: {cpu: 7m}}
  containers: [{name: app, image: "lab.test/burn:1"}]`

var describedRequests = regexp.MustCompile(`\n  cpu +(\d+m?) \(`)

// The pods of other tests come and go between the plugin's run and kubectl's, so the test retries until both see the
// same pods.
func TestANodesRequestsMatchKubectls(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "node", unevenPods, scenario(t, "finished"))
	retryKubectl(t, "-n", namespace, "wait", "--for=condition=PodScheduled", "pod", "--all")
	eventually(t, func() error {
		phase := kubectl.Text(t, "-n", namespace, "get", "pod", "finished", "-o=jsonpath={.status.phase}")
		if phase != "Succeeded" {
			return fmt.Errorf("pod finished is %s", phase)
		}
		return nil
	})
	waitForReport(t, "node", func(r report) bool {
		node := r.Nodes[0]
		described := describedRequests.FindStringSubmatch(kubectl.Text(t, "describe", "node", node.Name))
		total := resource.MustParse(described[1])
		matches := plugintest.Is(node.RequestedMillicores, total.MilliValue()) ||
			plugintest.Is(node.DescribedRequestedMillicores, total.MilliValue())
		return matches && node.OutsidePodsMillicores != nil
	})
}

// tooLarge requests more CPU than any node has. The request is not a whole number of cores, so that the plugin cannot
// put it down to a missing "m".
const tooLarge = `
apiVersion: v1
kind: Pod
metadata: {name: too-large}
spec:
  containers: [{name: app, image: "lab.test/burn:1", resources: {requests: {cpu: 999500m}}}]`

func TestAPodThatTheSchedulerRefusesFallsShort(t *testing.T) {
	t.Parallel()
	waitForText(t, "pod too-large -n "+newNamespace(t, "too-large", tooLarge), "short.")
}

func TestAUnitTypoIsWhyAPodIsUnschedulable(t *testing.T) {
	t.Parallel()
	waitForReport(t, "pod unit-slip -n "+newNamespace(t, "unit-slip", scenario(t, "unit-slip")), func(r report) bool {
		return r.Finding("unschedulable").CausedBy == "unit-slip"
	})
}
