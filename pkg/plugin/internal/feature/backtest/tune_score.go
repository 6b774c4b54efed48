package backtest

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

const (
	// bytesPerCore is the memory that a general-purpose node has for each core.
	bytesPerCore = 4 << 30
	// leastPodMemory stands in for a memory request that is absent or smaller.
	leastPodMemory = 128 << 20
	// allowedReplicaShare is what each replica that the maximum allows costs, of the memory of one that runs.
	allowedReplicaShare = 0.05
)

// These price a risk as a multiple of the workload's usage.
const (
	perShareInTrouble = 50
	perUndoneADay     = 0.005
	perScalingADay    = 0.001
)

// prices put settings on one scale, in millicores. None depends on today's settings, so the best settings are still
// the best once they are in force.
type prices struct {
	past *timeline.HPAPast
	// memory is that of one pod, and usage that of all pods together.
	memory, usage float64
}

func pricesOf(b *Backtest) prices {
	var bytes float64
	if spec := b.Workload.Next(setting.Change{}); spec != nil {
		for _, c := range spec.LongRunning() {
			bytes += ptr.Deref(cmp.Or(c.MemoryRequest, c.MemoryLimit), 0)
		}
	}
	memory := cpu.Core * max(bytes, leastPodMemory) / bytesPerCore
	return prices{b.Past, memory, b.Past.Figures(b.Past.Steps).MeanUsage}
}

// requested is the CPU that so many pods request. A pod with no request is taken to hold its HPA's target.
func (p prices) requested(s timeline.Settings, pods float64) float64 {
	return pods * (cmp.Or(s.Request, p.past.UsageOnTarget(s)) + p.past.OtherRequests())
}

// cost adds the pods' memory.
func (p prices) cost(s timeline.Settings, pods float64) float64 {
	return p.requested(s, pods) + p.memory*(pods+allowedReplicaShare*float64(s.Max))
}

// score adds the risks.
func (p prices) score(run *Rerun) float64 {
	r := risks{&run.Figures}
	risk := perShareInTrouble*r.troubleSeconds()/r.Seconds +
		perUndoneADay*r.perDay(r.Undone) +
		perScalingADay*r.perDay(r.Moves)
	return p.cost(run.Settings, r.MeanReplicas) + risk*p.usage
}
