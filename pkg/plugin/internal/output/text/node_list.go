package text

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (p *Page) nodeList(nodes []report.Node) {
	// A column with no known figure is hidden, except with --no-headers, where scripts rely on the positions.
	some := func(known func(report.Node) bool) bool { return p.NoHeaders || slices.ContainsFunc(nodes, known) }
	used := some(func(n report.Node) bool { return n.Usage != nil })
	requested := some(func(n report.Node) bool { return n.Requested != nil })
	t := NewTable(
		Left("NODE"),
		Right("CAPACITY").When(p.Wide),
		Right("ALLOC"),
		Right("USE").When(used),
		Right("%USE").When(used),
		Right("%CAP").When(used && p.Wide),
		Right("%CORE").When(used && p.Wide),
		Right("OUTSIDE").When(used && p.Wide),
		Right("REQUESTED").When(requested),
		Right("%REQ").When(requested),
		Right("FREE").When(requested),
		Right("LIMITS").When(p.Wide),
		Right("%LIM").When(p.Wide),
		Right("PODS").When(p.Wide),
		Left("FINDINGS"),
	)
	for i := range nodes {
		n := &nodes[i]
		figure := func(millicores *int64, field string) Cell {
			// Each cell is a single word, so that awk can split the row.
			return Plain(strings.Replace(nodeAmount(n, millicores, field).text, " cores", "", 1))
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
	p.Table(t)
	if !p.NoHeaders {
		p.Note(p.nodeListLegend(nodes, used, requested))
	}
}

func (p *Page) nodeListLegend(nodes []report.Node, used, requested bool) string {
	var longest float64
	var differing []string
	inferred := false
	for _, n := range nodes {
		if n.WindowSeconds != nil {
			longest = max(longest, *n.WindowSeconds)
		}
		if n.DescribedRequested != nil {
			differing = append(differing, n.Name)
		}
		inferred = inferred || n.Basis[report.NodeAllocatableField] == report.Inferred
	}
	const (
		wideUsage = "%CAP is of capacity (top's Solaris mode) and %CORE of one core (Irix mode). " +
			"OUTSIDE is use in no pod."
		describeDiffers = "kubectl 1.34's describe node misses pod-level requests, so its total differs on "
	)
	percentagesAre := "%REQ is"
	if p.Wide {
		percentagesAre = "%REQ and %LIM are"
	}
	return words.Sentences(
		words.If(used, "USE is the whole machine's"+words.If(longest > 0, ", a mean of up to "+words.Seconds(longest))+
			". %USE is of allocatable (ALLOC), as in kubectl top node, and so can pass 100%."),
		words.If(used && p.Wide, wideUsage),
		words.If(requested, percentagesAre+" of allocatable, and FREE is the largest request that still fits."),
		words.If(inferred, "~ is worked out from a truncated percentage."),
		words.If(len(differing) > 0, describeDiffers+words.List(differing)+"."))
}
