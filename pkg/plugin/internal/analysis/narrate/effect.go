package narrate

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// effect is the difference that a change makes. It leaves out what would happen anyway.
func effect(a advise.Advice) string {
	t := a.Simulation
	switch {
	case a.Place == advise.Nowhere:
		return ""
	case a.Wanted != nil:
		return "No pod restarts. Ask again for the command that uses the room."
	case a.Proof != nil && a.Proof.ChangesLittle():
		return words.Sentences(Restarts(a), a.Text().Caveat, a.Proof.Effect())
	case a.Proof != nil:
		return words.Sentences(Restarts(a), a.Proof.Effect())
	case a.Kind == advise.SetScaleUpWindow, a.Kind == advise.SetScaleDownWindow: // the model's load never changes
		return words.Sentences(Restarts(a), a.Text().Caveat)
	}
	var use, requests string
	if share := cpu.Percent(t.After.MeanUsage(a.Change.Container), newLimit(a)); share != nil {
		use = "Today's use is " + words.Percent(*share) + " of the new limit."
	}
	anyway, last := t.Unchanged().Last().View().TotalRequested, t.Last().View().TotalRequested
	switch now := t.Before.View().TotalRequested; {
	case last == nil || ptr.Deref(anyway, 0) == *last:
	case ptr.Equal(now, anyway):
		requests = fmt.Sprintf("Total requests go from %s to %s.", phrase.CPUOrNone(now), cpu.Format(*last))
	default:
		requests = fmt.Sprintf("Total requests end at %s, not %s.", cpu.Format(*last), phrase.CPUOrNone(anyway))
	}
	var untried string
	if a.Place != advise.InInput && a.Place != advise.InStaticPod {
		untried = Unchecked(t.Before.Workload, a.Change, a.Change.Max != nil)
	}
	return words.Sentences(Restarts(a), use, hpaEffect(t), requests, alarmsBrought(t.OwnAlarms()), a.Text().Caveat, untried)
}

// newLimit is the one that a pod gets, which under a VPA is not the one written. It is nil if none is set.
func newLimit(a advise.Advice) *int64 {
	if c := a.Simulation.Before.Workload.Next(a.Change).Container(a.Change.Container); c != nil && a.Change.Limit != nil {
		return c.Limit
	}
	return a.Change.Limit
}

func Restarts(a advise.Advice) string {
	switch scene := a.Simulation.Before.Workload; {
	case a.Place == advise.InOtherPods, a.Place == advise.InBarePod:
		return ""
	case a.Kind == advise.ChangePolicy:
		return wallEffect(a.Simulation)
	case a.Source != nil && a.Source.Owner.ReplacesPods:
		return "That makes a new Revision, with new pods."
	case a.Change.EditsHPA():
		return "No pod restarts."
	case a.Kind == advise.Resize:
		if c := scene.Next(a.Change).Container(a.Change.Container); c != nil && c.ResizeRestarts {
			return "The container restarts, by its resizePolicy."
		}
		return "Nothing restarts."
	default:
		return cmp.Or(advise.WhyNoRollout(scene), "The pods restart.")
	}
}

func wallEffect(t *whatif.Simulation) string {
	if still := t.After.Workload.AdmissionFailure; still != nil {
		return "New pods are still refused, by " + phrase.Refuser(still.Refusal) + "."
	} else if before := t.Before.Workload.AdmissionFailure; before != nil && before.Hypothetical {
		return "All of its pods could be made."
	}
	return "The pods are made at their controller's next try, which can take some minutes."
}

// hpaEffect is empty where the HPA reads the same, and ends at the same count, as it would anyway.
func hpaEffect(t *whatif.Simulation) string {
	if t.After.HPA == nil {
		return ""
	}
	const would = "At the same total load, the HPA would "
	anyway, reading := t.Unchanged(), readingClause(t.After.HPA)
	end, endAnyway := t.Last().Workload.Replicas(), anyway.Last().Workload.Replicas()
	switch {
	case end == endAnyway && reading == readingClause(anyway.After.HPA):
		return ""
	case len(anyway.Moves) == 0 || t.Converged == nil:
		return would + hpaCourse(t) + "."
	case end == endAnyway:
		return would + reading + "still end at " + countInRange(t.After.HPA, end) + "."
	}
	return fmt.Sprintf("%s%send at %s, not %d.", would, reading, words.Count(end, "replica"), endAnyway)
}
