package cpu

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Interval is a mean use between two times, in Unix seconds.
type Interval struct {
	From, To   float64
	Millicores float64
}

// Seconds is its length.
func (i Interval) Seconds() float64 { return i.To - i.From }

// Middle is the time halfway through it.
func (i Interval) Middle() float64 { return (i.From + i.To) / 2 }

// UsageSeries is the use of a container or a pod, oldest first. It has holes where nothing is known.
type UsageSeries []Interval

// shortestInterval keeps a start time that was rounded to a second from giving a huge first rate.
const shortestInterval = 8

// Sampling is how a store has kept a counter, in seconds.
type Sampling struct {
	// Spacing is the usual time between two readings. Those further apart than Longest have a hole between them.
	Spacing, Longest float64
	// Lag is how much older than its time a reading may be.
	Lag float64
	// MostCores, unless zero, is the fastest that it can grow. A faster step is a hole too.
	MostCores float64
}

// UsageSeries turns a counter into rates, with a hole at each reset. The counter was zero at start, unless that is zero.
func (s Sampling) UsageSeries(readings []snapshot.Reading, start float64) UsageSeries {
	course := make(UsageSeries, 0, len(readings))
	fromStart := start > 0 && len(readings) > 0 && start < readings[0].At()
	if fromStart {
		readings = slices.Concat([]snapshot.Reading{{start, 0}}, readings)
	}
	for from, i := 0, 1; i <= len(readings); i++ {
		if i < len(readings) && s.follows(readings[i-1], readings[i]) {
			continue
		}
		unbroken := readings[from:i]
		if s.Lag > 0 && len(unbroken) > 1 {
			unbroken = calmest(unbroken, s.Lag, fromStart && from == 0)
		}
		course, from = s.appendRates(course, unbroken), i
	}
	return course
}

func (s Sampling) follows(before, r snapshot.Reading) bool {
	return s.CanGrow(before, r) && r.At()-before.At() <= s.Longest
}

// CanGrow reports whether one run of a counter can have both readings. Their times may be rounded to a second.
func (s Sampling) CanGrow(before, r snapshot.Reading) bool {
	grown := r.Seconds() - before.Seconds()
	return grown >= 0 && (s.MostCores == 0 || grown <= s.MostCores*(r.At()-before.At()+s.Lag+1))
}

// appendRates cuts the long legs of a calmed path into intervals of the usual length.
func (s Sampling) appendRates(course UsageSeries, readings []snapshot.Reading) UsageSeries {
	before := readings[0]
	for _, r := range readings[1:] {
		elapsed, parts := r.At()-before.At(), 1.0
		if elapsed < shortestInterval {
			continue
		} else if s.Lag > 0 {
			parts = max(1, math.Round(elapsed/max(s.Spacing, shortestInterval)))
		}
		millicores := min(Core*(r.Seconds()-before.Seconds())/elapsed, snapshot.MaxFigure/1e6)
		from := before.At()
		for left := parts - 1; left >= 0; left-- {
			to := r.At() - left*elapsed/parts
			course, from = append(course, Interval{from, to, millicores}), to
		}
		before = r
	}
	return course
}

// Sum adds up the courses of a pod's containers, whose readings are taken at different times.
func Sum(courses []UsageSeries) (sum UsageSeries) {
	if len(courses) == 1 {
		return courses[0]
	}
	type edge struct {
		at, millicores float64
		open           int
	}
	var edges []edge
	for _, i := range slices.Concat(courses...) {
		edges = append(edges, edge{i.From, i.Millicores, +1}, edge{i.To, -i.Millicores, -1})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	var level edge
	for _, e := range edges {
		if level.open > 0 && e.at > level.at {
			sum = append(sum, Interval{level.at, e.at, max(0, level.millicores)})
		}
		level = edge{e.at, level.millicores + e.millicores, level.open + e.open}
	}
	return sum
}

// Quantile is the use that the given share of the time stays at or below. There must be an interval. It reorders
// them, but only as far as it needs to: a week has too many to sort.
func Quantile(intervals []Interval, share float64) float64 {
	var wanted float64
	for _, i := range intervals {
		wanted += share * i.Seconds()
	}
	for dice := rand.New(rand.NewPCG(1, 1)); ; {
		pivot := intervals[dice.IntN(len(intervals))].Millicores
		lower, secondsLower := moveUp(intervals, func(use float64) bool { return use < pivot })
		equal, secondsEqual := moveUp(intervals[lower:], func(use float64) bool { return use <= pivot })
		switch {
		case lower > 0 && secondsLower >= wanted:
			intervals = intervals[:lower]
		case lower+equal == len(intervals) || secondsLower+secondsEqual >= wanted:
			return pivot
		default:
			intervals, wanted = intervals[lower+equal:], wanted-secondsLower-secondsEqual
		}
	}
}

// moveUp puts the intervals whose use passes a test first, and gives their number and their length.
func moveUp(intervals []Interval, passes func(use float64) bool) (count int, seconds float64) {
	for at, i := range intervals {
		if passes(i.Millicores) {
			intervals[at], intervals[count] = intervals[count], i
			count, seconds = count+1, seconds+i.Seconds()
		}
	}
	return count, seconds
}

// After leaves out the intervals that have ended by a time.
func (c UsageSeries) After(t float64) UsageSeries {
	return c[sort.Search(len(c), func(i int) bool { return c[i].To > t }):]
}

// Until cuts the course off at a time. It changes the last interval in place.
func (c UsageSeries) Until(t float64) UsageSeries {
	c = c[:sort.Search(len(c), func(i int) bool { return c[i].From >= t })]
	if last := len(c) - 1; last >= 0 {
		c[last].To = min(c[last].To, t)
	}
	return c
}

// Peak is the highest use.
func (c UsageSeries) Peak() (peak float64) {
	for _, i := range c {
		peak = max(peak, i.Millicores)
	}
	return peak
}

// SecondsAbove is the CPU time spent above a level of use, from a time on.
func (c UsageSeries) SecondsAbove(level, from float64) (seconds float64) {
	for _, i := range c {
		seconds += max(0, i.Millicores-level) / Core * max(0, i.To-max(i.From, from))
	}
	return seconds
}

// Sampled is a pod's use by the growth of its containers' counters, or nil unless each running one has a window.
func Sampled(pod *snapshot.Pod) *snapshot.Sample {
	var sample snapshot.Sample
	containers := pod.LongRunning()
	if pod.Sandboxed() { // only the whole is known, which is a row without a name if there are several
		whole := &snapshot.Container{Cgroup: pod.Cgroup}
		if len(containers) == 1 {
			whole.Name = containers[0].Name
		}
		containers = []*snapshot.Container{whole}
	}
	for _, c := range containers {
		if c.Waiting != "" {
			continue
		}
		span := Increase(c.Cgroup)
		if span == nil || span.UsageSeconds == nil {
			return nil
		}
		// One that restarted during the window is measured from its start.
		startedLongAgo := span.SinceStart && span.Window > 2*time.Minute
		if startedLongAgo || span.Window.Seconds() < shortestInterval {
			return nil
		}
		nanocores := int64(min(1e9**span.UsageSeconds/span.Window.Seconds(), snapshot.MaxFigure))
		sample.Containers = append(sample.Containers, snapshot.ContainerUsage{Name: c.Name, Nanocores: &nanocores})
		if sample.Time.IsZero() || span.Time.Before(sample.Time) {
			sample.Time, sample.Window = span.Time, snapshot.Seconds(span.Window.Seconds())
		}
	}
	if len(sample.Containers) == 0 {
		return nil
	}
	return &sample
}
