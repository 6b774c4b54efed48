package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const runNodeOnCluster = `Run "kubectl cpuwhy node" on the cluster; --save keeps what it reads.`

func (g *gaps) nodes(nodes []check.Node) {
	// lacking gives a gap's subject the names of the nodes that it is about, unless that is all of them.
	lacking := func(lacks func(check.Node) bool) (on string, some bool) {
		var names []string
		for _, n := range where(nodes, lacks) {
			names = append(names, n.Name)
		}
		if len(names) < len(nodes) && !slices.Contains(names, "") {
			on = " on " + words.List(names)
		}
		return on, len(names) > 0
	}
	g.misreportedNodes(nodes)
	if on, some := lacking(func(n check.Node) bool { return n.View.Usage == nil && !n.Misreported() }); some {
		g.nodeUse("CPU use" + on)
	}
	if on, some := lacking(func(n check.Node) bool { return n.View.Capacity == nil }); some {
		g.add("the number of CPUs"+on, "the input does not give the node's capacity", "Pass --node-cpus N.")
	}
	on, some := lacking(func(n check.Node) bool { return n.View.Requested == nil })
	if some && !g.addAll(snapshot.TopicNodeRoom) {
		g.add("requests, and who uses the CPU"+on, "the input does not have all of the node's pods", runNodeOnCluster)
	}
	if on, some := lacking(func(n check.Node) bool { return n.View.Requested != nil && n.PodList == nil }); some {
		g.add("who uses the CPU"+on, "the input has totals, not each pod", runNodeOnCluster)
	}
	if slices.ContainsFunc(nodes, func(n check.Node) bool { return n.PodList != nil && n.PodList.Assumed }) {
		g.add("whether the totals are whole",
			"they are of the pods in the input, and nothing shows that it has them all",
			`Make sure that it came from "kubectl get pods -A".`)
	}
	g.nodePodUse(nodes)
}

func (g *gaps) nodeUse(what string) {
	listsNodes := func(l snapshot.List) bool { return l.Of == snapshot.ListedNodeMetrics }
	switch {
	case g.addWithCause(what, snapshot.TopicNodeUsage):
	case slices.ContainsFunc(g.facts.Complete, listsNodes):
		g.add(what, "the metrics API has no sample of the node",
			"Check that it is Ready, and look in metrics-server's log for failed scrapes.")
	default:
		g.add(what, "the input has no sample of the node", runNodeOnCluster)
	}
}

func (g *gaps) nodePodUse(nodes []check.Node) {
	source := g.facts.GapAbout(snapshot.TopicUsage)
	var unsampled []*snapshot.Pod
	for _, n := range nodes {
		// A node without a sample has its own gap, and mostly the same cause.
		if n.View.Usage != nil || source != nil && !source.Outage {
			unsampled = append(unsampled, n.Unsampled...)
		}
	}
	if len(unsampled) > 0 && !g.addWithCause("who uses the CPU", snapshot.TopicUsage) {
		g.unsampled(unsampled)
	}
}
