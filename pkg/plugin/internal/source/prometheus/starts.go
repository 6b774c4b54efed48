package prometheus

import (
	"cmp"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// These are the parts of the query for start times.
const (
	cgroupCreated    = "cgroup"
	containerStarted = "container"
	podStarted       = "pod"
	podReady         = "ready"
)

// startSlack is how many seconds before the start of its process a cgroup's first reading may be.
const startSlack = 5

// eventTimes holds the times, in Unix seconds, at which one kind of event happened to each container or pod.
type eventTimes map[containerKey][]float64

func (m eventTimes) add(key containerKey, t time.Time) {
	if !t.IsZero() {
		m[key] = append(m[key], float64(t.Unix()))
	}
}

// between calls pick on the times in the interval (after, until], and returns its choice. It returns the zero time if
// the interval has none.
func (m eventTimes) between(key containerKey, after, until float64, pick func([]float64) float64) time.Time {
	within := slices.DeleteFunc(slices.Clone(m[key]), func(t float64) bool { return t <= after || t > until })
	if len(within) == 0 {
		return time.Time{}
	}
	return time.Unix(int64(pick(within)), 0).UTC()
}

// startParts returns the query for the times at which containers and pods started, and pods became Ready.
func (r *historyReader) startParts(over queryRange) []part {
	cgroupStarts := r.pods.ofContainers("container_start_time_seconds")
	return []part{
		{cgroupCreated, maxOverStep(cgroupStarts, "pod, container, id", over)},
		{containerStarted, maxOverStep(r.pods.of("kube_pod_container_state_started"), "pod, container", over)},
		{podStarted, maxOverStep(r.pods.of("kube_pod_start_time"), "pod", over)},
		{podReady, maxOverStep(r.pods.of("kube_pod_status_ready_time"), "pod", over)},
	}
}

// setStarts sets the start and ready times of the runs from the result of startParts, as far as the store has those
// metrics, and from the pods that still exist.
func (r *historyReader) setStarts(gauges []gauge) {
	containers, pods, ready := eventTimes{}, eventTimes{}, eventTimes{}
	timesByPart := map[string]eventTimes{
		cgroupCreated: containers, containerStarted: containers, podStarted: pods, podReady: ready,
	}
	for _, g := range gauges {
		for _, value := range g.values {
			if m := timesByPart[partOf(g.labels)]; m != nil && isValidTime(value.Value()) {
				m.add(containerOf(g.labels), time.Unix(int64(value.Value()), 0))
			}
		}
	}
	for _, pod := range r.present {
		for _, c := range pod.LongRunning() {
			containers.add(containerKey{pod.Name, c.Name}, c.StartedAt)
		}
	}
	setStartTimes(r.Runs, containers, pods, ready)
}

// setStartTimes gives each run the last start before its first reading, unless that start belongs to the previous run.
// It also sets the first time after that start at which the pod became Ready.
func setStartTimes(runs []snapshot.Run, containers, pods, ready eventTimes) {
	for i := range runs {
		run := &runs[i]
		after := 0.0
		if i > 0 && runs[i-1].Pod == run.Pod && runs[i-1].Container == run.Container {
			after = runs[i-1].Readings[0].At() + startSlack
		}
		first, last := run.Readings[0].At(), run.Readings[len(run.Readings)-1].At()
		pod := containerKey{pod: run.Pod}
		run.StartedAt = containers.between(containerKey{run.Pod, run.Container}, after, first+startSlack, slices.Max)
		run.PodStartedAt = pods.between(pod, after, first+startSlack, slices.Max)
		if start := cmp.Or(run.StartedAt, run.PodStartedAt); !start.IsZero() {
			run.ReadyAt = ready.between(pod, float64(start.Unix()-1), last, slices.Min)
		}
	}
}
