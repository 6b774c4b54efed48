package backtest

import (
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
)

// Headroom is in percent.
const (
	// Settings with less headroom than this are short, and mended ones have at least that much.
	leastHeadroom, mendedHeadroom = 20, 30
	// More headroom to the request is not worth paying for, where an HPA can add pods and where nothing can.
	ampleWithHPA, ampleWithoutHPA = 50, 100
	// ampleToLimit is larger, because a limit acts on bursts that are far shorter than any reading.
	ampleToLimit = 200
	// headroomNoise is the share by which two loads that a pod could take may differ and count as the same.
	headroomNoise = 0.04
)

const (
	// A share of the time is trouble from the first of these, and is allowed up to the second.
	troubling, allowed = 0.005, 0.001
	// incidentSeconds at the maximum are trouble however long the history is.
	incidentSeconds = 30 * 60
	// allowedExcess is the share of the usage that may be above the requests in bursts.
	allowedExcess = 0.002
	// flappingPerDay is how many scale-downs have to be undone a day before that is worth a change.
	flappingPerDay = 6
	// stillShare is the share of the time at the maximum from which the scalings are too few to go by.
	stillShare = 0.1
	// scalingNoise is the share by which two counts of scalings may differ and count as the same.
	scalingNoise = 0.1
	// usualScalingsPerDay are allowed whatever today's settings do.
	usualScalingsPerDay = 24
	secondsPerDay       = 24 * 3600
)

// risks reads a run's figures. A setting that is absent brings no risk.
type risks struct{ *timeline.RunFigures }

func (r risks) aboveRequest() float64 { return ptr.Deref(r.SecondsAboveRequest, 0) }

func (r risks) nearLimit() float64 { return ptr.Deref(r.SecondsNearLimit, 0) }

func (r risks) headroom() float64 { return ptr.Deref(r.HeadroomToRequest, math.Inf(1)) }

func (r risks) headroomToLimit() float64 { return ptr.Deref(r.HeadroomToLimit, math.Inf(1)) }

// troubleSeconds adds up the times at the maximum, above the request and near the limit.
func (r risks) troubleSeconds() float64 { return r.SecondsAtMax + r.aboveRequest() + r.nearLimit() }

func (r risks) inTrouble() bool {
	return r.heldAtMax() || max(r.aboveRequest(), r.nearLimit()) >= troubling*r.Seconds
}

func (r risks) heldAtMax() bool { return r.SecondsAtMax >= min(troubling*r.Seconds, incidentSeconds) }

func (r risks) short() bool { return r.inTrouble() || r.headroom() < leastHeadroom }

// mended is further from short than noise can take it.
func (r risks) mended() bool {
	const margin = 2
	worst := max(r.SecondsAtMax, r.aboveRequest(), r.nearLimit())
	return margin*worst <= troubling*r.Seconds && margin*r.SecondsAtMax <= incidentSeconds &&
		r.headroom() >= mendedHeadroom
}

func (r risks) perDay(count int) float64 { return float64(count) / max(r.Seconds/secondsPerDay, 0.5) }

func (r risks) flaps() bool { return r.perDay(r.Undone) >= flappingPerDay }

// noLongerAboveRequest allows a little time above it, since a request that a rare peak passes throttles nothing.
func (r risks) noLongerAboveRequest(today risks) bool {
	return r.aboveRequest() <= max(today.aboveRequest(), allowed*r.Seconds)
}

// noRiskier is for a workload under an HPA. It goes by the request as well as the limit, since only the request is
// sure to be there on a busy node. If the limit has hidden demand, no headroom to it is ample.
func (r risks) noRiskier(today risks, throttled bool) bool {
	keeps := func(headroom, todays, ample float64) bool {
		return headroom >= ample || 100+headroom >= (1-headroomNoise)*(100+todays)
	}
	toLimit := float64(ampleToLimit)
	if throttled {
		toLimit = math.Inf(1)
	}
	return r.SecondsAtMax <= today.SecondsAtMax &&
		r.nearLimit() <= today.nearLimit() &&
		r.noLongerAboveRequest(today) &&
		r.ExcessRatio <= max(today.ExcessRatio, allowedExcess) &&
		keeps(r.headroom(), today.headroom(), ampleWithHPA) &&
		keeps(r.headroomToLimit(), today.headroomToLimit(), toLimit)
}

// asCalm reports whether the count moves no more than with today's settings, or than is usual. A count that its
// maximum held still is no measure of that.
func (r risks) asCalm(today risks) bool {
	if today.SecondsAtMax >= stillShare*today.Seconds && 2*r.SecondsAtMax <= today.SecondsAtMax {
		return true
	}
	asOften := float64(r.Moves) <= (1+scalingNoise)*float64(today.Moves)
	return (r.Undone <= today.Undone || !r.flaps()) && (asOften || r.perDay(r.Moves) <= usualScalingsPerDay)
}
