package read_test

import "testing"

func TestQuotedMessages(t *testing.T) {
	run(t,
		is("the scheduler's", "It says: 0/3 nodes are available: 3 Insufficient cpu.\nweb-0 0/1 Pending 0 4m\n",
			"^Pod web-0 cannot be scheduled: all 3 nodes have too little CPU"),
		is("in a paragraph of its own", "It waits.\n\n0/3 nodes are available: 3 Insufficient cpu.\n", "all 3 nodes"),
		is("a few words of it", `I get "Insufficient cpu" on idle nodes.`, "nodes have too little CPU", "however idle"),
		is("an HPA's", "api Deployment/api <unknown>/80% 2 9 3 4d\nand I get: missing request for cpu",
			"stuck at 3 replicas, because a container has no CPU request"),
		is("the kubelet's", sample(t, "describe-pod-rejected"), "^Pod shop/pinned was turned away", "left 500m"),
		is("a quota's", `Error from server (Forbidden): pods "tool" is forbidden: exceeded quota: team, `+
			`requested: limits.cpu=1,`+
			"\n"+`used: limits.cpu=3500m, limited: limits.cpu=4".`, "[quota-blocked]", "allows 4000m", "500m left"),
		is("a LimitRange's", `pods "web-0" is forbidden: maximum cpu usage per Container is 1, but limit is 2`,
			"[limitrange-refused]", "at most 1000m"),
	)
}
