package measure

import (
	"math"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// admit sets the CPU of a pod as the VPA's admission controller would, apart from any boost. The spec must already have
// its defaults. The recommendations are fitted first to the LimitRanges' bounds for a pod, then to their bounds for a
// container, and last to the VPA's own bounds, which therefore win.
func (v VPAs) admit(spec *snapshot.PodSpec, controlOf func(*snapshot.Container) *VPAControl) {
	var all []*vpaSizing
	recommends := false
	for _, c := range spec.LongRunning() {
		if c.Role != snapshot.App {
			continue
		}
		s := &vpaSizing{Container: c, request: ptr.Deref(c.Request, 0)}
		if control := controlOf(c); control != nil && control.SetsRequest && control.Request != nil {
			s.control, s.request = control, *control.Request
			recommends = recommends || control.Recommended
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
		case s.control != nil && s.control.Recommended:
			s.fitToContainer(ofContainer)
			s.request = clamp(s.request, s.control.policy.MinAllowed, s.control.policy.MaxAllowed)
			setRequest(s.Container, s.request, s.control.SetsLimit)
		case s.control != nil:
			setRequest(s.Container, *s.control.Request, s.control.SetsLimit)
		}
	}
}

// vpaSizing is a container with the request that it is about to get. control is nil if no VPA sets the request.
type vpaSizing struct {
	*snapshot.Container
	control *VPAControl
	request int64
}

// bounds returns the tightest bounds of all LimitRanges, for a pod and for a container.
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

// fitToPod scales all requests by one factor, so that their sum reaches the pod's minimum, or the sum of the resulting
// limits fits the pod's maximum.
func fitToPod(all []*vpaSizing, bounds snapshot.Bounds) {
	var requests, limits int64
	for _, s := range all {
		requests += s.request
		limits += limitFor(s.Container, s.request)
	}
	least, most := ptr.Deref(bounds.Min, 0), ptr.Deref(bounds.Max, 0)
	for _, s := range all {
		switch {
		case limits == 0 || requests == 0:
		case requests < least:
			s.request = int64(math.Ceil(float64(s.request) * float64(least) / float64(requests)))
		case most > 0 && limits > most:
			s.request = scaled(s.request, most, limits)
		}
	}
}

// fitToContainer adjusts the request so that it reaches the minimum, and the resulting limit fits the maximum.
func (s *vpaSizing) fitToContainer(bounds snapshot.Bounds) {
	most := bounds.Max
	if s.Limit == nil || *s.Limit == 0 {
		most = nil
	} else if oldRequest := ptr.Deref(s.Request, 0); most != nil && oldRequest > 0 {
		most = new(scaled(*most, oldRequest, *s.Limit))
	}
	s.request = clamp(s.request, bounds.Min, most)
}

// clamp returns the amount, moved into the bounds. If the bounds conflict, the upper bound wins. A bound that is nil or
// zero does not apply.
func clamp(amount int64, least, most *int64) int64 {
	amount = max(amount, ptr.Deref(least, 0))
	if ptr.Deref(most, 0) > 0 {
		amount = min(amount, *most)
	}
	return amount
}

// scaled returns amount * to / from, rounded down.
func scaled(amount, to, from int64) int64 {
	return int64(min(float64(amount)*float64(to)/float64(from), snapshot.MaxFigure))
}
