package check

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// IsIgnored reports whether the user has accepted the finding, everywhere or for its workload.
func (f *Finding) IsIgnored(facts *snapshot.Index) bool {
	objects := []kube.ObjectRef{f.Object, f.Workload()}
	if f.HPA != nil {
		objects = append(objects, f.HPA.TargetID())
	}
	if f.Pod != nil && f.Pod.Workload() != nil {
		objects = append(objects, f.Pod.Workload().In(f.Pod.Namespace))
	}
	return slices.ContainsFunc(objects, func(o kube.ObjectRef) bool { return facts.IsIgnored(string(f.Check.ID), o) })
}

// DropIgnored returns the findings that are not ignored, and keeps the rest with the survey.
func (s *Survey) DropIgnored(findings Findings) (heeded Findings) {
	for _, f := range findings {
		if f.IsIgnored(s.Cluster.Facts) {
			s.ignored = append(s.ignored, f)
		} else {
			heeded = append(heeded, f)
		}
	}
	return heeded
}

// Ignored are the findings that the answer would otherwise list.
func (s *Survey) Ignored() Findings {
	aboutPods := s.ignored.Where(func(f *Finding) bool { return f.Pod != nil })
	others := s.ignored.Where(func(f *Finding) bool { return f.Pod == nil })
	return Merge(oncePerWorkload(aboutPods, len(s.Pods) != 1), others)
}
