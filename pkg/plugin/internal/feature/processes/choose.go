package processes

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/runner"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// runningContainers returns the containers of a pod that can be looked into. focus is the value of -c.
func runningContainers(pod *snapshot.Pod, focus string) []*snapshot.Container {
	return slices.DeleteFunc(pod.AllContainers(), func(c *snapshot.Container) bool {
		return c.StartedAt.IsZero() || focus != "" && c.Name != focus
	})
}

func runningPods(s runner.Selection) []*snapshot.Pod {
	return slices.DeleteFunc(slices.Clone(s.Found.Pods), func(pod *snapshot.Pod) bool {
		return len(runningContainers(pod, s.Request.Container)) == 0
	})
}

// busiest returns the busiest running pod with its busiest running container, or nil if none runs. Among equals, and
// if the usage is unknown, it takes the first.
func busiest(c *measure.Cluster, s runner.Selection) (*measure.Pod, *snapshot.Container) {
	focus := s.Request.Container
	pods := c.Pods(runningPods(s), focus, nil)
	if len(pods) == 0 {
		return nil, nil
	}
	pod := slices.MaxFunc(pods, func(x, y *measure.Pod) int {
		return cmp.Compare(ptr.Deref(x.Focused().Usage, -1), ptr.Deref(y.Focused().Usage, -1))
	})
	usage := func(c *snapshot.Container) int64 { return ptr.Deref(cpu.ContainerUsage(pod.Latest(), c.Name), -1) }
	return pod, slices.MaxFunc(runningContainers(pod.Pod, focus), func(x, y *snapshot.Container) int {
		return cmp.Compare(usage(x), usage(y))
	})
}

// inspectedPod returns the pod that was looked into, or nil if the request does not select its container. That can
// only happen with a saved file.
func inspectedPod(in *snapshot.Inspection, s runner.Selection) *snapshot.Pod {
	if in == nil || cmp.Or(s.Request.Container, in.Container) != in.Container {
		return nil
	}
	for _, pod := range s.Found.Pods {
		if pod.Key == in.Pod && len(runningContainers(pod, in.Container)) > 0 && in.Container != "" {
			return pod
		}
	}
	return nil
}
