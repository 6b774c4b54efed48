package diff

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// headroomOf returns how far the load may rise in a state, or nil if the usage is not known. The refusal, which may be
// nil, keeps the HPA below its maxReplicas.
func headroomOf(s *whatif.State, refusal *measure.AdmissionFailure) *report.Headroom {
	if s.HPA == nil {
		return headroomOfPods(s)
	}
	hpa := *s.HPA.Subject
	if refusal != nil {
		hpa.HPA = new(*hpa.HPA)
		hpa.Max = refusal.Possible
	}
	headroom := whatif.Headroom(&hpa)
	switch {
	case headroom == nil:
		return headroomOfPods(s)
	case hpa.Current > hpa.Max: // Some of the replicas have no pod.
		return &report.Headroom{MaxReplicas: new(0.0), Limit: ptr.Deref(headroomOfPods(s), report.Headroom{}).Limit}
	case hpa.Current == hpa.Max:
		headroom.MaxReplicas = new(0.0)
	}
	return headroom
}

// headroomOfPods returns the headroom of the busiest pod while the number of pods stays the same, or nil.
func headroomOfPods(s *whatif.State) *report.Headroom {
	var headroom report.Headroom
	lower := func(least **float64, percentUsed *float64) {
		if ptr.Deref(percentUsed, 0) > 0 {
			increase := max(0, 100*(100 / *percentUsed - 1))
			*least = new(min(increase, ptr.Deref(*least, increase)))
		}
	}
	for _, pod := range s.Pods {
		lower(&headroom.Request, pod.Subject.View.PercentOf.Request)
		for _, part := range pod.Subject.Capped() {
			lower(&headroom.Limit, part.PercentOf.Limit)
		}
	}
	if headroom == (report.Headroom{}) {
		return nil
	}
	return &headroom
}
