package backtest

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Each axis is one setting that the search varies. maxReplicas is not an axis, because it is derived from the others.
const (
	requestAxis = iota
	minAxis
	upAxis
	downAxis
	targetAxis
	axes
)

const (
	// leastMin is the lowest value that minReplicas is lowered to. It keeps a second pod in case one is lost.
	leastMin = 2
	// leastScaledRequest is the lowest value that a request is lowered to, in millicores. With a smaller request, a
	// pod's idle usage alone can make its HPA scale.
	leastScaledRequest = 50
	// requestRange is the largest factor by which a request may grow.
	requestRange = 10
)

var (
	// tunedTargets are the target utilizations to try. They are far apart, so that noise seldom decides between two of
	// them.
	tunedTargets = []int64{40, 50, 60, 70, 80}
	// tunedDownWindows are the scale-down stabilization windows to try, in seconds.
	tunedDownWindows = []int64{300, 900, 1800}
)

// point is one combination of settings, with a value for each axis.
type point [axes]int64

// space is all the combinations of settings that a search may try.
type space struct {
	*tuning
	prices
	todayPoint point
	// values has the values of each axis in ascending order, including today's value.
	values [axes][]int64
	// sweeps groups the points that differ only in their target, with the lowest target first. The sweep with the best
	// estimate comes first.
	sweeps [][]estimate
	// peak is the highest total demand, in the history or at present.
	peak float64
	// demands caches the result of stabilizedDemands for each pair of windows.
	demands map[windows][]float64
}

func spaceOf(t *tuning) *space {
	s := &space{tuning: t, prices: pricesOf(t.backtest), demands: map[windows][]float64{}}
	s.peak = t.past.Load.Present.Total
	for _, step := range t.past.Load.Steps {
		s.peak = max(s.peak, step.Demand)
	}
	s.chooseValues()
	s.buildSweeps()
	return s
}

// chooseValues sets today's point, and the values to try on each axis.
func (s *space) chooseValues() {
	today := s.today()
	s.todayPoint = point{
		targetAxis: int64(today.Target), minAxis: int64(today.Min),
		upAxis: int64(today.upWindow.Seconds()), downAxis: int64(today.downWindow.Seconds()),
	}
	c := s.workload.Next(setting.Change{}).Container(s.container)
	if s.lock == notLocked && ptr.Deref(c.Request, 0) > 0 {
		s.todayPoint[requestAxis] = *c.Request
		s.values[requestAxis] = s.requestsFor(c)
	}
	if s.takesTarget(s.container) {
		s.values[targetAxis] = tunedTargets
	}
	s.values[minAxis] = roundFigures(leastMin, setting.MaxReplicas)
	s.values[upAxis] = []int64{0}
	if start := s.past.Load.Start; start.Spike > 0 {
		window := check.StabilizationWindowFor(snapshot.Seconds(start.SpikeSeconds).Duration())
		s.values[upAxis] = append(s.values[upAxis], int64(window/time.Second))
	}
	s.values[downAxis] = tunedDownWindows
	for axis, values := range s.values {
		withToday := slices.Concat(values, []int64{s.todayPoint[axis]})
		slices.Sort(withToday)
		s.values[axis] = slices.Compact(withToday)
	}
}

// requestsFor returns the round requests to try for a container.
func (s *space) requestsFor(c *snapshot.Container) []int64 {
	// A single thread cannot use more than one core, so a request grows beyond a core only as far as the pods have been
	// seen to use.
	shown := advise.RoundUp(float64(ptr.Deref(s.past.Timeline.View.P95, 0)))
	most := min(max(*c.Request, cpu.Core, shown), requestRange**c.Request, advise.LimitOrMax(c))
	// A smaller request still has to cover a pod that is far busier than the others, since more pods may not relieve
	// it.
	least := max(leastScaledRequest, advise.RoundUp(s.hotPodUsage()))
	return roundFigures(min(least, advise.RoundUp(float64(*c.Request))), most)
}

// hotPodUsage returns the present usage of the busiest pod if that is more than twice the mean, and otherwise zero.
func (s *space) hotPodUsage() float64 {
	present := s.past.Load.Present
	if present.Busiest > 2*present.Total/float64(max(1, s.workload.Replicas())) {
		return present.Busiest
	}
	return 0
}

// roundFigures returns the lower bound, followed by each round value up to and including the upper bound.
func roundFigures(from, to int64) (figures []int64) {
	for figure := from; figure <= to; figure = advise.RoundUp(float64(figure + 1)) {
		figures = append(figures, figure)
	}
	return figures
}

// buildSweeps combines the values of all axes, and groups the plausible points into sweeps.
func (s *space) buildSweeps() {
	bases := []point{s.todayPoint}
	for axis := range targetAxis {
		var wider []point
		for _, p := range bases {
			for _, value := range s.values[axis] {
				p[axis] = value
				wider = append(wider, p)
			}
		}
		bases = wider
	}
	for _, p := range bases {
		var sweep []estimate
		for _, target := range s.values[targetAxis] {
			p[targetAxis] = target
			if s.plausible(p) {
				sweep = append(sweep, s.estimate(p))
			}
		}
		if len(sweep) > 0 {
			s.sweeps = append(s.sweeps, sweep)
		}
	}
	slices.SortStableFunc(s.sweeps, func(x, y []estimate) int {
		return cmp.Compare(x[len(x)-1].leastScore, y[len(y)-1].leastScore)
	})
}

// plausible reports whether a point is worth trying. It rules out today's settings, a minimum that is not below the
// maximum, and a target so low that the pods' idle usage alone might exceed it.
func (s *space) plausible(p point) bool {
	const aboveIdle = 1.25
	settings := s.settings(p)
	leastOnTarget := min(s.past.UsageOnTarget(s.today().Settings), aboveIdle*s.past.Load.Idle.AtMost)
	changes := p != s.todayPoint || settings.Max != s.today().Max
	return changes && settings.Min < settings.Max && s.past.UsageOnTarget(settings) >= leastOnTarget
}

// changePenalty returns the factor by which a point's score is multiplied, so that a setting changes only for a clear
// gain. The factor grows with the distance along each axis. So among settings that do about equally well, the nearest
// to today's wins, rather than whichever noise favors.
func (s *space) changePenalty(p point) float64 {
	const perSetting, perStep = 0.03, 0.01
	factor := 1.0
	for axis, values := range s.values {
		steps := slices.Index(values, p[axis]) - slices.Index(values, s.todayPoint[axis])
		if steps != 0 {
			factor += perSetting + perStep*math.Abs(float64(steps))
		}
	}
	return factor
}

// settings returns the settings at a point, with the maximum that follows from them.
func (s *space) settings(p point) timeline.Settings {
	settings := s.today().Settings
	settings.Request += float64(p[requestAxis] - s.todayPoint[requestAxis])
	settings.Target = float64(p[targetAxis])
	settings.Min = int32(p[minAxis])
	settings.Max = s.maxFor(settings)
	return settings
}

// loadPerPod returns the millicores of load that one pod serves when it is on target, not counting its idle usage.
func (s *space) loadPerPod(settings timeline.Settings) float64 {
	return max(1, s.past.UsageOnTarget(settings)-s.past.Load.Idle.Millicores)
}

// maxFor returns the maxReplicas for the settings. Neither the maximum nor the CPU that the pods request at the maximum
// ever falls below today's. The maximum also covers the highest demand with a margin. But unless today's maximum is
// being reached, it need not cover more load than today's does.
func (s *space) maxFor(settings timeline.Settings) int32 {
	const margin = 1.25
	today := s.today()
	wanted := margin*s.peak/s.loadPerPod(settings) + 1
	if !s.limitedByMax() {
		wanted = min(wanted, float64(today.Max)*s.loadPerPod(today.Settings)/s.loadPerPod(settings))
	}
	if settings.Request > 0 {
		wanted = max(wanted, float64(today.Max)*today.Request/settings.Request)
	}
	if wanted <= float64(today.Max) {
		return today.Max
	}
	return int32(advise.RoundUp(min(wanted, setting.MaxReplicas)))
}

// limitedByMax reports whether today's settings reach maxReplicas, in the history or at present.
func (s *space) limitedByMax() bool { return s.today().figures.SecondsAtMax > 0 || s.exceedsMaxNow() }

// exceedsMaxNow reports whether the present usage calls for more pods than today's maxReplicas, however briefly.
func (s *space) exceedsMaxNow() bool {
	today := s.today()
	onTarget := float64(today.Max) * s.past.UsageOnTarget(today.Settings)
	return s.past.Load.Present.Total > (1+s.past.HPA.Tolerance.Up)*onTarget
}

// change returns the change from today's settings to a point.
func (s *space) change(p point) (c setting.Change) {
	differs := func(axis int) bool { return p[axis] != s.todayPoint[axis] }
	c.Container = s.container
	if differs(requestAxis) {
		c.Request = &p[requestAxis]
	}
	if differs(targetAxis) {
		c.Target = &p[targetAxis]
	}
	if differs(minAxis) {
		c.Min = new(int32(p[minAxis]))
	}
	if most := s.settings(p).Max; most != s.today().Max {
		c.Max = &most
	}
	if differs(upAxis) {
		c.UpWindow = new(snapshot.Seconds(p[upAxis]))
	}
	if differs(downAxis) {
		c.DownWindow = new(snapshot.Seconds(p[downAxis]))
	}
	return c
}
