package read_test

import "testing"

func TestGetHPA(t *testing.T) {
	row := func(targets string) string { return "api Deployment/api " + targets + " 2 9 3 4d\n" }
	const header = "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE\n"
	run(t,
		is("each layout", sample(t, "get-hpa"), "^HPA shop/capped stays at 2", "Of 7 HPAs", "memory is at 1022%"),
		is("two unlabelled", row("30%/80%, 95%/80%"), "Which of the HPA's percentages is CPU"),
		is("one unlabelled", row("30%/80%"), "assumed The HPA's unlabelled percentage is CPU"),
		is("more than it shows", row("cpu: 30%/80% + 1 more..."), "another may decide"),
		is("an average may be CPU", row("499m/600m"), "What metric #1 is", "!does not look at CPU"),
		is("an outside average", "api Deployment/api 14286m/10 (avg) 1 20 7 4d\n", "from 7 to 10 replicas",
			"100 / 10 = 10."),
		is("unknown", row("cpu: <unknown>/80%"), "^HPA api has no reading of CPU", "Possible causes"),
		is("cut off", "api Deployment/api cpu: 300%/80%", "^HPA api reports that CPU is at 300%", "3.8 times"),
		is("masked alike", header+"xxx Deployment/xxx cpu: 190%/70% 2 6 6 9d\n"+
			"xxx Deployment/xxx cpu: 9%/70% 2 6 2 9d\n"+
			"<app> Deployment/*** cpu: 9%/70% 2 6 2 9d\n", "Of 3 HPAs", "[hpa-at-max]"),
		is("blacked out", "[redacted] Deployment/[redacted] cpu: 9%/70% 2 6 2 9d\n"+
			"███ Deployment/███ cpu: 9%/70% 2 6 2 9d\n", "Of 2 HPAs"),
		is("damaged", header+row("cpu: 9%/70%")+"<my app> Deployment/<my app> cpu: 190%/70% 2 6 6 9d\n",
			"line 3, which could not be read", "^HPA api "),
		is("without its names", "cpu: 120%/60% 2 20 8 3d\n", "^The HPA scales up from 8 to 16"),
		is("a cell in a sentence", "My HPA went from 5%/50% to `305%/50%`. Why?",
			"^The HPA reports that CPU is at 305% of the request", "may use more than it requests"),
		is("an unknown one", "It stays at <unknown>/50%.", "^The HPA has no reading of CPU"),
		is("no cell", "We split the traffic 80%/20% between them.", "^nothing in the text was recognised"),
	)
}

func TestGetPods(t *testing.T) {
	run(t,
		is("pending", "web-0 0/1 Pending 0 4m\n", "^Pod web-0 is Pending. Possible causes"),
		is("rejected by the kubelet", "web-0 0/1 OutOfcpu 0 4m\n",
			"^Pod web-0 was rejected by its node", "[unschedulable]"),
		is("no figures", "web-0 1/1 Running 0 4m\n", "^Each tool shows CPU as"),
		is("not Ready", "api Deployment/api cpu: 160%/80% 2 9 3 4d\napi-6d5f7c9b8-x2k4p 0/1 Running 0 20s\n",
			"2 ready pods with equal requests, and 1 not ready"),
	)
}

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
		is("only a header", header, "its header has no readable row", "could not be read"),
		is("prose", "It asks for 100m 128Mi and uses 50% of it.", "^nothing in the text was recognised"),
	)
}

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
