package whatif

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Headroom returns how far the load may rise before the HPA adds a replica, before it reaches maxReplicas, and before
// the pods reach a limit. It returns nil if the HPA has no CPU reading to start from.
func Headroom(h *measure.HPA) *report.Headroom {
	m := h.PodMetric()
	hasReading := m != nil && m.Metric.IsCPU() && m.Proposal != nil && m.Tally.Ready.Usage > 0
	if !hasReading || h.Decision.Outcome != autoscale.Computed {
		return nil
	}
	model := modelOf(h, demandOf(Workload{Own: h.Own}.serving()))
	headroom := &report.Headroom{}
	if h.Current < h.Max && h.Up.Select != autoscale.SelectDisabled && len(h.UnreachableTargets()) == 0 {
		headroom.NextReplica = model.increaseToExceed(m, h.Current)
		headroom.MaxReplicas = model.increaseToExceed(m, h.Max-1)
		if h.Decision.Proposed() >= h.Max {
			headroom.MaxReplicas = new(0.0)
		}
	}
	if h.Spec != nil {
		headroom.Limit = model.increaseToLimit(headroom.NextReplica)
	}
	return headroom
}

// percentIncrease returns the percentage by which higher exceeds base, or zero if it does not.
func percentIncrease(higher, base float64) float64 { return max(0, 100*(higher/base-1)) }

// increaseToExceed returns the percentage by which the load has to rise before the HPA scales above the given count. It
// assumes a gradual rise, so that the HPA has reached that count by then. It returns nil if no load would do that.
func (l loadModel) increaseToExceed(m *autoscale.MetricResult, replicas int32) *float64 {
	index := slices.IndexFunc(l.hpa.Decision.Metrics, func(other autoscale.MetricResult) bool {
		return other.Metric == m.Metric
	})
	threshold := l.hpa.Controller.ScaleUpThreshold(*l.tally(index, replicas), replicas)
	if threshold == nil {
		return nil
	}
	return new(percentIncrease(float64(threshold.Usage), float64(m.Tally.Ready.Usage)))
}

// increaseToLimit returns the percentage by which the load has to rise before a container or the pod reaches its limit,
// or nil if none would. It uses the present count if the HPA has not scaled up by then, and otherwise maxReplicas.
func (l loadModel) increaseToLimit(toNextReplica *float64) (least *float64) {
	consider := func(limit *int64, nanocores float64) {
		if limit == nil || nanocores <= 0 {
			return
		}
		percent := percentIncrease(nanocoresPerMillicore*float64(*limit)*float64(l.hpa.Current), nanocores)
		if toNextReplica != nil && *toNextReplica <= percent {
			percent = percentIncrease(nanocoresPerMillicore*float64(*limit)*float64(l.hpa.Max), nanocores)
		}
		least = new(min(percent, ptr.Deref(least, percent)))
	}
	var total float64
	for _, c := range l.hpa.Spec.LongRunning() {
		consider(cpu.ContainerLimit(c), l.demand[c.Name])
		total += l.demand[c.Name]
	}
	consider(cpu.Limit(l.hpa.Spec), total)
	return least
}
