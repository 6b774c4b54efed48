package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Timeline is the past usage of a workload or a pod. Its figures are per pod, and not the sum over all pods.
type Timeline struct {
	Object kube.ObjectRef `json:"object"`
	// Container is set if the figures are for one container.
	Container string    `json:"container,omitempty"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	// Simulated is true only for the generated history of --demo.
	Simulated bool `json:"simulated,omitempty"`
	// DataFrom is the time of the first reading.
	DataFrom time.Time `json:"dataFrom"`
	// Truncated is true if the pods already ran before DataFrom, but Prometheus has no data for that time.
	Truncated bool `json:"truncated,omitempty"`
	// MissingSeconds is the time after DataFrom in which some pod was running but has no data.
	MissingSeconds float64 `json:"missingSeconds,omitempty"`
	// ResolutionSeconds is the usual window over which usage is averaged. A shorter spike appears lower than it was, or
	// does not appear at all.
	ResolutionSeconds float64 `json:"resolutionSeconds"`
	// LagSeconds is how far the timestamps in Prometheus may be off. If it is set, the usage is the smoothest series
	// that fits the readings.
	LagSeconds float64 `json:"lagSeconds,omitempty"`
	// Pods is the number of pods in the time range, and GonePods is how many of them no longer exist.
	Pods     int `json:"pods"`
	GonePods int `json:"gonePods"`
	// Series has one point for each time slice that has data. The point is the highest usage of any pod in the slice.
	Series       []Point `json:"series"`
	SliceSeconds float64 `json:"sliceSeconds"`

	// Throttling is the throttling of the worst pod, in the same time slices as Series.
	Throttling *PastThrottling `json:"throttling,omitempty"`

	// Changes lists the past changes of the request and the limit.
	Changes []SettingChange `json:"changes,omitempty"`
	// Basis marks the request and the limit as assumed if their past values are unknown.
	Basis Basis `json:"basis,omitempty"`
	// Request, Limit and HPATarget are the current settings.
	Request   *int64   `json:"requestMillicores,omitempty"`
	Limit     *int64   `json:"limitMillicores,omitempty"`
	HPATarget *float64 `json:"hpaTargetMillicores,omitempty"`
	// Alert is the alert threshold, which is AlertPercent (--alert-percent) of the limit.
	Alert        *float64 `json:"alertMillicores,omitempty"`
	AlertPercent float64  `json:"alertPercent"`

	Peak int64 `json:"peakMillicores"`
	// PeakTime is when the peak began.
	PeakTime time.Time `json:"peakTimestamp,omitzero"`
	// Against gives the steady usage and the peak as percentages of each denominator, as that was at the peak.
	Against []Ratio `json:"against,omitempty"`
	// SettledPeak, P95 and Steady are the peak, the 95th percentile and the median, all without the pods' startups.
	SettledPeak *int64 `json:"settledPeakMillicores,omitempty"`
	P95         *int64 `json:"p95Millicores,omitempty"`
	Steady      *int64 `json:"steadyMillicores,omitempty"`

	// Step is the last abrupt and lasting change of the pods' total usage.
	Step *UsageStep `json:"usageStep,omitempty"`

	// Starts are the times at which pods or their containers started.
	Starts []time.Time `json:"starts,omitempty"`
	// Replicas is the replica count over time, where that is known. It is absent for a single pod and for Jobs.
	Replicas []ReplicaCount `json:"replicas,omitempty"`
	// Rollouts are the rollouts that began in the time range. Only those of a Deployment or an Argo Rollout are known.
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// Spikes are the startup spikes, and AlertIntervals are the intervals in which a pod was above the alert threshold.
	Spikes         []Interval `json:"spikes,omitempty"`
	AlertIntervals []Interval `json:"stretches,omitempty"`
	Summary        []string   `json:"summary"`
}

// Start returns the time at which the first time slice begins.
func (t *Timeline) Start() time.Time {
	if t.Truncated {
		return t.DataFrom
	}
	return t.From
}

// TimeRange is the time from From to To.
type TimeRange struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// ReplicaCount is a time in which a workload had the same number of replicas, and the same maximum.
type ReplicaCount struct {
	TimeRange
	Replicas int32 `json:"replicas"`
	// MaxReplicas is the HPA's maximum at that time. It is absent without an HPA.
	MaxReplicas int32 `json:"maxReplicas,omitempty"`
}

// Rollout is the start of a rollout. Revision is absent if it is not known.
type Rollout struct {
	Timestamp time.Time `json:"timestamp"`
	Revision  int       `json:"revision,omitempty"`
}

// UsageStep is an abrupt change of the total usage of all pods. From and To are the usage before and after Timestamp.
type UsageStep struct {
	Timestamp time.Time `json:"timestamp"`
	From      int64     `json:"fromMillicores"`
	To        int64     `json:"toMillicores"`
}

// PastThrottling is the percentage of CFS periods in which a container was throttled, over time.
type PastThrottling struct {
	PeakPercent   float64           `json:"peakPercentOfPeriods"`
	WindowSeconds float64           `json:"windowSeconds"`
	Series        []ThrottlingPoint `json:"series"`
}

// ThrottlingPoint is the highest percentage of throttled periods in the time slice that ends at Timestamp.
type ThrottlingPoint struct {
	Timestamp time.Time `json:"timestamp"`
	Percent   float64   `json:"percentOfPeriods"`
}

// Setting is the name of a setting, as it is written in --what-if.
type Setting string

// These are the settings whose past values Prometheus can have.
const (
	RequestSetting Setting = "request"
	LimitSetting   Setting = "limit"
	TargetSetting  Setting = "target"
	MinSetting     Setting = "min"
	MaxSetting     Setting = "max"
)

// SettingChange is one past change of a setting. From and To are in the setting's own unit: millicores, a percentage or
// replicas. Zero means that the setting was not set.
type SettingChange struct {
	Timestamp time.Time `json:"timestamp"`
	Setting   Setting   `json:"setting"`
	From      float64   `json:"from"`
	To        float64   `json:"to"`
	Text      string    `json:"text"`
}

// Interval is a time span in which one pod was starting up, or was above the alert threshold.
type Interval struct {
	Pod string `json:"pod"`
	// Gone is true if the pod no longer exists.
	Gone      bool      `json:"gone,omitempty"`
	From      time.Time `json:"from"`
	Seconds   float64   `json:"seconds"`
	Peak      int64     `json:"peakMillicores"`
	InStartup bool      `json:"inStartup"`
	// CPUSeconds is the CPU time that a startup cost in addition to the pod's steady usage.
	CPUSeconds float64 `json:"cpuSeconds,omitempty"`
}

// Trend holds the usage of one object during a watch (-w), and the events that happened to the object.
type Trend struct {
	Object kube.ObjectRef `json:"object"`
	Series []Point        `json:"series,omitempty"`
	Marks  []Mark         `json:"marks,omitempty"`
}

// MarkKind says what happened at a mark.
type MarkKind string

// These are the kinds of mark.
const (
	Started     MarkKind = "started"
	BecameReady MarkKind = "ready"
	Gone        MarkKind = "gone"
	ScaledUp    MarkKind = "scaled-up"
	ScaledDown  MarkKind = "scaled-down"
)

// Mark is one event during a watch, which is shown as a letter in the object's sparkline.
type Mark struct {
	Time time.Time `json:"time"`
	Kind MarkKind  `json:"kind"`
	// Replicas is the new replica count. It is set only for ScaledUp and ScaledDown.
	Replicas *int32 `json:"replicas,omitempty"`
}
