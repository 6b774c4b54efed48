package scenetest

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// AddContainer gives each pod one more, with this use in millicores.
func (s *Scene) AddContainer(name string, usage int64, resources snapshot.Resources) *Scene {
	for _, pod := range s.Pods {
		container := snapshot.Container{Name: name, Role: snapshot.App, Resources: resources, StartedAt: pod.StartedAt}
		pod.Containers = append(pod.Containers, container)
		sample := pod.Latest()
		sample.Containers = append(sample.Containers, snapshot.ContainerUsage{Name: name, Nanocores: new(usage * 1e6)})
	}
	return s
}

// Use sets the app container's millicores, pod by pod; the last figure repeats.
func (s *Scene) Use(millicores ...int64) *Scene {
	for i, pod := range s.Pods {
		*pod.Usage[0].Containers[0].Nanocores = millicores[min(i, len(millicores)-1)] * 1e6
	}
	return s
}

// EachPod edits each.
func (s *Scene) EachPod(edit func(*snapshot.Pod)) *Scene {
	for _, pod := range s.Pods {
		edit(pod)
	}
	return s
}

// EachApp edits the app container of each pod.
func (s *Scene) EachApp(edit func(*snapshot.Container)) *Scene {
	return s.EachPod(func(pod *snapshot.Pod) { edit(&pod.Containers[0]) })
}

// Request sets that of each app container.
func (s *Scene) Request(millicores int64) *Scene {
	return s.EachApp(func(c *snapshot.Container) { c.Request = &millicores })
}

// Limit sets that of each app container.
func (s *Scene) Limit(millicores int64) *Scene {
	return s.EachApp(func(c *snapshot.Container) { c.Limit = &millicores })
}

// Count gives a container these readings of its cgroup, whose quota is one core.
func Count(c *snapshot.Container, readings ...snapshot.Counters) {
	c.Cgroup = &snapshot.Cgroup{
		StartedAt:    c.StartedAt,
		QuotaMicros:  new(int64(100_000)),
		PeriodMicros: new(int64(100_000)),
		Counters:     readings,
	}
}

// Between gives each app container two readings, two minutes apart.
func (s *Scene) Between(earlier, latest snapshot.Counters) *Scene {
	earlier.Time, latest.Time = s.Ago(2*time.Minute), s.CapturedAt
	return s.EachApp(func(c *snapshot.Container) { Count(c, earlier, latest) })
}

// Throttle has each app container run in that many periods of the last two minutes.
func (s *Scene) Throttle(throttled, periods float64) *Scene {
	return s.Between(
		snapshot.Counters{Periods: new(0.0), ThrottledPeriods: new(0.0)},
		snapshot.Counters{Periods: &periods, ThrottledPeriods: &throttled})
}

// Pressure gives each app container the kernel's averages over the last 10 and 60 seconds.
func (s *Scene) Pressure(avg10, avg60 float64) *Scene {
	return s.EachApp(func(c *snapshot.Container) {
		c.Pressure = &snapshot.Pressure{Time: s.CapturedAt, Avg10: avg10, Avg60: avg60}
	})
}

// Unlimited takes the limit off each app container.
func (s *Scene) Unlimited() *Scene {
	return s.EachApp(func(c *snapshot.Container) { c.Limit = nil })
}

// ThrottledSinceStart gives each app container one reading, with the totals of its whole life.
func (s *Scene) ThrottledSinceStart(throttled, periods float64) *Scene {
	return s.EachApp(func(c *snapshot.Container) {
		Count(c, snapshot.Counters{Time: s.CapturedAt, Periods: &periods, ThrottledPeriods: &throttled})
	})
}

// NeverReady leaves the last pods failing their probe since they started.
func (s *Scene) NeverReady(pods int) *Scene {
	for _, pod := range s.Pods[len(s.Pods)-pods:] {
		pod.Ready.Status = "False"
	}
	return s
}

// Restart makes the first pod new, and Ready at once.
func (s *Scene) Restart(ago time.Duration) *snapshot.Pod {
	pod, at := s.Pods[0], s.Ago(ago)
	pod.StartedAt, pod.Containers[0].StartedAt, pod.Ready.Changed = at, at, at.Add(time.Second)
	return pod
}
