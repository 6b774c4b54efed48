package narrate

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// objectLocation returns the file and line where the finding's object is defined, or else where the finding's pod is.
// It returns nil if neither is known.
func objectLocation(f *check.Finding, facts *snapshot.Index) *report.Place {
	container := f.Container
	if f.AdmissionFailure != nil {
		container = f.AdmissionFailure.Refusal.Container
	}
	objects := []kube.ObjectRef{f.Object}
	if f.Pod != nil {
		objects = append(objects, f.Pod.ID())
	}
	for _, o := range objects {
		if place, known := facts.PlaceOf(o, container); known {
			return &report.Place{File: place.File, Line: place.Line}
		}
	}
	return nil
}

// settingLocation returns the file and line of the CPU request or limit that a finding is about. If that setting is
// absent, it returns the line of the container's resources. It returns nil if the finding is not about a container's
// CPU, or if the input is not a file.
func settingLocation(f *check.Finding, facts *snapshot.Index) *report.Place {
	container := f.Container
	aboutLimit := f.Check.HidesDemand
	if f.AdmissionFailure != nil {
		refusal := f.AdmissionFailure.Refusal
		if refusal.Resource == snapshot.Memory {
			return nil
		}
		container = cmp.Or(refusal.Container, firstContainer(f.AdmissionFailure.Plan.Next))
		aboutLimit = isAboutLimits(refusal)
	}
	if typo, ok := f.Figures.(check.WholeCores); ok {
		aboutLimit = typo.Request == nil
	}
	resources, known := facts.ResourcesOf(f.Workload(), container)
	if !known {
		return nil
	}
	line := resources.RequestLine
	if aboutLimit {
		line = resources.LimitLine
	}
	return &report.Place{File: resources.File, Line: cmp.Or(line, resources.Line)}
}

// firstContainer returns the name of the first app container, or "" if spec is nil or has no containers.
func firstContainer(spec *snapshot.PodSpec) string {
	if spec == nil || len(spec.LongRunning()) == 0 {
		return ""
	}
	return spec.LongRunning()[0].Name
}

// isAboutLimits reports whether a pod is refused because of its limits rather than its requests.
func isAboutLimits(r *admission.Refusal) bool {
	return r.Field == admission.Limit || slices.ContainsFunc(r.Shortfalls, func(s admission.Shortfall) bool {
		_, ofLimits := s.Key.Charges()
		return ofLimits
	})
}
