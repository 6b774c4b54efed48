package snapshot

import "time"

// Sample is a pod's mean usage over the window that ends at Time.
type Sample struct {
	Time       time.Time        `json:"time,omitzero"`
	Window     Seconds          `json:"windowSeconds,omitempty"`
	Containers []ContainerUsage `json:"containers,omitempty"`
	// Impossible is true if package plausible found that the usage cannot be real. The HPA controller still acts on
	// such a sample.
	Impossible bool `json:"-"`
}

// ContainerUsage is one container's part of a sample.
type ContainerUsage struct {
	Name      string `json:"name"`
	Nanocores *int64 `json:"nanocores,omitempty"`
	// Millicores replaces Nanocores if the usage is above MaxFigure nanocores, as happens when a counter wraps around.
	Millicores  *int64 `json:"millicores,omitempty"`
	MemoryBytes *int64 `json:"memoryBytes,omitempty"`
}

// Container returns the named container's usage, or nil. The sample may be nil.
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

// Cgroup holds the kernel's CPU accounting for one run of a container, or for a whole pod.
type Cgroup struct {
	StartedAt time.Time `json:"startedAt,omitzero"`
	// QuotaMicros is the CFS quota for each period. It is absent if the kernel enforces no limit.
	QuotaMicros  *int64 `json:"quotaMicros,omitempty"`
	PeriodMicros *int64 `json:"periodMicros,omitempty"`
	// Threads is the number of threads in the cgroup, including those that are asleep.
	Threads *int64 `json:"threads,omitempty"`
	// Counters holds the readings of the cgroup's counters, oldest first.
	Counters []Counters `json:"counters,omitempty"`
	// Increase is true if the counters start from zero at the first reading, and not at the container's start. Figures
	// from Prometheus have this form.
	Increase bool `json:"increase,omitempty"`
	// Package plausible sets these two. The first is true if the last reading is too high for the cgroup's age. The
	// second is true if the increase between the readings is too high for the time between them.
	ImpossibleLifetime, ImpossibleIncrease bool `json:"-"`
}

// Counters is one reading of a cgroup's totals since the cgroup started.
type Counters struct {
	Time             time.Time `json:"time,omitzero"`
	UsageSeconds     *float64  `json:"usageSeconds,omitempty"`
	Periods          *float64  `json:"periods,omitempty"`
	ThrottledPeriods *float64  `json:"throttledPeriods,omitempty"`
	ThrottledSeconds *float64  `json:"throttledSeconds,omitempty"`
	// WaitingSeconds is the total CPU pressure (PSI): the time in which at least one task waited for a CPU.
	WaitingSeconds *float64 `json:"waitingSeconds,omitempty"`
}

// Pressure holds the kernel's PSI averages over 10 and 60 seconds. Each is the percentage of time in which at least one
// task of a cgroup was ready but could not run. That includes the time in which the cgroup was throttled.
type Pressure struct {
	Time  time.Time `json:"time,omitzero"`
	Avg10 float64   `json:"avg10"`
	Avg60 float64   `json:"avg60"`
}

// Valid reports whether both averages are between 0 and 100. A nil Pressure is valid.
func (p *Pressure) Valid() bool {
	return p == nil || min(p.Avg10, p.Avg60) >= 0 && max(p.Avg10, p.Avg60) <= 100
}

// Latest returns the newest usage sample, or nil.
func (p *Pod) Latest() *Sample {
	if len(p.Usage) == 0 {
		return nil
	}
	return &p.Usage[len(p.Usage)-1]
}

// ValidSample returns the newest usage sample. It returns nil if that sample is impossible, or if it is only the zero
// that the empty container cgroups of a sandboxed pod report.
func (p *Pod) ValidSample() *Sample {
	sample := p.Latest()
	if p.HasInvalidSample() {
		return nil
	}
	if sample == nil || p.RuntimeClass == "" || p.containersHaveUsage() {
		return sample
	}
	for _, c := range sample.Containers {
		if c.Nanocores == nil || *c.Nanocores > 0 {
			return sample
		}
	}
	return nil
}

// HasInvalidSample reports whether the pod's newest usage sample is impossible.
func (p *Pod) HasInvalidSample() bool { return p.Latest() != nil && p.Latest().Impossible }

// Sandboxed reports whether the pod runs as one process or virtual machine, as under gVisor and Kata. The sign is that
// the pod's cgroup shows usage while none of its containers' cgroups does. The name of a RuntimeClass alone proves
// nothing.
func (p *Pod) Sandboxed() bool {
	return p.RuntimeClass != "" && p.Cgroup.hasUsage() && !p.containersHaveUsage()
}

func (p *Pod) containersHaveUsage() bool {
	for i := range p.Containers {
		if p.Containers[i].Cgroup.hasUsage() {
			return true
		}
	}
	return false
}

// hasUsage reports whether the kernel has counted any CPU time or CFS period for the cgroup, which may be nil.
func (g *Cgroup) hasUsage() bool {
	if g == nil || len(g.Counters) == 0 {
		return false
	}
	last := g.Counters[len(g.Counters)-1]
	return last.UsageSeconds != nil && *last.UsageSeconds > 0 || last.Periods != nil && *last.Periods > 0
}
