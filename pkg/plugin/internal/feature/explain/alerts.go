package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var alertMeanings = map[found.AlertRule]string{
	found.ThrottlingAlert: "is about how often a container hits its CPU limit, not how much of the limit it uses",
	found.MaxedOutAlert: "says that an HPA has been at maxReplicas, because of load, a request that is too " +
		"small, or a minimum that equals the maximum",
	found.MismatchAlert: "says that an HPA lacks replicas that it asked for, as when a quota is used up " +
		"or the nodes are full",
	found.OvercommitAlert: "is about requests, not usage: they would not all fit if the largest node failed",
	found.QuotasAlert:     "is about quotas, not usage: together they allow more requests than the nodes can allocate",
	found.NodeUsageAlert:  "is a percentage of all of a machine's CPUs, processes outside pods included",
	found.NodeLoadAlert:   "is about the load average per core, which counts tasks that wait for a disk as well",
}

// alertsAnswer explains up to three alerts. It skips the alerts whose figures another part of the answer covers.
func alertsAnswer(s *survey) (answer []string) {
	const maxSentences = 3
	alerts := s.pasted.Alerts
	measured := slices.ContainsFunc(alerts, func(a found.Alert) bool {
		return a.Rule == found.ThrottlingAlert && a.Percent != nil
	})
	for _, a := range alerts {
		sentence := fmt.Sprintf("The alert %s %s.", a.Rule, alertMeanings[a.Rule])
		if a.Rule == found.OfTheLimitAlert {
			sentence = "The alert's " + words.Percent(*a.Percent) + " is of one container's CPU limit. " +
				"An HPA divides by the request, and averages its Ready pods, so it can read far lower or higher."
		}
		coveredElsewhere := a.Rule == found.ThrottlingAlert && measured ||
			a.Rule == found.OfTheLimitAlert && s.comparison != nil
		if !coveredElsewhere && !slices.Contains(answer, sentence) && len(answer) < maxSentences {
			answer = append(answer, sentence)
		}
	}
	return answer
}

// alertWindow is the rate window of the throttling alert in the usual Prometheus stacks.
const alertWindow = 5 * time.Minute

// addReportedThrottling gives each pod the figures of the throttling alerts that name it.
func addReportedThrottling(pods []*snapshot.Pod, alerts []found.Alert) {
	byPod := map[snapshot.Key][]snapshot.ReportedThrottling{}
	for _, a := range alerts {
		if a.Rule == found.ThrottlingAlert && a.Percent != nil {
			reported := snapshot.ReportedThrottling{Container: a.Container, Percent: *a.Percent, Window: alertWindow}
			byPod[a.Pod] = append(byPod[a.Pod], reported)
		}
	}
	for _, pod := range pods {
		pod.ReportedThrottling = byPod[pod.Key]
	}
}

// describeAges returns how long ago the last and the first event were, such as "10 min to 12 min".
func describeAges(now, first, last time.Time) string {
	ended, began := words.Duration(now.Sub(last)), words.Duration(now.Sub(first))
	if began == ended {
		return ended
	}
	return ended + " to " + began
}

// rolloutsAnswer names the rollouts in the events. A rollout may explain an alert that no pasted figure accounts for.
func rolloutsAnswer(s *survey) []string {
	rollouts := slicex.Map(s.rollouts, func(r measure.Rollout) string {
		return r.Deployment + " (" + describeAges(s.Cluster.Facts.CapturedAt, r.First, r.Last) + " ago)"
	})
	if len(rollouts) == 0 {
		return nil
	}
	sentence := "The events show a rollout of " + words.List(rollouts) + "."
	if s.Findings.Has(check.StartupSpike) {
		return []string{sentence}
	}
	return []string{sentence + " If an alert on the limit fired then, start-up is the likely cause: the alert " +
		"sees each new pod alone, while an HPA averages the Ready pods against their request. " + confirmStartup}
}
