// Package plausible decides which measured figures are impossible. metrics-server and cAdvisor do emit such figures,
// such as a negative rate after a restart, or a counter that has wrapped around.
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
	// largestMachineCPUs is assumed for a node of unknown size. The largest cloud machine has 1,920 CPUs.
	largestMachineCPUs = 2048
	// margin is the factor by which usage may exceed a node's capacity, because timestamps can be slightly off.
	margin = 1.25
	// CAdvisorCacheSeconds is the longest time, in seconds, for which cAdvisor serves the same reading of an active
	// container. It takes a new reading every 10 to 20 seconds.
	CAdvisorCacheSeconds = 20
	// minPeriodSeconds is the shortest CFS period that the kernel allows.
	minPeriodSeconds = 0.001
)

// Judge finds impossible figures by comparing them with the size of the node that they come from.
type Judge struct {
	Facts *snapshot.Index
	// NodeCPUs is the value of --node-cpus, or zero. It is assumed for a node whose size the snapshot lacks.
	NodeCPUs int64
}

// MaxCores returns the highest usage, in cores, that can be measured for a node or for anything that runs on it.
func (j Judge) MaxCores(node string) float64 {
	if n := j.Facts.Node(node); n != nil && ptr.Deref(n.Capacity, 0) > 0 {
		return margin * float64(*n.Capacity) / cpu.Core
	}
	return margin * float64(cmp.Or(j.NodeCPUs, largestMachineCPUs))
}

// Mark flags each impossible figure in the snapshot, and drops the outliers from the history. The flagged figures keep
// their values, because an HPA acts on them and --save has to record them.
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
		maxCores := j.MaxCores(node.Name)
		for i, sample := range node.Usage {
			node.Usage[i].Impossible = outOfRange(float64(sample.Nanocores)/1e9, maxCores)
		}
		for i, neighbor := range node.Neighbors {
			node.Neighbors[i].Impossible = outOfRange(float64(ptr.Deref(neighbor.Usage, 0))/cpu.Core, maxCores)
		}
		node.Reported.UsageImpossible = outOfRange(float64(ptr.Deref(node.Reported.Usage, 0))/cpu.Core, maxCores)
	}
	for _, hpa := range j.Facts.HPAs {
		for i := range hpa.Metrics {
			hpa.Metrics[i].ReportedImpossible = hpa.Metrics[i].IsCPU() && isImpossible(hpa.Metrics[i].Reported)
		}
	}
	if history := j.Facts.History; history != nil {
		for i := range history.Subjects {
			j.MarkHistory(&history.Subjects[i])
		}
	}
}

func outOfRange(figure, maxCores float64) bool { return figure < 0 || figure > maxCores }

// isImpossible reports whether the mean CPU usage in an HPA's status is impossible. The bound on the utilization
// assumes a request of 1m, which gives the highest percentage.
func isImpossible(reported snapshot.MetricValue) bool {
	const maxMillicores = margin * largestMachineCPUs * cpu.Core
	return outOfRange(float64(ptr.Deref(reported.AverageMilli, 0)), maxMillicores) ||
		outOfRange(float64(ptr.Deref(reported.Utilization, 0)), 100*maxMillicores)
}

func (j Judge) markPod(pod *snapshot.Pod) {
	// On Fargate a pod gets the CPU that was provisioned for it, whatever size its node reports.
	maxCores := max(j.MaxCores(pod.Node), margin*float64(ptr.Deref(pod.Provisioned, 0))/cpu.Core)
	for _, samples := range [][]snapshot.Sample{pod.Earlier, pod.Usage} {
		for i := range samples {
			samples[i].Impossible = outOfRange(float64(JudgedUsage(&samples[i]))/cpu.Core, maxCores)
		}
	}
	// Use the earliest start time, because any one of them can be too late: a restart of the kubelet resets the start
	// time of a static pod and of a cgroup.
	started := pod.StartedAt
	for i := range pod.Containers {
		started = earlier(started, pod.Containers[i].StartedAt)
	}
	for _, cgroup := range pod.Cgroups() {
		markCgroup(cgroup, started, maxCores)
	}
}

// JudgedUsage returns the figure by which a sample is judged, in millicores: the first negative usage of a container,
// or else the total usage.
func JudgedUsage(sample *snapshot.Sample) (total int64) {
	for _, container := range sample.Containers {
		usage := ptr.Deref(cpu.AsReported(container), 0)
		if usage < 0 {
			return usage
		}
		total = min(total+usage, snapshot.MaxFigure)
	}
	return total
}

// earlier returns the earlier of two times. It ignores a zero time, which means unknown.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// MarkCgroup flags the impossible counters of a cgroup that belongs to no known pod or node.
func (j Judge) MarkCgroup(g *snapshot.Cgroup) { markCgroup(g, time.Time{}, j.MaxCores("")) }

func markCgroup(g *snapshot.Cgroup, podStarted time.Time, maxCores float64) {
	g.ImpossibleLifetime, g.ImpossibleIncrease = false, false
	increase := cpu.Increase(g)
	if increase == nil {
		return
	}
	last := g.Counters[len(g.Counters)-1]
	age := math.Inf(1)
	if started := earlier(podStarted, g.StartedAt); !started.IsZero() && last.Time.After(started) {
		age = last.Time.Sub(started).Seconds()
	}
	g.ImpossibleLifetime = !countersPossible(last, age, maxCores)
	g.ImpossibleIncrease = g.ImpossibleLifetime
	if !increase.SinceStart {
		g.ImpossibleIncrease = !countersPossible(increase.Counters, increase.Window.Seconds(), maxCores)
	}
}

// countersPossible reports whether a cgroup can accumulate these counters within so many seconds.
func countersPossible(c snapshot.Counters, seconds, maxCores float64) bool {
	// The two period counters are not read at the same instant, so they may disagree by this many periods.
	const periodTolerance = 100
	periods := ptr.Deref(c.Periods, 0)
	usageFits := ptr.Deref(c.UsageSeconds, 0) <= maxCores*(seconds+1)
	periodsFit := periods <= (seconds+CAdvisorCacheSeconds)/minPeriodSeconds
	throttledFit := c.Periods == nil || ptr.Deref(c.ThrottledPeriods, 0) <= margin*periods+periodTolerance
	return usageFits && periodsFit && throttledFit
}
