package whatif

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// loadModel predicts what an HPA would read with any number of pods, by spreading a fixed demand over them.
type loadModel struct {
	hpa    *measure.HPA
	demand demand
	// foreign has, for each metric, the totals of the ready pods that the HPA selects from other workloads. These pods
	// do not change with the replica count.
	foreign []autoscale.Group
	// maxPods is the most pods that admission allows.
	maxPods int32
}

// modelOf returns the model of an HPA whose own pods have this total demand.
func modelOf(h *measure.HPA, total demand) loadModel {
	model := loadModel{h, total, make([]autoscale.Group, len(h.Decision.Metrics)), math.MaxInt32}
	foreign := sets.New(h.Foreign...)
	for i, m := range h.Decision.Metrics {
		for _, member := range m.Members {
			if member.Class == autoscale.Ready && foreign.Has(member.Pod) {
				model.foreign[i].Count++
				model.foreign[i].Usage += *member.Usage
				model.foreign[i].Request += ptr.Deref(member.Request, 0)
			}
		}
	}
	return model
}

// observe returns what the HPA would read for all of its metrics at that replica count.
func (l loadModel) observe(replicas int32) autoscale.Observation {
	tallies := make([]*autoscale.Tally, len(l.foreign))
	for i := range tallies {
		tallies[i] = l.tally(i, replicas)
	}
	return autoscale.Observation{Current: replicas, Modelled: tallies}
}

// tally returns the totals that the HPA would read for one metric at that replica count, or nil if the metric fails. At
// the present count, it returns the measured totals.
func (l loadModel) tally(index int, replicas int32) *autoscale.Tally {
	m := &l.hpa.Decision.Metrics[index]
	foreign := l.foreign[index]
	if m.Proposal == nil {
		return nil
	}
	now := &m.Tally
	ownPods := float64(now.Ready.Count - foreign.Count)
	if replicas == l.hpa.Current || replicas < 1 || ownPods < 1 {
		return now
	}
	replicas = min(replicas, l.maxPods)
	pods := float64(replicas)
	usage := float64(now.Ready.Usage - foreign.Usage)
	metric := m.Metric
	switch {
	case metric.IsCPU() && !m.FromStatus && l.hpa.Spec != nil:
		usage = pods * l.demand.perPod(replicas).cappedBy(l.hpa.Spec).millicores(metric.Container)
	case metric.Name == snapshot.Memory, metric.Target.AverageMilli == nil && !metric.IsResource():
		// More pods do not lower these readings, so the total rises with the count.
		usage *= pods / ownPods
	}
	request := pods * float64(now.Ready.Request-foreign.Request) / ownPods
	// The totals are bounded so that the controller's arithmetic cannot overflow.
	ceiling := float64(snapshot.MaxThousandths / 2)
	if now.Utilization {
		ceiling /= 100
	}
	bounded := func(value float64) int64 { return int64(min(value, ceiling)) }
	return &autoscale.Tally{
		Utilization: now.Utilization,
		Target:      now.Target,
		Shared:      now.Shared,
		Ready: autoscale.Group{
			Count:   int(replicas) + foreign.Count,
			Usage:   bounded(usage) + foreign.Usage,
			Request: max(1, bounded(request)+foreign.Request),
		},
	}
}

// longestStall is how long an HPA may go without reaching a new count before the simulation gives up. An HPA that is
// merely slow reaches one within a stabilization window plus the period of a scaling policy.
const longestStall = 2 * (autoscale.LongestWindow + autoscale.LongestPolicy)

// Move is one change of the replica count, at a time after the simulated change.
type Move struct {
	After    time.Duration
	Replicas int32
}

// converge runs the HPA's controller from its first decision until the replica count stops changing, and reports
// whether it does. New pods are assumed to be ready at once, so the times are the shortest possible.
func (l loadModel) converge() (moves []Move, converges bool) {
	controller := l.hpa.Controller.Fork()
	current, decision := l.hpa.Current, l.hpa.Decision
	reached := map[int32]bool{current: true}
	var after time.Duration
	deadline := longestStall
	for after < deadline && len(moves) <= setting.MaxReplicas {
		if decision.Desired != current {
			current = decision.Desired
			moves = append(moves, Move{after, current})
		}
		if !reached[current] {
			reached[current] = true
			deadline = after + longestStall
		}
		after += controller.Tick()
		decision = controller.Reconcile(l.observe(current))
		if controller.Converged(current, decision) {
			return moves, true
		}
	}
	return moves, false
}

// canConverge reports whether the HPA has made a decision from which its controller can be run further.
func canConverge(h *measure.HPA) bool {
	switch h.Decision.Outcome {
	case autoscale.Computed, autoscale.AboveMax, autoscale.BelowMin, autoscale.ScaleDownBlocked:
		return true
	}
	return false
}
