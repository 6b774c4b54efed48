package autoscale

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// longestSettling ends the replay of an HPA that never comes to rest.
const longestSettling = 6 * time.Hour

// Move is one change of the count.
type Move struct {
	After    time.Duration
	Replicas int32
}

// Tallies gives each metric's tally, in spec order, as it would be with this many ready replicas. It is nil for a failing metric.
type Tallies func(replicas int32) []*Tally

// Settle repeats the reconcile from its first decision until the count rests. New pods are taken to count at once,
// so the times are the shortest possible.
func Settle(in Input, first Decision, tallies Tallies) (moves []Move, rests bool) {
	period := max(in.Settings.SyncPeriod, time.Second)
	in.Memory = Memory{Proposals: slices.Clone(in.Memory.Proposals), Rescales: slices.Clone(in.Memory.Rescales)}
	desired, proposal := first.Desired, first.Desired
	if first.Outcome == Computed {
		proposal = first.Deciding.Proposal.Replicas
	}
	up, down := in.Settings.RulesFor(in.HPA)
	for after := time.Duration(0); after < longestSettling; after += period {
		in.Memory.Proposals = append(in.Memory.Proposals, PastProposal{Replicas: proposal})
		if desired != in.Current {
			in.Memory.Rescales = append(in.Memory.Rescales, Rescale{Change: desired - in.Current})
			moves, in.Current = append(moves, Move{after, desired}), desired
		}
		in.Memory.age(period, max(up.Window, down.Window))
		in.StatusReplicas = &in.Current
		proposal = in.largestProposal(tallies(in.Current))
		desired = in.Normalize(proposal).Replicas
		wanted := min(max(proposal, in.HPA.Min), in.HPA.Max)
		blocked := wanted > in.Current && up.Select == SelectDisabled || wanted < in.Current && down.Select == SelectDisabled
		if desired == in.Current && (wanted == in.Current || blocked) {
			return moves, true
		}
	}
	return moves, false
}

// longestPolicy is the API's bound on periodSeconds.
const longestPolicy = 30 * time.Minute

func (m *Memory) age(by, window time.Duration) {
	for i := range m.Proposals {
		m.Proposals[i].Ago += by
	}
	for i := range m.Rescales {
		m.Rescales[i].Ago += by
	}
	m.Proposals = slices.DeleteFunc(m.Proposals, func(p PastProposal) bool { return p.Ago > window })
	m.Rescales = slices.DeleteFunc(m.Rescales, func(r Rescale) bool { return r.Ago > longestPolicy })
}

func (in *Input) largestProposal(tallies []*Tally) (largest int32) {
	for i, tally := range tallies {
		if tally == nil {
			largest = max(largest, in.Current) // a failing metric blocks shrinking
		} else {
			largest = max(largest, in.calculator(&in.HPA.Metrics[i]).propose(*tally).Replicas)
		}
	}
	return largest
}

// UsageToGrow is the least use of the ready pods at which a metric takes the count above replicas, or nil.
func (in *Input) UsageToGrow(metric *snapshot.Metric, tally Tally, replicas int32) *Pass {
	c := in.calculator(metric)
	c.current = replicas
	return c.usageAbove(tally, replicas)
}
