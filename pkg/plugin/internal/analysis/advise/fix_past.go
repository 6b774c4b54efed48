package advise

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// adviseOnPastLimit proposes the lasting fixes for a limit that was too low in the past. It proposes nothing unless the
// pods are known to have that same limit today. throttling is the worst of that time, or nil.
func (a *Advisor) adviseOnPastLimit(
	t *timeline.Timeline, past timeline.PastLimit, throttling *report.Throttling, workload whatif.Workload,
) []candidate {
	if t.NewestPod == nil || past.Assumed {
		return nil
	}
	pod := a.Cluster.Pods([]*snapshot.Pod{t.NewestPod}, "", nil)[0]
	for _, part := range pod.Capped() {
		if part.Container == past.Container && ptr.Deref(part.Limit, 0) == past.Limit && past.Limit > 0 {
			part.Throttling = throttling
			isLasting := func(c candidate) bool { return c.Kind != Resize }
			return forPast(slicex.Filter(a.adviseOnLimit(pod, part, workload), isLasting))
		}
	}
	return nil
}

// adviseOnPastMax proposes a maxReplicas that would have been enough. It proposes nothing if the HPA's reading is not
// that of its own pods' CPU, or if the pods that it asked for did not all run.
func adviseOnPastMax(h *measure.HPA, past check.PastAtMax) []candidate {
	if past.OtherMetric != "" || past.Running < past.Max || past.Wanted <= h.Max {
		return nil
	}
	distorts := func(f *check.Finding) bool { return f.Check.DistortsScaling }
	if slices.ContainsFunc(check.Core.HPA(h), distorts) {
		return nil
	}
	return forPast(raiseMaxTo(h, past.Wanted))
}

func forPast(candidates []candidate) []candidate {
	for i := range candidates {
		candidates[i].ForPast = true
	}
	return candidates
}

// explainsInPast reports whether two findings are the throttling of a container and its usage near the limit, at the
// same time of the past, with cause as the one that gets the advice. That is the finding which still holds, or else the
// throttling.
func explainsInPast(cause, symptom *check.Finding) bool {
	isPair := cause.Check == check.Throttled && symptom.Check == check.NearLimit ||
		cause.Check == check.NearLimit && symptom.Check == check.Throttled && !cause.Past
	sameContainer := cause.Container == symptom.Container
	if !isPair || !symptom.Past || cause.When == nil || !sameContainer || !cause.Severity.Alarming() {
		return false
	}
	longest := symptom.When.Longest()
	return slices.ContainsFunc(cause.When.Intervals, func(i report.HeldInterval) bool {
		return i.From.Before(longest.To) && longest.From.Before(i.To)
	})
}
