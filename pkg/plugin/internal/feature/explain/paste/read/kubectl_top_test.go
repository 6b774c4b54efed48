package read_test

import "testing"

func TestKubectlTop(t *testing.T) {
	const header = "NAME CPU(cores) MEMORY(bytes)\n"
	run(t,
		is("all namespaces", sample(t, "top-all-namespaces"), "kube-system etcd-lab", "The busiest"),
		is("nodes", sample(t, "top-node"), "[node-saturated]", "worker-2 ? ~3723m 390m 10%"),
		is("an unknown node", "n1 156m 7% 1200Mi 31%\nn2 <unknown> <unknown> <unknown> <unknown>\n",
			"Of 2 nodes, the 1 with a sample"),
		is("a pod's own row", "POD NAME CPU(cores) MEMORY(bytes)\nweb-0 40m 9Mi\nweb-0 app 30m 5Mi\n"+
			"web-0 log 10m 4Mi\n",
			"web-0 uses 40m"),
		is("masked names", header+"api-*** 10m 9Mi\napi-*** 20m 9Mi\n[REDACTED] 30m 9Mi\nMy_App 40m 9Mi\n",
			"^4 pods use 100m together"),
		is("only a header", header, "no row that can be read", "could not be read"),
		is("prose", "It asks for 100m 128Mi and uses 50% of it.", "^nothing in the text was recognised"),
	)
}
