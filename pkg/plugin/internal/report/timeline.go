package report

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Timeline is the past use of a workload or a pod. Its figures are for one pod, not for their sum.
type Timeline struct {
	Object kube.ObjectRef `json:"object"`
	// Container is set where the figures are of one container.
	Container string    `json:"container,omitempty"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	// Simulated is true only of the demo's.
	Simulated bool `json:"simulated,omitempty"`
	// DataFrom is the first reading.
	DataFrom time.Time `json:"dataFrom"`
	// Truncated says that the pods ran before that too, and the store lacks it.
	Truncated bool `json:"truncated,omitempty"`
	// MissingSeconds is the time since then in which some pod ran and was not recorded.
	MissingSeconds float64 `json:"missingSeconds,omitempty"`
	// ResolutionSeconds is the usual window of a rate. A shorter spike reads low, or does not show.
	ResolutionSeconds float64 `json:"resolutionSeconds"`
	// LagSeconds is how far the store's times may be off. Use is then the calmest that fits its readings.
	LagSeconds float64 `json:"lagSeconds,omitempty"`
	Pods       int     `json:"pods"`
	GonePods   int     `json:"gonePods"`
	// Series is the busiest pod's highest use in each slice of the range that has data.
	Series       []Point `json:"series"`
	SliceSeconds float64 `json:"sliceSeconds"`

	// Throttling is the worst pod's, in the same slices.
	Throttling *PastThrottling `json:"throttling,omitempty"`

	// Changes are those of the request and the limit. Basis has both as assumed if their past is not known.
	Changes []SettingChange `json:"changes,omitempty"`
	Basis   Basis           `json:"basis,omitempty"`
	// These are today's settings.
	Request      *int64   `json:"requestMillicores,omitempty"`
	Limit        *int64   `json:"limitMillicores,omitempty"`
	HPATarget    *float64 `json:"hpaTargetMillicores,omitempty"`
	Alert        *float64 `json:"alertMillicores,omitempty"`
	AlertPercent float64  `json:"alertPercent"`

	Peak int64 `json:"peakMillicores"`
	// These three leave out start-ups. Steady is the median.
	SettledPeak *int64 `json:"settledPeakMillicores,omitempty"`
	P95         *int64 `json:"p95Millicores,omitempty"`
	Steady      *int64 `json:"steadyMillicores,omitempty"`

	// Step is the last abrupt change of the pods' total usage that has lasted.
	Step *UsageStep `json:"usageStep,omitempty"`

	Starts         []time.Time `json:"starts,omitempty"`
	Spikes         []Interval  `json:"spikes,omitempty"`
	AlertIntervals []Interval  `json:"stretches,omitempty"`
	Summary        []string    `json:"summary"`
}

// Start is where the slices begin.
func (t *Timeline) Start() time.Time {
	if t.Truncated {
		return t.DataFrom
	}
	return t.From
}

// UsageStep has the usage of all pods together, before and after a time.
type UsageStep struct {
	Timestamp time.Time `json:"timestamp"`
	From      int64     `json:"fromMillicores"`
	To        int64     `json:"toMillicores"`
}

// PastThrottling is the share of periods in which a container was throttled, over time.
type PastThrottling struct {
	PeakPercent   float64           `json:"peakPercentOfPeriods"`
	WindowSeconds float64           `json:"windowSeconds"`
	Series        []ThrottlingPoint `json:"series"`
}

// ThrottlingPoint is the highest share in the slice that ends at its time.
type ThrottlingPoint struct {
	Timestamp time.Time `json:"timestamp"`
	Percent   float64   `json:"percentOfPeriods"`
}

// Setting is named as in --what-if.
type Setting string

// The settings whose past a store can have.
const (
	RequestSetting Setting = "request"
	LimitSetting   Setting = "limit"
	TargetSetting  Setting = "target"
	MinSetting     Setting = "min"
	MaxSetting     Setting = "max"
)

// SettingChange is in the setting's own unit: millicores, a percentage or replicas. Zero is none.
type SettingChange struct {
	Timestamp time.Time `json:"timestamp"`
	Setting   Setting   `json:"setting"`
	From      float64   `json:"from"`
	To        float64   `json:"to"`
	Text      string    `json:"text"`
}

// Interval is a time in which one pod was starting up, or above the alert line.
type Interval struct {
	Pod       string    `json:"pod"`
	Gone      bool      `json:"gone,omitempty"`
	From      time.Time `json:"from"`
	Seconds   float64   `json:"seconds"`
	Peak      int64     `json:"peakMillicores"`
	InStartup bool      `json:"inStartup"`
	// CPUSeconds is a start-up's cost above steady use.
	CPUSeconds float64 `json:"cpuSeconds,omitempty"`
}

// Trend is the course of one object during a watch.
type Trend struct {
	Object kube.ObjectRef `json:"object"`
	Series []Point        `json:"series,omitempty"`
	Marks  []Mark         `json:"marks,omitempty"`
}

// MarkKind is what happened.
type MarkKind string

// The kinds of mark.
const (
	Started     MarkKind = "started"
	BecameReady MarkKind = "ready"
	Gone        MarkKind = "gone"
	ScaledUp    MarkKind = "scaled-up"
	ScaledDown  MarkKind = "scaled-down"
)

// Mark is an event in a trend.
type Mark struct {
	Time time.Time `json:"time"`
	Kind MarkKind  `json:"kind"`
	// Replicas is the count after scaling.
	Replicas *int32 `json:"replicas,omitempty"`
}
