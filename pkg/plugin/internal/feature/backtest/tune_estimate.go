package backtest

import (
	"math"
	"slices"
)

// estimate is a point with rough lower bounds on its requested CPU and its score, which are computed without a
// backtest.
type estimate struct {
	point
	leastRequested, leastScore float64
}

// windows are an HPA's stabilization windows, in seconds.
type windows struct{ up, down int64 }

// estimate computes the bounds of a point. For each demand, it assumes the fewest pods that the HPA's tolerance allows.
func (s *space) estimate(p point) estimate {
	settings := s.settings(p)
	loadPerPod := s.loadPerPod(settings) + s.past.HPA.Tolerance.Up*s.past.UsageOnTarget(settings)
	demands := s.stabilizedDemands(windows{p[upAxis], p[downAxis]})
	var pods float64
	for _, demand := range demands {
		pods += min(max(math.Ceil(demand/loadPerPod), float64(settings.Min)), float64(settings.Max))
	}
	pods /= float64(len(demands))
	return estimate{p, s.requested(settings, pods), s.cost(settings, pods) * s.changePenalty(p)}
}

// stabilizedDemands returns evenly spaced quantiles of the demand that an HPA with these stabilization windows provides
// pods for. The scale-up window ignores short peaks, and the scale-down window ignores short dips.
func (s *space) stabilizedDemands(w windows) []float64 {
	const quantiles = 100
	if known := s.demands[w]; known != nil {
		return known
	}
	load := s.past.Load
	var demands []float64
	for i, step := range load.Steps {
		if s.past.Steps[i].ReplicasKnown {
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

// overWindow replaces each figure with what pick chooses from that figure and the given number of figures before it.
func overWindow(figures []float64, before int, pick func([]float64) float64) []float64 {
	picked := make([]float64, len(figures))
	for i := range figures {
		picked[i] = pick(figures[max(0, i-max(before, 0)) : i+1])
	}
	return picked
}
