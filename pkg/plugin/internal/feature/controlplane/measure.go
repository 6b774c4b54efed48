package controlplane

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot/plausible"
)

// component is one running instance of a control plane component. Either its pod or its process may be nil, but not
// both.
type component struct {
	kind    snapshot.Component
	pod     *measure.Pod
	process *snapshot.Process
	// view holds the measured figures, as they appear in the report.
	view report.Component
	// queues are in the same order as view.Queues.
	queues []workQueue
}

// workQueue is a controller's work queue.
type workQueue struct {
	report.Queue
	// depthBefore is the queue's depth at the start of the window.
	depthBefore float64
	component   *component
}

// ID implements check.Subject. It returns the component's pod, or the component's name if it has no pod.
func (c *component) ID() kube.ObjectRef {
	return ptr.Deref(c.view.Pod, kube.ObjectRef{Kind: "Component", Name: c.view.Name})
}

// ID implements check.Subject. It returns the ID of the component that owns the queue.
func (q workQueue) ID() kube.ObjectRef { return q.component.ID() }

// measureComponents measures the control plane's components. Unless only is empty, it returns just the instances of
// that component, and any API server that runs the controllers in its own process, as in k3s.
func measureComponents(cluster *measure.Cluster, only snapshot.Component) []*component {
	all := findComponents(cluster)
	for _, c := range all {
		c.measure(cluster)
	}
	addPercentOfTotals(all)
	return slices.DeleteFunc(all, func(c *component) bool {
		servesControllers := c.kind == snapshot.APIServer && len(c.queues) > 0
		return only != "" && c.kind != only && !servesControllers
	})
}

// findComponents returns the snapshot's components in the order of snapshot.Components. It pairs each scraped process
// with its pod where it can.
func findComponents(cluster *measure.Cluster) (found []*component) {
	for _, pod := range cluster.Facts.Pods {
		if kind := pod.Component(); kind != "" && !pod.Finished() && pod.From == snapshot.FromPod {
			found = append(found, &component{kind: kind, pod: cluster.Pod(pod)})
		}
	}
	for _, process := range ptr.Deref(cluster.Facts.ControlPlane, snapshot.ControlPlane{}).Processes {
		i := slices.IndexFunc(found, func(c *component) bool { return c.pod != nil && c.pod.Key == process.Pod })
		if i < 0 {
			found = append(found, &component{kind: process.Component, process: &process})
		} else {
			found[i].process = &process
		}
	}
	slices.SortStableFunc(found, func(x, y *component) int {
		return cmp.Compare(slices.Index(snapshot.Components, x.kind), slices.Index(snapshot.Components, y.kind))
	})
	return found
}

func (c *component) measure(cluster *measure.Cluster) {
	v := &c.view
	v.Name = string(c.kind)
	if pod := c.pod; pod != nil {
		v.Pod = new(pod.ID())
		v.Node = pod.Node
		v.Figures = pod.View.Figures
		v.WindowSeconds = pod.View.WindowSeconds
		if main := pod.Container(v.Name); main != nil {
			v.ContainerRequest = measure.IfDifferent(main.Request, v.Request)
		}
	}
	if c.process != nil {
		window := float64(c.process.Window)
		c.measureProcess(window, plausible.Judge{Facts: cluster.Facts, NodeCPUs: cluster.NodeCPUs})
		c.measureCalls(window)
		c.measureClients(window)
		c.measureQueues(window)
	}
	v.PercentOf = cluster.Machine(v.Node).PercentOf(v.Figures)
}

// windowSlackSeconds is added to the window when judging whether a CPU time is plausible, because the times of the
// scrapes are not exact.
const windowSlackSeconds = 1

// measureProcess adds the figures from the process's own metrics. If the CPU time is plausible, it replaces the usage
// from the metrics API, because it covers the same window as the other rates.
func (c *component) measureProcess(window float64, judge plausible.Judge) {
	p, v := c.process, &c.view
	v.SampleSeconds = &window
	if p.CPUSeconds != nil && *p.CPUSeconds <= judge.MaxCores(v.Node)*(window+windowSlackSeconds) {
		v.Usage = new(int64(min(math.Ceil(cpu.Core**p.CPUSeconds/window), snapshot.MaxFigure)))
		v.WindowSeconds = &window
	}
	if p.ScrapeSeconds != nil {
		v.OwnScrape = new(cpu.Core * *p.ScrapeSeconds / window)
		v.Basis = v.Basis.With("ownScrapeMillicores", report.Inferred)
	}
	if p.RateLimitedSeconds != nil {
		v.RateLimited = new(*p.RateLimitedSeconds / window)
	}
	v.Leader = p.Leader
	v.RateLimiterUse = p.RateLimiterUse
	v.Goroutines, v.Threads = p.Goroutines, p.Threads
	v.OpenFiles, v.MaxFiles = p.OpenFiles, p.MaxFiles
	for _, zone := range p.Zones {
		v.Zones = append(v.Zones, report.Zone(zone))
	}
}

// measureCalls turns the API server's call totals into rates, and sorts the busiest call first.
func (c *component) measureCalls(window float64) {
	var total report.APICall
	for _, call := range c.process.Calls {
		rates := report.APICall{
			Verb:             call.Verb,
			Resource:         call.Resource,
			PerSecond:        call.Requests / window,
			BytesPerSecond:   call.Bytes / window,
			SecondsPerSecond: call.Seconds / window,
			ErrorsPerSecond:  call.Errors / window,
		}
		c.view.APICalls = append(c.view.APICalls, rates)
		total.PerSecond += rates.PerSecond
		total.BytesPerSecond += rates.BytesPerSecond
		total.SecondsPerSecond += rates.SecondsPerSecond
	}
	// No metric gives a call's CPU time, so a call is ranked by its combined fractions of all requests, bytes and time.
	fraction := func(part, whole float64) float64 { return part / max(whole, math.SmallestNonzeroFloat64) }
	measure.BusiestFirst(c.view.APICalls, func(call report.APICall) float64 {
		return fraction(call.PerSecond, total.PerSecond) +
			fraction(call.BytesPerSecond, total.BytesPerSecond) +
			fraction(call.SecondsPerSecond, total.SecondsPerSecond)
	})
}

// Any client appears in a dump now and then, so a client is named only if it reaches both of these thresholds.
const (
	minNamedClientHits    = 3
	minNamedClientPercent = 5
)

// measureClients adds the rates of the flow schemas, and the clients that appear often enough in the dumps.
func (c *component) measureClients(window float64) {
	p, v := c.process, &c.view
	for _, flow := range p.Flows {
		v.FlowSchemas = append(v.FlowSchemas, report.FlowSchema{
			Name:              flow.Name,
			PerSecond:         flow.Requests / window,
			SecondsPerSecond:  flow.Seconds / window,
			RejectedPerSecond: flow.Rejected / window,
		})
	}
	measure.BusiestFirst(v.FlowSchemas, func(f report.FlowSchema) float64 { return f.PerSecond + f.RejectedPerSecond })
	v.Dumps = p.Dumps
	for _, client := range p.Clients {
		if client.Hits >= minNamedClientHits && 100*client.Hits >= minNamedClientPercent*p.Dumps {
			v.Clients = append(v.Clients, report.Client(client))
		} else {
			v.UnnamedClients++
		}
	}
	measure.BusiestFirst(v.Clients, func(client report.Client) int { return client.Hits })
}

// tieBreakDivisor scales a queue's depth and rates down, so that they only break ties when the queues are ranked.
const tieBreakDivisor = 1000

// measureQueues turns the work queues' totals into rates and means, and sorts the busiest queue first.
func (c *component) measureQueues(window float64) {
	mean := func(seconds, items float64) *float64 {
		if items < 1 {
			return nil
		}
		return new(seconds / items)
	}
	for _, q := range c.process.Queues {
		c.queues = append(c.queues, workQueue{component: c, depthBefore: q.DepthBefore, Queue: report.Queue{
			Name:              q.Name,
			Depth:             q.Depth,
			AddsPerSecond:     q.Adds / window,
			RetriesPerSecond:  q.Retries / window,
			BusyWorkers:       q.WorkSeconds / window,
			MeanWorkSeconds:   mean(q.WorkSeconds, q.Done),
			MeanWaitSeconds:   mean(q.WaitSeconds, q.Taken),
			UnfinishedSeconds: q.UnfinishedSeconds,
			LongestSeconds:    q.LongestSeconds,
		}})
	}
	measure.BusiestFirst(c.queues, func(q workQueue) float64 {
		// A stuck queue finishes no work, so its unfinished work counts as up to one busy worker.
		stuckWorkers := min(q.UnfinishedSeconds/window, 1)
		return q.BusyWorkers + stuckWorkers + (q.Depth+q.AddsPerSecond+q.RetriesPerSecond)/tieBreakDivisor
	})
	for _, q := range c.queues {
		c.view.Queues = append(c.view.Queues, q.Queue)
	}
}

// addPercentOfTotals sets each component's percentage of the control plane's total requests and total usage. It omits
// the usage percentages if any pod's usage is unknown, because the total would be too low. It skips a process that
// could not be matched to a pod.
func addPercentOfTotals(components []*component) {
	withPods := slices.DeleteFunc(slices.Clone(components), func(c *component) bool { return c.pod == nil })
	var usage, requests int64
	allMeasured := true
	for _, c := range withPods {
		usage += ptr.Deref(c.view.Usage, 0)
		requests += ptr.Deref(c.view.Request, 0)
		allMeasured = allMeasured && c.view.Usage != nil
	}
	for _, c := range withPods {
		c.view.PercentOfRequests = cpu.Percent(c.view.Request, &requests)
		if allMeasured {
			c.view.PercentOfUsage = cpu.Percent(c.view.Usage, &usage)
		}
	}
}
