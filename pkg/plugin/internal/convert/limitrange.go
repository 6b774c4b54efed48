package convert

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// ApplyLimitRange fills in what admission would for a pod that has not been through it.
func ApplyLimitRange(spec *snapshot.PodSpec, limitRange *corev1.LimitRange) {
	for _, item := range limitRange.Spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		given, byDefault := requests(item.DefaultRequest), requests(item.Default)
		least, most := requests(item.Min), requests(item.Max)
		limit := cmp.Or(byDefault.Request, most.Request)
		request := cmp.Or(given.Request, limit, least.Request)
		memory := cmp.Or(given.MemoryRequest, byDefault.MemoryRequest, most.MemoryRequest, least.MemoryRequest)
		for i := range spec.Containers {
			c := &spec.Containers[i]
			if c.Request == nil && request != nil {
				c.Request, c.RequestDefaulted = request, true
			}
			if c.Limit == nil && limit != nil {
				c.Limit, c.LimitDefaulted = limit, true
			}
			c.MemoryRequest = cmp.Or(c.MemoryRequest, memory)
		}
	}
}
