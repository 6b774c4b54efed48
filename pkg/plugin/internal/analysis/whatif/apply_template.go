package whatif

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// ContainerChanges names the app containers and sidecars that a new pod spec adds and removes.
type ContainerChanges struct{ Added, Removed []string }

// CompareContainers returns how the containers of next differ from those of was.
func CompareContainers(was, next *snapshot.PodSpec) ContainerChanges {
	onlyIn := func(spec, other *snapshot.PodSpec) (names []string) {
		for _, c := range spec.LongRunning() {
			if !other.Runs(c.Name) {
				names = append(names, c.Name)
			}
		}
		return names
	}
	return ContainerChanges{Added: onlyIn(next, was), Removed: onlyIn(was, next)}
}

// IsRename reports whether exactly one container replaces another. It is then assumed to do the same work.
func (c ContainerChanges) IsRename() bool { return len(c.Added) == 1 && len(c.Removed) == 1 }

// NameAfter returns the name of the container that does a present container's work after the change. It returns ""
// if none does.
func (c ContainerChanges) NameAfter(name string) string {
	switch {
	case !slices.Contains(c.Removed, name):
		return name
	case c.IsRename():
		return c.Added[0]
	}
	return ""
}

// withUsageFor returns a copy of the pod whose sample has the containers of next. A new container's usage is unknown.
// It is taken as zero, which lowers an HPA's reading the most.
func withUsageFor(original *snapshot.Pod, next *snapshot.PodSpec) *snapshot.Pod {
	if original.Latest() == nil {
		return original
	}
	changes := CompareContainers(&original.PodSpec, next)
	pod := clonePod(original)
	sample := pod.Latest()
	sample.Containers = nil
	for _, usage := range original.Latest().Containers {
		usage.Name = changes.NameAfter(usage.Name)
		if usage.Name != "" {
			sample.Containers = append(sample.Containers, usage)
		}
	}
	for _, name := range changes.Added {
		if sample.Container(name) == nil {
			idle := snapshot.ContainerUsage{Name: name, Nanocores: new(int64(0)), MemoryBytes: new(int64(0))}
			sample.Containers = append(sample.Containers, idle)
		}
	}
	return pod
}

// copyAllButCPU gives the pod the containers of next, and all of their settings other than the CPU request and limit,
// which copyResources compares. A container that the pod has already keeps its status.
func copyAllButCPU(pod *snapshot.Pod, next *snapshot.PodSpec) {
	spec := next.Clone()
	for i, written := range next.Containers {
		c := &spec.Containers[i]
		c.StartedAt = pod.StartedAt
		if running := pod.Container(c.Name); running != nil {
			*c = *running
			c.Role, c.Runtime = written.Role, written.Runtime
			c.MemoryRequest, c.MemoryLimit = written.MemoryRequest, written.MemoryLimit
		}
	}
	spec.Autopilot = pod.Autopilot
	pod.PodSpec = *spec
	if pod.QOS == snapshot.Guaranteed && spec.PodLevel == nil && slices.ContainsFunc(spec.Containers, mayBurst) {
		pod.QOS = "Burstable"
	}
}

// mayBurst reports whether the container's memory settings keep its pod out of the Guaranteed class.
func mayBurst(c snapshot.Container) bool {
	return c.MemoryLimit == nil || !ptr.Equal(c.MemoryRequest, c.MemoryLimit)
}
