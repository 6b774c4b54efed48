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

// Component is one instance of a part of the control plane. Its pod or its process may be nil, but not both.
type Component struct {
	Kind    snapshot.Component
	Pod     *measure.Pod
	Process *snapshot.Process
	View    report.Component
	// Queues are in the order of the view's.
	Queues []Queue
}

// Queue is a work queue, with its depth at the start of the window.
type Queue struct {
	report.Queue
	DepthBefore float64
	component   *Component
}

// ID names the component's pod or, if it has none, the component itself.
func (k *Component) ID() kube.ObjectRef {
	return ptr.Deref(k.View.Pod, kube.ObjectRef{Kind: "Component", Name: k.View.Name})
}

// ID names the component that has the queue.
func (q Queue) ID() kube.ObjectRef { return q.component.ID() }

// measureComponents measures the control plane. Unless only is empty, it returns that component, and any process
// that has the controllers in it.
func measureComponents(c *measure.Cluster, only snapshot.Component) []*Component {
	all := findComponents(c)
	for _, component := range all {
		component.measure(c)
	}
	addShares(all)
	return slices.DeleteFunc(all, func(k *Component) bool {
		servesControllers := k.Kind == snapshot.APIServer && len(k.Queues) > 0
		return only != "" && k.Kind != only && !servesControllers
	})
}

func findComponents(c *measure.Cluster) (found []*Component) {
	for _, pod := range c.Facts.Pods {
		if kind := pod.Component(); kind != "" && !pod.Finished() && pod.From == snapshot.FromPod {
			found = append(found, &Component{Kind: kind, Pod: c.Pod(pod)})
		}
	}
	for _, process := range ptr.Deref(c.Facts.ControlPlane, snapshot.ControlPlane{}).Processes {
		i := slices.IndexFunc(found, func(k *Component) bool { return k.Pod != nil && k.Pod.Key == process.Pod })
		if i < 0 {
			found = append(found, &Component{Kind: process.Component, Process: &process})
		} else {
			found[i].Process = &process
		}
	}
	slices.SortStableFunc(found, func(x, y *Component) int {
		return cmp.Compare(slices.Index(snapshot.Components, x.Kind), slices.Index(snapshot.Components, y.Kind))
	})
	return found
}

func (k *Component) measure(c *measure.Cluster) {
	v := &k.View
	v.Name = string(k.Kind)
	if pod := k.Pod; pod != nil {
		v.Pod = new(pod.ID())
		v.Node, v.Figures, v.WindowSeconds = pod.Node, pod.View.Figures, pod.View.WindowSeconds
		if main := pod.Container(v.Name); main != nil {
			v.ContainerRequest = measure.IfDifferent(main.Request, v.Request)
		}
	}
	if k.Process != nil {
		window := float64(k.Process.Window)
		k.measureProcess(window, plausible.Judge{Facts: c.Facts, NodeCPUs: c.NodeCPUs})
		k.measureCalls(window)
		k.measureClients(window)
		k.measureQueues(window)
	}
	v.PercentOf = c.Machine(v.Node).PercentOf(v.Figures)
}

// measureProcess prefers the process's own use to the metrics API's, because its window is that of the rates.
func (k *Component) measureProcess(window float64, judge plausible.Judge) {
	p, v := k.Process, &k.View
	v.SampleSeconds = &window
	if p.CPUSeconds != nil && *p.CPUSeconds <= judge.MostCores(v.Node)*(window+1) {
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
	v.Leader, v.RateLimiterUse = p.Leader, p.RateLimiterUse
	v.Goroutines, v.Threads = p.Goroutines, p.Threads
	v.OpenFiles, v.MaxFiles = p.OpenFiles, p.MaxFiles
	for _, zone := range p.Zones {
		v.Zones = append(v.Zones, report.Zone(zone))
	}
}

func (k *Component) measureCalls(window float64) {
	var total report.APICall
	for _, call := range k.Process.Calls {
		rates := report.APICall{
			Verb:             call.Verb,
			Resource:         call.Resource,
			PerSecond:        call.Requests / window,
			BytesPerSecond:   call.Bytes / window,
			SecondsPerSecond: call.Seconds / window,
			ErrorsPerSecond:  call.Errors / window,
		}
		k.View.APICalls = append(k.View.APICalls, rates)
		total.PerSecond += rates.PerSecond
		total.BytesPerSecond += rates.BytesPerSecond
		total.SecondsPerSecond += rates.SecondsPerSecond
	}
	// No one of the three is CPU, so a call ranks by its shares of all of them.
	share := func(part, whole float64) float64 { return part / max(whole, math.SmallestNonzeroFloat64) }
	measure.BusiestFirst(k.View.APICalls, func(call report.APICall) float64 {
		return share(call.PerSecond, total.PerSecond) +
			share(call.BytesPerSecond, total.BytesPerSecond) +
			share(call.SecondsPerSecond, total.SecondsPerSecond)
	})
}

// Any client is caught now and then, so one is named only if it is seen this often.
const (
	fewestHits       = 3
	leastHitsPercent = 5
)

func (k *Component) measureClients(window float64) {
	p, v := k.Process, &k.View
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
		if client.Hits >= fewestHits && 100*client.Hits >= leastHitsPercent*p.Dumps {
			v.Clients = append(v.Clients, report.Client(client))
		} else {
			v.UnnamedClients++
		}
	}
	measure.BusiestFirst(v.Clients, func(client report.Client) int { return client.Hits })
}

func (k *Component) measureQueues(window float64) {
	mean := func(seconds, items float64) *float64 {
		if items < 1 {
			return nil
		}
		return new(seconds / items)
	}
	for _, q := range k.Process.Queues {
		k.Queues = append(k.Queues, Queue{component: k, DepthBefore: q.DepthBefore, Queue: report.Queue{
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
	// Work decides; the rest only breaks ties and lifts a queue that is stuck, and so finishes nothing.
	measure.BusiestFirst(k.Queues, func(q Queue) float64 {
		return q.BusyWorkers + min(q.UnfinishedSeconds/window, 1) + (q.Depth+q.AddsPerSecond+q.RetriesPerSecond)/1000
	})
	for _, q := range k.Queues {
		k.View.Queues = append(k.View.Queues, q.Queue)
	}
}

// addShares leaves out a share whose total is not whole, and an API server that could not be matched to its pod.
func addShares(components []*Component) {
	withPods := slices.DeleteFunc(slices.Clone(components), func(k *Component) bool { return k.Pod == nil })
	var use, requests int64
	allMeasured := true
	for _, k := range withPods {
		use += ptr.Deref(k.View.Usage, 0)
		requests += ptr.Deref(k.View.Request, 0)
		allMeasured = allMeasured && k.View.Usage != nil
	}
	for _, k := range withPods {
		k.View.PercentOfRequests = cpu.Percent(k.View.Request, &requests)
		if allMeasured {
			k.View.PercentOfUsage = cpu.Percent(k.View.Usage, &use)
		}
	}
}
