package cpu

import (
	"cmp"
	"slices"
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

// Course is the use of a container or a pod, oldest first. It has holes where nothing is known.
type Course []Interval

// shortestInterval keeps a start time that was rounded to a second from giving a huge first rate.
const shortestInterval = 8

// CourseOf turns a run's counter into rates. It leaves a hole at a reset, and between readings further apart
// than longest.
func CourseOf(run *snapshot.Run, longest float64) (course Course) {
	if len(run.Readings) == 0 {
		return nil
	}
	before := run.Readings[0]
	start := float64(run.StartedAt.Unix())
	startedJustBefore := !run.StartedAt.IsZero() && start < before.At() && before.At()-start <= longest
	if startedJustBefore {
		before = snapshot.Reading{start, 0}
	}
	for _, r := range run.Readings {
		switch elapsed, used := r.At()-before.At(), r.Seconds()-before.Seconds(); {
		case used < 0, elapsed > longest:
			before = r
		case elapsed >= shortestInterval:
			millicores := min(Core*used/elapsed, snapshot.MaxFigure/1e6)
			course = append(course, Interval{before.At(), r.At(), millicores})
			before = r
		}
	}
	return course
}

// Sum adds up the courses of a pod's containers, whose readings are taken at different times.
func Sum(courses []Course) (sum Course) {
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

// Quantile is the use that the given share of the time stays at or below. The course must not be empty.
func (c Course) Quantile(share float64) float64 {
	byUse := func(a, b Interval) int { return cmp.Compare(a.Millicores, b.Millicores) }
	sorted := slices.SortedFunc(slices.Values(c), byUse)
	var total, passed float64
	for _, i := range sorted {
		total += i.Seconds()
	}
	for _, i := range sorted {
		if passed += i.Seconds(); passed >= share*total {
			return i.Millicores
		}
	}
	return sorted[len(sorted)-1].Millicores
}

// Peak is the highest use.
func (c Course) Peak() (peak float64) {
	for _, i := range c {
		peak = max(peak, i.Millicores)
	}
	return peak
}

// SecondsAbove is the CPU time spent above a level of use, from a time on.
func (c Course) SecondsAbove(level, from float64) (seconds float64) {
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
		span := Growth(c.Cgroup)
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
