package report

import (
	"cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Advice is one step that the user can take.
type Advice struct {
	Text string `json:"text"`
	// Command is a kubectl command that carries out the step.
	Command string `json:"command,omitempty"`
	// Effect describes the expected result of the step.
	Effect string `json:"effect,omitempty"`
	// Also is true if the step is to be taken in addition to the recommended step, and not as an alternative.
	Also bool `json:"also,omitempty"`
	// Change holds the settings that the step changes. It is absent if the step sets no value.
	Change *NewSettings `json:"change,omitempty"`
	// ManagedBy is what owns those settings. It is absent if they are written in the object itself.
	ManagedBy *ManagedBy `json:"managedBy,omitempty"`
}

// NewSettings holds the new values of one object's settings. A setting that stays as it is has no field.
type NewSettings struct {
	// Object is the workload, the pod, the HPA, the ResourceQuota or the LimitRange that has the settings.
	Object     kube.ObjectRef    `json:"object"`
	Containers []ContainerChange `json:"containers,omitempty"`
	// InPlace is true if the change is an in-place resize of one pod.
	InPlace     bool   `json:"inPlace,omitempty"`
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	// TargetUtilization and Target are the target of the HPA's CPU metric, as a percentage or as an amount per pod.
	TargetUtilization *int64 `json:"targetUtilization,omitempty"`
	Target            *int64 `json:"targetMillicores,omitempty"`
	// MetricContainer is set if the HPA's new CPU metric is about one container.
	MetricContainer string `json:"metricContainer,omitempty"`
	// UpWindow and DownWindow are the HPA's stabilization windows.
	UpWindow   *float64 `json:"upWindowSeconds,omitempty"`
	DownWindow *float64 `json:"downWindowSeconds,omitempty"`
	// Bounds are the new bounds of a ResourceQuota or a LimitRange.
	Bounds []BoundChange `json:"bounds,omitempty"`
}

// Add adds the values of a later step, for the containers and for the HPA's range, target utilization and windows.
func (s *NewSettings) Add(later NewSettings) {
	s.Containers = append(s.Containers, later.Containers...)
	s.MinReplicas, s.MaxReplicas = cmp.Or(later.MinReplicas, s.MinReplicas), cmp.Or(later.MaxReplicas, s.MaxReplicas)
	s.TargetUtilization = cmp.Or(later.TargetUtilization, s.TargetUtilization)
	s.UpWindow, s.DownWindow = cmp.Or(later.UpWindow, s.UpWindow), cmp.Or(later.DownWindow, s.DownWindow)
}

// ContainerChange holds the new CPU settings of one container. Without a name, they are the pod-level resources.
type ContainerChange struct {
	Name    string `json:"name,omitempty"`
	Request *int64 `json:"requestMillicores,omitempty"`
	Limit   *int64 `json:"limitMillicores,omitempty"`
	// RemovesLimit is true if the container is to have no CPU limit.
	RemovesLimit bool `json:"removesLimit,omitempty"`
	// RuntimeSetting is the setting that tells a runtime its number of CPUs, such as GOMAXPROCS. RuntimeCPUs is its
	// new value.
	RuntimeSetting string `json:"runtimeSetting,omitempty"`
	RuntimeCPUs    int64  `json:"runtimeCPUs,omitempty"`
}

// BoundChange is the new value of one bound of a ResourceQuota or a LimitRange.
type BoundChange struct {
	// Key is a key of a quota's spec.hard, such as "limits.cpu", or a bound of a LimitRange, such as "max.cpu".
	Key string `json:"key"`
	// Quantity is the value, as a Kubernetes quantity.
	Quantity string `json:"quantity"`
}

// ManagedBy names what owns a setting, and so where a lasting change has to be made.
type ManagedBy struct {
	// Tool is the owner's name, such as "Helm", "Argo CD" or "Istio". It is absent if the source is itself a workload.
	Tool string `json:"tool,omitempty"`
	// Source is what to change, such as "release shop". Namespace is set if that is not the object's namespace.
	Source    string `json:"source,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Fields are the fields or the annotations that hold the settings, as far as they are known.
	Fields []string `json:"fields,omitempty"`
	// Parent is what manages the source in turn.
	Parent *ManagedBy `json:"parent,omitempty"`
}

// String names the source with its tool, such as "release shop (Helm)", or whichever of the two is known.
func (m *ManagedBy) String() string {
	if m.Source == "" || m.Tool == "" {
		return m.Source + m.Tool
	}
	return m.Source + " (" + m.Tool + ")"
}
