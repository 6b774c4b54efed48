package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	startupAge = 5 * time.Minute
	// recoverableAge is how long lifetime CPU still shows a start-up: the error of rate x age grows with the age.
	recoverableAge = 30 * time.Minute

	spikeFactor        = 2
	spikeOfRequest     = 1.5
	spikeMargin        = 50
	pastSpikeFactor    = 2.5
	pastSpikeSeconds   = 3
	promptlyReadyAfter = 10 * time.Second
)

// spike is one container's start-up, however it was seen. What is not known is zero.
type spike struct {
	pod, container string
	started        time.Time
	restarted      bool
	ongoing        bool
	// cost is the CPU seconds above steady use.
	cost float64
	// lasted is the least that it can have taken.
	lasted    time.Duration
	limit     *int64
	stretched bool
}

func isSpike(use, steady float64) bool { return use >= spikeFactor*steady && use-steady >= spikeMargin }

func (c *podCase) startupSpike() []*finding {
	// A Job's work is all start-up, and the control plane's start is no workload's fault.
	if c.Phase != snapshot.Running || c.Deleting || c.Owner != nil && c.Owner.Kind == "Job" || c.Component() != "" {
		return nil
	}
	for _, container := range c.LongRunning() {
		age := c.analysis.CapturedAt.Sub(container.StartedAt)
		if container.StartedAt.IsZero() || age < 0 || age > recoverableAge {
			continue
		}
		s := &spike{pod: c.Name, container: container.Name, started: container.StartedAt, restarted: container.Restarts > 0, limit: cpu.ContainerLimit(container)}
		f := c.pastSpike(container, s)
		if f == nil && age < startupAge {
			f = c.presentSpike(container, s)
		}
		if f != nil {
			c.spike = s
			return one(c.explainSpike(f.in(container.Name), s))
		}
	}
	return nil
}

// lifetime is a container's counters since its start, or nil.
func lifetime(container *snapshot.Container) (counters *snapshot.Counters, age float64) {
	if g := container.Cgroup; g != nil && len(g.Counters) > 0 {
		last := g.Counters[len(g.Counters)-1]
		if age = last.Time.Sub(container.StartedAt).Seconds(); last.UsageSeconds != nil && age >= 5 {
			return &last, age
		}
	}
	return nil, 0
}

func (c *podCase) presentSpike(container *snapshot.Container, s *spike) *finding {
	use := cpu.ContainerUsage(c.Latest(), container.Name)
	counters, counted := lifetime(container)
	if use == nil && counters != nil { // too new for the metrics API
		use = new(int64(cpu.Core * *counters.UsageSeconds / counted))
	}
	if use == nil {
		return nil
	}
	var against string
	if older := c.olderPeerUsage(container.Name); len(older) > 0 {
		typical := older[len(older)/2]
		if !isSpike(float64(*use), float64(typical)) {
			return nil
		}
		against = "its older replicas use " + cpu.Format(typical)
	} else {
		request := valueOr(container.Request, 0)
		if request == 0 || float64(*use) < spikeOfRequest*float64(request) || *use-request < spikeMargin {
			return nil
		}
		against = "its request is " + cpu.Format(request)
	}
	age := c.analysis.CapturedAt.Sub(s.started)
	s.ongoing, s.lasted, s.stretched = true, age, valueOr(cpu.Percent(use, s.limit), 0) >= nearLimitPercent
	cost := ""
	if counters != nil {
		cost = fmt.Sprintf("It has used %.1f CPU-seconds so far.", *counters.UsageSeconds)
	}
	return found(report.StartupSpike, report.Warning, "is likely starting up").weighs(float64(*use)).
		says("Container %s is likely starting up: it is %s old and uses %s, while %s. %s", container.Name, words.Duration(age), cpu.Format(*use), against, cost).
		because("use %s at age %s; %s", cpu.Format(*use), words.Duration(age), against)
}

func (c *podCase) olderPeerUsage(container string) (usage []int64) {
	if c.view.Workload == nil {
		return nil
	}
	key := peerKey{*c.view.Workload, container}
	if known, ok := c.analysis.olderPeers[key]; ok {
		return known
	}
	for _, peer := range c.analysis.podsOf(*c.view.Workload) {
		k, use := peer.Container(container), cpu.ContainerUsage(peer.Latest(), container)
		if k != nil && use != nil && !peer.Deleting && peer.Ready.IsTrue() && !k.StartedAt.IsZero() && c.analysis.CapturedAt.Sub(k.StartedAt) >= startupAge {
			usage = append(usage, *use)
		}
	}
	slices.Sort(usage)
	c.analysis.olderPeers[key] = usage
	return usage
}

func (c *podCase) pastSpike(container *snapshot.Container, s *spike) *finding {
	use := cpu.ContainerUsage(c.Latest(), container.Name)
	counters, age := lifetime(container)
	if use == nil || counters == nil {
		return nil
	}
	expected := float64(*use) / cpu.Core * age
	if s.cost = *counters.UsageSeconds - expected; s.cost < pastSpikeSeconds || *counters.UsageSeconds < pastSpikeFactor*expected {
		return nil
	}
	if s.limit != nil {
		s.lasted = time.Duration(min(age, s.cost*cpu.Core/float64(*s.limit)) * float64(time.Second))
		s.stretched = valueOr(counters.ThrottledPeriods, 0) >= s.periodsAtLimit(container.Cgroup)/4
	}
	return found(report.StartupSpike, report.Info, "had a start-up spike").weighs(s.cost).
		says("Container %s uses %s now, but has used about %.0f CPU-seconds more than that explains since it started %s ago, most likely on starting up.",
			container.Name, cpu.Format(*use), s.cost, words.Duration(c.analysis.CapturedAt.Sub(s.started))).
		because("%.1f CPU-seconds in %s; %s would give %.1f", *counters.UsageSeconds, words.Seconds(age), cpu.Format(*use), expected)
}

func (s *spike) periodsAtLimit(cgroup *snapshot.Cgroup) float64 {
	return float64(s.lasted.Microseconds()) / float64(max(1, valueOr(cgroup.PeriodMicros, 100_000)))
}

// spikeAccountsFor reports whether a start-up that is over explains a container's throttling.
func (c *podCase) spikeAccountsFor(name string, t *report.Throttling) bool {
	s := c.spike
	if s == nil || s.container != name {
		s = c.analysis.pastSpikes[c.Key]
	}
	container := c.Container(name)
	if s == nil || s.ongoing || container == nil {
		return false
	}
	reachesBack := t.SinceStart || c.analysis.CapturedAt.Sub(s.started.Add(s.lasted)).Seconds() < valueOr(t.WindowSeconds, 0)+startupAge.Seconds()/5
	return reachesBack && t.PercentOfPeriods*t.Periods/100 <= 1.5*s.periodsAtLimit(container.Cgroup)
}
