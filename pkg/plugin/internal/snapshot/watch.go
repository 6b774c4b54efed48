package snapshot

import (
	"fmt"
	"slices"
	"time"
)

// These limits bound the memory of a watch, however long it runs.
const (
	maxWatchSamples  = 60
	maxWatchGonePods = 20
	maxWatchScales   = 20
	// maxWatchCounters is the number of readings that makes the throttling cover about the last minute.
	maxWatchCounters = 4
)

// Watch holds the changes that were seen between the snapshots of a watch (-w).
type Watch struct {
	Gone   []GonePod `json:"gone,omitempty"`
	Scales []Scale   `json:"scales,omitempty"`
}

// GonePod is a pod that disappeared during a watch, as it was last seen.
type GonePod struct {
	Pod    Pod       `json:"pod"`
	LeftAt time.Time `json:"leftAt"`
}

// Scale is a change of a workload's replica count that was seen during a watch.
type Scale struct {
	Namespace string    `json:"namespace,omitempty"`
	Workload  Ref       `json:"workload"`
	Time      time.Time `json:"time"`
	From      int32     `json:"from"`
	To        int32     `json:"to"`
}

// lastN returns a copy of the last n items.
func lastN[T any](items []T, n int) []T { return slices.Clone(items[max(0, len(items)-n):]) }

// ContinueWatch makes s the next snapshot of a watch. It carries over the samples and counters from the previous
// snapshot, and records which pods have gone and which workloads have scaled. For the first snapshot, before is nil.
func (s *Snapshot) ContinueWatch(before *Snapshot) {
	s.Watch = &Watch{}
	if before == nil {
		return
	}
	s.carryOverPods(before)
	old := NewIndex(before)
	for _, node := range s.Nodes {
		if known := old.Node(node.Name); known != nil && len(node.Usage) > 0 {
			node.Usage = lastN(mergeSeries(known.Usage, node.Usage, NodeSample.compare), maxWatchSamples)
		}
	}
	scales := before.Watch.Scales
	for _, w := range s.Workloads {
		known := old.Workload(w.ID())
		bothCounted := known != nil && known.Replicas != nil && w.Replicas != nil
		if bothCounted && *known.Replicas != *w.Replicas {
			scales = append(scales, Scale{w.Namespace, w.Ref, s.CapturedAt, *known.Replicas, *w.Replicas})
		}
	}
	s.Watch.Scales = lastN(scales, maxWatchScales)
}

func (s *Snapshot) carryOverPods(before *Snapshot) {
	type identity struct {
		Key
		uid string
	}
	present := map[identity]*Pod{}
	for _, pod := range s.Pods {
		present[identity{pod.Key, pod.UID}] = pod
	}
	isBack := func(g GonePod) bool { return present[identity{g.Pod.Key, g.Pod.UID}] != nil }
	gone := slices.DeleteFunc(slices.Clone(before.Watch.Gone), isBack)
	// If the pods could not be listed, a missing pod does not mean that the pod has gone.
	listed := slices.ContainsFunc(s.Complete, func(l List) bool { return l.Of == ListedPods })
	for _, known := range before.Pods {
		pod := present[identity{known.Key, known.UID}]
		switch {
		case pod != nil:
			// Without a current sample the old samples go to Earlier, so that none is taken as current.
			earlier := slices.Concat(known.Earlier, known.Usage)
			series := lastN(mergeSeries(earlier, pod.Usage, Sample.compare), maxWatchSamples)
			if len(pod.Usage) > 0 {
				pod.Usage = series
			} else {
				pod.Earlier = series
			}
			pod.KeepCounters(known, maxWatchCounters)
			for _, cgroup := range pod.Cgroups() {
				cgroup.dropOldCounters()
			}
		case listed && known.From == FromPod:
			gone = append(gone, GonePod{*known, s.CapturedAt})
		}
	}
	s.Watch.Gone = lastN(gone, maxWatchGonePods)
}

// dropOldCounters drops the readings that are more than PresentWindow older than the last reading. Otherwise a long
// --interval or an outage would mix old throttling into the current figure.
func (g *Cgroup) dropOldCounters() {
	last := g.Counters[len(g.Counters)-1].Time
	g.Counters = slices.DeleteFunc(g.Counters, func(c Counters) bool { return last.Sub(c.Time) > PresentWindow })
}

// KeepCounters prepends the counter readings from an earlier record of the same pod, for each container that has not
// restarted since. It keeps the newest maxReadings of them.
func (p *Pod) KeepCounters(earlier *Pod, maxReadings int) {
	byTime := func(a, b Counters) int { return a.Time.Compare(b.Time) }
	join := func(before, now *Cgroup) {
		if before != nil && now != nil && !before.Increase && !now.Increase && before.StartedAt.Equal(now.StartedAt) {
			now.Counters = lastN(mergeSeries(before.Counters, now.Counters, byTime), maxReadings)
		}
	}
	if earlier.UID != p.UID {
		return
	}
	join(earlier.Cgroup, p.Cgroup)
	for i := range p.Containers {
		if before := earlier.Container(p.Containers[i].Name); before != nil && before.ID == p.Containers[i].ID {
			join(before.Cgroup, p.Containers[i].Cgroup)
		}
	}
}

// Cgroups returns the cgroups of the pod and of its containers that have at least one reading.
func (p *Pod) Cgroups() []*Cgroup {
	all := []*Cgroup{p.Cgroup}
	for i := range p.Containers {
		all = append(all, p.Containers[i].Cgroup)
	}
	return slices.DeleteFunc(all, func(g *Cgroup) bool { return g == nil || len(g.Counters) == 0 })
}

func (w *Watch) validate() error {
	if w == nil {
		return nil
	}
	for i := range w.Gone {
		if err := w.Gone[i].Pod.Validate(); err != nil {
			return fmt.Errorf("pod %q: %w", w.Gone[i].Pod.Name, err)
		}
	}
	return nil
}
