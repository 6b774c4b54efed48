package advise

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// maxFixesPerCheck is how many findings of one check get a fix in one workload. Each simulation goes over all of the
// workload's containers, so without this bound the time would grow with the square of their number.
const maxFixesPerCheck = 10

// LinkSymptoms sets the Cause of each finding that the fix for another finding would resolve. The findings must be
// sorted worst first.
func (a *Advisor) LinkSymptoms(findings check.Findings) {
	var order []kube.ObjectRef
	byWorkload := map[kube.ObjectRef]check.Findings{}
	for _, f := range findings {
		if ref, has := a.workloadRefOf(f); has {
			if byWorkload[ref] == nil {
				order = append(order, ref)
			}
			byWorkload[ref] = append(byWorkload[ref], f)
		}
	}
	for _, ref := range order {
		counts := map[*check.Check]int{}
		for _, f := range byWorkload[ref] {
			counts[f.Check]++
			if counts[f.Check] > maxFixesPerCheck {
				a.skipped[f] = true
			}
		}
		if related := byWorkload[ref]; len(related) > 1 && related.Worst().Alarming() {
			a.linkCauses(related)
		}
	}
}

// workloadRefOf returns the workload or bare pod that a finding is about, and false if there is none.
func (a *Advisor) workloadRefOf(f *check.Finding) (kube.ObjectRef, bool) {
	h, pod := hpaOf(f), podOf(f)
	if pod != nil {
		h = a.Cluster.HPAScaling(pod)
	}
	switch {
	case h != nil:
		return h.TargetID(), true
	case f.AdmissionFailure != nil:
		return f.AdmissionFailure.ID(), true
	case pod == nil:
		return kube.ObjectRef{}, false
	}
	return ptr.Deref(pod.Workload(), pod.Object().Ref).In(pod.Namespace), true
}

// linkCauses sets the causes among the findings of one workload. If the fixes for two findings resolve each other, the
// earlier finding is the cause. A symptom is never made the cause of another finding.
func (a *Advisor) linkCauses(findings check.Findings) {
	type pair struct{ cause, symptom int }
	var pairs []pair
	isPair := map[pair]bool{}
	for i, f := range findings {
		if a.skipped[f] {
			continue
		}
		simulation := a.simulateFix(f)
		for j, other := range findings {
			if i == j {
				continue
			}
			if isKnownCause(f, other) || simulation != nil && mayCause(f, other) && simulation.Resolves(other) {
				pairs = append(pairs, pair{i, j})
				isPair[pair{i, j}] = true
			}
		}
	}
	pairs = slices.DeleteFunc(pairs, func(p pair) bool {
		mutual := isPair[pair{p.symptom, p.cause}]
		return mutual && p.cause > p.symptom
	})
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

// isKnownCause reports whether one finding causes another in a way that no simulation can show. Throttling can get a
// container killed again and again, and an admission failure can leave a workload without pods.
func isKnownCause(cause, symptom *check.Finding) bool {
	throttling, throttled := cause.Figures.(check.Throttling)
	_, down := symptom.Figures.(check.KillLoop)
	killedByThrottling := throttled && down && throttling.Kill != nil && cause.Container == symptom.Container
	podsRefused := cause.AdmissionFailure != nil && symptom.OnlyLacksPods
	return killedByThrottling || podsRefused || explainsInPast(cause, symptom)
}

// mayCause reports whether a finding can be the cause of another finding that its fix resolves. The fix for a starved
// pod is a higher request, which also resolves many findings that the starvation did not cause. So the only symptom
// that starvation can have is a missing request. A simulation is of the present, so it links no finding of the past.
func mayCause(cause, symptom *check.Finding) bool {
	_, unrequested := symptom.Figures.(check.Unrequested)
	return !cause.Past && !symptom.Past && (cause.Check != check.Starved || unrequested)
}

// simulateFix simulates the first candidate fix for a finding, whether or not the cluster would admit it. For a
// start-up spike or a pending resize, it simulates the end of the start-up or the resize. It returns nil if there is
// nothing to simulate.
func (a *Advisor) simulateFix(f *check.Finding) *whatif.Simulation {
	workload, has := a.workloadOf(f)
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
		candidates := a.candidatesFor(f, workload)
		if len(candidates) == 0 {
			return nil
		}
		change = candidates[0].Change
	}
	// The error is dropped, because a fix that cannot be applied resolves nothing.
	simulation, _ := whatif.Simulate(a.Cluster, workload, change)
	return simulation
}
