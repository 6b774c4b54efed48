package whatif

import (
	"math"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// loadModel tells what an HPA would read with any number of pods, by spreading one demand over them.
type loadModel struct {
	hpa    *measure.HPA
	demand demand
	// foreign has, for each metric, the counted pods that are not the workload's: they stay as they are.
	foreign []autoscale.Group
	// mostPods is as many as admission lets there be.
	mostPods int32
}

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

func (l loadModel) observe(replicas int32) autoscale.Observation {
	tallies := make([]*autoscale.Tally, len(l.foreign))
	for i := range tallies {
		tallies[i] = l.tally(i, replicas)
	}
	return autoscale.Observation{Current: replicas, Modelled: tallies}
}

// tally is nil for a metric that fails. While the count stays, so do the pods as they are.
func (l loadModel) tally(index int, replicas int32) *autoscale.Tally {
	m, foreign := &l.hpa.Decision.Metrics[index], l.foreign[index]
	if m.Proposal == nil {
		return nil
	}
	now := &m.Tally
	ownPods := float64(now.Ready.Count - foreign.Count)
	if replicas == l.hpa.Current || replicas < 1 || ownPods < 1 {
		return now
	}
	replicas = min(replicas, l.mostPods)
	pods, usage := float64(replicas), float64(now.Ready.Usage-foreign.Usage)
	switch metric := m.Metric; {
	case metric.IsCPU() && !m.FromStatus && l.hpa.Spec != nil:
		usage = pods * l.demand.share(replicas).servedBy(l.hpa.Spec).millicores(metric.Container)
	case metric.Name == snapshot.Memory, metric.Target.AverageMilli == nil && !metric.IsResource():
		usage *= pods / ownPods // more pods do not lower these readings
	}
	request := pods * float64(now.Ready.Request-foreign.Request) / ownPods
	most := float64(snapshot.MaxThousandths / 2)
	if now.Utilization {
		most /= 100
	}
	bounded := func(figure float64) int64 { return int64(min(figure, most)) }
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
