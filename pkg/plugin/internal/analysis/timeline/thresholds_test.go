package timeline_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/fixture"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/timeline"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// threshold is a pair of cases that differ in one figure, which lies just on either side of a threshold. The readings
// are 15 seconds apart, so two times differ by a quarter of a minute.
type threshold struct {
	name string
	// The tested condition holds for the figure inside, and does not hold for the figure outside.
	inside, outside float64
	build           func(s *fixture.Cluster, figure float64)
}

func testBothSides(t *testing.T, holds func(*timeline.Timeline) bool, thresholds []threshold) {
	for _, c := range thresholds {
		t.Run(c.name, func(t *testing.T) {
			for figure, want := range map[float64]bool{c.inside: true, c.outside: false} {
				s := fixture.New()
				s.Pods = s.Pods[:1]
				c.build(s, figure)
				if got := holds(timelineOf(s)); got != want {
					t.Errorf("at %v: got %t, want %t", figure, got, want)
				}
			}
		})
	}
}

// fourHours gives the cluster's pod four hours of history. The arguments are as for fixture.Steps.
func fourHours(s *fixture.Cluster, millicores float64, changes ...float64) {
	s.AddHistory(240).AddRun("api-7f-0", -60, 240, fixture.Steps(millicores, changes...))
}

func TestUsageStepThresholds(t *testing.T) {
	riseOnTwoDays := func(s *fixture.Cluster, minutesLater float64) {
		s.AddHistory(1680).AddRun("api-7f-0", -60, 1680, fixture.Steps(100, 120+minutesLater, 400, 400, 100, 1560, 400))
	}
	testBothSides(t, func(past *timeline.Timeline) bool { return past.UsageStep != nil }, []threshold{
		{"the factor of a rise", 1801, 1799, func(s *fixture.Cluster, to float64) { fourHours(s, 1000, 200, to) }},
		{"the factor of a fall", 999, 1001, func(s *fixture.Cluster, to float64) { fourHours(s, 1800, 200, to) }},
		{"the margin", 60.1, 59.9, func(s *fixture.Cluster, to float64) { fourHours(s, 10, 200, to) }},
		{"the time at the new level", 5, 4.75, func(s *fixture.Cluster, minutes float64) {
			fourHours(s, 100, 240-minutes, 400)
		}},
		{"the time between the levels", 5, 5.25, func(s *fixture.Cluster, minutes float64) {
			fourHours(s, 100, 200, 130, 200+minutes, 181)
		}},
		// The first 2.5 minutes of the data are not used, so this leaves ten minutes.
		{"the least data before the step", 12.5, 12.25, func(s *fixture.Cluster, minute float64) {
			fourHours(s, 100, minute, 400)
		}},
		{"the outliers in the hour before", 6, 6.25, func(s *fixture.Cluster, minutes float64) {
			fourHours(s, 100, 160, 400, 160+minutes, 100, 200, 400)
		}},
		// Six minutes of the hour may be outliers.
		{"the time at the old level", 54, 53.75, func(s *fixture.Cluster, minutes float64) {
			fourHours(s, 400, 200-minutes, 100, 200, 400)
		}},
		{"the outliers in 100 minutes after", 5, 5.25, func(s *fixture.Cluster, minutes float64) {
			fourHours(s, 100, 140, 400, 170, 100, 170+minutes, 400)
		}},
		{"the outliers after a recent step", 0.75, 1, func(s *fixture.Cluster, minutes float64) {
			fourHours(s, 100, 230, 400, 235.5, 100, 235.5+minutes, 400)
		}},
		// In the next three pairs the levels are only just far enough apart. Otherwise the search would also accept a
		// first estimate of the new level that mixes both levels, which would move the line between them.
		{"the line between the levels", 1343, 1341, func(s *fixture.Cluster, dip float64) {
			fourHours(s, 1000, 140, 1801, 170, dip, 180, 1801)
		}},
		{"the line if the old level is near zero", 17.1, 16.9, func(s *fixture.Cluster, dip float64) {
			fourHours(s, 0.5, 140, 51, 170, dip, 180, 51)
		}},
		{"a fall within the last three minutes", 2, 2.25, func(s *fixture.Cluster, minutes float64) {
			fourHours(s, 100, 140, 181, 240-minutes, 116)
		}},
		{"the same rise a little later the day before", 10.25, 10, riseOnTwoDays},
		{"the same rise a little earlier the day before", -10, -9.75, riseOnTwoDays},
	})
}

func TestAChangeInsideAHoleInTheDataIsNoStep(t *testing.T) {
	const readingsPerMinute = 4
	hole := func(s *fixture.Cluster, from, to float64) {
		run := s.AddHistory(240).AddRun("api-7f-0", -60, 240, fixture.Steps(100, 185, 400))
		run.Readings = slices.Delete(run.Readings, int(from*readingsPerMinute), int(to*readingsPerMinute))
	}
	testBothSides(t, func(past *timeline.Timeline) bool { return past.UsageStep != nil }, []threshold{
		{"a hole of half an hour before the change, or around it", 140, 170, func(s *fixture.Cluster, from float64) {
			hole(s, from, from+30)
		}},
		{"the length of a hole around the change", 8, 11, func(s *fixture.Cluster, minutes float64) {
			hole(s, 185-minutes/2, 185+minutes/2)
		}},
	})
}

func TestWhichEventsAreNearAUsageStep(t *testing.T) {
	raiseLimit := func(s *fixture.Cluster, minute float64) {
		past := s.AddHistory(240)
		past.AddRun("api-7f-0", -60, 240, fixture.Steps(100, 200, 400)).Limit = past.Gauge(500, minute, 1000)
	}
	testBothSides(t, func(past *timeline.Timeline) bool { return len(past.UsageStep.Events) > 0 }, []threshold{
		{"before", 190, 189.75, raiseLimit},
		{"after", 210, 210.25, raiseLimit},
	})
}

// joinOlderPod adds two hours of history, in which a new pod starts at minute 30 beside a pod with a steady usage. The
// last arguments give the new pod's usage, as for fixture.Steps.
func joinOlderPod(s *fixture.Cluster, steady, millicores float64, changes ...float64) *snapshot.Run {
	past := s.AddHistory(120)
	past.AddRun("api-7f-0", -60, 120, fixture.Steps(steady))
	return past.AddRun("api-7f-new", 30, 120, fixture.Steps(millicores, changes...))
}

func TestStartupSpikeThresholds(t *testing.T) {
	testBothSides(t, func(past *timeline.Timeline) bool { return past.Startup != nil }, []threshold{
		{"the factor over the steady usage", 201, 199, func(s *fixture.Cluster, peak float64) {
			joinOlderPod(s, 100, peak, 31, 100)
		}},
		{"the largest margin", 70.1, 69.9, func(s *fixture.Cluster, peak float64) {
			joinOlderPod(s.Request(400), 20, peak, 31, 20)
		}},
		{"a margin of half the request", 50.1, 49.9, func(s *fixture.Cluster, peak float64) {
			joinOlderPod(s.Request(60), 20, peak, 31, 20)
		}},
		{"the smallest margin", 14.1, 13.9, func(s *fixture.Cluster, peak float64) {
			joinOlderPod(s.Request(10), 4, peak, 31, 4)
		}},
		{"the time until the spike begins", 2, 2.25, func(s *fixture.Cluster, minutes float64) {
			joinOlderPod(s, 100, 100, 30+minutes, 900, 33, 100)
		}},
		{"how far a long spike falls", 449, 451, func(s *fixture.Cluster, later float64) {
			joinOlderPod(s, 100, 900, 38, later)
		}},
		// The usage has to be low for a quarter of the time between the ages of 5 and 30 minutes.
		{"the length of a long spike", 23.75, 24, func(s *fixture.Cluster, minutes float64) {
			joinOlderPod(s, 100, 900, 30+minutes, 100)
		}},
		{"the length of a long spike in a pod that ran for 25 minutes", 20, 20.25,
			func(s *fixture.Cluster, minutes float64) {
				run := joinOlderPod(s, 100, 900, 30+minutes, 100)
				run.Readings = run.Readings[:25*4]
			}},
		{"the factor over older pods that are busy", 601, 599, func(s *fixture.Cluster, peak float64) {
			past := s.AddHistory(120)
			past.AddRun("api-7f-0", -60, 120, fixture.Steps(100, 25, 300, 35, 100))
			past.AddRun("api-7f-new", 30, 120, fixture.Steps(peak, 31, 100))
		}},
		{"the time since a busy older pod ended", 5, 4.75, func(s *fixture.Cluster, minutes float64) {
			past := s.AddHistory(120)
			past.AddRun("api-6d-old", -60, 30-minutes, fixture.Steps(100, 15, 300))
			past.AddRun("api-7f-0", 30, 120, fixture.Steps(500, 30.25, 100))
		}},
		{"the time for which an older pod was quiet before it ended", 1.25, 1,
			func(s *fixture.Cluster, minutes float64) {
				past := s.AddHistory(120)
				past.AddRun("api-6d-old", -60, 30, fixture.Steps(100, 15, 300, 30-minutes, 100))
				past.AddRun("api-7f-0", 30, 120, fixture.Steps(500, 31, 100))
			}},
		// With four readings after the age of five minutes, 600m is the steady usage.
		{"the readings that give the steady usage", 3, 4, func(s *fixture.Cluster, readings float64) {
			s.AddHistory(120).AddRun("api-7f-0", 30, 35+readings/4, fixture.Steps(900, 31, 100, 35, 600))
		}},
		// The two low readings are the steady usage if they are a tenth of all readings.
		{"the steady usage while all pods are new", 20, 21, func(s *fixture.Cluster, readings float64) {
			end := 30 + readings/4
			s.AddHistory(120).AddRun("api-7f-0", 30, end, fixture.Steps(900, end-0.5, 100))
		}},
	})
}

// The finding is a warning if the HPA took the spike for load, and otherwise info.
func TestWhenTheHPATookASpikeForLoad(t *testing.T) {
	countedAsLoad := func(past *timeline.Timeline) bool { return past.Startup.Counted == measure.CountedAsLoad }
	testBothSides(t, countedAsLoad, []threshold{
		// The last 15% of a spike of 240 seconds begin after 204 seconds.
		{"the part of the spike after Ready", 203, 205, func(s *fixture.Cluster, seconds float64) {
			run := joinOlderPod(s, 100, 900, 34, 100)
			run.ReadyAt = run.StartedAt.Add(time.Duration(seconds) * time.Second)
		}},
	})
}

func TestWhenTheLimitStretchedASpike(t *testing.T) {
	testBothSides(t, func(past *timeline.Timeline) bool { return past.Startup.SlowedByLimit }, []threshold{
		{"the peak", 801, 799, func(s *fixture.Cluster, peak float64) { joinOlderPod(s, 100, peak, 31, 100) }},
	})
}

// A spike is only looked for after a start, so these thresholds decide the finding if start times are not recorded.
func TestWhenANewSeriesCountsAsAStart(t *testing.T) {
	appears := func(s *fixture.Cluster, firstCPUSeconds float64) *snapshot.Run {
		run := joinOlderPod(s, 100, 0)
		run.StartedAt = time.Time{}
		for i := range run.Readings {
			run.Readings[i][1] = firstCPUSeconds
		}
		return run
	}
	testBothSides(t, func(past *timeline.Timeline) bool { return len(past.View.Starts) == 1 }, []threshold{
		{"the first counter, under a small limit", 4.9, 5, func(s *fixture.Cluster, cpuSeconds float64) {
			appears(s.Request(10).Limit(10), cpuSeconds)
		}},
		// A container can go unseen for 35 seconds, and its limit is one core.
		{"the first counter, against the limit", 34.9, 35.1, func(s *fixture.Cluster, cpuSeconds float64) {
			appears(s, cpuSeconds)
		}},
		{"the time since the pod started", 600, 601, func(s *fixture.Cluster, seconds float64) {
			run := appears(s, 1)
			run.PodStartedAt = time.Unix(int64(run.Readings[0].At()-seconds), 0)
		}},
		{"the time between two containers of one start", 59, 60, func(s *fixture.Cluster, seconds float64) {
			past := s.AddHistory(120)
			app := past.AddRun("api-7f-0", 30, 120, fixture.Steps(100))
			proxyStart := app.StartedAt.Add(-time.Duration(seconds) * time.Second)
			proxy := past.AddRun("api-7f-0", 29, 120, fixture.Steps(10))
			proxy.Container, proxy.StartedAt = "proxy", proxyStart
		}},
	})
}
