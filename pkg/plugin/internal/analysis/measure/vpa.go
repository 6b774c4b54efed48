package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// VPAs holds the VPAs of one workload.
type VPAs struct {
	All []*snapshot.VPA
	// Read is true if the namespace's VPAs were listed. If they were not, a VPA's annotation on a pod is trusted.
	Read bool
	// LimitRanges are the LimitRanges to which a VPA fits its recommendations.
	LimitRanges []*snapshot.LimitRange
}

// VPAControl describes how a VPA controls the CPU of one container.
type VPAControl struct {
	Name string
	// SetsRequest is false if the VPA only boosts the start-up. SetsLimit is true if the VPA also sets the limit, which
	// then keeps the template's ratio to the request.
	SetsRequest, SetsLimit bool
	// Request is the request that a new pod gets, or nil if that is unknown.
	Request *int64
	// Recommended is true if Request is the VPA's raw recommendation, which admission still has to fit to the bounds.
	Recommended bool
	policy      snapshot.VPAPolicy
	// Unboosted is set while the container's start-up is boosted. It holds the request and the limit from before the
	// VPA changed them.
	Unboosted *snapshot.Resources
}

// vpasOf returns the VPAs that target the workload. If there are none, it looks up the VPA that the pod's annotation
// names, which may target the workload's owner. The pod may be nil.
func (c *Cluster) vpasOf(namespace string, workload snapshot.Ref, pod *snapshot.Pod) VPAs {
	v := VPAs{All: c.Facts.VPAsOf(workload.In(namespace)), LimitRanges: c.rulesOf(namespace).LimitRanges}
	if name := vpaNamedBy(pod); name != "" && len(v.All) == 0 {
		v.All = c.Facts.VPAsOf(kube.ObjectRef{Kind: snapshot.VPAKind, Namespace: namespace, Name: name})
		v.Read = c.Facts.Covering(snapshot.List{Of: snapshot.ListedVPAs, Namespace: namespace}) != nil
	}
	return v
}

func vpaNamedBy(pod *snapshot.Pod) string {
	if pod == nil {
		return ""
	}
	return pod.VPA()
}

// Of returns how a VPA controls the container's CPU, or nil if no VPA does.
func (v VPAs) Of(c *snapshot.Container) *VPAControl {
	annotation := ptr.Deref(c.Adjusted, snapshot.Adjustment{})
	control := &VPAControl{Name: annotation.VPA, Request: c.Request}
	if annotation.VPA != "" && annotation.Was != nil {
		control.Unboosted, control.Request = annotation.Was, annotation.Was.Request
	}
	i := slices.IndexFunc(v.All, func(vpa *snapshot.VPA) bool { return vpa.For(c).Sets(snapshot.CPU) })
	switch {
	case i >= 0:
		policy := v.All[i].For(c)
		control.Name, control.SetsRequest, control.SetsLimit = v.All[i].Name, true, !policy.RequestsOnly
		control.Request = cmp.Or(policy.Recommended, control.Request)
		control.Recommended = policy.Recommended != nil
		control.policy = policy.VPAPolicy
	case control.Unboosted != nil:
	case annotation.VPA != "" && len(v.All) == 0 && !v.Read:
		control.SetsRequest, control.SetsLimit = true, annotation.SetLimit
	default:
		return nil
	}
	return control
}

// setRequest changes a container's request as a VPA does. If movesLimit is true, the limit keeps its ratio to the
// request. Otherwise the limit stays, and caps the request.
func setRequest(c *snapshot.Container, request int64, movesLimit bool) {
	switch {
	case c.Limit == nil:
	case movesLimit:
		c.Limit = new(limitFor(c, request))
	default:
		request = min(request, *c.Limit)
	}
	c.Request, c.RequestImplicit = &request, false
}

// limitFor returns the limit that goes with a new request if the container's ratio of limit to request is kept. It
// returns zero if the container has no limit.
func limitFor(c *snapshot.Container, request int64) int64 {
	oldRequest := ptr.Deref(c.Request, 0)
	switch {
	case c.Limit == nil:
		return 0
	case oldRequest == 0:
		return request
	default:
		return scaled(request, *c.Limit, oldRequest)
	}
}

// AtStart returns the spec with any start-up boost applied, which is the spec that quotas and LimitRanges see.
func (v VPAs) AtStart(next *snapshot.PodSpec) *snapshot.PodSpec {
	boosted := next.Clone()
	for _, vpa := range v.All {
		for _, c := range boosted.LongRunning() {
			policy := vpa.For(c)
			if policy.Boost == (snapshot.Boost{}) {
				continue
			}
			request := scaled(ptr.Deref(c.Request, 0), max(policy.Boost.Factor, 1), 1) + policy.Boost.Millicores
			if policy.RequestsOnly && c.Limit != nil && request > *c.Limit {
				request = max(*c.Limit-1, 1) // The VPA stays just below the limit, which keeps the QoS class.
			}
			setRequest(c, request, !policy.RequestsOnly)
		}
	}
	return boosted
}

// AfterBoost returns the request and the limit that the named container will have when its boost is over. It returns
// nil if the VPA was not read.
func (v VPAs) AfterBoost(pod *snapshot.Pod, name string) *snapshot.Resources {
	if len(v.All) == 0 {
		return nil
	}
	spec := pod.Clone()
	for _, c := range spec.LongRunning() {
		if control := v.Of(c); control != nil && control.Unboosted != nil {
			c.Request, c.Limit = control.Unboosted.Request, control.Unboosted.Limit
		}
	}
	v.admit(spec, v.Of)
	return &spec.Container(name).Resources
}
