package advise

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/whatif"
)

const (
	// requestOverP95 is a request's margin. Today's is kept from the p95 up to spareRequest times the wanted one.
	requestOverP95, spareRequest = 1.15, 1.5
	// mostAboveRequest is the share of either part of the history in which the mean pod may be above it.
	mostAboveRequest = 0.05
	// limitOverPeak allows for the bursts that a reading averages away.
	limitOverPeak = 2
)

// size gives a workload with no HPA the first request and limit that its history bears out, and the cluster takes.
func (t *Tuning) size() {
	use := &t.Past.Timeline.View
	p95, today := float64(ptr.Deref(use.P95, use.Peak)), t.Today()
	wanted := roundCPU(requestOverP95 * p95)
	requests := roundFigures(wanted, requestRange*wanted)
	if today.Request >= p95 && today.Request <= spareRequest*float64(wanted) {
		requests = slices.Insert(requests, 0, int64(today.Request))
	}
	limits := t.limitsFor(use)
	t.Short = today.Request < p95 || today.Limit > 0 && limits[0] != int64(today.Limit)
	for _, request := range requests {
		for _, limit := range limits {
			r, err := t.Try(whatif.Change{Resources: whatif.Resources{
				Container: t.Container, Request: &request, Limit: new(max(limit, request)),
			}})
			if t.Tried++; err != nil || !covers(&r.Earlier) || !covers(&r.Later) {
				break
			} else if r.Request == today.Request && (r.Limit == today.Limit || today.Limit == 0) {
				return
			} else if refusal := t.refusal(r); refusal != nil {
				t.Wall = cmp.Or(t.Wall, refusal)
			} else {
				t.Candidates, t.Short = []Candidate{{Rerun: r, Goal: report.Sized}}, false
				return
			}
		}
	}
}

func covers(f *measure.RunFigures) bool {
	return ptr.Deref(f.SecondsAboveRequest, 0) <= mostAboveRequest*f.Seconds
}

// limitsFor are the wanted limit, and then the lower ones that the peak still fits under. None is below today's,
// which would save nothing.
func (t *Tuning) limitsFor(use *report.Timeline) []int64 {
	today, least := int64(t.Today().Limit), float64(use.Peak)*100/measure.NearLimitPercent
	throttled := ptr.Deref(use.Throttling, report.PastThrottling{}).PeakPercent >= measure.ThrottledWarningPercent
	wanted := limitOverPeak * float64(use.Peak)
	switch {
	case today == 0:
		wanted = max(wanted, cpu.Core) // which one thread can never be throttled by
	case throttled:
		wanted, least = max(wanted, limitOverPeak*float64(today)), max(least, float64(leastRaise(today)))
	case float64(today) >= least:
		return []int64{today}
	}
	most := max(min(roundCPU(wanted), ptr.Deref(t.Scene.Node.Capacity, math.MaxInt64)), today)
	limits := append(roundFigures(roundCPU(least), most-1), most)
	slices.Reverse(limits)
	return limits
}
