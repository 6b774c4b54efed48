package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// pendingReplica returns a pod of Deployment api that has been unschedulable since the given time.
func pendingReplica(since time.Time, reasons string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata:
  name: api-7f-p
  namespace: shop
  labels: {app: api, pod-template-hash: 7f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-7f, uid: r1, controller: true}]
spec: {containers: [{name: app, resources: {requests: {cpu: 3500m}}}]}
status:
  phase: Pending
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: %q, lastTransitionTime: %q}]`,
		"0/2 nodes are available: "+reasons+".", since.Format(time.RFC3339))
}

func podEvent(name, pod, reason, message string, at time.Time) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Event
metadata: {name: %s, namespace: shop}
involvedObject: {kind: Pod, name: %s, namespace: shop}
reason: %s
message: %q
lastTimestamp: %q`, name, pod, reason, message, at.Format(time.RFC3339))
}

func TestNodeAutoscalerEventsAreReported(t *testing.T) {
	t.Parallel()
	now := time.Now()
	hourAgo := now.Add(-time.Hour)
	const nominated, atMax = "Pod should schedule on: nodeclaim/general-x", "pod didn't trigger scale-up: 1 max size"
	for name, c := range map[string]struct {
		since, eventTime                    time.Time
		reason, message, severity, wantText string
	}{
		"Karpenter is on time": {now, now, "Nominated", nominated, "info", "adding one: nodeclaim/general-x"},
		"the autoscaler is on time": {
			now, now, "TriggeredScaleUp", "pod triggered scale-up: [{pool 2->3 (max: 9)}]", "info", "pool 2->3",
		},
		"the node is late":        {hourAgo, now, "Nominated", nominated, "critical", "the pod still has none"},
		"the autoscaler gives up": {now, now, "NotTriggerScaleUp", atMax, "critical", "adds no node: 1 max size"},
		"Karpenter gives up": {
			now, now, "FailedScheduling", "Failed to schedule pod, limits of nodepool general", "critical",
			"Karpenter adds no node: limits of nodepool general",
		},
		"about an earlier pod": {now, hourAgo, "Nominated", nominated, "critical", "add a node"},
	} {
		_, live := newShop(t, fakeapi.Protobuf,
			pendingReplica(c.since, "2 Insufficient cpu"), podEvent("e", "api-7f-p", c.reason, c.message, c.eventTime))
		for _, args := range list("api", "hpa api", "hpa") {
			f := reportOf(t, live, strings.Fields(args+" --kubelet=never")...).Finding("unschedulable")
			if f == nil || f.Severity != c.severity || !strings.Contains(f.Summary+f.Advice[0].Text, c.wantText) {
				t.Errorf("%s, %s: got %+v", name, args, f)
			}
		}
	}
}

func TestUnschedulablePodsGetNoAdviceToRaiseMaxReplicas(t *testing.T) {
	t.Parallel()
	deployment, hpa := shopManifests(t)
	busy := edited(t, hpa, "maxReplicas: 10", "maxReplicas: 3", "averageUtilization: 50", "averageUtilization: 5")
	_, live := newShop(t, fakeapi.Protobuf, busy, strings.ReplaceAll(deployment, "replicas: 2", "replicas: 3"),
		pendingReplica(time.Now(), "2 Insufficient cpu"))
	advice := reportOf(t, live, "hpa", "api").Finding("hpa-at-max").Advice
	if len(advice) != 1 || advice[0].Command != "" || !strings.Contains(advice[0].Text, "Get nodes") {
		t.Errorf("got %+v", advice)
	}
}

func TestTheSchedulersOtherReasonsAreKept(t *testing.T) {
	t.Parallel()
	for reason, want := range map[string]string{
		"had volume node affinity conflict":              "1 cannot reach its volume",
		"didn't match PersistentVolume's node affinity":  "on the node of its volume",
		"didn't match pod anti-affinity rules":           "1 is ruled out by pod anti-affinity",
		"didn't match pod topology spread constraints":   "allow a larger skew",
		"didn't have free ports for the requested ports": "free ports",
	} {
		_, live := newShop(t, fakeapi.Protobuf, pendingReplica(time.Now(), "1 Insufficient cpu, 1 node(s) "+reason))
		text := live.Text(t, "api-7f-p", "--kubelet=never")
		plugintest.Contains(t, text, want)
		if strings.Contains(text, "The best") {
			t.Errorf("%s: a node that may be barred is the best:\n%s", reason, text)
		}
	}
}

func TestOneWorkloadDoesNotPageThroughItsNamespacesEvents(t *testing.T) {
	t.Parallel()
	const timedOut = "Readiness probe failed: timeout"
	events := list(podEvent("z", "api-7f-b", "Unhealthy", timedOut, time.Now()))
	for i := range 1600 {
		events = append(events, podEvent(fmt.Sprint("e", i), "other", "Unhealthy", timedOut, time.Now()))
	}
	server, live := newShop(t, fakeapi.Protobuf, events...)
	plugintest.Contains(t, live.Text(t, "deploy/api", "--kubelet=never"), "readiness probe")
	for _, request := range server.Requests() {
		if strings.HasSuffix(request.URL.Path, "/events") && request.URL.Query().Has("continue") {
			t.Errorf("it asked for %s", request)
		}
	}
}
