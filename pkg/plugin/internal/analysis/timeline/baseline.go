package timeline

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
)

// baseline is what a pod would use if it were not starting up.
type baseline struct {
	// steady is the use of pods past their first minutes or, while all are new, the low end of what they do.
	steady float64
	// known says that some pods were past their first minutes.
	known bool
	// use and pods are the totals of those older pods, in each cell of the grid.
	grid      grid
	use, pods []float64
}

func baselineOf(pods []podSeries, over grid) baseline {
	b := baseline{grid: over, use: make([]float64, over.cells), pods: make([]float64, over.cells)}
	var young cpu.UsageSeries
	settled := roomFor(pods)
	for _, pod := range pods {
		for _, i := range pod.usage {
			soonAfter := func(start float64) bool { return i.To > start && i.From-start < measure.StartupAge.Seconds() }
			if slices.ContainsFunc(pod.starts, soonAfter) {
				young = append(young, i)
				continue
			}
			settled = append(settled, i)
			for cell, share := range over.over(i.From, i.To) {
				b.use[cell], b.pods[cell] = b.use[cell]+share*i.Millicores, b.pods[cell]+share
			}
		}
	}
	if b.known = len(settled) >= 4; b.known {
		b.steady = cpu.Quantile(settled, 0.5)
	} else {
		b.steady = cpu.Quantile(append(young, settled...), 0.1)
	}
	return b
}

// during is more than steady if the older pods were busy then: a pod that joins them only takes its share.
func (b baseline) during(from, to float64) float64 {
	var use, pods float64
	for cell, share := range b.grid.over(from, to) {
		use, pods = use+share*b.use[cell], pods+share*b.pods[cell]
	}
	if pods == 0 {
		return max(b.steady, b.lastBefore(from))
	}
	return max(b.steady, use/pods)
}

// lastBefore is what the older pods used as the last of them went, if that was while their successors are young.
// Otherwise it is zero. It takes their last minutes, since a pod's very last reading may be that of its shutdown.
func (b baseline) lastBefore(t float64) float64 {
	const lastSeconds = 120
	for last := b.grid.cell(t); last >= 0 && t-b.grid.start(last+1) < measure.StartupAge.Seconds(); last-- {
		if b.pods[last] == 0 {
			continue
		}
		var usages []float64
		for cell := range b.grid.over(b.grid.middle(last)-lastSeconds, b.grid.middle(last)) {
			if b.pods[cell] > 0 {
				usages = append(usages, b.use[cell]/b.pods[cell])
			}
		}
		return median(usages)
	}
	return 0
}

// peers is what an older pod used in each cell. Once the last has gone, as in a rollout, the total is taken to hold for
// as long as the new ones are young.
func (b baseline) peers(work []served) []float64 {
	each, last := make([]float64, b.grid.cells), -1
	for cell := range each {
		switch {
		case b.pods[cell] > 0:
			each[cell], last = b.use[cell]/b.pods[cell], cell
		case last >= 0 && float64(cell-last-1)*b.grid.step < measure.StartupAge.Seconds():
			each[cell] = each[last] * work[cell].share() / work[last].share()
		default:
			each[cell] = b.steady
		}
	}
	return each
}

func roomFor(pods []podSeries) cpu.UsageSeries {
	intervals := 0
	for _, pod := range pods {
		intervals += len(pod.usage)
	}
	return make(cpu.UsageSeries, 0, intervals)
}
