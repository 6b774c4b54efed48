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

func TestPartsOfObjects(t *testing.T) {
	run(t,
		is("a chart's values", sample(t, "helm-values"), "[hpa-target-unreachable]", "above 1100m"),
		is("a template", "resources:\n  limits:\n    cpu: {{ .Values.cpu }}\n", "is not an amount",
			"could not be read"),
		is("JSON", `{"limits":{"cpu":"2"},"requests":{"cpu":"750m"}}`, "750m request"),
		is("an HPA's spec", "minReplicas: 2\nmaxReplicas: 9\ntargetCPUUtilizationPercentage: 70\n",
			"^The HPA aims for CPU at 70% of the pods' request", "between 2 and 9 replicas"),
		is("its other metrics", "metrics:\n- type: Object\nobject:\ndescribedObject:\nkind: Ingress\nname: front\n"+
			"metric:\nname: hits\ntarget:\ntype: Value\nvalue: 2k\n- type: External\nexternal:\nmetricName: lag\n"+
			"targetAverageValue: 30\n",
			"metric hits at 2000 in all and metric lag at 30 a pod"),
		is("conditions with the type first",
			`[{"type":"ScalingActive","status":"False","reason":"FailedGetResourceMetric",`+
				`"message":"missing request for cpu in container log of Pod `+
				`a"},{"type":"ScalingLimited","status":"True"}]`,
			"container log has no CPU request"),
	)
}
