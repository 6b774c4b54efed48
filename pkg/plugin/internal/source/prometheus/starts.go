package prometheus

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// The parts of the query for starts.
const (
	cgroupMade       = "cgroup"
	containerStarted = "container"
	podStarted       = "pod"
	podReady         = "ready"
)

// startSlack is the seconds by which a cgroup's first reading may precede the start of its process.
const startSlack = 5

// moments are the times, in Unix seconds, at which one kind of thing happened to each container or pod.
type moments map[containerKey][]float64

func (m moments) add(key containerKey, t time.Time) {
	if !t.IsZero() {
		m[key] = append(m[key], float64(t.Unix()))
	}
}

// between picks from those after one time, up to another. It is zero if there are none.
func (m moments) between(key containerKey, after, until float64, pick func([]float64) float64) time.Time {
	within := slices.DeleteFunc(slices.Clone(m[key]), func(t float64) bool { return t <= after || t > until })
	if len(within) == 0 {
		return time.Time{}
	}
	return time.Unix(int64(pick(within)), 0).UTC()
}

// readStarts dates the runs by whatever the store has kept, and by the pods that still exist.
func (p *past) readStarts(ctx context.Context) (warnings []string, err error) {
	over := p.span.coarser(detailSteps)
	gauges, warnings, err := p.readGauges(ctx, joined(
		part{cgroupMade, latest(p.pods.ofContainers("container_start_time_seconds"), "pod, container, id", over)},
		part{containerStarted, latest(p.pods.of("kube_pod_container_state_started"), "pod, container", over)},
		part{podStarted, latest(p.pods.of("kube_pod_start_time"), "pod", over)},
		part{podReady, latest(p.pods.of("kube_pod_status_ready_time"), "pod", over)},
	), over, times(1))
	containers, pods, ready := moments{}, moments{}, moments{}
	into := map[string]moments{cgroupMade: containers, containerStarted: containers, podStarted: pods, podReady: ready}
	for _, g := range gauges {
		for _, level := range g.levels {
			if m := into[partOf(g.labels)]; m != nil && isTime(level.Value()) {
				m.add(containerOf(g.labels), time.Unix(int64(level.Value()), 0))
			}
		}
	}
	for _, pod := range p.present {
		for _, c := range pod.LongRunning() {
			containers.add(containerKey{pod.Name, c.Name}, c.StartedAt)
		}
	}
	date(p.Runs, containers, pods, ready)
	return warnings, err
}

// date gives each run the last start before its first reading, unless that belongs to the run before it.
func date(runs []snapshot.Run, containers, pods, ready moments) {
	for i := range runs {
		run, after := &runs[i], 0.0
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
