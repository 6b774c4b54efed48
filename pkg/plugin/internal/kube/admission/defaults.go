package admission

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// sincePodLevelDefaultsLast is the first Kubernetes 1.N whose pod-level defaults count those of a LimitRange.
const sincePodLevelDefaultsLast = 37

// WithDefaults returns a template as the API server would complete it.
func (r Rules) WithDefaults(template *snapshot.PodSpec) *snapshot.PodSpec {
	spec := template.Clone()
	for i := range spec.Containers {
		if c := &spec.Containers[i]; c.RequestFollows {
			c.Request = c.Limit
		}
	}
	last := r.Minor >= sincePodLevelDefaultsLast
	if level := spec.PodLevel; level != nil && !last && (level.Limit != nil || level.MemoryLimit != nil) {
		defaultPodRequests(spec)
	}
	// The first LimitRange with a default gives it, and within one the last item.
	for _, l := range r.LimitRanges {
		for _, item := range slices.Backward(l.Items) {
			for i := range spec.Containers {
				fillIn(&spec.Containers[i], item)
			}
		}
	}
	if spec.PodLevel != nil && last {
		defaultPodRequests(spec)
	}
	return spec
}

func fillIn(c *snapshot.Container, item snapshot.LimitItem) {
	if c.Request == nil && item.CPU.DefaultRequest != nil {
		c.Request, c.RequestDefaulted = item.CPU.DefaultRequest, true
	}
	if c.Limit == nil && item.CPU.DefaultLimit != nil {
		c.Limit, c.LimitDefaulted = item.CPU.DefaultLimit, true
	}
	c.MemoryRequest = cmp.Or(c.MemoryRequest, fractionalBytes(item.Memory.DefaultRequest))
	c.MemoryLimit = cmp.Or(c.MemoryLimit, fractionalBytes(item.Memory.DefaultLimit))
}

func defaultPodRequests(spec *snapshot.PodSpec) {
	level := spec.PodLevel
	if level.Request == nil || level.RequestFollows {
		level.Request = cmp.Or(containersTotal(spec, snapshot.CPU).request, level.Limit)
	}
	memory := fractionalBytes(containersTotal(spec, snapshot.Memory).request)
	level.MemoryRequest = cmp.Or(level.MemoryRequest, memory, level.MemoryLimit)
}
