package whatif

import (
	"maps"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const nanocoresPerMillicore = 1e6

// demand maps the name of each container to the CPU that it asks for, in nanocores.
type demand map[string]float64

// demandOf adds up the usage of the pods that have a sample.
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

// perPod returns one pod's part of the demand if it is spread evenly.
func (d demand) perPod(pods int32) demand {
	each := demand{}
	for name, nanocores := range d {
		each[name] = math.Floor(nanocores / float64(pods))
	}
	return each
}

// cappedBy returns the part of one pod's demand that the limits in its spec allow.
func (d demand) cappedBy(spec *snapshot.PodSpec) demand {
	served, total := demand{}, 0.0
	for _, name := range slices.Sorted(maps.Keys(d)) {
		served[name] = min(d[name], snapshot.MaxFigure)
		if c := spec.Container(name); c != nil {
			served[name] = min(served[name], nanocoresPerMillicore*float64(orMax(cpu.ContainerLimit(c))))
		}
		total += served[name]
	}
	if podLimit := nanocoresPerMillicore * float64(orMax(cpu.Limit(spec))); total > podLimit {
		return served.times(podLimit / total)
	}
	return served
}

// millicores returns the demand of one container, or of all containers if the name is empty. Like the HPA controller,
// it rounds each container up before adding.
func (d demand) millicores(container string) (sum float64) {
	for name, nanocores := range d {
		if container == "" || name == container {
			sum += float64(cpu.Millicores(int64(nanocores)))
		}
	}
	return sum
}

// scaleUsage multiplies a pod's usage by the load factor and caps it at the pod's limits. It drops the counters that no
// longer apply. was is the same pod before the change, or nil if the pod is a simulated replica.
func scaleUsage(pod, was *snapshot.Pod, load float64) {
	sameLimits := was != nil && slices.Equal(limitsOf(&pod.PodSpec), limitsOf(&was.PodSpec))
	if !sameLimits || load != 1 || !ptr.Equal(cpu.Request(&pod.PodSpec), cpu.Request(&was.PodSpec)) {
		forgetPressure(pod)
	}
	if sameLimits && load == 1 {
		return
	}
	// If neither the limit rises nor the load falls, the counters are kept, since the throttling would be at least as
	// high as they show.
	for i := range pod.Containers {
		c := &pod.Containers[i]
		existed := was != nil && was.Container(c.Name) != nil
		tighter := existed && load >= 1 && (c.Limit != nil || sameLimits) &&
			orMax(cpu.ContainerLimit(c)) <= orMax(cpu.ContainerLimit(was.Container(c.Name)))
		g := c.Cgroup
		switch {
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
	used := demandOf([]*snapshot.Pod{pod}).times(load).cappedBy(&pod.PodSpec)
	for i := range sample.Containers {
		if c := &sample.Containers[i]; c.Nanocores != nil {
			c.Nanocores = new(int64(used[c.Name]))
		}
	}
}

// forgetPressure drops the CPU pressure of a pod whose request, limit or load has changed, because there is no way to
// predict how long the pod would then wait for a CPU.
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

// limitsOf returns the pod's limit and then each container's, with math.MaxInt64 for a missing limit.
func limitsOf(spec *snapshot.PodSpec) []int64 {
	limits := []int64{orMax(cpu.Limit(spec))}
	for i := range spec.Containers {
		limits = append(limits, orMax(cpu.ContainerLimit(&spec.Containers[i])))
	}
	return limits
}
