package explain

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// hpaHistory is an HPA with its past, as the table rows and events of a paste show it.
type hpaHistory struct {
	*measure.HPA
	// hasReadings is true if the text has the HPA's current metric values, even if only as <unknown>.
	hasReadings bool
	rows        []found.HPARow
	resizes     []autoscale.RescaleEvent
}

func (s *survey) historyOf(h *measure.HPA) hpaHistory {
	return hpaHistory{h, s.pasted.HasReadings[h.Key], s.pasted.HPARows[h.Key], autoscale.RescaleEvents(h.Events)}
}

// peakAroundRollout returns a likely start-up if the HPA's reading rose and fell back around a rollout, or else nil.
func (s *survey) peakAroundRollout(h hpaHistory) *likelyStartup {
	const minRows = 3 // A peak needs a row before it and a row after it.
	if len(h.rows) < minRows || !s.rolledOut(h.Target) {
		return nil
	}
	peak := slices.MaxFunc(h.rows, func(a, b found.HPARow) int { return cmp.Compare(totalLoad(a), totalLoad(b)) })
	around := max(totalLoad(h.rows[0]), totalLoad(h.rows[len(h.rows)-1]))
	if peak.Ratio > 1 && totalLoad(peak) >= measure.SpikeFactor*around && peak.Until <= measure.StartupDetectableAge {
		return &likelyStartup{
			sign: hpaReadingPeaked, high: 100 * peak.Ratio, steady: 100 * h.rows[0].Ratio, inRollout: true,
		}
	}
	return nil
}

// totalLoad returns the load on all pods in a row, as the number of replicas that would be exactly on target.
func totalLoad(r found.HPARow) float64 { return r.Ratio * float64(r.Replicas) }

// rolledOut reports whether the events show a rollout of the workload. Any rollout counts for an unnamed workload.
func (s *survey) rolledOut(workload snapshot.Ref) bool {
	return slices.ContainsFunc(s.rollouts, func(r measure.Rollout) bool {
		return r.Deployment == workload.Name || workload.Name == snapshot.Unnamed
	})
}

// proposalAt returns the replica count that the HPA would propose for a row's reading.
func proposalAt(tolerance autoscale.Tolerance, r found.HPARow) int32 {
	if tolerance.IsWithin(r.Ratio) {
		return r.Replicas
	}
	return int32(min(math.Ceil(totalLoad(r)), math.MaxInt32))
}

// addRecommendations gives each HPA its earlier recommendations, as its rows and events imply them. The stabilization
// window is applied to these recommendations.
func addRecommendations(facts *snapshot.Index, pasted *found.Pasted) {
	settings := autoscale.SettingsOf(facts.Snapshot)
	for _, hpa := range facts.HPAs {
		add := func(replicas int32, ago time.Duration) {
			hpa.Recommendations = append(hpa.Recommendations, snapshot.Recommendation{Replicas: replicas, Ago: ago})
		}
		rows := pasted.HPARows[hpa.Key]
		for _, row := range rows[:max(0, len(rows)-1)] {
			add(proposalAt(settings.ToleranceFor(hpa), row), row.Until)
		}
		for _, resize := range autoscale.RescaleEvents(facts.EventsOf(hpa.ID())) {
			if resize.AboveTarget() {
				add(resize.Size, facts.CapturedAt.Sub(resize.Last))
			}
		}
	}
}

// scalings returns the changes of the replica count between the HPA's rows. If there are none, it returns the changes
// between the HPA's events, unless an event is merged, which hides their order.
func (h hpaHistory) scalings() (scalings []report.Scaling) {
	add := func(at time.Time, from, to int32, byHPA bool) {
		s := report.Scaling{Timestamp: at, From: from, To: to, Why: report.NotByHPA}
		if byHPA {
			s.Why = report.ForLoad
		}
		if from != to {
			scalings = append(scalings, s)
		}
	}
	rows, resizes := h.rows, h.resizes
	for i := 1; i < len(rows); i++ {
		from, to := rows[i-1].Replicas, rows[i].Replicas
		explainsChange := func(r found.HPARow) bool { return (r.Ratio > 1) == (to > from) }
		add(h.Controller.Now.Add(-rows[i].Ago), from, to, explainsChange(rows[i-1]) || explainsChange(rows[i]))
	}
	if len(scalings) > 0 || slices.ContainsFunc(resizes, func(r autoscale.RescaleEvent) bool { return r.Count > 1 }) {
		return scalings
	}
	for i := 1; i < len(resizes); i++ {
		add(resizes[i].Last, resizes[i-1].Size, resizes[i].Size, resizes[i].AboveTarget() || resizes[i].BelowTarget())
	}
	return scalings
}

// scaleDownOverdue returns how long the HPA has kept its replicas while its rows called for fewer. It returns zero if
// the stabilization window explains the delay.
func (h hpaHistory) scaleDownOverdue() time.Duration {
	var lasted time.Duration
	for _, r := range slices.Backward(h.rows) {
		if r.Replicas != h.Current || proposalAt(h.Tolerance, r) >= h.Current {
			break
		}
		lasted = r.Ago
	}
	// The slack allows for an AGE that is truncated to minutes, and for a row that is one decision behind.
	const slack = 2 * time.Minute
	if h.Decision.Desired >= h.Current || lasted <= h.Down.Window+slack {
		return 0
	}
	return lasted
}
