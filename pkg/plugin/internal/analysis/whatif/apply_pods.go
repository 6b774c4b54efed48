package whatif

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// withPodChanges applies the parts of a change that decide which pods there are and what they demand. It drops foreign
// pods, ends start-ups, completes pending resizes and adds or removes the usage of containers, as the change asks. The
// rest of the change is applied to its result.
func (w Workload) withPodChanges(c setting.Change, now *State) Workload {
	if c.OwnPodsOnly {
		w.foreign = nil
	}
	w.Own = slices.Clone(w.Own)
	next := w.Next(c)
	for i, pod := range now.Pods {
		startup := pod.Subject.Startup
		if c.StartedUp && startup != nil && startup.Ongoing {
			w.Own[i] = afterStartUp(w.Own[i], startup)
		}
		if len(pod.Subject.ThrottledUnderOldLimit) > 0 && c.EditsPods() || c.Resized {
			w.Own[i] = withoutCounters(w.Own[i])
		}
		if c.Resized {
			completeResize(w.Own[i])
		}
		if c.Template != nil {
			w.Own[i] = withUsageFor(w.Own[i], next)
		}
	}
	return w
}

// completeResize ends a pod's pending resize, so that the resources in its spec are the ones in force.
func completeResize(pod *snapshot.Pod) {
	pod.Resize = nil
	if pod.PodLevel != nil {
		pod.PodLevel.InForce = nil
	}
	for i := range pod.Containers {
		pod.Containers[i].InForce, pod.Containers[i].Allocated = nil, nil
	}
}

// withoutCounters returns a copy of the pod without its cgroup counters and its CPU pressure.
func withoutCounters(original *snapshot.Pod) *snapshot.Pod {
	pod := clonePod(original)
	forgetPressure(pod)
	pod.Cgroup = nil
	for i := range pod.Containers {
		pod.Containers[i].Cgroup = nil
	}
	return pod
}

// afterStartUp returns a copy of the pod as it will be once its start-up is over. The container gets the usage of its
// older replicas, or zero if there are none, since then no part of its usage is known to be load. Its throttling is
// cleared, because the start-up caused all of it.
func afterStartUp(starting *snapshot.Pod, startup *measure.Startup) *snapshot.Pod {
	pod := clonePod(starting)
	if usage := pod.Latest().Container(startup.Container); usage != nil {
		usage.Nanocores = new(ptr.Deref(startup.PeerUsage, 0) * nanocoresPerMillicore)
	}
	if c := pod.Container(startup.Container); c.Cgroup != nil {
		c.Cgroup = new(*c.Cgroup)
		c.Cgroup.Counters = []snapshot.Counters{{Periods: new(1.0), ThrottledPeriods: new(0.0)}}
	}
	return pod
}
