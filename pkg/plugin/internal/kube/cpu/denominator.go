package cpu

import (
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Printed is an amount with the truncated percentage that kubectl printed beside it. Either may be absent.
type Printed struct{ Amount, Percent *int64 }

// ImpliedWhole is the middle of the denominators that allow all the printed figures, or nil if they
// give no upper bound. Where they disagree, the highest percentage, which says the most, decides.
func ImpliedWhole(figures ...Printed) *int64 {
	low, high := 0.0, math.Inf(1)
	var highestPercent, itsMiddle float64
	for _, f := range figures {
		if f.Amount == nil || f.Percent == nil || *f.Amount <= 0 || *f.Percent <= 0 {
			continue
		}
		amount, percent := float64(*f.Amount), float64(*f.Percent)
		from, to := 100*amount/(percent+1), 100*amount/percent
		low, high = max(low, from), min(high, to)
		if percent > highestPercent {
			highestPercent, itsMiddle = percent, (from+to)/2
		}
	}
	if highestPercent == 0 {
		return nil
	}
	middle := (low + high) / 2
	if low > high {
		middle = itsMiddle
	}
	return new(int64(min(math.Ceil(middle), snapshot.MaxFigure)))
}
