package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Since returns what a process did between an earlier page of its own and this one.
func (p *Page) Since(first *Page, component snapshot.Component) snapshot.Process {
	process := p.process
	process.Component, process.Window = component, snapshot.Seconds(p.at.Sub(first.at).Seconds())
	process.CPUSeconds = grownIfKnown(first.process.CPUSeconds, process.CPUSeconds)
	process.RateLimitedSeconds = grownIfKnown(first.process.RateLimitedSeconds, process.RateLimitedSeconds)
	for _, name := range slices.Sorted(maps.Keys(p.zones)) {
		process.Zones = append(process.Zones, *p.zones[name])
	}
	// The API server's own queues are housekeeping, unless it shares its process with the controllers, as in k3s.
	if component != snapshot.APIServer || p.queues["deployment"] != nil {
		process.Queues = p.queuesSince(first)
	}
	if component == snapshot.APIServer {
		process.Calls, process.Flows = p.callsSince(first), p.flowsSince(first)
	}
	return process
}

// LessScrape takes the cost of one scrape out of the CPU that Since measured from first. rehearsal came just
// before first: both intervals hold one scrape and differ in length, which separates it from the other work.
func LessScrape(process *snapshot.Process, rehearsal, first *Page) {
	short, long := first.at.Sub(rehearsal.at).Seconds(), float64(process.Window)
	inShort := grownIfKnown(rehearsal.process.CPUSeconds, first.process.CPUSeconds)
	if inShort == nil || process.CPUSeconds == nil || !first.SameProcess(rehearsal) || long < 2*short {
		return
	}
	rate := max(0, (*process.CPUSeconds-*inShort)/(long-short))
	cost := max(0, *process.CPUSeconds-rate*long)
	// A burst of other work in the short interval would pass for the scrape, which runs on about one thread.
	if cost = min(cost, short); cost < *process.CPUSeconds {
		process.CPUSeconds, process.ScrapeSeconds = new(*process.CPUSeconds-cost), &cost
	}
}

func grown(before, after float64) float64 { return max(0, after-before) }

func grownIfKnown(before, after *float64) *float64 {
	if before == nil || after == nil {
		return nil
	}
	return new(grown(*before, *after))
}

func (p *Page) callsSince(first *Page) (calls []snapshot.APICall) {
	for key, now := range p.calls {
		before := orZero(first.calls[key])
		call := snapshot.APICall{
			Verb:     now.Verb,
			Resource: now.Resource,
			Requests: grown(before.Requests, now.Requests),
			Errors:   grown(before.Errors, now.Errors),
			Bytes:    grown(before.Bytes, now.Bytes),
			Seconds:  grown(before.Seconds, now.Seconds),
		}
		// A watch is counted when it closes, with all of its time and bytes.
		longRunning := strings.HasPrefix(call.Verb, "WATCH") || call.Verb == "CONNECT"
		if call.Requests > 0 && !longRunning && !isOurs(call.Resource) {
			calls = append(calls, call)
		}
	}
	slices.SortFunc(calls, func(a, b snapshot.APICall) int {
		return cmp.Or(cmp.Compare(a.Verb, b.Verb), cmp.Compare(a.Resource, b.Resource))
	})
	return calls
}

func isOurs(path string) bool { return path == "/metrics" || path == DumpPath }

func (p *Page) flowsSince(first *Page) (flows []snapshot.Flow) {
	for _, name := range slices.Sorted(maps.Keys(p.flows)) {
		now, before := p.flows[name], orZero(first.flows[name])
		flow := snapshot.Flow{
			Name:     name,
			Requests: grown(before.Requests, now.Requests),
			Rejected: grown(before.Rejected, now.Rejected),
			Seconds:  grown(before.Seconds, now.Seconds),
		}
		if flow.Requests+flow.Rejected > 0 {
			flows = append(flows, flow)
		}
	}
	return flows
}

func (p *Page) queuesSince(first *Page) (queues []snapshot.Queue) {
	for _, name := range slices.Sorted(maps.Keys(p.queues)) {
		q, before := *p.queues[name], orZero(first.queues[name])
		q.DepthBefore, q.Adds, q.Retries = before.Depth, grown(before.Adds, q.Adds), grown(before.Retries, q.Retries)
		q.Done, q.WorkSeconds = grown(before.Done, q.Done), grown(before.WorkSeconds, q.WorkSeconds)
		q.Taken, q.WaitSeconds = grown(before.Taken, q.Taken), grown(before.WaitSeconds, q.WaitSeconds)
		queues = append(queues, q)
	}
	return queues
}
