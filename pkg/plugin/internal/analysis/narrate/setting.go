package narrate

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// settingOf is the line of the CPU request or limit that a finding faults or, where that is not written, of the
// container's resources. It is nil if the finding is about no container, or the input is no file.
func settingOf(f *check.Finding, facts *snapshot.Index) *report.Place {
	container, ofLimit := f.Container, f.Check.HoldsBack
	if f.AdmissionFailure != nil {
		refusal := f.AdmissionFailure.Refusal
		if refusal.Resource == snapshot.Memory {
			return nil
		}
		container, ofLimit = cmp.Or(refusal.Container, firstContainer(f.AdmissionFailure.Plan.Next)), isAboutLimits(refusal)
	}
	if typo, is := f.Figures.(check.WholeCores); is {
		ofLimit = typo.Request == nil
	}
	resources, known := facts.ResourcesOf(f.Workload(), container)
	if !known {
		return nil
	}
	line := resources.RequestLine
	if ofLimit {
		line = resources.LimitLine
	}
	return &report.Place{File: resources.File, Line: cmp.Or(line, resources.Line)}
}

// firstContainer is the first app container's name. The spec may be nil.
func firstContainer(spec *snapshot.PodSpec) string {
	if spec == nil || len(spec.LongRunning()) == 0 {
		return ""
	}
	return spec.LongRunning()[0].Name
}

func isAboutLimits(r *admission.Refusal) bool {
	return r.Field == admission.Limit || slices.ContainsFunc(r.Shortfalls, func(s admission.Shortfall) bool {
		_, ofLimits := s.Key.Charges()
		return ofLimits
	})
}
