package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const runNodeOnCluster = `Run "kubectl cpuwhy node" on the cluster; --save keeps what it reads.`

func (g *Gaps) nodes(nodes []check.Node) {
	// lacking gives a gap's subject the names of the nodes that it is about, unless that is all of them.
	lacking := func(lacks func(check.Node) bool) (on string, some bool) {
		var names []string
		for _, n := range slicex.Filter(nodes, lacks) {
			names = append(names, n.Subject.Name)
		}
		if len(names) < len(nodes) && !slices.Contains(names, "") {
			on = " on " + words.List(names)
		}
		return on, len(names) > 0
	}
	g.AddInvalidNodeSamples(nodes)
	if on, some := lacking(func(n check.Node) bool { return n.Subject.View.Usage == nil && !n.Subject.HasInvalidSample() }); some {
		g.nodeUse("CPU use" + on)
	}
	if on, some := lacking(func(n check.Node) bool { return n.Subject.View.Capacity == nil }); some {
		g.Add("the number of CPUs"+on, "the input does not give the node's capacity", "Pass --node-cpus N.")
	}
	on, some := lacking(func(n check.Node) bool { return n.Subject.View.Requested == nil })
	if some && !g.AddAll(snapshot.TopicNodeHeadroom) {
		g.Add("requests, and who uses the CPU"+on, "the input does not have all of the node's pods", runNodeOnCluster)
	}
	if on, some := lacking(func(n check.Node) bool { return n.Subject.View.Requested != nil && n.Subject.PodList == nil }); some {
		g.Add("who uses the CPU"+on, "the input has totals, not each pod", runNodeOnCluster)
	}
	if slices.ContainsFunc(nodes, func(n check.Node) bool { return n.Subject.PodList != nil && n.Subject.PodList.Assumed }) {
		g.Add("whether the totals are whole",
			"they are of the pods in the input, and nothing shows that it has them all",
			`Make sure that it came from "kubectl get pods -A".`)
	}
	g.nodePodUse(nodes)
}

func (g *Gaps) nodeUse(what string) {
	listsNodes := func(l snapshot.List) bool { return l.Of == snapshot.ListedNodeMetrics }
	switch {
	case g.addWithCause(what, snapshot.TopicNodeUsage):
	case slices.ContainsFunc(g.Facts.Complete, listsNodes):
		g.Add(what, "the metrics API has no sample of the node",
			"Check that it is Ready, and look in metrics-server's log for failed scrapes.")
	default:
		g.Add(what, "the input has no sample of the node", runNodeOnCluster)
	}
}

func (g *Gaps) nodePodUse(nodes []check.Node) {
	source := g.Facts.GapAbout(snapshot.TopicUsage)
	var unsampled []*snapshot.Pod
	for _, n := range nodes {
		// A node without a sample has its own gap, and mostly the same cause.
		if n.Subject.View.Usage != nil || source != nil && !source.Outage {
			unsampled = append(unsampled, n.Subject.Unsampled...)
		}
	}
	if len(unsampled) > 0 && !g.addWithCause("who uses the CPU", snapshot.TopicUsage) {
		g.unsampled(unsampled)
	}
}
