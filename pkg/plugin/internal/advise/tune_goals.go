package advise

import (
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

const (
	// More room than this, in percent, is not worth paying for.
	ampleToRequest, ampleToLimit = 100, 200
	// leastRoom is the percent below which settings count as short.
	leastRoom = 20
	// Two rooms, or two peaks, may differ by these shares and count as the same.
	roomNoise, peakNoise = 0.04, 0.1
	// A share of the time is a trouble from the first of these, and next to none below the second.
	troubling, negligible = 0.005, 0.001
	// worthSaving is the share of today's cost that makes a change worth its while.
	worthSaving = 0.1
	// A calmer one may cost this much more, a safer one that much more or else so many times what is used.
	calmerCost, saferCost, saferOverUse = 1.25, 1.5, 3
	// morePods bounds the pods that a smaller request may bring, since their memory is not in the cost.
	morePods = 1.25
	// calmPerDay is how many scale-downs a day may be undone before that is worth a change.
	calmPerDay    = 6
	secondsPerDay = 24 * 3600
)

// comparison sets one stretch of a run against the same stretch with today's settings.
type comparison struct {
	run, today *measure.RunFigures
	// throttled says that the limit has hidden demand, so that no room below it is ample.
	throttled bool
}

// goal is what settings have to do, beside being no riskier. Of those that do, the cheapest is taken.
type goal struct {
	name    report.Goal
	reached func(comparison) bool
	// holds is the less that is asked of the later part, which may have nothing to gain.
	holds func(comparison) bool
}

var (
	cheaper = goal{
		name:    report.Cheaper,
		reached: func(c comparison) bool { return c.costs(1-worthSaving) && c.steady() },
		holds:   func(c comparison) bool { return c.costs(1) && c.steady() },
	}
	calmer = goal{
		name: report.Calmer,
		reached: func(c comparison) bool {
			return c.undoesAtMost(0.5, 1) && 4*c.run.Moves <= 3*c.today.Moves && c.costs(calmerCost)
		},
		holds: func(c comparison) bool { return c.steady() && c.affordable() },
	}
	// safe ends the trouble, and safer, where nothing affordable does, halves it.
	safe = goal{
		name: report.Safer,
		reached: func(c comparison) bool {
			return c.affordable() && c.cutsTroubleTo(0.1) && c.hasRoom(leastRoom+10)
		},
		holds: comparison.affordable,
	}
	safer = goal{
		name:    report.Safer,
		reached: func(c comparison) bool { return c.affordable() && c.cutsTroubleTo(0.5) && c.hasRoom(-100) },
		holds:   comparison.affordable,
	}
)

// costOf is in core-hours, or without a request in replicas.
func costOf(f *measure.RunFigures) float64 { return ptr.Deref(f.RequestedCoreHours, f.MeanReplicas) }

// troubles are the seconds at the maximum, above the request and near the limit.
func troubles(f *measure.RunFigures) []float64 {
	return []float64{f.SecondsAtMax, ptr.Deref(f.SecondsAboveRequest, 0), ptr.Deref(f.SecondsNearLimit, 0)}
}

func roomOf(f *measure.RunFigures) float64 { return ptr.Deref(f.RoomToRequest, math.Inf(1)) }

func inTrouble(f *measure.RunFigures) bool { return slices.Max(troubles(f)) >= troubling*f.Seconds }

func isShort(f *measure.RunFigures) bool { return inTrouble(f) || roomOf(f) < leastRoom }

func restless(f *measure.RunFigures) bool {
	return float64(f.Undone) >= calmPerDay*max(f.Seconds/secondsPerDay, 0.5)
}

func (c comparison) costs(atMost float64) bool { return costOf(c.run) <= atMost*costOf(c.today) }

func (c comparison) affordable() bool {
	return c.costs(saferCost) || c.run.RequestedCoreHours != nil && costOf(c.run) <= saferOverUse*c.run.UsedCoreHours
}

// hasRoom asks for today's too, without any allowance for noise.
func (c comparison) hasRoom(least float64) bool {
	return roomOf(c.run) >= max(least, min(roomOf(c.today), ampleToRequest))
}

func (c comparison) steady() bool { return c.undoesAtMost(1, calmPerDay) }

func (c comparison) undoesAtMost(ofToday, perDay float64) bool {
	return float64(c.run.Undone) <= max(ofToday*float64(c.today.Undone), perDay*c.run.Seconds/secondsPerDay)
}

func (c comparison) cutsTroubleTo(share float64) bool {
	return slices.EqualFunc(troubles(c.run), troubles(c.today), func(run, today float64) bool {
		return run <= max(share*today, min(today, negligible*c.run.Seconds))
	})
}

// noRiskier goes by the request as well as the limit, since only the request is sure to be there on a busy node.
func (c comparison) noRiskier() bool {
	keeps := func(room, today *float64, ample float64) bool {
		return room == nil || today == nil || *room >= ample || 100+*room >= (1-roomNoise)*(100+*today)
	}
	toLimit := float64(ampleToLimit)
	if c.throttled {
		toLimit = math.Inf(1)
	}
	// A sudden rise is over within a step of the history, and so shows in no time above the request.
	takesRises := c.run.PeakOfRequest <= max(1, (1+peakNoise)*c.today.PeakOfRequest)
	return c.cutsTroubleTo(1) && takesRises && keeps(c.run.RoomToRequest, c.today.RoomToRequest, ampleToRequest) &&
		keeps(c.run.RoomToLimit, c.today.RoomToLimit, toLimit)
}
