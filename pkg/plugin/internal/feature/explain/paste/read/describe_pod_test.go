package read_test

import "testing"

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
