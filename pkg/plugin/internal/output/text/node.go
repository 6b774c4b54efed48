package text

import (
	"fmt"
	"io"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Nodes writes the full view of one node, or a row for each of several. With NoHeaders it writes only rows.
func Nodes(w io.Writer, r *report.Report, options Options) error {
	switch p := NewPage(w, options); {
	case p.NoHeaders:
		p.nodeList(r.Nodes)
		return p.Flush()
	case len(r.Nodes) <= 1:
		p.oneOf(r, func() { p.Nodes(r.Nodes) }, func() {})
		return p.Flush()
	}
	return list(w, options, func(p *Page) { p.listOf(r, func() { p.nodeList(worstRows(p, r.Nodes, "node")) }) })
}

func (p *Page) Nodes(nodes []report.Node) {
	if len(nodes) == 1 {
		p.nodeTotals(&nodes[0])
		p.nodeNotes(&nodes[0])
		p.nodePods(&nodes[0])
	} else if len(nodes) > 1 {
		p.nodeList(nodes)
	}
}

// nodeAmount marks a figure that was worked out from a truncated percentage, or that is an upper bound.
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
	t := NewTable(Left(""), Right("CPU"), ofCapacity, Right("OF ALLOCATABLE"), drawn(""))
	t.Add(Plain("capacity"), nodeAmount(n, n.Capacity, report.NodeCapacityField))
	t.Add(Plain("allocatable"), nodeAmount(n, n.Allocatable, report.NodeAllocatableField))
	row := func(name string, millicores *int64, field string, shares report.PercentOf) {
		t.Add(Plain(name), nodeAmount(n, millicores, field), Percent(shares.NodeCapacity, Unknown),
			Percent(shares.NodeAllocatable, Unknown), p.bar(shares.NodeAllocatable))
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

// nodeNotes say which of the figures other tools show.
func (p *Page) nodeNotes(n *report.Node) {
	p.Block()
	note := func(label, format string, args ...any) {
		p.Paragraph(Cell{label, Faint}, len("kubectl top node  "), Plain(fmt.Sprintf(format, args...)))
	}
	if share := n.PercentOf.NodeAllocatable; share != nil {
		const format = "%s: the whole machine's use over allocatable, which is only the part left for pods. " +
			"So it can pass 100%%."
		note("kubectl top node", format, words.Percent(*share))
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

// nodePods puts the names last, where a long one shifts no figure.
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
