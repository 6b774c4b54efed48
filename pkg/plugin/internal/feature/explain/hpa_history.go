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

// hpaHistory is an HPA with its past, as the rows and events of a paste tell it.
type hpaHistory struct {
	*measure.HPA
	// shown is true if the text has its present readings, even if those are <unknown>.
	shown   bool
	rows    []found.HPARow
	resizes []autoscale.Resize
}

func (s *survey) historyOf(h *measure.HPA) hpaHistory {
	return hpaHistory{h, s.pasted.Shown[h.Key], s.pasted.Readings[h.Key], autoscale.Resizes(h.Events)}
}

// peakAroundRollout returns a likely start-up if the HPA's reading rose and fell back around a rollout, or else nil.
func (s *survey) peakAroundRollout(h hpaHistory) *LikelyStartup {
	if len(h.rows) <= 2 || !s.rolledOut(h.Target) {
		return nil
	}
	peak := slices.MaxFunc(h.rows, func(a, b found.HPARow) int { return cmp.Compare(load(a), load(b)) })
	around := max(load(h.rows[0]), load(h.rows[len(h.rows)-1]))
	if peak.Ratio > 1 && load(peak) >= measure.SpikeFactor*around && peak.Until <= measure.RecoverableAge {
		return &LikelyStartup{Sign: ReadingPeaked, High: 100 * peak.Ratio, Steady: 100 * h.rows[0].Ratio, InRollout: true}
	}
	return nil
}

// load is the pods' total, in replicas that are on target.
func load(r found.HPARow) float64 { return r.Ratio * float64(r.Replicas) }

func (s *survey) rolledOut(workload snapshot.Ref) bool {
	return slices.ContainsFunc(s.rollouts, func(r measure.Rollout) bool {
		return r.Deployment == workload.Name || workload.Name == snapshot.Unnamed
	})
}

func proposalAt(tolerance autoscale.Tolerance, r found.HPARow) int32 {
	if tolerance.Holds(r.Ratio) {
		return r.Replicas
	}
	return int32(min(math.Ceil(load(r)), math.MaxInt32))
}

// addRecommendations gives each HPA the counts that its earlier rows and its events show it to have wanted. They decide
// what its stabilization window still holds.
func addRecommendations(facts *snapshot.Index, pasted *found.Pasted) {
	settings := autoscale.SettingsOf(facts.Snapshot)
	for _, hpa := range facts.HPAs {
		add := func(replicas int32, ago time.Duration) {
			hpa.Recommendations = append(hpa.Recommendations, snapshot.Recommendation{Replicas: replicas, Ago: ago})
		}
		rows := pasted.Readings[hpa.Key]
		for _, row := range rows[:max(0, len(rows)-1)] {
			add(proposalAt(settings.ToleranceFor(hpa), row), row.Until)
		}
		for _, resize := range autoscale.Resizes(facts.EventsOf(hpa.ID())) {
			if resize.ForLoad() {
				add(resize.Size, facts.CapturedAt.Sub(resize.Last))
			}
		}
	}
}

// scalings are the changes between its rows or, without those, its events if none is merged with another.
func (h hpaHistory) scalings() (scalings []report.Scaling) {
	add := func(at time.Time, from, to int32, own bool) {
		s := report.Scaling{Timestamp: at, From: from, To: to, Why: report.NotByHPA}
		if own {
			s.Why = report.ForLoad
		}
		if from != to {
			scalings = append(scalings, s)
		}
	}
	rows, resizes := h.rows, h.resizes
	for i := 1; i < len(rows); i++ {
		from, to := rows[i-1].Replicas, rows[i].Replicas
		asked := func(r found.HPARow) bool { return (r.Ratio > 1) == (to > from) }
		add(h.Controller.Now.Add(-rows[i].Ago), from, to, asked(rows[i-1]) || asked(rows[i]))
	}
	if len(scalings) > 0 || slices.ContainsFunc(resizes, func(r autoscale.Resize) bool { return r.Count > 1 }) {
		return scalings
	}
	for i := 1; i < len(resizes); i++ {
		add(resizes[i].Last, resizes[i-1].Size, resizes[i].Size, resizes[i].ForLoad() || resizes[i].ForLull())
	}
	return scalings
}

// overdue is for how long its rows have asked for fewer replicas than they kept, if its window cannot explain that.
func (h hpaHistory) overdue() time.Duration {
	var lasted time.Duration
	for _, r := range slices.Backward(h.rows) {
		if r.Replicas != h.Current || proposalAt(h.Tolerance, r) >= h.Current {
			break
		}
		lasted = r.Ago
	}
	// An age is cut to whole minutes, and a row is a decision behind.
	if h.Decision.Desired >= h.Current || lasted <= h.Down.Window+2*time.Minute {
		return 0
	}
	return lasted
}
