package cpu

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// MayBeExclusive reports whether the static CPU manager would give the container CPUs to itself.
func MayBeExclusive(pod *snapshot.Pod, c *snapshot.Container) bool {
	request := ptr.Deref(c.Request, 0)
	return pod.QOS == snapshot.Guaranteed && pod.PodLevel == nil && pod.Provisioned == nil &&
		request > 0 && request%Core == 0
}

// MayBeInUse reports whether some container runs. That includes the init container of a Pending pod, which the
// metrics API leaves out.
func MayBeInUse(pod *snapshot.Pod) bool {
	return slices.ContainsFunc(pod.Containers, func(k snapshot.Container) bool {
		return !k.StartedAt.IsZero() || pod.Phase == snapshot.Running && k.Role != snapshot.Init && k.Waiting == ""
	})
}

// AsNeighbor reduces a pod and its sample, which may be nil, to what its node's other pods need to know.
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
