package view

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Nodes is the view of the node command. It shows the details of one node, or a list with a row for each of several
// nodes. With NoHeaders it shows only the rows.
func Nodes(p *Page, r *report.Report) {
	switch {
	case p.NoHeaders:
		p.nodeList(r.Nodes)
	case len(r.Nodes) <= 1:
		p.singleView(r, func() { p.Nodes(r.Nodes) }, func() {})
	default:
		p.listView(r, func() { p.nodeList(worstRows(p, r.Nodes, "node")) })
	}
}

// Nodes adds the tables and notes of a single node, or a list if there are several nodes.
func (p *Page) Nodes(nodes []report.Node) {
	if len(nodes) == 1 {
		p.nodeTotals(&nodes[0])
		p.nodeNotes(&nodes[0])
		p.nodePods(&nodes[0])
	} else if len(nodes) > 1 {
		p.nodeList(nodes)
	}
}

// withBasis returns the cell with one of a node's amounts. It puts "~" before an amount that was calculated from a
// truncated percentage, and "<=" before an upper bound.
func withBasis(n *report.Node, c Cell, field string) Cell {
	switch {
	case n.Basis[field] != report.Inferred:
	case field == report.NodeOutsidePodsField:
		c.Text = "<=" + c.Text
	default:
		c.Text = "~" + c.Text
	}
	return c
}

func (p *Page) nodeTotals(n *report.Node) {
	ofCapacity := Right("OF CAPACITY").When(n.Capacity != nil)
	t := NewTable(Left(""), Right("CPU"), ofCapacity, Right("OF ALLOCATABLE"), Column{Kind: BarColumn})
	t.Add(Plain("capacity"), withBasis(n, Amount(n.Capacity, Unknown), report.NodeCapacityField))
	t.Add(Plain("allocatable"), withBasis(n, Amount(n.Allocatable, Unknown), report.NodeAllocatableField))
	row := func(name string, millicores *int64, field string, percentOf report.PercentOf) {
		t.Add(Plain(name), withBasis(n, Amount(millicores, Unknown), field), Percent(percentOf.NodeCapacity, Unknown),
			Percent(percentOf.NodeAllocatable, Unknown), Cell{Bar: percentOf.NodeAllocatable})
	}
	row("used", n.Usage, report.NodeUsageField, n.PercentOf)
	if n.OutsidePods != nil {
		row("  outside pods", n.OutsidePods, report.NodeOutsidePodsField, n.OutsidePodsPercentOf)
	}
	row("requested", n.Requested, report.NodeRequestedField, n.RequestedPercentOf)
	if n.Free != nil {
		row("free to request", n.Free, report.NodeFreeField, n.FreePercentOf)
	}
	limits := "limits"
	if n.UnlimitedPods > 0 {
		limits = "limits, where set"
	}
	row(limits, n.Limit, report.NodeLimitField, n.LimitPercentOf)
	p.Add(t)
}

// nodeNotes gives the node's usage as top shows it. It explains any other figure only if that is surprising, such as
// one above 100%, or if the view is wide.
func (p *Page) nodeNotes(n *report.Node) {
	if irix, solaris := n.PercentOf.Core, n.PercentOf.NodeCapacity; irix != nil && solaris != nil {
		p.Note(fmt.Sprintf("top's rows add up to %s in Irix mode, and to %s in Solaris mode.",
			words.Percent(*irix), words.Percent(*solaris)))
	} else if irix != nil {
		p.Note("top's rows add up to " + words.Percent(*irix) + " in Irix mode.")
	}
	if percent := n.PercentOf.NodeAllocatable; percent != nil && (*percent > 100 || p.Wide) {
		p.Note("kubectl top node shows " + words.Percent(*percent) + ": it divides the whole machine's usage by " +
			"allocatable, which is only the part left for pods.")
	}
	if n.DescribedRequested != nil {
		p.Note(fmt.Sprintf("kubectl 1.34's describe node shows %s requested, because it misses pod-level requests.",
			cpu.Format(*n.DescribedRequested)))
	}
	if p.Wide && ptr.Deref(n.LimitPercentOf.NodeAllocatable, 0) > 100 {
		p.Note("Limits are caps, not usage, and may add up to more than 100%.")
	}
	if p.Wide && n.UnlimitedPods > 0 {
		p.Note("The limits leave out " + words.Count(n.UnlimitedPods, "pod") + " with none.")
	}
	if len(n.Taints) > 0 && n.Closed == "" {
		p.Note("A new pod must tolerate " + words.List(n.Taints) + ".")
	}
	if n.Basis[report.NodeAllocatableField] == report.Inferred || n.Basis[report.NodeCapacityField] == report.Inferred {
		p.Note(inferredLegend)
	}
}

const inferredLegend = "~ is calculated from a truncated percentage."

// nodePods adds the pods with the highest usage and those with the most unused request. The names are in the last
// column, so that a long name does not shift the figures.
func (p *Page) nodePods(n *report.Node) {
	name := func(pod report.NodePod) Cell { return Plain(pod.Namespace + "/" + pod.Name) }
	if len(n.BiggestUsers) > 0 {
		t := NewTable(
			Right("USAGE"),
			Right("REQUEST"),
			Right("%CORE").When(p.Wide),
			Right("%NODE").When(p.Wide),
			Left("BIGGEST USERS"),
		)
		for _, pod := range n.BiggestUsers {
			t.Add(
				Amount(&pod.Usage, ""),
				Amount(pod.Request, "none"),
				Percent(pod.PercentOf.Core, Unknown),
				Percent(pod.PercentOf.NodeCapacity, Unknown),
				name(pod),
			)
		}
		p.Add(t)
	}
	if len(n.BiggestUnused) > 0 {
		t := NewTable(Right("UNUSED"), Right("REQUEST"), Left("BIGGEST UNUSED REQUESTS"))
		for _, pod := range n.BiggestUnused {
			t.Add(Amount(pod.Unused, ""), Amount(pod.Request, ""), name(pod))
		}
		p.Add(t)
	}
}
