package timeline

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// UndoneWithin is how soon a rise shows that a scale-down was for nothing.
const UndoneWithin = 20 * time.Minute

// roundingError is the millicores by which a rate that equals a setting may be computed as above it.
const roundingError = 0.5

// PastRun is a course of the replicas, real or simulated.
type PastRun struct {
	// View lacks the scalings, which are added with their words.
	View     report.Run
	Scalings []PastScaling
}

// RunFigures sum up some moments.
type RunFigures struct {
	// Run lacks its series and its scalings.
	report.Run
	// Moves are the scalings, and Undone the scale-downs among them that a rise soon followed.
	Moves, Undone int
	// MeanUsage is that of all pods together, in millicores, and ExcessRatio the share of it that was Excess.
	MeanUsage, ExcessRatio float64
}

func (p *HPAPast) tell() PastRun {
	run := PastRun{p.Figures(p.Steps).Run, p.explainScalings()}
	run.View.Series = p.sliced()
	return run
}

// DescribeRun describes the same time as it would have gone otherwise, under an HPA with these windows.
func (p *HPAPast) DescribeRun(moments []Step, up, down time.Duration, changes []report.SettingChange) PastRun {
	other := *p
	other.Steps, other.up, other.down = moments, up, down
	other.recorded, other.View.Changes = snapshot.PastHPA{}, changes
	return other.tell()
}

// Distance is the mean by which other moments' counts differ from those that were. A count is on record a while
// after the load that led to it, so it takes the delay that fits best. Some demand must be known.
func (p *HPAPast) Distance(moments []Step) float64 {
	least := math.Inf(1)
	for delay := 0; float64(delay)*p.grid.step <= controllerLag; delay++ {
		var off, steps float64
		for i := range moments {
			if was := &p.Steps[min(i+delay, len(moments)-1)]; was.Counted && p.Load.Steps[i].Known {
				off, steps = off+math.Abs(float64(moments[i].Replicas-was.Replicas)), steps+1
			}
		}
		if steps > 0 {
			least = min(least, off/steps)
		}
	}
	return least
}

// scalings yields each moment whose count differs from the last one known, with that one.
func scalings(moments []Step) iter.Seq2[int, int32] {
	return func(yield func(int, int32) bool) {
		last := int32(-1)
		for i := range moments {
			if m := &moments[i]; m.Counted {
				if last >= 0 && m.Replicas != last && !yield(i, last) {
					return
				}
				last = m.Replicas
			}
		}
	}
}

// Figures are those of the moments that have a count. There is a moment for each step of the history.
func (p *HPAPast) Figures(moments []Step) RunFigures {
	f, step := RunFigures{Run: report.Run{LowReplicas: math.MaxInt32}}, p.grid.step
	add := func(total **float64, amount float64, when bool) {
		if *total == nil {
			*total = new(0.0)
		}
		if when {
			**total += amount
		}
	}
	coreHours := step / 3600 / cpu.Core
	otherContainers := p.OtherRequests()
	var ofRequest, ofLimit shares
	var used, excess float64
	for i := range moments {
		m := &moments[i]
		if !m.Counted {
			continue
		}
		f.Seconds, f.MeanReplicas = f.Seconds+step, f.MeanReplicas+step*float64(m.Replicas)
		f.LowReplicas, f.PeakReplicas = min(f.LowReplicas, m.Replicas), max(f.PeakReplicas, m.Replicas)
		used += m.Usage
		excess += m.Excess
		if m.Replicas >= m.Max && m.Max > 0 {
			f.SecondsAtMax += step
		}
		var busiest float64
		if m.Pods > 0 {
			busiest = p.busiest(i, m)
			ofRequest.add(busiest, m.Request)
			ofLimit.add(busiest, m.Limit)
		}
		if m.Request > 0 {
			add(&f.RequestedCoreHours, float64(m.Replicas)*(m.Request+otherContainers)*coreHours, true)
			add(&f.SecondsAboveRequest, step, busiest > m.Request+roundingError)
		}
		if m.Limit > 0 {
			add(&f.SecondsNearLimit, step, 100*busiest >= measure.NearLimitPercent*m.Limit)
		}
	}
	if f.LowReplicas = min(f.LowReplicas, f.PeakReplicas); f.Seconds > 0 {
		f.MeanReplicas /= f.Seconds
		f.MeanUsage = used * step / f.Seconds
	}
	if used > 0 {
		f.ExcessRatio = excess / used
	}
	fell := -1
	for cell, from := range scalings(moments) {
		if f.Moves++; moments[cell].Replicas < from {
			fell = cell
		} else if fell >= 0 && float64(cell-fell)*step <= UndoneWithin.Seconds() {
			f.Undone, fell = f.Undone+1, -1
		}
	}
	f.HeadroomToRequest, f.HeadroomToLimit = ofRequest.room(), ofLimit.room()
	return f
}

// OtherRequests are the millicores that a pod requests today for the containers which are not measured.
func (p *HPAPast) OtherRequests() float64 {
	return sizingOf(p.sizing.spec, "").today.Request - p.sizing.today.Request
}

// shares counts use as a share of a size, in thousandths. A search sums up too many runs to sort each.
type shares struct {
	counts [10_000]int32
	total  int32
}

func (s *shares) add(use, size float64) {
	if size > 0 {
		s.counts[int(min(1000*use/size, float64(len(s.counts)-1)))]++
		s.total++
	}
}

// room is the percent by which the share could grow to the whole, apart from the highest hundredth. It may be nil.
func (s *shares) room() *float64 {
	left := s.total / 100
	for share := len(s.counts) - 1; share >= 0; share-- {
		if left -= s.counts[share]; left < 0 {
			return new(math.Round(100*1000/float64(share+1) - 100))
		}
	}
	return nil
}

func (p *HPAPast) sliced() []report.RunPoint {
	cut := p.Timeline.slices()
	points := make([]report.RunPoint, cut.cells)
	for i, m := range p.Steps {
		// The margin keeps a moment that ends where a slice begins out of it.
		for slice := range cut.over(p.grid.start(i)+0.001, p.grid.start(i+1)-0.001) {
			if point := &points[slice]; m.Counted {
				point.Timestamp, point.Replicas = cut.end(slice), max(point.Replicas, m.Replicas)
				if m.Reading >= 0 && (point.Reading == nil || m.Reading > *point.Reading) {
					point.Reading = new(math.Round(m.Reading))
				}
			}
		}
	}
	return slices.DeleteFunc(points, func(point report.RunPoint) bool { return point.Timestamp.IsZero() })
}
