package backtest

import (
	"cmp"
	"math"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
)

const (
	// limitOverPeak is the ratio of a new limit to the peak usage. It allows for the bursts that a reading averages
	// away.
	limitOverPeak = 2
	// lastingRise is how long a high present usage has to last before it alone is a reason to raise the request.
	lastingRise = 10 * time.Minute
)

// sizeWithoutHPA finds the candidate for a workload that has no HPA. That is the first request and limit which the
// history supports and the cluster would admit. It goes by the busiest pod, since all pods get the same request.
func (t *tuning) sizeWithoutHPA() {
	today := t.today()
	limits, limitShort := t.largerLimits()
	requestShort := t.requestIsShort(today)
	t.short = limitShort || requestShort
	if !limitShort || requestShort {
		limits = append(limits, int64(today.Limit))
	}
	var requests []int64
	if requestShort {
		requests = t.largerRequests()
	} else if !t.throttled() {
		requests = t.smallerRequests()
	}
	for _, request := range append(requests, int64(today.Request)) {
		for _, limit := range limits {
			if r := t.tryIfAdmitted(t.resized(request, limit)); r != nil {
				short := t.requestIsShort(r) || limitShort && limit == int64(today.Limit)
				t.candidates = []candidate{{rerun: r, goal: report.Sized, short: short}}
				return
			}
		}
	}
}

// tryIfAdmitted returns the backtest of a change. It returns nil if the change is empty, cannot be applied or would be
// refused by the cluster, and keeps the first such refusal.
func (t *tuning) tryIfAdmitted(change setting.Change) *rerun {
	if !change.EditsPods() {
		return nil
	}
	r := t.tryResized(change)
	if r == nil {
		return nil
	}
	if refusal := t.refusalOf(r); refusal != nil {
		t.refusal = cmp.Or(t.refusal, refusal)
		return nil
	}
	return r
}

// resized returns the change to a request and a limit, with only the values that differ from today's. A container
// without a limit does not get one, since that could only throttle it.
func (t *tuning) resized(request, limit int64) setting.Change {
	today := t.today()
	change := setting.Change{Resources: setting.Resources{Container: t.container}}
	limit = max(limit, request)
	if today.Limit > 0 && limit != int64(today.Limit) {
		change.Limit = &limit
	}
	// The request is compared after the change of the limit, because a request that the template omits follows the
	// limit.
	if request != ptr.Deref(t.workload.Next(change).Container(t.container).Request, 0) {
		change.Request = &request
	}
	return change
}

// tryResized backtests a change and counts it as tried. It returns nil if the change cannot be applied.
func (t *tuning) tryResized(change setting.Change) *rerun {
	t.tried++
	r, _ := t.try(change)
	return r
}

// requestIsShort reports whether a run's request is missing, is exceeded too often, or is below the sustained present
// usage.
func (t *tuning) requestIsShort(r *rerun) bool {
	figures := risks{&r.figures}
	return r.Request == 0 || figures.aboveRequest() >= troubleFraction*figures.Seconds || t.lastingUsage() > r.Request
}

// lastingUsage returns the lowest usage of the busiest pod, from lastingRise ago up to the present.
func (t *tuning) lastingUsage() float64 {
	load := t.past.Load
	usage := cmp.Or(load.Present.Busiest, math.Inf(1))
	for _, step := range load.LastSteps(lastingRise) {
		usage = min(usage, step.Busiest)
	}
	return usage
}

// presentUsage returns the highest usage of the busiest pod, in the metrics API or in the last minutes of the history.
func (t *tuning) presentUsage() float64 {
	load := t.past.Load
	usage := load.Present.Busiest
	for _, step := range load.LastSteps(lastingRise / 2) {
		usage = max(usage, step.Busiest)
	}
	return usage
}

// requestWith returns the smallest round request that leaves the given headroom, in percent, above a usage.
func requestWith(headroom, usage float64) int64 { return advise.RoundCPU(usage * (1 + headroom/100)) }

// smallerRequests returns the round requests that save enough and still leave ample headroom, both in the history and
// at present. The smallest comes first.
func (t *tuning) smallerRequests() []int64 {
	most := int64((1 - worthSaving) * t.today().Request)
	requests := roundFigures(requestWith(ampleWithoutHPA, t.presentUsage()), most)
	first := slices.IndexFunc(requests, func(request int64) bool {
		r := t.tryResized(t.resized(request, int64(t.today().Limit)))
		if r == nil {
			return false
		}
		figures := risks{&r.figures}
		return figures.headroom() >= ampleWithoutHPA && figures.noMoreTimeAboveRequest(t.todaysRisks())
	})
	if first < 0 {
		return nil
	}
	return requests[first:]
}

// largerRequests returns the round requests to try for a shortage, largest first. The largest ends the shortage, if
// that has a fair cost. Otherwise it covers the p95 and the present usage, and leaves rare peaks above the request. In
// that case there are no requests to try if one hot pod is the cause, or if today's request covers that much already.
func (t *tuning) largerRequests() []int64 {
	load, today := t.past.Load, t.today()
	lasting := t.lastingUsage()
	usual := max(load.BusiestQuantile(0.95), lasting)
	best := requestWith(safeHeadroom, max(load.BusiestQuantile(0.99), lasting))
	best = max(best, advise.RoundCPU(load.BusiestQuantile(1-troubleFraction/2)))
	meanUsage := today.figures.MeanUsage / max(today.figures.MeanReplicas, 1)
	if best > advise.RoundCPU(max(saferOverToday*today.Request, saferOverUsage*meanUsage)) {
		if load.HotPod != "" || usual <= today.Request {
			return nil
		}
		best = requestWith(safeHeadroom, usual)
	}
	requests := roundFigures(advise.RoundCPU(max(usual, today.Request+1)), best)
	slices.Reverse(requests)
	return requests
}

// largerLimits reports whether today's limit is too low. If so, it returns the wanted limit, followed by the lower
// round limits that the peak still fits under. A limit is never lowered, since that would save nothing.
func (t *tuning) largerLimits() (limits []int64, short bool) {
	today := int64(t.today().Limit)
	peak := max(float64(t.past.Timeline.View.Peak), t.past.Load.Present.Busiest)
	least := peak * 100 / measure.NearLimitPercent
	wanted := limitOverPeak * peak
	switch {
	case today == 0:
		return nil, false
	case t.past.ThrottledUnder(float64(today)):
		wanted = max(wanted, limitOverPeak*float64(today))
		least = max(least, float64(advise.LeastRaise(today)))
	case float64(today) >= least:
		return nil, false
	}
	most := min(advise.RoundCPU(wanted), ptr.Deref(t.workload.Node.Capacity, math.MaxInt64))
	if most > today {
		limits = append(roundFigures(advise.RoundCPU(least), most-1), most)
		slices.Reverse(limits)
	}
	return limits, true
}
