package timeline

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"
)

// span is a stretch of time, in Unix seconds.
type span struct{ from, to float64 }

// overlap is in seconds.
func (s span) overlap(other span) float64 { return max(0, min(s.to, other.to)-max(s.from, other.from)) }

// spans are in order, and do not overlap.
type spans []span

func union(all []span) (joined spans) {
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for _, s := range all {
		if last := len(joined) - 1; last >= 0 && s.from <= joined[last].to {
			joined[last].to = max(joined[last].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func (ss spans) contain(t float64) bool {
	i := sort.Search(len(ss), func(i int) bool { return ss[i].to >= t })
	return i < len(ss) && ss[i].from <= t
}

func (ss spans) secondsAfter(t float64) (seconds float64) {
	for _, s := range ss {
		seconds += max(0, s.to-max(s.from, t))
	}
	return seconds
}

// grid cuts time into equal cells.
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

// over yields each cell that a span touches, with the share of it that the span covers.
func (g grid) over(from, to float64) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		first := int(min(max(0, from-g.from)/g.step, float64(g.cells)))
		for cell := first; cell < g.cells && g.start(cell) < to; cell++ {
			share := (min(to, g.start(cell+1)) - max(from, g.start(cell))) / g.step
			if share > 0 && !yield(cell, share) {
				return
			}
		}
	}
}

// mean is that of a figure for each cell, over a span.
func (g grid) mean(figures []float64, over span) float64 {
	var sum, cells float64
	for cell, share := range g.over(over.from, over.to) {
		sum, cells = sum+share*figures[cell], cells+share
	}
	return sum / cmp.Or(cells, 1)
}

// cell is the nearest one.
func (g grid) cell(t float64) int { return int(min(max(0, t-g.from)/g.step, float64(g.cells-1))) }

func unixTime(seconds float64) time.Time { return time.Unix(int64(seconds), 0).UTC() }

// unix is zero for the zero time.
func unix(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.Unix())
}
