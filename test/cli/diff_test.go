package cli

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/test/plugintest"
)

// diffCase is a change to a cluster, and what diff has to say about the first workload.
type diffCase struct {
	live  []string
	files string
	// settles is the replica count and the total request that the workload settles at, such as "4: 2000m". It is
	// "unknown" if that cannot be predicted, and empty if no workload changes.
	settles string
	// alarms are the ids of the warnings and critical findings that the change brings, and lost are those that it ends.
	alarms, lost string
	says         []string
}

func (c diffCase) run(t *testing.T) {
	t.Parallel()
	_, p := serve(t, c.live...)
	r, text, code := diffOf(t, p, c.files)
	var settles, lost string
	if len(r.WhatIf.Outcomes) > 0 {
		first := r.WhatIf.Outcomes[0]
		settles, lost = "unknown", strings.Join(first.Lost, " ")
		if first.Settled != nil {
			settles = fmt.Sprintf("%d: %dm", first.Settled.Replicas, first.Settled.TotalRequestedMillicores)
		}
	}
	alarms := strings.Join(r.WhatIf.Alarms(), " ")
	if settles != c.settles || alarms != c.alarms || lost != c.lost || (code == 3) != (c.alarms != "") {
		t.Errorf("settles at %q, brings %q, ends %q and exits with %d; want %q, %q and %q:\n%s",
			settles, alarms, lost, code, c.settles, c.alarms, c.lost, text)
	}
	plugintest.Contains(t, text, c.says...)
}

func runDiffCases(t *testing.T, cases map[string]diffCase) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, c.run)
	}
}

func TestDiffOfTemplates(t *testing.T) {
	api := apiApp()
	scaled := list(api.live(), api.liveHPA())
	with := func(pairs ...string) string { return edited(t, api.manifest(), pairs...) }
	const logs = "{name: logs, image: logs, resources: {requests: {cpu: 100m}}}"
	withLogs := api
	withLogs.containers += ", " + logs
	withLogs.usage = map[string]int{"app": 140, "logs": 220}
	meshed := api
	meshed.injected = "{name: proxy, image: proxy, resources: {requests: {cpu: 100m}}}"
	meshed.usage = map[string]int{"app": 280, "proxy": 60}
	unrequested := api
	unrequested.containers += ", {name: logs, image: logs}"
	unrequested.usage = map[string]int{"app": 280, "logs": 10}
	capped := api
	capped.containers = "{name: app, image: api, resources: {requests: {cpu: 100m}, limits: {cpu: 290m}}}"

	runDiffCases(t, map[string]diffCase{
		"a new image takes one line": {live: scaled, files: with("image: api", "image: api2") + "---\n" + api.hpa(),
			says: list("The change does not touch the CPU of Deployment shop/api.")},
		"a request in another spelling is the same": {live: scaled, files: with("cpu: 500m", "cpu: 0.5")},
		"more memory does not touch CPU":            {live: scaled, files: with("200Mi", "300Mi")},
		// At 60m a pod, 1120m needs 19 pods.
		"a cut request saves less than it seems": {live: scaled, files: with("cpu: 500m", "cpu: 100m"),
			settles: "10: 1000m", alarms: "hpa-at-max",
			says: list("held at its maximum of 10 replicas, while its HPA wants 19", "instead of 2000m (-50%)",
				"request of app 500m 100m")},
		// Nine pods of 300m ask for a tenth at 67%, which is 1809m, or 62% more than 1120m.
		"a small cut leaves less headroom": {live: scaled, files: with("cpu: 500m", "cpu: 300m"), settles: "7: 2100m",
			says: list("No new warning at the present load.", "headroom to maxReplicas +169% +62%")},
		"a limit below the usage": {live: list(api.live()),
			files:   with("cpu: 500m", "cpu: 200m", "cpu: 2}", "cpu: 250m}"),
			settles: "4: 800m", alarms: "near-limit", says: list("would use 100% of a CPU limit of 250m")},
		"a lower limit is no all-clear for bursts": {live: list(api.live()), files: with("cpu: 2}", "cpu: 1}"),
			settles: "4: 2000m", says: list("at the present load. A lower limit may still throttle short bursts")},
		"a limit that is already tight gets tighter": {live: list(capped.live()),
			files: edited(t, capped.manifest(), "290m", "200m"), settles: "4: 400m", alarms: "near-limit",
			says: list("The change makes this worse")},
		"a tight limit is not blamed on another change": {live: list(capped.live()),
			files: edited(t, capped.manifest(), "100m", "290m"), settles: "4: 1160m", lost: "above-request"},
		"a higher limit ends a finding": {live: list(capped.live()),
			files:   edited(t, capped.manifest(), "290m", "900m"),
			settles: "4: 400m", lost: "near-limit", says: list("true demand is unknown")},
		// The 560m of app alone need 2 pods of 300m.
		"a removed container takes its usage along": {live: list(withLogs.live(), api.liveHPA()), files: api.manifest(),
			settles: "2: 1000m", lost: "hpa-diluted", says: list("logs app container none")},
		"a renamed container keeps its usage": {live: scaled, files: with("name: app,", "name: server,"),
			settles: "4: 2000m", says: list("Container server uses what app does today.")},
		"a renamed container is lost to its metric": {files: with("name: app,", "name: server,"),
			live: list(api.live(), edited(t, api.liveHPA(), "type: Resource, resource: {",
				"type: ContainerResource, containerResource: {container: app, ")),
			settles: "4: 2000m", alarms: "hpa-no-metrics"},
		// The injected proxy stays, so the pods use 1360m at 60% of 700m each.
		"an injected container stays beside a new one": {live: list(meshed.live(), api.liveHPA()),
			files: with("cpu: 2}}}", "cpu: 2}}}, "+logs), settles: "4: 2800m",
			says: list("request of a pod 600m 700m", "The usage of the new container logs is unknown")},
		"a new container without a request stops the HPA": {live: scaled, files: unrequested.manifest(),
			settles: "4: 2000m", alarms: "hpa-missing-request no-request",
			says: list("would not be scaled by its HPA")},
		"a missing request is given": {live: list(unrequested.live(), api.liveHPA()), files: withLogs.manifest(),
			settles: "4: 2400m", lost: "hpa-missing-request no-request"},
		"a second container without a request is new": {live: list(unrequested.live()),
			files:   edited(t, unrequested.manifest(), "image: logs}", "image: logs}, {name: debug, image: debug}"),
			settles: "4: 2000m", alarms: "no-request", says: list("Container debug has no CPU request")},
		"a large init container raises what is reserved": {live: scaled, settles: "4: 6000m",
			files: with("      containers:", "      initContainers: [{name: migrate, image: m, resources: "+
				"{requests: {cpu: 1500m}}}]\n      containers:")},
		"pod-level resources decide for the HPA": {live: scaled, settles: "2: 2000m",
			files: with("      containers:", "      resources: {requests: {cpu: 1}}\n      containers:")},
		"a request that fits no node": {live: scaled, files: with("cpu: 500m", "cpu: 9", "cpu: 2}", "cpu: 9}"),
			settles: "unknown", alarms: "unschedulable", says: list("fit none of its nodes")},
		"an exported object is still a manifest": {live: scaled, settles: "7: 2100m",
			files: edited(t, strings.Split(api.live(), "---")[0], "cpu: 500m", "cpu: 300m")},
		"the annotation of the same change ignores a finding": {live: scaled, settles: "10: 1000m",
			files: with("cpu: 500m", "cpu: 100m", "shop}", "shop, annotations: {cpuwhy/ignore: hpa-at-max}}"),
			says:  list("Ignored: 1 finding (hpa-at-max).")},
	})
}

func TestDiffOfReplicas(t *testing.T) {
	api := apiApp()
	withCount := func(count string) string {
		return edited(t, api.manifest(), "\nspec:", "\nspec:\n  replicas: "+count)
	}
	asleep := api
	asleep.replicas = 0
	applied := api
	applied.metadata = `annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"replicas":2}}'}`
	scaled := list(api.live(), api.liveHPA())

	runDiffCases(t, map[string]diffCase{
		"a count below the HPA's": {live: scaled, files: withCount("2"), settles: "4: 2000m", alarms: "replicas-reset",
			says: list("would drop from 4 replicas to 2 as soon as this is applied", "That stops 2 pods at once.")},
		"a count above the HPA's": {live: scaled, files: withCount("8"), settles: "4: 2000m",
			says: list("replicas-reset")},
		"the count that runs":    {live: scaled, files: withCount("4")},
		"no count":               {live: scaled, files: api.manifest()},
		"zero turns the HPA off": {live: scaled, files: withCount("0"), settles: "0: 0m", alarms: "replicas-reset"},
		"a workload wakes from zero": {live: list(asleep.live(), api.hpa()), files: withCount("2"), settles: "unknown",
			lost: "hpa-disabled"},
		"a count without an HPA": {live: list(api.live()), files: withCount("2"), settles: "2: 1000m"},
		"the count is removed": {live: list(applied.live(), api.liveHPA()), files: api.manifest(), settles: "4: 2000m",
			alarms: "replicas-reset", says: list("resets the count from 4 to 1", "kubectl apply edit-last-applied")},
		"the count is removed without an HPA": {live: list(applied.live()), files: api.manifest(), settles: "1: 500m",
			alarms: "replicas-reset"},
	})
}

func TestDiffOfAutoscalers(t *testing.T) {
	api := apiApp()
	scaled := list(api.live(), api.liveHPA())
	with := func(pairs ...string) string { return edited(t, api.hpa(), pairs...) }
	const (
		memory = "{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 80}}}"
		queue  = "{type: External, external: {metric: {name: s0-kafka}, " +
			"target: {type: AverageValue, averageValue: 10}}}"
		queued = "{type: External, external: {metric: {name: s0-kafka}, current: {averageValue: 9}}}"
	)
	withQueue := edited(t, api.liveHPA(queued), cpuAt60, cpuAt60+", "+queue)
	atMax := edited(t, api.liveHPA(), "maxReplicas: 10", "maxReplicas: 4", "Utilization: 60", "Utilization: 40")
	const scaler = `apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: api, namespace: shop}
spec:
  scaleTargetRef: {name: api}
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers: [{type: cpu, metricType: Utilization, metadata: {value: "60"}}, {type: kafka}]
`
	byKEDA := list(api.live(), scaler, edited(t, withQueue, "{name: api, namespace: shop}",
		"{name: keda-hpa-api, namespace: shop, ownerReferences: "+
			"[{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: api, controller: true}]}"))
	const vpa = `apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: api, namespace: shop}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  updatePolicy: {updateMode: "Off"}
`
	const recommended = "status: {recommendation: {containerRecommendations: " +
		"[{containerName: app, target: {cpu: 320m}}]}}"
	const defaults = "  behavior: {scaleUp: {stabilizationWindowSeconds: 0, selectPolicy: Max, policies: " +
		"[{type: Percent, value: 100, periodSeconds: 15}, {type: Pods, value: 4, periodSeconds: 15}]}, scaleDown: " +
		"{stabilizationWindowSeconds: 60, selectPolicy: Max, " +
		"policies: [{type: Percent, value: 100, periodSeconds: 15}]}}\n"

	runDiffCases(t, map[string]diffCase{
		"a lower target": {live: scaled, files: with("Utilization: 60", "Utilization: 40"), settles: "6: 3000m",
			says: list("target for CPU 60% 40%")},
		"a higher minimum is no alarm": {live: scaled, files: with("minReplicas: 2", "minReplicas: 7"),
			settles: "7: 3500m"},
		"a maximum below the load": {live: scaled, files: with("maxReplicas: 10", "maxReplicas: 3"),
			settles: "3: 1500m",
			alarms:  "hpa-at-max"},
		"a higher maximum ends a finding": {live: list(api.live(), atMax),
			files:   with("Utilization: 60", "Utilization: 40"),
			settles: "6: 3000m", lost: "hpa-at-max"},
		"being at the maximum is not blamed on another change": {live: list(api.live(), atMax), settles: "4: 2000m",
			files: with("maxReplicas: 10", "maxReplicas: 4", "Utilization: 60", "Utilization: 40", "minReplicas: 2",
				"minReplicas: 3")},
		"a lower maximum makes that worse": {live: list(api.live(), atMax), settles: "2: 1000m", alarms: "hpa-at-max",
			files: with("maxReplicas: 10", "maxReplicas: 2", "Utilization: 60", "Utilization: 40")},
		"the same HPA in autoscaling/v1": {live: scaled,
			files: with("/v2", "/v1", "metrics: ["+cpuAt60+"]", "targetCPUUtilizationPercentage: 60")},
		"the server's defaults for behavior are no change": {
			live:  list(api.live(), edited(t, api.liveHPA(), "status:", defaults+"status:")),
			files: api.hpa() + "  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}"},
		"a slow policy decides the steps": {live: scaled, settles: "7: 3500m",
			files: with("Utilization: 60", "Utilization: 30") +
				"  behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 60}]}}",
			says: list("5 at once, 6 after 60s", "scale-up policies built in 1/60s")},
		// More pods do not lower the 100Mi of each, which is 100% of the new request.
		"a memory metric with a lower request": {live: scaled, settles: "10: 5000m", alarms: "hpa-at-max",
			files: yamlStream(with(cpuAt60, cpuAt60+", "+memory), edited(t, api.manifest(), "200Mi", "100Mi"))},
		// The queue has 36 in all.
		"another metric's target": {live: list(api.live(), withQueue), settles: "8: 4000m",
			files: with(cpuAt60, cpuAt60+", "+strings.Replace(queue, ": 10", ": 5", 1))},
		"a new metric beside CPU": {live: scaled, files: with(cpuAt60, cpuAt60+", "+queue), settles: "4: 2000m",
			says: list("The new metric s0-kafka has no reading yet, and may ask for more replicas.")},
		"a workload for an HPA that waits for it": {files: api.manifest(), settles: "unknown",
			live: list(api.named("cart").live(), api.hpa()+
				`status: {conditions: [{type: AbleToScale, status: "False", reason: FailedGetScale}]}`)},
		"a first HPA": {live: list(api.live()), files: with("Utilization: 60", "Utilization: 40"), settles: "6: 3000m",
			says: list("HPA api scales none Deployment api")},
		"a renamed HPA meets the old one": {live: scaled,
			files:   with("{name: api, namespace", "{name: api2, namespace"),
			settles: "4: 2000m", alarms: "hpa-ambiguous", says: list("applying them deletes nothing")},
		"a target of another kind with the same name": {live: scaled,
			files: with("kind: Deployment", "kind: StatefulSet"), settles: "unknown", alarms: "hpa-no-target",
			says: list("StatefulSet shop/api does not exist", "scales Deployment api StatefulSet api")},
		"a target that does not exist": {live: scaled, files: with("Deployment, name: api", "Deployment, name: apj"),
			settles: "unknown", alarms: "hpa-no-target", says: list("Deployment shop/apj does not exist")},
		"the same ScaledObject": {live: byKEDA, files: scaler,
			says: list("only the settings of cpu and memory triggers")},
		"a ScaledObject's CPU target": {live: byKEDA, files: edited(t, scaler, `"60"`, `"40"`), settles: "6: 3000m"},
		"a ScaledObject's other trigger keeps deciding": {live: byKEDA, files: edited(t, scaler, `"60"`, `"150"`),
			settles: "4: 2000m"},
		"a ScaledObject is paused at a count": {live: byKEDA, settles: "unknown", alarms: "hpa-paused",
			files: edited(t, scaler, "shop}", `shop, annotations: {autoscaling.keda.sh/paused-replicas: "0"}}`)},
		"the same VPA": {live: list(api.live(), vpa+recommended), files: vpa},
		"a VPA is turned on under an HPA": {live: append(slices.Clone(scaled), vpa+recommended), settles: "6: 1920m",
			files: edited(t, vpa, "Off", "Recreate"), alarms: "hpa-vpa-conflict",
			says: list("request of a pod 500m 320m")},
	})
}

func TestDiffOfQuotasAndLimitRanges(t *testing.T) {
	api := apiApp()
	cart := api.named("cart")
	with := func(s app, pairs ...string) string { return edited(t, s.manifest(), pairs...) }
	limitRange := func(item string) string {
		return "apiVersion: v1\nkind: LimitRange\nmetadata: {name: sizes, namespace: shop}\n" +
			"spec: {limits: [{type: Container, " + item + "}]}\n"
	}
	defaulted := api
	defaulted.containers = "{name: app, image: api, resources: {requests: {cpu: 200m}}}"
	blocked := edited(t, api.live(), "  replicas: 4", "  replicas: 6")
	const nightly = `apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: shop}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {template: {spec: {containers: [{name: job, image: job, resources: {requests: {cpu: 500m}}}]}}}}
`

	runDiffCases(t, map[string]diffCase{
		"memory that the quota lacks": {
			live:  list(api.live(), teamQuota("requests.memory: 1Gi", "requests.memory: 800Mi")),
			files: with(api, "200Mi", "400Mi"), settles: "unknown", alarms: "quota-blocked",
			says: list("would run into quota team: the rollout could not finish")},
		"the same change raises the quota": {
			live:  list(api.live(), teamQuota("requests.memory: 1Gi", "requests.memory: 800Mi")),
			files: yamlStream(with(api, "200Mi", "400Mi"), teamQuota("requests.memory: 2Gi", "")),
			says:  list("requests.memory 1Gi 2Gi")},
		"the HPA no longer reaches its maximum": {files: with(api, "cpu: 500m", "cpu: 600m"),
			live:    list(api.live(), api.liveHPA(), teamQuota("requests.cpu: 5", "requests.cpu: 2")),
			settles: "4: 2400m", alarms: "quota-blocked", says: list("could reach only 8 of its maximum of 10 pods")},
		"it did not reach that before either": {files: with(api, "cpu: 500m", "cpu: 480m"),
			live:    list(api.live(), api.liveHPA(), teamQuota("requests.cpu: 3", "requests.cpu: 2")),
			settles: "4: 1920m", says: list("The headroom is for the 6 of 10 replicas that quota team allows.")},
		// Each fits on its own. The larger one gets the finding.
		"two workloads share a quota": {files: yamlStream(with(api, "500m", "700m"), with(cart, "500m", "750m")),
			live:    list(api.live(), cart.live(), teamQuota("requests.cpu: 5200m", "requests.cpu: 4")),
			settles: "unknown", alarms: "quota-blocked", says: list("Deployment shop/cart would run into quota team")},
		"one workload makes room for another": {
			files:   yamlStream(with(api, "500m", "800m"), with(cart, "500m", "300m")),
			live:    list(api.live(), cart.live(), teamQuota("requests.cpu: 4500m", "requests.cpu: 4")),
			settles: "4: 3200m", says: list("Together they would request 4400m in all instead of 4000m (+10%).")},
		"one workload frees memory for another": {
			live:  list(api.live(), cart.live(), teamQuota("requests.memory: 1700Mi", "requests.memory: 1600Mi")),
			files: yamlStream(with(api, "200Mi", "300Mi"), with(cart, "200Mi", "100Mi"))},
		"a blocked scale-up becomes a blocked rollout": {files: with(api, "500m", "700m"),
			live:    list(blocked, teamQuota("requests.cpu: 2", "requests.cpu: 2")),
			settles: "unknown", alarms: "quota-blocked", says: list("The change makes this worse")},
		"a new workload has to fit what is left": {settles: "unknown", alarms: "quota-blocked",
			live:  list(api.live(), teamQuota("requests.cpu: 2400m", "requests.cpu: 2")),
			files: cart.manifest(), says: list("Deployment shop/cart is new, and would run into quota team")},
		"a first quota is below what runs": {live: list(api.live()), files: teamQuota("requests.cpu: 1", ""),
			settles: "unknown", alarms: "quota-blocked", says: list("applies to a pod only when that is replaced")},
		"a first quota with room": {live: list(api.live()), files: teamQuota("requests.cpu: 9", ""),
			says: list("neither refuses nor changes any workload's pods")},
		"a raised quota ends a refusal": {live: list(blocked, teamQuota("requests.cpu: 2", "requests.cpu: 2")),
			files: teamQuota("requests.cpu: 4", ""), settles: "6: 3000m", lost: "quota-blocked"},
		"a LimitRange refuses a workload that is not in the files": {live: list(api.live()),
			files: limitRange("max: {cpu: 1}"), settles: "unknown", alarms: "limitrange-refused"},
		"a LimitRange's default caps a workload": {live: list(defaulted.live()), settles: "4: 800m",
			alarms: "near-limit",
			files:  limitRange("default: {cpu: 250m}"), says: list("limit of a pod none 250m")},
		"the live LimitRange fills in a dropped limit": {live: list(api.live(), limitRange("default: {cpu: 400m}")),
			files: with(api, ", limits: {cpu: 2}", ""), settles: "unknown", alarms: "invalid-resources"},
		"a CronJob between its runs": {live: list(api.live(), nightly), files: edited(t, nightly, "500m", "500"),
			settles: "1: 500000m", alarms: "unit-slip", says: list("for each pod")},
	})
}

func TestDiffOfWorkloadsThatAnotherRuns(t *testing.T) {
	api := apiApp()
	parked := api
	parked.replicas = 0
	primary := api.named("api-primary")
	primary.metadata = "ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: api, controller: true}]"
	cut := edited(t, api.manifest(), "cpu: 500m", "cpu: 100m")
	const rollout = `apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: api, namespace: shop, uid: rollout}
spec: {replicas: 4, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: api}}
status: {replicas: 4, selector: app=api}
`
	_, pods, _ := strings.Cut(edited(t, api.live(), "pod-template-hash", "rollouts-pod-template-hash"), "---")
	ofRollout := edited(t, api.liveHPA(), "apps/v1, kind: Deployment", "argoproj.io/v1alpha1, kind: Rollout")

	runDiffCases(t, map[string]diffCase{
		"Flagger's primary gets the template and the HPA": {settles: "12: 1200m", alarms: "hpa-at-max",
			live:  list(parked.live(), parked.liveHPA(), primary.live(), primary.liveHPA()),
			files: yamlStream(cut, edited(t, api.hpa(), "maxReplicas: 10", "maxReplicas: 12")),
			says:  list("Deployment shop/api-primary would be held")},
		"a Rollout gets the template of its workloadRef": {live: list(parked.live(), rollout, pods, ofRollout),
			files:   cut,
			settles: "10: 1000m", alarms: "hpa-at-max", says: list("Rollout shop/api would be held")},
		"also without an HPA": {live: list(parked.live(), rollout, pods), files: cut, settles: "4: 400m"},
	})
}

func TestDiffSettlesWhereWhatIfDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 15 {
		api := apiApp()
		api.usage = map[string]int{"app": 20 + random.IntN(900)}
		base := tempFile(t, "dump.yaml", yamlStream(api.live(), api.liveHPA()))
		request, target, most := 50+random.IntN(400), 20+random.IntN(150), 2+random.IntN(30)
		limit := request + random.IntN(600)
		whatIf := fmt.Sprintf("--what-if=request=%dm,limit=%dm,target=%d,max=%d", request, limit, target, most)
		want := reportOf(t, plugin, "hpa", "api", "-f", base, whatIf).WhatIf.Outcomes[0].Settled
		manifests := edited(t, yamlStream(api.manifest(), api.hpa()),
			"cpu: 2}", fmt.Sprintf("cpu: '%dm'}", limit), "cpu: 500m", fmt.Sprintf("cpu: %dm", request),
			"Utilization: 60", fmt.Sprint("Utilization: ", target), "Replicas: 10", fmt.Sprint("Replicas: ", most))
		r := plugintest.JSON[diffReport](t, plugin.WithStdin(manifests), "diff", "-f", "-", "--base", base)
		got := r.WhatIf.Outcomes[0].Settled
		if got.Replicas != want.Replicas || got.TotalRequestedMillicores != want.TotalRequestedMillicores {
			t.Errorf("%s at %v: diff gives %+v, and --what-if %+v", whatIf, api.usage, got, want)
		}
	}
}

func TestADumpWithoutUIDsIsNotTheLastAppliedManifest(t *testing.T) {
	t.Parallel()
	api := apiApp()
	dump := regexp.MustCompile(`,? (uid|creationTimestamp): [^,}\n]*`).ReplaceAllString(api.live(), "")
	manifest, base := tempFile(t, "api.yaml", api.manifest()), tempFile(t, "dump.yaml", dump)
	r := reportOf(t, plugin, "diff", "-f", manifest, "--base", base)
	if dump == api.live() || r.WhatIf.Finding("replicas-reset") != nil || len(r.WhatIf.Outcomes) > 0 {
		t.Errorf("got %+v from:\n%s", r.WhatIf, dump)
	}
}
