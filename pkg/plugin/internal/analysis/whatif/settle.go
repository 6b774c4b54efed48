package whatif

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

// longestStall is how long an HPA may go without reaching a new count. One that is merely slow does within a window
// and a policy's period.
const longestStall = 2 * (autoscale.LongestWindow + autoscale.LongestPolicy)

// Move is one change of the count.
type Move struct {
	After    time.Duration
	Replicas int32
}

// settle runs the HPA's controller on from its first decision until the count rests. New pods are taken to count
// at once, so the times are the shortest possible.
func (l loadModel) settle() (moves []Move, rests bool) {
	controller, current, decision := l.hpa.Controller.Fork(), l.hpa.Current, l.hpa.Decision
	reached := map[int32]bool{current: true}
	for after, giveUp := time.Duration(0), longestStall; after < giveUp && len(moves) <= setting.MaxReplicas; {
		if decision.Desired != current {
			current = decision.Desired
			moves = append(moves, Move{after, current})
		}
		if !reached[current] {
			reached[current], giveUp = true, after+longestStall
		}
		after += controller.Tick()
		decision = controller.Reconcile(l.observe(current))
		if controller.Converged(current, decision) {
			return moves, true
		}
	}
	return moves, false
}

// canSettle reports whether the HPA has a decision to go on from.
func canSettle(h *measure.HPA) bool {
	switch h.Decision.Outcome {
	case autoscale.Computed, autoscale.AboveMax, autoscale.BelowMin, autoscale.ShrinkBlocked:
		return true
	}
	return false
}
