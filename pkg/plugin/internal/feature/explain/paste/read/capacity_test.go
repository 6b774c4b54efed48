package read_test

import "testing"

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
