package fleet

import (
	"cmp"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/backtest"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source"
)

// workload is one row of the answer.
type workload struct {
	snapshot.Object
	pods []*snapshot.Pod
	// hpa is the HPA that scales the workload, or nil.
	hpa *snapshot.HPA
	// outcome is nil until the workload has been screened out or judged.
	outcome *outcome
}

// outcome is what became of one workload.
type outcome struct {
	backtest.Tuned
	// gaps say what is missing from its history.
	gaps []report.Gap
	// history is nil unless it is to be saved.
	history *source.WorkloadHistory
}

// workloadsOf returns the whole workloads of the objects that were found, those that request the most CPU first. It
// leaves out a Job or a bare pod that has finished, unless the user named it.
func workloadsOf(facts *snapshot.Index, found snapshot.Found) (all []*workload) {
	hpas := map[kube.ObjectRef]*snapshot.HPA{}
	for _, hpa := range slices.Backward(facts.HPAs) {
		hpas[hpa.TargetID()] = hpa
	}
	requested := map[kube.ObjectRef]int64{}
	for _, object := range selectedObjects(found) {
		if _, repeated := requested[object.ID()]; repeated {
			continue
		}
		subject := snapshot.Subject{Object: object}
		w := &workload{Object: object, hpa: hpas[object.ID()]}
		w.pods = subject.FilterPods(facts.PodsIn(object.Namespace))
		requested[object.ID()] = cpu.Total(w.unfinishedPods(), cpu.SchedulerRequest)
		all = append(all, w)
	}
	slices.SortStableFunc(all, func(x, y *workload) int { return cmp.Compare(requested[y.ID()], requested[x.ID()]) })
	return all
}

func selectedObjects(found snapshot.Found) []snapshot.Object {
	objects := slicex.Map(found.HPAs, (*snapshot.HPA).TargetObject)
	for _, g := range found.Groups {
		runsOnce := g.Kind == "Job" || g.Kind == snapshot.PodKind.Kind
		runs := func(pod *snapshot.Pod) bool { return !pod.Finished() }
		switch {
		case runsOnce && !g.Named && !slices.ContainsFunc(g.Pods, runs):
		case g.Kind == snapshot.PodKind.Kind && len(g.Pods) > 0:
			objects = append(objects, snapshot.Object{Namespace: g.Namespace, Ref: g.Pods[0].TopOwner()})
		default:
			objects = append(objects, g.Object)
		}
	}
	return objects
}

func objectsOf(workloads []*workload) []snapshot.Object {
	return slicex.Map(workloads, func(w *workload) snapshot.Object { return w.Object })
}

func (w *workload) unfinishedPods() []*snapshot.Pod {
	return slicex.Filter(w.pods, func(pod *snapshot.Pod) bool { return !pod.Finished() })
}

// containers returns the number of containers that the workload has now.
func (w *workload) containers() (count int) {
	for _, pod := range w.unfinishedPods() {
		count += len(pod.LongRunning())
	}
	return count
}

// emptyView returns the workload's entry in the report, without any figures.
func (w *workload) emptyView() report.Backtest {
	v := report.Backtest{Namespace: w.Namespace, Name: w.Name, Workload: w.ID(), Summary: []string{}}
	if w.hpa != nil {
		v.Name, v.MaxReplicas = w.hpa.Name, w.hpa.Max
	}
	return v
}

// notJudged returns the outcome of a workload that gets no advice, for the given reason.
func (w *workload) notJudged(reason string) *outcome {
	v := w.emptyView()
	v.Verdict, v.Reason = report.Untunable, reason
	v.Answer = []string{"No settings are recommended for " + w.ID().Title() + ": " + reason + "."}
	return &outcome{Tuned: backtest.Tuned{View: v}}
}
