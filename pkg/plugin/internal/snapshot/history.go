package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// TopicHistory is the topic of a gap in the history that is read from Prometheus.
const TopicHistory Topic = "history"

// History holds the CPU counters of some workloads over a time range in the past.
type History struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Step is the minimum time between two readings.
	Step     Seconds   `json:"stepSeconds"`
	Subjects []Subject `json:"subjects,omitempty"`
}

// StepOf returns the minimum time between two readings of a subject.
func (h *History) StepOf(s *Subject) Seconds { return cmp.Or(s.Step, h.Step) }

// Subject is the history of one workload or one pod. It includes every container that ran for it in the time range.
type Subject struct {
	Object
	// Step replaces the step of the history for this subject, unless it is zero.
	Step Seconds `json:"stepSeconds,omitempty"`
	// Runs are sorted by pod, container and time.
	Runs []Run `json:"runs,omitempty"`
	// Lag is how much older a reading may be than its timestamp says. It is zero if Prometheus keeps the kubelet's own
	// timestamps.
	Lag        Seconds          `json:"lagSeconds,omitempty"`
	Throttling []PastThrottling `json:"throttling,omitempty"`
	HPA        *PastHPA         `json:"hpa,omitempty"`
	// Rebased is true if the counters start from zero at a series' first scrape, and not at the container's start.
	// Google's collector stores them that way.
	Rebased bool `json:"rebased,omitempty"`
	// DroppedReadings is the number of readings that were dropped because they are impossible.
	DroppedReadings int `json:"strayReadings,omitempty"`
	// Simulated is true only for the generated history of --demo.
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

// Spacing returns the median time between two readings, in seconds. It returns zero if no run has two readings.
func (s *Subject) Spacing() float64 {
	const maxReadingsPerRun = 200
	var intervals []float64
	for run := range s.Runs {
		readings := s.Runs[run].Readings
		for i := 1; i < min(len(readings), maxReadingsPerRun); i++ {
			intervals = append(intervals, readings[i].At()-readings[i-1].At())
		}
	}
	if len(intervals) == 0 {
		return 0
	}
	slices.Sort(intervals)
	return intervals[len(intervals)/2]
}

// Until returns a copy of the subject as it would have been read at an earlier time, in Unix seconds.
func (s *Subject) Until(t float64) *Subject {
	earlier := *s
	earlier.Runs = nil
	for _, run := range s.Runs {
		firstLater := sort.Search(len(run.Readings), func(i int) bool { return run.Readings[i].At() > t })
		run.Readings = run.Readings[:firstLater]
		run.Request, run.Limit = run.Request.Until(t), run.Limit.Until(t)
		if len(run.Readings) > 0 {
			earlier.Runs = append(earlier.Runs, run)
		}
	}
	earlier.Throttling = slicex.Map(s.Throttling, func(past PastThrottling) PastThrottling {
		past.Percent = past.Percent.Until(t)
		return past
	})
	if h := s.HPA; h != nil {
		metrics := slicex.Map(h.Metrics, func(m PastMetric) PastMetric {
			m.Target, m.Reading = m.Target.Until(t), m.Reading.Until(t)
			return m
		})
		earlier.HPA = &PastHPA{h.Current.Until(t), h.Desired.Until(t), h.Min.Until(t), h.Max.Until(t), metrics}
	}
	return &earlier
}

// PastThrottling is the history of a container's throttling: the percentage of CFS periods in which it was throttled,
// in whichever pod was throttled most.
type PastThrottling struct {
	Container string      `json:"container"`
	Window    Seconds     `json:"windowSeconds"`
	Percent   GaugeSeries `json:"percent"`
}

// PastHPA is the history of an HPA, as kube-state-metrics recorded it.
type PastHPA struct {
	Current GaugeSeries  `json:"currentReplicas,omitempty"`
	Desired GaugeSeries  `json:"desiredReplicas,omitempty"`
	Min     GaugeSeries  `json:"minReplicas,omitempty"`
	Max     GaugeSeries  `json:"maxReplicas,omitempty"`
	Metrics []PastMetric `json:"metrics,omitempty"`
}

// PastMetric is the history of one HPA metric: its target, and the value that the controller read. Both are percentages
// if Utilization is true, and otherwise thousandths of the metric's unit.
type PastMetric struct {
	Name string `json:"name"`
	// Container is always empty with older releases of kube-state-metrics, even for a ContainerResource metric.
	Container   string      `json:"container,omitempty"`
	Utilization bool        `json:"utilization,omitempty"`
	Target      GaugeSeries `json:"target,omitempty"`
	Reading     GaugeSeries `json:"reading,omitempty"`
}

// Includes reports whether a pod is the subject, or belongs to it.
func (s *Subject) Includes(pod *Pod) bool {
	return pod.Namespace == s.Namespace && (s.Kind == PodKind.Kind && s.Name == pod.Name || pod.OwnedBy(s.Ref))
}

// FilterPods returns those of the pods that belong to the subject.
func (s *Subject) FilterPods(pods []*Pod) []*Pod { return slicex.Filter(pods, s.Includes) }

// Run is the history of a container from one start to the following exit. Its pod may no longer exist.
type Run struct {
	Pod       string    `json:"pod"`
	Container string    `json:"container"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	// PodStartedAt is when the pod started. It is set only for the container's first run in that pod.
	PodStartedAt time.Time `json:"podStartedAt,omitzero"`
	// ReadyAt is when the pod first became Ready after this start.
	ReadyAt time.Time `json:"readyAt,omitzero"`
	// Request and Limit are the container's CPU request and limit over time, in millicores.
	Request GaugeSeries `json:"request,omitempty"`
	Limit   GaugeSeries `json:"limit,omitempty"`
	// Readings are the values of the container's CPU usage counter, oldest first.
	Readings []Reading `json:"readings"`
	// MaxCores is the highest possible rate of the counter, in cores, or zero for no bound. Package plausible sets it.
	MaxCores float64 `json:"-"`
}

// Reading is one value of a CPU usage counter: a time in Unix seconds, and the CPU seconds used until then. It is an
// array to keep saved files small.
type Reading [2]float64

// At returns the time of the reading, in Unix seconds.
func (r Reading) At() float64 { return r[0] }

// Seconds returns the value of the counter, in CPU seconds.
func (r Reading) Seconds() float64 { return r[1] }

// Revision is one ReplicaSet of a Deployment. Its creation time is the start of a rollout.
type Revision struct {
	Key
	Number    int       `json:"number,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
}

// maxLagSeconds is the largest Subject.Lag that a saved file may have.
const maxLagSeconds = 3600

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
	isStep := func(step Seconds) bool { return step >= 1 && step <= MaxFigure/1e6 }
	if !h.To.After(h.From) || !isStep(h.Step) {
		return errors.New("history: its range or step is not valid")
	}
	for _, subject := range h.Subjects {
		lagOutOfRange := subject.Lag < 0 || subject.Lag > maxLagSeconds
		malformed := slices.ContainsFunc(subject.gauges(), GaugeSeries.malformed)
		if lagOutOfRange || !isStep(h.StepOf(&subject)) || malformed {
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
