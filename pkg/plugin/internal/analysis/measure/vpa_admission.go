package measure

import (
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// admit gives a pod, which has its defaults, the CPU that the VPA's admission controller would, before any boost.
// That fits the recommendations first to the LimitRanges' bounds for a pod, then to those for a container, and last
// to the VPA's own, which therefore win.
func (v VPAs) admit(spec *snapshot.PodSpec, holdOf func(*snapshot.Container) *VPAHold) {
	var all []*vpaSizing
	recommends := false
	for _, c := range spec.LongRunning() {
		if c.Role != snapshot.App {
			continue
		}
		s := &vpaSizing{Container: c, request: ptr.Deref(c.Request, 0)}
		if hold := holdOf(c); hold != nil && hold.SetsRequest && hold.Request != nil {
			s.hold, s.request, recommends = hold, *hold.Request, recommends || hold.Recommended
		}
		all = append(all, s)
	}
	var ofPod, ofContainer snapshot.Bounds
	if recommends {
		ofPod, ofContainer = v.bounds()
		fitToPod(all, ofPod)
	}
	for _, s := range all {
		switch {
		case s.hold != nil && s.hold.Recommended:
			s.fitToContainer(ofContainer)
			s.request = within(s.request, s.hold.policy.MinAllowed, s.hold.policy.MaxAllowed)
			withRequest(s.Container, s.request, s.hold.SetsLimit)
		case s.hold != nil:
			withRequest(s.Container, *s.hold.Request, s.hold.SetsLimit)
		}
	}
}

// vpaSizing is a container with the request that it is about to get. hold is nil if no VPA sets that.
type vpaSizing struct {
	*snapshot.Container
	hold    *VPAHold
	request int64
}

// bounds are the tightest of all LimitRanges, for a pod and for a container.
func (v VPAs) bounds() (ofPod, ofContainer snapshot.Bounds) {
	for _, limitRange := range v.LimitRanges {
		for _, item := range limitRange.Items {
			tightest := &ofContainer
			if item.OfPod {
				tightest = &ofPod
			}
			if least := item.CPU.Min; least != nil {
				tightest.Min = new(max(*least, ptr.Deref(tightest.Min, 0)))
			}
			if most := item.CPU.Max; most != nil {
				tightest.Max = new(min(*most, ptr.Deref(tightest.Max, math.MaxInt64)))
			}
		}
	}
	return ofPod, ofContainer
}

// fitToPod scales all requests alike, until their sum reaches the minimum or that of their limits fits the maximum.
func fitToPod(all []*vpaSizing, bounds snapshot.Bounds) {
	var requests, limits int64
	for _, s := range all {
		requests, limits = requests+s.request, limits+limitFor(s.Container, s.request)
	}
	for _, s := range all {
		switch least, most := ptr.Deref(bounds.Min, 0), ptr.Deref(bounds.Max, 0); {
		case limits == 0 || requests == 0:
		case requests < least:
			s.request = int64(math.Ceil(float64(s.request) * float64(least) / float64(requests)))
		case most > 0 && limits > most:
			s.request = scaled(s.request, most, limits)
		}
	}
}

// fitToContainer keeps the request at the minimum or above, and the limit that follows from it at the maximum or below.
func (s *vpaSizing) fitToContainer(bounds snapshot.Bounds) {
	most := bounds.Max
	if s.Limit == nil || *s.Limit == 0 {
		most = nil
	} else if was := ptr.Deref(s.Request, 0); most != nil && was > 0 {
		most = new(scaled(*most, was, *s.Limit))
	}
	s.request = within(s.request, bounds.Min, most)
}

// within lets the upper bound win. A bound that is absent or zero does not apply.
func within(amount int64, least, most *int64) int64 {
	amount = max(amount, ptr.Deref(least, 0))
	if ptr.Deref(most, 0) > 0 {
		amount = min(amount, *most)
	}
	return amount
}

// scaled is amount x to / from, rounded down.
func scaled(amount, to, from int64) int64 {
	return int64(min(float64(amount)*float64(to)/float64(from), snapshot.MaxFigure))
}
