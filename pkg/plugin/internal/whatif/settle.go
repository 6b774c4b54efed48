package whatif

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/autoscale"
)

// longestSettling ends the replay of an HPA that never comes to rest.
const longestSettling = 6 * time.Hour

// Move is one change of the count.
type Move struct {
	After    time.Duration
	Replicas int32
}

// Settle runs a controller on from its first decision until the count rests. New pods are taken to count at once,
// so the times are the shortest possible.
func Settle(c *autoscale.Controller, current int32, d autoscale.Decision, tallies func(int32) []*autoscale.Tally) (moves []Move, rests bool) {
	for after := time.Duration(0); after < longestSettling; {
		if d.Desired != current {
			current = d.Desired
			moves = append(moves, Move{after, current})
		}
		after += c.Tick()
		d = c.Reconcile(autoscale.Observation{Current: current, Modelled: tallies(current)})
		if c.Rests(current, d) {
			return moves, true
		}
	}
	return moves, false
}
