package measure

import (
	"cmp"
	"math"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// StartupAge is the age below which a container's high usage may be its start-up.
	StartupAge = 5 * time.Minute
	// StartupDetectableAge is the age up to which a container's lifetime CPU time can still reveal a start-up that is
	// over. The CPU time is compared with the present usage times the age, and the error of that estimate grows with
	// the age.
	StartupDetectableAge = 30 * time.Minute

	// SpikeFactor is the least ratio of a spike to the steady usage.
	SpikeFactor = 2
	// SpikeRequestFactor is the least ratio of a spike to the request. It applies if no older replica shows the steady
	// usage.
	SpikeRequestFactor = 1.5
	// FarAboveRequestFactor is the ratio of usage to request that a merely undersized request no longer explains.
	FarAboveRequestFactor = 5

	// SpikeMarginRatio is the part of the request by which a spike must exceed the steady usage.
	SpikeMarginRatio = 0.5
	// MinSpikeMargin is the lower bound of that margin, in millicores.
	MinSpikeMargin = 10
	// MaxSpikeMargin is the upper bound of that margin, in millicores.
	MaxSpikeMargin = 50

	// EndedSpikeFactor is the least ratio of a container's lifetime CPU time to what its present usage explains, for a
	// spike that is over.
	EndedSpikeFactor = 2.5
	// EndedSpikeSeconds is the least extra CPU time of a spike that is over. It shrinks in proportion to the margin,
	// but not below MinEndedSpikeSeconds.
	EndedSpikeSeconds = 3
	// MinEndedSpikeSeconds is the least extra CPU time that counts, however small the margin is.
	MinEndedSpikeSeconds = 1
)

const (
	// minLifetimeSeconds is the age below which a container's lifetime counters are too short to use.
	minLifetimeSeconds = 5
	// promptlyReadyAfter is so short a time that a pod which is Ready sooner cannot have waited for its start-up.
	promptlyReadyAfter = 10 * time.Second
	// slowedPeriodsRatio is the part of a start-up's CFS periods that must be throttled to say that the limit slowed
	// the start-up.
	slowedPeriodsRatio = 0.25
	// startupThrottlingFactor is how many throttled periods a start-up can explain, for each period that it lasted.
	// It is above 1 because only a lower bound of the start-up's length is known.
	startupThrottlingFactor = 1.5
)

// Startup is the spike in one container's usage as the container starts. It comes from the running container or from a
// timeline. A figure that is unknown is zero.
type Startup struct {
	Pod, Container string
	Started        time.Time
	Restarted      bool
	Ongoing        bool
	// Cost is the CPU time above the steady usage, in seconds.
	Cost float64
	// Lasted is a lower bound of how long the spike lasted.
	Lasted time.Duration
	Limit  *int64
	// SlowedByLimit is true if the limit made the start-up take longer.
	SlowedByLimit bool
	Trigger       Trigger
	// HPA is the HPA that selects the pod, or nil. Counted says how that HPA treated the spike.
	HPA     *HPA
	Counted Counted

	// These fields are set if the spike was measured on the running container.
	Age   time.Duration
	Usage int64
	// PeerUsage is the median usage of the older replicas, or nil if there are none.
	PeerUsage *int64
	Request   int64
	Lifetime  *Lifetime

	// These fields are set if the spike comes from a timeline.
	Peak, Steady float64

	// margin is the result of MarginFor for the container.
	margin float64
}

// Lifetime holds a container's counters since it started.
type Lifetime struct {
	Seconds, CPUSeconds, ThrottledPeriods float64
}

// At returns the CPU seconds that a constant usage would have added up to over the container's life.
func (l *Lifetime) At(millicores int64) float64 { return float64(millicores) / cpu.Core * l.Seconds }

// Counted says whether an HPA counted a spike as load.
type Counted int

// These are the ways in which an HPA can treat a spike.
const (
	// MayHaveCounted means that it is unknown whether an HPA counted the spike.
	MayHaveCounted Counted = iota
	// CountedAsLoad means that the pod was Ready during the spike, so the HPA counted the usage.
	CountedAsLoad
	// SetAside means that the HPA ignored the spike, because the pod was not Ready.
	SetAside
	// NotCountedYet means that the pod is Ready, and the HPA will count the spike with the next full sample.
	NotCountedYet
)

// MarginFor returns the millicores by which a spike must exceed the steady usage. The margin grows with the request, or
// else the limit, so that a small service's spike is found and a large service's noise is not.
func MarginFor(request, limit *int64) float64 {
	size := cmp.Or(request, limit)
	if size == nil {
		return MaxSpikeMargin
	}
	return min(max(SpikeMarginRatio*float64(*size), MinSpikeMargin), MaxSpikeMargin)
}

// IsSpike reports whether a usage is at least SpikeFactor times the steady usage, and above it by at least the margin.
func IsSpike(usage, steady, margin float64) bool {
	return usage >= SpikeFactor*steady && usage-steady >= margin
}

// MayBeStarting reports whether start-up spikes are looked for in the pod. Terminating pods are exempt. So are the pods
// of a Job, whose whole work is like a start-up, and the control plane, whose start is no workload's fault.
func (p *Pod) MayBeStarting() bool {
	return !p.Deleting && p.Component() == "" && (p.Owner == nil || p.Owner.Kind != "Job")
}

// startup returns the spike of the first container that has one, whether ongoing or over, or nil.
func (c *Cluster) startup(p *Pod) *Startup {
	if p.Phase != snapshot.Running || !p.MayBeStarting() {
		return nil
	}
	for _, container := range p.LongRunning() {
		age := c.Facts.CapturedAt.Sub(container.StartedAt)
		if container.StartedAt.IsZero() || age < 0 || age > StartupDetectableAge {
			continue
		}
		s := &Startup{
			Pod:       p.Name,
			Container: container.Name,
			Started:   container.StartedAt,
			Restarted: container.Restarts > 0,
			Limit:     cpu.ContainerLimit(container),
			HPA:       p.HPA,
			Age:       age,
			Request:   ptr.Deref(container.Request, 0),
			Lifetime:  lifetimeOf(container),
			margin:    MarginFor(container.Request, container.Limit),
		}
		usage := cpu.ContainerUsage(p.Latest(), container.Name)
		// Starvation lowers the usage too, and would look like the end of a spike.
		over := !p.MayBeStarved() && s.measureIfOver(usage, container.Cgroup)
		ongoing := !over && age < StartupAge && s.measureIfOngoing(usage, p.Peers)
		// Without older replicas to compare with, a pod that waits for a CPU may simply need more than its request.
		mayBeDemand := s.PeerUsage == nil && Waits(p.View.Waiting)
		if over || ongoing && !mayBeDemand {
			s.Counted = s.countedByHPA(p.Pod)
			s.Trigger = c.Trigger(s, p.Namespace, p.Workload())
			return s
		}
	}
	return nil
}

func lifetimeOf(container *snapshot.Container) *Lifetime {
	if container.Cgroup == nil || len(container.Cgroup.Counters) == 0 || container.Cgroup.ImpossibleLifetime {
		return nil
	}
	last := container.Cgroup.Counters[len(container.Cgroup.Counters)-1]
	seconds := last.Time.Sub(container.StartedAt).Seconds()
	if last.UsageSeconds == nil || seconds < minLifetimeSeconds {
		return nil
	}
	return &Lifetime{seconds, *last.UsageSeconds, ptr.Deref(last.ThrottledPeriods, 0)}
}

// measureIfOver reports whether the container has used far more CPU time than its present usage explains, which points
// to a spike that is over. If so, it fills in the spike's figures.
func (s *Startup) measureIfOver(usage *int64, cgroup *snapshot.Cgroup) (found bool) {
	if usage == nil || s.Lifetime == nil {
		return false
	}
	used, expected := s.Lifetime.CPUSeconds, s.Lifetime.At(*usage)
	minCost := max(EndedSpikeSeconds*s.margin/MaxSpikeMargin, MinEndedSpikeSeconds)
	if used-expected < minCost || used < EndedSpikeFactor*expected {
		return false
	}
	s.Usage = *usage
	s.Cost = used - expected
	if s.Limit != nil {
		seconds := min(s.Lifetime.Seconds, s.Cost*cpu.Core/float64(*s.Limit))
		s.Lasted = time.Duration(seconds * float64(time.Second))
		s.SlowedByLimit = s.Lifetime.ThrottledPeriods >= slowedPeriodsRatio*s.periodsAtLimit(cgroup)
	}
	return true
}

// measureIfOngoing fills in the figures of an ongoing spike, and reports whether there is one. It compares the present
// usage with the older replicas or, if there are none, with the request.
func (s *Startup) measureIfOngoing(usage *int64, peers *Peers) (found bool) {
	if usage == nil && s.Lifetime != nil { // The container is too new for the metrics API.
		usage = new(int64(cpu.Core * s.Lifetime.CPUSeconds / s.Lifetime.Seconds))
	}
	if usage == nil {
		return false
	}
	s.Usage = *usage
	s.PeerUsage = peers.steadyUsage(s.Container)
	s.Ongoing = true
	s.Lasted = s.Age
	s.SlowedByLimit = ptr.Deref(cpu.Percent(usage, s.Limit), 0) >= NearLimitPercent
	if s.PeerUsage != nil {
		return IsSpike(float64(s.Usage), float64(*s.PeerUsage), s.margin)
	}
	// A small request is often exceeded permanently, so a small excess counts only if the usage is also near the limit
	// or far above the request.
	excess := float64(s.Usage - s.Request)
	unmistakable := s.SlowedByLimit || s.Usage >= FarAboveRequestFactor*s.Request
	return s.Request > 0 && float64(s.Usage) >= SpikeRequestFactor*float64(s.Request) &&
		(excess >= MaxSpikeMargin || excess >= s.margin && unmistakable)
}

// periodsAtLimit returns the number of CFS periods that the start-up lasted.
func (s *Startup) periodsAtLimit(cgroup *snapshot.Cgroup) float64 {
	return float64(s.Lasted.Microseconds()) / float64(max(1, ptr.Deref(cgroup.PeriodMicros, defaultPeriodMicros)))
}

// countedByHPA infers how the HPA treated the spike, from the time at which the pod became Ready.
func (s *Startup) countedByHPA(pod *snapshot.Pod) Counted {
	if s.HPA == nil {
		return MayHaveCounted
	}
	m := s.HPA.PodMetric()
	if m == nil || !m.Metric.IsCPU() || m.Metric.Container != "" && m.Metric.Container != s.Container {
		return MayHaveCounted
	}
	readyAfter := ptr.Deref(pod.Ready, snapshot.Condition{}).Changed.Sub(s.Started)
	pastCPUInitPeriod := s.Restarted && s.Started.Sub(pod.StartedAt) > s.HPA.Settings.CPUInit
	switch {
	case !pod.Ready.IsTrue() && !s.Restarted:
		return SetAside
	case s.Ongoing && s.HPA.SetsAside(pod) != nil:
		return NotCountedYet
	case s.Ongoing, pastCPUInitPeriod, readyAfter < promptlyReadyAfter, readyAfter < s.Lasted/2:
		return CountedAsLoad
	case s.Lasted > 0 && readyAfter >= s.Lasted:
		return SetAside
	}
	return MayHaveCounted
}

// StartupAccountsFor reports whether a start-up that is over explains the throttling of a container. The throttling's
// window must reach back to the start-up, and must not hold many more throttled periods than the start-up lasted.
func (p *Pod) StartupAccountsFor(part Limited) bool {
	s := p.Startup
	if s == nil || s.Container != part.Container {
		s = p.pastStartup
	}
	container := p.Container(part.Container)
	if s == nil || s.Ongoing || container == nil {
		return false
	}
	t := part.Throttling
	sinceItEnded := p.Now.Sub(s.Started.Add(s.Lasted)).Seconds()
	reachesBack := t.SinceStart || sinceItEnded < ptr.Deref(t.WindowSeconds, 0)+time.Minute.Seconds()
	throttledPeriods := t.PercentOfPeriods * ptr.Deref(t.Periods, math.MaxInt32) / 100
	return reachesBack && throttledPeriods <= startupThrottlingFactor*s.periodsAtLimit(container.Cgroup)
}
