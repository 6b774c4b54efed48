package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func withIgnoreAnnotation(ids, manifest string) string {
	return strings.Replace(manifest, "metadata: {name:", "metadata: {annotations: {cpuwhy/ignore: '"+ids+"'}, name:", 1)
}

func TestIgnoringInFiles(t *testing.T) {
	t.Parallel()
	web, worker := deployment("web", noRequest), deployment("worker", "{requests: {cpu: 250}}")
	hpa := autoscaler("Deployment/web")
	tight := deployment("web", "{requests: {cpu: 200m}, limits: {cpu: 400m}}")
	runGateCases(t, []gateCase{
		{
			name: "the flag", files: oneFile(web, worker), args: "-f . --ignore no-request",
			alarms: list("unit-slip worker"), wantText: list("Ignored: 1 finding (no-request).", "1 of 2 workloads"),
		},
		{
			name: "several", files: oneFile(web, worker), args: "-f . --ignore no-request,throttled --ignore unit-slip",
			wantText: list("Only ignored findings show in their settings."),
		},
		{
			name: "a paste", files: oneFile(web), args: "explain all.yaml --ignore no-request",
			wantText: list("Ignored: 1"),
		},
		{
			name: "a typo in the flag", files: oneFile(web), args: "-f . --ignore no-reqest", fails: true,
			wantText: list(`did you mean "no-request"`),
		},
		{
			name:  "a typo in an annotation",
			files: oneFile(worker, withIgnoreAnnotation("no_request", web)), fails: true,
			wantText: list(`all.yaml:13: cpuwhy/ignore on Deployment web: finding "no_request" not found`),
		},
		{
			name: "its own workload only", files: oneFile(withIgnoreAnnotation("no-request, unit-slip", worker), web),
			alarms: list("no-request web"),
		},
		{
			name:  "a bare pod",
			files: oneFile(withIgnoreAnnotation("no-request", object("v1 Pod a", "{containers: [{name: a}]}"))),
		},
		{
			name: "the rest of the pair", files: oneFile(withIgnoreAnnotation("no-request", web), hpa),
			alarms: list("hpa-missing-request web"),
		},
		{name: "on the workload", files: oneFile(withIgnoreAnnotation("no-request,hpa-missing-request", web), hpa)},
		{name: "on the HPA", files: oneFile(web, withIgnoreAnnotation("no-request,hpa-missing-request", hpa))},
		{
			name: "a what-if", files: oneFile(tight, withIgnoreAnnotation("hpa-target-unreachable", hpa)),
			args: "hpa -f . --what-if target=200",
		},
	})
}

func TestIgnoringACauseLeavesItsSymptoms(t *testing.T) {
	t.Parallel()
	args := list("--demo", "shared")
	symptom := slices.IndexFunc(reportOf(t, plugin, args...).Findings, func(f plugintest.Finding) bool {
		return f.ID == "hpa-at-max" && f.CausedBy == "hpa-foreign-pods"
	})
	r := reportOf(t, plugin, append(args, "--ignore=hpa-foreign-pods")...)
	left := r.Finding("hpa-at-max")
	if symptom < 0 || left == nil || left.CausedBy != "" || len(left.Advice) == 0 ||
		r.Ignored[0].ID != "hpa-foreign-pods" {
		t.Errorf("got %+v", r.Verdict)
	}
}

func TestAnIgnoredFaultIsNotCalledHealthy(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf)
	text := live.Text(t, "pod", "api-7f-b", "--ignore=throttled", "--fail-on=warning")
	plugintest.Contains(t, text, "Only ignored findings show", "Ignored: 1 finding (throttled).")
}

// ignoringDeploymentWithPod returns a Deployment in namespace shop that ignores the given findings, and a running pod
// of that Deployment with no CPU request.
func ignoringDeploymentWithPod(name, ignored string) string {
	const pod = `apiVersion: v1
kind: Pod
metadata:
  name: %[1]s-5d-a
  namespace: shop
  labels: {app: %[1]s, pod-template-hash: 5d}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-5d, uid: r, controller: true}]
spec: {containers: [{name: app}]}
status: {phase: Running}`
	annotated := withIgnoreAnnotation(ignored, deployment(name, noRequest))
	workload := strings.Replace(annotated, "name:", "namespace: shop, name:", 1)
	return yamlStream(workload, fmt.Sprintf(pod, name))
}

func TestTheAnnotationWorksOnACluster(t *testing.T) {
	t.Parallel()
	// With this many workloads, the plugin lists the Deployments instead of getting them one by one.
	objects := list(ignoringDeploymentWithPod("loud", "no-reqest"))
	for name := range strings.SplitSeq("abcdef", "") {
		objects = append(objects, ignoringDeploymentWithPod("quiet-"+name, "no-request"))
	}
	inBothEncodings(t, func(t *testing.T, encoding fakeapi.Encoding) {
		server, live := newShop(t, encoding, objects...)
		saved := tempFile(t, "saved.json", "")
		for _, r := range []plugintest.Report{
			reportOf(t, live, "pod", "--kubelet=never", "--save", saved), reportOf(t, plugin, "-f", saved),
		} {
			if len(r.Ignored) != 6 || r.Finding("no-request").Object.Name != "loud" {
				t.Errorf("got %+v", r.Verdict)
			}
			namesTypo := func(g plugintest.Gap) bool { return strings.Contains(g.Why, "no-reqest") }
			if !slices.ContainsFunc(r.Gaps, namesTypo) {
				t.Errorf("the unknown id is in no gap: %+v", r.Gaps)
			}
		}
		plugintest.Contains(t, live.Text(t, "quiet-a"), "Ignored: 1 finding")

		server.Intercept(func(w http.ResponseWriter, r *http.Request, answer http.HandlerFunc) {
			if r.URL.Path == shopDeployments {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			answer(w, r)
		})
		plugintest.Contains(t, live.Text(t, "pod"), "7 containers have no CPU request",
			"has the annotation cpuwhy/ignore")
	})
}
