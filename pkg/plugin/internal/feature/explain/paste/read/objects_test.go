package read_test

import "testing"

func TestWholeObjects(t *testing.T) {
	run(t,
		is("a Deployment", sample(t, "deployment.yaml"), "^Deployment shop/blind", "[no-request]"),
		is("an HPA", sample(t, "hpa.yaml"), "wants 13"),
		is("JSON", sample(t, "pod.json"), "app ? 50m 100m"),
		is("a release's values", "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: web\n"+
			"spec:\n  values:\n    resources:\n      requests:\n        cpu: 200m\n", "requests 200m",
			"HelmRelease web: not checked"),
	)
}
