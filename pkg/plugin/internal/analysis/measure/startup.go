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
	StartupAge = 5 * time.Minute
	// RecoverableAge is how long lifetime CPU still shows a start-up: the error of rate x age grows with the age.
	RecoverableAge = 30 * time.Minute

	SpikeFactor    = 2
	spikeOfRequest = 1.5
	// farAboveRequest is too much for a request that is merely too small.
	farAboveRequest = 5
	// A spike is at least this many millicores above what it is set against: half the request, within these.
	leastSpikeMargin, SpikeMargin = 10, 50
	pastSpikeFactor               = 2.5
	// pastSpikeSeconds is the least cost at the full margin.
	pastSpikeSeconds = 3

	promptlyReadyAfter = 10 * time.Second
)

// Startup is one container's spike of use as it starts, however it was seen. What is not known is zero.
type Startup struct {
	Pod, Container string
	Started        time.Time
	Restarted      bool
	Ongoing        bool
	// Cost is the CPU seconds above steady use.
	Cost float64
	// Lasted is the least that it can have taken.
	Lasted time.Duration
	Limit  *int64
	// Stretched says that the limit made it longer.
	Stretched bool
	Trigger   Trigger
	// HPA is the one that counts the pod, or nil, and Counted what that made of the spike.
	HPA     *HPA
	Counted Counted

	// These are from the running container. Settled is the use of older replicas, if there are any.
	Age      time.Duration
	Usage    int64
	Settled  *int64
	Request  int64
	Lifetime *Lifetime

	// These are from a timeline.
	Peak, Steady float64

	margin float64
}

// Lifetime is a container's counters since it started.
type Lifetime struct {
	Seconds, CPUSeconds, ThrottledPeriods float64
}

// At is the CPU seconds that a steady use would have added up to.
func (l *Lifetime) At(millicores int64) float64 { return float64(millicores) / cpu.Core * l.Seconds }

// Counted is what an HPA made of a spike.
type Counted int

// The ways for an HPA to take a spike.
const (
	MayHaveCounted Counted = iota
	CountedAsLoad
	SetAside
	NotCountedYet
)

// MarginFor scales with the service, so that a small one's spike shows and a large one's noise does not.
func MarginFor(request, limit *int64) float64 {
	size := ptr.Deref(cmp.Or(request, limit), 2*SpikeMargin)
	return min(max(float64(size)/2, leastSpikeMargin), SpikeMargin)
}

func IsSpike(use, steady, margin float64) bool {
	return use >= SpikeFactor*steady && use-steady >= margin
}

// A Job's work is all start-up, and the control plane's start is no workload's fault.
func (p *Pod) MayBeStarting() bool {
	return !p.Deleting && p.Component() == "" && (p.Owner == nil || p.Owner.Kind != "Job")
}

func (c *Cluster) startup(p *Pod) *Startup {
	if p.Phase != snapshot.Running || !p.MayBeStarting() {
		return nil
	}
	for _, container := range p.LongRunning() {
		age := c.Facts.CapturedAt.Sub(container.StartedAt)
		if container.StartedAt.IsZero() || age < 0 || age > RecoverableAge {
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
		use := cpu.ContainerUsage(p.Latest(), container.Name)
		// Starvation lowers the usage too, and a starved pod that is above its request is not above its demand.
		over := !p.MayBeStarved() && s.measureIfOver(use, container.Cgroup)
		ongoing := !over && age < StartupAge && s.measureIfOngoing(use, p.Peers)
		if over || ongoing && (s.Settled != nil || !Waits(p.View.Waiting)) {
			s.Counted = s.countedOn(p.Pod)
			s.Trigger = c.Trigger(s, p.Namespace, p.Workload())
			return s
		}
	}
	return nil
}

func lifetimeOf(container *snapshot.Container) *Lifetime {
	if container.Cgroup == nil || len(container.Cgroup.Counters) == 0 || container.Cgroup.ImpossibleLife {
		return nil
	}
	last := container.Cgroup.Counters[len(container.Cgroup.Counters)-1]
	seconds := last.Time.Sub(container.StartedAt).Seconds()
	if last.UsageSeconds == nil || seconds < 5 {
		return nil
	}
	return &Lifetime{seconds, *last.UsageSeconds, ptr.Deref(last.ThrottledPeriods, 0)}
}

// measureIfOver looks for far more lifetime CPU than the present use explains.
func (s *Startup) measureIfOver(use *int64, cgroup *snapshot.Cgroup) (found bool) {
	if use == nil || s.Lifetime == nil {
		return false
	}
	used, expected := s.Lifetime.CPUSeconds, s.Lifetime.At(*use)
	if used-expected < max(pastSpikeSeconds*s.margin/SpikeMargin, 1) || used < pastSpikeFactor*expected {
		return false
	}
	s.Usage, s.Cost = *use, used-expected
	if s.Limit != nil {
		seconds := min(s.Lifetime.Seconds, s.Cost*cpu.Core/float64(*s.Limit))
		s.Lasted = time.Duration(seconds * float64(time.Second))
		s.Stretched = s.Lifetime.ThrottledPeriods >= s.periodsAtLimit(cgroup)/4
	}
	return true
}

// measureIfOngoing sets the present use against older replicas or, if there are none, the request.
func (s *Startup) measureIfOngoing(use *int64, peers *Peers) (found bool) {
	if use == nil && s.Lifetime != nil { // too new for the metrics API
		use = new(int64(cpu.Core * s.Lifetime.CPUSeconds / s.Lifetime.Seconds))
	}
	if use == nil {
		return false
	}
	s.Usage, s.Settled = *use, peers.settledUsage(s.Container)
	s.Ongoing, s.Lasted = true, s.Age
	s.Stretched = ptr.Deref(cpu.Percent(use, s.Limit), 0) >= NearLimitPercent
	if s.Settled != nil {
		return IsSpike(float64(s.Usage), float64(*s.Settled), s.margin)
	}
	// A small request is often exceeded for good, so there the use must also be at the limit, or far above it.
	excess, plain := float64(s.Usage-s.Request), s.Stretched || s.Usage >= farAboveRequest*s.Request
	return s.Request > 0 && float64(s.Usage) >= spikeOfRequest*float64(s.Request) &&
		(excess >= SpikeMargin || excess >= s.margin && plain)
}

func (s *Startup) periodsAtLimit(cgroup *snapshot.Cgroup) float64 {
	return float64(s.Lasted.Microseconds()) / float64(max(1, ptr.Deref(cgroup.PeriodMicros, usualPeriodMicros)))
}

func (s *Startup) countedOn(pod *snapshot.Pod) Counted {
	if s.HPA == nil {
		return MayHaveCounted
	}
	m := s.HPA.PodMetric()
	if m == nil || !m.Metric.IsCPU() || m.Metric.Container != "" && m.Metric.Container != s.Container {
		return MayHaveCounted
	}
	readyAfter := ptr.Deref(pod.Ready, snapshot.Condition{}).Changed.Sub(s.Started)
	pastGrace := s.Restarted && s.Started.Sub(pod.StartedAt) > s.HPA.Settings.CPUInit
	switch {
	case !pod.Ready.IsTrue() && !s.Restarted:
		return SetAside
	case s.Ongoing && s.HPA.SetsAside(pod) != nil:
		return NotCountedYet
	case s.Ongoing, pastGrace, readyAfter < promptlyReadyAfter, readyAfter < s.Lasted/2:
		return CountedAsLoad
	case s.Lasted > 0 && readyAfter >= s.Lasted:
		return SetAside
	}
	return MayHaveCounted
}

// StartupAccountsFor reports whether a start-up that is over explains the throttling of a part of the pod.
func (p *Pod) StartupAccountsFor(part Limited) bool {
	s := p.Startup
	if s == nil || s.Container != part.Container {
		s = p.PastStartup
	}
	container := p.Container(part.Container)
	if s == nil || s.Ongoing || container == nil {
		return false
	}
	t := part.Throttling
	sinceItEnded := p.Now.Sub(s.Started.Add(s.Lasted)).Seconds()
	reachesBack := t.SinceStart || sinceItEnded < ptr.Deref(t.WindowSeconds, 0)+time.Minute.Seconds()
	throttledPeriods := t.PercentOfPeriods * ptr.Deref(t.Periods, math.MaxInt32) / 100
	return reachesBack && throttledPeriods <= 1.5*s.periodsAtLimit(container.Cgroup)
}
