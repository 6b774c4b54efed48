package cpu

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Amount selects one figure of a container, such as its request. It returns nil if the container has none.
type Amount func(*snapshot.Container) *int64

// Request returns the CPU request in a running pod's spec: the pod-level request if there is one, or else the sum over
// the app containers and sidecars. It returns nil if none of them has a request.
func Request(spec *snapshot.PodSpec) *int64 {
	return runningRequest(spec, specRequest)
}

// RequestInForce is like Request, but returns the request that the kernel applies. The two differ while an in-place
// resize is pending.
func RequestInForce(spec *snapshot.PodSpec) *int64 {
	if request := PodLevelInForce(spec).Request; request != nil {
		return request
	}
	return runningRequest(spec, func(c *snapshot.Container) *int64 { return InForce(c).Request })
}

func runningRequest(spec *snapshot.PodSpec, amount Amount) *int64 {
	if spec.PodLevel != nil && spec.PodLevel.Request != nil {
		return spec.PodLevel.Request
	}
	var sum *int64
	for _, container := range spec.LongRunning() {
		sum = Add(sum, amount(container))
	}
	return sum
}

// Limit returns the most CPU that a running pod can use: the lower of its pod-level limit and the sum of its
// containers' limits. It returns nil if there is no pod-level limit and some container has no limit.
func Limit(spec *snapshot.PodSpec) *int64 {
	var sum *int64
	podLevel := PodLevelInForce(spec).Limit
	for _, container := range spec.LongRunning() {
		limit := ContainerLimit(container)
		if limit == nil {
			return podLevel
		}
		sum = Add(sum, limit)
	}
	if podLevel != nil && (sum == nil || *podLevel < *sum) {
		return podLevel
	}
	return sum
}

// ContainerLimit returns the limit that the kernel applies to the container, ignoring any pod-level limit. It returns
// nil if the limit is unset or zero.
func ContainerLimit(c *snapshot.Container) *int64 {
	if limit := InForce(c).Limit; limit != nil && *limit > 0 {
		return limit
	}
	return nil
}

// InForce returns the resources that the kernel applies to a container.
func InForce(c *snapshot.Container) snapshot.Resources {
	if c.InForce != nil {
		return *c.InForce
	}
	return c.Resources
}

// PodLevelInForce returns the pod-level resources that the kernel applies. They are empty if the pod has none.
func PodLevelInForce(spec *snapshot.PodSpec) snapshot.Resources {
	level := spec.PodLevel
	switch {
	case level == nil:
		return snapshot.Resources{}
	case level.InForce != nil:
		return *level.InForce
	default:
		return level.Resources
	}
}

// SchedulerRequestOfSpec is like SchedulerRequest, for a pod that does not exist yet.
func SchedulerRequestOfSpec(spec *snapshot.PodSpec) *int64 {
	return SchedulerRequest(&snapshot.Pod{PodSpec: *spec})
}

// SchedulerRequest returns the CPU that the scheduler reserves for the pod on its node, or nil if it requests none.
func SchedulerRequest(pod *snapshot.Pod) *int64 {
	if pod.PodLevel != nil && pod.PodLevel.Request != nil {
		request := PodLevelInForce(&pod.PodSpec).Request
		if !pod.Resize.HasReason("Infeasible") {
			request = larger(request, pod.PodLevel.Request)
		}
		return Add(request, pod.Overhead.Request)
	}
	return DescribedRequest(pod)
}

// DescribedRequest returns the pod's request as "kubectl describe node" 1.34 shows it. That is SchedulerRequest, except
// that a pod-level request is ignored.
func DescribedRequest(pod *snapshot.Pod) *int64 {
	allocated := func(c *snapshot.Container) *int64 {
		if c.Allocated != nil {
			return c.Allocated
		}
		return c.Request
	}
	inForce := func(c *snapshot.Container) *int64 { return InForce(c).Request }
	request := larger(Peak(&pod.PodSpec, allocated), Peak(&pod.PodSpec, inForce))
	if !pod.Resize.HasReason("Infeasible") {
		request = larger(request, Peak(&pod.PodSpec, specRequest))
	}
	return Add(request, pod.Overhead.Request)
}

// SummedLimit returns what the pod adds to the total of limits in "kubectl describe node". Unlike Limit, it sums the
// limits that are set even if some container has none, so the pod may be able to use more.
func SummedLimit(pod *snapshot.Pod) int64 {
	limit := Peak(&pod.PodSpec, func(c *snapshot.Container) *int64 { return InForce(c).Limit })
	if !pod.Resize.HasReason("Infeasible") {
		limit = larger(limit, Peak(&pod.PodSpec, func(c *snapshot.Container) *int64 { return c.Limit }))
	}
	if pod.PodLevel != nil && pod.PodLevel.Limit != nil {
		limit = pod.PodLevel.Limit
	}
	if limit == nil || *limit == 0 {
		return 0
	}
	return *Add(limit, pod.Overhead.Request)
}

// Total sums an amount over pods. The sum is capped at snapshot.MaxFigure.
func Total(pods []*snapshot.Pod, amount func(*snapshot.Pod) *int64) int64 {
	var total int64
	for _, pod := range pods {
		if part := amount(pod); part != nil {
			total = min(total+*part, snapshot.MaxFigure)
		}
	}
	return total
}

// Peak returns the highest total of an amount over the containers that run at the same time: either all app containers
// and sidecars, or one init container and the sidecars that start before it.
func Peak(spec *snapshot.PodSpec, amount Amount) *int64 {
	var apps, sidecars, initPeak *int64
	for i := range spec.Containers {
		container := &spec.Containers[i]
		switch container.Role {
		case snapshot.Init:
			initPeak = larger(initPeak, Add(sidecars, amount(container)))
		case snapshot.Sidecar:
			sidecars = Add(sidecars, amount(container))
		default:
			apps = Add(apps, amount(container))
		}
	}
	return larger(Add(apps, sidecars), initPeak)
}

// Add returns the sum of two optional figures. It returns nil only if both are nil.
func Add(a, b *int64) *int64 {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(*a + *b)
}

func larger(a, b *int64) *int64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

func specRequest(c *snapshot.Container) *int64 { return c.Request }

// LargestFargateSize is the most CPU that AWS Fargate provisions for a pod, in millicores.
const LargestFargateSize = 16 * Core

var fargateSizes = []int64{250, 500, Core, 2 * Core, 4 * Core, 8 * Core, LargestFargateSize}

// FargateSize returns the smallest Fargate CPU size that fits a pod's request, in millicores. The pod's memory request
// can force a larger size.
func FargateSize(request int64) int64 {
	i, _ := slices.BinarySearch(fargateSizes, min(request, LargestFargateSize))
	return fargateSizes[i]
}

// MayBeExclusive reports whether the static CPU manager policy would give the container exclusive CPUs.
func MayBeExclusive(pod *snapshot.Pod, c *snapshot.Container) bool {
	request := ptr.Deref(c.Request, 0)
	return pod.QOS == snapshot.Guaranteed && pod.PodLevel == nil && pod.Provisioned == nil &&
		request > 0 && request%Core == 0
}

// MayBeInUse reports whether any container of the pod is running. That includes an init container of a Pending pod,
// which the metrics API does not report.
func MayBeInUse(pod *snapshot.Pod) bool {
	return slices.ContainsFunc(pod.Containers, func(c snapshot.Container) bool {
		return !c.StartedAt.IsZero() || pod.Phase == snapshot.Running && c.Role != snapshot.Init && c.Waiting == ""
	})
}

// AsNeighbor summarizes a pod and its usage for the analysis of the other pods on its node. The sample may be nil.
func AsNeighbor(pod *snapshot.Pod, sample *snapshot.Sample) snapshot.Neighbor {
	neighbor := snapshot.Neighbor{
		Key:     pod.Key,
		Owner:   pod.TopOwner(),
		Usage:   PodUsage(sample),
		Request: ptr.Deref(SchedulerRequest(pod), 0),
	}
	if neighbor.Usage == nil && !MayBeInUse(pod) {
		neighbor.Usage = new(int64(0))
	}
	for _, c := range pod.LongRunning() {
		if MayBeExclusive(pod, c) {
			neighbor.Exclusive += *c.Request
		}
	}
	return neighbor
}
