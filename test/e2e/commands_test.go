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

// The fields of a container. It wants 30m and may have 20m, so it is throttled however the periods fall.
// The advised limit is then 80m or more.
const (
	wants30m  = "args: [--millicores=30, --period=100ms], "
	heldBack  = wants30m + "resources: {requests: {cpu: 18m}, limits: {cpu: 20m}}"
	idleUnder = "resources: {requests: {cpu: 10m}, limits: {cpu: 300m}}"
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

func webHPA(most, target int) string {
	return fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
		spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: %d, metrics:
		[{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %d}}}]}}`, most, target)
}

func quota(hard string) string {
	return "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {" + hard + "}}}"
}

func limitRange(item string) string {
	return `{apiVersion: v1, kind: LimitRange, metadata: {name: bounds},
		spec: {limits: [{type: Container, ` + item + "}]}}"
}

// awaitAdvice returns the first advice whose command has the part, of the finding or of its cause.
func awaitAdvice(t *testing.T, args, id, part string) (advice plugintest.Advice) {
	t.Helper()
	await(t, args, func(r report) bool {
		all := r.Finding(cmp.Or(r.Finding(id).CausedBy, id)).Advice
		advice = all[slices.IndexFunc(all, func(a plugintest.Advice) bool { return strings.Contains(a.Command, part) })]
		return true
	})
	return advice
}

// awaitCure waits until the pods have run for long enough to show the alarm, and do not.
func awaitCure(t *testing.T, args, id string, pods int) {
	t.Helper()
	await(t, args, func(r report) bool {
		unmeasured := func(p plugintest.Pod) bool {
			return p.UsageMillicores == nil ||
				id == "throttled" && p.LimitMillicores != nil && p.Throttling.WindowSeconds < 10
		}
		return len(r.Pods) >= pods && !slices.ContainsFunc(r.Pods, unmeasured) && !slices.Contains(r.Alarms(), id)
	})
}

// awaitWall waits until admission has the namespace's wall in its cache, and so refuses a pod of 100 cores.
func awaitWall(t *testing.T, namespace string) {
	t.Helper()
	pod := "---\n{apiVersion: v1, kind: Pod, metadata: {name: vast}, spec: {" +
		podWith("resources: {limits: {cpu: 100}}") + "}}"
	eventually(t, func() error {
		result := kubectl.Reading(pod).Run(t, "-n", namespace, "create", "--validate=false", "--dry-run=server", "-f-")
		if !strings.Contains(result.Stderr, "exceeded quota") && !strings.Contains(result.Stderr, "per Container") {
			return fmt.Errorf("got %+v", result)
		}
		return nil
	})
}

// These run beside each other, but before the other tests, whose figures so many more pods would bend.
func TestEachCommandStartsThePodsAndEndsItsFinding(t *testing.T) {
	t.Run("a resize", resizeEndsThrottlingWithoutARestart)
	t.Run("a CronJob", nextJobHasTheFix)
	t.Run("a mesh", annotationsReachTheTemplate)
	t.Run("a higher maximum", higherMaximumUnpinsTheHPA)
	t.Run("a window", windowEndsTheAlarmOfAStartUp)
	sidecar := "initContainers: [" + container("proxy", "restartPolicy: Always, "+heldBack) + "], "
	for name, c := range map[string]struct {
		wall, pod, hpa    string
		replicas, version int
		id, command       string
	}{
		"a full quota": {
			wall: quota("requests.cpu: 20m, limits.cpu: 600m"), pod: podWith(idleUnder), replicas: 3,
			id: "quota-blocked", command: `{"limits.cpu":"900m","requests.cpu":"30m"}`,
		},
		"above a maximum": {
			wall: limitRange("max: {cpu: 200m}"), pod: podWith(idleUnder),
			id: "limitrange-refused", command: `max/cpu","value":"300m"`,
		},
		"below a minimum": {
			wall: limitRange("min: {cpu: 20m}, max: {cpu: 1}"), pod: podWith(idleUnder),
			id: "limitrange-refused", command: `min/cpu","value":"10m"`,
		},
		"a limit within a maximum": {
			wall: limitRange("max: {cpu: 75m}"), pod: podWith(heldBack),
			id: "throttled", command: "--limits=cpu=75m",
		},
		"a limit that fits beside the old pod": {
			wall: quota("limits.cpu: 95m"), pod: podWith(heldBack),
			id: "throttled", command: "--limits=cpu=75m",
		},
		"no limit": {pod: podWith(heldBack), id: "throttled", command: `"limits":{"cpu":null}`},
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
			namespace, replicas := newNamespace(t, "command"), max(c.replicas, 1)
			if c.wall != "" {
				create(t, namespace, c.wall)
				awaitWall(t, namespace)
			}
			create(t, namespace, web(replicas, c.pod), c.hpa)
			args := "pod deploy/web -n " + namespace
			runAdvice(t, awaitAdvice(t, args, c.id, c.command), namespace, "web")
			awaitCure(t, args, c.id, replicas)
		})
	}
}

func resizeEndsThrottlingWithoutARestart(t *testing.T) {
	t.Parallel()
	needVersion(t, 33)
	namespace := newNamespace(t, "resize", web(1, podWith(heldBack)))
	args := "pod deploy/web -n " + namespace
	run(t, awaitAdvice(t, args, "throttled", "--subresource=resize"))
	await(t, args, func(r report) bool {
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
		jobTemplate: {spec: {template: {spec: {restartPolicy: Never, `+podWith(heldBack)+`}}}}}}`)
	kubectl.Text(t, "-n", namespace, "create", "job", "nightly-29000000", "--from=cronjob/nightly")
	run(t, awaitAdvice(t, "pod cronjob/nightly -n "+namespace, "throttled", "cronjob/nightly"))
	kubectl.Text(t, "-n", namespace, "create", "job", "nightly-29000001", "--from=cronjob/nightly")
	awaitCure(t, "pod job/nightly-29000001 -n "+namespace, "throttled", 1)
}

// No mesh runs here. Its pod is that of a paused Deployment whose template has since lost the proxy.
func annotationsReachTheTemplate(t *testing.T) {
	t.Parallel()
	both := "containers: [" + container("istio-proxy", heldBack) + ", " + container("app", idleUnder) + "]"
	marked := strings.Replace(web(1, both), "{labels:", `{annotations: {sidecar.istio.io/status: "{}"}, labels:`, 1)
	namespace := newNamespace(t, "mesh", marked)
	awaitKubectl(t, "-n", namespace, "rollout", "status", "deploy/web", "--timeout=1m")
	kubectl.Text(t, "-n", namespace, "patch", "deploy/web", "--type=json", "-p",
		`[{"op":"add","path":"/spec/paused","value":true},{"op":"remove","path":"/spec/template/spec/containers/0"}]`)
	run(t, awaitAdvice(t, "pod deploy/web -n "+namespace, "throttled", "proxyCPULimit"))
	plugintest.Contains(t, kubectl.Text(t, "-n", namespace, "get", "deploy/web",
		"-o=jsonpath={.spec.template.metadata}"),
		`"sidecar.istio.io/proxyCPU":"18m"`, `"sidecar.istio.io/proxyCPULimit":"`)
}

// The two pods share 110m, which is too much for one at a target of 75m.
func higherMaximumUnpinsTheHPA(t *testing.T) {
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

// The advised window grows with the start-up, so the test follows it for as long as there is an alarm.
func windowEndsTheAlarmOfAStartUp(t *testing.T) {
	t.Parallel()
	starting := podWith("args: [--startup=10m, --startup-millicores=90], resources: {requests: {cpu: 10m}}")
	namespace := newNamespace(t, "window", web(1, starting), webHPA(1, 60))
	args := "pod deploy/web -n " + namespace
	run(t, awaitAdvice(t, args, "startup-spike", "stabilizationWindowSeconds"))
	await(t, args, func(r report) bool {
		alarmed := slices.Contains(r.Alarms(), "startup-spike")
		if alarmed {
			run(t, r.Finding("startup-spike").Advice[0])
		}
		return !alarmed && r.Pods[0].UsageMillicores != nil
	})
}
