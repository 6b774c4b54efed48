//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// sharedLoad is a workload whose pods split 45m evenly, as pods behind a Service split its requests. Its HPA aims at
// 32m a pod, and so needs two. The requests are small, so that the tests all fit on one node.
const sharedLoad = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes: [{name: peers, hostPath: {path: /run/cpuwhy-e2e/NAMESPACE, type: DirectoryOrCreate}}]
      containers:
        - name: app
          image: lab.test/burn:1
          args: [--millicores=45, --period=100ms, --share=/peers]
          volumeMounts: [{name: peers, mountPath: /peers}]
          resources: {requests: {cpu: 10m}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 5
  behavior: {scaleDown: {stabilizationWindowSeconds: 15}}
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 320}}}]
`

// prediction is the outcome that diff gives for one workload.
type prediction struct {
	Now, Then, Settled struct {
		Replicas, UsageMillicores, TotalRequestedMillicores int
		AdmittedReplicas                                    *int
	}
	NewAlarms []struct{ ID string }
}

// pods returns how many pods the workload is predicted to end up with.
func (p prediction) pods() int { return ptr.Deref(p.Settled.AdmittedReplicas, p.Settled.Replicas) }

// Each change leaves only one replica count at which the HPA can stay, so a detour during the rollout does not matter.
func TestDiffPredictsWhereTheHPASettles(t *testing.T) {
	t.Parallel()
	needVersion(t, 23) // The manifests use autoscaling/v2.
	const app = "          resources: {requests: {cpu: 10m}}\n"
	const sidecar = "        - {name: tracer, image: lab.test/burn:1, resources: {requests: {cpu: 10m}}}\n"
	const quota = "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 3}}}\n"
	for name, c := range map[string]struct {
		change   edit
		more     string
		replicas int
	}{
		"a cut request":  {edit{"cpu: 10m", "cpu: 2m"}, "", 5},
		"a lower target": {edit{"Utilization: 320", "Utilization: 190"}, "", 3},
		"a new sidecar":  {edit{app, app + sidecar}, "", 1},
		"another type of target": {
			edit{"type: Utilization, averageUtilization: 320", "type: AverageValue, averageValue: 14m"}, "", 4,
		},
		"replicas set to 1":                {edit{"  replicas: 2", "  replicas: 1"}, "", 2},
		"replicas removed":                 {edit{"  replicas: 2\n", ""}, "", 2},
		"a higher minimum and a new quota": {edit{"minReplicas: 1", "minReplicas: 4"}, quota, 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			namespace := newNamespace(t, "diff")
			grant(t, namespace, "cpuwhy-diff")
			today := strings.Replace(sharedLoad, "NAMESPACE", namespace, 1)
			kubectl.WithStdin(today).Text(t, "-n", namespace, "apply", "-f-")
			changed := strings.Replace(today, c.change.from, c.change.to, 1)

			predicted := predict(t, namespace, c.more+changed, c.replicas)
			if c.more != "" { // The quota has to be in force before the HPA scales.
				kubectl.WithStdin(c.more).Text(t, "-n", namespace, "apply", "-f-")
				waitForQuotaStatus(t, namespace)
			}
			const printCount = "-o=jsonpath={..spec.replicas}"
			count := kubectl.WithStdin(changed).Text(t, "-n", namespace, "apply", "-f-", printCount)
			if count != fmt.Sprint(predicted.Then.Replicas) {
				t.Errorf("applying leaves %s replicas, and %d were predicted", count, predicted.Then.Replicas)
			}
			settled := waitUntilSettled(t, namespace, predicted)
			t.Logf("predicted %d replicas, %d pods, %dm requested, %dm used by a pod and %v; got %d pods that use %dm",
				predicted.Settled.Replicas, predicted.pods(), predicted.Settled.TotalRequestedMillicores,
				predicted.Settled.UsageMillicores, predicted.NewAlarms, len(settled.Pods),
				*settled.Workloads[0].UsageMillicores)
		})
	}
}

// predict waits until diff sees two pods with their usual load, and returns its outcome. It has only the documented
// role.
func predict(t *testing.T, namespace, manifests string, replicas int) (p prediction) {
	t.Helper()
	eventually(t, func() error {
		asUser := "--as=" + userOf(namespace)
		result := plugin.WithStdin(manifests).Run(t, "diff", "-f-", "-n", namespace, asUser, "-o=json")
		var r struct {
			Gaps   []plugintest.Gap
			WhatIf struct{ Outcomes []prediction }
		}
		if err := cmp.Or(exitError(result), json.Unmarshal([]byte(result.Stdout), &r)); err != nil {
			return err
		}
		if len(r.Gaps) > 0 || len(r.WhatIf.Outcomes) != 1 {
			return fmt.Errorf("got %s", result.Stdout)
		}
		p = r.WhatIf.Outcomes[0]
		if p.Now.Replicas != 2 || !between(&p.Now.UsageMillicores, 22, 26) || p.Settled.Replicas != replicas {
			return fmt.Errorf("want %d replicas from 2 pods of about 23m, got %s", replicas, result.Stdout)
		}
		return nil
	})
	return p
}

func waitForQuotaStatus(t *testing.T, namespace string) {
	t.Helper()
	retryKubectl(t, "-n", namespace, "wait", "quota/team", "--for=jsonpath={.status.used.pods}=2", "--timeout=5s")
}

// waitUntilSettled waits until the rollout is over, and the real HPA agrees with the replay that it stays at the
// predicted count. Each pod must request the predicted CPU and use about the predicted amount, which shows that the
// load has spread, and that the HPA is not only passing through that count.
func waitUntilSettled(t *testing.T, namespace string, p prediction) report {
	t.Helper()
	return waitForReport(t, "pod deploy/web --kubelet=never -n "+namespace, func(r report) bool {
		var requested int64
		for _, pod := range r.Pods {
			const slack = 3 // The controller rounds up, and each pod has a little overhead.
			usage := int64(p.Settled.UsageMillicores)
			if !between(pod.UsageMillicores, usage-slack, usage+slack) {
				return false
			}
			requested += *pod.RequestMillicores
		}
		hpa := r.HPAs[0]
		return len(r.Pods) == p.pods() && requested == int64(p.Settled.TotalRequestedMillicores) &&
			*hpa.CurrentReplicas == p.Settled.Replicas && *hpa.DesiredReplicas == p.Settled.Replicas &&
			(hpa.Agreement == "exact" || hpa.Agreement == "lagging")
	})
}
