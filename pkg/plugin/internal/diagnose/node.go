package diagnose

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// nodeState is what an analysis remembers about nodes. It is filled on first use.
type nodeState struct {
	podsByNode map[string][]*snapshot.Pod
	// podLists has the lists of pods that cover a whole node, by its name; the empty name covers all.
	podLists  map[string]*snapshot.List
	nodeCases map[*snapshot.Node]*nodeCase
}

// Nodes explains the given nodes of the snapshot. budget is the most that one's requests may add up to, or nil.
func Nodes(index *snapshot.Index, nodes []*snapshot.Node, options Options, budget *int64) *report.Report {
	a := newAnalysis(index, options)
	r := report.New(a.CapturedAt)
	cases := a.addNodes(r, nodes, budget)
	slices.SortStableFunc(r.Nodes, worstNodeFirst)
	sortFindings(r.Findings)
	r.Gaps = append(r.Gaps, a.nodeGaps(cases)...)
	r.Answer = nodesAnswer(cases)
	r.Trends = a.nodeTrends(cases)
	return r
}

// addNodes adds the nodes, in the order given, with their findings.
func (a *analysis) addNodes(r *report.Report, nodes []*snapshot.Node, budget *int64) []*nodeCase {
	if r.Nodes == nil {
		r.Nodes = []report.Node{}
	}
	cases := make([]*nodeCase, len(nodes))
	for i, node := range nodes {
		c := a.measureNodeCase(node)
		c.view.Budget = budget
		c.rankPods()
		c.check()
		cases[i], r.Nodes = c, append(r.Nodes, c.view)
		for _, f := range c.findings {
			r.Findings = append(r.Findings, f.Finding)
		}
	}
	return cases
}

// worstNodeFirst orders by alarms, and then by how busy the machine is.
func worstNodeFirst(x, y report.Node) int {
	alarm := func(n report.Node) int { return max(n.Severity.Rank(), report.Info.Rank()) }
	busy := func(n report.Node) float64 { return valueOr(n.PercentOf.NodeAllocatable, -1) }
	return cmp.Or(cmp.Compare(alarm(y), alarm(x)), cmp.Compare(busy(y), busy(x)), cmp.Compare(x.Name, y.Name))
}

// nodeRoom is how much more may be requested on a node, by the scheduler's count of the pods that it has.
// It is unknown unless all of those pods were read.
func (a *analysis) nodeRoom(name string) (millicores int64, known bool) {
	node := a.Node(name)
	if node == nil {
		return 0, false
	}
	v := a.nodeFigures(node)
	return valueOr(v.Free, 0), v.Free != nil && v.Basis[report.NodeFreeField] != report.Assumed
}

// nodeFigures measures each node once, however many pods ask about it.
func (a *analysis) nodeFigures(node *snapshot.Node) *report.Node {
	if a.nodeCases == nil {
		a.nodeCases = map[*snapshot.Node]*nodeCase{}
	}
	if a.nodeCases[node] == nil {
		a.nodeCases[node] = a.measureNodeCase(node)
	}
	return &a.nodeCases[node].view
}

// podsHolding returns the known pods that hold CPU on a node, and the list that says that there are no others, or nil.
func (a *analysis) podsHolding(node string) ([]*snapshot.Pod, *snapshot.List) {
	if a.podsByNode == nil {
		a.podsByNode, a.podLists = map[string][]*snapshot.Pod{}, map[string]*snapshot.List{}
		for _, pod := range a.Pods {
			if pod.Node != "" && !pod.Finished() {
				a.podsByNode[pod.Node] = append(a.podsByNode[pod.Node], pod)
			}
		}
		for i, list := range a.Complete {
			if list.Of == snapshot.ListedPods && list.Namespace == "" && list.Selector == "" {
				a.podLists[list.Node] = &a.Complete[i]
			}
		}
	}
	pods, list := a.podsByNode[node], cmp.Or(a.podLists[node], a.podLists[""])
	// Hardly any node is empty, so a file with no pod of this one was not meant to cover it.
	if list != nil && list.Assumed && len(pods) == 0 {
		return nil, nil
	}
	return pods, list
}

func latestUsage(pod *snapshot.Pod) *int64 { return cpu.PodUsage(pod.Latest()) }
