package cpu

import (
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Printed is an amount together with the truncated percentage that kubectl printed beside it. Either may be nil.
type Printed struct{ Amount, Percent *int64 }

// ImpliedTotal estimates the total that the printed percentages refer to, such as a node's allocatable CPU. Each figure
// allows a range of totals, and the result is the middle of the range that all figures allow. If the ranges do not
// overlap, the figure with the highest percentage decides, because it is the most precise. The result is nil if no
// figure has both an amount and a percentage above zero.
func ImpliedTotal(figures ...Printed) *int64 {
	low, high := 0.0, math.Inf(1)
	var highestPercent, middleOfHighest float64
	for _, f := range figures {
		if f.Amount == nil || f.Percent == nil || *f.Amount <= 0 || *f.Percent <= 0 {
			continue
		}
		amount, percent := float64(*f.Amount), float64(*f.Percent)
		from, to := 100*amount/(percent+1), 100*amount/percent
		low, high = max(low, from), min(high, to)
		if percent > highestPercent {
			highestPercent, middleOfHighest = percent, (from+to)/2
		}
	}
	if highestPercent == 0 {
		return nil
	}
	middle := (low + high) / 2
	if low > high {
		middle = middleOfHighest
	}
	return new(int64(min(math.Ceil(middle), snapshot.MaxFigure)))
}

// ImpliedRequest estimates the request per pod from an HPA reading such as "5% (17m)". Both figures are truncated, so
// they allow a range of requests, and the result is the middle of that range. It is nil if a figure is unknown or
// zero: a reading of 0% puts no upper bound on the request.
func ImpliedRequest(averageMillicores, utilization *int64) *float64 {
	if averageMillicores == nil || utilization == nil || *utilization <= 0 || *averageMillicores <= 0 {
		return nil
	}
	average, percent := float64(*averageMillicores), float64(*utilization)
	low, high := math.Floor(100*average/(percent+1))+1, math.Ceil(100*(average+1)/percent)-1
	return new(math.Round((low + high) / 2))
}
