package measure_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// totals returns one reading of the counters of a cgroup, including its pressure.
func totals(throttled, periods, throttledSeconds, waitingSeconds float64) snapshot.Counters {
	return snapshot.Counters{
		Periods: &periods, ThrottledPeriods: &throttled,
		ThrottledSeconds: &throttledSeconds, WaitingSeconds: &waitingSeconds,
	}
}

// readOnce gives each app container an age and a single reading of its counters.
func readOnce(s *fixture.Cluster, age time.Duration, reading snapshot.Counters) *fixture.Cluster {
	reading.Time = s.CapturedAt
	return s.EachApp(func(c *snapshot.Container) {
		c.StartedAt = s.Ago(age)
		fixture.SetCounters(c, reading)
	})
}

func firstPod(s *fixture.Cluster) report.Pod {
	return measure.New(s.Index(), 0).Pods(s.Pods, "", nil)[0].View
}

// describePresent describes the first pod's throttling, its wait for a CPU, and which further reads are wanted.
func describePresent(s *fixture.Cluster) string {
	var parts []string
	window := func(seconds float64, sinceStart bool) string {
		if sinceStart {
			return "since its start"
		}
		return fmt.Sprintf("in %.0fs", seconds)
	}
	pod := firstPod(s)
	if t := pod.Throttling; t != nil && t.RuledOutBy != "" {
		parts = append(parts, "unthrottled by "+string(t.RuledOutBy))
	} else if t != nil {
		when := window(*t.WindowSeconds, t.SinceStart)
		parts = append(parts, fmt.Sprintf("throttled %.0f%% %s", t.PercentOfPeriods, when))
	}
	if w := pod.Waiting; w != nil {
		parts = append(parts, fmt.Sprintf("waits %.0f%% %s", w.PercentOfTime, window(w.WindowSeconds, w.SinceStart)))
	}
	wanted := measure.New(s.Index(), 0).FurtherReads(s.Pods, true)
	if len(wanted.Counters) > 0 {
		parts = append(parts, "wants counters")
	}
	if len(wanted.SecondReading) > 0 {
		parts = append(parts, "wants a second reading")
	}
	return strings.Join(parts, ", ")
}

func TestTheQuickestWayThatCanDecide(t *testing.T) {
	type cluster = fixture.Cluster
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		setUp func(*cluster)
		want  string
	}{
		"nothing is read yet": {func(*cluster) {}, "wants counters"},
		"no limit":            {func(s *cluster) { s.Unlimited() }, ""},
		"no pressure":         {func(s *cluster) { s.Pressure(0.9, 0.5) }, "unthrottled by pressure, waits 1% in 10s"},
		"some pressure":       {func(s *cluster) { s.Pressure(0.5, 1) }, "wants counters"},
		"old pressure": {
			func(s *cluster) {
				s.Pressure(0, 0).EachApp(func(c *snapshot.Container) { c.Pressure.Time = s.Ago(301 * time.Second) })
			},
			"wants counters",
		},
		"no pressure near the limit": {
			func(s *cluster) { s.Usage(900).Pressure(0, 0) },
			"unthrottled by pressure, waits 0% in 60s, wants counters",
		},
		"pressure without a limit": {func(s *cluster) { s.Unlimited().Pressure(40, 55) }, "waits 55% in 60s"},
		"never throttled": {
			func(s *cluster) { readOnce(s, day, totals(0, 9e4, 0, 50)).Pressure(40, 30) },
			"throttled 0% in 300s, waits 40% in 10s",
		},
		"hardly ever throttled": {func(s *cluster) { s.ThrottledSinceStart(30, 9e4) }, "unthrottled by lifetime"},
		"throttled a little more": {
			func(s *cluster) { s.ThrottledSinceStart(31, 9e4) }, "throttled 0% since its start, wants a second reading",
		},
		"read too soon after its start to tell": {
			func(s *cluster) { readOnce(s, 4*time.Second, totals(0, 40, 0, 0)).Pressure(0, 0) },
			"throttled 0% since its start, waits 0% in 60s, wants a second reading",
		},
		"five seconds old": {
			func(s *cluster) { readOnce(s, 5*time.Second, totals(0, 50, 0, 0)) }, "throttled 0% in 5s",
		},
		"a minute old": {
			func(s *cluster) { readOnce(s, time.Minute, totals(60, 600, 3, 6)) },
			"throttled 10% in 60s, waits 5% in 60s",
		},
		"four minutes old, which dilutes a change": {
			func(s *cluster) { readOnce(s, 4*time.Minute, totals(240, 2400, 12, 12)) },
			"throttled 10% in 240s, waits 0% in 240s, wants a second reading",
		},
		"four minutes old, and throttled all the time": {
			func(s *cluster) { readOnce(s, 4*time.Minute, totals(2400, 2400, 120, 120)) },
			"throttled 100% in 240s, waits 0% in 240s",
		},
		"two readings": {
			func(s *cluster) { s.CountersBetween(totals(900, 9e4, 40, 100), totals(1260, 91200, 58, 154)) },
			"throttled 30% in 120s, waits 30% in 120s",
		},
		"throttled on several CPUs at once": {
			func(s *cluster) { s.CountersBetween(totals(0, 0, 0, 1), totals(600, 1200, 200, 51)) },
			"throttled 50% in 120s, waits 0% in 120s",
		},
		"pressure that is the pod-level limit": {
			func(s *cluster) {
				s.CountersBetween(totals(0, 0, 0, 1), totals(1080, 1200, 90, 97)).EachPod(func(p *snapshot.Pod) {
					c := &p.Containers[0]
					p.PodLevel, p.Cgroup = &snapshot.PodLevel{Resources: c.Resources}, c.Cgroup
					c.Limit, c.Cgroup = nil, &snapshot.Cgroup{Counters: []snapshot.Counters{
						{Time: s.Ago(2 * time.Minute), WaitingSeconds: new(1.0)},
						{Time: s.CapturedAt, WaitingSeconds: new(97.0)},
					}}
				})
			},
			"throttled 90% in 120s, waits 5% in 120s",
		},
		"a kernel that reports zeros": {
			func(s *cluster) { s.CountersBetween(totals(0, 0, 0, 0), totals(0, 1200, 0, 0)) }, "throttled 0% in 120s",
		},
	} {
		s := fixture.New()
		c.setUp(s)
		if got := describePresent(s); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestThePastDoesNotChangeThePresent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(most int, name string) float64 { return float64(rapid.IntRange(0, most).Draw(t, name)) }
		throttled, seconds, pressure := upTo(1200, "throttled"), upTo(120, "seconds"), upTo(120, "pressure")
		after := func(earlier float64) report.Pod {
			return firstPod(fixture.New().CountersBetween(
				totals(earlier, 8e5, earlier/20, 1+earlier/16),
				totals(earlier+throttled, 8e5+1200, earlier/20+seconds, 1+earlier/16+pressure)))
		}
		withoutPast, withPast := after(0), after(80*upTo(1e4, "earlier"))
		if withoutPast.Throttling.PercentOfPeriods != withPast.Throttling.PercentOfPeriods ||
			*withoutPast.Waiting != *withPast.Waiting {
			t.Errorf("got %+v and %+v, want %+v and %+v",
				withPast.Throttling, withPast.Waiting, withoutPast.Throttling, withoutPast.Waiting)
		}
		if waiting := withoutPast.Waiting.PercentOfTime; waiting < 0 || waiting > 100*pressure/120 {
			t.Errorf("it waits %v%% of the time, under a pressure of %vs in 120s", waiting, pressure)
		}
	})
}

func TestNeighborsAreWantedOnlyWhereANodeIsFullOrAPodWaits(t *testing.T) {
	for name, c := range map[string]struct {
		cluster *fixture.Cluster
		wanted  int
	}{
		"neither": {fixture.New().NodeUses(3599).Unlimited().Pressure(19, 19), 0},
		"full":    {fixture.New().NodeUses(3600), 1},
		"waiting": {fixture.New().Unlimited().Pressure(20, 20), 1},
		"known":   {fixture.New().NodeUses(3600).Neighbor("etl", 2000, 100), 0},
	} {
		c.cluster.Complete = nil
		if got := measure.New(c.cluster.Index(), 0).FurtherReads(c.cluster.Pods, true).Neighbors; len(got) != c.wanted {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
