package timeline

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

const (
	// StepFactor is the least ratio of the two levels of a step.
	StepFactor = 1.8
	// StepMargin is the least millicores between them.
	StepMargin = 50
)

// These are in seconds.
const (
	// StepLasts is how long the new level has to have held.
	StepLasts = 5 * 60
	// stepTakes is the longest that the way from one level to the other may take.
	stepTakes = 5 * 60
	// stepGlance is how much of each level is looked at first.
	stepGlance = 3 * 60
	// The level before a step is that of the last hour, of which at least ten minutes are known.
	stepBaseline, leastStepBaseline = 60 * 60, 10 * 60
)

// These are the shares of the time, before a step and after it, that may be on the other level's side.
const straysBefore, straysAfter = 0.1, 0.05

// UsageStep is a change of the total usage, with what else happened around that time.
type UsageStep struct {
	report.UsageStep
	// Now is the end of the history.
	Now    time.Time
	Events []StepEvent
}

// totals are the usage of all pods together, apart from start-ups, in the steps where each pod was read.
type totals struct {
	// at has the times at which the steps begin, and step their length.
	at, usage []float64
	step      float64
	// blurred is how many steps may read wrong as pods come and go, since each is read at other times.
	blurred int
}

func (t *Timeline) totals() totals {
	usage, pods := make([]float64, t.steps.cells), make([]float64, t.steps.cells)
	known := span{unix(t.View.DataFrom) + t.recording.Longest, unix(t.View.To)}
	for _, pod := range t.pods {
		for _, i := range pod.usage {
			for cell, share := range t.steps.over(i.From, i.To) {
				usage[cell] += share * i.Millicores
				pods[cell] += share
			}
		}
		if last := pod.usage[len(pod.usage)-1].To; pod.present != nil && unix(t.View.To)-last <= t.recording.Longest {
			known.to = min(known.to, last)
		}
	}
	for _, s := range t.spikes {
		for _, i := range s.usage {
			for cell, share := range t.steps.over(i.From, i.To) {
				usage[cell] -= share * max(0, i.Millicores-s.steady)
			}
		}
	}
	all, holes := totals{step: t.steps.step}, union(slices.Clone(t.holes))
	all.blurred = all.cells(t.recording.unseen())
	for cell := range usage {
		from, to := t.steps.start(cell), t.steps.start(cell+1)
		if pods[cell] > 0 && known.from <= from && to <= known.to && !holes.contain(from) && !holes.contain(to) {
			all.at, all.usage = append(all.at, from), append(all.usage, usage[cell])
		}
	}
	return all
}

func (s totals) cells(seconds float64) int { return max(2, int(math.Ceil(seconds/s.step))) }

func (s totals) index(t float64) int { return sort.SearchFloat64s(s.at, t) }

func mean(figures []float64) (sum float64) {
	for _, figure := range figures {
		sum += figure / float64(len(figures))
	}
	return sum
}

// levels are the usage before and after a step.
type levels struct{ before, after float64 }

func (l levels) apart() bool {
	low, high := min(l.before, l.after), max(l.before, l.after)
	return high >= StepFactor*low && high-low >= StepMargin
}

// isNew reports whether a usage is nearer to the level after the step, as a ratio.
func (l levels) isNew(usage float64) bool {
	low, high := min(l.before, l.after), max(l.before, l.after)
	between := max(math.Sqrt(low*high), high/3)
	return (usage > between) == (l.after > l.before)
}

// holds reports whether all but so many of the usages are on one side.
func (l levels) holds(usages []float64, onNewSide bool, strays int) bool {
	for _, usage := range usages {
		if l.isNew(usage) != onNewSide {
			if strays--; strays < 0 {
				return false
			}
		}
	}
	return true
}

// lastStep looks for the newest abrupt change that has lasted until now. It is nil if there is none.
func (s totals) lastStep(now float64) *report.UsageStep {
	glance, way := s.cells(stepGlance), s.cells(stepTakes)
	for end := len(s.usage) - glance; end >= way+glance; end-- {
		begin := end - way
		before := s.usage[begin-glance : begin]
		l := levels{mean(before), mean(s.usage[end : end+glance])}
		acrossAHole := s.at[end]-s.at[begin] > 2*float64(way)*s.step
		if !l.apart() || !l.holds(before, false, 0) || acrossAHole {
			continue
		}
		at := begin + max(0, slices.IndexFunc(s.usage[begin:end+glance], l.isNew))
		if step := s.stepAt(at, l, now); step != nil {
			return step
		}
	}
	return nil
}

// stepAt is nil unless the usage had been on one side until then, and has been on the other since.
func (s totals) stepAt(at int, l levels, now float64) *report.UsageStep {
	before := s.usage[min(s.index(s.at[at]-stepBaseline), max(0, at-s.cells(leastStepBaseline))):at]
	after := s.usage[at:]
	latest := mean(s.usage[len(s.usage)-s.cells(stepGlance):])
	if now-s.at[at] < StepLasts || len(before) < s.cells(leastStepBaseline) || !l.isNew(latest) {
		return nil
	}
	strays := func(usages []float64, share float64) int { return max(s.blurred, int(share*float64(len(usages)))) }
	wasOld := l.holds(before, false, strays(before, straysBefore))
	if !wasOld || !l.holds(after, true, strays(after, straysAfter)) || s.isDaily(at, l) {
		return nil
	}
	// Both levels are those next to the step, since a daily cycle may have moved either one further off.
	l = levels{median(slices.Clone(before)), median(slices.Clone(after[:min(len(after), s.cells(stepBaseline))]))}
	if !l.apart() {
		return nil
	}
	return &report.UsageStep{Timestamp: unixTime(s.at[at]), From: measure.RoundedUp(l.before), To: measure.RoundedUp(l.after)}
}

// isDaily reports whether the usage made the same step a day earlier.
func (s totals) isDaily(at int, l levels) bool {
	const slack = 10 * 60
	then := s.at[at] - lastDay.Seconds()
	before, after := s.index(then-slack), s.index(then+slack)
	return s.at[0] <= then-slack && !l.isNew(s.usage[before]) && l.isNew(s.usage[after])
}
