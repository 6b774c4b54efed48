// Package plausible is the one judge of which measured figures cannot be true. metrics-server and cAdvisor do emit
// them: a negative rate after a restart, or a counter that has wrapped around.
package plausible

import (
	"cmp"
	"math"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// largestMachine stands in for a node of unknown size, in CPUs. The largest that a cloud rents out has 1,920.
	largestMachine = 2048
	// margin allows for readings whose times are a little off.
	margin = 1.25
	// CacheLife is the seconds for which cAdvisor may serve one reading of a container that is at work: 10 to 20.
	CacheLife = 20
	// shortestPeriod is the kernel's, in seconds.
	shortestPeriod = 0.001
)

// Judge tells by the size of the nodes.
type Judge struct {
	Facts *snapshot.Index
	// NodeCPUs, unless zero, stands in for the size of a node that the facts lack.
	NodeCPUs int64
}

// MostCores is what a node, or anything on it, can be measured to use.
func (j Judge) MostCores(node string) float64 {
	if n := j.Facts.Node(node); n != nil && ptr.Deref(n.Capacity, 0) > 0 {
		return margin * float64(*n.Capacity) / cpu.Core
	}
	return margin * float64(cmp.Or(j.NodeCPUs, largestMachine))
}

// Mark marks each figure that cannot be true, and takes stray readings out of the history. The rest stays as it was
// read, because an HPA acts on it, and --save keeps it.
func (j Judge) Mark() {
	for _, pod := range j.Facts.Pods {
		j.markPod(pod)
	}
	if watch := j.Facts.Watch; watch != nil {
		for i := range watch.Gone {
			j.markPod(&watch.Gone[i].Pod)
		}
	}
	for _, node := range j.Facts.Nodes {
		most := j.MostCores(node.Name)
		for i, sample := range node.Usage {
			node.Usage[i].Impossible = outside(float64(sample.Nanocores)/1e9, most)
		}
		for i, neighbor := range node.Neighbors {
			node.Neighbors[i].Impossible = outside(float64(ptr.Deref(neighbor.Usage, 0))/cpu.Core, most)
		}
		node.Reported.UsageImpossible = outside(float64(ptr.Deref(node.Reported.Usage, 0))/cpu.Core, most)
	}
	for _, hpa := range j.Facts.HPAs {
		for i := range hpa.Metrics {
			hpa.Metrics[i].ReportedImpossible = hpa.Metrics[i].IsCPU() && isImpossible(hpa.Metrics[i].Reported)
		}
	}
	if history := j.Facts.History; history != nil {
		for i := range history.Subjects {
			j.cleanSubject(&history.Subjects[i])
		}
	}
}

func outside(figure, most float64) bool { return figure < 0 || figure > most }

// isImpossible judges the mean of an HPA's pods. A percentage is at its highest with a request of 1m.
func isImpossible(reported snapshot.MetricValue) bool {
	const mostMillicores = margin * largestMachine * cpu.Core
	return outside(float64(ptr.Deref(reported.AverageMilli, 0)), mostMillicores) ||
		outside(float64(ptr.Deref(reported.Utilization, 0)), 100*mostMillicores)
}

func (j Judge) markPod(pod *snapshot.Pod) {
	// On Fargate a pod gets what was provisioned, whatever size its node claims.
	most := max(j.MostCores(pod.Node), margin*float64(ptr.Deref(pod.Provisioned, 0))/cpu.Core)
	for _, samples := range [][]snapshot.Sample{pod.Earlier, pod.Usage} {
		for i := range samples {
			samples[i].Impossible = outside(float64(Worst(&samples[i]))/cpu.Core, most)
		}
	}
	// Each of these times can be too late: a restart of the kubelet renews that of a static pod, and of a cgroup.
	started := pod.StartedAt
	for i := range pod.Containers {
		started = earlier(started, pod.Containers[i].StartedAt)
	}
	for _, cgroup := range pod.Cgroups() {
		markCgroup(cgroup, started, most)
	}
}

// Worst is the figure that a sample is judged by, in millicores: a negative part of it, or else its total.
func Worst(sample *snapshot.Sample) (total int64) {
	for _, container := range sample.Containers {
		use := ptr.Deref(cpu.AsReported(container), 0)
		if use < 0 {
			return use
		}
		total = min(total+use, snapshot.MaxFigure)
	}
	return total
}

// earlier takes zero for unknown.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func markCgroup(g *snapshot.Cgroup, podStarted time.Time, mostCores float64) {
	g.ImpossibleLife, g.ImpossibleGrowth = false, false
	growth := cpu.Increase(g)
	if growth == nil {
		return
	}
	last, age := g.Counters[len(g.Counters)-1], math.Inf(1)
	if started := earlier(podStarted, g.StartedAt); !started.IsZero() && last.Time.After(started) {
		age = last.Time.Sub(started).Seconds()
	}
	g.ImpossibleLife = !canCount(last, age, mostCores)
	if g.ImpossibleGrowth = g.ImpossibleLife; !growth.SinceStart {
		g.ImpossibleGrowth = !canCount(growth.Counters, growth.Window.Seconds(), mostCores)
	}
}

func canCount(c snapshot.Counters, seconds, mostCores float64) bool {
	const fewPeriods = 100 // by which two counters that are not read at once may differ
	periods := ptr.Deref(c.Periods, 0)
	return ptr.Deref(c.UsageSeconds, 0) <= mostCores*(seconds+1) && periods <= (seconds+CacheLife)/shortestPeriod &&
		(c.Periods == nil || ptr.Deref(c.ThrottledPeriods, 0) <= margin*periods+fewPeriods)
}

// MarkCgroup marks the impossible counters of a cgroup that belongs to no known pod or node.
func (j Judge) MarkCgroup(g *snapshot.Cgroup) { markCgroup(g, time.Time{}, j.MostCores("")) }
