package check

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Named returns the check with that id, or nil.
func Named(id string) *Check {
	for _, family := range Families {
		if i := slices.IndexFunc(family.Checks, func(c *Check) bool { return string(c.ID) == id }); i >= 0 {
			return family.Checks[i]
		}
	}
	return nil
}

// IDs are those of all checks.
func IDs() (ids []string) {
	for _, family := range Families {
		for _, c := range family.Checks {
			ids = append(ids, string(c.ID))
		}
	}
	return ids
}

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

// Heeded returns the findings that are not ignored, and keeps the rest with the survey.
func (s *Survey) Heeded(findings Findings) (heeded Findings) {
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

func (fs *Findings) sift(s *Survey) { *fs = s.Heeded(*fs) }

// sifted takes the ignored findings from each subject.
func sifted[S any, P interface {
	*S
	sift(*Survey)
}](s *Survey, subjects []S) []S {
	for i := range subjects {
		P(&subjects[i]).sift(s)
	}
	return subjects
}
