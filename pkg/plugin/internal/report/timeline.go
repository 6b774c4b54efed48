package report

import "time"

// Timeline is the past use of a workload or a pod. Its figures are for one pod, not for their sum.
type Timeline struct {
	Object Object `json:"object"`
	// Container is set where the figures are of one container.
	Container string    `json:"container,omitempty"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	// DataFrom is the first reading.
	DataFrom time.Time `json:"dataFrom"`
	// ResolutionSeconds is the usual window of a rate.
	ResolutionSeconds float64 `json:"resolutionSeconds"`
	Pods              int     `json:"pods"`
	GonePods          int     `json:"gonePods"`
	// Series is the busiest pod's highest use in each slice of the range that has data.
	Series       []Point `json:"series"`
	SliceSeconds float64 `json:"sliceSeconds"`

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

	Starts    []time.Time `json:"starts,omitempty"`
	Spikes    []Stretch   `json:"spikes,omitempty"`
	Stretches []Stretch   `json:"stretches,omitempty"`
	Summary   []string    `json:"summary"`
}

// Stretch is a time in which one pod was starting up, or above the alert line.
type Stretch struct {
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
	Object Object  `json:"object"`
	Series []Point `json:"series,omitempty"`
	Marks  []Mark  `json:"marks,omitempty"`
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
