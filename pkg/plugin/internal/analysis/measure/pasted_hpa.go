package measure

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Course is the past of an HPA as the rows and events of a paste tell it.
type Course struct {
	// Shown says that the text has its present readings, even if those are unknown.
	Shown    bool
	Readings []snapshot.HPARow
	Resizes  []autoscale.Resize
	// Likely is a start-up of its pods that the text points to, or nil.
	Likely *LikelyStartup
}

func (c *Cluster) courseOf(h *HPA) *Course {
	course := &Course{Readings: c.Facts.Terminal.Readings[h.Key], Resizes: autoscale.Resizes(h.Events)}
	course.Shown = c.Facts.Terminal.Shown[h.Key]
	if rows := course.Readings; len(rows) > 2 && c.rolledOut(h.Target) {
		peak := slices.MaxFunc(rows, func(a, b snapshot.HPARow) int { return cmp.Compare(load(a), load(b)) })
		around := max(load(rows[0]), load(rows[len(rows)-1]))
		if peak.Ratio > 1 && load(peak) >= spikeFactor*around && peak.Until <= recoverableAge {
			course.Likely = &LikelyStartup{
				Sign: ReadingPeaked, High: 100 * peak.Ratio, Steady: 100 * rows[0].Ratio, InRollout: true,
			}
		}
	}
	return course
}

// load is the pods' total, in replicas that are on target.
func load(r snapshot.HPARow) float64 { return r.Ratio * float64(r.Replicas) }

func (c *Cluster) rolledOut(workload snapshot.Ref) bool {
	return slices.ContainsFunc(c.rollouts(), func(r Rollout) bool {
		return r.Deployment == workload.Name || workload.Name == snapshot.Unnamed
	})
}

func (h *HPA) proposalAt(r snapshot.HPARow) int32 {
	if h.Tolerance.Holds(r.Ratio) {
		return r.Replicas
	}
	return int32(min(math.Ceil(load(r)), math.MaxInt32))
}

// earlierProposals are those that its course gives away. None is above the present count, which they led to.
func (h *HPA) earlierProposals(now time.Time) (proposals []autoscale.PastProposal) {
	if h.Course == nil {
		return nil
	}
	add := func(replicas int32, ago time.Duration) {
		proposals = append(proposals, autoscale.PastProposal{Replicas: min(replicas, h.Current), Ago: ago})
	}
	for _, r := range h.Course.Readings[:max(0, len(h.Course.Readings)-1)] {
		add(h.proposalAt(r), r.Until)
	}
	for _, r := range h.Course.Resizes {
		if r.ForLoad() {
			add(r.Size, now.Sub(r.Last))
		}
	}
	return proposals
}

// Scalings are the changes between its rows or, without those, its events if none is merged with another.
func (h *HPA) Scalings() (scalings []PastScaling) {
	add := func(at time.Time, from, to int32, own bool) {
		s := report.Scaling{Timestamp: at, From: from, To: to, Why: report.NotByHPA}
		if own {
			s.Why = report.ForLoad
		}
		if from != to {
			scalings = append(scalings, PastScaling{Scaling: s})
		}
	}
	rows, resizes := h.Course.Readings, h.Course.Resizes
	for i := 1; i < len(rows); i++ {
		from, to := rows[i-1].Replicas, rows[i].Replicas
		asked := func(r snapshot.HPARow) bool { return (r.Ratio > 1) == (to > from) }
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

// Overdue is for how long its rows have asked for fewer replicas than they kept, if its window cannot explain that.
func (h *HPA) Overdue() time.Duration {
	var lasted time.Duration
	for _, r := range slices.Backward(h.Course.Readings) {
		if r.Replicas != h.Current || h.proposalAt(r) >= h.Current {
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
