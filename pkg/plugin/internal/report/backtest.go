package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
)

// Backtest describes what an HPA did over a past time range, and what it would have done with other settings. With
// --tune, a workload that has no HPA also gets a Backtest, under the workload's name. If several workloads are tuned,
// each gets one, and the runs have neither series nor scalings.
type Backtest struct {
	Namespace string    `json:"namespace,omitempty"`
	Name      string    `json:"name"`
	From      time.Time `json:"from,omitzero"`
	To        time.Time `json:"to,omitzero"`
	// Workload is the HPA's target. It matches the Object of one of the report's timelines.
	Workload kube.ObjectRef `json:"workload"`
	// SliceSeconds is the time that each point of a run's series covers.
	SliceSeconds float64 `json:"sliceSeconds,omitempty"`
	// Unit is the unit of the readings and the targets. It is absent if the HPA has no CPU metric.
	Unit Unit `json:"unit,omitempty"`
	// Target and MaxReplicas are the HPA's current settings.
	Target      *float64 `json:"target,omitempty"`
	MaxReplicas int32    `json:"maxReplicas"`
	// Changes lists the past changes of the HPA's settings and of its pods' request.
	Changes []SettingChange `json:"changes,omitempty"`
	// Basis can have the keys replicas, reading, target, maxReplicas and requestMillicores.
	Basis Basis `json:"basis,omitempty"`
	// Actual is what really happened. It is absent if the workload has no history.
	Actual  Run      `json:"actual,omitzero"`
	Summary []string `json:"summary"`

	// Replayed is a simulation with the settings that applied at the time, and Fidelity compares it with Actual.
	Replayed *Run      `json:"replayed,omitempty"`
	Fidelity *Fidelity `json:"fidelity,omitempty"`
	Model    *Model    `json:"model,omitempty"`
	// Changed is a simulation of the whole range with the current settings plus the changes from --what-if or diff.
	Changed *Run `json:"changed,omitempty"`
	// Today is a simulation of the whole range with the current settings. It is the baseline for Candidates,
	// and for diff.
	Today *Run `json:"today,omitempty"`
	// Candidates are the settings that --tune proposes, best first.
	Candidates []Candidate `json:"candidates,omitempty"`
	Verdict    Verdict     `json:"verdict,omitempty"`
	// Short is true if the current settings left the pods short of CPU or of headroom. If the verdict is Keep as well,
	// no settings were found that fix the shortage. It is absent if nothing was evaluated.
	Short *bool `json:"short,omitempty"`
	// Reason says in a few words why --tune recommends nothing although it might, or less than it would like to.
	Reason string `json:"reason,omitempty"`
	// Requested is what the workload adds to the report's totals. It is absent unless the verdict is Change or Keep.
	Requested *MeanRequests `json:"requested,omitempty"`
	// Group is the name of the workload's entry in the groups of the report's totals.
	Group string `json:"group,omitempty"`
	// Screened is true if aggregate queries showed that the verdict is Keep, so that no backtest was run.
	Screened bool `json:"screened,omitempty"`
	// Answer holds the summary sentences for --what-if or --tune, and Notes list the assumptions behind them.
	Answer []string `json:"answer,omitempty"`
	Notes  []Step   `json:"notes,omitempty"`
}

// Advised returns the candidate that --tune recommends, or nil.
func (b *Backtest) Advised() *Candidate {
	if b.Verdict != Change {
		return nil
	}
	return &b.Candidates[0]
}

// IsShort reports whether --tune judged the workload, and found it short of CPU or of headroom.
func (b *Backtest) IsShort() bool { return b.Requested != nil && b.Short != nil && *b.Short }

// AssumedSettings returns the display names of a backtest's settings whose past values were not recorded, and are
// therefore assumed.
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

// Fidelity says how closely the simulation with the past settings matches what really happened.
type Fidelity struct {
	// MeanError is the mean absolute difference between the simulated and the actual replica count.
	MeanError float64 `json:"meanErrorReplicas"`
	// Near is true if MeanError is small enough for the simulation to be trusted.
	Near bool `json:"near"`
}

// Model describes how the simulated pods behave, as estimated from the history. A figure that the history does not show
// is absent, and the simulation takes it as zero.
type Model struct {
	// ReadySeconds is the time from the HPA's decision to scale up until a new pod is Ready.
	ReadySeconds *float64 `json:"readySeconds,omitempty"`
	// Spike is the extra CPU that a pod uses, on top of its part of the load, for SpikeSeconds after it becomes Ready.
	Spike        *float64 `json:"spikeMillicores,omitempty"`
	SpikeSeconds *float64 `json:"spikeSeconds,omitempty"`
	// Idle is the CPU that a pod uses with no load.
	Idle *float64 `json:"idleMillicores,omitempty"`
	// ThrottledSeconds is the time in which the limit may have kept the usage below the real demand.
	ThrottledSeconds float64 `json:"throttledSeconds"`
}

// Verdict is the conclusion of --tune.
type Verdict string

// These are the verdicts. Candidates have advice only if the verdict is Change.
const (
	// Change means that better settings were found.
	Change Verdict = "change"
	// Keep means that no better settings were found.
	Keep Verdict = "keep"
	// TooLittle means that the history is too short to recommend anything.
	TooLittle Verdict = "too-little-history"
	// Untunable means that the history cannot be simulated, or that the simulation cannot be trusted.
	Untunable Verdict = "cannot-tell"
)

// Goal is what a candidate improves, compared with the current settings.
type Goal string

// These are the goals.
const (
	// Cheaper settings request less CPU.
	Cheaper Goal = "cheaper"
	// Safer settings leave the pods short of CPU or of headroom less often.
	Safer Goal = "safer"
	// Calmer settings make the HPA scale less often.
	Calmer Goal = "calmer"
	// Sized settings are a request and a limit for a workload that has no HPA.
	Sized Goal = "sized"
)

// Candidate is a set of settings that --tune proposes, with the result of simulating them.
type Candidate struct {
	Run
	Goal Goal `json:"goal"`
	// Settings is the argument for --what-if that reproduces the candidate.
	Settings string `json:"settings"`
	// Container is the argument for -c, if that flag is needed.
	Container string `json:"container,omitempty"`
	Summary   string `json:"summary"`
	// Short is true if the pods are still short of CPU or of headroom with these settings.
	Short bool `json:"short"`
	// Risks names each risk that is higher than with the current settings.
	Risks string `json:"risks,omitempty"`
	// Caveat names an effect of these settings that the simulation cannot show.
	Caveat string `json:"caveat,omitempty"`
	// Advice lists the steps that apply the settings. All of them have to be taken, in this order.
	Advice []Advice `json:"advice,omitempty"`
}

// Owners names the tools and sources that own the candidate's settings, such as "Helm release shop".
func (c *Candidate) Owners() (owners []string) {
	for _, step := range c.Advice {
		if m := step.ManagedBy; m != nil {
			owners = append(owners, m.String())
		}
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

// RunSettings are the settings of a run in which they do not change. Zero means that a setting is not set.
type RunSettings struct {
	Request     float64 `json:"requestMillicores,omitempty"`
	Limit       float64 `json:"limitMillicores,omitempty"`
	Target      float64 `json:"target,omitempty"`
	MinReplicas int32   `json:"minReplicas,omitempty"`
	MaxReplicas int32   `json:"maxReplicas,omitempty"`
	UpWindow    float64 `json:"upWindowSeconds,omitempty"`
	DownWindow  float64 `json:"downWindowSeconds,omitempty"`
}

// Unit is the unit of a CPU metric's readings and target.
type Unit string

// These are the units for a target of type Utilization and of type AverageValue.
const (
	PercentOfRequest Unit = "percentOfRequest"
	Millicores       Unit = "millicores"
)

// Format returns a reading or a target as a whole number with its unit, such as "70%" or "250m".
func (u Unit) Format(amount float64) string {
	if u == PercentOfRequest {
		return fmt.Sprintf("%.0f%%", amount)
	}
	return fmt.Sprintf("%.0fm", amount)
}

// Run describes the replica count over the time range, either as it really was or as simulated with one set of
// settings. Its figures cover only the time for which there is data.
type Run struct {
	// Seconds is the time for which there is data.
	Seconds      float64 `json:"seconds"`
	MeanReplicas float64 `json:"meanReplicas"`
	LowReplicas  int32   `json:"lowReplicas"`
	PeakReplicas int32   `json:"peakReplicas"`
	SecondsAtMax float64 `json:"secondsAtMax"`
	// RequestedCoreHours is the requested CPU of all pods, summed over time. It is absent without a request.
	RequestedCoreHours *float64 `json:"requestedCoreHours,omitempty"`
	// SecondsAboveRequest and SecondsNearLimit are the time that the busiest pod spent above its request and near its
	// limit. Each is absent if there is no such setting.
	SecondsAboveRequest *float64 `json:"secondsAboveRequest,omitempty"`
	SecondsNearLimit    *float64 `json:"secondsNearLimit,omitempty"`
	// HeadroomToRequest and HeadroomToLimit are the percentages by which the load could have risen, 99% of the time,
	// before the busiest pod exceeded its request or its limit. They are negative if the pod already exceeded it.
	HeadroomToRequest *float64 `json:"roomToRequestPercent,omitempty"`
	HeadroomToLimit   *float64 `json:"roomToLimitPercent,omitempty"`

	// With holds the settings that the run used.
	With *RunSettings `json:"with,omitempty"`

	Series   []RunPoint `json:"series,omitzero"`
	Scalings []Scaling  `json:"scalings,omitempty"`
}

// RunPoint holds the highest replica count and the highest reading in the time slice that ends at Timestamp.
type RunPoint struct {
	Timestamp time.Time `json:"timestamp"`
	Replicas  int32     `json:"replicas"`
	Reading   *float64  `json:"reading,omitempty"`
}

// Scaling is one change of the replica count.
type Scaling struct {
	Timestamp time.Time    `json:"timestamp"`
	From      int32        `json:"from"`
	To        int32        `json:"to"`
	Why       ScalingCause `json:"why"`
	Text      string       `json:"text,omitempty"`
}

// Up reports whether the replica count increased.
func (s Scaling) Up() bool { return s.To > s.From }

// ScalingCause is the cause of a scale-up. For a scale-down, it is the cause whose end allowed the count to fall.
type ScalingCause string

// These are the causes of a scaling.
const (
	// ForLoad means that the pods' total usage, without their startup spikes, needed the extra replicas.
	ForLoad ScalingCause = "load"
	// ForStartUp means that the extra replicas were needed only because of the pods' startup spikes.
	ForStartUp ScalingCause = "startup-spike"
	// ForRollout means that the pods of one revision were replacing those of another.
	ForRollout ScalingCause = "rollout"
	// ForSetting means that minReplicas, maxReplicas, the target or the request had just changed.
	ForSetting ScalingCause = "setting"
	// ForOtherMetric means that a metric other than CPU decided.
	ForOtherMetric ScalingCause = "other-metric"
	// NotByHPA means that something other than the HPA changed the count.
	NotByHPA ScalingCause = "not-the-hpa"
	// WhyUnknown means that the history shows no cause.
	WhyUnknown ScalingCause = "unknown"
)
