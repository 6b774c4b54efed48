package check_test

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestRuntimeThreads(t *testing.T) {
	const id = "runtime-threads"
	goMaxProcs := func(count int64) func(*cluster) {
		return func(s *cluster) {
			s.Throttle(500, 1000).EachApp(func(c *snapshot.Container) {
				c.Runtime = &snapshot.RuntimeCPUs{Setting: snapshot.GoMaxProcs, Count: count}
			})
		}
	}
	threadCount := func(threads int64) func(*cluster) {
		return func(s *cluster) {
			s.Throttle(500, 1000).EachApp(func(c *snapshot.Container) { c.Cgroup.Threads = &threads })
		}
	}
	throttledPeriods := func(ofThousand float64) func(*cluster) {
		return func(s *cluster) {
			goMaxProcs(4)(s)
			s.Throttle(ofThousand, 1000)
		}
	}
	runCases(t, podFindings, []findingCase{
		{id, report.Warning, "4 busy threads use up the 100ms quota in 25ms", goMaxProcs(4)},
		{id, report.Warning, "GOMAXPROCS=32 under a limit of 1000m. Busy on the node's 4 CPUs", goMaxProcs(32)},
		{id, report.Warning, "in 33.3ms", goMaxProcs(3)},
		{id, "", "", goMaxProcs(2)},
		{id, "", "", func(s *cluster) { goMaxProcs(3)(s.Limit(2500)) }},
		{id, "", "", func(s *cluster) { goMaxProcs(32)(s.Limit(4000)) }}, // The node has only four CPUs.
		{id, report.Warning, "GOMAXPROCS=4", func(s *cluster) { goMaxProcs(4)(s.Usage(799)) }},
		{id, report.Info, "GOMAXPROCS=4", func(s *cluster) { goMaxProcs(4)(s.Usage(800)) }},
		{id, report.Warning, "GOMAXPROCS=4", throttledPeriods(250)},
		{id, report.Info, "GOMAXPROCS=4", throttledPeriods(249)},
		{id, report.Info, "GOMAXPROCS=4", throttledPeriods(50)},
		{id, "", "", throttledPeriods(49)},

		{id, report.Info, "has 16 threads, which may be why", threadCount(16)},
		{id, "", "", threadCount(15)},
		{id, report.Info, "has 24 threads", func(s *cluster) { threadCount(24)(s.Limit(3000)) }},
		{id, "", "", func(s *cluster) { threadCount(23)(s.Limit(3000)) }},
		{id, report.Info, "has 200 threads", func(s *cluster) { threadCount(200)(s.Usage(799)) }},
		{id, "", "", func(s *cluster) { threadCount(200)(s.Usage(800)) }},
		{id, "", "", func(s *cluster) {
			goMaxProcs(1)(s)
			threadCount(200)(s)
		}},
	})
}
