package timeline

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxCostAfterReadyPercent is how much of a spike's CPU time may come after the pod became Ready, for the spike to
// still count as set aside by the HPA. It is not zero, because the readings are coarse.
const maxCostAfterReadyPercent = 15

// measureStartUps finds the start-up spikes, and measures the steady usage apart from them.
func (t *Timeline) measureStartUps() {
	t.usual = baselineOf(t.pods, t.steps)
	t.findSpikes()
	v, settled := &t.View, t.usageWithoutSpikes()
	if len(settled) > 0 {
		v.Steady = new(measure.RoundedUp(cpu.Quantile(settled, 0.5)))
		v.P95 = new(measure.RoundedUp(cpu.Quantile(settled, 0.95)))
		v.SettledPeak = new(measure.RoundedUp(settled.Peak()))
	}

	t.lastStartups = map[snapshot.Key]*measure.Startup{}
	for _, s := range t.spikes {
		startup := t.startupOf(s)
		v.Spikes = append(v.Spikes, report.Interval{
			Pod:        s.pod.name,
			Gone:       s.pod.present == nil,
			From:       startup.Started,
			Seconds:    startup.Lasted.Seconds(),
			Peak:       measure.RoundedUp(startup.Peak),
			InStartup:  true,
			CPUSeconds: startup.Cost,
		})
		if s.pod.present != nil {
			t.lastStartups[s.pod.present.Key] = startup
		}
		if s.pod.present != nil || len(t.lastStartups) == 0 {
			t.Startup = startup
		}
	}
}

// inStartup reports whether the pod was in a start-up spike at the given time.
func (t *Timeline) inStartup(pod string, at float64) bool {
	return slices.ContainsFunc(t.spikes, func(s seriesSpike) bool {
		return s.pod.name == pod && s.contains(at)
	})
}

func (t *Timeline) startupOf(s seriesSpike) *measure.Startup {
	var limit *int64
	if then := t.sizing.at(s.pod, s.start).Limit; then > 0 {
		limit = new(int64(then))
	}
	peak := s.usage.Peak()
	return &measure.Startup{
		Pod:           s.pod.name,
		Container:     t.View.Container,
		Started:       unixTime(s.start),
		Restarted:     s.isRestart(),
		Cost:          s.cost(),
		Lasted:        s.lasted(),
		Limit:         limit,
		SlowedByLimit: limit != nil && 100*peak >= measure.NearLimitPercent*float64(*limit),
		HPA:           t.hpa,
		Counted:       t.countedByHPA(s),
		Peak:          peak,
		Steady:        s.steady,
	}
}

// countedByHPA returns whether the HPA took a spike for load, which depends on when the pod became Ready.
func (t *Timeline) countedByHPA(s seriesSpike) measure.Counted {
	pod, ready := s.pod.present, s.pod.readyAfter(s.start)
	watched := t.hpa != nil && (t.View.HPATarget != nil || t.View.Container != "")
	switch {
	case watched && ready == 0 && pod != nil && pod.Ready != nil && !pod.Ready.IsTrue():
		return measure.SetAside
	case !watched || ready == 0:
		return measure.MayHaveCounted
	case 100*s.usage.SecondsAbove(s.steady, ready) <= maxCostAfterReadyPercent*s.cost():
		return measure.SetAside
	}
	return measure.CountedAsLoad
}
