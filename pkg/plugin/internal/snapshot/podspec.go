package snapshot

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"
)

// PodSpec is the part of the spec that a pod and a pod template have in common.
type PodSpec struct {
	// Containers are in the order in which they start: init containers and sidecars, then app containers.
	Containers []Container `json:"containers,omitempty"`
	// PodLevel is spec.resources, or nil.
	PodLevel *PodLevel `json:"podLevel,omitempty"`
	Overhead Resources `json:"overhead,omitzero"`
	Traits
}

// Traits are the fields of a pod's spec, other than its resources, that decide which rules apply to the pod.
type Traits struct {
	RuntimeClass string `json:"runtimeClass,omitempty"`
	// Windows is true if the spec says that the pod runs on Windows. A Windows pod does not have to say so.
	Windows bool `json:"windows,omitempty"`
	// Autopilot is true if GKE Autopilot admitted the pod.
	Autopilot bool `json:"autopilot,omitempty"`
	// EmptyPodLevel is true if the pod has spec.resources with no amounts in it, which can change its QoS class. This
	// field and the three below decide which ResourceQuota scopes match the pod.
	EmptyPodLevel bool   `json:"emptyPodLevel,omitempty"`
	PriorityClass string `json:"priorityClass,omitempty"`
	// HasDeadline is true if activeDeadlineSeconds is set.
	HasDeadline bool `json:"hasDeadline,omitempty"`
	// CrossNamespace is true if a pod affinity or anti-affinity term refers to other namespaces.
	CrossNamespace bool `json:"crossNamespaceAffinity,omitempty"`
}

// PodLevel holds the requests and limits that are set for a pod as a whole.
type PodLevel struct {
	Resources
	// HasRequests is true if there is a pod-level request for any resource, even for huge pages. The HPA then uses the
	// pod-level request instead of the sum of the containers' requests.
	HasRequests bool `json:"hasRequests,omitempty"`
	// InForce is what the kubelet has applied. It is set only while a resize makes that differ from the spec.
	InForce *Resources `json:"inForce,omitempty"`
}

// Resources are the requests and limits for CPU, in millicores, and for memory, in bytes.
type Resources struct {
	Request *int64 `json:"requestMillicores,omitempty"`
	Limit   *int64 `json:"limitMillicores,omitempty"`
	// MemoryRequest is fractional because "128m" (0.128 bytes) is a valid and common typo for "128Mi".
	MemoryRequest *float64 `json:"memoryRequestBytes,omitempty"`
	MemoryLimit   *float64 `json:"memoryLimitBytes,omitempty"`
	// RequestImplicit is true if the template omits the CPU request, so that the API server derives it from the limit
	// or, at pod level, from the containers' requests. The request then changes whenever those change.
	RequestImplicit bool `json:"requestFollows,omitempty"`
}

// Role says whether a container is an app container, a sidecar or an init container.
type Role string

// These are the roles of a container. A sidecar is an init container with restartPolicy Always.
const (
	App     Role = "app"
	Sidecar Role = "sidecar"
	Init    Role = "init"
)

// Container is one container of a pod or template.
type Container struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Resources are the requests and limits in the spec.
	Resources
	// RequestDefaulted and LimitDefaulted are true if a LimitRange filled in the value.
	RequestDefaulted bool `json:"requestDefaulted,omitempty"`
	LimitDefaulted   bool `json:"limitDefaulted,omitempty"`
	// ResizeRestarts is true if the container's resizePolicy restarts it when its CPU is resized.
	ResizeRestarts bool `json:"resizeRestarts,omitempty"`
	// Injector names the service mesh that injected the container, if any.
	Injector string      `json:"injector,omitempty"`
	Adjusted *Adjustment `json:"adjusted,omitempty"`
	// Allocated is the request that the kubelet has admitted, and InForce is what the kubelet has applied. Each is set
	// only while a resize makes it differ from the spec.
	Allocated *int64     `json:"allocatedMillicores,omitempty"`
	InForce   *Resources `json:"inForce,omitempty"`

	ID string `json:"id,omitempty"`
	// StartedAt is set only while the container is running.
	StartedAt time.Time `json:"startedAt,omitzero"`
	// Waiting is the reason why the container is not running, such as CrashLoopBackOff.
	Waiting  string `json:"waiting,omitempty"`
	Restarts int32  `json:"restarts,omitempty"`
	// LastExit describes how the container's previous run ended.
	LastExit *Exit `json:"lastExit,omitempty"`
	// Runtime is set if the spec tells the program how many CPUs it has, as with GOMAXPROCS.
	Runtime  *RuntimeCPUs `json:"runtime,omitempty"`
	Cgroup   *Cgroup      `json:"cgroup,omitempty"`
	Pressure *Pressure    `json:"pressure,omitempty"`
}

// Adjustment records that a VPA or GKE Autopilot changed a container's CPU when the pod was admitted.
type Adjustment struct {
	// VPA is the name of the VPA that made the change. It is empty if Autopilot made the change.
	VPA string `json:"vpa,omitempty"`
	// SetLimit is true if the limit was changed.
	SetLimit bool `json:"setLimit,omitempty"`
	// Was holds the resources before Autopilot changed them, or the resources that will apply again when a VPA's
	// startup boost ends.
	Was *Resources `json:"was,omitempty"`
}

// Exit describes how one run of a container ended.
type Exit struct {
	// Reason comes from the container runtime, such as OOMKilled.
	Reason string    `json:"reason,omitempty"`
	Code   int32     `json:"code"`
	At     time.Time `json:"at,omitzero"`
}

// RuntimeSetting is a setting that tells a language runtime how many CPUs it has.
type RuntimeSetting string

// These are the settings of Go and of the JVM.
const (
	GoMaxProcs     RuntimeSetting = "GOMAXPROCS"
	ProcessorCount RuntimeSetting = "ActiveProcessorCount"
)

// RuntimeCPUs is the number of CPUs that a language runtime is told it has. Only the number is kept, because the
// environment variables and arguments that contain it can contain passwords too.
type RuntimeCPUs struct {
	Setting RuntimeSetting `json:"setting"`
	Count   int64          `json:"count"`
	// InMillicores is true if Count is copied from a request or a limit with a divisor below one core.
	InMillicores bool `json:"inMillicores,omitempty"`
}

// RestartedAt returns when the container last restarted. It is zero if it never did, or if the time is unknown.
func (c *Container) RestartedAt() time.Time {
	switch {
	case c.LastExit != nil && !c.LastExit.At.IsZero():
		return c.LastExit.At
	case c.Restarts > 0:
		return c.StartedAt
	}
	return time.Time{}
}

// Container returns the named container, or nil. The spec may be nil.
func (s *PodSpec) Container(name string) *Container {
	if s == nil {
		return nil
	}
	for i := range s.Containers {
		if s.Containers[i].Name == name {
			return &s.Containers[i]
		}
	}
	return nil
}

// Runs reports whether the spec has an app container or a sidecar with that name.
func (s *PodSpec) Runs(name string) bool {
	c := s.Container(name)
	return c != nil && c.Role != Init
}

// SameCPU reports whether r and other have the same CPU request and limit.
func (r *Resources) SameCPU(other *Resources) bool {
	return ptr.Equal(r.Request, other.Request) && ptr.Equal(r.Limit, other.Limit)
}

// Clone returns a copy whose requests and limits can be replaced without affecting the original.
func (s *PodSpec) Clone() *PodSpec {
	clone := *s
	clone.Containers = slices.Clone(s.Containers)
	if s.PodLevel != nil {
		clone.PodLevel = new(*s.PodLevel)
	}
	return &clone
}

// LongRunning returns the app containers and then the sidecars.
func (s *PodSpec) LongRunning() []*Container { return s.withRoles(App, Sidecar) }

// AllContainers is like LongRunning, with the init containers at the end.
func (s *PodSpec) AllContainers() []*Container { return s.withRoles(App, Sidecar, Init) }

func (s *PodSpec) withRoles(roles ...Role) []*Container {
	containers := make([]*Container, 0, len(s.Containers))
	for _, role := range roles {
		for i := range s.Containers {
			if s.Containers[i].Role == role {
				containers = append(containers, &s.Containers[i])
			}
		}
	}
	return containers
}
