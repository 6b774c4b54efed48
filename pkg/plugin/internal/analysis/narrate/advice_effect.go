package narrate

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// describeEffect describes what applying a fix would do: whether pods restart, how the HPA reacts, and how the total
// requests change. It leaves out what would happen without the fix too.
func describeEffect(a advise.Advice) string {
	sim := a.Simulation
	switch {
	case a.Place == advise.Nowhere:
		return ""
	case a.Wanted != nil:
		return "No pod restarts. Then run this again, for the command that changes the workload."
	case a.Proof != nil && a.Proof.ChangesLittle():
		return words.Sentences(RestartEffect(a), a.Text().Caveat, a.Proof.Effect())
	case a.Proof != nil:
		return words.Sentences(RestartEffect(a), a.Proof.Effect())
	case a.Kind == advise.SetScaleUpWindow, a.Kind == advise.SetScaleDownWindow:
		// The simulated load is constant, so the simulation cannot show what a stabilization window does.
		return words.Sentences(RestartEffect(a), a.Text().Caveat)
	}
	var usage, requests string
	if percent := cpu.Percent(sim.After.MeanUsage(a.Change.Container), newLimit(a)); percent != nil && !a.ForPast {
		usage = "Today's usage is " + words.Percent(*percent) + " of the new limit."
	}
	withoutFix := sim.Unchanged().Last().View().TotalRequested
	withFix := sim.Last().View().TotalRequested
	now := sim.Before.View().TotalRequested
	switch {
	case withFix == nil || ptr.Deref(withoutFix, 0) == *withFix:
	case ptr.Equal(now, withoutFix):
		requests = fmt.Sprintf("Total requests go from %s to %s.", phrase.CPUOrNone(now), cpu.Format(*withFix))
	default:
		requests = fmt.Sprintf("Total requests end at %s, not %s.", cpu.Format(*withFix), phrase.CPUOrNone(withoutFix))
	}
	var unchecked string
	if a.Place != advise.InInput && a.Place != advise.InStaticPod {
		unchecked = UncheckedAdmission(sim.Before.Workload, a.Change, a.Change.Max != nil)
	}
	return words.Sentences(RestartEffect(a), usage, hpaEffect(sim), requests,
		describeNewAlarms(sim.CausedAlarms()), a.Text().Caveat, unchecked)
}

// newLimit returns the CPU limit that the container gets after the fix. Under a VPA, that can differ from the limit in
// the template. It returns nil if the fix sets no limit.
func newLimit(a advise.Advice) *int64 {
	c := a.Simulation.Before.Workload.Next(a.Change).Container(a.Change.Container)
	if c != nil && a.Change.Limit != nil {
		return c.Limit
	}
	return a.Change.Limit
}

// RestartEffect describes what a fix does to the running pods, above all whether they restart. It returns "" for a
// change to a bare pod or to another workload's pods.
func RestartEffect(a advise.Advice) string {
	workload := a.Simulation.Before.Workload
	switch {
	case a.Place == advise.InOtherPods, a.Place == advise.InBarePod:
		return ""
	case a.Kind == advise.ChangePolicy:
		return policyChangeEffect(a.Simulation)
	case a.Source != nil && a.Source.Owner.ReplacesPods:
		return "That makes a new Revision, with new pods."
	case a.Change.EditsHPA():
		return "No pod restarts."
	case a.Kind == advise.Resize:
		if c := workload.Next(a.Change).Container(a.Change.Container); c != nil && c.ResizeRestarts {
			return "The container restarts, by its resizePolicy."
		}
		return "Nothing restarts."
	default:
		return cmp.Or(advise.WhyNoRollout(workload), "The pods restart.")
	}
}

// policyChangeEffect describes whether the pods can be created after a quota or a LimitRange has been changed.
func policyChangeEffect(sim *whatif.Simulation) string {
	if after := sim.After.Workload.AdmissionFailure; after != nil {
		return "New pods are still refused, by " + phrase.Refuser(after.Refusal) + "."
	}
	if before := sim.Before.Workload.AdmissionFailure; before != nil && before.Hypothetical {
		return "All of its pods could be created."
	}
	return "The pods are created at their controller's next try, which can take some minutes."
}

// hpaEffect describes how the HPA would react to a fix. It returns "" if there is no HPA, or if the fix changes neither
// the HPA's reading nor its final replica count.
func hpaEffect(sim *whatif.Simulation) string {
	if sim.After.HPA == nil {
		return ""
	}
	const would = "At the same total load, the HPA would "
	baseline := sim.Unchanged()
	reading := readingClause(sim.After.HPA)
	end := sim.Last().Workload.Replicas()
	baselineEnd := baseline.Last().Workload.Replicas()
	switch {
	case end == baselineEnd && reading == readingClause(baseline.After.HPA):
		return ""
	case len(baseline.Moves) == 0 || sim.Converged == nil:
		return would + hpaReaction(sim) + "."
	case end == baselineEnd:
		return would + reading + "still end at " + describeReplicas(sim.After.HPA, end) + "."
	}
	return fmt.Sprintf("%s%send at %s, not %d.", would, reading, words.Count(end, "replica"), baselineEnd)
}

// UncheckedAdmission returns a "Not checked" sentence that lists what could still refuse the pods after a change, but
// could not be tested: LimitRanges, quotas and the node size. addsPods is true if the change can add replicas. It
// returns "" if everything was tested, or if the change neither edits nor adds pods.
func UncheckedAdmission(workload whatif.Workload, c setting.Change, addsPods bool) string {
	rules := workload.Policy.Rules
	next := workload.Next(c)
	if next == nil || !addsPods && !c.EditsPods() {
		return ""
	}
	var names []string
	if !rules.LimitRangesRead {
		names = append(names, "LimitRanges")
	}
	if !rules.QuotasRead {
		names = append(names, "quotas")
	}
	if keys := rules.OtherKeys(next); len(keys) > 0 && c.InPlace == "" {
		names = append(names, "the quota on "+words.List(keys))
	}
	current := workload.Spec()
	raisesRequest := current != nil && ptr.Deref(cpu.Request(next), 0) > ptr.Deref(cpu.Request(current), 0)
	if raisesRequest && workload.Node.Allocatable == nil {
		names = append(names, "whether it fits a node")
	}
	return Coverage{unchecked: names}.notChecked()
}
