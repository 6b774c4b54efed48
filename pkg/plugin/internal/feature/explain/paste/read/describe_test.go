package read_test

import (
	"strings"
	"testing"
)

func TestDescribeHPA(t *testing.T) {
	failing := func(message string) string {
		return "ScalingActive False FailedGetResourceMetric the HPA was unable to compute the replica " +
			"count: " + message + "\n"
	}
	run(t,
		is("at its maximum", sample(t, "describe-hpa"), "wants 13", "request (about 10m)"),
		is("several metrics", sample(t, "describe-hpa-metrics"), "wants 12 replicas", "from 4 to 6", "2 pods per 60s",
			"CPU of app is at 20%"),
		is("a Value target", sample(t, "describe-hpa-value"),
			"^HPA sender runs to its maximum of 8, because a Value target",
			"one of 100 would give 2 replicas", "!Raise maxReplicas to"),
		is("no samples", failing("unable to get metrics for resource cpu: no metrics returned from resource "+
			"metrics API"),
			"several causes: metrics-server"),
		is("no API", failing("unable to fetch metrics from resource metrics API"), "the metrics API does not answer"),
		is("no ready pods", failing("did not receive metrics for any ready pods"),
			"several causes: the pods are not Ready"),
		is("some container", failing("missing request for cpu"), "an injected sidecar, or in another pod"),
	)
}

func TestDescribeNode(t *testing.T) {
	run(t,
		is("whole", sample(t, "describe-node"), "capacity 2000m allocatable 1900m", "requested 1230m",
			"kube-apiserver-lab 250m"),
		is("high limits", "cpu 1500m (75%) 9000m (450%)\nmemory 1Gi (10%) 2Gi (20%)\n",
			"^Requests on the node take 75%",
			"Limits of 4", "are not a problem"),
		is("only its size", "Capacity:\n cpu: 4\nAllocatable:\n cpu: 3900m\n", "^The node can allocate 3900m"),
	)
}

func TestDescribePod(t *testing.T) {
	run(t,
		is("a Deployment", sample(t, "describe-deployment"), "app 20m 200m logs none none"),
		is("sidecars", sample(t, "diluted"), "[hpa-diluted]", "proxy (sidecar) 0m 100m", "migrate (init)"),
		is("only settings", "Limits:\n  cpu: 500m\nRequests:\n  cpu: 100m\n", "^The pod requests 100m",
			"limit of 500m"),
		is("a masked name", "Name: <pod>\nNamespace: shop\nStatus: Running\nRequests:\n  cpu: 100m\n",
			"^Pod shop/<pod> "),
	)
}

func TestDescribeQuota(t *testing.T) {
	const header = "Name: team\nNamespace: shop\nResource Used Hard\n-------- ---- ----\n"
	run(t,
		is("full", header+"limits.cpu 4 4\nrequests.cpu 500m 2\nsecrets 3 10\n",
			"^Quota shop/team is used up on limits.cpu (4000m of 4000m)", "1500m of 2000m of requests.cpu left"),
		is("with headroom", header+"cpu 1500m 2\n", "^Quota shop/team has 500m of 2000m of cpu left", "!used up"),
		is("full of pods", header+"pods 10 10\nlimits.cpu 1 8\n", "used up on pods (10 of 10)"),
		// The output of describe omits a scopeSelector, so the answer must not claim that a quota covers every pod.
		is("with a scope", strings.Replace(header, "Resource", "Scopes: BestEffort\nResource", 1)+"pods 10 10\n",
			"so new pods that count against it are refused"),
		is("two, on one line", "Name: a Resource Used Hard --- --- --- cpu 2 2 Name: b Resource Used Hard cpu 1 2",
			"Quota a is used up", "Quota b has 1000m"),
	)
}
