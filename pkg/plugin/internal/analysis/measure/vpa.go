package measure

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// VPAs are those of one workload.
type VPAs struct {
	All []*snapshot.VPA
	// Read says that there are no others. Without it, a pod's own note of a VPA is believed.
	Read bool
	// LimitRanges are those that it fits its recommendations to.
	LimitRanges []*snapshot.LimitRange
}

// VPAHold is a VPA's part in one container's CPU.
type VPAHold struct {
	Name string
	// SetsRequest is false of one that only boosts. With SetsLimit, the limit keeps the template's ratio to it.
	SetsRequest, SetsLimit bool
	// Request is what a new pod gets, if that is known.
	Request *int64
	// Recommended says that Request is the VPA's recommendation, which admission has yet to fit to its bounds.
	Recommended bool
	policy      snapshot.VPAPolicy
	// Unboosted is set while the container's start is boosted. It has the figures from before the VPA's admission.
	Unboosted *snapshot.Resources
}

// vpasOf also takes one that the pod names, which may target the workload's own owner. The pod may be nil.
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

// Of is nil if no VPA has a part in the container's CPU.
func (v VPAs) Of(c *snapshot.Container) *VPAHold {
	noted := ptr.Deref(c.Adjusted, snapshot.Adjustment{})
	hold := &VPAHold{Name: noted.VPA, Request: c.Request}
	if noted.VPA != "" && noted.Was != nil {
		hold.Unboosted, hold.Request = noted.Was, noted.Was.Request
	}
	i := slices.IndexFunc(v.All, func(vpa *snapshot.VPA) bool { return vpa.For(c).Sets(snapshot.CPU) })
	switch {
	case i >= 0:
		policy := v.All[i].For(c)
		hold.Name, hold.SetsRequest, hold.SetsLimit = v.All[i].Name, true, !policy.RequestsOnly
		hold.Request, hold.Recommended = cmp.Or(policy.Recommended, hold.Request), policy.Recommended != nil
		hold.policy = policy.VPAPolicy
	case hold.Unboosted != nil:
	case noted.VPA != "" && len(v.All) == 0 && !v.Read:
		hold.SetsRequest, hold.SetsLimit = true, noted.SetLimit
	default:
		return nil
	}
	return hold
}

// withRequest gives a container another request as a VPA does.
func withRequest(c *snapshot.Container, request int64, movesLimit bool) {
	switch {
	case c.Limit == nil:
	case movesLimit:
		c.Limit = new(limitFor(c, request))
	default:
		request = min(request, *c.Limit)
	}
	c.Request, c.RequestFollows = &request, false
}

// limitFor is the limit that keeps its ratio to the container's request. It is zero if the container has none.
func limitFor(c *snapshot.Container, request int64) int64 {
	switch was := ptr.Deref(c.Request, 0); {
	case c.Limit == nil:
		return 0
	case was == 0:
		return request
	default:
		return scaled(request, *c.Limit, was)
	}
}

// AtStart is the pod with any boost, which is what admission sees.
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
			withRequest(c, request, !policy.RequestsOnly)
		}
	}
	return boosted
}

// AfterBoost returns the settings that a boosted container of the pod will have. It is nil if the VPA was not read.
func (v VPAs) AfterBoost(pod *snapshot.Pod, name string) *snapshot.Resources {
	if len(v.All) == 0 {
		return nil
	}
	spec := pod.Clone()
	for _, c := range spec.LongRunning() {
		if hold := v.Of(c); hold != nil && hold.Unboosted != nil {
			c.Request, c.Limit = hold.Unboosted.Request, hold.Unboosted.Limit
		}
	}
	v.admit(spec, v.Of)
	return &spec.Container(name).Resources
}
