package snapshot

import (
	"fmt"
	"slices"
	"time"
)

// A watch keeps this much, however long it runs.
const (
	keptSamples = 60
	keptGone    = 20
	keptScales  = 20
	// keptCounters makes throttling describe about the last minute.
	keptCounters = 4
)

// Watch is what only a series of snapshots shows.
type Watch struct {
	Gone   []GonePod `json:"gone,omitempty"`
	Scales []Scale   `json:"scales,omitempty"`
}

// GonePod is a pod as it was last seen.
type GonePod struct {
	Pod    Pod       `json:"pod"`
	LeftAt time.Time `json:"leftAt"`
}

// Scale is a change in the replicas of a workload.
type Scale struct {
	Namespace string    `json:"namespace,omitempty"`
	Workload  Ref       `json:"workload"`
	Time      time.Time `json:"time"`
	From      int32     `json:"from"`
	To        int32     `json:"to"`
}

func newest[T any](items []T, most int) []T { return slices.Clone(items[max(0, len(items)-most):]) }

// Follow makes s the next snapshot of a watch: it takes over the series of the one before, which may be nil.
func (s *Snapshot) Follow(before *Snapshot) {
	s.Watch = &Watch{}
	if before == nil {
		return
	}
	s.followPods(before)
	old := NewIndex(before)
	for _, node := range s.Nodes {
		if known := old.Node(node.Name); known != nil && len(node.Usage) > 0 {
			node.Usage = newest(mergeSeries(known.Usage, node.Usage, NodeSample.compare), keptSamples)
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
	s.Watch.Scales = newest(scales, keptScales)
}

func (s *Snapshot) followPods(before *Snapshot) {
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
	// A list that failed shows no pods, which is not the same as their having gone.
	listed := slices.ContainsFunc(s.Complete, func(l List) bool { return l.Of == ListedPods })
	for _, known := range before.Pods {
		pod := present[identity{known.Key, known.UID}]
		switch {
		case pod != nil:
			// An old sample must not pass for the present one, so it waits aside while there is none.
			earlier := slices.Concat(known.Earlier, known.Usage)
			series := newest(mergeSeries(earlier, pod.Usage, Sample.compare), keptSamples)
			if len(pod.Usage) > 0 {
				pod.Usage = series
			} else {
				pod.Earlier = series
			}
			pod.KeepCounters(known, keptCounters)
			for _, cgroup := range pod.Cgroups() {
				cgroup.dropOldCounters()
			}
		case listed && known.From == FromPod:
			gone = append(gone, GonePod{*known, s.CapturedAt})
		}
	}
	s.Watch.Gone = newest(gone, keptGone)
}

// dropOldCounters keeps a long interval, or an outage, from stretching the window beyond the present.
func (g *Cgroup) dropOldCounters() {
	last := g.Counters[len(g.Counters)-1].Time
	g.Counters = slices.DeleteFunc(g.Counters, func(c Counters) bool { return last.Sub(c.Time) > PresentWindow })
}

// KeepCounters puts an earlier account's readings before the pod's own, for each container that has not restarted.
func (p *Pod) KeepCounters(earlier *Pod, most int) {
	byTime := func(a, b Counters) int { return a.Time.Compare(b.Time) }
	join := func(before, now *Cgroup) {
		if before != nil && now != nil && !before.Increase && !now.Increase && before.StartedAt.Equal(now.StartedAt) {
			now.Counters = newest(mergeSeries(before.Counters, now.Counters, byTime), most)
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

// Cgroups returns those of the pod and its containers that were read.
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
