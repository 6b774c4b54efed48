package text

import (
	"fmt"
	"io"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Nodes is the view of the node command. It writes the details of one node, or a list with a row for each of several
// nodes. With NoHeaders it writes only the rows.
func Nodes(w io.Writer, r *report.Report, options Options) error {
	p := NewPage(w, options)
	switch {
	case p.NoHeaders:
		p.nodeList(r.Nodes)
		return p.Flush()
	case len(r.Nodes) <= 1:
		p.singleView(r, func() { p.Nodes(r.Nodes) }, func() {})
		return p.Flush()
	}
	return writeList(w, options, func(p *Page) { p.listView(r, func() { p.nodeList(worstRows(p, r.Nodes, "node")) }) })
}

// Nodes writes the tables and notes of a single node, or a list if there are several nodes.
func (p *Page) Nodes(nodes []report.Node) {
	if len(nodes) == 1 {
		p.nodeTotals(&nodes[0])
		p.nodeNotes(&nodes[0])
		p.nodePods(&nodes[0])
	} else if len(nodes) > 1 {
		p.nodeList(nodes)
	}
}

// nodeAmount returns a cell with one of a node's amounts. It puts "~" before an amount that was calculated from a
// truncated percentage, and "<=" before an upper bound.
func nodeAmount(n *report.Node, millicores *int64, field string) Cell {
	c := Amount(millicores, Unknown)
	switch {
	case n.Basis[field] != report.Inferred:
	case field == report.NodeOutsidePodsField:
		c.text = "<=" + c.text
	default:
		c.text = "~" + c.text
	}
	return c
}

func (p *Page) nodeTotals(n *report.Node) {
	ofCapacity := Right("OF CAPACITY").When(n.Capacity != nil)
	t := NewTable(Left(""), Right("CPU"), ofCapacity, Right("OF ALLOCATABLE"), graphic(""))
	t.Add(Plain("capacity"), nodeAmount(n, n.Capacity, report.NodeCapacityField))
	t.Add(Plain("allocatable"), nodeAmount(n, n.Allocatable, report.NodeAllocatableField))
	row := func(name string, millicores *int64, field string, percentOf report.PercentOf) {
		t.Add(Plain(name), nodeAmount(n, millicores, field), Percent(percentOf.NodeCapacity, Unknown),
			Percent(percentOf.NodeAllocatable, Unknown), p.bar(percentOf.NodeAllocatable))
	}
	row("used", n.Usage, report.NodeUsageField, n.PercentOf)
	if n.OutsidePods != nil {
		row("  outside pods", n.OutsidePods, report.NodeOutsidePodsField, n.OutsidePodsPercentOf)
	}
	row("requested", n.Requested, report.NodeRequestedField, n.RequestedPercentOf)
	if n.Free != nil {
		row("free to request", n.Free, report.NodeFreeField, n.FreePercentOf)
	}
	row("limits", n.Limit, report.NodeLimitField, n.LimitPercentOf)
	p.Table(t)
}

// nodeNotes explains how the node's figures relate to those that other tools show.
func (p *Page) nodeNotes(n *report.Node) {
	p.Block()
	note := func(label, format string, args ...any) {
		p.Paragraph(Cell{label, Faint}, len("kubectl top node  "), Plain(fmt.Sprintf(format, args...)))
	}
	if percent := n.PercentOf.NodeAllocatable; percent != nil {
		const format = "%s: the whole machine's use over allocatable, which is only the part left for pods. " +
			"So it can pass 100%%."
		note("kubectl top node", format, words.Percent(*percent))
	}
	if irix, solaris := n.PercentOf.Core, n.PercentOf.NodeCapacity; irix != nil && solaris != nil {
		const format = "Its rows add up to %s in Irix mode (of one core), and to %s in Solaris mode (of capacity)."
		note("top", format, words.Percent(*irix), words.Percent(*solaris))
	} else if irix != nil {
		note("top", "Its rows add up to %s in Irix mode (of one core).", words.Percent(*irix))
	}
	if n.DescribedRequested != nil {
		const format = "%s requested in kubectl 1.34, which misses pod-level requests. The scheduler counts %s."
		note("describe node", format, cpu.Format(*n.DescribedRequested), cpu.Format(*n.Requested))
	}
	overcommitted := n.LimitPercentOf.NodeAllocatable != nil && *n.LimitPercentOf.NodeAllocatable > 100
	if overcommitted || n.UnlimitedPods > 0 {
		podsHave := words.Count(n.UnlimitedPods, "pod") + words.Pick(n.UnlimitedPods, " has", " have")
		note("limits", "%s", words.Sentences(
			words.If(overcommitted, "They are caps, not use, and may add up to more than 100%."),
			words.If(n.UnlimitedPods > 0, podsHave+" no cap, and can use more.")))
	}
	if len(n.Taints) > 0 && n.Closed == "" {
		note("taints", "A new pod must tolerate %s.", words.List(n.Taints))
	}
	if n.Basis[report.NodeAllocatableField] == report.Inferred || n.Basis[report.NodeCapacityField] == report.Inferred {
		note("~", "Worked out from a truncated percentage.")
	}
}

// nodePods writes the pods with the highest usage and those with the most unused request. The names are in the last
// column, so that a long name does not shift the figures.
func (p *Page) nodePods(n *report.Node) {
	name := func(pod report.NodePod) Cell { return Plain(pod.Namespace + "/" + pod.Name) }
	if len(n.BiggestUsers) > 0 {
		t := NewTable(
			Right("USE"),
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
		p.Table(t)
	}
	if len(n.BiggestUnused) > 0 {
		t := NewTable(Right("UNUSED"), Right("REQUEST"), Left("BIGGEST UNUSED REQUESTS"))
		for _, pod := range n.BiggestUnused {
			t.Add(Amount(pod.Unused, ""), Amount(pod.Request, ""), name(pod))
		}
		p.Table(t)
	}
}
