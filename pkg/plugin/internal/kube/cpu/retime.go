package cpu

import (
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// calmest is for readings that were each taken up to lag seconds before their time. Rates between such times
// zigzag. All that is known is a corridor: the counter had reached each value by its time, and had not passed it lag
// seconds earlier. The shortest path through that corridor has the lowest peaks of all that fit, so a constant load
// is one straight line, and any rise on it did happen. It returns the corners of that path.
//
// With exactStart, the first reading is at its true time.
func calmest(readings []snapshot.Reading, lag float64, exactStart bool) []snapshot.Reading {
	first, last := readings[0], readings[len(readings)-1]
	if !exactStart {
		first = snapshot.Reading{first.At() - lag, first.Seconds()}
	}
	f := funnel{path: []snapshot.Reading{first}}
	next := 0
	for _, reached := range readings {
		for ; next < len(readings) && readings[next].At()-lag <= reached.At(); next++ {
			f.add(snapshot.Reading{readings[next].At() - lag, readings[next].Seconds()}, ceiling)
		}
		f.add(reached, floor)
	}
	f.add(last, ceiling)
	path := f.path
	if path[len(path)-1] != last {
		path = append(path, last)
	}

	if !exactStart {
		path = withoutFalseDip(path, lag)
	}
	slices.Reverse(path)
	path = withoutFalseDip(path, lag)
	slices.Reverse(path)
	return path
}

// side is a wall of the corridor.
type side int

const (
	floor side = iota
	ceiling
)

// funnel pulls a path taut between two walls, whose points come in the order of time.
type funnel struct {
	path []snapshot.Reading
	// walls are the points beyond the path's end at which it may yet bend.
	walls [2][]snapshot.Reading
}

func (f *funnel) add(p snapshot.Reading, on side) {
	end := f.path[len(f.path)-1]
	if p.At() <= end.At() {
		return
	}
	// presses reports whether p lies on or inside the line from one point through another.
	presses := func(from, through snapshot.Reading) bool {
		above := (through.At()-from.At())*(p.Seconds()-from.Seconds()) -
			(through.Seconds()-from.Seconds())*(p.At()-from.At())
		return on == floor && above >= 0 || on == ceiling && above <= 0
	}
	own, other := f.walls[on], f.walls[1-on]
	for len(own) > 1 && presses(own[len(own)-2], own[len(own)-1]) {
		own = own[:len(own)-1]
	}
	if len(own) == 1 && presses(end, own[0]) {
		own = own[:0]
	}
	for len(own) == 0 && len(other) > 0 && other[0].At() < p.At() && presses(end, other[0]) {
		end, other = other[0], other[1:]
		f.path = append(f.path, end)
	}
	f.walls[on], f.walls[1-on] = append(own, p), other
}

// withoutFalseDip mends the path's first end. That was put as far out as the lag allows, which makes its first legs
// slower than the next. They take the next one's rate, as long as the end moves by no more than the lag.
func withoutFalseDip(path []snapshot.Reading, lag float64) []snapshot.Reading {
	rate := func(a, b snapshot.Reading) float64 { return (b.Seconds() - a.Seconds()) / (b.At() - a.At()) }
	outermost := path[0]
	const rounding = 1e-6
	for len(path) > 2 {
		next := rate(path[1], path[2])
		at := path[1].At() - (path[1].Seconds()-outermost.Seconds())/next
		if next <= 0 || next < rate(path[0], path[1])*(1-rounding) || math.Abs(at-outermost.At()) > lag*(1+rounding) {
			break
		}
		path = path[1:]
		path[0] = snapshot.Reading{at, outermost.Seconds()}
	}
	return path
}
