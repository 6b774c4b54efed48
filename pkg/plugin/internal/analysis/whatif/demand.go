package whatif

import (
	"maps"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// demand is nanocores by container.
type demand map[string]float64

// demandOf adds up the use of the pods that have a sample.
func demandOf(pods []*snapshot.Pod) demand {
	totals := demand{}
	for _, pod := range pods {
		for _, c := range ptr.Deref(pod.Latest(), snapshot.Sample{}).Containers {
			if c.Nanocores != nil {
				totals[c.Name] += float64(*c.Nanocores)
			}
		}
	}
	return totals
}

func (d demand) times(load float64) demand {
	scaled := demand{}
	for name, nanocores := range d {
		scaled[name] = nanocores * load
	}
	return scaled
}

// share is one pod's part of an even spread.
func (d demand) share(pods int32) demand {
	each := demand{}
	for name, nanocores := range d {
		each[name] = math.Floor(nanocores / float64(pods))
	}
	return each
}

// servedBy is the part of one pod's demand that its limits let through.
func (d demand) servedBy(spec *snapshot.PodSpec) demand {
	served, total := demand{}, 0.0
	for _, name := range slices.Sorted(maps.Keys(d)) {
		served[name] = min(d[name], snapshot.MaxFigure)
		if c := spec.Container(name); c != nil {
			served[name] = min(served[name], 1e6*float64(orMax(cpu.ContainerLimit(c))))
		}
		total += served[name]
	}
	if most := 1e6 * float64(orMax(cpu.Limit(spec))); total > most {
		return served.times(most / total)
	}
	return served
}

// millicores adds up one container, or with no name all, as the HPA does: each rounded up.
func (d demand) millicores(container string) (sum float64) {
	for name, nanocores := range d {
		if container == "" || name == container {
			sum += float64(cpu.Millicores(int64(nanocores)))
		}
	}
	return sum
}

// setUse scales a pod's use and cuts it off at its limits. was is the same pod before, or nil for a made-up one.
func setUse(pod, was *snapshot.Pod, load float64) {
	sameLimits := was != nil && slices.Equal(limitsOf(&pod.PodSpec), limitsOf(&was.PodSpec))
	if !sameLimits || load != 1 || !ptr.Equal(cpu.Request(&pod.PodSpec), cpu.Request(&was.PodSpec)) {
		forgetPressure(pod)
	}
	if sameLimits && load == 1 {
		return
	}
	// Counters still show a least throttling where things only get tighter.
	for i := range pod.Containers {
		c := &pod.Containers[i]
		tighter := was != nil && load >= 1 && (c.Limit != nil || sameLimits) &&
			orMax(cpu.ContainerLimit(c)) <= orMax(cpu.ContainerLimit(&was.Containers[i]))
		switch g := c.Cgroup; {
		case !tighter:
			c.Cgroup, pod.Cgroup = nil, nil
		case g != nil && g.QuotaMicros != nil && g.PeriodMicros != nil && c.Limit != nil:
			c.Cgroup = new(*g)
			c.Cgroup.QuotaMicros = new(*c.Limit * *g.PeriodMicros / cpu.Core)
		}
	}
	sample := pod.Latest()
	if sample == nil {
		return
	}
	pod.Usage = pod.Usage[len(pod.Usage)-1:]
	used := demandOf([]*snapshot.Pod{pod}).times(load).servedBy(&pod.PodSpec)
	for i := range sample.Containers {
		if c := &sample.Containers[i]; c.Nanocores != nil {
			c.Nanocores = new(int64(used[c.Name]))
		}
	}
}

// forgetPressure is for a pod with another request, limit or load. How long that would wait for a CPU cannot be told.
func forgetPressure(pod *snapshot.Pod) {
	pod.Pressure, pod.Cgroup = nil, withoutPressure(pod.Cgroup)
	for i := range pod.Containers {
		c := &pod.Containers[i]
		c.Pressure, c.Cgroup = nil, withoutPressure(c.Cgroup)
	}
}

func withoutPressure(cgroup *snapshot.Cgroup) *snapshot.Cgroup {
	if !cpu.HasPressure(cgroup) {
		return cgroup
	}
	clone := *cgroup
	clone.Counters = slices.Clone(cgroup.Counters)
	for i := range clone.Counters {
		clone.Counters[i].WaitingSeconds = nil
	}
	return &clone
}

func orMax(limit *int64) int64 { return ptr.Deref(limit, math.MaxInt64) }

func limitsOf(spec *snapshot.PodSpec) []int64 {
	limits := []int64{orMax(cpu.Limit(spec))}
	for i := range spec.Containers {
		limits = append(limits, orMax(cpu.ContainerLimit(&spec.Containers[i])))
	}
	return limits
}
