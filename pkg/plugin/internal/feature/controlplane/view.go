package controlplane

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// busiestRows is how many rows of each ranked table are shown without -o wide.
	busiestRows = 5
	// A wait in the rate limiter or a cost of scraping below these values is too small to mention.
	minRateLimitedSeconds = 0.01
	minScrapeMillicores   = 1
)

// show is the view of the command: a table with a row for each component, and then what each component is busy with.
// With --no-headers it shows only the rows of that table.
func show(p *view.Page, r *report.Report) {
	if p.NoHeaders {
		addComponents(p, r.Components)
		return
	}
	p.Opening(r.Answer)
	p.Findings(r.Findings, false)
	if len(r.Components) > 0 {
		p.Section("Components")
		addComponents(p, r.Components)
	}
	for i := range r.Components {
		if c := &r.Components[i]; c.SampleSeconds != nil {
			addProcess(p, c, r.Components)
		}
	}
	p.Closing(r)
}

func addComponents(p *view.Page, components []report.Component) {
	showPods := p.NoHeaders || slices.ContainsFunc(components, func(c report.Component) bool { return c.Pod != nil })
	t := view.NewTable(
		view.Left("COMPONENT"),
		view.Right("USAGE"),
		view.Right("IRIX").Explained("IRIX is of one core, as in top."),
		view.Right("SOLARIS").Explained("SOLARIS is of the node."),
		view.Right("REQUEST").When(showPods),
		view.Right("LIMIT").When(showPods && p.Wide),
		view.Right("%USAGE").When(showPods).Explained("%USAGE is of the control plane's total usage."),
		view.Right("%REQS").When(showPods).Explained("%REQS is of the control plane's total requests."),
		view.Left("NODE").When(showPods),
	)
	var notes []string
	for _, c := range components {
		unset := view.None
		if c.Pod == nil {
			unset = view.Unknown
		}
		t.Add(
			view.Plain(c.Name),
			view.Amount(c.Usage, view.Unknown),
			view.Percent(c.PercentOf.Core, view.Unknown),
			view.Percent(c.PercentOf.NodeCapacity, view.Unknown),
			view.Amount(c.Request, unset),
			view.Amount(c.Limit, unset),
			view.Percent(c.PercentOfUsage, view.Unknown),
			view.Percent(c.PercentOfRequests, unset),
			view.Plain(cmp.Or(c.Node, view.Unknown)),
		)
		if c.ContainerRequest != nil {
			notes = append(notes, c.Name+" ("+cpu.Format(*c.ContainerRequest)+")")
		}
	}
	names := words.List(slices.Compact(notes))
	t.Note = words.If(len(notes) > 0, "REQUEST is the pod's; the main container requests less in "+names+".")
	p.Add(t)
}

// addProcess adds the section for one component whose metrics were scraped.
func addProcess(p *view.Page, c *report.Component, all []report.Component) {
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
	p.Section(title + ", over " + words.Seconds(*c.SampleSeconds)).NeedsTitle = true
	isAPIServer := len(c.APICalls) > 0
	standby := c.Leader != nil && !*c.Leader && !isAPIServer
	hasControllers := isAPIServer && len(c.Queues) > 0
	mayHavePeers := isAPIServer && (instances > 1 || c.Pod == nil)
	p.Paragraph(words.Sentences(
		words.If(standby, "It is on standby: only the leader does work."),
		words.If(mayHavePeers, "These figures are from the one server that answered."),
		words.If(hasControllers, "It runs in one process with the controllers, so its CPU includes theirs."),
		processFigures(c)), view.Unstyled)
	addAPICalls(p, c)
	if !standby {
		addQueues(p, c.Queues)
	}
	addZones(p, c.Zones)
}

func addZones(p *view.Page, zones []report.Zone) {
	if len(zones) == 0 {
		return
	}
	t := view.NewTable(
		view.Left("ZONE"),
		view.Right("NODES"),
		view.Right("UNHEALTHY"),
		view.Right("EVICTIONS SINCE START"),
	)
	for _, zone := range zones {
		evictions := view.Plain(view.Unknown)
		if zone.Evictions != nil {
			evictions = number(*zone.Evictions)
		}
		t.Add(view.Plain(cmp.Or(zone.Name, "(none)")), number(zone.Nodes), number(zone.Unhealthy), evictions)
	}
	p.Add(t)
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
	add(c.RateLimiterUse, "rate limiter usage %s")
	if c.RateLimited != nil && *c.RateLimited >= minRateLimitedSeconds {
		add(c.RateLimited, "%ss of client-side rate limiting per second")
	}
	figures := words.If(len(parts) > 0, words.Capitalized(strings.Join(parts, ", "))+".")
	if c.OwnScrape != nil && *c.OwnScrape >= minScrapeMillicores {
		figures += fmt.Sprintf(" Reading its metrics cost it about %.0fm, which is left out of its usage.",
			*c.OwnScrape)
	}
	return figures
}

func number(n float64) view.Cell { return view.Plain(words.Number(n)) }

// busiest returns as many of the sorted rows as the page shows.
func busiest[T any](p *view.Page, rows []T) []T {
	return rows[:min(len(rows), p.FixedCapacity(busiestRows))]
}

// addAPICalls adds the API server's busiest calls, flow schemas and clients.
func addAPICalls(p *view.Page, c *report.Component) {
	if len(c.APICalls) > 0 {
		t := view.NewTable(
			view.Right("CALLS/S"),
			view.Right("SENT/S"),
			view.Right("TIME/S"),
			view.Right("ERRORS/S"),
			view.Left("BUSIEST CALLS"),
		)
		for _, call := range busiest(p, c.APICalls) {
			t.Add(
				number(call.PerSecond),
				view.Plain(words.Bytes(math.Round(call.BytesPerSecond))),
				seconds(&call.SecondsPerSecond),
				number(call.ErrorsPerSecond),
				view.Plain(call.Verb+" "+call.Resource),
			)
		}
		p.Add(t)
		p.Note("This is indirect evidence: no metric gives CPU per request. " +
			"TIME is wall time, and watches are left out.")
	}
	if len(c.FlowSchemas) > 0 {
		t := view.NewTable(
			view.Right("CALLS/S"),
			view.Right("TIME/S"),
			view.Right("REJECTED/S"),
			view.Left("FLOW SCHEMA"),
		)
		for _, flow := range busiest(p, c.FlowSchemas) {
			busy := seconds(&flow.SecondsPerSecond)
			t.Add(number(flow.PerSecond), busy, number(flow.RejectedPerSecond), view.Plain(flow.Name))
		}
		p.Add(t)
	}
	switch {
	case len(c.Clients) > 0:
		t := view.NewTable(view.Right("SEEN"), view.Left("MOSTLY"), view.Left("CLIENT"))
		for _, client := range busiest(p, c.Clients) {
			seen := fmt.Sprintf("%d/%d", client.Hits, c.Dumps)
			t.Add(view.Plain(seen), view.Plain(client.Call), view.Plain(client.User))
		}
		p.Add(t)
		const legend = "SEEN is the number of samples in which the client had a request in flight."
		p.Note(words.Sentences(legend, topCallerNote(c)))
	case c.UnnamedClients > 0:
		p.Break()
		p.Note(fmt.Sprintf("No client stood out in %s of requests in flight; see the audit log.",
			words.Count(c.Dumps, "sample")))
	case c.Dumps > 0:
		p.Break()
		p.Note(fmt.Sprintf("No client had a request in flight in %s.", words.Count(c.Dumps, "sample")))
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
	return words.If(!hasCaller, "The client behind "+top+", the busiest call, is unknown: samples miss short requests.")
}

// addQueues adds the busiest work queues. It omits idle queues unless -o wide is given.
func addQueues(p *view.Page, queues []report.Queue) {
	if !p.Wide {
		queues = slicex.Filter(queues, func(q report.Queue) bool {
			return q.Depth+q.AddsPerSecond+q.RetriesPerSecond+q.UnfinishedSeconds != 0
		})
	}
	if len(queues) == 0 {
		return
	}
	t := view.NewTable(
		view.Right("DEPTH"),
		view.Right("ADDS/S"),
		view.Right("RETRY/S"),
		view.Right("WORK"),
		view.Right("WAIT"),
		view.Right("UNFINISHED"),
		view.Right("LONGEST"),
		view.Left("QUEUE"),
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
			view.Plain(q.Name),
		)
	}
	p.Add(t)
	showsHPA := slices.ContainsFunc(shown, func(q report.Queue) bool { return q.Name == "horizontalpodautoscaler" })
	p.Note(words.Sentences(
		"WORK and WAIT are the mean wall time per item. UNFINISHED and LONGEST are about work in progress.",
		words.If(showsHPA, "The HPA's queue retries at every sync, which is normal."),
		words.If(!p.Wide && p.Medium != view.Shared, "-o wide shows all queues.")))
}

func seconds(s *float64) view.Cell {
	switch {
	case s == nil:
		return view.Plain(view.None)
	case *s == 0:
		return view.Plain("0")
	case *s < 0.001:
		return view.Plain("<1ms")
	case *s < 1:
		return view.Plain(fmt.Sprintf("%.0fms", *s*1000))
	}
	return view.Plain(fmt.Sprintf("%.1fs", *s))
}
