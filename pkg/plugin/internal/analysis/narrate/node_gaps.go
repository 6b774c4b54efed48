package narrate

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// runNodeHint is the next step for a gap about node data that the input lacks.
const runNodeHint = `Run "kubectl cpuwhy node" on the cluster; --save keeps what it reads.`

// addNodes adds the gaps of an answer about nodes: unknown usage, capacity, requests or pods.
func (g *Gaps) addNodes(nodes []check.Node) {
	g.AddInvalidNodeSamples(nodes)

	noUsage := func(n *measure.Node) bool { return n.View.Usage == nil && !n.HasInvalidSample() }
	if on, found := onNodesWhere(nodes, noUsage); found {
		g.addNodeUsage("CPU usage" + on)
	}
	noCapacity := func(n *measure.Node) bool { return n.View.Capacity == nil }
	if on, found := onNodesWhere(nodes, noCapacity); found {
		g.Add("the number of CPUs"+on, "the input does not give the node's capacity", "Pass --node-cpus N.")
	}
	noRequests := func(n *measure.Node) bool { return n.View.Requested == nil }
	if on, found := onNodesWhere(nodes, noRequests); found {
		explained := g.AddSourceGaps(snapshot.TopicNodeHeadroom)
		if !explained {
			g.Add("requests, and who uses the CPU"+on, "the input does not have all of the node's pods", runNodeHint)
		}
	}
	onlyTotals := func(n *measure.Node) bool { return n.View.Requested != nil && n.PodList == nil }
	if on, found := onNodesWhere(nodes, onlyTotals); found {
		g.Add("who uses the CPU"+on, "the input has totals, not each pod", runNodeHint)
	}
	mayLackPods := func(n check.Node) bool { return n.Subject.PodList != nil && n.Subject.PodList.Assumed }
	if slices.ContainsFunc(nodes, mayLackPods) {
		g.Add("whether the totals are complete",
			"they are of the pods in the input, and nothing shows that it has them all",
			`Make sure that it came from "kubectl get pods -A".`)
	}
	g.addNodePodUsage(nodes)
}

// onNodesWhere reports whether any node matches, and returns a suffix such as " on a and b" that names the matching
// nodes. The suffix is empty if all the nodes match, or if a matching node has no name.
func onNodesWhere(nodes []check.Node, matches func(*measure.Node) bool) (suffix string, found bool) {
	var names []string
	for _, n := range nodes {
		if matches(n.Subject) {
			names = append(names, n.Subject.Name)
		}
	}
	if len(names) < len(nodes) && !slices.Contains(names, "") {
		suffix = " on " + words.List(names)
	}
	return suffix, len(names) > 0
}

// addNodeUsage adds a gap for unknown node usage, with the most specific reason that is known.
func (g *Gaps) addNodeUsage(what string) {
	explained := g.addWithCause(what, snapshot.TopicNodeUsage)
	if explained {
		return
	}
	listsNodes := func(l snapshot.List) bool { return l.Of == snapshot.ListedNodeMetrics }
	switch {
	case slices.ContainsFunc(g.Facts.Complete, listsNodes):
		g.Add(what, "the metrics API has no sample of the node",
			"Check that it is Ready, and look in metrics-server's log for failed scrapes.")
	default:
		g.Add(what, "the input has no sample of the node", runNodeHint)
	}
}

// addNodePodUsage adds the gaps for the pods on the nodes that have no usage sample.
func (g *Gaps) addNodePodUsage(nodes []check.Node) {
	source := g.Facts.GapAbout(snapshot.TopicUsage)
	var unsampled []*snapshot.Pod
	for _, n := range nodes {
		// A node without a sample already has a gap, and its pods usually lack samples for the same reason.
		if n.Subject.View.Usage != nil || source != nil && !source.Outage {
			unsampled = append(unsampled, n.Subject.Unsampled...)
		}
	}
	if len(unsampled) == 0 {
		return
	}
	explained := g.addWithCause("who uses the CPU", snapshot.TopicUsage)
	if !explained {
		g.addUnsampled(unsampled)
	}
}
