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

// UndoneWithin is the time within which a scale-up counts as undoing the scale-down before it.
const UndoneWithin = 20 * time.Minute

// roundingError is the tolerance, in millicores, for comparing a computed rate with a request or a limit.
const roundingError = 0.5

// PastRun is how the replica count went over the history, either in reality or in a simulation.
type PastRun struct {
	// View is the run's part of the report. It lacks the scalings, which are added once they are put into words.
	View     report.Run
	Scalings []PastScaling
}

// RunFigures sums up the steps of a run.
type RunFigures struct {
	// The embedded Run lacks its series and its scalings.
	report.Run
	// ScalingCount is the number of scalings.
	ScalingCount int
	// Undone is the number of scale-downs that a scale-up followed within UndoneWithin.
	Undone int
	// MeanUsage is the mean of all pods' total usage, in millicores. ExcessRatio is the ratio of that usage which was
	// above the requests.
	MeanUsage, ExcessRatio float64
}

// describe adds the scalings and the series of p's steps to their figures.
func (p *HPAPast) describe(figures RunFigures) PastRun {
	run := PastRun{figures.Run, p.explainScalings()}
	run.View.Series = p.chartPoints()
	return run
}

// DescribeRun describes simulated steps over the same range as the history. up and down are the stabilization windows
// of the simulated HPA, and changes are the changed settings that may explain its scalings.
func (p *HPAPast) DescribeRun(steps []Step, up, down time.Duration, changes []report.SettingChange) PastRun {
	other := *p
	other.Steps = steps
	other.upWindow, other.downWindow = up, down
	other.recorded = snapshot.PastHPA{}
	other.View.Changes = changes
	// The figures come from p, since a hot pod's usage depends on how many pods really ran.
	return other.describe(p.Figures(steps))
}

// MeanReplicaError returns the mean number of replicas by which simulated steps differ from the real ones. A real count
// is recorded some time after the load that led to it, so the comparison uses the delay that fits best. The demand of
// at least one step must be known.
func (p *HPAPast) MeanReplicaError(steps []Step) float64 {
	least := math.Inf(1)
	for delay := 0; float64(delay)*p.grid.step <= controllerLag; delay++ {
		var difference, compared float64
		for i := range steps {
			if actual := &p.Steps[min(i+delay, len(steps)-1)]; actual.ReplicasKnown && p.Load.Steps[i].Known {
				difference += math.Abs(float64(steps[i].Replicas - actual.Replicas))
				compared++
			}
		}
		if compared > 0 {
			least = min(least, difference/compared)
		}
	}
	return least
}

// scalings yields the index of each step whose replica count differs from the last known count, together with that
// earlier count.
func scalings(steps []Step) iter.Seq2[int, int32] {
	return func(yield func(int, int32) bool) {
		last := int32(-1)
		for i := range steps {
			if step := &steps[i]; step.ReplicasKnown {
				if last >= 0 && step.Replicas != last && !yield(i, last) {
					return
				}
				last = step.Replicas
			}
		}
	}
}

// Figures sums up the steps whose replica count is known. The argument must have one entry for each step of the
// history.
func (p *HPAPast) Figures(steps []Step) RunFigures {
	f := RunFigures{Run: report.Run{LowReplicas: math.MaxInt32}}
	seconds := p.grid.step
	// add makes an optional total known, even if the condition is false and nothing is added to it.
	add := func(total **float64, amount float64, when bool) {
		if *total == nil {
			*total = new(0.0)
		}
		if when {
			**total += amount
		}
	}
	coreHours := seconds / time.Hour.Seconds() / cpu.Core
	otherContainers := p.OtherRequests()
	var ofRequest, ofLimit ratioHistogram
	var used, excess float64
	for i := range steps {
		step := &steps[i]
		if !step.ReplicasKnown {
			continue
		}
		f.Seconds += seconds
		f.MeanReplicas += seconds * float64(step.Replicas)
		f.LowReplicas, f.PeakReplicas = min(f.LowReplicas, step.Replicas), max(f.PeakReplicas, step.Replicas)
		used += step.Usage
		excess += step.Excess
		if step.Replicas >= step.Max && step.Max > 0 {
			f.SecondsAtMax += seconds
		}
		var busiest float64
		if step.Pods > 0 {
			busiest = p.busiestPodUsage(i, step)
			ofRequest.add(busiest, step.Request)
			ofLimit.add(busiest, step.Limit)
		}
		if step.Request > 0 {
			add(&f.RequestedCoreHours, float64(step.Replicas)*(step.Request+otherContainers)*coreHours, true)
			add(&f.SecondsAboveRequest, seconds, busiest > step.Request+roundingError)
		}
		if step.Limit > 0 {
			add(&f.SecondsNearLimit, seconds, 100*busiest >= measure.NearLimitPercent*step.Limit)
		}
	}
	f.LowReplicas = min(f.LowReplicas, f.PeakReplicas)
	if f.Seconds > 0 {
		f.MeanReplicas /= f.Seconds
		f.MeanUsage = used * seconds / f.Seconds
	}
	if used > 0 {
		f.ExcessRatio = excess / used
	}
	lastScaleDown := -1
	for cell, from := range scalings(steps) {
		f.ScalingCount++
		if steps[cell].Replicas < from {
			lastScaleDown = cell
		} else if lastScaleDown >= 0 && float64(cell-lastScaleDown)*seconds <= UndoneWithin.Seconds() {
			f.Undone++
			lastScaleDown = -1
		}
	}
	f.HeadroomToRequest, f.HeadroomToLimit = ofRequest.headroom(), ofLimit.headroom()
	return f
}

// OtherRequests returns the millicores that a pod currently requests for the containers which are not measured.
func (p *HPAPast) OtherRequests() float64 {
	return sizingOf(p.sizing.spec, "").current.Request - p.sizing.current.Request
}

// ratioHistogram counts the ratios of usage to a request or a limit, in buckets of a thousandth. A search for better
// settings sums up too many runs to sort the ratios of each.
type ratioHistogram struct {
	counts [10_000]int32
	total  int32
}

func (h *ratioHistogram) add(usage, size float64) {
	if size > 0 {
		h.counts[int(min(1000*usage/size, float64(len(h.counts)-1)))]++
		h.total++
	}
}

// headroom returns the percentage by which the usage could grow before its 99th percentile reaches the request or the
// limit. It returns nil if the histogram is empty.
func (h *ratioHistogram) headroom() *float64 {
	left := h.total / 100
	for bucket := len(h.counts) - 1; bucket >= 0; bucket-- {
		left -= h.counts[bucket]
		if left < 0 {
			return new(math.Round(100*1000/float64(bucket+1) - 100))
		}
	}
	return nil
}

// chartPoints returns the highest replica count and the highest reading in each slice of a chart.
func (p *HPAPast) chartPoints() []report.RunPoint {
	chart := p.Timeline.sliceGrid()
	points := make([]report.RunPoint, chart.cells)
	// The margin, in seconds, keeps a step out of a slice that it only touches at an edge.
	const margin = 0.001
	for i, step := range p.Steps {
		if !step.ReplicasKnown {
			continue
		}
		for slice := range chart.over(p.grid.start(i)+margin, p.grid.start(i+1)-margin) {
			point := &points[slice]
			point.Timestamp = chart.end(slice)
			point.Replicas = max(point.Replicas, step.Replicas)
			if step.Reading >= 0 && (point.Reading == nil || step.Reading > *point.Reading) {
				point.Reading = new(math.Round(step.Reading))
			}
		}
	}
	return slices.DeleteFunc(points, func(point report.RunPoint) bool { return point.Timestamp.IsZero() })
}
