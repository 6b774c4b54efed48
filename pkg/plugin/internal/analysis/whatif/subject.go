package whatif

import (
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Subject is a workload that the user asks a what-if about.
type Subject struct {
	Object   kube.ObjectRef
	Workload Workload
	// asked has the names of the pods that the user picked. It is nil if they picked the HPA.
	asked map[string]bool
}

// SubjectsOfHPAs has one for each HPA.
func SubjectsOfHPAs(cluster *measure.Cluster, hpas []check.HPA) (subjects []Subject) {
	for _, h := range hpas {
		object := h.Subject.TargetID()
		subjects = append(subjects, Subject{Object: object, Workload: WorkloadOfHPA(cluster, h.Subject)})
	}
	return subjects
}

// SubjectsOfPods has one for each workload or bare pod. With a container, it leaves out the pods that lack it.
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

// SubjectsWithoutPods has one for each workload of which there is only a template, as when all its pods are refused.
func SubjectsWithoutPods(cluster *measure.Cluster, workloads []check.Workload, container string) (subjects []Subject) {
	for _, w := range workloads {
		if len(w.Subject.Pods) > 0 {
			continue
		}
		var scene Workload
		if w.Subject.HPA != nil {
			scene = WorkloadOfHPA(cluster, w.Subject.HPA)
		} else {
			scene = WorkloadOf(cluster, w.Subject.Object, nil)
		}
		if t := scene.Template(); t != nil && (container == "" || t.Container(container) != nil) {
			object := w.Subject.ID()
			subjects = append(subjects, Subject{object, scene, map[string]bool{}})
		}
	}
	return subjects
}

// SurveyAfter is what the user's command would find just after the change.
func (s Subject) SurveyAfter(t *Simulation) (survey *check.Survey) {
	if s.asked == nil {
		survey = check.SurveyHPAs(t.After.Cluster, []*snapshot.HPA{t.After.Workload.HPA}, "", nil)
	} else {
		asked := snapshot.Found{Pods: s.askedAmong(t.After.Workload.Own)}
		survey = check.SurveyPods(t.After.Cluster, asked, t.Change.Container, nil)
	}
	if !slices.ContainsFunc(survey.Findings, func(f *check.Finding) bool { return f.AdmissionFailure != nil }) {
		survey.Findings = check.Merge(survey.DropIgnored(check.Core.AdmissionFailures(t.AdmissionFailure())), survey.Findings)
	}
	survey.Hypothetical = !reflect.DeepEqual(t.Before.Workload, t.After.Workload)
	return survey
}

// askedAmong returns the picked pods, or all if their number has changed.
func (s Subject) askedAmong(pods []*snapshot.Pod) []*snapshot.Pod {
	picked := slices.DeleteFunc(slices.Clone(pods), func(pod *snapshot.Pod) bool { return !s.asked[pod.Name] })
	if len(picked) == 0 || len(s.asked) > 1 && pods[len(pods)-1].Node == "" {
		return pods
	}
	return picked
}
