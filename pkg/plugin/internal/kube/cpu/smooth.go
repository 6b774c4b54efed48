package cpu

import (
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// smoothReadings corrects counter readings that were each taken up to lag seconds before their timestamp, as happens
// when Prometheus stores a cached cAdvisor value under the time of the scrape. Rates computed directly from such
// readings show peaks and dips that never happened.
//
// Each reading bounds the true counter from both sides: the counter had reached the value by the timestamp, and had not
// exceeded it lag seconds earlier. Of all curves between those bounds, the shortest has the lowest peak rate. So a
// constant load becomes one straight line, and any rise in the rate is real. smoothReadings returns the vertices of
// that shortest path.
//
// If exactStart is true, the timestamp of the first reading is exact.
func smoothReadings(readings []snapshot.Reading, lag float64, exactStart bool) []snapshot.Reading {
	first, last := readings[0], readings[len(readings)-1]
	if !exactStart {
		first = snapshot.Reading{first.At() - lag, first.Seconds()}
	}
	f := funnel{path: []snapshot.Reading{first}}
	next := 0
	for _, reading := range readings {
		for ; next < len(readings) && readings[next].At()-lag <= reading.At(); next++ {
			f.add(snapshot.Reading{readings[next].At() - lag, readings[next].Seconds()}, upper)
		}
		f.add(reading, lower)
	}
	f.add(last, upper)
	path := f.path
	if path[len(path)-1] != last {
		path = append(path, last)
	}

	if !exactStart {
		path = trimSlowEnd(path, lag)
	}
	slices.Reverse(path)
	path = trimSlowEnd(path, lag)
	slices.Reverse(path)
	return path
}

// side selects the lower or the upper bound on the counter.
type side int

const (
	lower side = iota
	upper
)

// funnel finds the shortest path between a lower and an upper bound, using the funnel algorithm. The points of the
// bounds must be added in time order.
type funnel struct {
	path []snapshot.Reading
	// bounds holds, for each side, the points after the end of path that may still become vertices of the path.
	bounds [2][]snapshot.Reading
}

// add adds a point to one bound, and extends the path by the vertices that this makes final.
func (f *funnel) add(p snapshot.Reading, boundary side) {
	end := f.path[len(f.path)-1]
	if p.At() <= end.At() {
		return
	}
	// constrains reports whether p lies on the line through the two points or on its inner side, which is above the
	// line for the lower bound and below it for the upper bound.
	constrains := func(from, through snapshot.Reading) bool {
		cross := (through.At()-from.At())*(p.Seconds()-from.Seconds()) -
			(through.Seconds()-from.Seconds())*(p.At()-from.At())
		return boundary == lower && cross >= 0 || boundary == upper && cross <= 0
	}
	same, opposite := f.bounds[boundary], f.bounds[1-boundary]
	for len(same) > 1 && constrains(same[len(same)-2], same[len(same)-1]) {
		same = same[:len(same)-1]
	}
	if len(same) == 1 && constrains(end, same[0]) {
		same = same[:0]
	}
	for len(same) == 0 && len(opposite) > 0 && opposite[0].At() < p.At() && constrains(end, opposite[0]) {
		end = opposite[0]
		opposite = opposite[1:]
		f.path = append(f.path, end)
	}
	f.bounds[boundary] = append(same, p)
	f.bounds[1-boundary] = opposite
}

// trimSlowEnd removes a false dip in the rate at the start of the path, or at its end if the path is reversed. The end
// point was placed as far out as the lag allows, which makes the outermost segments slower than the next one. They are
// given the rate of that next segment, as long as this moves the end point by no more than the lag.
func trimSlowEnd(path []snapshot.Reading, lag float64) []snapshot.Reading {
	rate := func(a, b snapshot.Reading) float64 { return (b.Seconds() - a.Seconds()) / (b.At() - a.At()) }
	outermost := path[0]
	const rounding = 1e-6
	for len(path) > 2 {
		next := rate(path[1], path[2])
		at := path[1].At() - (path[1].Seconds()-outermost.Seconds())/next
		alreadyFaster := next < rate(path[0], path[1])*(1-rounding)
		movesTooFar := math.Abs(at-outermost.At()) > lag*(1+rounding)
		if next <= 0 || alreadyFaster || movesTooFar {
			break
		}
		path = path[1:]
		path[0] = snapshot.Reading{at, outermost.Seconds()}
	}
	return path
}
