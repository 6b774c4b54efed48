//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// These are fields for a container. throttledContainer wants 30m under a limit of 20m, so it is throttled however its
// work lines up with the CFS periods. The advised limit is then 80m or more.
const (
	wants30m           = "args: [--millicores=30, --period=100ms], "
	throttledContainer = wants30m + "resources: {requests: {cpu: 18m}, limits: {cpu: 20m}}"
	idleContainer      = "resources: {requests: {cpu: 10m}, limits: {cpu: 300m}}"
)

func container(name, fields string) string {
	return fmt.Sprintf("{name: %s, image: lab.test/burn:1, %s}", name, fields)
}

func podWith(fields string) string { return "containers: [" + container("app", fields) + "]" }

func web(replicas int, podSpec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: %d,
		selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {%s}}}}`,
		replicas, podSpec)
}

func webHPA(maxReplicas, target int) string {
	return fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
		spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: %d, metrics:
		[{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %d}}}]}}`,
		maxReplicas, target)
}

func quota(hard string) string {
	return "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {" + hard + "}}}"
}

func limitRange(item string) string {
	return `{apiVersion: v1, kind: LimitRange, metadata: {name: bounds},
		spec: {limits: [{type: Container, ` + item + "}]}}"
}

// waitForAdvice waits for advice whose command contains part, and returns it. The advice is taken from the finding with
// the id, or from the cause of that finding if it has one.
func waitForAdvice(t *testing.T, args, id, part string) (advice plugintest.Advice) {
	t.Helper()
	waitForReport(t, args, func(r report) bool {
		all := r.Finding(cmp.Or(r.Finding(id).CausedBy, id)).Advice
		advice = all[slices.IndexFunc(all, func(a plugintest.Advice) bool { return strings.Contains(a.Command, part) })]
		return true
	})
	return advice
}

// waitForAlarmToClear waits until the pods have run long enough that the alarm could show, and it does not show.
func waitForAlarmToClear(t *testing.T, args, id string, pods int) {
	t.Helper()
	waitForReport(t, args, func(r report) bool {
		unmeasured := func(p plugintest.Pod) bool {
			return p.UsageMillicores == nil ||
				id == "throttled" && p.LimitMillicores != nil && p.Throttling.WindowSeconds < 10
		}
		return len(r.Pods) >= pods && !slices.ContainsFunc(r.Pods, unmeasured) && !slices.Contains(r.Alarms(), id)
	})
}

// waitForAdmissionPolicy waits until admission enforces the namespace's quota or LimitRange, which shows in that it
// rejects a pod of 100 cores.
func waitForAdmissionPolicy(t *testing.T, namespace string) {
	t.Helper()
	pod := "---\n{apiVersion: v1, kind: Pod, metadata: {name: vast}, spec: {" +
		podWith("resources: {limits: {cpu: 100}}") + "}}"
	eventually(t, func() error {
		result := kubectl.WithStdin(pod).
			Run(t, "-n", namespace, "create", "--validate=false", "--dry-run=server", "-f-")
		if !strings.Contains(result.Stderr, "exceeded quota") && !strings.Contains(result.Stderr, "per Container") {
			return fmt.Errorf("got %+v", result)
		}
		return nil
	})
}

// The subtests run in parallel with each other, but before the other tests, because their many pods would distort the
// figures of those tests.
func TestEachCommandStartsThePodsAndEndsItsFinding(t *testing.T) {
	t.Run("a resize", resizeEndsThrottlingWithoutARestart)
	t.Run("a CronJob", nextJobHasTheFix)
	t.Run("a mesh", annotationsReachTheTemplate)
	t.Run("a higher maximum", higherMaximumClearsHPAAtMax)
	t.Run("a window", windowEndsTheAlarmOfAStartUp)
	sidecar := "initContainers: [" + container("proxy", "restartPolicy: Always, "+throttledContainer) + "], "
	for name, c := range map[string]struct {
		policy, pod, hpa  string
		replicas, version int
		id, command       string
	}{
		"a full quota": {
			policy: quota("requests.cpu: 20m, limits.cpu: 600m"), pod: podWith(idleContainer), replicas: 3,
			id: "quota-blocked", command: `{"limits.cpu":"900m","requests.cpu":"30m"}`,
		},
		"above a maximum": {
			policy: limitRange("max: {cpu: 200m}"), pod: podWith(idleContainer),
			id: "limitrange-refused", command: `max/cpu","value":"300m"`,
		},
		"below a minimum": {
			policy: limitRange("min: {cpu: 20m}, max: {cpu: 1}"), pod: podWith(idleContainer),
			id: "limitrange-refused", command: `min/cpu","value":"10m"`,
		},
		"a limit within a maximum": {
			policy: limitRange("max: {cpu: 75m}"), pod: podWith(throttledContainer),
			id: "throttled", command: "--limits=cpu=75m",
		},
		"a limit that fits beside the old pod": {
			policy: quota("limits.cpu: 95m"), pod: podWith(throttledContainer),
			id: "throttled", command: "--limits=cpu=75m",
		},
		"no limit": {pod: podWith(throttledContainer), id: "throttled", command: `"limits":{"cpu":null}`},
		"a sidecar's limit": {
			pod: sidecar + podWith("resources: {requests: {cpu: 10m}}"), version: 29,
			id: "throttled", command: "initContainers",
		},
		"a pod-level limit": {
			pod:     "resources: {requests: {cpu: 18m}, limits: {cpu: 20m}}, " + podWith(wants30m+"resources: {}"),
			version: 34,
			id:      "throttled", command: `"spec":{"resources":{"limits"`,
		},
		"near the limit": {
			pod: podWith("args: [--millicores=66, --period=100ms], resources: {limits: {cpu: 80m}}"),
			id:  "near-limit", command: "--limits=cpu=",
		},
		"no request": {pod: podWith("args: [--millicores=5]"), id: "no-request", command: "--requests=cpu="},
		"the missing m": {
			pod: podWith(`resources: {requests: {cpu: "50"}}`),
			id:  "unit-slip", command: "--requests=cpu=50m",
		},
		"threads": {
			pod: podWith(`env: [{name: GOMAXPROCS, value: "32"}], args: [--millicores=25, --period=3s], ` +
				"resources: {limits: {cpu: 50m}}"),
			id: "runtime-threads", command: "GOMAXPROCS=1",
		},
		"a target above the limit": {
			pod: podWith("resources: {requests: {cpu: 50m}, limits: {cpu: 50m}}"), hpa: webHPA(2, 150),
			id: "hpa-target-unreachable", command: "averageUtilization",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needVersion(t, c.version)
			namespace := newNamespace(t, "command")
			replicas := max(c.replicas, 1)
			if c.policy != "" {
				create(t, namespace, c.policy)
				waitForAdmissionPolicy(t, namespace)
			}
			create(t, namespace, web(replicas, c.pod), c.hpa)
			args := "pod deploy/web -n " + namespace
			applyAdvice(t, waitForAdvice(t, args, c.id, c.command), namespace, "web")
			waitForAlarmToClear(t, args, c.id, replicas)
		})
	}
}

func resizeEndsThrottlingWithoutARestart(t *testing.T) {
	t.Parallel()
	needVersion(t, 33)
	namespace := newNamespace(t, "resize", web(1, podWith(throttledContainer)))
	args := "pod deploy/web -n " + namespace
	runCommand(t, waitForAdvice(t, args, "throttled", "--subresource=resize"))
	waitForReport(t, args, func(r report) bool {
		return len(r.Alarms())+len(r.Gaps) == 0 && r.Pods[0].Throttling.LifetimePercentOfPeriods > 0
	})
	const restarts = "-o=jsonpath={.items[*].status.containerStatuses[*].restartCount}"
	if got := kubectl.Text(t, "-n", namespace, "get", "pods", restarts); got != "0" {
		t.Errorf("got restarts %q", got)
	}
}

func nextJobHasTheFix(t *testing.T) {
	t.Parallel()
	needVersion(t, 25)
	namespace := newNamespace(t, "cron", `{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {
		suspend: true, schedule: "0 3 * * *",
		jobTemplate: {spec: {template: {spec: {restartPolicy: Never, `+podWith(throttledContainer)+`}}}}}}`)
	kubectl.Text(t, "-n", namespace, "create", "job", "nightly-29000000", "--from=cronjob/nightly")
	runCommand(t, waitForAdvice(t, "pod cronjob/nightly -n "+namespace, "throttled", "cronjob/nightly"))
	kubectl.Text(t, "-n", namespace, "create", "job", "nightly-29000001", "--from=cronjob/nightly")
	waitForAlarmToClear(t, "pod job/nightly-29000001 -n "+namespace, "throttled", 1)
}

// The lab has no service mesh. To imitate an injected sidecar, the test pauses the Deployment and removes the proxy
// from its template, so that only the running pod has the proxy.
func annotationsReachTheTemplate(t *testing.T) {
	t.Parallel()
	both := "containers: [" + container("istio-proxy", throttledContainer) + ", " +
		container("app", idleContainer) + "]"
	marked := strings.Replace(web(1, both), "{labels:", `{annotations: {sidecar.istio.io/status: "{}"}, labels:`, 1)
	namespace := newNamespace(t, "mesh", marked)
	retryKubectl(t, "-n", namespace, "rollout", "status", "deploy/web", "--timeout=1m")
	kubectl.Text(t, "-n", namespace, "patch", "deploy/web", "--type=json", "-p",
		`[{"op":"add","path":"/spec/paused","value":true},{"op":"remove","path":"/spec/template/spec/containers/0"}]`)
	runCommand(t, waitForAdvice(t, "pod deploy/web -n "+namespace, "throttled", "proxyCPULimit"))
	plugintest.Contains(t, kubectl.Text(t, "-n", namespace, "get", "deploy/web",
		"-o=jsonpath={.spec.template.metadata}"),
		`"sidecar.istio.io/proxyCPU":"18m"`, `"sidecar.istio.io/proxyCPULimit":"`)
}

// The pods share a load of 110m, which is too much for one replica at a target of 75m.
func higherMaximumClearsHPAAtMax(t *testing.T) {
	t.Parallel()
	namespace := newSharedLoad(t, "steady", 40, 110,
		edit{"  replicas: 2", "  replicas: 1"},
		edit{"minReplicas: 2", "minReplicas: 1"},
		edit{"maxReplicas: 6", "maxReplicas: 1"})
	followHPAAdvice(t, namespace, "steady", "hpa-at-max", func(r report) bool {
		return strings.Contains(r.Finding("hpa-at-max").Advice[0].Command, "maxReplicas") &&
			utilizationBetween(r, 100, 125)
	})
}

// The advised stabilization window grows as the start-up goes on, so the test applies the advice again for as long as
// the alarm remains.
func windowEndsTheAlarmOfAStartUp(t *testing.T) {
	t.Parallel()
	starting := podWith("args: [--startup=10m, --startup-millicores=90], resources: {requests: {cpu: 10m}}")
	namespace := newNamespace(t, "window", web(1, starting), webHPA(1, 60))
	args := "pod deploy/web -n " + namespace
	runCommand(t, waitForAdvice(t, args, "startup-spike", "stabilizationWindowSeconds"))
	waitForReport(t, args, func(r report) bool {
		alarmed := slices.Contains(r.Alarms(), "startup-spike")
		if alarmed {
			runCommand(t, r.Finding("startup-spike").Advice[0])
		}
		return !alarmed && r.Pods[0].UsageMillicores != nil
	})
}
