package timeline

import (
	"math"
	"slices"
	"sort"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// UsageStepFactor is the least factor by which the usage has to rise or fall to count as a usage step.
	UsageStepFactor = 1.8
	// UsageStepMargin is the least number of millicores by which the usage has to rise or fall.
	UsageStepMargin = 50
)

// These durations are in seconds.
const (
	// UsageStepMinSeconds is how long the usage has to have stayed at the new level.
	UsageStepMinSeconds = 5 * 60
	// UsageStepMaxSeconds is the longest time that the change from one level to the other may take.
	UsageStepMaxSeconds = 5 * 60
	// stepSampleLength is the time over which the usage is averaged for a first estimate of each level.
	stepSampleLength = 3 * 60
	// The old level is measured over UsageStepBaselineSeconds before the change. At least minStepBaseline of data must
	// exist.
	UsageStepBaselineSeconds, minStepBaseline = 60 * 60, 10 * 60
)

// outliersBefore and outliersAfter are the ratios of the time, before and after a usage step, for which the usage may
// be nearer to the other level.
const outliersBefore, outliersAfter = 0.1, 0.05

// UsageStep is an abrupt and lasting change of the total usage, with the events that happened around that time.
type UsageStep struct {
	report.UsageStep
	Clock  words.Clock
	Events []UsageStepEvent
}

// totalUsage is the usage of all pods together, apart from start-up spikes. It has only the cells of the grid in which
// every pod has a reading.
type totalUsage struct {
	// at has the time at which each cell begins, and usage has the millicores in that cell.
	at, usage []float64
	// step is the length of a cell in seconds.
	step float64
	// uncertainCells is the number of cells that may be wrong when pods come and go, since each pod is read at
	// different times.
	uncertainCells int
}

func (t *Timeline) totalUsage() totalUsage {
	usage, pods := make([]float64, t.steps.cells), make([]float64, t.steps.cells)
	known := interval{unix(t.View.DataFrom) + t.recording.Longest, unix(t.View.To)}
	for _, pod := range t.pods {
		for _, i := range pod.usage {
			for cell, covered := range t.steps.over(i.From, i.To) {
				usage[cell] += covered * i.Millicores
				pods[cell] += covered
			}
		}
		if last := pod.usage[len(pod.usage)-1].To; pod.lastsToEnd && unix(t.View.To)-last <= t.recording.Longest {
			known.to = min(known.to, last)
		}
	}
	for _, s := range t.spikes {
		for _, i := range s.usage {
			for cell, covered := range t.steps.over(i.From, i.To) {
				usage[cell] -= covered * max(0, i.Millicores-s.steady)
			}
		}
	}
	all, holes := totalUsage{step: t.steps.step}, union(slices.Clone(t.holes))
	all.uncertainCells = all.cells(t.recording.maxUnseenSeconds())
	for cell := range usage {
		from, to := t.steps.start(cell), t.steps.start(cell+1)
		if pods[cell] > 0 && known.from <= from && to <= known.to && !holes.contain(from) && !holes.contain(to) {
			all.at, all.usage = append(all.at, from), append(all.usage, usage[cell])
		}
	}
	return all
}

// cells returns the number of cells that cover a duration, and at least two.
func (s totalUsage) cells(seconds float64) int { return max(2, int(math.Ceil(seconds/s.step))) }

// index returns the first cell that begins at or after t.
func (s totalUsage) index(t float64) int { return sort.SearchFloat64s(s.at, t) }

func mean(figures []float64) (sum float64) {
	for _, figure := range figures {
		sum += figure / float64(len(figures))
	}
	return sum
}

// stepLevels holds the usage before and after a usage step.
type stepLevels struct{ before, after float64 }

// farApart reports whether the levels differ enough for a usage step.
func (l stepLevels) farApart() bool {
	low, high := min(l.before, l.after), max(l.before, l.after)
	return high >= UsageStepFactor*low && high-low >= UsageStepMargin
}

// isNew reports whether a usage is nearer to the new level than to the old. The dividing line is the geometric mean of
// the levels, but at least a third of the higher level, which matters when the lower level is near zero.
func (l stepLevels) isNew(usage float64) bool {
	low, high := min(l.before, l.after), max(l.before, l.after)
	between := max(math.Sqrt(low*high), high/3)
	return (usage > between) == (l.after > l.before)
}

// holds reports whether the usages are all on the given side of the dividing line, apart from the allowed number of
// outliers.
func (l stepLevels) holds(usages []float64, onNewSide bool, outliers int) bool {
	for _, usage := range usages {
		if l.isNew(usage) != onNewSide {
			outliers--
			if outliers < 0 {
				return false
			}
		}
	}
	return true
}

// lastStep returns the newest abrupt change that has lasted until now, or nil if there is none.
func (s totalUsage) lastStep(now float64) *report.UsageStep {
	sample, transition := s.cells(stepSampleLength), s.cells(UsageStepMaxSeconds)
	for end := len(s.usage) - sample; end >= transition+sample; end-- {
		begin := end - transition
		before := s.usage[begin-sample : begin]
		l := stepLevels{mean(before), mean(s.usage[end : end+sample])}
		if !l.farApart() || !l.holds(before, false, 0) || s.hasHole(begin, end) {
			continue
		}
		at := begin + max(0, slices.IndexFunc(s.usage[begin:end+sample], l.isNew))
		if s.hasHole(at-1, at) {
			continue // The change lies somewhere in the hole, so neither its time nor its speed is known.
		}
		if step := s.stepAt(at, l, now); step != nil {
			return step
		}
	}
	return nil
}

// hasHole reports whether two cells are more than twice as far apart as a usage step may take.
func (s totalUsage) hasHole(from, to int) bool {
	return s.at[to]-s.at[from] > 2*float64(s.cells(UsageStepMaxSeconds))*s.step
}

// stepAt returns the usage step at a cell. It returns nil unless the usage was at the old level until then, and has
// been at the new level since.
func (s totalUsage) stepAt(at int, l stepLevels, now float64) *report.UsageStep {
	before := s.usage[min(s.index(s.at[at]-UsageStepBaselineSeconds), max(0, at-s.cells(minStepBaseline))):at]
	after := s.usage[at:]
	latest := mean(s.usage[len(s.usage)-s.cells(stepSampleLength):])
	if now-s.at[at] < UsageStepMinSeconds || len(before) < s.cells(minStepBaseline) || !l.isNew(latest) {
		return nil
	}
	outliers := func(usages []float64, ratio float64) int {
		return max(s.uncertainCells, int(ratio*float64(len(usages))))
	}
	wasOld := l.holds(before, false, outliers(before, outliersBefore))
	if !wasOld || !l.holds(after, true, outliers(after, outliersAfter)) || s.isDaily(at, l) {
		return nil
	}
	// Both levels are measured next to the change, since a daily cycle may move the usage at more distant times.
	after = after[:min(len(after), s.cells(UsageStepBaselineSeconds))]
	l = stepLevels{median(slices.Clone(before)), median(slices.Clone(after))}
	if !l.farApart() {
		return nil
	}
	return &report.UsageStep{
		Timestamp: unixTime(s.at[at]),
		From:      measure.RoundedUp(l.before),
		To:        measure.RoundedUp(l.after),
	}
}

// isDaily reports whether the usage made the same change a day earlier, give or take ten minutes.
func (s totalUsage) isDaily(at int, l stepLevels) bool {
	const slack = 10 * 60
	then := s.at[at] - lastDay.Seconds()
	before, after := s.index(then-slack), s.index(then+slack)
	return s.at[0] <= then-slack && !l.isNew(s.usage[before]) && l.isNew(s.usage[after])
}
