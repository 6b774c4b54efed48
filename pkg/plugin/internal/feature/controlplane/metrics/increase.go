package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Since returns what the process did between first and p, which must be scrapes of the same process.
func (p *Page) Since(first *Page, component snapshot.Component) snapshot.Process {
	process := p.process
	process.Component = component
	process.Window = snapshot.Seconds(p.at.Sub(first.at).Seconds())
	process.CPUSeconds = increaseIfKnown(first.process.CPUSeconds, process.CPUSeconds)
	process.RateLimitedSeconds = increaseIfKnown(first.process.RateLimitedSeconds, process.RateLimitedSeconds)
	for _, name := range slices.Sorted(maps.Keys(p.zones)) {
		process.Zones = append(process.Zones, *p.zones[name])
	}
	// The API server's own queues only do housekeeping, so they are omitted unless the controllers run in its process,
	// as in k3s.
	if component != snapshot.APIServer || p.queues["deployment"] != nil {
		process.Queues = p.queuesSince(first)
	}
	if component == snapshot.APIServer {
		process.Calls = p.callsSince(first)
		process.Flows = p.flowsSince(first)
	}
	return process
}

// minWindowFactor is how many times longer than the calibration interval the window must be to estimate a scrape's
// cost.
const minWindowFactor = 2

// SubtractScrapeCost removes the CPU time of one scrape from a process that Since measured from first. calibration is a
// scrape that was taken just before first. The short interval between those two scrapes and the long window each
// contain one scrape, so their difference gives the rate of all other work.
func SubtractScrapeCost(process *snapshot.Process, calibration, first *Page) {
	short := first.at.Sub(calibration.at).Seconds()
	long := float64(process.Window)
	inShort := increaseIfKnown(calibration.process.CPUSeconds, first.process.CPUSeconds)
	if inShort == nil || process.CPUSeconds == nil || !first.SameProcess(calibration) || long < minWindowFactor*short {
		return
	}
	rate := max(0, (*process.CPUSeconds-*inShort)/(long-short))
	cost := max(0, *process.CPUSeconds-rate*long)
	// A burst of other work in the short interval would look like part of the scrape. A scrape runs on about one
	// thread, so it cannot have cost more CPU time than the interval lasted.
	cost = min(cost, short)
	if cost < *process.CPUSeconds {
		process.CPUSeconds = new(*process.CPUSeconds - cost)
		process.ScrapeSeconds = &cost
	}
}

// increase returns how much a counter grew. It returns zero if the counter went down.
func increase(before, after float64) float64 { return max(0, after-before) }

func increaseIfKnown(before, after *float64) *float64 {
	if before == nil || after == nil {
		return nil
	}
	return new(increase(*before, *after))
}

func (p *Page) callsSince(first *Page) (calls []snapshot.APICall) {
	for key, now := range p.calls {
		before := orZero(first.calls[key])
		call := snapshot.APICall{
			Verb:     now.Verb,
			Resource: now.Resource,
			Requests: increase(before.Requests, now.Requests),
			Errors:   increase(before.Errors, now.Errors),
			Bytes:    increase(before.Bytes, now.Bytes),
			Seconds:  increase(before.Seconds, now.Seconds),
		}
		// Long-running requests are omitted, because all of their time and bytes are counted at once when they close.
		longRunning := strings.HasPrefix(call.Verb, "WATCH") || call.Verb == "CONNECT"
		if call.Requests > 0 && !longRunning && !isOwnRequest(call.Resource) {
			calls = append(calls, call)
		}
	}
	slices.SortFunc(calls, func(a, b snapshot.APICall) int {
		return cmp.Or(cmp.Compare(a.Verb, b.Verb), cmp.Compare(a.Resource, b.Resource))
	})
	return calls
}

// isOwnRequest reports whether the path is one that the plugin itself requests during the window.
func isOwnRequest(path string) bool { return path == "/metrics" || path == DumpPath }

func (p *Page) flowsSince(first *Page) (flows []snapshot.Flow) {
	for _, name := range slices.Sorted(maps.Keys(p.flows)) {
		now, before := p.flows[name], orZero(first.flows[name])
		flow := snapshot.Flow{
			Name:     name,
			Requests: increase(before.Requests, now.Requests),
			Rejected: increase(before.Rejected, now.Rejected),
			Seconds:  increase(before.Seconds, now.Seconds),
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
		q.DepthBefore = before.Depth
		q.Adds = increase(before.Adds, q.Adds)
		q.Retries = increase(before.Retries, q.Retries)
		q.Done = increase(before.Done, q.Done)
		q.WorkSeconds = increase(before.WorkSeconds, q.WorkSeconds)
		q.Taken = increase(before.Taken, q.Taken)
		q.WaitSeconds = increase(before.WaitSeconds, q.WaitSeconds)
		queues = append(queues, q)
	}
	return queues
}
