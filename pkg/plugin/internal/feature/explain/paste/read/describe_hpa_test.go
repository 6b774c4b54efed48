package read_test

import "testing"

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
		is("some container", failing("missing request for cpu"), "an injected sidecar, or one in another pod"),
	)
}
