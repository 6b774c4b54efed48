package whatif

import (
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Demand is the nanocores of each container, added up over the pods that have a sample.
func Demand(pods []*snapshot.Pod) map[string]float64 {
	totals := map[string]float64{}
	for _, pod := range pods {
		if sample := pod.Latest(); sample != nil {
			for _, c := range sample.Containers {
				if c.Nanocores != nil {
					totals[c.Name] += float64(*c.Nanocores)
				}
			}
		}
	}
	return totals
}

// setUse scales a pod's use and cuts it off at its limits. was is the same pod before, or nil for a made-up one.
func setUse(pod, was *snapshot.Pod, load float64) {
	sameLimits := was != nil && reflect.DeepEqual(limitsOf(&pod.PodSpec), limitsOf(&was.PodSpec))
	if sameLimits && load == 1 {
		return
	}
	// Counters still show a least throttling where things only get tighter.
	for i := range pod.Containers {
		c := &pod.Containers[i]
		if was == nil || load < 1 || orMax(cpu.ContainerLimit(c)) > orMax(cpu.ContainerLimit(&was.Containers[i])) || c.Limit == nil && !sameLimits {
			c.Cgroup, pod.Cgroup = nil, nil
		} else if c.Cgroup != nil && c.Cgroup.QuotaMicros != nil && c.Cgroup.PeriodMicros != nil && c.Limit != nil {
			c.Cgroup = new(*c.Cgroup)
			c.Cgroup.QuotaMicros = new(*c.Limit * *c.Cgroup.PeriodMicros / cpu.Core)
		}
	}
	sample := pod.Latest()
	if sample == nil {
		return
	}
	pod.Usage = pod.Usage[len(pod.Usage)-1:]
	demand := Demand([]*snapshot.Pod{pod})
	for name := range demand {
		demand[name] *= load
	}
	used := Served(&pod.PodSpec, demand)
	for i := range sample.Containers {
		if c := &sample.Containers[i]; c.Nanocores != nil {
			c.Nanocores = new(int64(used[c.Name]))
		}
	}
}

func orMax(limit *int64) int64 {
	if limit == nil {
		return math.MaxInt64
	}
	return *limit
}

func limitsOf(spec *snapshot.PodSpec) []int64 {
	limits := []int64{orMax(cpu.Limit(spec))}
	for i := range spec.Containers {
		limits = append(limits, orMax(cpu.ContainerLimit(&spec.Containers[i])))
	}
	return limits
}

// Served is the part of one pod's demand, in nanocores by container, that its limits let through.
func Served(spec *snapshot.PodSpec, demand map[string]float64) map[string]float64 {
	served, total := map[string]float64{}, 0.0
	for _, name := range slices.Sorted(maps.Keys(demand)) {
		served[name] = min(demand[name], snapshot.MaxFigure)
		if c := spec.Container(name); c != nil {
			served[name] = min(served[name], 1e6*float64(orMax(cpu.ContainerLimit(c))))
		}
		total += served[name]
	}
	if most := 1e6 * float64(orMax(cpu.Limit(spec))); total > most {
		for name := range served {
			served[name] *= most / total
		}
	}
	return served
}
