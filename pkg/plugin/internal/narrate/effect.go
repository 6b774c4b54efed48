package narrate

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// effect is the difference that a change makes. It leaves out what would happen anyway.
func effect(a advise.Advice) string {
	t := a.Trial
	if a.Kind == advise.OutwaitSpike { // the model would take the spike for load that lasts
		return words.Sentences(restarts(a), caveat(a.Fix))
	}
	var use, requests string
	if share := cpu.Percent(t.Then.MeanUse(a.Change.Container), a.Change.Limit); share != nil {
		use = "Today's use is " + words.Percent(*share) + " of the new limit."
	}
	anyway, last := t.Unchanged().Last().View().TotalRequested, t.Last().View().TotalRequested
	switch now := t.Now.View().TotalRequested; {
	case last == nil || ptr.Deref(anyway, 0) == *last:
	case ptr.Equal(now, anyway):
		requests = fmt.Sprintf("Total requests go from %s to %s.", phrase.CPUOrNone(now), cpu.Format(*last))
	default:
		requests = fmt.Sprintf("Total requests end at %s, not %s.", cpu.Format(*last), phrase.CPUOrNone(anyway))
	}
	return words.Sentences(restarts(a), use, hpaEffect(t), requests, alarmsBrought(t.OwnAlarms()), caveat(a.Fix))
}

func restarts(a advise.Advice) string {
	switch w := a.Trial.Now.Scene.Workload; {
	case a.Place == advise.InOtherPods, a.Place == advise.InBarePod:
		return ""
	case a.Change.EditsHPA():
		return "No pod restarts."
	case w != nil && (w.Kind == "Job" || w.Kind == "CronJob"):
		return "Only a new Job gets it."
	}
	return "The pods restart."
}

// hpaEffect is empty where the HPA reads the same, and ends at the same count, as it would anyway.
func hpaEffect(t *whatif.Trial) string {
	if t.Then.HPA == nil {
		return ""
	}
	const would = "At the same total load, the HPA would "
	anyway, reading := t.Unchanged(), readingClause(t.Then.HPA)
	end, endAnyway := t.Last().Scene.Replicas(), anyway.Last().Scene.Replicas()
	switch {
	case end == endAnyway && reading == readingClause(anyway.Then.HPA):
		return ""
	case len(anyway.Moves) == 0 || t.Settled == nil:
		return would + hpaCourse(t) + "."
	case end == endAnyway:
		return would + reading + "still end at " + countInRange(t.Then.HPA, end) + "."
	}
	return fmt.Sprintf("%s%send at %s, not %d.", would, reading, words.Count(end, "replica"), endAnyway)
}

// caveat is what a fix's trial cannot show.
func caveat(fix advise.Fix) string {
	const lookAgain = "Throttling hides true demand, so look again afterwards."
	switch {
	case fix.Kind == advise.RaiseLimit && fix.Change.Request != nil:
		return lookAgain + " A Guaranteed pod becomes Burstable."
	case fix.Kind == advise.RaiseLimit:
		return lookAgain
	case fix.Kind == advise.MatchThreads:
		return "Its bursts are spread over the period. If you raise the limit, set it to match."
	case fix.Kind == advise.OutwaitSpike:
		return "A shorter spike no longer adds replicas, and real load waits as long for them."
	}
	return ""
}
