package diagnose

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const runNodeOnCluster = "Run \"kubectl cpuwhy node\" on the cluster; --save keeps what it reads."

// nodeGaps returns what the answer about these nodes lacks.
func (a *analysis) nodeGaps(cases []*nodeCase) []report.Gap {
	g := gapList{analysis: a}
	// lacking gives a gap's subject the names of the nodes that it is about, unless that is all of them.
	lacking := func(lacks func(*nodeCase) bool) (on string, some bool) {
		var names []string
		for _, c := range nodesWhere(cases, lacks) {
			names = append(names, c.Name)
		}
		if len(names) < len(cases) && !slices.Contains(names, "") {
			on = " on " + words.List(names)
		}
		return on, len(names) > 0
	}
	if on, some := lacking(func(c *nodeCase) bool { return c.view.Usage == nil }); some {
		g.nodeUse(on)
	}
	if on, some := lacking(func(c *nodeCase) bool { return c.view.Capacity == nil }); some {
		g.add(report.Gap{What: "the number of CPUs" + on, Why: "the input does not give the node's capacity", Next: "Pass --node-cpus N."})
	}
	if on, some := lacking(func(c *nodeCase) bool { return c.view.Requested == nil }); some && !g.addAll(snapshot.TopicNodeRoom) {
		g.add(report.Gap{What: "requests, and who uses the CPU" + on, Why: "the input does not have all of the node's pods", Next: runNodeOnCluster})
	}
	if on, some := lacking(func(c *nodeCase) bool { return c.view.Requested != nil && c.podList == nil }); some {
		g.add(report.Gap{What: "who uses the CPU" + on, Why: "the input has totals, not each pod", Next: runNodeOnCluster})
	}
	if _, some := lacking(func(c *nodeCase) bool { return c.podList != nil && c.podList.Assumed }); some {
		g.add(report.Gap{
			What: "whether the totals are whole", Why: "they are of the pods in the input, and nothing shows that it has them all",
			Next: "Make sure that it came from \"kubectl get pods -A\".",
		})
	}
	g.nodePodUse(cases)
	return g.gaps
}

func (g *gapList) nodeUse(on string) {
	gap := report.Gap{What: "CPU use" + on, Why: "the input has no sample of the node", Next: runNodeOnCluster}
	if source := g.GapAbout(snapshot.TopicNodeUsage); source != nil {
		gap.Why, gap.Next = source.Why, source.Next
	} else if slices.ContainsFunc(g.Complete, func(l snapshot.List) bool { return l.Of == snapshot.ListedNodeMetrics }) {
		gap.Why, gap.Next = "the metrics API has no sample of the node", "Check that it is Ready, and look in metrics-server's log for failed scrapes."
	}
	g.add(gap)
}

func (g *gapList) nodePodUse(cases []*nodeCase) {
	var unsampled []*podCase
	for _, c := range cases {
		// A node without a sample has its own gap, and the same cause.
		if source := g.GapAbout(snapshot.TopicUsage); c.view.Usage == nil && (source == nil || source.Outage) {
			continue
		}
		for _, pod := range c.unsampled {
			unsampled = append(unsampled, &podCase{Pod: pod})
		}
	}
	if len(unsampled) == 0 {
		return
	}
	if source := g.GapAbout(snapshot.TopicUsage); source != nil {
		g.add(report.Gap{What: "who uses the CPU", Why: source.Why, Next: source.Next})
		return
	}
	g.unsampled(unsampled)
}
