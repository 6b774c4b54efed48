package timeline_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/source/demo/simulate"
)

// wave is a load that takes the fixture's HPA from 3 pods to 8 and back, every three hours.
var wave = fixture.Wave(500, 1500, 180)

// simulatedCluster returns a cluster with twelve hours of simulated history under the demand.
func simulatedCluster(demand func(float64) float64, edit func(*simulate.World)) *fixture.Cluster {
	s := fixture.New().Scale(3)
	s.HPA.Max = 20
	w := s.World(12*time.Hour, demand)
	edit(&w)
	return s.WithHistory(w)
}

// worstError returns the largest relative error of the measured demand. It ignores a demand that is too low near a
// scale-down, because no reading covers the last minute of a pod.
func worstError(past *timeline.HPAPast, demand func(float64) float64) (worst float64) {
	load := past.Load
	for i, step := range load.Steps {
		off := step.Demand/demand((float64(i)+0.5)*load.Seconds/60) - 1
		before, after := past.Steps[max(i-2, 0)], past.Steps[min(i+2, len(load.Steps)-1)]
		if off > 0 || after.Replicas >= before.Replicas {
			worst = max(worst, math.Abs(off))
		}
	}
	return worst
}

func TestWhatAStartCostsIsMeasuredAndLeftOutOfTheDemand(t *testing.T) {
	for name, c := range map[string]struct {
		scrape, readyAfter, burnFor int
		// spikeSeconds is the expected length of the spike after Ready.
		spikeSeconds float64
	}{
		"no spike":                             {60, 20, 0, 0},
		"a spike that ends before Ready":       {15, 50, 45, 0},
		"the same, in readings a minute apart": {60, 50, 45, 0},
		"a spike after Ready":                  {15, 10, 70, 60},
		"that too, in readings a minute apart": {60, 10, 70, 60},
	} {
		past := timelineOf(simulatedCluster(wave, func(w *simulate.World) {
			w.Scrape, w.ReadyAfter, w.StartupUsage, w.StartupSeconds = c.scrape, c.readyAfter, 150, c.burnFor
		})).HPA
		start := past.Load.Start
		if start.Boot != float64(c.readyAfter) || start.Launch != 0 ||
			math.Abs(start.SpikeSeconds-c.spikeSeconds) > 10 ||
			math.Abs(start.Spike*start.SpikeSeconds-150*c.spikeSeconds) > 15*c.spikeSeconds {
			t.Errorf("%s: got %+v", name, start)
		}
		if off := worstError(past, wave); off > 0.05 {
			t.Errorf("%s: the demand is off by up to %.2f of itself", name, off)
		}
	}
}

func TestTheIdleCostIsWhatAScaleDownSaves(t *testing.T) {
	for _, idle := range []float64{10, 60} {
		past := timelineOf(simulatedCluster(wave, func(w *simulate.World) { w.Scrape, w.Idle = 15, idle })).HPA
		if got, off := past.Load.Idle, worstError(past, wave); math.Abs(got.Millicores-idle) > 2 || off > 0.11 {
			t.Errorf("%vm: got %+v, and a demand off by %.2f", idle, got, off)
		}
	}
	// The start-up spike makes every scale-down fall at the same phase of the wave, which could be taken for idle
	// usage.
	quick := simulatedCluster(fixture.Wave(1300, 2000, 23), func(w *simulate.World) {
		w.StartupUsage, w.StartupSeconds = 300, 45
	})
	if got := timelineOf(quick).HPA.Load.Idle; got.Known {
		t.Errorf("with none, under a quick wave: got %+v", got)
	}
	constant := timelineOf(simulatedCluster(fixture.Steps(450), func(w *simulate.World) { w.Idle = 40 })).HPA.Load
	if constant.Idle.Known || constant.Idle.Millicores != 0 || math.Abs(constant.Idle.AtMost-190) > 6 {
		t.Errorf("with no scale-down: got %+v", constant.Idle)
	}
}

func TestARolloutReplacesEachPodOnceAndAScaleUpNone(t *testing.T) {
	for want, rollouts := range [][]int{nil, {9000}, {9000, 30000}} {
		s := simulatedCluster(wave, func(w *simulate.World) { w.Rollouts = rollouts })
		var replaced float64
		for _, step := range timelineOf(s).HPA.Load.Steps {
			replaced += step.Replaced
		}
		if math.Abs(replaced-float64(want)) > 0.01 {
			t.Errorf("got %.2f, want %d", replaced, want)
		}
	}
}

// Two pods are replaced, and 45 seconds later the HPA adds four more because of their start-up spike.
func TestARolloutIsDistinguishedFromTheScaleUpThatFollowsIt(t *testing.T) {
	s := fixture.New()
	past := s.AddHistory(60)
	for i, lifetime := range [][2]float64{
		{-60, 20}, {-60, 20}, {20, 60}, {20, 60}, {20.75, 30}, {20.75, 30}, {20.75, 30}, {20.75, 30},
	} {
		past.AddRun(fmt.Sprint("api-7f-", i), lifetime[0], lifetime[1], fixture.Steps(50))
	}
	past.HPA = &snapshot.PastHPA{Current: past.Gauge(2, 21, 6, 30, 2)}
	if got := timelineOf(s).HPA.Load.Steps[20*4].Replaced; got != 1 {
		t.Errorf("got %.2f", got)
	}
}

func TestMissingReadingsAreNoFallInDemand(t *testing.T) {
	constant := fixture.Steps(600)
	for pods, wantKnown := range map[int]float64{1: 12, 3: 10} {
		s := simulatedCluster(constant, func(*simulate.World) {})
		from := float64(s.Ago(6 * time.Hour).Unix())
		for i := range pods {
			run := &s.History.Subjects[0].Runs[i]
			run.Readings = slices.DeleteFunc(run.Readings, func(r snapshot.Reading) bool {
				return from < r.At() && r.At() < from+2*3600
			})
		}
		past := timelineOf(s).HPA
		load := past.Load
		if off := worstError(past, constant); off > 0.05 || math.Abs(load.KnownSeconds/3600-wantKnown) > 0.1 {
			t.Errorf("%d pods unread: off by %.2f, and known for %.0fs", pods, off, load.KnownSeconds)
		}
	}
}

// The first step can begin before the range does, and so before the first reading that the range includes.
func TestTheFirstStepHasTheWholeDemand(t *testing.T) {
	for seconds := range 15 {
		s := fixture.New()
		past := s.AddHistory(30)
		for i, pod := range s.Pods {
			run := past.AddRun(pod.Name, -600, 30, fixture.Steps(200))
			// Each pod is read at a time of its own, from a minute before the range.
			run.Readings = nil
			for at := -60.0 + 4*float64(i); at <= 30*60; at += 15 {
				run.Readings = append(run.Readings, snapshot.Reading{float64(past.At(0).Unix()) + at, 7200 + 0.2*at})
			}
		}
		shift := time.Duration(seconds) * time.Second
		s.History.From, s.History.To = s.History.From.Add(shift), s.History.To.Add(shift)
		steps := timelineOf(s).HPA.Load.Steps
		if first, later := steps[0].Demand, steps[10].Demand; math.Abs(first-later) > 1 {
			t.Errorf("%ds into a step: the demand is %.0fm at first, and then %.0fm", seconds, first, later)
		}
	}
}

func TestTimeAtTheLimitIsCounted(t *testing.T) {
	s := fixture.New()
	s.HPA.Max = 4
	load := timelineOf(s.WithHistory(s.World(2*time.Hour, fixture.Steps(800, 60, 6000, 90, 800)))).HPA.Load
	if math.Abs(load.CappedSeconds-1800) > 120 {
		t.Errorf("got %.0fs", load.CappedSeconds)
	}
}
