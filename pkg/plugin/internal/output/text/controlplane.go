package text

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// busiestRows is how much of each ranking is shown without -o wide.
const busiestRows = 5

// ControlPlane writes a row for each component, and then what each is busy with. With NoHeaders it writes only rows.
func ControlPlane(w io.Writer, r *report.Report, options Options) error {
	p := newPage(w, options)
	if p.NoHeaders {
		p.components(r.Components)
		return p.flush()
	}
	p.opening(r.Answer)
	p.findings(r.Findings, false)
	if len(r.Components) > 0 {
		p.components(r.Components)
	}
	for i := range r.Components {
		if c := &r.Components[i]; c.SampleSeconds != nil {
			p.process(c, r.Components)
		}
	}
	p.closing(r)
	return p.flush()
}

func (p *page) components(components []report.Component) {
	some := func(has func(report.Component) bool) bool { return p.NoHeaders || slices.ContainsFunc(components, has) }
	pods := some(func(c report.Component) bool { return c.Pod != nil })
	t := newTable(
		left("COMPONENT"),
		right("USE"),
		right("IRIX"),
		right("SOLARIS"),
		right("REQUEST").when(pods),
		right("LIMIT").when(pods && p.Wide),
		right("%USE").when(pods),
		right("%REQS").when(pods),
		left("NODE").when(pods),
	)
	var notes []string
	for _, c := range components {
		unset := none
		if c.Pod == nil {
			unset = unknown
		}
		t.add(
			text(c.Name),
			amount(c.Usage, unknown),
			percent(c.PercentOf.Core, unknown),
			percent(c.PercentOf.NodeCapacity, unknown),
			amount(c.Request, unset),
			amount(c.Limit, unset),
			percent(c.ShareOfUse, unknown),
			percent(c.ShareOfRequests, unset),
			text(cmp.Or(c.Node, unknown)),
		)
		if c.ContainerRequest != nil {
			notes = append(notes, c.Name+" ("+cpu.Format(*c.ContainerRequest)+")")
		}
	}
	p.table(t)
	if !p.NoHeaders {
		const shares = "%USE and %REQS are shares of the whole control plane's use and requests. " +
			"Above the request is normal here: it only sets who wins on a full node."
		askingLess := words.List(slices.Compact(notes))
		p.note(words.Sentences("IRIX is of one core, as in top, and SOLARIS of the node.",
			onlyIf(pods, shares),
			onlyIf(len(notes) > 0, "REQUEST is the pod's; the main container asks for less in "+askingLess+".")))
	}
}

func (p *page) process(c *report.Component, all []report.Component) {
	title, alike := c.Name, 0
	for _, other := range all {
		if other.Name == c.Name {
			alike++
		}
	}
	if c.Node != "" {
		title += " on " + c.Node
	}
	p.block()
	p.paragraph(cell{}, 0, cell{title + ", over " + words.Seconds(*c.SampleSeconds), bold})
	isAPIServer := len(c.APICalls) > 0
	standby := c.Leader != nil && !*c.Leader && !isAPIServer
	hasControllers := isAPIServer && len(c.Queues) > 0
	p.paragraph(cell{}, 0, text(words.Sentences(
		onlyIf(standby, "It stands by: only the leader works."),
		onlyIf(isAPIServer && (alike > 1 || c.Pod == nil), "These figures are of the one server that answered."),
		onlyIf(hasControllers, "It shares one process with the controllers, so the CPU is that of all."),
		processFigures(c))))
	p.apiCalls(c)
	if !standby {
		p.queues(c.Queues)
	}
	if len(c.Zones) > 0 {
		t := newTable(left("ZONE"), right("NODES"), right("UNHEALTHY"), right("EVICTIONS SINCE START"))
		for _, zone := range c.Zones {
			evictions := text(unknown)
			if zone.Evictions != nil {
				evictions = number(*zone.Evictions)
			}
			t.add(text(cmp.Or(zone.Name, "(none)")), number(zone.Nodes), number(zone.Unhealthy), evictions)
		}
		p.table(t)
	}
}

func processFigures(c *report.Component) string {
	var parts []string
	add := func(figure *float64, format string) {
		if figure != nil {
			parts = append(parts, fmt.Sprintf(format, words.Number(*figure)))
		}
	}
	add(c.Goroutines, "%s goroutines")
	add(c.Threads, "%s threads")
	if c.MaxFiles != nil {
		add(c.OpenFiles, "%s of "+words.Number(*c.MaxFiles)+" file descriptors")
	}
	add(c.RateLimiterUse, "rate limiter use %s")
	if c.RateLimited != nil && *c.RateLimited >= 0.01 {
		add(c.RateLimited, "%ss a second in its API client's rate limiter")
	}
	figures := onlyIf(len(parts) > 0, strings.Join(parts, ", ")+".")
	if c.OwnScrape != nil && *c.OwnScrape >= 1 {
		figures += fmt.Sprintf(" Reading these cost it about %.0fm, which is left out of its use.", *c.OwnScrape)
	}
	return figures
}

func number(n float64) cell { return text(words.Number(n)) }

func busiest[T any](p *page, rows []T) []T {
	if p.Wide {
		return rows
	}
	return rows[:min(len(rows), busiestRows)]
}

func (p *page) apiCalls(c *report.Component) {
	if len(c.APICalls) > 0 {
		t := newTable(right("CALLS/S"), right("SENT/S"), right("TIME/S"), right("ERRORS/S"), left("BUSIEST CALLS"))
		for _, call := range busiest(p, c.APICalls) {
			sent := strings.Replace(words.Bytes(math.Round(call.BytesPerSecond)), " bytes", "", 1)
			t.add(
				number(call.PerSecond),
				text(sent),
				seconds(&call.SecondsPerSecond),
				number(call.ErrorsPerSecond),
				text(call.Verb+" "+call.Resource),
			)
		}
		p.table(t)
		p.note("This is circumstantial: no metric gives CPU per request. TIME is wall time, and watches are left out.")
	}
	if len(c.FlowSchemas) > 0 {
		t := newTable(right("CALLS/S"), right("TIME/S"), right("REJECTED/S"), left("FLOW SCHEMA"))
		for _, flow := range busiest(p, c.FlowSchemas) {
			busy := seconds(&flow.SecondsPerSecond)
			t.add(number(flow.PerSecond), busy, number(flow.RejectedPerSecond), text(flow.Name))
		}
		p.table(t)
	}
	switch {
	case len(c.Clients) > 0:
		t := newTable(right("SEEN"), left("MOSTLY"), left("CLIENT"))
		for _, client := range busiest(p, c.Clients) {
			t.add(text(fmt.Sprintf("%d/%d", client.Hits, c.Dumps)), text(client.Call), text(client.User))
		}
		p.table(t)
		p.note(words.Sentences("SEEN is how many looks at the requests in flight found the client.", topCallerNote(c)))
	case c.UnnamedClients > 0:
		p.block()
		p.note(fmt.Sprintf("No client was seen often enough in %s to be named; the audit log has the callers.",
			words.Count(c.Dumps, "look")))
	case c.Dumps > 0:
		p.block()
		p.note(fmt.Sprintf("No client had a request in flight in %s.", words.Count(c.Dumps, "look")))
	}
}

// topCallerNote keeps the clients that were seen from passing for the cause of the busiest call.
func topCallerNote(c *report.Component) string {
	if len(c.APICalls) == 0 {
		return ""
	}
	top := c.APICalls[0].Verb + " " + c.APICalls[0].Resource
	madeIt := slices.ContainsFunc(c.Clients, func(client report.Client) bool { return client.Call == top })
	return onlyIf(!madeIt, "Who makes the busiest call, "+top+", is unknown: a look misses short requests.")
}

func (p *page) queues(queues []report.Queue) {
	if !p.Wide {
		queues = slices.DeleteFunc(slices.Clone(queues), func(q report.Queue) bool {
			return q.Depth+q.AddsPerSecond+q.RetriesPerSecond+q.UnfinishedSeconds == 0
		})
	}
	if len(queues) == 0 {
		return
	}
	t := newTable(
		right("DEPTH"),
		right("ADDS/S"),
		right("RETRY/S"),
		right("WORK"),
		right("WAIT"),
		right("UNDONE"),
		right("LONGEST"),
		left("QUEUE"),
	)
	shown := busiest(p, queues)
	for _, q := range shown {
		t.add(
			number(q.Depth),
			number(q.AddsPerSecond),
			number(q.RetriesPerSecond),
			seconds(q.MeanWorkSeconds),
			seconds(q.MeanWaitSeconds),
			seconds(&q.UnfinishedSeconds),
			seconds(&q.LongestSeconds),
			text(q.Name),
		)
	}
	p.table(t)
	showsHPA := slices.ContainsFunc(shown, func(q report.Queue) bool { return q.Name == "horizontalpodautoscaler" })
	p.note(words.Sentences(
		"WORK and WAIT are means for one item, in wall time. UNDONE and LONGEST are the work now in hand.",
		onlyIf(showsHPA, "The HPA's queue retries at every sync, which is normal."),
		onlyIf(!p.Wide, "-o wide shows all queues.")))
}

func seconds(s *float64) cell {
	switch {
	case s == nil:
		return text(none)
	case *s == 0:
		return text("0")
	case *s < 0.001:
		return text("<1ms")
	case *s < 1:
		return text(fmt.Sprintf("%.0fms", *s*1000))
	}
	return text(fmt.Sprintf("%.1fs", *s))
}
