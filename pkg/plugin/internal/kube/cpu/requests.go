package cpu

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"

// Amount picks one figure of a container; nil means that it has none.
type Amount func(*snapshot.Container) *int64

// Request is what a running pod asks for in its spec: the pod-level request, or else the sum over
// the app containers and sidecars that have one. It is nil if there is none.
func Request(spec *snapshot.PodSpec) *int64 {
	return runningRequest(spec, specRequest)
}

// RequestInForce is Request as the kernel applies it, which differs while a resize is pending.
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

// Limit is the most that a running pod can use. It is nil if one container is free to use more.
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

// ContainerLimit is the container's own limit in force. A limit of zero is no limit.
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

// PodLevelInForce returns the pod's own resources as the kernel applies them. They are empty if it has none.
func PodLevelInForce(spec *snapshot.PodSpec) snapshot.Resources {
	switch level := spec.PodLevel; {
	case level == nil:
		return snapshot.Resources{}
	case level.InForce != nil:
		return *level.InForce
	default:
		return level.Resources
	}
}

// SchedulerRequest is what the pod takes from its node's allocatable CPU, or nil if it asks for none.
func SchedulerRequest(pod *snapshot.Pod) *int64 {
	if pod.PodLevel != nil && pod.PodLevel.Request != nil {
		request := PodLevelInForce(&pod.PodSpec).Request
		if !pod.Resize.Because("Infeasible") {
			request = larger(request, pod.PodLevel.Request)
		}
		return Add(request, pod.Overhead.Request)
	}
	return DescribedRequest(pod)
}

// DescribedRequest is SchedulerRequest without a pod-level request, which "kubectl describe node" 1.34 misses.
func DescribedRequest(pod *snapshot.Pod) *int64 {
	allocated := func(c *snapshot.Container) *int64 {
		if c.Allocated != nil {
			return c.Allocated
		}
		return c.Request
	}
	inForce := func(c *snapshot.Container) *int64 { return InForce(c).Request }
	request := larger(Peak(&pod.PodSpec, allocated), Peak(&pod.PodSpec, inForce))
	if !pod.Resize.Because("Infeasible") {
		request = larger(request, Peak(&pod.PodSpec, specRequest))
	}
	return Add(request, pod.Overhead.Request)
}

// SummedLimit is the pod's part in a node's total of limits. Unlike Limit it adds up whatever limits
// there are, as "kubectl describe node" does, and so is not a cap.
func SummedLimit(pod *snapshot.Pod) int64 {
	limit := Peak(&pod.PodSpec, func(c *snapshot.Container) *int64 { return InForce(c).Limit })
	if !pod.Resize.Because("Infeasible") {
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

// Total adds up an amount over pods. It stops at the largest figure that a snapshot may hold.
func Total(pods []*snapshot.Pod, amount func(*snapshot.Pod) *int64) int64 {
	var total int64
	for _, pod := range pods {
		if part := amount(pod); part != nil {
			total = min(total+*part, snapshot.MaxFigure)
		}
	}
	return total
}

// Peak is the most that a pod's containers hold at one time: all long-running ones together,
// or one init container with the sidecars started before it.
func Peak(spec *snapshot.PodSpec, amount Amount) *int64 {
	var apps, sidecars, initPeak *int64
	for i := range spec.Containers {
		switch container := &spec.Containers[i]; container.Role {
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

// Add sums figures that may be absent. The sum is absent only if both are.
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
