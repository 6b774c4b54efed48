package backtest

import (
	"cmp"
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/admission"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

const (
	// bytesPerCore is the memory that a general-purpose node has for each core.
	bytesPerCore = 4 << 30
	// leastPodMemory is the memory that a pod is assumed to take if it requests none, or less than this.
	leastPodMemory = 128 << 20
	// maxReplicaCost is the price of each replica that maxReplicas allows, as a fraction of the price of a running
	// pod's memory.
	maxReplicaCost = 0.05
)

// These constants price the risks, as multiples of the workload's mean usage. They apply to the fraction of the time in
// trouble, to each undone scale-down a day, and to each scaling a day.
const (
	perFractionInTrouble = 50
	perUndoneADay        = 0.005
	perScalingADay       = 0.001
)

// prices converts the CPU, the memory and the risks of settings to one score in millicores, where lower is better. No
// price depends on today's settings, so the best settings are still the best once they are in force.
type prices struct {
	history *timeline.HPAPast
	// memory is the price of one pod's memory, and usage is the mean usage of all pods together.
	memory, usage float64
}

func pricesOf(b *backtest) prices {
	var bytes float64
	if spec := b.workload.Next(setting.Change{}); spec != nil {
		for _, c := range spec.LongRunning() {
			bytes += ptr.Deref(cmp.Or(c.MemoryRequest, c.MemoryLimit), 0)
		}
	}
	memory := cpu.Core * max(bytes, leastPodMemory) / bytesPerCore
	return prices{b.past, memory, b.past.Figures(b.past.Steps).MeanUsage}
}

// requested returns the CPU that this many pods request. A pod without a request is priced at its HPA's target usage.
func (p prices) requested(s timeline.Settings, pods float64) float64 {
	return pods * (cmp.Or(s.Request, p.history.UsageOnTarget(s)) + p.history.OtherRequests())
}

// cost returns the requested CPU plus the price of the pods' memory.
func (p prices) cost(s timeline.Settings, pods float64) float64 {
	return p.requested(s, pods) + p.memory*(pods+maxReplicaCost*float64(s.Max))
}

// score returns the cost of a run plus the price of its risks.
func (p prices) score(run *rerun) float64 {
	r := risks{&run.figures}
	risk := perFractionInTrouble*r.troubleSeconds()/r.Seconds +
		perUndoneADay*r.perDay(r.Undone) +
		perScalingADay*r.perDay(r.ScalingCount)
	return p.cost(run.Settings, r.MeanReplicas) + risk*p.usage
}

// meanRequests returns what all pods of the workload request together, with today's settings and with the first
// candidate.
func (t *tuning) meanRequests() *report.MeanRequests {
	today, advised := t.today(), t.today()
	if len(t.candidates) > 0 {
		advised = t.candidates[0].rerun
	}
	// The figures of a run cover only the time in which there were pods. A Job has none for the rest of the time.
	running := 1.0
	if t.past.Timeline.RunsJobs() {
		running = min(1, today.figures.Seconds/t.past.View.To.Sub(t.past.View.From).Seconds())
	}
	pods := func(r *rerun) float64 { return running * r.figures.MeanReplicas }
	requested := func(r *rerun) float64 { return math.Round(pods(r) * (r.Request + t.past.OtherRequests())) }
	m := &report.MeanRequests{Today: requested(today), Advised: requested(advised)}
	if spec := t.workload.Next(setting.Change{}); spec != nil && admission.MemoryRequest(spec) > 0 {
		m.ExtraMemory = math.Round((pods(advised) - pods(today)) * float64(admission.MemoryRequest(spec)))
	}
	return m
}
