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

// Interval is the mean CPU usage between two times, which are in Unix seconds.
type Interval struct {
	From, To   float64
	Millicores float64
}

// Seconds returns the length of the interval.
func (i Interval) Seconds() float64 { return i.To - i.From }

// Middle returns the time halfway through the interval.
func (i Interval) Middle() float64 { return (i.From + i.To) / 2 }

// UsageSeries is the CPU usage of a container or a pod over time, oldest first. Times with unknown usage have no
// interval.
type UsageSeries []Interval

// shortestInterval is the shortest time, in seconds, over which a rate is computed. Start times are rounded to a
// second, so a shorter first interval could give a huge rate.
const shortestInterval = 8

// longestWindowSinceStart is the greatest age at which a container's lifetime average counts as its present usage.
const longestWindowSinceStart = 2 * time.Minute

// Sampling describes how a metrics store sampled a CPU counter. All times are in seconds.
type Sampling struct {
	// Spacing is the usual time between two readings. Usage is unknown between readings that are more than Longest
	// apart.
	Spacing, Longest float64
	// Lag is how long before its timestamp a reading may have been taken.
	Lag float64
	// MaxCores is the highest possible usage in cores, or zero if there is no bound. Usage is unknown between readings
	// that imply more.
	MaxCores float64
}

// UsageSeries converts the readings of a counter to rates, leaving out each interval in which the counter was reset.
// The start is the time at which the counter was zero, or 0 if that is unknown.
func (s Sampling) UsageSeries(readings []snapshot.Reading, start float64) UsageSeries {
	series := make(UsageSeries, 0, len(readings))
	fromStart := start > 0 && len(readings) > 0 && start < readings[0].At()
	if fromStart {
		readings = slices.Concat([]snapshot.Reading{{start, 0}}, readings)
	}
	for from, i := 0, 1; i <= len(readings); i++ {
		if i < len(readings) && s.isContinuous(readings[i-1], readings[i]) {
			continue
		}
		continuous := readings[from:i]
		if s.Lag > 0 && len(continuous) > 1 {
			continuous = smoothReadings(continuous, s.Lag, fromStart && from == 0)
		}
		series = s.appendRates(series, continuous)
		from = i
	}
	return series
}

// isContinuous reports whether a rate can be computed between two consecutive readings.
func (s Sampling) isContinuous(before, r snapshot.Reading) bool {
	return s.CanGrow(before, r) && r.At()-before.At() <= s.Longest
}

// CanGrow reports whether the counter can have gone from one reading to the other without a reset, and without
// exceeding MaxCores. It allows for the lag, and for timestamps that are rounded to a second.
func (s Sampling) CanGrow(before, r snapshot.Reading) bool {
	increase := r.Seconds() - before.Seconds()
	return increase >= 0 && (s.MaxCores == 0 || increase <= s.MaxCores*(r.At()-before.At()+s.Lag+1))
}

// appendRates appends the rates between consecutive readings to the series. Smoothed readings can be far apart, so if
// there is a lag, it splits each long interval into intervals of about the usual spacing.
func (s Sampling) appendRates(series UsageSeries, readings []snapshot.Reading) UsageSeries {
	before := readings[0]
	for _, r := range readings[1:] {
		elapsed := r.At() - before.At()
		if elapsed < shortestInterval {
			continue
		}
		parts := 1.0
		if s.Lag > 0 {
			parts = max(1, math.Round(elapsed/max(s.Spacing, shortestInterval)))
		}
		millicores := min(Core*(r.Seconds()-before.Seconds())/elapsed, snapshot.MaxFigure/1e6)
		from := before.At()
		for left := parts - 1; left >= 0; left-- {
			to := r.At() - left*elapsed/parts
			series = append(series, Interval{from, to, millicores})
			from = to
		}
		before = r
	}
	return series
}

// Sum adds up the usage series of a pod's containers. Their intervals need not line up.
func Sum(all []UsageSeries) (sum UsageSeries) {
	if len(all) == 1 {
		return all[0]
	}
	type edge struct {
		at, millicores float64
		open           int
	}
	var edges []edge
	for _, i := range slices.Concat(all...) {
		edges = append(edges, edge{i.From, i.Millicores, +1}, edge{i.To, -i.Millicores, -1})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	var total edge
	for _, e := range edges {
		if total.open > 0 && e.at > total.at {
			sum = append(sum, Interval{total.at, e.at, max(0, total.millicores)})
		}
		total = edge{e.at, total.millicores + e.millicores, total.open + e.open}
	}
	return sum
}

// Quantile returns the lowest usage that is not exceeded for the given fraction of the time. The slice must not be
// empty, and is reordered. Quantile uses quickselect, because a week has too many intervals to sort.
func Quantile(intervals []Interval, fraction float64) float64 {
	var wanted float64
	for _, i := range intervals {
		wanted += fraction * i.Seconds()
	}
	random := rand.New(rand.NewPCG(1, 1))
	for {
		pivot := intervals[random.IntN(len(intervals))].Millicores
		lower, secondsLower := partition(intervals, func(usage float64) bool { return usage < pivot })
		equal, secondsEqual := partition(intervals[lower:], func(usage float64) bool { return usage <= pivot })
		switch {
		case lower > 0 && secondsLower >= wanted:
			intervals = intervals[:lower]
		case lower+equal == len(intervals) || secondsLower+secondsEqual >= wanted:
			return pivot
		default:
			intervals = intervals[lower+equal:]
			wanted = wanted - secondsLower - secondsEqual
		}
	}
}

// partition moves the intervals whose usage matches to the front, and returns their number and their total length.
func partition(intervals []Interval, matches func(usage float64) bool) (count int, seconds float64) {
	for at, i := range intervals {
		if matches(i.Millicores) {
			intervals[at], intervals[count] = intervals[count], i
			count++
			seconds += i.Seconds()
		}
	}
	return count, seconds
}

// After returns the intervals that end after time t.
func (s UsageSeries) After(t float64) UsageSeries {
	return s[sort.Search(len(s), func(i int) bool { return s[i].To > t }):]
}

// Until returns the series up to time t. It shortens the last interval in place.
func (s UsageSeries) Until(t float64) UsageSeries {
	s = s[:sort.Search(len(s), func(i int) bool { return s[i].From >= t })]
	if last := len(s) - 1; last >= 0 {
		s[last].To = min(s[last].To, t)
	}
	return s
}

// Peak returns the highest usage, in millicores.
func (s UsageSeries) Peak() (peak float64) {
	for _, i := range s {
		peak = max(peak, i.Millicores)
	}
	return peak
}

// SecondsAbove returns the CPU seconds that were used in excess of the given millicores, counting from the given time.
func (s UsageSeries) SecondsAbove(millicores, from float64) (seconds float64) {
	for _, i := range s {
		seconds += max(0, i.Millicores-millicores) / Core * max(0, i.To-max(i.From, from))
	}
	return seconds
}

// SampleFromCounters computes a pod's usage from the increase of its containers' cgroup counters. It returns nil
// unless every running container has counters that cover a recent window.
func SampleFromCounters(pod *snapshot.Pod) *snapshot.Sample {
	var sample snapshot.Sample
	containers := pod.LongRunning()
	// A sandboxed pod has counters only for the pod as a whole. They are reported as one container, which has no name
	// if the pod has several.
	if pod.Sandboxed() {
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
		delta := Increase(c.Cgroup)
		if delta == nil || delta.UsageSeconds == nil {
			return nil
		}
		// A container that restarted during the window is measured from its start. An average over a longer life would
		// not describe the present.
		startedLongAgo := delta.SinceStart && delta.Window > longestWindowSinceStart
		if startedLongAgo || delta.Window.Seconds() < shortestInterval {
			return nil
		}
		nanocores := int64(min(1e9**delta.UsageSeconds/delta.Window.Seconds(), snapshot.MaxFigure))
		sample.Containers = append(sample.Containers, snapshot.ContainerUsage{Name: c.Name, Nanocores: &nanocores})
		if sample.Time.IsZero() || delta.Time.Before(sample.Time) {
			sample.Time, sample.Window = delta.Time, snapshot.Seconds(delta.Window.Seconds())
		}
	}
	if len(sample.Containers) == 0 {
		return nil
	}
	return &sample
}
