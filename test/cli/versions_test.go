package cli

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/fakeapi"
	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

func serveVersion(server *fakeapi.Server, version string) {
	server.Handle("/version", fakeapi.Body(fmt.Sprintf(`{"gitVersion": %q}`, version)))
}

func TestMetricsV1GivesUsageButNoMetricsToAnOlderHPAController(t *testing.T) {
	t.Parallel()
	for version, allMetricsFail := range map[string]bool{"v1.37.2": true, "v1.38.0": false} {
		server, live := newShop(t, fakeapi.Protobuf)
		serveVersion(server, version)
		server.Handle("/metrics.k8s.io/v1beta1/", fakeapi.Status(http.StatusNotFound))
		server.Handle("/metrics.k8s.io/v1/", func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = strings.Replace(r.URL.Path, "/v1/", "/v1beta1/", 1)
			server.ServeObjects(w, r)
		})
		r := reportOf(t, live, "pod", "api-7f-a")
		plugintest.Figure(t, "use", r.Pods[0].UsageMillicores, 300)
		if !allMetricsFail {
			plugintest.Figure(t, "desired", r.HPAs[0].DesiredReplicas, 4)
			plugintest.Contains(t, fmt.Sprint(r.Gaps), "rules in Kubernetes 1.38", "up to 1.37")
			continue
		}
		plugintest.Figure(t, "desired", r.HPAs[0].DesiredReplicas, 2)
		plugintest.Contains(t, r.Finding("hpa-no-metrics").Summary, "reads only metrics.k8s.io/v1beta1")
		if len(r.Gaps) > 0 {
			t.Errorf("got gaps %v", r.Gaps)
		}
	}
}

func TestAStatusOfAnOlderGenerationIsNotTrusted(t *testing.T) {
	t.Parallel()
	_, hpa := shopManifests(t)
	for observed, agreement := range map[string]string{"5": "exact", "3": ""} {
		_, live := newShop(t, fakeapi.Protobuf, edited(t, hpa,
			"namespace: shop}", "namespace: shop, generation: 5}",
			"status:\n", "status:\n  observedGeneration: "+observed+"\n"))
		r := reportOf(t, live, "hpa", "api")
		reported := strings.Contains(r.Answer[0], "the status is of generation 3, and the spec of 5")
		if r.HPAs[0].Agreement != agreement || reported != (agreement == "") {
			t.Errorf("observed %s: got %q and %q", observed, r.HPAs[0].Agreement, r.Answer)
		}
	}
}

func TestAPodWithoutTheMetricsContainerFailsItFrom135(t *testing.T) {
	t.Parallel()
	_, hpa := shopManifests(t)
	onApp := edited(t, hpa, "Resource, resource: {name: cpu,",
		"ContainerResource, containerResource: {name: cpu, container: app,")
	const older = `
apiVersion: v1
kind: Pod
metadata:
  name: api-1a-z
  namespace: shop
  labels: {app: api, pod-template-hash: 1a}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-1a, uid: r0, controller: true}]
spec: {containers: [{name: main, resources: {requests: {cpu: 400m}}}]}
status: {phase: Running}`
	server, live := newShop(t, fakeapi.Protobuf, onApp, older)
	plugintest.Figure(t, "before 1.35", reportOf(t, live, "hpa", "api").HPAs[0].Metrics[0].Utilization, 80)

	serveVersion(server, "v1.35.4")
	r := reportOf(t, live, "hpa", "api")
	found := r.Finding("hpa-no-metrics")
	plugintest.Contains(t, found.Summary+found.Advice[0].Text,
		"pod api-1a-z has no container app", "Replace each pod that lacks the container")
	if r.Finding("hpa-missing-request") != nil {
		t.Error("a request is blamed")
	}
}

func TestScalingToAndFromZero(t *testing.T) {
	t.Parallel()
	const asleep = `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: worker, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 0
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
    - {type: External, external: {metric: {name: jobs}, target: {type: Value, value: "20"}}}
status:
  desiredReplicas: 0
  currentMetrics: [{type: External, external: {metric: {name: jobs}, current: {value: "0"}}}]
  conditions: [{type: ScalingActive, status: "True"}, {type: ScaledToZero, status: "True"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: shop, uid: w}
spec: {replicas: 0, selector: {matchLabels: {app: worker}}}`
	waking := []string{`value: "0"`, `value: "21"`}
	for name, c := range map[string]struct {
		edits             []string
		proposed, desired int
	}{
		"asleep, with nothing for CPU to read": {},
		"no tolerance":                         {waking, 2, 2},
		"a window": {
			append(waking, "  metrics:", "  behavior: {scaleUp: {stabilizationWindowSeconds: 120}}\n  metrics:"), 2, 0,
		},
		"a raised minimum": {[]string{`value: "0"`, `value: "60"`, "minReplicas: 0", "minReplicas: 2"}, 3, 3},
		"an average, divided by zero": {edits: []string{
			"type: Value, value:", "type: AverageValue, averageValue:",
			`value: "0"`, "averageValue: -9223372036854775808m",
		}},
	} {
		server, live := newShop(t, fakeapi.JSON, edited(t, asleep, c.edits...))
		serveVersion(server, "v1.37.2")
		r := reportOf(t, live, "hpa", "worker")
		plugintest.Figure(t, name+": proposed", r.HPAs[0].ProposedReplicas, c.proposed)
		plugintest.Figure(t, name+": desired", r.HPAs[0].DesiredReplicas, c.desired)
		if len(r.Alarms())+len(r.Gaps) > 0 {
			t.Errorf("%s: got %v and %v", name, r.Alarms(), r.Gaps)
		}
	}
}

func TestTheControllersFlagsAreFoundUnderTheLabelOfKOps(t *testing.T) {
	t.Parallel()
	_, live := newShop(t, fakeapi.Protobuf, `
apiVersion: v1
kind: Pod
metadata: {name: kcm, namespace: kube-system, labels: {k8s-app: kube-controller-manager}}
spec: {containers: [{name: kube-controller-manager, args: [--horizontal-pod-autoscaler-tolerance=0.7]}]}`)
	plugintest.Figure(t, "proposed", reportOf(t, live, "hpa", "api").HPAs[0].ProposedReplicas, 2)
}

func TestEKSServesTheControllersQueuesThroughItsOwnAPI(t *testing.T) {
	t.Parallel()
	server, live := newShop(t, fakeapi.Protobuf)
	serveVersion(server, "v1.33.5-eks-113cf36")
	serveBusyAPIServer(server, oneProcess)
	server.Handle("/v1/ksh/container/metrics", fakeapi.Status(http.StatusForbidden))
	server.Handle("/v1/kcm/container/metrics", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") != "*/*" {
			w.WriteHeader(http.StatusNotAcceptable)
		}
		_, _ = fmt.Fprintln(w, `workqueue_depth{name="replicaset"} 300`)
	})
	r := reportOf(t, live, "control-plane", "--sample=1s")
	if manager := r.Components[1]; manager.Name != "kube-controller-manager" || manager.UsageMillicores != nil {
		t.Errorf("got %+v", manager)
	}
	plugintest.Contains(t, r.Finding("controller-backlog").Summary, "replicaset holds 300")
	plugintest.Contains(t, fmt.Sprint(r.Gaps), "get ksh/metrics in metrics.eks.amazonaws.com")
}
