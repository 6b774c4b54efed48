package advise

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

// The settings that are searched. The maximum follows from the rest, and is either kept or made ample.
const (
	requestAxis = iota
	targetAxis
	minAxis
	upAxis
	downAxis
	ampleAxis
	axes
)

const (
	// leastMin keeps a second pod for when one is lost.
	leastMin = 2
	// requestRange is how many times smaller or larger a request may get.
	requestRange = 10
)

// point is a value for each axis: millicores, a target, replicas, seconds, and 1 for an ample maximum.
type point [axes]int64

// space is the settings that may be tried.
type space struct {
	*Tuning
	today point
	// ladders have each axis's values in order, today's among them.
	ladders [axes][]int64
	// demands are some of those in the earlier part, and peak the highest of all there.
	demands []float64
	peak    float64
}

func spaceOf(t *Tuning) *space {
	s, today := &space{Tuning: t}, t.Today()
	s.today = point{
		targetAxis: int64(today.Target), minAxis: int64(today.Min),
		upAxis: int64(today.Up.Seconds()), downAxis: int64(today.Down.Seconds()),
	}
	if c := t.Scene.Next(whatif.Change{}).Container(t.Container); t.Held == NotHeld && ptr.Deref(c.Request, 0) > 0 {
		// One thread cannot use more than a core, so a pod is not counted on for more than it has shown.
		shown := roundUp(float64(ptr.Deref(t.Past.Timeline.View.P95, 0)))
		most := min(max(*c.Request, cpu.Core, shown), requestRange**c.Request, limitOrMax(c))
		s.today[requestAxis] = *c.Request
		s.ladders[requestAxis] = roundFigures(roundCPU(float64(*c.Request)/requestRange), most)
	}
	for target := int64(20); target <= 90 && t.TakesTarget(t.Container); target += 5 {
		s.ladders[targetAxis] = append(s.ladders[targetAxis], target)
	}
	s.ladders[minAxis] = roundFigures(leastMin, int64(today.Whole.PeakReplicas))
	if start := t.Past.Load.Start; start.Spike > 0 {
		window := check.WindowToOutwait(snapshot.Seconds(start.SpikeSeconds).Duration())
		s.ladders[upAxis] = []int64{int64(window / time.Second)}
	}
	s.ladders[upAxis] = append(s.ladders[upAxis], 0)
	for _, window := range downWindows {
		s.ladders[downAxis] = append(s.ladders[downAxis], int64(window/time.Second))
	}
	s.ladders[ampleAxis] = []int64{1}
	for axis, ladder := range s.ladders {
		s.ladders[axis] = slices.Compact(slices.Sorted(slices.Values(append(ladder, s.today[axis]))))
	}
	const enoughDemands = 200
	steps := t.SearchedSteps()
	for i, step := range steps {
		if s.peak = max(s.peak, step.Demand); i%(len(steps)/enoughDemands+1) == 0 {
			s.demands = append(s.demands, step.Demand)
		}
	}
	return s
}

func roundFigures(from, to int64) (figures []int64) {
	for figure := from; figure <= to; figure = roundUp(float64(figure + 1)) {
		figures = append(figures, figure)
	}
	return figures
}

// settings lack the maximum.
func (s *space) settings(p point) measure.Settings {
	settings := s.Today().Settings
	settings.Request += float64(p[requestAxis] - s.today[requestAxis])
	settings.Target, settings.Min = float64(p[targetAxis]), int32(p[minAxis])
	return settings
}

// work is the load that one pod takes on target.
func (s *space) work(p point) float64 {
	return max(1, s.Past.UseOnTarget(s.settings(p))-s.Past.Load.Idle.Millicores)
}

// most never falls, which would save nothing. It rises where smaller pods could together do much less than today's,
// and less than twice the peak.
func (s *space) most(p point) int32 {
	const margin = 1.25
	today, atPeak := float64(s.Today().Max), s.peak/s.work(p)
	wanted := min(today*s.work(s.today)/s.work(p), 2*atPeak) / margin
	if p[ampleAxis] == 1 {
		wanted = max(wanted, margin*atPeak+1)
	}
	if wanted <= today {
		return s.Today().Max
	}
	return int32(roundUp(min(wanted, whatif.MaxReplicas)))
}

func (s *space) change(p point) (c whatif.Change) {
	differs := func(axis int) bool { return p[axis] != s.today[axis] }
	if differs(requestAxis) {
		c.Request = &p[requestAxis]
	}
	if c.Container = s.Container; differs(targetAxis) {
		c.Target = &p[targetAxis]
	}
	if differs(minAxis) {
		c.Min = new(int32(p[minAxis]))
	}
	if most := s.most(p); most != s.Today().Max {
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

// plausible spares a backtest where the count that each demand takes rules the settings out. It also rules out a
// target that the pods' idle cost alone might keep above.
func (s *space) plausible(p point) bool {
	const aboveIdle = 1.25
	settings, most := s.settings(p), s.most(p)
	onTarget, today := s.Past.UseOnTarget(settings), &s.Today().Earlier
	if onTarget < min(s.Past.UseOnTarget(s.Today().Settings), aboveIdle*s.Past.Load.Idle.AtMost) {
		return false
	}
	estimate := *today
	estimate.MeanReplicas = 0
	for _, demand := range s.demands {
		count := max(demand/s.work(p), float64(settings.Min))
		estimate.MeanReplicas += min(count, float64(most)) / float64(len(s.demands))
	}
	if today.RequestedCoreHours != nil {
		pods := estimate.MeanReplicas / today.MeanReplicas
		estimate.RequestedCoreHours = new(costOf(today) * pods * min(1, settings.Request/s.Today().Request))
	}
	return settings.Min < most && s.fewEnough(p, estimate.MeanReplicas) &&
		comparison{run: &estimate, today: today}.affordable()
}

func (s *space) fewEnough(p point, meanReplicas float64) bool {
	return p[requestAxis] >= s.today[requestAxis] || meanReplicas <= morePods*s.Today().Earlier.MeanReplicas
}

// seeds are a coarse grid over the pods' size and number, and another over what calms today's pods.
func (s *space) seeds() []point {
	sizes := s.across([]point{s.today}, requestAxis, 7)
	// It takes each target, because what is cheaper and no riskier can be a narrow band.
	sizes = s.across(sizes, targetAxis, len(s.ladders[targetAxis]))
	sizes = s.across(s.across(sizes, minAxis, 2), ampleAxis, 2)
	windows := s.across(s.across([]point{s.today}, downAxis, 5), upAxis, 3)
	return append(sizes, s.across(s.across(windows, minAxis, 3), ampleAxis, 2)...)
}

// across gives each point today's value on an axis, and up to so many more that are spread over it.
func (s *space) across(points []point, axis, values int) []point {
	ladder, all := s.ladders[axis], slices.Clone(points)
	for _, p := range points {
		for i := range values {
			if p[axis] = ladder[i*len(ladder)/values]; !slices.Contains(all, p) {
				all = append(all, p)
			}
		}
	}
	return all
}

// around has each setting a step either way, and back at today's. Request and target also move together, because
// their product decides the count.
func (s *space) around(p point) (near []point) {
	step := func(p point, axis, by int) point {
		ladder := s.ladders[axis]
		p[axis] = ladder[min(max(slices.Index(ladder, p[axis])+by, 0), len(ladder)-1)]
		return p
	}
	for axis := range axes {
		back := p
		back[axis] = s.today[axis]
		near = append(near, back, step(p, axis, -1), step(p, axis, +1))
	}
	for _, by := range []int{-1, +1} {
		for targets := 1; targets <= 4 && s.Past.View.Unit == report.PercentOfRequest; targets++ {
			near = append(near, step(step(p, requestAxis, by), targetAxis, -by*targets))
		}
	}
	return near
}
