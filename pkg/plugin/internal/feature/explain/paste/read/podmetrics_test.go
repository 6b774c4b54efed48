package read_test

import "testing"

func TestPodMetrics(t *testing.T) {
	const container = `"containers": [{"name": "app", "usage": {"cpu": "250400000n", "memory": "9172Ki"}}]`
	run(t,
		is("a table", sample(t, "podmetrics"), "^11757954n is in billionths of a core: 11.8m", "3 pods use 53m"),
		is("of nodes", "$ kubectl get nodemetrics\nNAME CPU MEMORY WINDOW\nn1 678607474n 992256Ki 10.02s\n",
			"Node n1 uses 679m"),
		is("a fragment", container, "The pod uses 251m", "app 251m ? ?", "!no-request"),
		is("with sorted keys", container+`, "kind": "PodMetrics", "metadata": {"name": "web-0"}, "window": "15s"`,
			"Pod web-0 uses 251m (mean of 15s)"),
		is("items as the API has them", `"metadata": {"name": "web-0"}, `+container+`}, {"metadata": {"name": `+
			`"web-1"}, `+container,
			"2 pods use 502m", "web-1 251m"),
		is("YAML without its list", "- name: app\n  usage:\n    cpu: 30m\n- name: log\n  usage:\n    cpu: 5m\n",
			"uses 35m"),
		is("a node's", "kind: NodeMetrics\nusage:\ncpu: 900m\n", "node uses 900m"),
	)
}
