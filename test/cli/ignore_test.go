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

func ignoring(ids, manifest string) string {
	return strings.Replace(manifest, "metadata: {name:", "metadata: {annotations: {cpuwhy/ignore: '"+ids+"'}, name:", 1)
}

func TestIgnoringInFiles(t *testing.T) {
	t.Parallel()
	web, worker := deployment("web", unrequested), deployment("worker", "{requests: {cpu: 250}}")
	hpa, tight := autoscaler("Deployment/web"), deployment("web", "{requests: {cpu: 200m}, limits: {cpu: 400m}}")
	runGates(t, []gateCase{
		{
			name: "the flag", files: oneFile(web, worker), args: "-f . --ignore no-request",
			alarms: list("unit-slip worker"), says: list("Ignored: 1 finding (no-request).", "1 of 2 workloads"),
		},
		{
			name: "several", files: oneFile(web, worker), args: "-f . --ignore no-request,throttled --ignore unit-slip",
			says: list("Only ignored findings show in their settings."),
		},
		{name: "a paste", files: oneFile(web), args: "explain all.yaml --ignore no-request", says: list("Ignored: 1")},
		{
			name: "a slip in the flag", files: oneFile(web), args: "-f . --ignore no-reqest", fails: true,
			says: list(`did you mean "no-request"`),
		},
		{
			name: "a slip in an annotation", files: oneFile(worker, ignoring("no_request", web)), fails: true,
			says: list(`all.yaml:13: cpuwhy/ignore on Deployment web: finding "no_request" not found`),
		},
		{
			name: "its own workload only", files: oneFile(ignoring("no-request, unit-slip", worker), web),
			alarms: list("no-request web"),
		},
		{name: "a bare pod", files: oneFile(ignoring("no-request", object("v1 Pod a", "{containers: [{name: a}]}")))},
		{
			name: "the rest of the pair", files: oneFile(ignoring("no-request", web), hpa),
			alarms: list("hpa-missing-request web"),
		},
		{name: "on the workload", files: oneFile(ignoring("no-request,hpa-missing-request", web), hpa)},
		{name: "on the HPA", files: oneFile(web, ignoring("no-request,hpa-missing-request", hpa))},
		{
			name: "a what-if", files: oneFile(tight, ignoring("hpa-target-unreachable", hpa)),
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

// applied is a Deployment in the shop, with a pod that has no request.
func applied(name, ignored string) string {
	const pod = `apiVersion: v1
kind: Pod
metadata:
  name: %[1]s-5d-a
  namespace: shop
  labels: {app: %[1]s, pod-template-hash: 5d}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-5d, uid: r, controller: true}]
spec: {containers: [{name: app}]}
status: {phase: Running}`
	workload := strings.Replace(ignoring(ignored, deployment(name, unrequested)), "name:", "namespace: shop, name:", 1)
	return stream(workload, fmt.Sprintf(pod, name))
}

func TestTheAnnotationWorksOnACluster(t *testing.T) {
	t.Parallel()
	// More workloads than are read one by one.
	objects := list(applied("loud", "no-reqest"))
	for name := range strings.SplitSeq("abcdef", "") {
		objects = append(objects, applied("quiet-"+name, "no-request"))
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
			if !slices.ContainsFunc(r.Gaps,
				func(g plugintest.Gap) bool { return strings.Contains(g.Why, "no-reqest") }) {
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
