package text

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

func (p *page) nodeList(nodes []report.Node) {
	// A column of nothing but question marks is left out, unless a script counts the columns.
	some := func(known func(report.Node) bool) bool { return p.NoHeaders || slices.ContainsFunc(nodes, known) }
	used := some(func(n report.Node) bool { return n.Usage != nil })
	requested := some(func(n report.Node) bool { return n.Requested != nil })
	t := newTable(
		left("NODE"),
		right("CAPACITY").when(p.Wide),
		right("ALLOC"),
		right("USE").when(used),
		right("%USE").when(used),
		right("%CAP").when(used && p.Wide),
		right("%CORE").when(used && p.Wide),
		right("OUTSIDE").when(used && p.Wide),
		right("REQUESTED").when(requested),
		right("%REQ").when(requested),
		right("FREE").when(requested),
		right("LIMITS").when(p.Wide),
		right("%LIM").when(p.Wide),
		right("PODS").when(p.Wide),
		left("FINDINGS"),
	)
	for i := range nodes {
		n := &nodes[i]
		figure := func(millicores *int64, field string) cell {
			return text(strings.Replace(nodeAmount(n, millicores, field).text, " cores", "", 1)) // one word, for awk
		}
		free, pods := figure(n.Free, report.NodeFreeField), unknown
		if n.Closed != "" {
			free = text(string(n.Closed))
		}
		if n.PodCount != nil {
			pods = strconv.FormatInt(*n.PodCount, 10)
		}
		t.add(
			text(cmp.Or(n.Name, unknown)),
			figure(n.Capacity, report.NodeCapacityField),
			figure(n.Allocatable, report.NodeAllocatableField),
			figure(n.Usage, report.NodeUsageField),
			percent(n.PercentOf.NodeAllocatable, unknown),
			percent(n.PercentOf.NodeCapacity, unknown),
			percent(n.PercentOf.Core, unknown),
			figure(n.OutsidePods, report.NodeOutsidePodsField),
			figure(n.Requested, report.NodeRequestedField),
			percent(n.RequestedPercentOf.NodeAllocatable, unknown),
			free,
			figure(n.Limit, report.NodeLimitField),
			percent(n.LimitPercentOf.NodeAllocatable, unknown),
			text(pods),
			p.findingIDs(&report.Pod{Findings: n.Findings, Severity: n.Severity}),
		)
	}
	p.table(t)
	if !p.NoHeaders {
		p.note(p.nodeListLegend(nodes, used, requested))
	}
}

func (p *page) nodeListLegend(nodes []report.Node, used, requested bool) string {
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
		wideUse = "%CAP is of capacity (top's Solaris mode) and %CORE of one core (Irix mode). " +
			"OUTSIDE is use in no pod."
		describeDiffers = "kubectl 1.34's describe node misses pod-level requests, so its total differs on "
	)
	sharesAre := "%REQ is"
	if p.Wide {
		sharesAre = "%REQ and %LIM are"
	}
	return words.Sentences(
		onlyIf(used, "USE is the whole machine's"+onlyIf(longest > 0, ", a mean of up to "+words.Seconds(longest))+
			". %USE is of allocatable (ALLOC), as in kubectl top node, and so can pass 100%."),
		onlyIf(used && p.Wide, wideUse),
		onlyIf(requested, sharesAre+" of allocatable, and FREE is the largest request that still fits."),
		onlyIf(inferred, "~ is worked out from a truncated percentage."),
		onlyIf(len(differing) > 0, describeDiffers+words.List(differing)+"."))
}
