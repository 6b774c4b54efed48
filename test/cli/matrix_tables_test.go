package cli

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/test/faults"
)

// faultTables lists, for each command, every endpoint that it reads and the expected result when that endpoint fails.
var faultTables = withMetricsV1Fallback([]faults.Command{
	{Args: "pod api-9c-n", Reads: hpaReads.And(podReads).And(faults.Reads{
		newPod: faults.Essential(`pod "api-9c-n"`).
			But(faults.NotFound, faults.Essential(`pod "api-9c-n"`).
				ThenReads(append(otherKindsNamed("api-9c-n"), shopDeployments+"/api-9c-n", shopPods)...)),
		newPodProbes:         podProbesLost,
		sampleOf("api-9c-n"): faults.NoGap("the samples of the HPA's pods include it"),
		apiPods:              faults.Gap("the pods that the HPA counts"),
		apiSamples:           samplesLost,
		apiDeployment:        targetLost.AlwaysThenReads(newPods, newSamples),
		newReplicaSet:        causeUnnamed,
		oneNode:              nodeSizeLost,
		kubelet:              kubeletLost,
		summary:              summaryLost,
	})},

	{Args: "pod", Reads: hpaReads.And(podReads).And(faults.Reads{
		shopPods:      faults.Essential("pods"),
		shopSamples:   samplesLost,
		apiDeployment: targetLost,
		newReplicaSet: causeUnnamed,
		oneNode:       faults.NoGap("the list of nodes, read for the pod that fits nowhere, includes it"),
		allNodes:      faults.Gap("how much CPU the best node lacks"),

		eventsOf("big", "Nominated"):         scaleUpLost,
		eventsOf("big", "FailedScheduling"):  scaleUpLost,
		eventsOf("big", "TriggeredScaleUp"):  scaleUpLost,
		eventsOf("big", "NotTriggerScaleUp"): scaleUpLost,
		eventsOf("big", "FailedScaleUp"):     scaleUpLost,

		failedCreateEvents: faults.Gap("whether pods are being refused").
			But(faults.NotFound, faults.NoGap("the server keeps no events")),
		shopScaledObjects: kedaLost.
			But(faults.NotFound, faults.NoGap("the cluster has no KEDA")).
			But(faults.Forbidden, kedaLost.ThenReads(kedaGroup)),
		podsOnNode: nodeRequestsLost,
		kubelet:    kubeletLost,
		summary:    summaryLost,
	})},

	{Args: "pod deploy/api --since=1h " + viaService, Reads: hpaReads.And(podReads).And(historyReads).And(faults.Reads{
		apiDeployment: faults.Essential("deploy/api").
			But(faults.Forbidden, faults.Essential("deploy/api").ThenReads(apiScale)).
			But(faults.NotFound, faults.Essential("deploy/api").ThenReads(shopDeployments).Saying("not a workload")),
		apiPods:           faults.Essential("pods"),
		apiSamples:        samplesLost,
		apiReplicaSets:    causeUnnamed,
		probeEvents:       probesLost,
		oneNode:           nodeSizeLost,
		proxyProbe:        probeLost(faults.Gap("past usage", "throttling")),
		clusterLabelQuery: faults.Gap("past usage of deployment/api", "throttling"),
		recentThrottles: faults.Gap("throttling").
			But(faults.Hang, faults.Gap("past usage of deployment/api", "throttling")),
	})},

	{Args: "hpa api --what-if=load=2 --since=1h", Reads: hpaReads.And(historyReads).And(faults.Reads{
		shopHPAs: faults.Essential("HPAs").
			But(faults.NotFound, faults.Essential("HPAs").ThenReads(shopHPAsV2beta2, shopHPAsV1)),
		apiDeployment:     targetLost,
		apiPods:           faults.Gap("the pods that the HPA counts"),
		apiSamples:        samplesLost,
		apiReplicaSets:    causeUnnamed,
		kubelet:           replayedAnyway,
		summary:           replayedAnyway,
		probeEvents:       probesLost,
		oneNode:           nodeSizeLost,
		podsOnNode:        fitUnknown,
		shopLimitRanges:   faults.NoGap("the what-if says so in place").Saying("Not checked: LimitRanges"),
		shopQuotas:        faults.NoGap("the what-if says so in place").Saying("Not checked: quotas"),
		nodeSample:        faults.NoGap("whether pods fit goes by requests, not by usage"),
		allServices:       faults.Gap("past usage").ThenReads(openShiftGroup),
		proxyProbe:        probeLost(faults.Gap("past usage")),
		clusterLabelQuery: faults.Gap("past usage of deployment/api"),
	})},

	{Args: "node worker-1", Reads: nodeReads.And(faults.Reads{
		oneNode: faults.Essential(`node "worker-1"`).
			But(faults.NotFound, faults.Essential(`node "worker-1"`).ThenReads(allNodes)),
	})},

	{Args: "node", Reads: nodeReads.And(faults.Reads{
		allNodes: faults.Essential("nodes"),
	})},

	{Args: "control-plane", UsesSampleWindow: true, Reads: faults.Reads{
		// The version is read first, so that the command fails at once, and not after the sampling window, if the
		// server is unreachable or rejects the user.
		serverVersion: faults.NoGap("it only tells whether the server is too old to list its clients").
			But(faults.Unauthorized, faults.Essential("the control plane")).
			But(faults.CutOff, faults.Essential("the control plane")).
			But(faults.Hang, faults.Essential("the control plane")),
		serverMetrics: faults.Gap("what the API server is busy with"),
		serverClients: faults.Gap("the API server's clients"),
		componentPods: faults.Gap("the control plane's pods"),
		schedulerPort: schedulerLost.
			But(faults.CutOff, schedulerLost.Saying("the port-forward failed")).
			But(faults.Garbage, schedulerLost.Saying("the port-forward failed")),
		schedulerSample: faults.NoGap("the scheduler's own counter gives its usage"),
		oneNode:         nodeSizeLost,
		nodeSample:      faults.NoGap("this view has no figure of the node's usage"),
	}},
})

// withMetricsV1Fallback makes each row for metrics.k8s.io/v1beta1 expect a read of metrics.k8s.io/v1 after a 404.
func withMetricsV1Fallback(commands []faults.Command) []faults.Command {
	for _, command := range commands {
		for endpoint, loss := range command.Reads {
			if rest, found := strings.CutPrefix(string(endpoint), "/apis/metrics.k8s.io/v1beta1"); found {
				command.Reads[endpoint] = loss.After(faults.NotFound, faults.Endpoint("/apis/metrics.k8s.io/v1"+rest))
			}
		}
	}
	return commands
}

// probeLost returns the expected result when the probe of Prometheus through the service proxy fails. After a 403, a
// 500, a 503 or a hang, the plugin tries a port-forward. That fails because the Service has no pods, and the result is
// unreached. Any other fault may have come from Prometheus itself, so the plugin goes on with its queries.
func probeLost(unreached faults.Loss) faults.Loss {
	loss := faults.NoGap("the queries themselves tell whether it works")
	for _, fault := range []faults.Fault{faults.Forbidden, faults.InternalError, faults.Unavailable, faults.Hang} {
		loss = loss.But(fault, unreached.ThenReads(storeService))
	}
	return loss
}

// These rows are shared by several commands.
var (
	historyReads = faults.Reads{
		pastUsage:     faults.Gap("past usage of deployment/api"),
		pastOwners:    pastDetailLost.But(faults.Hang, faults.Gap("past usage of deployment/api")),
		pastStarts:    pastDetailLost,
		pastReplicas:  pastDetailLost,
		pastThrottles: pastDetailLost,
	}
	hpaReads = faults.Reads{
		serverVersion:      faults.NoGap("the replay says whose rules it assumes").Saying("(assumed)"),
		controllerPods:     flagsAssumed,
		kOpsControllerPods: flagsAssumed,
		hpaEvents:          faults.Gap("the HPA's recent changes, which count against its rate limits"),
		deploymentEvents:   causeUnnamed,
		shopLimitRanges:    faults.Gap("what LimitRanges allow"),
		shopQuotas:         faults.Gap("what quotas allow"),
		shopVPAs: vpasLost.
			But(faults.NotFound, faults.NoGap("the cluster has no VPAs")).
			But(faults.Forbidden, vpasLost.ThenReads(vpaGroup)),
	}
	podReads = faults.Reads{
		nodeSample: faults.Gap("whether the node is full"),
		shopHPAs: hpasLost.ThenReads(shopScaledObjects).
			But(faults.NotFound, hpasLost.ThenReads(shopHPAsV2beta2, shopHPAsV1, shopScaledObjects)),
	}
	nodeReads = faults.Reads{
		serverVersion:        faults.NoGap("no figure of a node depends on it"),
		nodeSample:           faults.Gap("CPU usage"),
		podsOnNode:           nodeRequestsLost,
		sampleOf("api-7f-a"): faults.Gap("who uses the CPU"),
		sampleOf("api-7f-b"): faults.Gap("who uses the CPU"),
		sampleOf("api-9c-n"): faults.Gap("who uses the CPU"),
		schedulerSample:      faults.Gap("who uses the CPU"),
	}
)

// These expected results are shared by several rows.
var (
	fitUnknown    = faults.NoGap("the what-if says so in place").Saying("Whether the pods would fit is unknown")
	flagsAssumed  = faults.NoGap("most clusters hide this pod").Saying("the defaults are assumed")
	causeUnnamed  = faults.NoGap("a finding names the cause of a start-up only if it knows one")
	nodeSizeLost  = faults.Gap("the node's size, for top's Solaris mode")
	scaleUpLost   = faults.Gap("whether a node autoscaler is adding a node")
	podProbesLost = faults.Gap("whether probes have failed")
	// If the list of events has a second page, the plugin abandons the list and reads the events of each pod instead.
	probesLost = podProbesLost.But(faults.ExpiredToken, faults.NoGap("each pod's events are read instead").
			ThenReads(eventsOf("api-7f-a", "Unhealthy"), eventsOf("api-7f-b", "Unhealthy"), newPodProbes))
	nodeRequestsLost = faults.Gap("what is requested on the nodes")
	hpasLost         = faults.Gap("whether an HPA scales these pods")
	vpasLost         = faults.Gap("whether a VPA changes these requests")
	kedaLost         = faults.Gap("whether KEDA has paused scaling, or a trigger fails")
	pastDetailLost   = faults.Gap("part of the past usage of deployment/api")
	schedulerLost    = faults.Gap("what kube-scheduler-worker-1 is busy with")

	// A user who may not read the Deployment may still be allowed to read its scale subresource, so the plugin tries
	// that. This server does not serve the subresource.
	targetLost = faults.Gap("which pods the HPA counts").
			But(faults.Forbidden, faults.Gap("which pods the HPA counts").ThenReads(apiScale)).
			But(faults.NotFound, faults.NoGap("that it is gone is an answer").Finds("hpa-no-target"))

	// When access to the kubelet is denied, the plugin asks Prometheus instead. A gap remains, because this Prometheus
	// has data for only one of the pods.
	kubeletDenied = faults.Gap("throttling").ThenReads(allServices, proxyProbe, clusterLabelQuery, recentThrottles)
	kubeletLost   = faults.Gap("throttling").But(faults.Forbidden, kubeletDenied)

	// The cAdvisor metrics can replace the summary, but the plugin sends no further request to a kubelet that denies
	// access or hangs.
	summaryLost = faults.NoGap("cAdvisor's counters tell the same").
			But(faults.Forbidden, kubeletDenied).
			But(faults.Hang, faults.Gap("throttling"))
	replayedAnyway = faults.NoGap("it only shows a start-up or a wait for a CPU; the replay does not use it").
			After(faults.Forbidden, recentThrottles)

	// A 404 or a 503 from the metrics API means that the HPA controller gets no metrics either.
	samplesLost = faults.Gap("CPU usage").
			But(faults.NotFound, faults.Gap("CPU usage").Finds("hpa-no-metrics")).
			But(faults.Unavailable, faults.Gap("CPU usage").Finds("hpa-no-metrics"))
)
