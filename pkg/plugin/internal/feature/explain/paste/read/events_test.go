package read_test

import "testing"

func TestEvents(t *testing.T) {
	const (
		refused = "Warning FailedScheduling 41s (x6 over 5m) default-scheduler "
		quota   = `40s Warning FailedCreate replicaset/web-5d76bc7fb9 Error creating: pods "web-5d76bc7fb9-w2tz8" ` +
			`is forbidden: ` +
			"exceeded quota: team, requested: requests.cpu=500m, used: requests.cpu=1700m, limited: requests.cpu=2\n"
	)
	run(t,
		is("a rollout", sample(t, "events"), "rollout of api", "[unschedulable]"),
		is("folded", refused+"0/5 nodes are available: 1 node(s) had untolerated taint\n{a: b}, 4 Insuffic\n"+
			"ient cpu. preemption: 0/5\n",
			"^The pod cannot be scheduled: of 5 nodes, 4 have too little CPU unrequested and 1 has the taint a: b"),
		is("cut short", refused+"0/5 nodes are available: 1 node(s) had untolerated taint\n", "only 1 of 5",
			"!not blame"),
		is("mostly memory", refused+"0/9 nodes are available: 2 Insufficient cpu, 8 Insufficient memory.\n",
			"of 9 nodes, 8 have too little memory", "Compare the pod's memory request"),
		is("no CPU", refused+"0/3 nodes are available: 3 Too many pods.\n", "does not blame CPU", "maxPods"),
		is("the newest counts", "Warning FailedScheduling 1m default-scheduler 0/3 nodes are available: 3 "+
			"Insufficient cpu.\n"+
			"Warning FailedScheduling 9m default-scheduler 0/2 nodes are available: 2 node(s) were unschedulable.\n",
			"all 3 nodes"),
		is("a line for each node", refused+"pod (web-0) failed to fit in any node\n"+
			"fit failure on node (a): Insufficient cpu\nfit failure on node (b): Insufficient cpu\n",
			"2 nodes have too little CPU"),
		is("prose after it", refused+"0/3 nodes are available: 3 Insufficient memory.\n"+
			"I thought: 3 Insufficient cpu?\n",
			"does not blame CPU"),
		is("rejected by the kubelet",
			"Warning OutOfcpu 2m kubelet Node didn't have enough resource: cpu, requested: 900, "+
				"used: 3300, capacity: 3920\n",
			"took 3300m of its 3920m, which left 620m for a request of 900m", "280m short"),
		is("a quota", quota, "^Deployment web gets no new pods, because quota team allows 2000m", "300m left",
			"[quota-blocked]"),
		is("a quota that no longer blocks",
			quota+"5s Normal SuccessfulCreate replicaset/web-5d76bc7fb9 Created pod: web\n",
			"!quota-blocked"),
		is("a quota, cut short", quota[:len(quota)-30], "cut off", "!quota-blocked"),
	)
}

func TestQuotedMessages(t *testing.T) {
	run(t,
		is("the scheduler's", "It says: 0/3 nodes are available: 3 Insufficient cpu.\nweb-0 0/1 Pending 0 4m\n",
			"^Pod web-0 cannot be scheduled: all 3 nodes have too little CPU"),
		is("in a paragraph of its own", "It waits.\n\n0/3 nodes are available: 3 Insufficient cpu.\n", "all 3 nodes"),
		is("a few words of it", `I get "Insufficient cpu" on idle nodes.`, "nodes have too little CPU", "however idle"),
		is("an HPA's", "api Deployment/api <unknown>/80% 2 9 3 4d\nand I get: missing request for cpu",
			"stuck at 3 replicas, because a container has no CPU request"),
		is("the kubelet's", sample(t, "describe-pod-rejected"), "^Pod shop/pinned was rejected", "left 500m"),
		is("a quota's", `Error from server (Forbidden): pods "tool" is forbidden: exceeded quota: team, `+
			`requested: limits.cpu=1,`+
			"\n"+`used: limits.cpu=3500m, limited: limits.cpu=4".`, "[quota-blocked]", "allows 4000m", "500m left"),
		is("a LimitRange's", `pods "web-0" is forbidden: maximum cpu usage per Container is 1, but limit is 2`,
			"[limitrange-refused]", "at most 1000m"),
	)
}
