package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// componentCase is one instance of a component. Its pod or its process may be unknown, but not both.
type componentCase struct {
	kind     snapshot.Component
	pod      *podCase
	process  *snapshot.Process
	view     report.Component
	findings []*finding
}

// ControlPlane explains the control plane, or only one component of it.
func ControlPlane(index *snapshot.Index, only snapshot.Component, options Options) *report.Report {
	a := newAnalysis(index, options)
	r := report.New(a.CapturedAt)
	r.Components = []report.Component{}
	all := a.componentCases()
	addShares(all)
	var cases []*componentCase
	for _, c := range all {
		servesControllers := c.kind == snapshot.APIServer && len(c.view.Queues) > 0
		if only != "" && c.kind != only && !servesControllers {
			continue
		}
		c.check()
		cases, r.Components = append(cases, c), append(r.Components, c.view)
		for _, f := range c.findings {
			r.Findings = append(r.Findings, f.Finding)
		}
	}
	sortFindings(r.Findings)
	r.Gaps = append(r.Gaps, a.controlPlaneGaps(cases, only)...)
	r.Answer = controlPlaneAnswer(cases, r)
	return r
}

func (a *analysis) componentCases() (cases []*componentCase) {
	for _, pod := range a.Pods {
		if kind := pod.Component(); kind != "" && !pod.Finished() && pod.Origin == snapshot.FromPod {
			measured := &podCase{Pod: pod, analysis: a}
			measured.measure()
			cases = append(cases, &componentCase{kind: kind, pod: measured})
		}
	}
	for _, process := range valueOr(a.ControlPlane, snapshot.ControlPlane{}).Processes {
		i := slices.IndexFunc(cases, func(c *componentCase) bool { return c.pod != nil && c.pod.Key == process.Pod })
		if i < 0 {
			i, cases = len(cases), append(cases, &componentCase{kind: process.Component})
		}
		cases[i].process = &process
	}
	slices.SortStableFunc(cases, func(x, y *componentCase) int {
		return cmp.Compare(slices.Index(snapshot.Components, x.kind), slices.Index(snapshot.Components, y.kind))
	})
	for _, c := range cases {
		c.measure(a.options)
	}
	return cases
}

// measure prefers the process's own figure to the metrics API's, because its window is that of the rates.
func (c *componentCase) measure(options Options) {
	v := &c.view
	v.Name = string(c.kind)
	machine := &podCase{}
	if options.NodeCPUs > 0 {
		machine.view.NodeCapacity = new(options.NodeCPUs * cpu.Core)
	}
	if pod := c.pod; pod != nil {
		v.Pod = &report.Object{Kind: snapshot.PodKind.Kind, Namespace: pod.Namespace, Name: pod.Name}
		v.Node, v.Figures, v.WindowSeconds, machine = pod.Node, pod.view.Figures, pod.view.WindowSeconds, pod
		if main := pod.Container(v.Name); main != nil {
			v.ContainerRequest = ifDifferent(main.Request, v.Request)
		}
	}
	if p := c.process; p != nil {
		window := float64(p.Window)
		v.SampleSeconds = &window
		if p.CPUSeconds != nil {
			v.Usage, v.WindowSeconds = new(int64(min(math.Ceil(cpu.Core**p.CPUSeconds/window), snapshot.MaxFigure))), &window
		}
		if p.ScrapeSeconds != nil {
			v.OwnScrape, v.Basis = new(cpu.Core**p.ScrapeSeconds/window), v.Basis.With("ownScrapeMillicores", report.Inferred)
		}
		if p.RateLimitedSeconds != nil {
			v.RateLimited = new(*p.RateLimitedSeconds / window)
		}
		v.Leader, v.Goroutines, v.Threads, v.OpenFiles, v.MaxFiles, v.RateLimiterUse = p.Leader, p.Goroutines, p.Threads, p.OpenFiles, p.MaxFiles, p.RateLimiterUse
		c.measureCalls(window)
		c.measureQueues(window)
	}
	machine.divide(&v.Figures)
}

func (c *componentCase) measureCalls(window float64) {
	p, v := c.process, &c.view
	var requests, bytes, seconds float64
	for _, call := range p.Calls {
		v.APICalls = append(v.APICalls, report.APICall{
			Verb: call.Verb, Resource: call.Resource, PerSecond: call.Requests / window,
			BytesPerSecond: call.Bytes / window, SecondsPerSecond: call.Seconds / window, ErrorsPerSecond: call.Errors / window,
		})
		requests, bytes, seconds = requests+call.Requests/window, bytes+call.Bytes/window, seconds+call.Seconds/window
	}
	// No one of the three is CPU, so a call ranks by its shares of all of them.
	share := func(part, whole float64) float64 { return part / max(whole, math.SmallestNonzeroFloat64) }
	busiestFirst(v.APICalls, func(call report.APICall) float64 {
		return share(call.PerSecond, requests) + share(call.BytesPerSecond, bytes) + share(call.SecondsPerSecond, seconds)
	})
	for _, flow := range p.Flows {
		v.FlowSchemas = append(v.FlowSchemas, report.FlowSchema{
			Name: flow.Name, PerSecond: flow.Requests / window, SecondsPerSecond: flow.Seconds / window, RejectedPerSecond: flow.Rejected / window,
		})
	}
	busiestFirst(v.FlowSchemas, func(flow report.FlowSchema) float64 { return flow.PerSecond + flow.RejectedPerSecond })
	v.Dumps = p.Dumps
	for _, client := range p.Clients {
		v.Clients = append(v.Clients, report.Client(client))
	}
	busiestFirst(v.Clients, func(client report.Client) float64 { return float64(client.Hits) })
}

func (c *componentCase) measureQueues(window float64) {
	mean := func(seconds, items float64) *float64 {
		if items < 1 {
			return nil
		}
		return new(seconds / items)
	}
	for _, q := range c.process.Queues {
		c.view.Queues = append(c.view.Queues, report.Queue{
			Name: q.Name, Depth: q.Depth, AddsPerSecond: q.Adds / window, RetriesPerSecond: q.Retries / window, BusyWorkers: q.WorkSeconds / window,
			MeanWorkSeconds: mean(q.WorkSeconds, q.Done), MeanWaitSeconds: mean(q.WaitSeconds, q.Taken),
			UnfinishedSeconds: q.UnfinishedSeconds, LongestSeconds: q.LongestSeconds,
		})
	}
	// Work decides; the rest only breaks ties and lifts a queue that is stuck, and so finishes nothing.
	busiestFirst(c.view.Queues, func(q report.Queue) float64 {
		return q.BusyWorkers + min(q.UnfinishedSeconds/window, 1) + (q.Depth+q.AddsPerSecond+q.RetriesPerSecond)/1000
	})
	for _, zone := range c.process.Zones {
		c.view.Zones = append(c.view.Zones, report.Zone(zone))
	}
}

func busiestFirst[T any](items []T, by func(T) float64) {
	slices.SortStableFunc(items, func(x, y T) int { return cmp.Compare(by(y), by(x)) })
}

// addShares leaves out a share whose total is not whole, and an API server that could not be matched to its pod.
func addShares(cases []*componentCase) {
	withPods := slices.DeleteFunc(slices.Clone(cases), func(c *componentCase) bool { return c.pod == nil })
	var use, requests int64
	measured := true
	for _, c := range withPods {
		use, requests, measured = use+valueOr(c.view.Usage, 0), requests+valueOr(c.view.Request, 0), measured && c.view.Usage != nil
	}
	for _, c := range withPods {
		c.view.ShareOfRequests = cpu.Percent(c.view.Request, &requests)
		if measured {
			c.view.ShareOfUse = cpu.Percent(c.view.Usage, &use)
		}
	}
}
