package timeline

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/autoscale"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// controllerLag is the seconds from a change in use to the count in the status: metrics-server's window and its
// scrape, and two passes of the controller.
const controllerLag = 90

// PastScaling is a change of the count, with the figures behind its reason.
type PastScaling struct {
	report.Scaling
	// Reading is the highest before a rise, or the lowest before a fall. It is negative if it is not known.
	Reading, Target float64
	// Usage is the pods' total at its highest or lowest likewise, and Needed the replicas that put it on target.
	Usage, Needed float64
	// InRollout says that a rollout was going on, or had just ended.
	InRollout bool
	// Change is set for a changed setting, and Metric for another metric if that can be named.
	Change *report.SettingChange
	Metric string
}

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

// explain looks at the time in which the controller made up its mind. For a fall, that includes its window, and
// the reason is whatever had held the count up.
func (p *HPAPast) explain(change report.Scaling, earlier []PastScaling) PastScaling {
	at, blur := unix(change.Timestamp), p.Timeline.recording.unseen()
	just := span{at - controllerLag - blur, at + blur}
	s, deciding := PastScaling{Scaling: change}, just
	if s.Up() {
		deciding.from -= p.up.Seconds()
	} else {
		deciding.from -= p.down.Seconds()
	}
	held := p.survey(deciding)
	s.Target, s.InRollout = held.target, held.rollingOut
	if s.Reading, s.Usage, s.Needed = held.reading.high, held.use.high, held.needed.high; !s.Up() {
		last := p.survey(just)
		s.Reading, s.Usage, s.Needed = last.reading.low, last.use.low, last.needed.low
	}
	s.Change, s.Metric = p.changeBehind(s, just, deciding), p.otherMetricBehind(s, deciding)
	s.Why = p.why(s, held, p.wantedOtherwise(s, just))
	// A policy takes the count down in steps, long after what held it up has ended.
	if n := len(earlier); n > 0 && !s.Up() && held.asked <= float64(s.To) && s.Why != report.NotByHPA {
		before := earlier[n-1]
		sameCause := !before.Up() || before.Why == report.ForStartUp
		if sameCause && s.Change == nil && s.Timestamp.Sub(before.Timestamp) <= autoscale.LongestPolicy {
			s.Why, s.Change, s.Metric = before.Why, before.Change, before.Metric
		}
	}
	return s
}

// why takes the first cause that accounts for most of the step, and then one that accounts for some of it.
func (p *HPAPast) why(s PastScaling, held pressure, wantedOtherwise bool) report.Why {
	// noise is how far the counters may overstate what the controller saw.
	const noise = 1.2
	some, most := float64(min(s.From, s.To)), (float64(s.From)+float64(s.To)-1)/2
	if s.Up() {
		most = max(most, some*(1+p.HPA.Tolerance.Up))
	}
	switch {
	case s.Change != nil:
		return report.ForSetting
	case wantedOtherwise:
		return report.NotByHPA
	case !s.Up() && s.To > 0 && s.Needed > noise*some:
		return report.WhyUnknown
	case held.settled > most:
		return report.ForLoad
	case held.asked > most && held.startUp:
		return report.ForStartUp
	case s.Metric != "" || p.Metric == nil:
		return report.ForOtherMetric
	case held.asked > some && held.startUp && held.settled <= some:
		return report.ForStartUp
	case s.InRollout && held.settled <= some:
		return report.ForRollout
	case held.asked > some, !s.Up() && len(p.HPA.Metrics) == 1 && s.Reading >= 0:
		return report.ForLoad
	}
	return report.WhyUnknown
}

// pressure is what a stretch of the past asked of the HPA.
type pressure struct {
	reading, use, needed extremes
	// settled is the most replicas that were needed apart from start-ups. asked is the most by any figure: the
	// controller's own reading can show a peak that the counters are too coarse for.
	settled, asked, target float64
	startUp, rollingOut    bool
}

// extremes are negative until there is a value.
type extremes struct{ low, high float64 }

func (e *extremes) add(value float64) {
	if e.high = max(e.high, value); e.low < 0 || value < e.low {
		e.low = value
	}
}

func (p *HPAPast) survey(over span) pressure {
	none := extremes{-1, -1}
	s := pressure{reading: none, use: none, needed: none}
	for cell := range p.grid.over(over.from, over.to) {
		m := p.Steps[cell]
		s.target, s.startUp, s.rollingOut = m.Target, s.startUp || m.StartUp > 0, s.rollingOut || m.RollingOut
		if perPod := p.UsageOnTarget(m.Settings); m.Reading >= 0 && perPod > 0 {
			s.reading.add(m.Reading)
			s.use.add(m.Usage)
			s.needed.add(m.Usage / perPod)
			s.settled = max(s.settled, (m.Usage-m.StartUp)/perPod)
			s.asked = max(s.asked, s.needed.high, m.Reading/m.Target*min(m.Pods, float64(m.Replicas)))
		}
	}
	return s
}

// changeBehind is a bound that the count followed, or a target or a request that moved the way it did.
func (p *HPAPast) changeBehind(s PastScaling, just, deciding span) *report.SettingChange {
	for i, c := range slices.Backward(p.View.Changes) {
		at, raised := unix(c.Timestamp), c.To > c.From
		within, explains := deciding, raised != s.Up()
		switch c.Setting {
		case report.MinSetting, report.MaxSetting:
			explains = raised == s.Up() && (float64(s.To) == c.To || float64(s.From) == c.From)
			if c.Setting == report.MinSetting && s.Up() {
				within, explains = just, float64(s.To) == c.To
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

// wantedOtherwise reports whether the HPA's own wish was recorded all the while, and never went as far as the new
// count. A scrape can miss the wish for one step of several.
func (p *HPAPast) wantedOtherwise(s PastScaling, just span) bool {
	for cell := range p.grid.over(just.from, just.to) {
		desired, known := p.recorded.Desired.At(p.grid.middle(cell))
		if !known || toCount(desired) == s.To || (toCount(desired) > s.To) == s.Up() {
			return false
		}
	}
	return true
}

// otherMetricBehind names a metric that asked for more than the lower of the two counts.
func (p *HPAPast) otherMetricBehind(s PastScaling, deciding span) string {
	for _, past := range p.recorded.Metrics {
		for cell := range p.grid.over(deciding.from, deciding.to) {
			at, replicas := p.grid.middle(cell), float64(p.Steps[cell].Replicas)
			reading, known := past.Reading.At(at)
			target := past.Target.Setting(at, 0)
			if known && target > 0 && !p.isOwn(past) && reading/target*replicas > float64(min(s.From, s.To)) {
				return past.Name
			}
		}
	}
	return ""
}
