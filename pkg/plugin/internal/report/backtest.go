package report

import (
	"fmt"
	"time"
)

// Backtest is an HPA over a stretch of the past.
type Backtest struct {
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	// Workload names its timeline.
	Workload     Object  `json:"workload"`
	SliceSeconds float64 `json:"sliceSeconds"`
	// Unit is that of the readings and targets. It is absent if the HPA has no CPU metric.
	Unit Unit `json:"unit,omitempty"`
	// Target and MaxReplicas are today's.
	Target      *float64 `json:"target,omitempty"`
	MaxReplicas int32    `json:"maxReplicas"`
	// Changes are those of the HPA's settings and of its pods' request.
	Changes []SettingChange `json:"changes,omitempty"`
	// Basis has replicas, reading, target, maxReplicas and requestMillicores.
	Basis   Basis    `json:"basis,omitempty"`
	Actual  Run      `json:"actual"`
	Summary []string `json:"summary"`
}

// Unit is what a CPU metric is read in.
type Unit string

// The units.
const (
	PercentOfRequest Unit = "percentOfRequest"
	Millicores       Unit = "millicores"
)

// Format writes a reading or a target in whole units.
func (u Unit) Format(amount float64) string {
	if u == PercentOfRequest {
		return fmt.Sprintf("%.0f%%", amount)
	}
	return fmt.Sprintf("%.0fm", amount)
}

// Run is the course of the replicas under one set of settings. Its figures cover the time that is known.
type Run struct {
	Seconds      float64 `json:"seconds"`
	MeanReplicas float64 `json:"meanReplicas"`
	LowReplicas  int32   `json:"lowReplicas"`
	PeakReplicas int32   `json:"peakReplicas"`
	SecondsAtMax float64 `json:"secondsAtMax"`
	// These are absent without a request, or without a limit. The last two go by the pods' mean use.
	RequestedCoreHours  *float64 `json:"requestedCoreHours,omitempty"`
	SecondsAboveRequest *float64 `json:"secondsAboveRequest,omitempty"`
	SecondsNearLimit    *float64 `json:"secondsNearLimit,omitempty"`

	Series   []RunPoint `json:"series"`
	Scalings []Scaling  `json:"scalings,omitempty"`
}

// RunPoint has the highest figures in the slice that ends at its time.
type RunPoint struct {
	Timestamp time.Time `json:"timestamp"`
	Replicas  int32     `json:"replicas"`
	Reading   *float64  `json:"reading,omitempty"`
}

// Scaling is one change of the count.
type Scaling struct {
	Timestamp time.Time `json:"timestamp"`
	From      int32     `json:"from"`
	To        int32     `json:"to"`
	Why       Why       `json:"why"`
	Text      string    `json:"text,omitempty"`
}

// Up reports whether the count rose.
func (s Scaling) Up() bool { return s.To > s.From }

// Why is what made the count rise or, by ending, let it fall.
type Why string

// The reasons for a scaling.
const (
	ForLoad        Why = "load"
	ForStartUp     Why = "startup-spike"
	ForRollout     Why = "rollout"
	ForSetting     Why = "setting"
	ForOtherMetric Why = "other-metric"
	NotByHPA       Why = "not-the-hpa"
	WhyUnknown     Why = "unknown"
)
