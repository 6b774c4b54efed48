package read_test

import "testing"

func TestDescribeNode(t *testing.T) {
	run(t,
		is("whole", sample(t, "describe-node"), "capacity 2000m allocatable 1900m", "requested 1230m",
			"kube-apiserver-lab 250m"),
		is("high limits", "cpu 1500m (75%) 9000m (450%)\nmemory 1Gi (10%) 2Gi (20%)\n",
			"^Requests on the node take 75%",
			"Limits of 4", "are no fault"),
		is("only its size", "Capacity:\n cpu: 4\nAllocatable:\n cpu: 3900m\n", "^The node can allocate 3900m"),
	)
}
