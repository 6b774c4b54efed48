package backtest

import (
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
)

// A headroom is the percentage by which the busiest pod's usage could rise before it reaches its request or its limit.
const (
	// Settings are short with less than leastHeadroom to the request. To end a shortage, they need safeHeadroom.
	leastHeadroom, safeHeadroom = 20, 30
	// More headroom to the request than this is not worth paying for. A workload without an HPA needs more, because
	// nothing adds pods to it.
	ampleWithHPA, ampleWithoutHPA = 50, 100
	// ampleToLimit is the same bound for the limit. It is larger, because a limit throttles bursts that are far shorter
	// than any reading.
	ampleToLimit = 200
	// Two headrooms count as the same if the loads that they allow differ by at most the fraction headroomNoise.
	headroomNoise = 0.04
)

const (
	// A run is in trouble if it spends troubleFraction of its time at maxReplicas, above the request or near the limit.
	troubleFraction = 0.005
	// toleratedFraction is the fraction of the time that new settings may always spend above the request.
	toleratedFraction = 0.001
	// A run that spends incidentSeconds at maxReplicas is in trouble, however long the history is.
	incidentSeconds = 30 * 60
	// allowedExcess is the fraction of the usage that may be above the requests in bursts.
	allowedExcess = 0.002
	// flappingPerDay is how many scale-downs a day have to be undone before the flapping is worth a change.
	flappingPerDay = 6
	// A run that spends saturatedFraction of its time at maxReplicas scales too seldom to compare other runs with.
	saturatedFraction = 0.1
	// scalingNoise is the fraction by which two counts of scalings may differ and still count as the same.
	scalingNoise = 0.1
	// usualScalingsPerDay is the number of scalings that is always acceptable, however few today's settings cause.
	usualScalingsPerDay = 24
	secondsPerDay       = 24 * 3600
)

// risks judges the figures of a run. A request or a limit that is not set counts as no risk.
type risks struct{ *timeline.RunFigures }

func (r risks) aboveRequest() float64 { return ptr.Deref(r.SecondsAboveRequest, 0) }

func (r risks) nearLimit() float64 { return ptr.Deref(r.SecondsNearLimit, 0) }

func (r risks) headroom() float64 { return ptr.Deref(r.HeadroomToRequest, math.Inf(1)) }

func (r risks) headroomToLimit() float64 { return ptr.Deref(r.HeadroomToLimit, math.Inf(1)) }

// troubleSeconds adds up the times at the maximum, above the request and near the limit.
func (r risks) troubleSeconds() float64 { return r.SecondsAtMax + r.aboveRequest() + r.nearLimit() }

func (r risks) inTrouble() bool {
	return r.longAtMax() || max(r.aboveRequest(), r.nearLimit()) >= troubleFraction*r.Seconds
}

func (r risks) longAtMax() bool {
	return r.SecondsAtMax >= min(troubleFraction*r.Seconds, incidentSeconds)
}

// short reports whether the pods were short of CPU or of headroom.
func (r risks) short() bool { return r.inTrouble() || r.headroom() < leastHeadroom }

// safe reports whether the run is so far from being short that noise could not make it short.
func (r risks) safe() bool {
	const margin = 2
	worst := max(r.SecondsAtMax, r.aboveRequest(), r.nearLimit())
	return margin*worst <= troubleFraction*r.Seconds && margin*r.SecondsAtMax <= incidentSeconds &&
		r.headroom() >= safeHeadroom
}

// perDay converts a count over the whole run to a daily rate. A run counts as at least half a day long.
func (r risks) perDay(count int) float64 {
	const leastDays = 0.5
	return float64(count) / max(r.Seconds/secondsPerDay, leastDays)
}

func (r risks) flaps() bool { return r.perDay(r.Undone) >= flappingPerDay }

// noMoreTimeAboveRequest reports whether the run spends no more time above the request than today's settings do. A
// little time is always allowed, since a rare peak above the request throttles nothing.
func (r risks) noMoreTimeAboveRequest(today risks) bool {
	return r.aboveRequest() <= max(today.aboveRequest(), toleratedFraction*r.Seconds)
}

// noRiskier reports whether a run under an HPA is at least as safe as today's settings. It looks at the request as well
// as the limit, since only the request is guaranteed on a busy node. If throttling may have hidden demand, the run has
// to keep today's headroom to the limit, however large that is.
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
		r.noMoreTimeAboveRequest(today) &&
		r.ExcessRatio <= max(today.ExcessRatio, allowedExcess) &&
		keeps(r.headroom(), today.headroom(), ampleWithHPA) &&
		keeps(r.headroomToLimit(), today.headroomToLimit(), toLimit)
}

// scalesNoMoreOften reports whether the HPA scales no more often than with today's settings, or than is usual. Any
// number of scalings passes if today's count was stuck at maxReplicas and the run halves that time.
func (r risks) scalesNoMoreOften(today risks) bool {
	if today.SecondsAtMax >= saturatedFraction*today.Seconds && 2*r.SecondsAtMax <= today.SecondsAtMax {
		return true
	}
	asOften := float64(r.ScalingCount) <= (1+scalingNoise)*float64(today.ScalingCount)
	return (r.Undone <= today.Undone || !r.flaps()) && (asOften || r.perDay(r.ScalingCount) <= usualScalingsPerDay)
}
