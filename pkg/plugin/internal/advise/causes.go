package advise

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// TieSymptoms gives each finding that another's fix would end that other as its cause. The findings are worst first.
func (a *Advisor) TieSymptoms(findings check.Findings) {
	var order []snapshot.Object
	together := map[snapshot.Object]check.Findings{}
	for _, f := range findings {
		if subject, has := a.subjectOf(f); has {
			if together[subject] == nil {
				order = append(order, subject)
			}
			together[subject] = append(together[subject], f)
		}
	}
	for _, subject := range order {
		if related := together[subject]; len(related) > 1 && related.Worst().Alarming() {
			a.tie(related)
		}
	}
}

// subjectOf names the workload whose scene holds the finding.
func (a *Advisor) subjectOf(f *check.Finding) (snapshot.Object, bool) {
	h := hpaOf(f)
	if f.Pod != nil {
		h = a.cluster.Scaling(f.Pod.Pod)
	}
	switch {
	case h != nil:
		return snapshot.Object{Namespace: h.Namespace, Ref: h.Target}, true
	case f.Supply != nil:
		return f.Supply.Object, true
	case f.Pod == nil:
		return snapshot.Object{}, false
	}
	return snapshot.Object{Namespace: f.Pod.Namespace, Ref: ptr.Deref(f.Pod.Workload(), f.Pod.Object().Ref)}, true
}

// tie takes the first of two findings that end each other as the cause, and a cause is never a symptom itself.
func (a *Advisor) tie(findings check.Findings) {
	ends := make([][]bool, len(findings))
	for i, f := range findings {
		ends[i] = make([]bool, len(findings))
		cure := a.cure(f)
		for j, other := range findings {
			// No replay can show what pods that were never made would do.
			ends[i][j] = i != j && (f.Supply != nil && other.ForWantOfPods || cure != nil && cure.Ends(other))
		}
	}
	leadsTo := func(i, j int) bool { return ends[i][j] && (!ends[j][i] || i < j) }
	for i, cause := range findings {
		isSymptom := false
		for j := range findings {
			isSymptom = isSymptom || leadsTo(j, i)
		}
		for j, symptom := range findings {
			if !isSymptom && leadsTo(i, j) && symptom.Cause == nil {
				symptom.Cause = cause
			}
		}
	}
}

// cure replays the first idea, whether or not a wall allows it, or for a start-up or a resize its end. It is nil if
// there is nothing to replay.
func (a *Advisor) cure(f *check.Finding) *whatif.Trial {
	scene, has := a.sceneOf(f)
	if !has {
		return nil
	}
	var change whatif.Change
	switch f.Figures.(type) {
	case check.Spike:
		change.StartedUp = true
	case check.PendingResize:
		change.Resized = true
	default:
		ideas := a.ideasFor(f, scene)
		if len(ideas) == 0 {
			return nil
		}
		change = ideas[0].Change
	}
	trial, _ := whatif.Try(a.cluster, scene, change) // a fix that cannot be made ends nothing
	return trial
}
