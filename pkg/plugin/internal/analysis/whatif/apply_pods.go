package whatif

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// withPods changes which pods there are and what they demand. The rest of a change works from that.
func (s Workload) withPods(c setting.Change, now *State) Workload {
	if c.OwnPodsOnly {
		s.Others = nil
	}
	s.Own = slices.Clone(s.Own)
	for i, pod := range now.Pods {
		if startup := pod.Subject.Startup; c.StartedUp && startup != nil && startup.Ongoing {
			s.Own[i] = startedUp(s.Own[i], startup)
		}
		if len(pod.Subject.Outgrown) > 0 && c.EditsPods() || c.Resized {
			s.Own[i] = withoutCounters(s.Own[i])
		}
		if c.Resized {
			putInForce(s.Own[i])
		}
	}
	return s
}

func putInForce(pod *snapshot.Pod) {
	if pod.Resize = nil; pod.PodLevel != nil {
		pod.PodLevel.InForce = nil
	}
	for i := range pod.Containers {
		pod.Containers[i].InForce, pod.Containers[i].Allocated = nil, nil
	}
}

func withoutCounters(counted *snapshot.Pod) *snapshot.Pod {
	pod := clonePod(counted)
	forgetPressure(pod)
	pod.Cgroup = nil
	for i := range pod.Containers {
		pod.Containers[i].Cgroup = nil
	}
	return pod
}

// startedUp gives the container the use of its older replicas. If there are none, no part of its use is known
// to be load. All of its throttling so far was the start-up's.
func startedUp(starting *snapshot.Pod, startup *measure.Startup) *snapshot.Pod {
	pod := clonePod(starting)
	if use := pod.Latest().Container(startup.Container); use != nil {
		use.Nanocores = new(ptr.Deref(startup.Settled, 0) * 1e6)
	}
	if c := pod.Container(startup.Container); c.Cgroup != nil {
		c.Cgroup = new(*c.Cgroup)
		c.Cgroup.Counters = []snapshot.Counters{{Periods: new(1.0), ThrottledPeriods: new(0.0)}}
	}
	return pod
}
