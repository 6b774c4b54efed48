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

// These are the settings that are searched. The maximum follows from them.
const (
	requestAxis = iota
	minAxis
	upAxis
	downAxis
	targetAxis
	axes
)

const (
	// leastMin keeps a second pod for when one is lost.
	leastMin = 2
	// leastScaledRequest is in millicores. Under a smaller request, a pod's idle work alone moves its HPA.
	leastScaledRequest = 50
	// requestRange is how many times larger a request may get.
	requestRange = 10
)

var (
	// tunedTargets are far apart, so that noise seldom decides between two of them.
	tunedTargets = []int64{40, 50, 60, 70, 80}
	// tunedDownWindows are in seconds.
	tunedDownWindows = []int64{300, 900, 1800}
)

// point has a value for each axis: millicores, replicas, seconds and a target.
type point [axes]int64

// space is the settings that may be tried.
type space struct {
	*Tuning
	prices
	today point
	// values has each axis's values in order, today's among them.
	values [axes][]int64
	// ladders have points that differ only in their target, lowest first. The most promising ladder is first.
	ladders [][]estimate
	// peak is the highest demand, past or present.
	peak float64
	// demands has what heldDemands gave for each pair of windows.
	demands map[windows][]float64
}

func spaceOf(t *Tuning) *space {
	s := &space{Tuning: t, prices: pricesOf(t.Backtest), demands: map[windows][]float64{}}
	s.peak = t.Past.Load.Present.Total
	for _, step := range t.Past.Load.Steps {
		s.peak = max(s.peak, step.Demand)
	}
	s.chooseValues()
	s.buildLadders()
	return s
}

func (s *space) chooseValues() {
	today := s.Today()
	s.today = point{
		targetAxis: int64(today.Target), minAxis: int64(today.Min),
		upAxis: int64(today.Up.Seconds()), downAxis: int64(today.Down.Seconds()),
	}
	if c := s.Workload.Next(setting.Change{}).Container(s.Container); s.Held == NotHeld && ptr.Deref(c.Request, 0) > 0 {
		s.today[requestAxis] = *c.Request
		s.values[requestAxis] = s.requestsFor(c)
	}
	if s.TakesTarget(s.Container) {
		s.values[targetAxis] = tunedTargets
	}
	s.values[minAxis] = roundFigures(leastMin, setting.MaxReplicas)
	s.values[upAxis] = []int64{0}
	if start := s.Past.Load.Start; start.Spike > 0 {
		window := check.WindowToOutwait(snapshot.Seconds(start.SpikeSeconds).Duration())
		s.values[upAxis] = append(s.values[upAxis], int64(window/time.Second))
	}
	s.values[downAxis] = tunedDownWindows
	for axis, values := range s.values {
		withToday := slices.Concat(values, []int64{s.today[axis]})
		slices.Sort(withToday)
		s.values[axis] = slices.Compact(withToday)
	}
}

func (s *space) requestsFor(c *snapshot.Container) []int64 {
	// One thread cannot use more than a core, so a pod is not counted on for more than it has shown.
	shown := advise.RoundUp(float64(ptr.Deref(s.Past.Timeline.View.P95, 0)))
	most := min(max(*c.Request, cpu.Core, shown), requestRange**c.Request, advise.LimitOrMax(c))
	// A smaller request still has to cover the pod that is busiest now, which more pods may not relieve.
	least := max(leastScaledRequest, advise.RoundUp(s.presentSurplus()))
	return roundFigures(min(least, advise.RoundUp(float64(*c.Request))), most)
}

// presentSurplus is the usage of the busiest pod, if that is over twice the mean now. Otherwise it is zero.
func (s *space) presentSurplus() float64 {
	present := s.Past.Load.Present
	if present.Busiest > 2*present.Total/float64(max(1, s.Workload.Replicas())) {
		return present.Busiest
	}
	return 0
}

func roundFigures(from, to int64) (figures []int64) {
	for figure := from; figure <= to; figure = advise.RoundUp(float64(figure + 1)) {
		figures = append(figures, figure)
	}
	return figures
}

func (s *space) buildLadders() {
	bases := []point{s.today}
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
		var ladder []estimate
		for _, target := range s.values[targetAxis] {
			if p[targetAxis] = target; s.plausible(p) {
				ladder = append(ladder, s.estimate(p))
			}
		}
		if len(ladder) > 0 {
			s.ladders = append(s.ladders, ladder)
		}
	}
	slices.SortStableFunc(s.ladders, func(x, y []estimate) int {
		return cmp.Compare(x[len(x)-1].leastScore, y[len(y)-1].leastScore)
	})
}

// plausible rules out today's settings, a minimum that is not below the maximum, and a target that the pods' idle cost
// alone might keep them above.
func (s *space) plausible(p point) bool {
	const aboveIdle = 1.25
	settings := s.settings(p)
	leastOnTarget := min(s.Past.UsageOnTarget(s.Today().Settings), aboveIdle*s.Past.Load.Idle.AtMost)
	changes := p != s.today || settings.Max != s.Today().Max
	return changes && settings.Min < settings.Max && s.Past.UsageOnTarget(settings) >= leastOnTarget
}

// surcharge multiplies a score, so that each change has to earn its place. It grows with each step along an axis, so
// of many settings that do about as well, the nearest to today's is taken, whichever of them noise favors.
func (s *space) surcharge(p point) float64 {
	const perSetting, perStep = 0.03, 0.01
	factor := 1.0
	for axis, values := range s.values {
		steps := slices.Index(values, p[axis]) - slices.Index(values, s.today[axis])
		if steps != 0 {
			factor += perSetting + perStep*math.Abs(float64(steps))
		}
	}
	return factor
}

func (s *space) settings(p point) timeline.Settings {
	settings := s.Today().Settings
	settings.Request += float64(p[requestAxis] - s.today[requestAxis])
	settings.Target = float64(p[targetAxis])
	settings.Min = int32(p[minAxis])
	settings.Max = s.maxFor(settings)
	return settings
}

// work is the load that one pod takes on target.
func (s *space) work(settings timeline.Settings) float64 {
	return max(1, s.Past.UsageOnTarget(settings)-s.Past.Load.Idle.Millicores)
}

// maxFor never lets the maximum fall, nor the CPU that the pods request at it. It also leaves a margin above the
// highest demand, as far as today's maximum does or as a shortage at that calls for.
func (s *space) maxFor(settings timeline.Settings) int32 {
	const margin = 1.25
	today := s.Today()
	wanted := margin*s.peak/s.work(settings) + 1
	if !s.limitedByMax() {
		wanted = min(wanted, float64(today.Max)*s.work(today.Settings)/s.work(settings))
	}
	if settings.Request > 0 {
		wanted = max(wanted, float64(today.Max)*today.Request/settings.Request)
	}
	if wanted <= float64(today.Max) {
		return today.Max
	}
	return int32(advise.RoundUp(min(wanted, setting.MaxReplicas)))
}

// limitedByMax reports whether today's settings reach their maximum, in the past or at present.
func (s *space) limitedByMax() bool { return s.Today().Figures.SecondsAtMax > 0 || s.outgrownNow() }

// outgrownNow reports whether the present usage calls for more pods than today's maximum, for however short a time.
func (s *space) outgrownNow() bool {
	today := s.Today()
	onTarget := float64(today.Max) * s.Past.UsageOnTarget(today.Settings)
	return s.Past.Load.Present.Total > (1+s.Past.HPA.Tolerance.Up)*onTarget
}

func (s *space) change(p point) (c setting.Change) {
	differs := func(axis int) bool { return p[axis] != s.today[axis] }
	c.Container = s.Container
	if differs(requestAxis) {
		c.Request = &p[requestAxis]
	}
	if differs(targetAxis) {
		c.Target = &p[targetAxis]
	}
	if differs(minAxis) {
		c.Min = new(int32(p[minAxis]))
	}
	if most := s.settings(p).Max; most != s.Today().Max {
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
