package timeline

import "math"

// Idle is what a pod uses when it has no load, in millicores.
type Idle struct {
	// Millicores is zero unless Known is true.
	Millicores float64
	Known      bool
	// AtMost is an upper bound. It equals Millicores if that is known, and otherwise the lowest mean usage of a pod.
	AtMost float64
}

// measureIdle estimates the idle usage from how far the total usage drops when pods are removed. A scale-down comes a
// whole stabilization window after the load has fallen, so the load itself is unlikely to drop just then.
func (p *HPAPast) measureIdle(work []servedLoad) Idle {
	idle := Idle{AtMost: math.Inf(1)}
	for _, w := range work {
		if w.pods > 0 {
			idle.AtMost = min(idle.AtMost, w.usage/w.pods)
		}
	}
	var drops []float64
	for cell, from := range scalings(p.Steps) {
		if gone := from - p.Steps[cell].Replicas; gone > 0 {
			if drop, known := p.dropAt(cell, from, work); known {
				drops = append(drops, drop/float64(gone))
			}
		}
	}
	usual := median(drops)
	deviations := make([]float64, len(drops))
	for i, drop := range drops {
		deviations[i] = math.Abs(drop - usual)
	}
	const (
		minDrops          = 3
		minStandardErrors = 2.5
		// A median's standard error is about this factor times the median deviation, divided by the root of the count.
		errorPerDeviation = 1.85
	)
	noise := minStandardErrors * errorPerDeviation * median(deviations) / math.Sqrt(float64(len(drops)))
	if len(drops) >= minDrops && usual > noise {
		usual = min(usual, idle.AtMost)
		return Idle{usual, true, usual}
	}
	return idle
}

// dropAt returns how far the total usage dropped at a scale-down. It fits two parallel lines to the total, one before
// and one after the scaling, and takes the distance between them. The drop is not known if there are too few readings,
// or if the load was changing quickly.
func (p *HPAPast) dropAt(cell int, from int32, work []servedLoad) (drop float64, known bool) {
	// reach is how many seconds are used on each side. It stays within the default scale-down stabilization window.
	const reach = 270
	// A cell is used only if the number of serving pods is this close to the replica count.
	const podsTolerance = 0.01
	r := p.Timeline.recording
	uncertainCells := int(math.Ceil((r.maxUnseenSeconds() + r.Lag) / p.grid.step))
	side := func(first, direction int, replicas int32) (s lineFit) {
		hasReplicas := func(c int) bool { return c >= 0 && c < len(work) && p.Steps[c].Replicas == replicas }
		for i := 0; float64(i+1)*p.grid.step <= reach && hasReplicas(first+(i+uncertainCells)*direction); i++ {
			c := first + i*direction
			if !hasReplicas(c) {
				break
			}
			t, w := float64(c-cell), work[c]
			if i >= uncertainCells && math.Abs(w.pods-float64(replicas)) < podsTolerance {
				s = lineFit{s.n + 1, s.t + t, s.usage + w.usage, s.tt + t*t, s.tUsage + t*w.usage}
			}
		}
		return s
	}
	before, after := side(cell-1, -1, from), side(cell, +1, p.Steps[cell].Replicas)
	if before.n < 2 || after.n < 2 {
		return 0, false
	}
	// A load that changes by one pod's usage within reach is unlikely to be linear, and a curve would look like a drop.
	steepest := max(math.Abs(before.rise()/before.run()), math.Abs(after.rise()/after.run()))
	isSteady := steepest*reach/p.grid.step < before.usage/before.n/float64(from)
	slope := (before.rise() + after.rise()) / (before.run() + after.run())
	return (before.usage-slope*before.t)/before.n - (after.usage-slope*after.t)/after.n, isSteady
}

// lineFit holds the sums for a least-squares fit of usage over time. The slope of the line is rise divided by run.
type lineFit struct{ n, t, usage, tt, tUsage float64 }

func (l lineFit) rise() float64 { return l.tUsage - l.t*l.usage/l.n }

func (l lineFit) run() float64 { return l.tt - l.t*l.t/l.n }
