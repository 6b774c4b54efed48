package check_test

import (
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// podsWait makes each pod wait for a CPU for a percentage of the last minute. It removes the limit, so that throttling
// cannot explain the wait.
func podsWait(s *cluster, percent float64) *cluster {
	return s.Unlimited().Pressure(percent, percent)
}

// podsWaitAndAreThrottled gives each pod two minutes of counters. The arguments are the percentages of that time in
// which the pod could not run, and in which it was throttled.
func podsWaitAndAreThrottled(pressure, throttled float64) func(*cluster) {
	return func(s *cluster) {
		earlier, latest := podPeriods(0, 0), podPeriods(12*throttled, 1200)
		earlier.WaitingSeconds, earlier.ThrottledSeconds = new(1.0), new(0.0)
		latest.WaitingSeconds, latest.ThrottledSeconds = new(1+1.2*pressure), new(1.2*throttled)
		s.CountersBetween(earlier, latest)
	}
}

func TestStarved(t *testing.T) {
	const id = "starved"
	pressureFrom := func(ago time.Duration) func(*cluster) {
		return func(s *cluster) {
			podsWait(s, 60).EachApp(func(c *snapshot.Container) { c.Pressure.Time = s.Ago(ago) })
		}
	}
	waitedSinceStart := func(percent float64) func(*cluster) {
		return func(s *cluster) {
			s.Unlimited().EachApp(func(c *snapshot.Container) {
				c.StartedAt = s.Ago(10_000 * time.Second)
				fixture.SetCounters(c, snapshot.Counters{Time: s.CapturedAt, WaitingSeconds: new(100 * percent)})
			})
		}
	}
	runCases(t, podFindings, []findingCase{
		{id, "", "", func(s *cluster) { podsWait(s, 19.9) }},
		{id, "warning", "20% of the time", func(s *cluster) { podsWait(s, 20) }},
		{id, "warning", "25% busy on average, which can hide bursts", func(s *cluster) {
			podsWait(s.Neighbor("cron", 5, 0), 20)
		}},
		{id, "warning", "60% of the time over the last 10s", func(s *cluster) { s.Unlimited().Pressure(60, 9) }},
		{id, "info", "hardly at all in the last 10s", func(s *cluster) { s.Unlimited().Pressure(4.9, 50) }},
		{id, "warning", "50% of the time", func(s *cluster) { s.Unlimited().Pressure(5, 50) }},
		{id, "warning", "60% of the time", pressureFrom(300 * time.Second)},
		{id, "", "", pressureFrom(301 * time.Second)},
		{id, "", "", waitedSinceStart(19.9)},
		{id, "info", "Whether it does now is unknown", waitedSinceStart(20)},
		{id, "warning", "it is below its request", func(s *cluster) { podsWait(s.Usage(319), 60) }},
		{id, "warning", "reading, understates its demand", func(s *cluster) { podsWait(s.Usage(320), 60) }},
		{id, "warning", "Guaranteed pods may have 3 of its CPUs as exclusive CPUs", func(s *cluster) {
			podsWait(s.Neighbor("db", 10, 3000), 60).Usage(100).Node.Neighbors[0].Exclusive = 3000
		}},

		{id, "", "", podsWaitAndAreThrottled(60, 55)},
		{id, "info", "39% of the time", podsWaitAndAreThrottled(69.9, 30)},
		{id, "warning", "40% of the time", podsWaitAndAreThrottled(70, 30)},
		{id, "info", "30% of the time", podsWaitAndAreThrottled(55, 25)},
		{id, "warning", "30% of the time", podsWaitAndAreThrottled(55, 24.9)},
		{id, "warning", "45% of the time", func(s *cluster) {
			podsWaitAndAreThrottled(75, 30)(s.Request(1000).Usage(949))
		}},
		{id, "", "", func(s *cluster) { podsWaitAndAreThrottled(75, 30)(s.Request(1000).Usage(950)) }},

		{id, "", "", func(s *cluster) { s.NodeUses(3599) }},
		{id, "info", "is full (90% busy), and the wait was not measured", func(s *cluster) { s.NodeUses(3600) }},
		{id, "", "", func(s *cluster) { s.NodeUses(3600).Usage(1) }},
		{id, "info", "may be waiting", func(s *cluster) { s.NodeUses(3600).Usage(2) }},
		{id, "", "", func(s *cluster) { podsWait(s.NodeUses(4000), 5) }},
	})
}

func TestStarvedNamesWhatUsesTheCPU(t *testing.T) {
	const id = "starved"
	full := func(s *cluster) *cluster { return podsWait(s.NodeUses(4000), 60) }
	runCases(t, podFindings, []findingCase{
		{id, "warning", "goes to pod batch/far-0 (1200m on a request of 100m) and pod batch/near-0", func(s *cluster) {
			full(s).Neighbor("near", 2000, 1500).Neighbor("far", 1200, 100)
		}},
		{id, "warning", "goes to pod batch/big-0 (3200m on a request of 3200m).", func(s *cluster) {
			full(s).Neighbor("big", 3200, 3200)
		}},
		{id, "warning", "goes to work outside pods (3100m).", func(s *cluster) { full(s).Neighbor("small", 100, 100) }},
		{id, "warning", "the kubelet (2000m) and the container runtime (1000m).", func(s *cluster) {
			full(s).Node.System = snapshot.SystemUsage{Kubelet: new(int64(2000)), Runtime: new(int64(1000))}
		}},
		{id, "warning", "pods without a sample or work outside pods (3200m)", func(s *cluster) {
			full(s).Neighbor("new", 0, 100).Node.Neighbors[0].Usage = nil
		}},
		{id, "warning", "mostly wait for each other", func(s *cluster) { full(s).Request(950).Usage(1000) }},
	})
}

func TestNoisyNeighbor(t *testing.T) {
	const id = "noisy-neighbor"
	runCases(t, podFindings, []findingCase{
		{id, "warning", "one node use 3600m on a request of 1600m", func(s *cluster) { s.Usage(900).NodeUses(3600) }},
		{"starved", "", "", func(s *cluster) { podsWait(s.Usage(900).NodeUses(3600), 60) }},
		{"above-request", "", "", func(s *cluster) { s.Usage(700).NodeUses(3600) }},

		// The node is full from 90%.
		{id, "", "", func(s *cluster) { s.Usage(800).NodeUses(3599) }},
		{id, "warning", "", func(s *cluster) { s.Usage(800).NodeUses(3600) }},

		// The pods are more than a quarter above their requests.
		{id, "", "", func(s *cluster) { s.Request(720).Usage(900).NodeUses(3600) }},
		{id, "warning", "", func(s *cluster) { s.Request(719).Usage(900).NodeUses(3600) }},

		// The four pods use a quarter of the node.
		{id, "", "", func(s *cluster) { podsWait(s.Request(50).Usage(250, 250, 250, 249), 60) }},
		{id, "warning", "full, though the node is not", func(s *cluster) { podsWait(s.Request(50).Usage(250), 60) }},

		// On a full node they use two thirds of what the largest consumer does.
		{id, "", "", func(s *cluster) { s.Request(100).Usage(300).Neighbor("big", 1801, 100).NodeUses(4000) }},
		{id, "warning", "", func(s *cluster) { s.Request(100).Usage(300).Neighbor("big", 1800, 100).NodeUses(4000) }},

		// On any other node they account for half of the usage, and wait 20% of the time.
		{id, "", "", func(s *cluster) { podsWait(s.Request(50).Usage(300).NodeUses(2401), 20) }},
		{id, "", "", func(s *cluster) { podsWait(s.Request(50).Usage(300).NodeUses(2400), 19.9) }},
		{id, "warning", "", func(s *cluster) { podsWait(s.Request(50).Usage(300).NodeUses(2400), 20) }},
	})
}
