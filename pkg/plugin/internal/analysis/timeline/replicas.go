package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// findRollouts lists the rollouts that began in the range. It looks for the first pod of a ReplicaSet that had no
// running pods and follows another ReplicaSet, so it also finds a rollback, which creates no new ReplicaSet.
func (t *Timeline) findRollouts(revisions []snapshot.Revision) {
	if t.Kind != "Deployment" && t.Kind != "Rollout" {
		return
	}
	byStart := slices.SortedStableFunc(slices.Values(t.pods), func(x, y podSeries) int {
		return cmp.Compare(x.runs[0].from, y.runs[0].from)
	})
	lastSeen := map[string]float64{}
	var previous string
	for _, pod := range byStart {
		prefix, start := replicaSetPrefix(pod.name), pod.runs[0].from
		until, seen := lastSeen[prefix]
		isNew := !seen || start > until+t.recording.Longest
		if isNew && previous != "" && previous != prefix && len(pod.starts) > 0 {
			t.View.Rollouts = append(t.View.Rollouts, t.rolloutOf(prefix, unixTime(start), revisions))
		}
		lastSeen[prefix] = max(until, pod.usage[len(pod.usage)-1].To)
		previous = prefix
	}
}

// replicaSetPrefix returns a pod's name without its random suffix. That is the name of its ReplicaSet, or the
// beginning of a name that was too long.
func replicaSetPrefix(pod string) string {
	const suffixLength = 5
	return pod[:max(0, strings.LastIndex(pod, "-"), len(pod)-suffixLength-1)]
}

// rolloutOf returns the rollout whose first pod started at that time. If its ReplicaSet was created shortly before, the
// rollout gets that time and the revision's number.
func (t *Timeline) rolloutOf(prefix string, firstPod time.Time, revisions []snapshot.Revision) report.Rollout {
	for _, r := range revisions {
		isNear := firstPod.Sub(r.CreatedAt).Abs().Seconds() <= longestPull
		if r.Namespace == t.Namespace && strings.HasPrefix(r.Name, prefix) && isNear {
			return report.Rollout{Timestamp: r.CreatedAt, Revision: r.Number}
		}
	}
	return report.Rollout{Timestamp: firstPod}
}

// countReplicas fills in the view's replica counts. A single pod and a Job have none.
func (t *Timeline) countReplicas() {
	if t.RunsJobs() || t.Kind == snapshot.PodKind.Kind {
		return
	}
	past := t.HPA
	if past == nil {
		past = newPast(t)
		past.pods = t.pods
		past.addCounts()
	}
	var counts []report.ReplicaCount
	for cell, step := range past.Steps {
		if !step.ReplicasKnown {
			continue
		}
		from, to := unixTime(t.steps.start(cell)), unixTime(t.steps.start(cell+1))
		if last := len(counts) - 1; last >= 0 && counts[last].To.Equal(from) &&
			counts[last].Replicas == step.Replicas && counts[last].MaxReplicas == step.Max {
			counts[last].To = to
			continue
		}
		during := report.TimeRange{From: from, To: to}
		counts = append(counts, report.ReplicaCount{TimeRange: during, Replicas: step.Replicas, MaxReplicas: step.Max})
	}
	t.View.Replicas = counts
}
