package check

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Result is a subject with its findings.
type Result[S Subject] struct {
	Subject S
	Findings
}

type (
	// Pod is a pod with its findings.
	Pod = Result[*measure.Pod]
	// HPA is an HPA with its findings.
	HPA = Result[*measure.HPA]
	// Node is a node with its findings.
	Node = Result[*measure.Node]
	// Timeline is a timeline with its findings.
	Timeline = Result[*timeline.Timeline]
	// Workload has the findings that the answer lists about a workload's pods and its HPA.
	Workload = Result[*measure.Workload]
)

// Each calls run on each subject, and returns the results. The findings that the user ignores are left out of the
// results and stored in the survey.
func Each[S Subject](s *Survey, subjects []S, run func(S) Findings) []Result[S] {
	results := make([]Result[S], len(subjects))
	for i, subject := range subjects {
		results[i] = Result[S]{subject, s.DropIgnored(run(subject))}
	}
	return results
}

// All returns the findings of all results, worst first.
func All[S Subject](results []Result[S]) Findings { return Merge(inOrder(results)) }

func inOrder[S Subject](results []Result[S]) (all Findings) {
	for _, result := range results {
		all = append(all, result.Findings...)
	}
	return all
}

// Standalone is a subject that is neither a pod nor a container, such as a process or a cgroup. The checks of limits
// and throttling judge it by its figures.
type Standalone struct {
	Object kube.ObjectRef
	// Name is how a sentence about the subject refers to it.
	Name string
	report.Figures
}

// ID implements Subject.
func (s Standalone) ID() kube.ObjectRef { return s.Object }
