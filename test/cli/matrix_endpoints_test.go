package cli

import "github.com/cpuwhy/kubectl-cpuwhy/test/faults"

const (
	prometheusService = "monitoring/prometheus:9090"
	viaService        = "--prometheus=" + prometheusService
)

// These are the endpoints that faultTables refers to.
const (
	serverVersion = "/version"
	serverMetrics = "/metrics"
	serverClients = "/debug/api_priority_and_fairness/dump_requests"

	shopPods   = "/api/v1/namespaces/shop/pods"
	apiPods    = shopPods + " app=api"
	newPods    = shopPods + " pod-template-hash=9c"
	newPod     = shopPods + "/api-9c-n"
	podsOnNode = "/api/v1/pods spec.nodeName=worker-1,status.phase!=Succeeded,status.phase!=Failed"

	systemPods         = "/api/v1/namespaces/kube-system/pods"
	controllerPods     = systemPods + " component=kube-controller-manager"
	kOpsControllerPods = systemPods + " k8s-app=kube-controller-manager"
	componentPods      = systemPods + " component in (kube-apiserver,etcd,kube-controller-manager,kube-scheduler)"
	schedulerPort      = systemPods + "/kube-scheduler-worker-1/portforward"

	allNodes = "/api/v1/nodes"
	oneNode  = allNodes + "/worker-1"
	kubelet  = oneNode + cadvisorPath
	summary  = oneNode + summaryPath

	shopSamples     = "/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods"
	apiSamples      = shopSamples + " app=api"
	newSamples      = shopSamples + " pod-template-hash=9c"
	nodeSample      = "/apis/metrics.k8s.io/v1beta1/nodes metadata.name=worker-1"
	schedulerSample = "/apis/metrics.k8s.io/v1beta1/namespaces/kube-system/pods metadata.name=kube-scheduler-worker-1"

	shopDeployments = "/apis/apps/v1/namespaces/shop/deployments"
	apiDeployment   = shopDeployments + "/api"
	apiScale        = apiDeployment + "/scale"
	apiReplicaSets  = "/apis/apps/v1/namespaces/shop/replicasets app=api"
	newReplicaSet   = "/apis/apps/v1/namespaces/shop/replicasets pod-template-hash=9c"

	shopHPAs          = "/apis/autoscaling/v2/namespaces/shop/horizontalpodautoscalers"
	shopHPAsV2beta2   = "/apis/autoscaling/v2beta2/namespaces/shop/horizontalpodautoscalers"
	shopHPAsV1        = "/apis/autoscaling/v1/namespaces/shop/horizontalpodautoscalers"
	vpaGroup          = "/apis/autoscaling.k8s.io/v1"
	shopVPAs          = vpaGroup + "/namespaces/shop/verticalpodautoscalers"
	kedaGroup         = "/apis/keda.sh/v1alpha1"
	shopScaledObjects = kedaGroup + "/namespaces/shop/scaledobjects"

	shopLimitRanges    = "/api/v1/namespaces/shop/limitranges"
	shopQuotas         = "/api/v1/namespaces/shop/resourcequotas"
	failedCreateEvents = "/api/v1/namespaces/shop/events reason=FailedCreate"

	eventsOfKind     = "/api/v1/namespaces/shop/events involvedObject.kind="
	hpaEvents        = eventsOfKind + "HorizontalPodAutoscaler,reason=SuccessfulRescale,involvedObject.name=api"
	deploymentEvents = eventsOfKind + "Deployment,reason=ScalingReplicaSet,involvedObject.name=api"
	probeEvents      = eventsOfKind + "Pod,reason=Unhealthy"
	newPodProbes     = probeEvents + ",involvedObject.name=api-9c-n"

	allServices       = "/api/v1/services"
	prometheusAPI     = "/api/v1/namespaces/monitoring/services/prometheus:9090/proxy/api/v1/"
	pastUsage         = prometheusAPI + "query_range container_cpu_usage_seconds_total"
	pastOwners        = prometheusAPI + "query_range kube_pod_owner"
	clusterLabelQuery = prometheusAPI + "query container_cpu_usage_seconds_total"
	pastStarts        = prometheusAPI + "query_range container_start_time_seconds"
	pastReplicas      = prometheusAPI + "query_range kube_horizontalpodautoscaler_spec_max_replicas"
	pastThrottles     = prometheusAPI + "query_range container_cpu_cfs_throttled_periods_total"
	proxyProbe        = prometheusAPI + "query"
	storeService      = "/api/v1/namespaces/monitoring/services/prometheus"
	openShiftGroup    = "/apis/route.openshift.io/v1"
	recentThrottles   = prometheusAPI + "query container_cpu_cfs_periods_total"
)

// eventsOf returns the endpoint for a pod's events with the given reason.
func eventsOf(pod, reason faults.Endpoint) faults.Endpoint {
	return eventsOfKind + "Pod,reason=" + reason + ",involvedObject.name=" + pod
}

func sampleOf(pod faults.Endpoint) faults.Endpoint { return shopSamples + " metadata.name=" + pod }

// otherKindsNamed returns the endpoints at which the plugin looks up a bare name, other than pods and Deployments.
func otherKindsNamed(name faults.Endpoint) []faults.Endpoint {
	const (
		apps  = "/apis/apps/v1/namespaces/shop/"
		batch = "/apis/batch/v1/namespaces/shop/"
		core  = "/api/v1/namespaces/shop/"
	)
	return []faults.Endpoint{
		apps + "statefulsets/" + name, apps + "daemonsets/" + name, apps + "replicasets/" + name,
		batch + "jobs/" + name, batch + "cronjobs/" + name,
		core + "replicationcontrollers/" + name, core + "services/" + name,
	}
}
