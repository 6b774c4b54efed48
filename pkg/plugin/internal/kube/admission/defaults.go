package admission

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// sincePodLevelDefaultsLast is the first Kubernetes 1.N that defaults pod-level requests after a LimitRange has
// defaulted the containers, so that those container defaults are included.
const sincePodLevelDefaultsLast = 37

// WithDefaults returns a copy of a template with the default requests and limits that the API server would fill in.
func (r Rules) WithDefaults(template *snapshot.PodSpec) *snapshot.PodSpec {
	spec := template.Clone()
	for i := range spec.Containers {
		c := &spec.Containers[i]
		if c.RequestImplicit {
			c.Request = c.Limit
		}
	}
	podLevelLast := r.Minor >= sincePodLevelDefaultsLast
	hasPodLimit := spec.PodLevel != nil && (spec.PodLevel.Limit != nil || spec.PodLevel.MemoryLimit != nil)
	if hasPodLimit && !podLevelLast {
		defaultPodRequests(spec)
	}
	// The first LimitRange that has a default wins. Within one LimitRange, the last item wins.
	for _, l := range r.LimitRanges {
		for _, item := range slices.Backward(l.Items) {
			for i := range spec.Containers {
				applyItemDefaults(&spec.Containers[i], item)
			}
		}
	}
	if spec.PodLevel != nil && podLevelLast {
		defaultPodRequests(spec)
	}
	return spec
}

func applyItemDefaults(c *snapshot.Container, item snapshot.LimitItem) {
	if c.Request == nil && item.CPU.DefaultRequest != nil {
		c.Request, c.RequestDefaulted = item.CPU.DefaultRequest, true
	}
	if c.Limit == nil && item.CPU.DefaultLimit != nil {
		c.Limit, c.LimitDefaulted = item.CPU.DefaultLimit, true
	}
	c.MemoryRequest = cmp.Or(c.MemoryRequest, fractionalBytes(item.Memory.DefaultRequest))
	c.MemoryLimit = cmp.Or(c.MemoryLimit, fractionalBytes(item.Memory.DefaultLimit))
}

// defaultPodRequests sets each missing pod-level request to the containers' total, or else to the pod-level limit.
func defaultPodRequests(spec *snapshot.PodSpec) {
	level := spec.PodLevel
	if level.Request == nil || level.RequestImplicit {
		level.Request = cmp.Or(containersTotal(spec, snapshot.CPU).request, level.Limit)
	}
	memory := fractionalBytes(containersTotal(spec, snapshot.Memory).request)
	level.MemoryRequest = cmp.Or(level.MemoryRequest, memory, level.MemoryLimit)
}
