package view

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (p *Page) nodeList(nodes []report.Node) {
	// A column with no known figure is hidden, except with --no-headers, where scripts rely on the positions.
	some := func(known func(report.Node) bool) bool { return p.NoHeaders || slices.ContainsFunc(nodes, known) }
	used := some(func(n report.Node) bool { return n.Usage != nil })
	requested := some(func(n report.Node) bool { return n.Requested != nil })
	const ofAllocatable = "Percentages are of allocatable (ALLOC)."
	t := NewTable(
		Left("NODE"),
		Right("CAPACITY").When(p.Wide),
		Right("ALLOC"),
		Right("USAGE").When(used).Explained(nodeUsageLegend(nodes)),
		Right("%USED").When(used).Explained(ofAllocatable),
		Right("%CAP").When(used && p.Wide).Explained("%CAP is of capacity (top's Solaris mode)."),
		Right("%CORE").When(used && p.Wide).Explained("%CORE is of one core (top's Irix mode)."),
		Right("OUTSIDE").When(used && p.Wide).Explained("OUTSIDE is the usage outside pods."),
		Right("REQUESTED").When(requested),
		Right("%REQ").When(requested).Explained(ofAllocatable),
		Right("FREE").When(requested),
		Right("LIMITS").When(p.Wide),
		Right("%LIM").When(p.Wide),
		Right("PODS").When(p.Wide),
		Left("FINDINGS"),
	)
	for i := range nodes {
		n := &nodes[i]
		figure := func(millicores *int64, field string) Cell {
			return withBasis(n, compactAmount(millicores, Unknown), field)
		}
		free := figure(n.Free, report.NodeFreeField)
		if n.Closed != "" {
			free = Plain(string(n.Closed))
		}
		pods := Unknown
		if n.PodCount != nil {
			pods = strconv.FormatInt(*n.PodCount, 10)
		}
		t.Add(
			Plain(cmp.Or(n.Name, Unknown)),
			figure(n.Capacity, report.NodeCapacityField),
			figure(n.Allocatable, report.NodeAllocatableField),
			figure(n.Usage, report.NodeUsageField),
			Percent(n.PercentOf.NodeAllocatable, Unknown),
			Percent(n.PercentOf.NodeCapacity, Unknown),
			Percent(n.PercentOf.Core, Unknown),
			figure(n.OutsidePods, report.NodeOutsidePodsField),
			figure(n.Requested, report.NodeRequestedField),
			Percent(n.RequestedPercentOf.NodeAllocatable, Unknown),
			free,
			figure(n.Limit, report.NodeLimitField),
			Percent(n.LimitPercentOf.NodeAllocatable, Unknown),
			Plain(pods),
			p.findingIDs(&report.Pod{Findings: n.Findings, Severity: n.Severity}),
		)
	}
	t.Note = nodeListNote(nodes)
	p.Add(t)
}

func nodeUsageLegend(nodes []report.Node) string {
	var window windowRange
	for _, n := range nodes {
		window.add(n.WindowSeconds, false)
	}
	return window.usageLegend()
}

// nodeListNote explains the figures that are inferred, or that differ from those of kubectl.
func nodeListNote(nodes []report.Node) string {
	var differing []string
	inferred := false
	for _, n := range nodes {
		if n.DescribedRequested != nil {
			differing = append(differing, n.Name)
		}
		inferred = inferred || n.Basis[report.NodeAllocatableField] == report.Inferred
	}
	const describeDiffers = "kubectl 1.34's describe node misses pod-level requests, so its total differs on "
	return words.Sentences(
		words.If(inferred, inferredLegend),
		words.If(len(differing) > 0, describeDiffers+words.List(differing)+"."))
}
