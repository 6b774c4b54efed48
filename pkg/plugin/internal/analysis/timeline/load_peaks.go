package timeline

import (
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

const (
	// lastingImbalance is the number of seconds for which a pod has to stay above the others to count as busier. Pods
	// are read at different times, so a change of load alone makes them differ for a reading or two.
	lastingImbalance = 300
	// hotRatio is how far above the mean usage a hot pod is over the whole range, as a ratio of that mean.
	hotRatio = 0.5
	// minImbalanceSteps is the number of steps that an imbalance has to last, however long a step is.
	minImbalanceSteps = 3
)

// addImbalance measures how far the busiest pod was above the mean in each step, and names a hot pod if there is one.
func (p *HPAPast) addImbalance(l *Load, work []servedLoad) {
	above := make([]float64, len(work))
	var usageOfMeanPod float64
	for cell, w := range work {
		if w.pods > 0 {
			mean := w.usage / w.pods
			l.Steps[cell].Busiest = max(w.busiest, mean)
			above[cell] = l.Steps[cell].Busiest - mean
			usageOfMeanPod += mean
		}
	}
	width := min(len(above), max(minImbalanceSteps, int(math.Ceil(lastingImbalance/p.grid.step))))
	for from := 0; from+width <= len(above); from++ {
		lasting := slices.Min(above[from : from+width])
		for cell := from; cell < from+width; cell++ {
			l.Steps[cell].Surplus = max(l.Steps[cell].Surplus, lasting)
		}
	}
	surplusOf := map[*podSeries]float64{}
	for cell, w := range work {
		surplusOf[w.busiestPod] += l.Steps[cell].Surplus
	}
	most := max(hotRatio*usageOfMeanPod, measure.HotMargin*hotRatio*float64(len(work)))
	for i := range p.pods {
		if surplus := surplusOf[&p.pods[i]]; surplus > most {
			l.HotPod, most = p.pods[i].name, surplus
		}
	}
}

// addBursts records how far the HPA's own readings were above the usage that the counters show. The HPA reads means
// over about 15 seconds, so it sees bursts that a longer step averages away. A reading may be recorded some time after
// the usage that it measures, so it is compared with the highest of the nearby steps.
func (p *HPAPast) addBursts(l *Load) {
	before := int(math.Ceil((controllerLag + p.Timeline.recording.maxUnseenSeconds()) / p.grid.step))
	for cell, step := range p.Steps {
		if step.Reading < 0 || step.Target <= 0 || step.Pods == 0 {
			continue
		}
		read := step.Reading / step.Target * p.UsageOnTarget(step.Settings)
		var fromCounters float64
		pods := step.Pods
		for _, near := range p.Steps[max(0, cell-before):min(len(p.Steps), cell+2)] {
			if near.Pods > 0 {
				fromCounters = max(fromCounters, near.Usage)
				pods = min(pods, near.Pods)
			}
		}
		l.Steps[cell].Burst = max(0, read*pods-fromCounters)
	}
}

// busiestPodUsage returns the usage of the busiest pod in a real or simulated step. It assumes that a pod which used
// more than the mean keeps the same surplus among more pods, and has a larger surplus among fewer.
func (p *HPAPast) busiestPodUsage(cell int, step *Step) float64 {
	load := &p.Load.Steps[cell]
	if p.HPA == nil && step.Pods == p.Steps[cell].Pods {
		return load.Busiest
	}
	return step.Usage/step.Pods + load.Surplus*max(1, p.Steps[cell].Pods/step.Pods)
}

// LastSteps returns the newest steps whose load is known, as many as fit into length. It returns at least one step if
// any is known.
func (l *Load) LastSteps(length time.Duration) []LoadStep {
	known := slicex.Filter(l.Steps, func(step LoadStep) bool { return step.Known })
	count := max(1, int(length.Seconds()/l.Seconds))
	return known[max(0, len(known)-count):]
}

// BusiestQuantile returns the usage that the busiest pod stayed at or below for the given ratio of the time. The load
// of at least one step must be known.
func (l *Load) BusiestQuantile(ratio float64) float64 {
	var usages []float64
	for _, step := range l.Steps {
		if step.Known {
			usages = append(usages, step.Busiest)
		}
	}
	slices.Sort(usages)
	return usages[min(int(ratio*float64(len(usages))), len(usages)-1)]
}

// ThrottledUnder reports whether a pod was badly throttled while it had the given limit or a higher one. If the past
// limits were not recorded, it looks only at the lifetime of the pods that run now.
func (p *HPAPast) ThrottledUnder(limit float64) bool {
	since := math.Inf(-1)
	if p.View.Basis["requestMillicores"] == report.Assumed {
		since = math.Inf(1)
		for _, pod := range p.pods {
			if pod.present != nil {
				since = min(since, pod.usage[0].From)
			}
		}
	}
	for _, t := range p.Timeline.Throttling {
		for _, gauge := range t.Percent {
			// Each percentage is measured over a window, which may reach back to the time of an earlier limit.
			from := gauge.To() - float64(t.Window)
			bad := gauge.Value() >= measure.ThrottledWarningPercent && (p.Container == "" || p.Container == t.Container)
			within := gauge.To() > p.grid.from && from >= since
			if bad && within && p.Steps[p.grid.cell(from)].Limit >= limit-roundingError {
				return true
			}
		}
	}
	return false
}
