package timeline

import "math"

// Idle is what a pod uses with no load, in millicores.
type Idle struct {
	// Millicores is zero unless Known.
	Millicores float64
	Known      bool
	// AtMost is, unless Known, the least that the mean pod ever used.
	AtMost float64
}

// measureIdle goes by how the total drops when pods are taken away. A scale-down comes a window after the load has
// fallen, so the load has no reason to step just then.
func (p *HPAPast) measureIdle(work []served) Idle {
	idle := Idle{AtMost: math.Inf(1)}
	for _, w := range work {
		if w.pods > 0 {
			idle.AtMost = min(idle.AtMost, w.use/w.pods)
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
	for i := range drops {
		drops[i] = math.Abs(drops[i] - usual)
	}
	// A median's standard error is about 1.85 times the median deviation, over the root of the count.
	const fewest, standardErrors = 3, 2.5
	if len(drops) >= fewest && usual > standardErrors*1.85*median(drops)/math.Sqrt(float64(len(drops))) {
		usual = min(usual, idle.AtMost)
		return Idle{usual, true, usual}
	}
	return idle
}

// dropAt fits two lines of one slope to the total, before and after a scaling, and gives the step between them.
func (p *HPAPast) dropAt(cell int, from int32, work []served) (drop float64, known bool) {
	// reach is in seconds, and stays within the usual scale-down window.
	const reach = 270
	r := p.Timeline.recording
	blurred := int(math.Ceil((r.unseen() + r.Lag) / p.grid.step))
	side := func(first, direction int, replicas int32) (s line) {
		level := func(c int) bool { return c >= 0 && c < len(work) && p.Steps[c].Replicas == replicas }
		for i := 0; float64(i+1)*p.grid.step <= reach && level(first+(i+blurred)*direction); i++ {
			c := first + i*direction
			if !level(c) {
				break
			}
			if t, w := float64(c-cell), work[c]; i >= blurred && math.Abs(w.pods-float64(replicas)) < 0.01 {
				s = line{s.n + 1, s.t + t, s.use + w.use, s.tt + t*t, s.tUse + t*w.use}
			}
		}
		return s
	}
	b, a := side(cell-1, -1, from), side(cell, +1, p.Steps[cell].Replicas)
	if b.n < 2 || a.n < 2 {
		return 0, false
	}
	// A load that moves by a pod's worth in that time also bends, and that would read as a step.
	steepest := max(math.Abs(b.rise()/b.run()), math.Abs(a.rise()/a.run()))
	calm := steepest*reach/p.grid.step < b.use/b.n/float64(from)
	slope := (b.rise() + a.rise()) / (b.run() + a.run())
	return (b.use-slope*b.t)/b.n - (a.use-slope*a.t)/a.n, calm
}

// line has the sums for a least-squares fit of use over time, whose slope is rise over run.
type line struct{ n, t, use, tt, tUse float64 }

func (l line) rise() float64 { return l.tUse - l.t*l.use/l.n }

func (l line) run() float64 { return l.tt - l.t*l.t/l.n }
