//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const steadyService = `{apiVersion: v1, kind: Service, metadata: {name: front},
	spec: {selector: {app: steady}, ports: [{port: 80}]}}`

func TestAWorkloadIsFoundByItsNameOrItsServices(t *testing.T) {
	t.Parallel()
	namespace := newNamespace(t, "names", quietWorkload(t), steadyService)
	for _, name := range []string{"steady", "deploy steady", "pod steady", "svc/front", "front"} {
		waitForReport(t, name+" -n "+namespace, func(r report) bool {
			w := r.Workloads[0]
			return w.Kind == "Deployment" && w.Name == "steady" &&
				w.PercentOf.NodeCapacity != nil && w.Busiest.Name != ""
		})
	}
	waitForReport(t, "svc/front -A", func(r report) bool {
		return slices.ContainsFunc(r.Workloads, func(w plugintest.Workload) bool { return w.Namespace == namespace })
	})
}

// slowProbeDeployment always runs at its CPU limit, and its liveness probe always times out.
const slowProbeDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: lab.test/burn:1
          args: [--millicores=100, --period=100ms]
          resources: {requests: {cpu: 10m}, limits: {cpu: 30m}}
          livenessProbe:
            exec: {command: [sh, -c, "while :; do :; done", not-for-sharing]}
            initialDelaySeconds: 40
            periodSeconds: 2
            failureThreshold: 2`

func TestAThrottledContainerThatItsProbeKills(t *testing.T) {
	t.Parallel()
	args := "app -n " + newNamespace(t, "probe", slowProbeDeployment)
	r := waitForReport(t, args, func(r report) bool {
		// An older kubelet does not report that an exec probe timed out, so the plugin cannot blame the limit there.
		blamed := strings.Contains(r.Finding("throttled").Summary, "its liveness probe too late")
		killed := strings.Contains(fmt.Sprint(r.Recent), "was killed by its liveness probe")
		return killed && (blamed || serverMinor < 23)
	})
	if strings.Contains(fmt.Sprint(r), "not-for-sharing") {
		t.Errorf("the probe's command is in %+v", r)
	}
}
