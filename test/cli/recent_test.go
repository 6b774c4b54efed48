package cli

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// killedPod is a version of pod api-7f-b that its liveness probe has killed, with the events. The shop's kubelet
// reports that this pod is throttled.
const killedPod = `
apiVersion: v1
kind: Pod
metadata:
  name: api-7f-b
  namespace: shop
  uid: ub
  labels: {app: api, pod-template-hash: 7f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-7f, uid: r1, controller: true}]
spec:
  nodeName: worker-1
  containers:
    - name: app
      resources: {requests: {cpu: 400m}, limits: {cpu: "1"}}
      args: [--password=not-for-sharing]
      env: [{name: JAVA_OPTS, value: "-Dpassword=not-for-sharing -XX:ActiveProcessorCount=4"}]
status:
  phase: Running
  containerStatuses:
    - name: app
      containerID: "containerd://cb"
      restartCount: 6
      state: {running: {startedAt: "2026-02-01T00:00:01Z"}}
      lastState: {terminated: {exitCode: 137, reason: Error, finishedAt: "NOW"}}
---
apiVersion: v1
kind: Event
metadata: {name: unhealthy, namespace: shop}
involvedObject: {kind: Pod, name: api-7f-b, fieldPath: "spec.containers{app}"}
reason: Unhealthy
message: 'Liveness probe failed: command "check --password=not-for-sharing" timed out'
count: 18
lastTimestamp: "NOW"
---
apiVersion: v1
kind: Event
metadata: {name: killing, namespace: shop}
involvedObject: {kind: Pod, name: api-7f-b, fieldPath: "spec.containers{app}"}
reason: Killing
message: Container app failed liveness probe, will be restarted
lastTimestamp: "NOW"`

func newShopWithKills(t *testing.T, encoding fakeapi.Encoding) (*fakeapi.Server, plugintest.Program) {
	t.Helper()
	return newShop(t, encoding, strings.ReplaceAll(killedPod, "NOW", time.Now().Format(time.RFC3339)))
}

func TestThrottlingIsLinkedToLivenessProbeKills(t *testing.T) {
	t.Parallel()
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShopWithKills(t, encoding)
		path := tempFile(t, "saved.json", "")
		for _, args := range [][]string{{"api", "--save", path}, {"api", "-f", path}, {"pod", "api-7f-b"}} {
			text := live.Text(t, args...)
			plugintest.Contains(t, text,
				"is throttled, and its liveness probe keeps killing it",
				"was killed by its liveness probe: 6 restarts",
				"The liveness probe of app timed out: 18 failures",
				"Also: Give the probe more time",
				"ActiveProcessorCount=4 under a limit of 1000m")
			if strings.Contains(text+readFile(t, path), "not-for-sharing") {
				t.Errorf("%q shows or saves a secret", args)
			}
		}
	})
}

func TestWithoutTheKubeletTheLimitIsOnlyASuspect(t *testing.T) {
	t.Parallel()
	server, live := newShopWithKills(t, fakeapi.Protobuf)
	server.Handle(cadvisorPath, fakeapi.Status(http.StatusForbidden))
	plugintest.Contains(t, strings.Join(reportOf(t, live, "api").Answer, " "),
		"keeps killing container app for being slow, which its 1000m limit may cause", "Not checked: throttling.")
}

func TestADeploymentsConditionsDescribeItsRollout(t *testing.T) {
	t.Parallel()
	deployment, _ := shopManifests(t)
	stuck := strings.Replace(deployment, "status: {replicas: 2}", `status:
  replicas: 2
  conditions:
    - {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}
    - {type: ReplicaFailure, status: "True", reason: FailedCreate, message: "exceeded quota: team"}`, 1)
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, stuck)
		for _, args := range []string{"api", "hpa api", "pod api-7f-a"} {
			plugintest.Contains(t, live.Text(t, strings.Fields(args)...),
				"Its new pods are refused: exceeded quota: team", "Its rollout is stuck")
		}
	})
}
