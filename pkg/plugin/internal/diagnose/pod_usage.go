package diagnose

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	overRequestedPercent = 20
	// overRequestedUnused keeps small requests, where there is nothing to win, out of the findings.
	overRequestedUnused = 250

	fullNodePercent       = 90
	starvedWaitingPercent = 20

	hotFactor         = 2
	hotMargin         = 50
	hotRequestPercent = 80
)

func (c *podCase) aboveRequest() []*finding {
	v := c.view
	if valueOr(v.PercentOf.Request, 0) <= 100 {
		return nil
	}
	return one(found(report.AboveRequest, report.Info, "uses more than its request").weighs(*v.PercentOf.Request).
		says("The pod uses %s of its %s request. That is allowed: a request is a guaranteed share, not a cap. The rest depends on the node having CPU to spare.",
			words.Percent(*v.PercentOf.Request), cpu.Format(*v.Request)).
		because("use %s, request %s", cpu.Format(*v.Usage), cpu.Format(*v.Request)))
}

func (c *podCase) overRequested() []*finding {
	v := c.view
	if v.PercentOf.Request == nil || *v.PercentOf.Request >= overRequestedPercent || *v.Request-*v.Usage < overRequestedUnused || c.Resize != nil {
		return nil
	}
	return one(found(report.OverRequested, report.Info, "uses little of its request").weighs(-*v.PercentOf.Request).
		says("The pod uses %s of its %s request. The scheduler holds the other %s for it, used or not.",
			words.Percent(*v.PercentOf.Request), cpu.Format(*v.Request), cpu.Format(*v.Request-*v.Usage)).
		because("use %s, request %s", cpu.Format(*v.Usage), cpu.Format(*v.Request)).
		advise("Look at its peak over some days before lowering the request; one sample is not enough."))
}

func (c *podCase) aboveOneCore() []*finding {
	v := c.view
	if valueOr(v.Usage, 0) <= cpu.Core {
		return nil
	}
	solaris := ""
	if share := v.PercentOf.NodeCapacity; share != nil {
		solaris = "That is " + words.Percent(*share) + " of the node."
	}
	return one(found(report.AboveOneCore, report.Info, "uses more than one core").weighs(float64(*v.Usage)).
		says("%s", words.Sentences("top shows "+words.Percent(*v.PercentOf.Core)+" for this pod's processes together, because its 100% is one core and not the machine.", solaris)).
		because("use %s, one core 1000m", cpu.Format(*v.Usage)))
}

// starved is about waiting for a full node, which no limit causes and no throttling counter shows.
func (c *podCase) starved() []*finding {
	v, sample := c.view, c.analysis.Node(c.Node).Latest()
	if sample == nil || v.Usage == nil {
		return nil
	}
	nodeUsage := cpu.Millicores(sample.Nanocores)
	full := valueOr(cpu.Percent(&nodeUsage, v.NodeCapacity), 0)
	if full < fullNodePercent {
		return nil
	}
	f := found(report.Starved, report.Info, "waits for CPU on a full node").
		because("node %s uses %s of %s", c.Node, cpu.Format(nodeUsage), cpu.Format(*v.NodeCapacity)).
		advise("Raise its request, which sets its share of a full node, or move other work off the node.")
	waiting, measured := c.waitingPercent()
	switch {
	case measured && waiting >= starvedWaitingPercent:
		f.Severity = report.Warning
		return one(f.weighs(waiting).because("waiting %s of the time, apart from throttling", words.Percent(waiting)).
			says("The pod waits for a CPU %s of the time, because node %s is %s busy. Its use, and so its HPA's reading, is below its demand.",
				words.Percent(waiting), c.Node, words.Percent(full)))
	case measured, *v.Usage <= 1, *v.Usage < valueOr(v.Request, 0):
		return nil // a pod below its request gets what it asks for
	}
	return one(f.says("The pod may be waiting for CPU: node %s is %s busy, and a full node guarantees only the request. Its use may be below its demand.",
		c.Node, words.Percent(full)))
}

// waitingPercent is the worst container's present pressure, less what its quota accounts for.
func (c *podCase) waitingPercent() (percent float64, measured bool) {
	for _, container := range c.LongRunning() {
		if span := cpu.Growth(container.Cgroup); span.WaitingPercent() != nil && !span.SinceStart {
			throttled := 100 * valueOr(span.ThrottledSeconds, 0) / span.Window.Seconds()
			percent, measured = max(percent, *span.WaitingPercent()-throttled), true
		}
	}
	return percent, measured
}

func (c *podCase) hotReplica() []*finding {
	v := c.view
	// The pods of a DaemonSet or a Job are not meant to share one load.
	if v.Usage == nil || v.Workload == nil || v.Workload.Kind == "DaemonSet" || v.Workload.Kind == "Job" || c.Deleting || c.spike != nil && c.spike.ongoing {
		return nil
	}
	peers := c.analysis.peerUsage(*v.Workload)
	if len(peers) < 2 {
		return nil
	}
	typical := peers[(len(peers)-1)/2]
	if *v.Usage < hotFactor*typical || *v.Usage-typical < hotMargin || valueOr(v.PercentOf.Request, hotRequestPercent) < hotRequestPercent {
		return nil
	}
	sum := ""
	if v.HPA != nil && v.HPA.ScalesOnCPU {
		sum = "The HPA goes by the sum of all pods, so one hot pod does not make it scale."
	}
	return one(found(report.HotReplica, report.Warning, "works much harder than the other replicas").weighs(float64(*v.Usage)).
		says("%s", words.Sentences("Pod "+c.Name+" uses "+cpu.Format(*v.Usage)+", while a typical replica uses "+cpu.Format(typical)+".", sum)).
		because("the median of %s is %s", words.Count(len(peers), "replica"), cpu.Format(typical)).
		advise("Look for long-lived connections, sticky sessions, a hot key or a leader's work. More replicas do not spread those."))
}

// peerUsage returns the use of a workload's pods, lowest first.
func (a *analysis) peerUsage(workload report.Object) []int64 {
	if usages, known := a.peers[workload]; known {
		return usages
	}
	var usages []int64
	for _, pod := range a.podsOf(workload) {
		// A pod that is not Ready gets no traffic, so it is no measure for the others.
		if usage := latestUsage(pod); usage != nil && !pod.Deleting && !pod.Ready.IsFalse() {
			usages = append(usages, *usage)
		}
	}
	slices.Sort(usages)
	a.peers[workload] = usages
	return usages
}

type peerKey struct {
	workload  report.Object
	container string
}

func (a *analysis) podsOf(workload report.Object) []*snapshot.Pod {
	if a.byWorkload == nil {
		a.byWorkload = map[report.Object][]*snapshot.Pod{}
		for _, pod := range a.Pods {
			if w := workloadOf(pod); w != nil {
				a.byWorkload[*w] = append(a.byWorkload[*w], pod)
			}
		}
	}
	return a.byWorkload[workload]
}
