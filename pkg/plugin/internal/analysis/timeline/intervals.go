package timeline

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"
)

// interval is a range of time, in Unix seconds.
type interval struct{ from, to float64 }

// overlap returns the number of seconds that the two intervals have in common.
func (s interval) overlap(other interval) float64 {
	return max(0, min(s.to, other.to)-max(s.from, other.from))
}

// intervals is a list of intervals that are in order and do not overlap.
type intervals []interval

// union merges the intervals that overlap or touch. It sorts its argument in place.
func union(all []interval) (joined intervals) {
	slices.SortFunc(all, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	for _, s := range all {
		if last := len(joined) - 1; last >= 0 && s.from <= joined[last].to {
			joined[last].to = max(joined[last].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func (ss intervals) contain(t float64) bool {
	i := sort.Search(len(ss), func(i int) bool { return ss[i].to >= t })
	return i < len(ss) && ss[i].from <= t
}

// cover reports whether an interval lies wholly within one of the intervals.
func (ss intervals) cover(s interval) bool {
	i := sort.Search(len(ss), func(i int) bool { return ss[i].to >= s.to })
	return i < len(ss) && ss[i].from <= s.from
}

// intersect reports whether an interval has any time in common with the intervals.
func (ss intervals) intersect(s interval) bool {
	i := sort.Search(len(ss), func(i int) bool { return ss[i].to > s.from })
	return i < len(ss) && ss[i].from < s.to
}

// secondsAfter returns how many seconds of the intervals lie after t.
func (ss intervals) secondsAfter(t float64) (seconds float64) {
	for _, s := range ss {
		seconds += max(0, s.to-max(s.from, t))
	}
	return seconds
}

// grid cuts a range of time into cells of equal length. Its times are in Unix seconds.
type grid struct {
	from, step float64
	cells      int
}

func gridOf(from, to time.Time, cells int) grid {
	return grid{unix(from), max(to.Sub(from).Seconds(), 1) / float64(cells), cells}
}

func (g grid) start(cell int) float64 { return g.from + float64(cell)*g.step }

func (g grid) middle(cell int) float64 { return g.start(cell) + g.step/2 }

func (g grid) end(cell int) time.Time {
	return unixTime(g.from).Add(time.Duration(float64(cell+1) * g.step * float64(time.Second)))
}

// over yields each cell that the time between from and to touches, with the ratio of the cell that it covers.
func (g grid) over(from, to float64) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		first := int(min(max(0, from-g.from)/g.step, float64(g.cells)))
		for cell := first; cell < g.cells && g.start(cell) < to; cell++ {
			covered := (min(to, g.start(cell+1)) - max(from, g.start(cell))) / g.step
			if covered > 0 && !yield(cell, covered) {
				return
			}
		}
	}
}

// mean returns the time-weighted mean of the figures over an interval. There is one figure for each cell.
func (g grid) mean(figures []float64, over interval) float64 {
	var sum, cells float64
	for cell, covered := range g.over(over.from, over.to) {
		sum += covered * figures[cell]
		cells += covered
	}
	return sum / cmp.Or(cells, 1)
}

// cell returns the cell that contains t, or the nearest cell if t is outside the grid.
func (g grid) cell(t float64) int { return int(min(max(0, t-g.from)/g.step, float64(g.cells-1))) }

func unixTime(seconds float64) time.Time { return time.Unix(int64(seconds), 0).UTC() }

// unix returns t in Unix seconds, or zero for the zero time.
func unix(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.Unix())
}
