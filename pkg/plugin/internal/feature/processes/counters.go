package processes

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Counters returns the counters of the container's cgroup, or nil. If the kernel has no pressure figures, as under
// cgroup v1, the threads' own waits stand in for them where those decide whether the container is starved.
func Counters(sample *snapshot.ProcessSample) *snapshot.Cgroup {
	delta := cpu.Increase(sample.Cgroup)
	if delta == nil || delta.SinceStart {
		return nil
	}
	g := *sample.Cgroup
	g.Counters = slices.Clone(g.Counters)
	// The time in which at least one thread waits is between the longest wait and the sum of all waits.
	var longest, sum float64
	var threads, counted int64
	for _, p := range sample.Processes {
		for _, t := range p.Threads {
			threads++
			if t.Waiting != nil {
				counted++
				longest, sum = max(longest, *t.Waiting), sum+*t.Waiting
			}
		}
	}
	if threads > 0 {
		g.Threads = &threads
	}
	decides := 100*longest >= measure.StarvedPercent || 100*sum < measure.StarvedPercent
	if !cpu.HasPressure(&g) && counted > 0 && decides {
		const start = 1.0 // A total of zero would mean that the wait is not measured.
		g.Counters[0].WaitingSeconds = new(start)
		g.Counters[len(g.Counters)-1].WaitingSeconds = new(start + longest*delta.Window.Seconds())
	}
	return &g
}

// useCounters gives a container the counters that were read inside it, which may be nil. A sandbox such as gVisor only
// imitates the cgroup files, and the quota is on the pod's cgroup outside it.
func useCounters(pod *snapshot.Pod, container *snapshot.Container, counters *snapshot.Cgroup) {
	if counters == nil || pod.Sandboxed() || pod.RuntimeClass != "" && counters.QuotaMicros == nil {
		return
	}
	counters.StartedAt = container.StartedAt
	container.Cgroup = counters
}
