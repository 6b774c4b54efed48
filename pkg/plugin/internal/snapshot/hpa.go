package snapshot

import "time"

// HPA is a HorizontalPodAutoscaler of any API version.
type HPA struct {
	Key
	Origin    Origin    `json:"objectOrigin,omitempty"`
	Labels    Labels    `json:"labels,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
	Target    Ref       `json:"target"`
	// TargetMissing is true if the cluster has no workload that matches Target.
	TargetMissing bool  `json:"targetMissing,omitempty"`
	Min           int32 `json:"minReplicas"`
	Max           int32 `json:"maxReplicas"`
	// RangeUnknown is true if Min and Max are placeholders, because pasted text did not include them.
	RangeUnknown bool `json:"-"`
	// Recommendations are replica counts that the HPA is known to have recommended earlier. They matter for the
	// stabilization window, but the HPA's status does not record them.
	Recommendations []Recommendation `json:"-"`
	Metrics         []Metric         `json:"metrics,omitempty"`
	// Behavior is spec.behavior. Even an empty one changes the controller's arithmetic, so it differs from nil.
	Behavior  *Behavior  `json:"behavior,omitempty"`
	Status    *HPAStatus `json:"status,omitempty"`
	ManagedBy *ManagedBy `json:"manager,omitempty"`
	// ManifestVersion is the apiVersion that the HPA was last applied with, if that is known and is not autoscaling/v2.
	ManifestVersion string `json:"manifestAPIVersion,omitempty"`
	// Pauses are the pause annotations that KEDA has copied to the HPA from its ScaledObject.
	Pauses []Pause `json:"pauses,omitempty"`
	// Deleted is true if KEDA has deleted the HPA because its ScaledObject is paused. The other fields then describe
	// the HPA that KEDA would create.
	Deleted bool    `json:"deleted,omitempty"`
	Ignores Ignores `json:"ignores,omitempty"`
}

// Unscalable reports whether scaleTargetRef alone shows that the HPA can never scale anything.
func (h *HPA) Unscalable() bool { return h.Target.LacksScale() || h.Target.IsMisspelt() }

// MetricType is the source of an HPA metric.
type MetricType string

// These are the metric types of autoscaling/v2.
const (
	ResourceMetric          MetricType = "Resource"
	ContainerResourceMetric MetricType = "ContainerResource"
	PodsMetric              MetricType = "Pods"
	ObjectMetric            MetricType = "Object"
	ExternalMetric          MetricType = "External"
)

// These are the names of the resource metrics.
const (
	CPU    = "cpu"
	Memory = "memory"
)

// Metric is one entry of spec.metrics, together with the matching entry of status.currentMetrics.
type Metric struct {
	Type      MetricType  `json:"type"`
	Name      string      `json:"name"`
	Container string      `json:"container,omitempty"`
	Target    MetricValue `json:"target"`
	// Reported is the value that the controller last wrote to the status.
	Reported MetricValue `json:"reported,omitzero"`
	// ReportedImpossible is true if package plausible found that Reported cannot be real.
	ReportedImpossible bool `json:"-"`
	// TargetUnknown is true if pasted text did not include the target, or if KEDA has not computed it yet.
	TargetUnknown bool `json:"targetUnknown,omitempty"`
}

// MetricValue is a metric's target or current value. Utilization is a percentage of the request. The other fields are
// in thousandths of the metric's unit, as in the controller.
type MetricValue struct {
	Utilization  *int64 `json:"utilization,omitempty"`
	AverageMilli *int64 `json:"averageMilli,omitempty"`
	TotalMilli   *int64 `json:"totalMilli,omitempty"`
}

// IsResource reports whether the metric's type is Resource or ContainerResource, so that it comes from pod samples.
func (m *Metric) IsResource() bool {
	return m.Type == ResourceMetric || m.Type == ContainerResourceMetric
}

// IsAnonymous reports whether the metric comes from pasted text that did not name it. Its name is then empty, or is "#"
// and the metric's position.
func (m *Metric) IsAnonymous() bool { return m.Name == "" || m.Name[0] == '#' }

// IsCPU reports whether the metric is the CPU usage of pods or of one container.
func (m *Metric) IsCPU() bool { return m.IsResource() && m.Name == CPU }

// IsUtilization reports whether the target is a percentage of the request. If averageValue is set too, the controller
// uses averageValue instead.
func (m *Metric) IsUtilization() bool {
	return m.IsResource() && m.Target.AverageMilli == nil && m.Target.Utilization != nil
}

// Behavior is an HPA's spec.behavior, which limits how fast it scales up and down.
type Behavior struct {
	Up   ScalingRules `json:"scaleUp,omitzero"`
	Down ScalingRules `json:"scaleDown,omitzero"`
}

// ScalingRules are the rules for scaling in one direction. An absent field takes the API's default.
type ScalingRules struct {
	// Window is stabilizationWindowSeconds.
	Window *Seconds `json:"windowSeconds,omitempty"`
	// Select is selectPolicy, which is Max, Min or Disabled.
	Select    string   `json:"select,omitempty"`
	Policies  []Policy `json:"policies,omitempty"`
	Tolerance *float64 `json:"tolerance,omitempty"`
}

// Policy limits how fast an HPA scales: by Value pods, or by Value percent, within each period.
type Policy struct {
	Percent bool    `json:"percent,omitempty"`
	Value   int32   `json:"value"`
	Period  Seconds `json:"periodSeconds"`
}

// HPAStatus is the status that the HPA controller last wrote.
type HPAStatus struct {
	Current    *int32    `json:"currentReplicas,omitempty"`
	Desired    *int32    `json:"desiredReplicas,omitempty"`
	LastScaled time.Time `json:"lastScaled,omitzero"`
	// Changed is when the controller last wrote the status, according to metadata.managedFields.
	Changed        time.Time  `json:"changed,omitzero"`
	AbleToScale    *Condition `json:"ableToScale,omitempty"`
	ScalingActive  *Condition `json:"scalingActive,omitempty"`
	ScalingLimited *Condition `json:"scalingLimited,omitempty"`
	ScaledToZero   *Condition `json:"scaledToZero,omitempty"`
	// Outdated is set if the status describes an older generation of the spec. The replica counts, the metric values
	// and most conditions are then left out.
	Outdated *Generations `json:"outdated,omitempty"`
}

// Generations pairs an object's metadata.generation with its status.observedGeneration.
type Generations struct {
	Spec     int64 `json:"spec"`
	Observed int64 `json:"observed"`
}

// ControllerFlags are the --horizontal-pod-autoscaler-* flags on the controller manager's command line.
type ControllerFlags struct {
	// Pod is the controller manager's pod, from which the flags were read.
	Pod             Key      `json:"pod"`
	Tolerance       *float64 `json:"tolerance,omitempty"`
	SyncPeriod      *Seconds `json:"syncPeriodSeconds,omitempty"`
	CPUInit         *Seconds `json:"cpuInitializationSeconds,omitempty"`
	ReadinessDelay  *Seconds `json:"readinessDelaySeconds,omitempty"`
	DownscaleWindow *Seconds `json:"downscaleWindowSeconds,omitempty"`
}

// Recommendation is a replica count that an HPA recommended some time before the snapshot was captured.
type Recommendation struct {
	Replicas int32
	Ago      time.Duration
}
