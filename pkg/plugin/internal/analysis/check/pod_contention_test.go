package check_test

import (
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// waits has each pod wait for a CPU for a share of the last minute. It has no limit that could explain that.
func waits(s *scene, percent float64) *scene { return s.Unlimited().Pressure(percent, percent) }

// waitsAndIsThrottled gives the shares of two minutes in which each pod could not run, and in which it was throttled.
func waitsAndIsThrottled(pressure, throttled float64) func(*scene) {
	return func(s *scene) {
		earlier, latest := periods(0, 0), periods(12*throttled, 1200)
		earlier.WaitingSeconds, earlier.ThrottledSeconds = new(1.0), new(0.0)
		latest.WaitingSeconds, latest.ThrottledSeconds = new(1+1.2*pressure), new(1.2*throttled)
		s.Between(earlier, latest)
	}
}

func TestStarved(t *testing.T) {
	const id = "starved"
	runCases(t, podFindings, []findingCase{
		{id, "", "", func(s *scene) { waits(s, 19.9) }},
		{id, "warning", "25% busy on average, which can hide bursts", func(s *scene) {
			waits(s.Neighbor("cron", 5, 0), 20)
		}},
		{id, "warning", "60% of the time over the last 10s", func(s *scene) { s.Unlimited().Pressure(60, 9) }},
		{id, "info", "hardly in the last 10s", func(s *scene) { s.Unlimited().Pressure(4, 50) }},
		{id, "", "", func(s *scene) {
			waits(s, 60).EachApp(func(c *snapshot.Container) { c.Pressure.Time = s.Ago(6 * time.Minute) })
		}},
		{id, "warning", "Guaranteed pods may have 3 of its CPUs to themselves", func(s *scene) {
			waits(s.Neighbor("db", 10, 3000), 60).Usage(100).Node.Neighbors[0].Exclusive = 3000
		}},

		{id, "", "", waitsAndIsThrottled(60, 55)},
		{id, "info", "30% of the time", waitsAndIsThrottled(60, 30)},
		{id, "warning", "45% of the time", waitsAndIsThrottled(75, 30)},
		{id, "warning", "25% of the time", waitsAndIsThrottled(35, 10)},
		{id, "", "", func(s *scene) { waitsAndIsThrottled(75, 30)(s.Usage(950)) }},

		{id, "", "", func(s *scene) { s.NodeUses(3599) }},
		{id, "info", "is full (90% busy), and the wait was not measured", func(s *scene) { s.NodeUses(3600) }},
		{id, "", "", func(s *scene) { waits(s.NodeUses(4000), 5) }},
	})
}

func TestWhoTakesTheCPU(t *testing.T) {
	const id = "starved"
	full := func(s *scene) *scene { return waits(s.NodeUses(4000), 60) }
	runCases(t, podFindings, []findingCase{
		{id, "warning", "goes to pod batch/far-0 (1200m on a request of 100m) and pod batch/near-0", func(s *scene) {
			full(s).Neighbor("near", 2000, 1500).Neighbor("far", 1200, 100)
		}},
		{id, "warning", "goes to pod batch/big-0 (3200m on a request of 3200m).", func(s *scene) {
			full(s).Neighbor("big", 3200, 3200)
		}},
		{id, "warning", "goes to work outside pods (3100m).", func(s *scene) { full(s).Neighbor("small", 100, 100) }},
		{id, "warning", "the kubelet (2000m) and the container runtime (1000m).", func(s *scene) {
			full(s).Node.System = snapshot.SystemUsage{Kubelet: new(int64(2000)), Runtime: new(int64(1000))}
		}},
		{id, "warning", "pods without a sample or work outside pods (3200m)", func(s *scene) {
			full(s).Neighbor("new", 0, 100).Node.Neighbors[0].Usage = nil
		}},
		{id, "warning", "mostly wait for each other", func(s *scene) { full(s).Request(950).Usage(1000) }},
	})
}

func TestNoisyNeighbor(t *testing.T) {
	const id = "noisy-neighbor"
	runCases(t, podFindings, []findingCase{
		{id, "warning", "one node use 3600m on a request of 1600m", func(s *scene) { s.Usage(900).NodeUses(3600) }},
		{"starved", "", "", func(s *scene) { waits(s.Usage(900).NodeUses(3600), 60) }},
		{"above-request", "", "", func(s *scene) { s.Usage(700).NodeUses(3600) }},
		{id, "", "", func(s *scene) { s.Usage(800).NodeUses(3599) }},
		{id, "", "", func(s *scene) { s.Request(720).Usage(900).NodeUses(3600) }},
		{id, "warning", "", func(s *scene) { s.Request(719).Usage(900).NodeUses(3600) }},
		{id, "", "", func(s *scene) { s.Request(100).Usage(300).Neighbor("big", 2800, 100).NodeUses(4000) }},
		{id, "warning", "full, though the node is not", func(s *scene) { waits(s.Request(50).Usage(250), 60) }},
	})
}
