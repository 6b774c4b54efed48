package timeline

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// List is the timelines of one answer. It implements measure.History.
type List []*Timeline

// LastStartup returns the pod's newest start-up spike, or nil.
func (l List) LastStartup(pod *snapshot.Pod) *measure.Startup {
	for _, t := range slices.Backward(l) {
		if startup, found := t.lastStartups[pod.Key]; found {
			return startup
		}
	}
	return nil
}

// HasUsualUsage reports whether the pod uses about as much as the pods before it did.
func (l List) HasUsualUsage(pod *snapshot.Pod) bool {
	return slices.ContainsFunc(l, func(t *Timeline) bool { return t.usesTheUsual(pod) })
}

// OfHPA returns the past of an HPA, or nil if no timeline has it.
func (l List) OfHPA(hpa *snapshot.HPA) *HPAPast {
	for _, t := range l {
		if t.HPA != nil && t.HPA.HPA.HPA == hpa {
			return t.HPA
		}
	}
	return nil
}
