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
	// lastingImbalance is the seconds for which one pod has to stay above the others. Pods are read at different
	// times, so a change of load alone sets them apart for a reading or two.
	lastingImbalance = 300
	// hotShare is the share of the mean pod's usage by which a hot pod is above it, over the whole time.
	hotShare = 0.5
)

// addImbalance measures how far the busiest pod was above the mean.
func (p *HPAPast) addImbalance(l *Load, work []served) {
	above := make([]float64, len(work))
	var usageOfMeanPod float64
	for cell, w := range work {
		if w.pods > 0 {
			mean := w.use / w.pods
			l.Steps[cell].Busiest = max(w.busiest, mean)
			above[cell] = l.Steps[cell].Busiest - mean
			usageOfMeanPod += mean
		}
	}
	width := min(len(above), max(3, int(math.Ceil(lastingImbalance/p.grid.step))))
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
	most := max(hotShare*usageOfMeanPod, measure.HotMargin*hotShare*float64(len(work)))
	for i := range p.pods {
		if surplus := surplusOf[&p.pods[i]]; surplus > most {
			l.HotPod, most = p.pods[i].name, surplus
		}
	}
}

// addBursts compares the HPA's recorded readings with the counters. The HPA reads means of about 15 seconds, and so
// samples the bursts that a longer step hides. A reading may be on record some time after its usage.
func (p *HPAPast) addBursts(l *Load) {
	before := int(math.Ceil((controllerLag + p.Timeline.recording.unseen()) / p.grid.step))
	for cell, m := range p.Steps {
		if m.Reading < 0 || m.Target <= 0 || m.Pods == 0 {
			continue
		}
		read := m.Reading / m.Target * p.UsageOnTarget(m.Settings)
		var counted float64
		pods := m.Pods
		for _, near := range p.Steps[max(0, cell-before):min(len(p.Steps), cell+2)] {
			if near.Pods > 0 {
				counted = max(counted, near.Usage)
				pods = min(pods, near.Pods)
			}
		}
		l.Steps[cell].Burst = max(0, read*pods-counted)
	}
}

// busiest is the usage of the busiest pod at a moment, real or simulated. A pod that took more than its share is
// taken to keep its surplus among more pods, and to take a larger one among fewer.
func (p *HPAPast) busiest(cell int, m *Step) float64 {
	step := &p.Load.Steps[cell]
	if p.HPA == nil {
		return step.Busiest
	}
	return m.Usage/m.Pods + step.Surplus*max(1, p.Steps[cell].Pods/m.Pods)
}

// LastSteps are the newest of the steps whose load is known, for so long. There is at least one if any is known.
func (l *Load) LastSteps(length time.Duration) []LoadStep {
	known := slicex.Filter(l.Steps, func(step LoadStep) bool { return step.Known })
	count := max(1, int(length.Seconds()/l.Seconds))
	return known[max(0, len(known)-count):]
}

// BusiestQuantile is the usage that the busiest pod stayed at or below for a share of the time. Some must be known.
func (l *Load) BusiestQuantile(share float64) float64 {
	var usages []float64
	for _, step := range l.Steps {
		if step.Known {
			usages = append(usages, step.Busiest)
		}
	}
	slices.Sort(usages)
	return usages[min(int(share*float64(len(usages))), len(usages)-1)]
}

// ThrottledUnder reports whether a pod was badly throttled while it had that limit or a higher one. Where the limits of
// the time are not on record, only the time of the pods that run now counts.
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
		for _, level := range t.Percent {
			// A percentage is that of a window, which may reach back to an earlier limit.
			from := level.To() - float64(t.Window)
			bad := level.Value() >= measure.ThrottledWarningPercent && (p.Container == "" || p.Container == t.Container)
			within := level.To() > p.grid.from && from >= since
			if bad && within && p.Steps[p.grid.cell(from)].Limit >= limit-roundingError {
				return true
			}
		}
	}
	return false
}
