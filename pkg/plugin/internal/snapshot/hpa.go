package snapshot

import "time"

// HPA is a HorizontalPodAutoscaler of any API version.
type HPA struct {
	Key
	Origin    Origin    `json:"objectOrigin,omitempty"`
	Labels    Labels    `json:"labels,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	Target    Ref       `json:"target"`
	// TargetMissing says that the cluster has no such workload.
	TargetMissing bool  `json:"targetMissing,omitempty"`
	Min           int32 `json:"minReplicas"`
	Max           int32 `json:"maxReplicas"`
	// RangeUnknown says that Min and Max only stand in, because a paste lacks them.
	RangeUnknown bool `json:"-"`
	// Recommendations are the counts that it is known to have wanted earlier. Its status does not keep them.
	Recommendations []Recommendation `json:"-"`
	Metrics         []Metric         `json:"metrics,omitempty"`
	// Behavior changes the arithmetic by being present, even when empty.
	Behavior  *Behavior  `json:"behavior,omitempty"`
	Status    *HPAStatus `json:"status,omitempty"`
	ManagedBy *ManagedBy `json:"manager,omitempty"`
	// Pauses are those that KEDA has copied from its ScaledObject.
	Pauses []Pause `json:"pauses,omitempty"`
	// Deleted says that it does not exist while its ScaledObject is paused. The rest is how KEDA would make it.
	Deleted bool    `json:"deleted,omitempty"`
	Ignores Ignores `json:"ignores,omitempty"`
}

// Unscalable says that its reference alone shows that it can never act.
func (h *HPA) Unscalable() bool { return h.Target.LacksScale() || h.Target.IsMisspelt() }

// MetricType is the source of an HPA metric.
type MetricType string

// The types of metric.
const (
	ResourceMetric          MetricType = "Resource"
	ContainerResourceMetric MetricType = "ContainerResource"
	PodsMetric              MetricType = "Pods"
	ObjectMetric            MetricType = "Object"
	ExternalMetric          MetricType = "External"
)

// The names of resource metrics.
const (
	CPU    = "cpu"
	Memory = "memory"
)

// Metric is one entry of spec.metrics with its entry in the status.
type Metric struct {
	Type      MetricType  `json:"type"`
	Name      string      `json:"name"`
	Container string      `json:"container,omitempty"`
	Target    MetricValue `json:"target"`
	Reported  MetricValue `json:"reported,omitzero"`
	// ReportedImpossible is set by package plausible.
	ReportedImpossible bool `json:"-"`
	// TargetUnknown says that a paste lacks the target, or that KEDA has yet to work it out.
	TargetUnknown bool `json:"targetUnknown,omitempty"`
}

// MetricValue is a target or a reading. Values are in thousandths, as in the controller.
type MetricValue struct {
	Utilization  *int64 `json:"utilization,omitempty"`
	AverageMilli *int64 `json:"averageMilli,omitempty"`
	TotalMilli   *int64 `json:"totalMilli,omitempty"`
}

// IsResource reports whether the metric comes from pod samples.
func (m *Metric) IsResource() bool {
	return m.Type == ResourceMetric || m.Type == ContainerResourceMetric
}

// IsAnonymous is true of a metric in a paste that gives only its place, or nothing, for a name.
func (m *Metric) IsAnonymous() bool { return m.Name == "" || m.Name[0] == '#' }

// IsCPU reports whether the metric is the CPU use of pods or of one container.
func (m *Metric) IsCPU() bool { return m.IsResource() && m.Name == CPU }

// IsUtilization reports whether the target is a percentage of requests. An average value wins if both are set.
func (m *Metric) IsUtilization() bool {
	return m.IsResource() && m.Target.AverageMilli == nil && m.Target.Utilization != nil
}

// Behavior is spec.behavior.
type Behavior struct {
	Up   ScalingRules `json:"scaleUp,omitzero"`
	Down ScalingRules `json:"scaleDown,omitzero"`
}

// ScalingRules govern one direction. What is absent takes the API's default.
type ScalingRules struct {
	Window *Seconds `json:"windowSeconds,omitempty"`
	// Select is Max, Min or Disabled.
	Select    string   `json:"select,omitempty"`
	Policies  []Policy `json:"policies,omitempty"`
	Tolerance *float64 `json:"tolerance,omitempty"`
}

// Policy allows a change of Value pods, or percent, within each period.
type Policy struct {
	Percent bool    `json:"percent,omitempty"`
	Value   int32   `json:"value"`
	Period  Seconds `json:"periodSeconds"`
}

// HPAStatus is what the controller last wrote.
type HPAStatus struct {
	Current        *int32     `json:"currentReplicas,omitempty"`
	Desired        *int32     `json:"desiredReplicas,omitempty"`
	LastScaled     time.Time  `json:"lastScaled,omitzero"`
	Changed        time.Time  `json:"changed,omitzero"`
	AbleToScale    *Condition `json:"ableToScale,omitempty"`
	ScalingActive  *Condition `json:"scalingActive,omitempty"`
	ScalingLimited *Condition `json:"scalingLimited,omitempty"`
	ScaledToZero   *Condition `json:"scaledToZero,omitempty"`
	// Outdated is set, in place of the counts, readings and most conditions, if those are about an older spec.
	Outdated *Generations `json:"outdated,omitempty"`
}

// Generations are that of an object's spec, and the one that its controller last saw.
type Generations struct {
	Spec     int64 `json:"spec"`
	Observed int64 `json:"observed"`
}

// ControllerFlags are the --horizontal-pod-autoscaler-* flags on the controller manager's command line.
type ControllerFlags struct {
	Pod             Key      `json:"pod"`
	Tolerance       *float64 `json:"tolerance,omitempty"`
	SyncPeriod      *Seconds `json:"syncPeriodSeconds,omitempty"`
	CPUInit         *Seconds `json:"cpuInitializationSeconds,omitempty"`
	ReadinessDelay  *Seconds `json:"readinessDelaySeconds,omitempty"`
	DownscaleWindow *Seconds `json:"downscaleWindowSeconds,omitempty"`
}

// Recommendation is a replica count that an HPA wanted some time before the snapshot.
type Recommendation struct {
	Replicas int32
	Ago      time.Duration
}
