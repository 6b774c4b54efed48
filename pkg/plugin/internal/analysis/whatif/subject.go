package whatif

import (
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Subject is a workload that the user asks about with --what-if.
type Subject struct {
	Object   kube.ObjectRef
	Workload Workload
	// asked has the names of the pods that the user selected. It is nil if the user selected the HPA.
	asked map[string]bool
}

// SubjectsOfHPAs returns a subject for the workload of each HPA.
func SubjectsOfHPAs(cluster *measure.Cluster, hpas []check.HPA) (subjects []Subject) {
	for _, h := range hpas {
		object := h.Subject.TargetID()
		subjects = append(subjects, Subject{Object: object, Workload: WorkloadOfHPA(cluster, h.Subject)})
	}
	return subjects
}

// SubjectsOfPods returns a subject for each workload or bare pod among the pods. If a container is named, it leaves out
// the pods that lack that container.
func SubjectsOfPods(cluster *measure.Cluster, pods []*snapshot.Pod, container string) (subjects []Subject) {
	asked := map[kube.ObjectRef]map[string]bool{}
	for _, pod := range pods {
		if container != "" && pod.Container(container) == nil {
			continue
		}
		bare := pod.ID()
		object := ptr.Deref(measure.WorkloadOf(pod), bare)
		if asked[object] == nil {
			asked[object] = map[string]bool{}
			subjects = append(subjects, Subject{object, WorkloadOfPod(cluster, pod), asked[object]})
		}
		asked[object][pod.Name] = true
	}
	return subjects
}

// SubjectsWithoutPods returns a subject for each workload that has a template but no pods, as when all of its pods are
// refused.
func SubjectsWithoutPods(cluster *measure.Cluster, workloads []check.Workload, container string) (subjects []Subject) {
	for _, w := range workloads {
		if len(w.Subject.Pods) > 0 {
			continue
		}
		var workload Workload
		if w.Subject.HPA != nil {
			workload = WorkloadOfHPA(cluster, w.Subject.HPA)
		} else {
			workload = WorkloadOf(cluster, w.Subject.Object, nil)
		}
		if t := workload.Template(); t != nil && (container == "" || t.Container(container) != nil) {
			object := w.Subject.ID()
			subjects = append(subjects, Subject{object, workload, map[string]bool{}})
		}
	}
	return subjects
}

// SurveyAfter returns what the user's command would find just after the change.
func (s Subject) SurveyAfter(simulation *Simulation) (survey *check.Survey) {
	if s.asked == nil {
		survey = check.SurveyHPAs(simulation.After.Cluster, []*snapshot.HPA{simulation.After.Workload.HPA}, "", nil)
	} else {
		asked := snapshot.Found{Pods: s.askedAmong(simulation.After.Workload.Own)}
		survey = check.SurveyPods(simulation.After.Cluster, asked, simulation.Change.Container, nil)
	}
	if !slices.ContainsFunc(survey.Findings, func(f *check.Finding) bool { return f.AdmissionFailure != nil }) {
		failures := survey.DropIgnored(check.Core.AdmissionFailures(simulation.AdmissionFailure()))
		survey.Findings = check.Merge(failures, survey.Findings)
	}
	survey.Hypothetical = !reflect.DeepEqual(simulation.Before.Workload, simulation.After.Workload)
	return survey
}

// askedAmong returns the pods that the user selected. It returns all pods if none of the selected ones is left, or if
// the user selected several and the change has added pods, which have no node.
func (s Subject) askedAmong(pods []*snapshot.Pod) []*snapshot.Pod {
	picked := slicex.Filter(pods, func(pod *snapshot.Pod) bool { return s.asked[pod.Name] })
	if len(picked) == 0 || len(s.asked) > 1 && pods[len(pods)-1].Node == "" {
		return pods
	}
	return picked
}
