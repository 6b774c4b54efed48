package check_test

import (
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func podPeriods(throttled, all float64) snapshot.Counters {
	return snapshot.Counters{Periods: &all, ThrottledPeriods: &throttled}
}

func TestThrottledDescribesThePresent(t *testing.T) {
	const id = "throttled"
	aged := func(s *cluster, age time.Duration) *cluster {
		return s.EachApp(func(c *snapshot.Container) { c.StartedAt = s.Ago(age) })
	}
	within := func(window time.Duration, throttled, all float64) func(*cluster) {
		return func(s *cluster) {
			earlier, latest := podPeriods(0, 50_000), podPeriods(throttled, 50_000+all)
			earlier.Time, latest.Time = s.Ago(window), s.CapturedAt
			s.EachApp(func(c *snapshot.Container) { fixture.SetCounters(c, earlier, latest) })
		}
	}
	halfThrottledFor := func(age time.Duration) func(*cluster) {
		return func(s *cluster) { aged(s, age).ThrottledSinceStart(500, 1000) }
	}
	runCases(t, podFindings, []findingCase{
		{id, "warning", "30% of the periods in which it ran, over the last 2 min", func(s *cluster) {
			s.CountersBetween(podPeriods(900, 90_000), podPeriods(1200, 91_000))
		}},
		{id, "", "", func(s *cluster) { s.CountersBetween(podPeriods(40_000, 90_000), podPeriods(40_000, 91_000)) }},

		{id, "warning", "50%", within(12*time.Second, 12, 24)},
		{id, "info", "50%", within(12*time.Second, 11.5, 23)},
		{id, "info", "50%", func(s *cluster) { aged(s, 12*time.Second).ThrottledSinceStart(12, 24) }},

		{id, "info", "whether it is throttled now is unknown", func(s *cluster) { s.ThrottledSinceStart(500, 1000) }},

		// A lifetime figure counts as the present up to an age of five minutes, and is a warning up to an hour.
		{id, "warning", "over the last 5 min", halfThrottledFor(300 * time.Second)},
		{id, "warning", "since it started", halfThrottledFor(301 * time.Second)},
		{id, "warning", "since it started", halfThrottledFor(3599 * time.Second)},
		{id, "info", "since it started", halfThrottledFor(3600 * time.Second)},

		// At any age it is a warning if the usage or the pressure is high now.
		{id, "info", "since it started", func(s *cluster) { s.Usage(799).ThrottledSinceStart(500, 1000) }},
		{id, "warning", "since it started", func(s *cluster) { s.Usage(800).ThrottledSinceStart(500, 1000) }},
		{id, "info", "since it started", func(s *cluster) { s.ThrottledSinceStart(500, 1000).Pressure(19.9, 19.9) }},
		{id, "warning", "since it started", func(s *cluster) { s.ThrottledSinceStart(500, 1000).Pressure(20, 20) }},

		// Low pressure, or very few throttled periods, rule throttling out.
		{id, "", "", func(s *cluster) { s.ThrottledSinceStart(500, 1000).Pressure(0.2, 0.99) }},
		{id, "info", "since it started", func(s *cluster) { s.ThrottledSinceStart(500, 1000).Pressure(0.2, 1) }},
		{id, "", "", func(s *cluster) { s.ThrottledSinceStart(30, 100) }},
		{id, "info", "since it started", func(s *cluster) { s.ThrottledSinceStart(31, 100) }},
	})
}

func TestThrottledDuringAStartupThatIsOver(t *testing.T) {
	const id = "throttled"
	// In both setups the start-up lasted 100s, which is 1000 periods.
	readOnce := func(throttled float64) func(*cluster) {
		return func(s *cluster) { podUsedCPU(s, s.Restart(200*time.Second), 140, throttled) }
	}
	readTwiceAt := func(age time.Duration) func(*cluster) {
		return func(s *cluster) {
			earlier, latest := podPeriods(0, 0), podPeriods(600, 1200)
			earlier.Time, latest.Time = s.Ago(2*time.Minute), s.CapturedAt
			latest.UsageSeconds = new(100 + 0.2*age.Seconds())
			fixture.SetCounters(&s.Restart(age).Containers[0], earlier, latest)
		}
	}
	runCases(t, podFindings, []findingCase{
		{id, "info", "Its start-up accounts for that", readOnce(1500)},
		{id, "warning", "", readOnce(1501)},

		// The start-up ended no more than a minute before the two minutes that were measured.
		{id, "info", "Its start-up accounts for that", readTwiceAt(279 * time.Second)},
		{id, "warning", "", readTwiceAt(281 * time.Second)},
	})
}
