package timeline

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// controllerLag is the number of seconds from a change in usage until the new count is in the HPA's status. It covers
// metrics-server's window and its scrape, and two sync periods of the controller.
const controllerLag = 90

// PastScaling is a change of the replica count, with the figures that explain it.
type PastScaling struct {
	report.Scaling
	// Reading is the highest value of the metric before a scale-up, or the lowest before a scale-down. It is negative
	// if it is not known.
	Reading, Target float64
	// Usage is the pods' total usage, likewise at its highest or lowest. Needed is the number of replicas that would
	// put that usage on target.
	Usage, Needed float64
	// InRollout is true if a rollout was going on, or had just ended.
	InRollout bool
	// Change is the changed setting that caused the scaling, if there is one.
	Change *report.SettingChange
	// Metric names the metric other than CPU that caused the scaling, if one is known.
	Metric string
}

// explainScalings returns every change of the replica count, each with its reason.
func (p *HPAPast) explainScalings() (all []PastScaling) {
	for cell, from := range scalings(p.Steps) {
		s := PastScaling{Scaling: report.Scaling{
			Timestamp: unixTime(p.grid.start(cell)), From: from, To: p.Steps[cell].Replicas, Why: report.NotByHPA,
		}}
		if p.HPA != nil {
			s = p.explain(s.Scaling, all)
		}
		all = append(all, s)
	}
	return all
}

// explain finds the reason for a scaling in the interval on which the controller based its decision. That interval
// includes the stabilization window, so the reason for a scale-down is whatever had kept the count high.
func (p *HPAPast) explain(change report.Scaling, earlier []PastScaling) PastScaling {
	at, uncertainty := unix(change.Timestamp), p.Timeline.recording.maxUnseenSeconds()
	recent := interval{at - controllerLag - uncertainty, at + uncertainty}
	s, deciding := PastScaling{Scaling: change}, recent
	if s.Up() {
		deciding.from -= p.upWindow.Seconds()
	} else {
		deciding.from -= p.downWindow.Seconds()
	}
	summary := p.summarize(deciding)
	s.Target, s.InRollout = summary.target, summary.rollingOut
	if s.Up() {
		s.Reading, s.Usage, s.Needed = summary.reading.high, summary.usage.high, summary.needed.high
	} else {
		last := p.summarize(recent)
		s.Reading, s.Usage, s.Needed = last.reading.low, last.usage.low, last.needed.low
	}
	s.Change = p.changeBehind(s, recent, deciding)
	s.Metric = p.otherMetricBehind(s, deciding)
	s.Why = p.reasonFor(s, summary, p.desiredOtherwise(s, recent))
	// A scale-down policy lowers the count bit by bit, long after the cause of the high count has ended. Such a
	// scale-down inherits the reason of the scaling before it.
	if n := len(earlier); n > 0 && !s.Up() && summary.asked <= float64(s.To) && s.Why != report.NotByHPA {
		before := earlier[n-1]
		sameCause := !before.Up() || before.Why == report.ForStartUp
		if sameCause && s.Change == nil && s.Timestamp.Sub(before.Timestamp) <= autoscale.LongestPolicy {
			s.Why, s.Change, s.Metric = before.Why, before.Change, before.Metric
		}
	}
	return s
}

// reasonFor returns the first cause that accounts for most of the change in replicas or, if there is none, the first
// that accounts for some of it.
func (p *HPAPast) reasonFor(s PastScaling, summary intervalSummary, desiredOtherwise bool) report.ScalingCause {
	// noise is the factor by which the counters may overstate what the controller saw.
	const noise = 1.2
	// A cause accounts for some or for most of the change if it asked for more replicas than these.
	some, most := float64(min(s.From, s.To)), (float64(s.From)+float64(s.To)-1)/2
	if s.Up() {
		most = max(most, some*(1+p.HPA.Tolerance.Up))
	}
	switch {
	case s.Change != nil:
		return report.ForSetting
	case desiredOtherwise:
		return report.NotByHPA
	case !s.Up() && s.To > 0 && s.Needed > noise*some:
		return report.WhyUnknown
	case summary.withoutStartUps > most:
		return report.ForLoad
	case summary.asked > most && summary.startUp:
		return report.ForStartUp
	case s.Metric != "" || p.Metric == nil:
		return report.ForOtherMetric
	case summary.asked > some && summary.startUp && summary.withoutStartUps <= some:
		return report.ForStartUp
	case s.InRollout && summary.withoutStartUps <= some:
		return report.ForRollout
	case summary.asked > some, !s.Up() && len(p.HPA.Metrics) == 1 && s.Reading >= 0:
		return report.ForLoad
	}
	return report.WhyUnknown
}

// intervalSummary sums up the steps of an interval: what the HPA read, and how many replicas that called for.
type intervalSummary struct {
	reading, usage, needed extremes
	// withoutStartUps is the most replicas that the usage called for, apart from start-up spikes.
	withoutStartUps float64
	// asked is the most replicas that either the usage or the controller's own reading called for. The reading can
	// show a peak that the counters are too coarse for.
	asked float64
	// target is the HPA's target at the end of the interval.
	target float64
	// startUp and rollingOut are true if any step had a start-up spike or a rollout.
	startUp, rollingOut bool
}

// extremes holds the lowest and the highest of some values. Both are negative until a value is added.
type extremes struct{ low, high float64 }

func (e *extremes) add(value float64) {
	e.high = max(e.high, value)
	if e.low < 0 || value < e.low {
		e.low = value
	}
}

func (p *HPAPast) summarize(over interval) intervalSummary {
	none := extremes{-1, -1}
	s := intervalSummary{reading: none, usage: none, needed: none}
	for cell := range p.grid.over(over.from, over.to) {
		step := p.Steps[cell]
		s.target = step.Target
		s.startUp = s.startUp || step.StartUp > 0
		s.rollingOut = s.rollingOut || step.RollingOut
		if perPod := p.UsageOnTarget(step.Settings); step.Reading >= 0 && perPod > 0 {
			s.reading.add(step.Reading)
			s.usage.add(step.Usage)
			s.needed.add(step.Usage / perPod)
			s.withoutStartUps = max(s.withoutStartUps, (step.Usage-step.StartUp)/perPod)
			s.asked = max(s.asked, s.needed.high, step.Reading/step.Target*min(step.Pods, float64(step.Replicas)))
		}
	}
	return s
}

// changeBehind returns the changed setting that explains a scaling, or nil. That is either a minimum or maximum that
// the count followed, or a target or request that moved in the direction which causes such a scaling.
func (p *HPAPast) changeBehind(s PastScaling, recent, deciding interval) *report.SettingChange {
	for i, c := range slices.Backward(p.View.Changes) {
		at, raised := unix(c.Timestamp), c.To > c.From
		within, explains := deciding, raised != s.Up()
		switch c.Setting {
		case report.MinSetting, report.MaxSetting:
			explains = raised == s.Up() && (float64(s.To) == c.To || float64(s.From) == c.From)
			if c.Setting == report.MinSetting && s.Up() {
				within = recent
				explains = float64(s.To) == c.To
			}
		case report.RequestSetting:
			within.from -= measure.RolloutLength.Seconds()
		}
		if explains && within.from <= at && at <= within.to {
			return &p.View.Changes[i]
		}
	}
	return nil
}

// desiredOtherwise reports whether the HPA's desiredReplicas was recorded throughout the interval, and never went as
// far as the new count. A value beyond the new count agrees with the scaling, because a scrape can miss one of several
// quick changes.
func (p *HPAPast) desiredOtherwise(s PastScaling, recent interval) bool {
	for cell := range p.grid.over(recent.from, recent.to) {
		desired, known := p.recorded.Desired.At(p.grid.middle(cell))
		if !known || toCount(desired) == s.To || (toCount(desired) > s.To) == s.Up() {
			return false
		}
	}
	return true
}

// otherMetricBehind returns the name of a recorded metric, other than the CPU metric, that asked for more replicas than
// the lower of the scaling's two counts. It returns an empty string if there is none.
func (p *HPAPast) otherMetricBehind(s PastScaling, deciding interval) string {
	for _, past := range p.recorded.Metrics {
		for cell := range p.grid.over(deciding.from, deciding.to) {
			at, replicas := p.grid.middle(cell), float64(p.Steps[cell].Replicas)
			reading, known := past.Reading.At(at)
			target := past.Target.LastKnown(at, 0)
			if known && target > 0 && !p.isCPUMetric(past) && reading/target*replicas > float64(min(s.From, s.To)) {
				return past.Name
			}
		}
	}
	return ""
}
