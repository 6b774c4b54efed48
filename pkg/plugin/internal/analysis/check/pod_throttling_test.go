package check_test

import (
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func periods(throttled, all float64) snapshot.Counters {
	return snapshot.Counters{Periods: &all, ThrottledPeriods: &throttled}
}

func TestThrottledIsOfThePresent(t *testing.T) {
	const id = "throttled"
	aged := func(s *scene, age time.Duration) *scene {
		return s.EachApp(func(c *snapshot.Container) { c.StartedAt = s.Ago(age) })
	}
	within := func(window time.Duration, throttled, all float64) func(*scene) {
		return func(s *scene) {
			earlier, latest := periods(0, 50_000), periods(throttled, 50_000+all)
			earlier.Time, latest.Time = s.Ago(window), s.CapturedAt
			s.EachApp(func(c *snapshot.Container) { fixture.Count(c, earlier, latest) })
		}
	}
	runCases(t, podFindings, []findingCase{
		{id, "warning", "30% of the periods in which it ran, over the last 2 min", func(s *scene) {
			s.Between(periods(900, 90_000), periods(1200, 91_000))
		}},
		{id, "", "", func(s *scene) { s.Between(periods(40_000, 90_000), periods(40_000, 91_000)) }},

		{id, "warning", "50%", within(12*time.Second, 12, 24)},
		{id, "info", "50%", within(12*time.Second, 11, 22)},
		{id, "info", "50%", func(s *scene) { aged(s, 12*time.Second).ThrottledSinceStart(12, 24) }},

		{id, "info", "whether it is throttled now is unknown", func(s *scene) { s.ThrottledSinceStart(500, 1000) }},
		{id, "warning", "since it started", func(s *scene) { aged(s, 59*time.Minute).ThrottledSinceStart(500, 1000) }},
		{id, "warning", "since it started", func(s *scene) { s.Usage(800).ThrottledSinceStart(500, 1000) }},
		{id, "warning", "since it started", func(s *scene) { s.ThrottledSinceStart(500, 1000).Pressure(40, 40) }},
		{id, "", "", func(s *scene) { s.ThrottledSinceStart(500, 1000).Pressure(0.2, 0.9) }},
	})
}
