package whatif

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Headroom is how far an HPA's load may grow. It is nil without a CPU reading to grow from.
func Headroom(h *measure.HPA) *report.Headroom {
	m := h.PodMetric()
	hasReading := m != nil && m.Metric.IsCPU() && m.Proposal != nil && m.Tally.Ready.Usage > 0
	if !hasReading || h.Decision.Outcome != autoscale.Computed {
		return nil
	}
	model, room := modelOf(h, demandOf(Workload{Own: h.Own}.serving())), &report.Headroom{}
	if h.Current < h.Max && h.Up.Select != autoscale.SelectDisabled && len(h.OutOfReach()) == 0 {
		room.NextReplica, room.MaxReplicas = model.growthToLeave(m, h.Current), model.growthToLeave(m, h.Max-1)
		if h.Decision.Proposed() >= h.Max {
			room.MaxReplicas = new(0.0)
		}
	}
	if h.Spec != nil {
		room.Limit = model.growthToLimit(room.NextReplica)
	}
	return room
}

func growth(to, from float64) float64 { return max(0, 100*(to/from-1)) }

// growthToLeave is the percent at which the HPA goes above a count, having got there step by step.
func (l loadModel) growthToLeave(m *autoscale.MetricResult, replicas int32) *float64 {
	index := slices.IndexFunc(l.hpa.Decision.Metrics, func(other autoscale.MetricResult) bool {
		return other.Metric == m.Metric
	})
	pass := l.hpa.Controller.UsageToGrow(*l.tally(index, replicas), replicas)
	if pass == nil {
		return nil
	}
	return new(growth(float64(pass.Usage), float64(m.Tally.Ready.Usage)))
}

// growthToLimit is the percent at which the first limit is reached: at the present count, if the HPA has not moved
// by then, or else at the maximum.
func (l loadModel) growthToLimit(toNextReplica *float64) (least *float64) {
	reach := func(limit *int64, nanocores float64) {
		if limit == nil || nanocores <= 0 {
			return
		}
		percent := growth(1e6*float64(*limit)*float64(l.hpa.Current), nanocores)
		if toNextReplica != nil && *toNextReplica <= percent {
			percent = growth(1e6*float64(*limit)*float64(l.hpa.Max), nanocores)
		}
		least = new(min(percent, ptr.Deref(least, percent)))
	}
	var total float64
	for _, c := range l.hpa.Spec.LongRunning() {
		reach(cpu.ContainerLimit(c), l.demand[c.Name])
		total += l.demand[c.Name]
	}
	reach(cpu.Limit(l.hpa.Spec), total)
	return least
}
