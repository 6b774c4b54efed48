package timeline

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// TimeAtMaxIn is like TimeAtMax, for simulated steps over the same range as the history.
func (p *HPAPast) TimeAtMaxIn(steps []Step) *TimeAtMax {
	simulated := *p
	simulated.Steps = steps
	simulated.recorded = snapshot.PastHPA{}
	return simulated.TimeAtMax()
}

// TimeNearLimitIn returns the time in which the busiest pod of simulated steps is near its limit, apart from start-up
// spikes. It returns nil if that pod never is.
func (p *HPAPast) TimeNearLimitIn(steps []Step) *Shortage {
	var near []interval
	for cell, step := range steps {
		if !step.ReplicasKnown || step.Pods == 0 || step.Limit == 0 {
			continue
		}
		step.Usage -= step.StartUp
		if 100*p.busiestPodUsage(cell, &step) >= measure.NearLimitPercent*step.Limit {
			near = append(near, interval{p.grid.start(cell), p.grid.start(cell + 1)})
		}
	}
	shortage, found := p.Timeline.shortageOf(near, p.Timeline.recording.Longest)
	if !found {
		return nil
	}
	return &shortage
}
