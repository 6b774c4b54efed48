package report

import (
	"fmt"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Backtest is an HPA over a stretch of the past. With --tune, a workload that has none gets one under its own name.
type Backtest struct {
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	From      time.Time `json:"from"`
	To        time.Time `json:"to"`
	// Workload names its timeline.
	Workload     kube.ObjectRef `json:"workload"`
	SliceSeconds float64        `json:"sliceSeconds"`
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

	// Replayed is the closed loop with the settings of the time, and Fidelity how near that came.
	Replayed *Run      `json:"replayed,omitempty"`
	Fidelity *Fidelity `json:"fidelity,omitempty"`
	Model    *Model    `json:"model,omitempty"`
	// Changed has today's settings throughout, with those of --what-if.
	Changed *Run `json:"changed,omitempty"`
	// Today has today's settings throughout. It is what Candidates, which are best first, are compared with.
	Today      *Run        `json:"today,omitempty"`
	Candidates []Candidate `json:"candidates,omitempty"`
	Verdict    Verdict     `json:"verdict,omitempty"`
	// Short says whether today's settings left the pods short of CPU or of headroom. With the verdict Keep, true means
	// that nothing was found to mend that. It is absent where nothing was judged.
	Short *bool `json:"short,omitempty"`
	// Answer opens the view of --what-if or --tune, and Notes say what it rests on.
	Answer []string `json:"answer,omitempty"`
	Notes  []Step   `json:"notes,omitempty"`
}

// AssumedSettings are those of a backtest whose past is not on record, in words.
func (b Basis) AssumedSettings() (names []string) {
	for _, setting := range []struct{ field, name string }{
		{"requestMillicores", "request"}, {"target", "target"}, {"maxReplicas", "maximum"},
	} {
		if b[setting.field] == Assumed {
			names = append(names, setting.name)
		}
	}
	return names
}

// Fidelity compares the replay with what happened.
type Fidelity struct {
	// MeanError is the mean distance between the two counts, in replicas.
	MeanError float64 `json:"meanErrorReplicas"`
	Near      bool    `json:"near"`
}

// Model is how pods behave, as the history shows it. What it does not show is absent, and taken as zero.
type Model struct {
	// ReadySeconds is from the HPA's decision until a new pod is Ready.
	ReadySeconds *float64 `json:"readySeconds,omitempty"`
	// A pod that has become Ready uses Spike more than its share, for SpikeSeconds.
	Spike        *float64 `json:"spikeMillicores,omitempty"`
	SpikeSeconds *float64 `json:"spikeSeconds,omitempty"`
	Idle         *float64 `json:"idleMillicores,omitempty"`
	// ThrottledSeconds is the time in which a limit may have hidden demand.
	ThrottledSeconds float64 `json:"throttledSeconds"`
}

// Verdict is what --tune comes to.
type Verdict string

// The verdicts. Only with the first do candidates have advice.
const (
	Change    Verdict = "change"
	Keep      Verdict = "keep"
	TooLittle Verdict = "too-little-history"
	Untunable Verdict = "cannot-tell"
)

// Goal is what a candidate is better at.
type Goal string

// The goals. Sized is for a workload with no HPA.
const (
	Cheaper Goal = "cheaper"
	Safer   Goal = "safer"
	Calmer  Goal = "calmer"
	Sized   Goal = "sized"
)

// Candidate is a set of settings that --tune offers.
type Candidate struct {
	Run
	Goal Goal `json:"goal"`
	// Settings is the text for --what-if, and Container that for -c where it is needed.
	Settings  string `json:"settings"`
	Container string `json:"container,omitempty"`
	Summary   string `json:"summary"`
	// Short says that the pods are still short of CPU or of headroom with these settings.
	Short bool `json:"short"`
	// Risks names each risk that is higher than with today's settings.
	Risks string `json:"risks,omitempty"`
	// Caveat is what its backtest cannot show.
	Caveat string `json:"caveat,omitempty"`
	// Advice is to be followed whole, in its order.
	Advice []Advice `json:"advice,omitempty"`
}

// RunSettings are those of a run that has the same throughout. Zero is none.
type RunSettings struct {
	Request     float64 `json:"requestMillicores,omitempty"`
	Limit       float64 `json:"limitMillicores,omitempty"`
	Target      float64 `json:"target,omitempty"`
	MinReplicas int32   `json:"minReplicas,omitempty"`
	MaxReplicas int32   `json:"maxReplicas,omitempty"`
	UpWindow    float64 `json:"upWindowSeconds,omitempty"`
	DownWindow  float64 `json:"downWindowSeconds,omitempty"`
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
	// These are absent without a request, or without a limit. The last two go by the busiest pod.
	RequestedCoreHours  *float64 `json:"requestedCoreHours,omitempty"`
	SecondsAboveRequest *float64 `json:"secondsAboveRequest,omitempty"`
	SecondsNearLimit    *float64 `json:"secondsNearLimit,omitempty"`
	// These are how far the load could have jumped in the tightest 1% of the time, before the busiest pod passed its
	// request or its limit. They are negative if it had passed it.
	HeadroomToRequest *float64 `json:"roomToRequestPercent,omitempty"`
	HeadroomToLimit   *float64 `json:"roomToLimitPercent,omitempty"`

	With *RunSettings `json:"with,omitempty"`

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
