package timeline

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
)

const (
	// minSettledReadings is how many readings of older pods are needed to know the steady usage.
	minSettledReadings = 4
	// youngSteadyQuantile is the quantile of the usage that is taken as steady while all pods are new.
	youngSteadyQuantile = 0.1
)

// baseline estimates what a pod would use if it were not starting up. It goes by the older pods, which are those that
// have run for at least measure.StartupAge.
type baseline struct {
	// steady is the median usage of the older pods or, while all pods are new, a low quantile of their usage.
	steady float64
	// known is true if there are enough readings of older pods.
	known bool
	grid  grid
	// usage and pods are the total usage and the number of the older pods, in each cell of the grid.
	usage, pods []float64
}

func baselineOf(pods []podSeries, over grid) baseline {
	b := baseline{grid: over, usage: make([]float64, over.cells), pods: make([]float64, over.cells)}
	var young cpu.UsageSeries
	settled := preallocatedSeries(pods)
	for _, pod := range pods {
		for _, i := range pod.usage {
			soonAfter := func(start float64) bool { return i.To > start && i.From-start < measure.StartupAge.Seconds() }
			if slices.ContainsFunc(pod.starts, soonAfter) {
				young = append(young, i)
				continue
			}
			settled = append(settled, i)
			for cell, covered := range over.over(i.From, i.To) {
				b.usage[cell] += covered * i.Millicores
				b.pods[cell] += covered
			}
		}
	}
	b.known = len(settled) >= minSettledReadings
	if b.known {
		b.steady = cpu.Quantile(settled, 0.5)
	} else {
		b.steady = cpu.Quantile(append(young, settled...), youngSteadyQuantile)
	}
	return b
}

// during returns the expected usage of one pod between two times. That is more than the steady usage if the older pods
// were busy then, because a new pod that joins busy pods takes its part of their load.
func (b baseline) during(from, to float64) float64 {
	var usage, pods float64
	for cell, covered := range b.grid.over(from, to) {
		usage += covered * b.usage[cell]
		pods += covered * b.pods[cell]
	}
	if pods == 0 {
		return max(b.steady, b.lastBefore(from))
	}
	return max(b.steady, usage/pods)
}

// lastBefore returns what an older pod used just before the last one ended, if that was within measure.StartupAge
// before t. Otherwise it returns zero. It takes the median of the last two minutes, since a pod's very last reading may
// show its shutdown.
func (b baseline) lastBefore(t float64) float64 {
	const lastSeconds = 120
	for last := b.grid.cell(t); last >= 0 && t-b.grid.start(last+1) < measure.StartupAge.Seconds(); last-- {
		if b.pods[last] == 0 {
			continue
		}
		var usages []float64
		for cell := range b.grid.over(b.grid.middle(last)-lastSeconds, b.grid.middle(last)) {
			if b.pods[cell] > 0 {
				usages = append(usages, b.usage[cell]/b.pods[cell])
			}
		}
		return median(usages)
	}
	return 0
}

// peerUsage returns what one older pod used in each cell. After the last older pod has ended, as in a rollout, it
// assumes that the total usage stays the same for as long as the new pods are starting up.
func (b baseline) peerUsage(work []servedLoad) []float64 {
	perPod, last := make([]float64, b.grid.cells), -1
	for cell := range perPod {
		switch {
		case b.pods[cell] > 0:
			perPod[cell], last = b.usage[cell]/b.pods[cell], cell
		case last >= 0 && float64(cell-last-1)*b.grid.step < measure.StartupAge.Seconds():
			perPod[cell] = perPod[last] * work[cell].perPodRatio() / work[last].perPodRatio()
		default:
			perPod[cell] = b.steady
		}
	}
	return perPod
}

// preallocatedSeries returns an empty series with the capacity for all readings of the pods.
func preallocatedSeries(pods []podSeries) cpu.UsageSeries {
	readings := 0
	for _, pod := range pods {
		readings += len(pod.usage)
	}
	return make(cpu.UsageSeries, 0, readings)
}
