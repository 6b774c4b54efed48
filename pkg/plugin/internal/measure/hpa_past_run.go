package measure

import (
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// summary leaves out the scalings, which are added with their words.
func (p *HPAPast) summary() report.Run {
	run, step := report.Run{LowReplicas: math.MaxInt32, Series: p.sliced()}, p.grid.step
	add := func(total **float64, amount float64, when bool) {
		if *total == nil {
			*total = new(0.0)
		}
		if when {
			**total += amount
		}
	}
	for _, m := range p.moments {
		if !m.Counted {
			continue
		}
		run.Seconds, run.MeanReplicas = run.Seconds+step, run.MeanReplicas+step*float64(m.Replicas)
		run.LowReplicas, run.PeakReplicas = min(run.LowReplicas, m.Replicas), max(run.PeakReplicas, m.Replicas)
		if m.Replicas >= m.Max {
			run.SecondsAtMax += step
		}
		if m.Request > 0 {
			add(&run.RequestedCoreHours, float64(m.Replicas)*m.Request/cpu.Core*step/3600, true)
			add(&run.SecondsAboveRequest, step, m.Use > m.Pods*m.Request)
		}
		if m.Limit > 0 {
			add(&run.SecondsNearLimit, step, m.Pods > 0 && 100*m.Use >= NearLimitPercent*m.Pods*m.Limit)
		}
	}
	if run.LowReplicas = min(run.LowReplicas, run.PeakReplicas); run.Seconds > 0 {
		run.MeanReplicas /= run.Seconds
	}
	return run
}

func (p *HPAPast) sliced() []report.RunPoint {
	cut := p.timeline.slices()
	points := make([]report.RunPoint, cut.cells)
	for i, m := range p.moments {
		// The margin keeps a moment that ends where a slice begins out of it.
		for slice := range cut.over(p.grid.start(i)+0.001, p.grid.start(i+1)-0.001) {
			if point := &points[slice]; m.Counted {
				point.Timestamp, point.Replicas = cut.end(slice), max(point.Replicas, m.Replicas)
				if m.Reading >= 0 && (point.Reading == nil || m.Reading > *point.Reading) {
					point.Reading = new(math.Round(m.Reading))
				}
			}
		}
	}
	return slices.DeleteFunc(points, func(point report.RunPoint) bool { return point.Timestamp.IsZero() })
}
