package snapshot

import "time"

// Sample is a pod's mean use over the window that ends at Time.
type Sample struct {
	Time       time.Time        `json:"time,omitzero"`
	Window     Seconds          `json:"windowSeconds,omitempty"`
	Containers []ContainerUsage `json:"containers,omitempty"`
	// Impossible is set by package plausible. An HPA's controller reads such a sample all the same.
	Impossible bool `json:"-"`
}

// ContainerUsage is one container's part of a sample.
type ContainerUsage struct {
	Name      string `json:"name"`
	Nanocores *int64 `json:"nanocores,omitempty"`
	// Millicores stands in for a use beyond MaxFigure nanocores, as a wrapped counter gives.
	Millicores  *int64 `json:"millicores,omitempty"`
	MemoryBytes *int64 `json:"memoryBytes,omitempty"`
}

// Container returns the named container's use, or nil. The sample may be nil.
func (s *Sample) Container(name string) *ContainerUsage {
	if s == nil {
		return nil
	}
	for i := range s.Containers {
		if s.Containers[i].Name == name {
			return &s.Containers[i]
		}
	}
	return nil
}

func (s Sample) compare(other Sample) int { return s.Time.Compare(other.Time) }

// Cgroup is the kernel's account of one run of a container, or of a whole pod.
type Cgroup struct {
	StartedAt time.Time `json:"startedAt,omitzero"`
	// QuotaMicros is absent when the kernel enforces no limit.
	QuotaMicros  *int64 `json:"quotaMicros,omitempty"`
	PeriodMicros *int64 `json:"periodMicros,omitempty"`
	// Threads is how many exist, most of which may be asleep.
	Threads *int64 `json:"threads,omitempty"`
	// Counters are oldest first.
	Counters []Counters `json:"counters,omitempty"`
	// Increase says that the counters start from zero at the first reading, as Prometheus gives them.
	Increase bool `json:"increase,omitempty"`
	// ImpossibleLife is about the last reading against its start, and ImpossibleGrowth about the readings' window.
	// Package plausible sets them.
	ImpossibleLife, ImpossibleGrowth bool `json:"-"`
}

// Counters are a cgroup's totals since it started.
type Counters struct {
	Time             time.Time `json:"time,omitzero"`
	UsageSeconds     *float64  `json:"usageSeconds,omitempty"`
	Periods          *float64  `json:"periods,omitempty"`
	ThrottledPeriods *float64  `json:"throttledPeriods,omitempty"`
	ThrottledSeconds *float64  `json:"throttledSeconds,omitempty"`
	// WaitingSeconds is pressure: the time in which some task waited for a CPU.
	WaitingSeconds *float64 `json:"waitingSeconds,omitempty"`
}

// Pressure is the kernel's running averages of the time in which some task of a cgroup could not run, in percent.
// It includes the time in which a quota throttled the cgroup.
type Pressure struct {
	Time  time.Time `json:"time,omitzero"`
	Avg10 float64   `json:"avg10"`
	Avg60 float64   `json:"avg60"`
}

// Valid reports whether both averages are percentages. Absent pressure is valid.
func (p *Pressure) Valid() bool {
	return p == nil || min(p.Avg10, p.Avg60) >= 0 && max(p.Avg10, p.Avg60) <= 100
}
