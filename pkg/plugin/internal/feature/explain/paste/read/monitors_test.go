package read_test

import (
	"strings"
	"testing"
)

func TestAlerts(t *testing.T) {
	throttled := func(percent string) string {
		return percent + "% throttling of CPU in namespace shop for container app in pod web-0.\n"
	}
	run(t,
		is("throttling", sample(t, "alert"), "^Container app of pod shop/web-0 ran out of its CPU limit in 62%",
			"[throttled]"),
		is("in HTML", "<td>"+throttled("30.25")+"</td>", "in 30% of the periods"),
		is("too many", strings.Repeat(throttled("30"), 1001), "only the first 1000 are read"),
		is("negligible", throttled("2"), "That is negligible", "!warning"),
		is("beside the pod's settings and usage",
			throttled("40")+"web-0 50m 9Mi\n\nresources:\n  limits:\n    cpu: 500m\n",
			"averages only 10% of the limit now, so it works in bursts"),
		is("only its name", "alertname=KubeCPUOvercommit", "^The alert KubeCPUOvercommit is about requests, not usage"),
		is("of the limit", "We get paged at 90% of the CPU limit.", "^The alert's 90% is of one container's CPU limit"),
		is("of memory", "An alert says memory is at 90% of the limit.", "!alert's 90%"),
		is("a wish is no alert", "I want to scale at 80% of the limit.", "!alert's 80%"),
	)
}

func TestDashboard(t *testing.T) {
	const header = " | CPU Usage | CPU Requests | CPU Requests % | CPU Limits | CPU Limits %\n" +
		"-- | -- | -- | -- | -- | --\n"
	const table = "Pod" + header + "api-0 | 0.30 | 0.25 | 120.00% | 2.00 | 15.00%\n"
	const percentages = "120% of its request and 15% of its limit"
	run(t,
		is("Markdown", table, "uses 300m", percentages),
		is("with tabs", strings.ReplaceAll(table, " | ", "\t"), percentages),
		is("a cell on each line", strings.ReplaceAll(table, " | ", "\n"), percentages),
		is("empty cells", "Pod"+header+"api-0 | 0.30 |  |  | 2.00 | 15.00%\n", "15% of its limit", "!of its request"),
		is("dashes", "Pod"+header+"api-0 | 0.30 | 0.25 | 120% | - | -\n", "120% of its request", "!of its limit"),
		is("a usage that rounds to 0", "Pod"+header+"api-0 | 0.00 | 0.10 | 3.00% | - | -\n", "uses 3m"),
		is("containers", "Container"+header+"app | 0.30 | 0.25 | 120% | 2 | 15%\nproxy | 0.1 | 0.15 | 67% | 2 | 5%\n",
			"uses 400m", "100% of its request"),
		is("a short row without bars", strings.ReplaceAll("Pod"+header, " | ", " ")+"api-0 0.30 2.00 15%\n",
			"could not be read"),
	)
}

func TestK9s(t *testing.T) {
	const old = "│ NAMESPACE↑ NAME PF READY RESTARTS STATUS CPU MEM %CPU/R %CPU/L %MEM/R %MEM/L IP NODE AGE │\n"
	run(t,
		is("pods", sample(t, "k9s"), "^Pod shop/busy-7858f49484-49zlw is close to its CPU limit", "[near-limit]",
			"calculated from the truncated percentages of k9s"),
		is("older columns", old+"│ shop web-0 ● 1/1 0 Running 300↑ 50 150 30 77 4 10.0.0.1 n1 2d │\n",
			"^Pod shop/web-0 uses 300m. That is 150% of its request and 30% of its limit", "of the ~200m request"),
		is("only some limits", old+"│ shop web-0 ● 2/2 0 Running 300 50 150 600 77 4 10.0.0.1 n1 2d │\n",
			"adds up only the limits that exist", "!near-limit"),
		is("nodes", "NAME↑ STATUS ROLE TAINTS VERSION PODS CPU CPU/A %CPU MEM\n"+
			"n1 Ready worker 0 v1.34.3 25 812 1900 42 969\n",
			"^Node n1 uses 812m, 42% of its allocatable"),
		is("no header", "│ web-0 ● 1/1   Running   0   300   150   30 │\n", "^line 1 could not be read"),
	)
}

func TestKubeCapacity(t *testing.T) {
	const (
		amounts = " CPU REQUESTS CPU LIMITS CPU UTIL MEMORY REQUESTS MEMORY LIMITS MEMORY UTIL\n"
		memory  = " 64Mi (3%) 0Mi (0%) 49Mi (2%)\n"
		node    = "n1 1500m (75%) 3000m (150%) 300m (15%)" + memory
	)
	run(t,
		is("pods", sample(t, "capacity"), "of the node's allocatable, not of a pod's", "uses 190m: 76% of its request",
			"Node worker-1 uses 420m"),
		is("containers", "NODE NAMESPACE POD CONTAINER"+amounts+"n1 shop web-0 app 0m (0%) 0m (0%) 9m (0%)"+memory,
			"Container app has no CPU request"),
		is("nanocores", "NODE"+amounts+"* 147620m (80%) 474660m (260%) 77370554329n (42%)"+memory,
			"^All nodes together use 77371m, which is 42%"),
		is("filtered", "$ kube-capacity -u -n shop\nNODE"+amounts+node, "adds up only those pods", "!still fits"),
		is("beside kubectl top", "n1 600m 30% 1200Mi 31%\nNODE"+amounts+node, "^kubectl top shows 600m",
			"n1 uses 600m"),
		is("no header", "n1 shop web-0 100m (2%) 0m (0%) 3m (0%)"+memory, "^line 1 could not be read"),
	)
}
