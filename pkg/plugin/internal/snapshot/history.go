package snapshot

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// TopicHistory is the past, as Prometheus has it.
const TopicHistory Topic = "history"

// History is the CPU counters of some workloads over a stretch of the past.
type History struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Step is the least time between two readings.
	Step     Seconds   `json:"stepSeconds"`
	Subjects []Subject `json:"subjects,omitempty"`
}

// Subject is a workload, or a single pod, with all that ran for it.
type Subject struct {
	Object
	// Runs are in the order of pod, container and time.
	Runs []Run `json:"runs,omitempty"`
	// Lag is how much older than its time a reading may be. It is zero if the store keeps the kubelet's own times.
	Lag        Seconds          `json:"lagSeconds,omitempty"`
	Throttling []PastThrottling `json:"throttling,omitempty"`
	HPA        *PastHPA         `json:"hpa,omitempty"`
	// Rebased says that the store counts from a series' first scrape, and not from its container's start.
	Rebased bool `json:"rebased,omitempty"`
	// Strays counts the readings that were left out, because they cannot be true.
	Strays int `json:"strayReadings,omitempty"`
	// Simulated is true only of the demo's.
	Simulated bool `json:"simulated,omitempty"`
}

// ScaledBy returns the first of the HPAs that has the subject as its target, or nil.
func (s *Subject) ScaledBy(hpas []*HPA) *HPA {
	for _, hpa := range hpas {
		if hpa.Namespace == s.Namespace && hpa.Target.Kind == s.Kind && hpa.Target.Name == s.Name {
			return hpa
		}
	}
	return nil
}

// Spacing is the usual time between two readings, in seconds. It is zero if no run has two.
func (s *Subject) Spacing() float64 {
	const enoughOfARun = 200
	var apart []float64
	for run := range s.Runs {
		readings := s.Runs[run].Readings
		for i := 1; i < min(len(readings), enoughOfARun); i++ {
			apart = append(apart, readings[i].At()-readings[i-1].At())
		}
	}
	if len(apart) == 0 {
		return 0
	}
	slices.Sort(apart)
	return apart[len(apart)/2]
}

// PastThrottling is the percentage of periods in which a container was throttled, in the pod that had it worst.
type PastThrottling struct {
	Container string      `json:"container"`
	Window    Seconds     `json:"windowSeconds"`
	Percent   GaugeSeries `json:"percent"`
}

// PastHPA is what kube-state-metrics recorded of an HPA.
type PastHPA struct {
	Current GaugeSeries  `json:"currentReplicas,omitempty"`
	Desired GaugeSeries  `json:"desiredReplicas,omitempty"`
	Min     GaugeSeries  `json:"minReplicas,omitempty"`
	Max     GaugeSeries  `json:"maxReplicas,omitempty"`
	Metrics []PastMetric `json:"metrics,omitempty"`
}

// PastMetric is a metric's target and what the controller read, as percentages or else in thousandths.
type PastMetric struct {
	Name string `json:"name"`
	// Container is empty in older releases of kube-state-metrics, even for a metric of one container.
	Container   string      `json:"container,omitempty"`
	Utilization bool        `json:"utilization,omitempty"`
	Target      GaugeSeries `json:"target,omitempty"`
	Reading     GaugeSeries `json:"reading,omitempty"`
}

// Includes reports whether a pod is the subject, or belongs to it.
func (s *Subject) Includes(pod *Pod) bool {
	return pod.Namespace == s.Namespace && (s.Kind == PodKind.Kind && s.Name == pod.Name || pod.OwnedBy(s.Ref))
}

// Among picks out the pods that it includes.
func (s *Subject) Among(pods []*Pod) []*Pod { return slicex.Filter(pods, s.Includes) }

// Run is one life of a container. Its pod may no longer exist.
type Run struct {
	Pod       string    `json:"pod"`
	Container string    `json:"container"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	// PodStartedAt is set for the first run in its pod.
	PodStartedAt time.Time `json:"podStartedAt,omitzero"`
	// ReadyAt is when the pod first became Ready after this start.
	ReadyAt time.Time `json:"readyAt,omitzero"`
	// Request and Limit are the container's, in millicores.
	Request GaugeSeries `json:"request,omitempty"`
	Limit   GaugeSeries `json:"limit,omitempty"`
	// Readings are oldest first.
	Readings []Reading `json:"readings"`
	// MostCores, unless zero, is the fastest that the counter can have grown. Package plausible sets it.
	MostCores float64 `json:"-"`
}

// Reading is a time in Unix seconds, and the CPU seconds used until then. It is a pair to keep a file small.
type Reading [2]float64

// At is when it was taken, in Unix seconds.
func (r Reading) At() float64 { return r[0] }

// Seconds is the counter.
func (r Reading) Seconds() float64 { return r[1] }

// Revision is a ReplicaSet of a Deployment. Its creation is the start of a rollout.
type Revision struct {
	Key
	Number    int       `json:"number,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
}

const longestLag = 3600

func (s *Subject) gauges() (gauges []GaugeSeries) {
	for _, run := range s.Runs {
		gauges = append(gauges, run.Request, run.Limit)
	}
	for _, t := range s.Throttling {
		gauges = append(gauges, t.Percent)
	}
	if h := s.HPA; h != nil {
		gauges = append(gauges, h.Current, h.Desired, h.Min, h.Max)
		for _, m := range h.Metrics {
			gauges = append(gauges, m.Target, m.Reading)
		}
	}
	return gauges
}

func (h *History) validate() error {
	if h == nil {
		return nil
	}
	if !h.To.After(h.From) || h.Step < 1 || h.Step > MaxFigure/1e6 {
		return errors.New("history: its range or step is not valid")
	}
	for _, subject := range h.Subjects {
		if subject.Lag < 0 || subject.Lag > longestLag || slices.ContainsFunc(subject.gauges(), GaugeSeries.malformed) {
			return fmt.Errorf("history of %q: a figure is out of order or out of range", subject.Name)
		}
		for _, run := range subject.Runs {
			for i, r := range run.Readings {
				outOfRange := r.At() < 0 || r.At() > math.MaxUint32 || r.Seconds() < 0 || r.Seconds() > MaxFigure
				outOfOrder := i > 0 && r.At() <= run.Readings[i-1].At()
				if outOfRange || outOfOrder {
					return fmt.Errorf("history of pod %q: a reading is out of order or out of range", run.Pod)
				}
			}
		}
	}
	return nil
}
