package backtest

import (
	"math"
	"slices"
)

// estimate is a point with about the least that it can come to, which takes no backtest.
type estimate struct {
	point
	leastRequested, leastScore float64
}

// windows are an HPA's stabilization windows, in seconds.
type windows struct{ up, down int64 }

// estimate takes the fewest pods that the HPA's tolerance allows for each demand.
func (s *space) estimate(p point) estimate {
	settings := s.settings(p)
	work := s.work(settings) + s.Past.HPA.Tolerance.Up*s.Past.UsageOnTarget(settings)
	demands := s.heldDemands(windows{p[upAxis], p[downAxis]})
	var pods float64
	for _, demand := range demands {
		pods += min(max(math.Ceil(demand/work), float64(settings.Min)), float64(settings.Max))
	}
	pods /= float64(len(demands))
	return estimate{p, s.requested(settings, pods), s.cost(settings, pods) * s.surcharge(p)}
}

// heldDemands are evenly spaced quantiles of the demand that an HPA with these windows keeps pods for.
func (s *space) heldDemands(w windows) []float64 {
	const quantiles = 100
	if known := s.demands[w]; known != nil {
		return known
	}
	load := s.Past.Load
	var demands []float64
	for i, step := range load.Steps {
		if s.Past.Steps[i].Counted {
			demands = append(demands, step.Demand)
		}
	}
	demands = overWindow(demands, int(math.Ceil(float64(w.up)/load.Seconds)), slices.Min)
	demands = overWindow(demands, int(float64(w.down)/load.Seconds)-1, slices.Max)
	slices.Sort(demands)
	for i := range quantiles {
		s.demands[w] = append(s.demands[w], demands[i*len(demands)/quantiles])
	}
	return s.demands[w]
}

// overWindow picks, for each figure, from itself and so many before it.
func overWindow(figures []float64, before int, pick func([]float64) float64) []float64 {
	picked := make([]float64, len(figures))
	for i := range figures {
		picked[i] = pick(figures[max(0, i-max(before, 0)) : i+1])
	}
	return picked
}
