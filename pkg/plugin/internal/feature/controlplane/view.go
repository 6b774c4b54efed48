package controlplane

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// busiestRows is how many rows of each ranked table are shown without -o wide.
	busiestRows = 5
	// A wait in the rate limiter or a cost of scraping below these values is too small to mention.
	minRateLimitedSeconds = 0.01
	minScrapeMillicores   = 1
)

// draw writes the text view: a table with a row for each component, and then what each component is busy with. With
// --no-headers it writes only the rows of that table.
func draw(w io.Writer, r *report.Report, options text.Options) error {
	p := text.NewPage(w, options)
	if p.NoHeaders {
		drawComponents(p, r.Components)
		return p.Flush()
	}
	p.Opening(r.Answer)
	p.Findings(r.Findings, false)
	if len(r.Components) > 0 {
		drawComponents(p, r.Components)
	}
	for i := range r.Components {
		if c := &r.Components[i]; c.SampleSeconds != nil {
			drawProcess(p, c, r.Components)
		}
	}
	p.Closing(r)
	return p.Flush()
}

func drawComponents(p *text.Page, components []report.Component) {
	showPods := p.NoHeaders || slices.ContainsFunc(components, func(c report.Component) bool { return c.Pod != nil })
	t := text.NewTable(
		text.Left("COMPONENT"),
		text.Right("USE"),
		text.Right("IRIX"),
		text.Right("SOLARIS"),
		text.Right("REQUEST").When(showPods),
		text.Right("LIMIT").When(showPods && p.Wide),
		text.Right("%USE").When(showPods),
		text.Right("%REQS").When(showPods),
		text.Left("NODE").When(showPods),
	)
	var notes []string
	for _, c := range components {
		unset := text.None
		if c.Pod == nil {
			unset = text.Unknown
		}
		t.Add(
			text.Plain(c.Name),
			text.Amount(c.Usage, text.Unknown),
			text.Percent(c.PercentOf.Core, text.Unknown),
			text.Percent(c.PercentOf.NodeCapacity, text.Unknown),
			text.Amount(c.Request, unset),
			text.Amount(c.Limit, unset),
			text.Percent(c.PercentOfUsage, text.Unknown),
			text.Percent(c.PercentOfRequests, unset),
			text.Plain(cmp.Or(c.Node, text.Unknown)),
		)
		if c.ContainerRequest != nil {
			notes = append(notes, c.Name+" ("+cpu.Format(*c.ContainerRequest)+")")
		}
	}
	p.Table(t)
	if !p.NoHeaders {
		const totalsNote = "%USE and %REQS are shares of the whole control plane's use and requests. " +
			"Above the request is normal here: it only sets who wins on a full node."
		names := words.List(slices.Compact(notes))
		p.Note(words.Sentences("IRIX is of one core, as in top, and SOLARIS of the node.",
			words.If(showPods, totalsNote),
			words.If(len(notes) > 0, "REQUEST is the pod's; the main container asks for less in "+names+".")))
	}
}

// drawProcess writes the section for one component whose metrics were scraped.
func drawProcess(p *text.Page, c *report.Component, all []report.Component) {
	instances := 0
	for _, other := range all {
		if other.Name == c.Name {
			instances++
		}
	}
	title := c.Name
	if c.Node != "" {
		title += " on " + c.Node
	}
	p.Block()
	p.Paragraph(text.Cell{}, 0, text.Styled(title+", over "+words.Seconds(*c.SampleSeconds), text.Bold))
	isAPIServer := len(c.APICalls) > 0
	standby := c.Leader != nil && !*c.Leader && !isAPIServer
	hasControllers := isAPIServer && len(c.Queues) > 0
	p.Paragraph(text.Cell{}, 0, text.Plain(words.Sentences(
		words.If(standby, "It stands by: only the leader works."),
		words.If(isAPIServer && (instances > 1 || c.Pod == nil), "These figures are of the one server that answered."),
		words.If(hasControllers, "It shares one process with the controllers, so the CPU is that of all."),
		processFigures(c))))
	drawAPICalls(p, c)
	if !standby {
		drawQueues(p, c.Queues)
	}
	drawZones(p, c.Zones)
}

func drawZones(p *text.Page, zones []report.Zone) {
	if len(zones) == 0 {
		return
	}
	t := text.NewTable(
		text.Left("ZONE"),
		text.Right("NODES"),
		text.Right("UNHEALTHY"),
		text.Right("EVICTIONS SINCE START"),
	)
	for _, zone := range zones {
		evictions := text.Plain(text.Unknown)
		if zone.Evictions != nil {
			evictions = number(*zone.Evictions)
		}
		t.Add(text.Plain(cmp.Or(zone.Name, "(none)")), number(zone.Nodes), number(zone.Unhealthy), evictions)
	}
	p.Table(t)
}

// processFigures returns the sentences about a process's goroutines, threads, file descriptors and rate limiting, and
// about the cost of scraping it.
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
	if c.RateLimited != nil && *c.RateLimited >= minRateLimitedSeconds {
		add(c.RateLimited, "%ss a second in its API client's rate limiter")
	}
	figures := words.If(len(parts) > 0, strings.Join(parts, ", ")+".")
	if c.OwnScrape != nil && *c.OwnScrape >= minScrapeMillicores {
		figures += fmt.Sprintf(" Reading these cost it about %.0fm, which is left out of its use.", *c.OwnScrape)
	}
	return figures
}

func number(n float64) text.Cell { return text.Plain(words.Number(n)) }

// busiest returns the first busiestRows of the sorted rows, or all of them with -o wide.
func busiest[T any](p *text.Page, rows []T) []T {
	if p.Wide {
		return rows
	}
	return rows[:min(len(rows), busiestRows)]
}

// drawAPICalls writes the API server's busiest calls, flow schemas and clients.
func drawAPICalls(p *text.Page, c *report.Component) {
	if len(c.APICalls) > 0 {
		t := text.NewTable(
			text.Right("CALLS/S"),
			text.Right("SENT/S"),
			text.Right("TIME/S"),
			text.Right("ERRORS/S"),
			text.Left("BUSIEST CALLS"),
		)
		for _, call := range busiest(p, c.APICalls) {
			sent := strings.Replace(words.Bytes(math.Round(call.BytesPerSecond)), " bytes", "", 1)
			t.Add(
				number(call.PerSecond),
				text.Plain(sent),
				seconds(&call.SecondsPerSecond),
				number(call.ErrorsPerSecond),
				text.Plain(call.Verb+" "+call.Resource),
			)
		}
		p.Table(t)
		p.Note("This is circumstantial: no metric gives CPU per request. TIME is wall time, and watches are left out.")
	}
	if len(c.FlowSchemas) > 0 {
		t := text.NewTable(
			text.Right("CALLS/S"),
			text.Right("TIME/S"),
			text.Right("REJECTED/S"),
			text.Left("FLOW SCHEMA"),
		)
		for _, flow := range busiest(p, c.FlowSchemas) {
			busy := seconds(&flow.SecondsPerSecond)
			t.Add(number(flow.PerSecond), busy, number(flow.RejectedPerSecond), text.Plain(flow.Name))
		}
		p.Table(t)
	}
	switch {
	case len(c.Clients) > 0:
		t := text.NewTable(text.Right("SEEN"), text.Left("MOSTLY"), text.Left("CLIENT"))
		for _, client := range busiest(p, c.Clients) {
			seen := fmt.Sprintf("%d/%d", client.Hits, c.Dumps)
			t.Add(text.Plain(seen), text.Plain(client.Call), text.Plain(client.User))
		}
		p.Table(t)
		p.Note(words.Sentences("SEEN is how many looks at the requests in flight found the client.", topCallerNote(c)))
	case c.UnnamedClients > 0:
		p.Block()
		p.Note(fmt.Sprintf("No client was seen often enough in %s to be named; the audit log has the callers.",
			words.Count(c.Dumps, "look")))
	case c.Dumps > 0:
		p.Block()
		p.Note(fmt.Sprintf("No client had a request in flight in %s.", words.Count(c.Dumps, "look")))
	}
}

// topCallerNote returns a note if the busiest call is not the most common call of any listed client, so that the reader
// does not blame those clients for it.
func topCallerNote(c *report.Component) string {
	if len(c.APICalls) == 0 {
		return ""
	}
	top := c.APICalls[0].Verb + " " + c.APICalls[0].Resource
	hasCaller := slices.ContainsFunc(c.Clients, func(client report.Client) bool { return client.Call == top })
	return words.If(!hasCaller, "Who makes the busiest call, "+top+", is unknown: a look misses short requests.")
}

// drawQueues writes the busiest work queues. It omits idle queues unless -o wide is given.
func drawQueues(p *text.Page, queues []report.Queue) {
	if !p.Wide {
		queues = slices.DeleteFunc(slices.Clone(queues), func(q report.Queue) bool {
			return q.Depth+q.AddsPerSecond+q.RetriesPerSecond+q.UnfinishedSeconds == 0
		})
	}
	if len(queues) == 0 {
		return
	}
	t := text.NewTable(
		text.Right("DEPTH"),
		text.Right("ADDS/S"),
		text.Right("RETRY/S"),
		text.Right("WORK"),
		text.Right("WAIT"),
		text.Right("UNDONE"),
		text.Right("LONGEST"),
		text.Left("QUEUE"),
	)
	shown := busiest(p, queues)
	for _, q := range shown {
		t.Add(
			number(q.Depth),
			number(q.AddsPerSecond),
			number(q.RetriesPerSecond),
			seconds(q.MeanWorkSeconds),
			seconds(q.MeanWaitSeconds),
			seconds(&q.UnfinishedSeconds),
			seconds(&q.LongestSeconds),
			text.Plain(q.Name),
		)
	}
	p.Table(t)
	showsHPA := slices.ContainsFunc(shown, func(q report.Queue) bool { return q.Name == "horizontalpodautoscaler" })
	p.Note(words.Sentences(
		"WORK and WAIT are means for one item, in wall time. UNDONE and LONGEST are the work now in hand.",
		words.If(showsHPA, "The HPA's queue retries at every sync, which is normal."),
		words.If(!p.Wide, "-o wide shows all queues.")))
}

func seconds(s *float64) text.Cell {
	switch {
	case s == nil:
		return text.Plain(text.None)
	case *s == 0:
		return text.Plain("0")
	case *s < 0.001:
		return text.Plain("<1ms")
	case *s < 1:
		return text.Plain(fmt.Sprintf("%.0fms", *s*1000))
	}
	return text.Plain(fmt.Sprintf("%.1fs", *s))
}
