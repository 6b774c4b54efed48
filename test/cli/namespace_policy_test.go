package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

const fullQuota = `
apiVersion: v1
kind: ResourceQuota
metadata: {name: team, namespace: shop}
spec: {hard: {requests.cpu: "1"}}
status: {hard: {requests.cpu: "1"}, used: {requests.cpu: 800m}}`

func TestAQuotaThatStopsAScaleUpIsTheCauseInEachViewAndOnceSaved(t *testing.T) {
	t.Parallel()
	deployment, _ := shopManifests(t)
	scaledUp := edited(t, deployment, "  replicas: 2", "  replicas: 4")
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, scaledUp, fullQuota)
		saved := filepath.Join(t.TempDir(), "shop.json")
		live.Text(t, "pod", "--save", saved)
		for _, args := range []string{"api", "hpa api", "hpa", "pod", "hpa api -n shop -f " + saved} {
			blocked := reportOf(t, live, strings.Fields(args)...).Finding("quota-blocked")
			if blocked == nil {
				t.Fatalf("%s lacks the finding", args)
			}
			plugintest.Contains(t, blocked.Summary+blocked.Advice[0].Command, "2 of the 4 pods",
				`"requests.cpu":"1600m"`)
		}
	})
}

func TestANamespaceShowsAWorkloadThatHasNoPodAtAll(t *testing.T) {
	t.Parallel()
	deployment, _ := shopManifests(t)
	_, live := newShop(t, fakeapi.Protobuf, fullQuota,
		edited(t, deployment, "api, ", "jobs, ", "app: api", "app: jobs", "kind: Deployment", "kind: StatefulSet",
			"status: {replicas: 2}", "status: {replicas: 0}"), `
apiVersion: v1
kind: Event
metadata: {name: refused, namespace: shop}
involvedObject: {apiVersion: apps/v1, kind: StatefulSet, name: jobs, namespace: shop}
reason: FailedCreate
message: "exceeded quota: team, requested: requests.cpu=400m, used: requests.cpu=800m, limited: requests.cpu=1"`)
	if blocked := reportOf(t, live, "pod").Finding("quota-blocked"); blocked == nil || blocked.Object.Name != "jobs" {
		t.Errorf("got %+v", blocked)
	}
	for change, refused := range map[string]bool{"request=100m": false, "request=101m": true} {
		r := reportOf(t, live, "sts/jobs", "--what-if", change)
		blocked := r.WhatIf.Finding("quota-blocked") != nil
		if blocked != refused {
			t.Errorf("%s: got %+v", change, r.WhatIf.Findings)
		}
	}
}

func TestQuotasAreNotReadForAHealthyWorkload(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf, fullQuota)
	live.Text(t, "deploy/api", "--kubelet=never")
	live.Text(t, "hpa", "api")
	if requests := fmt.Sprint(server.Requests()); strings.Contains(requests, "resourcequotas") {
		t.Errorf("got %s", requests)
	}
}

func TestThrottlingFromBeforeAResizeIsLeftOut(t *testing.T) {
	t.Parallel()
	pod := strings.Split(readFile(t, shopFile), "---\n")[6]
	resized := edited(t, pod, "  uid: ub\n", `  uid: ub
  generation: 2
  managedFields:
    - {manager: kubectl-patch, operation: Update, subresource: resize, time: "2026-03-01T11:58:00Z", fieldsV1:
       {"f:spec": {"f:containers": {'k:{"name":"app"}': {"f:resources": {"f:limits": {"f:cpu": {}}}}}}}}
`)
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		_, live := newShop(t, encoding, resized)
		for _, args := range []string{"pod api-7f-b", "deploy/api"} {
			r := reportOf(t, live, strings.Fields(args+" --wait=false --what-if=load=1")...)
			if r.Finding("throttled") != nil || !strings.Contains(fmt.Sprint(r.Gaps), "in-place resize") {
				t.Errorf("%s, from one reading: got %+v", args, r.Verdict)
			}
			// Without --wait=false the plugin takes two readings, and both are from after the resize.
			if r := reportOf(t, live, strings.Fields(args)...); !slices.Contains(r.Alarms(), "throttled") {
				t.Errorf("%s, from two readings: got %+v", args, r.Verdict)
			}
		}
	})
}

func TestACommandGoesToTheTemplateOwner(t *testing.T) {
	t.Parallel()
	const template = `{spec: {containers: [{name: app, resources: {requests: {cpu: 400m}, limits: {cpu: "1"}}}]}}`
	pod := strings.Split(readFile(t, shopFile), "---\n")[6]
	ownedBy := func(owner string) string {
		return edited(t, pod, "apps/v1, kind: ReplicaSet, name: api-7f", owner,
			"app: api, pod-template-hash", "rollouts-pod-template-hash")
	}
	for templateOwner, objects := range map[string][]string{
		"cronjob/nightly": {
			ownedBy("batch/v1, kind: Job, name: by-hand"), `
apiVersion: batch/v1
kind: Job
metadata: {name: by-hand, namespace: shop, ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: nightly}]}
spec: {template: ` + template + `}`, `
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: shop}
spec: {jobTemplate: {spec: {template: ` + template + `}}}`,
		},
		"deployment/api": {
			ownedBy("apps/v1, kind: ReplicaSet, name: canary-7f"), `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: canary, namespace: shop}
spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: api}}`,
		},
	} {
		_, live := newShop(t, fakeapi.Protobuf, objects...)
		advice := reportOf(t, live, "pod", "api-7f-b").Finding("throttled").Advice[0]
		plugintest.Contains(t, advice.Command, "set resources "+templateOwner)
	}
}

func TestKEDAsObjectsAreReadWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf, readFile(t, scenesDir+"/surroundings.yaml"))
	saved := filepath.Join(t.TempDir(), "events.json")
	text := live.Text(t, "hpa", "-n", "events", "--save", saved, "-o", "wide")
	plugintest.Contains(t, text, "[hpa-paused]", "[hpa-trigger-failed]")
	if strings.Contains(text+readFile(t, saved), "not-for-sharing") {
		t.Error("a trigger's password was printed or saved")
	}
}
