package advise

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// mostTried is how many findings of one check get a fix in one workload. Each trial takes a pass over all of its
// containers, so a fix for each would grow with the square of their number.
const mostTried = 10

// TieSymptoms gives each finding that another's fix would end that other as its cause. The findings are worst first.
func (a *Advisor) TieSymptoms(findings check.Findings) {
	var order []kube.ObjectRef
	together := map[kube.ObjectRef]check.Findings{}
	for _, f := range findings {
		if subject, has := a.subjectOf(f); has {
			if together[subject] == nil {
				order = append(order, subject)
			}
			together[subject] = append(together[subject], f)
		}
	}
	for _, subject := range order {
		counts := map[*check.Check]int{}
		for _, f := range together[subject] {
			if counts[f.Check]++; counts[f.Check] > mostTried {
				a.untried[f] = true
			}
		}
		if related := together[subject]; len(related) > 1 && related.Worst().Alarming() {
			a.tie(related)
		}
	}
}

// subjectOf names the workload whose scene holds the finding.
func (a *Advisor) subjectOf(f *check.Finding) (kube.ObjectRef, bool) {
	h := hpaOf(f)
	if f.Pod != nil {
		h = a.Cluster.HPAScaling(f.Pod.Pod)
	}
	switch {
	case h != nil:
		return h.TargetID(), true
	case f.AdmissionFailure != nil:
		return f.AdmissionFailure.ID(), true
	case f.Pod == nil:
		return kube.ObjectRef{}, false
	}
	return ptr.Deref(f.Pod.Workload(), f.Pod.Object().Ref).In(f.Pod.Namespace), true
}

// tie takes the first of two findings that end each other as the cause, and a cause is never a symptom itself.
func (a *Advisor) tie(findings check.Findings) {
	type pair struct{ cause, symptom int }
	var pairs []pair
	ends := map[pair]bool{}
	for i, f := range findings {
		if a.untried[f] {
			continue
		}
		cure := a.cure(f)
		for j, other := range findings {
			if i != j && (causesUnseen(f, other) || cure != nil && mayCause(f, other) && cure.Ends(other)) {
				pairs, ends[pair{i, j}] = append(pairs, pair{i, j}), true
			}
		}
	}
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return ends[pair{p.symptom, p.cause}] && p.cause > p.symptom })
	isSymptom := map[int]bool{}
	for _, p := range pairs {
		isSymptom[p.symptom] = true
	}
	for _, p := range pairs {
		if symptom := findings[p.symptom]; !isSymptom[p.cause] && symptom.Cause == nil {
			symptom.Cause = findings[p.cause]
		}
	}
}

// causesUnseen is for what no replay can show: pods that were never created, and containers that are down.
func causesUnseen(cause, symptom *check.Finding) bool {
	throttling, throttled := cause.Figures.(check.Throttling)
	_, down := symptom.Figures.(check.KillLoop)
	killsAlike := throttled && down && throttling.Kill != nil && cause.Container == symptom.Container
	return killsAlike || cause.AdmissionFailure != nil && symptom.OnlyLacksPods
}

// mayCause is false for most of what the higher request of a starved pod ends: the wait did not bring that about.
func mayCause(cause, symptom *check.Finding) bool {
	_, unrequested := symptom.Figures.(check.Unrequested)
	return cause.Check != check.Starved || unrequested
}

// cure replays the first idea, whether or not a wall allows it, or for a start-up or a resize its end. It is nil if
// there is nothing to replay.
func (a *Advisor) cure(f *check.Finding) *whatif.Simulation {
	scene, has := a.workloadOf(f)
	if !has {
		return nil
	}
	var change setting.Change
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
	trial, _ := whatif.Simulate(a.Cluster, scene, change) // a fix that cannot be made ends nothing
	return trial
}
