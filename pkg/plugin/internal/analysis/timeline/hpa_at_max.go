package timeline

import (
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// TimeAtMax is the time in which an HPA was at its maximum while a metric asked for more replicas.
type TimeAtMax struct {
	Shortage
	// Max is maxReplicas at the worst time, and Wanted is the count that the metric asked for then.
	Max, Wanted int32
	// Running is the most pods that had a usage at any of that time. It is below Max if some never started.
	Running int32
	// OtherMetric names the metric that asked for Wanted, unless that is the CPU metric.
	OtherMetric string
	// Assumed is true if the maximum of that time is not on record. Max is then today's.
	Assumed bool
}

// TimeAtMax returns the time in which maxReplicas held the HPA back, or nil if it never did. Being at the maximum is
// not enough, since an HPA also stays there while it waits to scale down.
func (p *HPAPast) TimeAtMax() *TimeAtMax {
	var held []interval
	var worst TimeAtMax
	for cell := range p.Steps {
		step := &p.Steps[cell]
		if !step.ReplicasKnown || step.Replicas != step.Max {
			continue
		}
		wanted, metric := p.wantedAt(cell)
		if wanted <= step.Max {
			continue
		}
		held = append(held, interval{p.grid.start(cell), p.grid.start(cell + 1)})
		worst.Running = max(worst.Running, toCount(math.Round(step.Pods)))
		if wanted > worst.Wanted {
			worst.Max, worst.Wanted, worst.OtherMetric = step.Max, wanted, metric
		}
	}
	shortage, found := p.Timeline.shortageOf(held, p.Timeline.recording.Longest)
	if !found {
		return nil
	}
	worst.Shortage = shortage
	worst.Assumed = p.View.Basis["maxReplicas"] == report.Assumed
	return &worst
}

// wantedAt returns the most replicas that a metric above its tolerance asked for in a step, or zero if none was above
// it. otherMetric names that metric, unless it is the CPU metric. Start-up spikes are left out, since more replicas
// would only bring more of them.
func (p *HPAPast) wantedAt(cell int) (wanted int32, otherMetric string) {
	step := &p.Steps[cell]
	propose := func(ratio, pods float64, name string) {
		if count := toCount(math.Ceil(ratio * pods)); ratio > 1+p.HPA.Tolerance.Up && count > wanted {
			wanted, otherMetric = count, name
		}
	}
	if step.Reading >= 0 && step.Target > 0 && step.Usage > 0 {
		withoutStartUps := 1 - step.StartUp/step.Usage
		propose(withoutStartUps*p.ratioAt(cell), min(math.Round(step.Pods), float64(step.Replicas)), "")
	}
	for _, past := range p.recorded.Metrics {
		reading, known := past.Reading.At(p.grid.middle(cell))
		if target := past.Target.LastKnown(p.grid.middle(cell), 0); known && target > 0 && !p.isCPUMetric(past) {
			propose(reading/target, float64(step.Replicas), past.Name)
		}
	}
	return wanted, otherMetric
}

// ratioAt returns the CPU metric's reading in a step as a multiple of its target. Just after a scale-up, the recorded
// reading is still that of the fewer pods, so the pods' own usage is taken if that is lower.
func (p *HPAPast) ratioAt(cell int) float64 {
	step := &p.Steps[cell]
	ratio := step.Reading / step.Target
	before := p.Steps[p.grid.cell(p.grid.middle(cell)-controllerLag)]
	if perPod := p.UsageOnTarget(step.Settings); before.Replicas < step.Replicas && perPod > 0 {
		return min(ratio, step.Usage/step.Pods/perPod)
	}
	return ratio
}
