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
	// limitOverPeak allows for the bursts that a reading averages away.
	limitOverPeak = 2
	// lastingRise is how long the present usage has to have lasted before a request is raised for it alone.
	lastingRise = 10 * time.Minute
)

// size gives a workload with no HPA the first request and limit that its history bears out, and the cluster takes.
// It goes by the busiest pod, since all of them get one request.
func (t *Tuning) size() {
	today := t.Today()
	limits, limitShort := t.largerLimits()
	requestShort := t.requestIsShort(today)
	t.Short = limitShort || requestShort
	if !limitShort || requestShort {
		limits = append(limits, int64(today.Limit))
	}
	var requests []int64
	if requestShort {
		requests = t.largerRequests()
	} else if !t.Throttled() {
		requests = t.smallerRequests()
	}
	for _, request := range append(requests, int64(today.Request)) {
		for _, limit := range limits {
			if r := t.admitted(t.resized(request, limit)); r != nil {
				short := t.requestIsShort(r) || limitShort && limit == int64(today.Limit)
				t.Candidates = []Candidate{{Rerun: r, Goal: report.Sized, Short: short}}
				return
			}
		}
	}
}

// admitted is the backtest of a change, or nil if it changes nothing or the cluster would refuse it.
func (t *Tuning) admitted(change setting.Change) *Rerun {
	if !change.EditsPods() {
		return nil
	}
	r := t.tryResized(change)
	if r == nil {
		return nil
	}
	if refusal := t.refusal(r); refusal != nil {
		t.Refusal = cmp.Or(t.Refusal, refusal)
		return nil
	}
	return r
}

// resized has only what differs from today's. A container with no limit gets none, since that could only throttle it.
func (t *Tuning) resized(request, limit int64) setting.Change {
	today := t.Today()
	change := setting.Change{Resources: setting.Resources{Container: t.Container}}
	if limit = max(limit, request); today.Limit > 0 && limit != int64(today.Limit) {
		change.Limit = &limit
	}
	// A request that the template leaves out would follow a new limit.
	if request != ptr.Deref(t.Workload.Next(change).Container(t.Container).Request, 0) {
		change.Request = &request
	}
	return change
}

// tryResized is nil if the change cannot be applied.
func (t *Tuning) tryResized(change setting.Change) *Rerun {
	t.Tried++
	r, _ := t.Try(change)
	return r
}

func (t *Tuning) requestIsShort(r *Rerun) bool {
	figures := risks{&r.Figures}
	return r.Request == 0 || figures.aboveRequest() >= troubling*figures.Seconds || t.lastingUsage() > r.Request
}

// lastingUsage is what the busiest pod has used at least for the last minutes, and still does.
func (t *Tuning) lastingUsage() float64 {
	load := t.Past.Load
	usage := cmp.Or(load.Present.Busiest, math.Inf(1))
	for _, step := range load.LastSteps(lastingRise) {
		usage = min(usage, step.Busiest)
	}
	return usage
}

// presentUsage is the most that the busiest pod uses now, by the metrics API or by the last minutes of the history.
func (t *Tuning) presentUsage() float64 {
	load := t.Past.Load
	usage := load.Present.Busiest
	for _, step := range load.LastSteps(lastingRise / 2) {
		usage = max(usage, step.Busiest)
	}
	return usage
}

// requestWith is the smallest round request that leaves a headroom, in percent, above a usage.
func requestWith(headroom, usage float64) int64 { return advise.RoundCPU(usage * (1 + headroom/100)) }

// smallerRequests are those that leave ample headroom, in the past and at present, smallest first.
func (t *Tuning) smallerRequests() []int64 {
	most := int64((1 - worthSaving) * t.Today().Request)
	requests := roundFigures(requestWith(ampleWithoutHPA, t.presentUsage()), most)
	first := slices.IndexFunc(requests, func(request int64) bool {
		r := t.tryResized(t.resized(request, int64(t.Today().Limit)))
		if r == nil {
			return false
		}
		figures := risks{&r.Figures}
		return figures.headroom() >= ampleWithoutHPA && figures.noLongerAboveRequest(t.todaysRisks())
	})
	if first < 0 {
		return nil
	}
	return requests[first:]
}

// largerRequests are best first. The best ends the shortage, if that has a fair cost. Otherwise it covers the usual
// and the present usage, and leaves rare peaks above the request. No request is raised that far for one hot pod.
func (t *Tuning) largerRequests() []int64 {
	load, today := t.Past.Load, t.Today()
	lasting := t.lastingUsage()
	usual := max(load.BusiestQuantile(0.95), lasting)
	best := requestWith(mendedHeadroom, max(load.BusiestQuantile(0.99), lasting))
	best = max(best, advise.RoundCPU(load.BusiestQuantile(1-troubling/2)))
	meanUsage := today.Figures.MeanUsage / max(today.Figures.MeanReplicas, 1)
	if best > advise.RoundCPU(max(mendingOverToday*today.Request, mendingOverUsage*meanUsage)) {
		if load.HotPod != "" || usual <= today.Request {
			return nil
		}
		best = requestWith(mendedHeadroom, usual)
	}
	requests := roundFigures(advise.RoundCPU(max(usual, today.Request+1)), best)
	slices.Reverse(requests)
	return requests
}

// largerLimits are the wanted limit, and then the lower ones that the peak still fits under. There are none unless
// today's limit is short, since a lower one would save nothing.
func (t *Tuning) largerLimits() (limits []int64, short bool) {
	today := int64(t.Today().Limit)
	peak := max(float64(t.Past.Timeline.View.Peak), t.Past.Load.Present.Busiest)
	least, wanted := peak*100/measure.NearLimitPercent, limitOverPeak*peak
	switch {
	case today == 0:
		return nil, false
	case t.Past.ThrottledUnder(float64(today)):
		wanted, least = max(wanted, limitOverPeak*float64(today)), max(least, float64(advise.LeastRaise(today)))
	case float64(today) >= least:
		return nil, false
	}
	most := min(advise.RoundCPU(wanted), ptr.Deref(t.Workload.Node.Capacity, math.MaxInt64))
	if most > today {
		limits = append(roundFigures(advise.RoundCPU(least), most-1), most)
		slices.Reverse(limits)
	}
	return limits, true
}
