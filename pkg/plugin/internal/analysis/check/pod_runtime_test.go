package check_test

import (
	"testing"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

func TestRuntimeThreads(t *testing.T) {
	const id = "runtime-threads"
	told := func(count int64) func(*scene) {
		return func(s *scene) {
			s.Throttle(500, 1000).EachApp(func(c *snapshot.Container) {
				c.Runtime = &snapshot.RuntimeCPUs{Setting: snapshot.GoMaxProcs, Count: count}
			})
		}
	}
	counted := func(threads int64) func(*scene) {
		return func(s *scene) {
			s.Throttle(500, 1000).EachApp(func(c *snapshot.Container) { c.Cgroup.Threads = &threads })
		}
	}
	runCases(t, podFindings, []findingCase{
		{id, report.Warning, "4 busy threads spend the 100ms quota in 25ms", told(4)},
		{id, report.Warning, "GOMAXPROCS=32 under a limit of 1000m. Busy on the node's 4 CPUs", told(32)},
		{id, report.Warning, "in 33.3ms", told(3)},
		{id, "", "", told(2)},
		{id, "", "", func(s *scene) { told(3)(s.Limit(2500)) }},
		{id, "", "", func(s *scene) { told(32)(s.Limit(4000)) }}, // the node has no more CPUs than that
		{id, report.Info, "GOMAXPROCS=4", func(s *scene) { told(4)(s.Usage(900)) }},
		{id, "", "", func(s *scene) { told(4)(s); s.Throttle(0, 1000) }},

		{id, report.Info, "has 16 threads, which may be why", counted(16)},
		{id, "", "", counted(15)},
		{id, "", "", func(s *scene) { counted(200)(s.Usage(900)) }},
		{id, "", "", func(s *scene) { told(1)(s); counted(200)(s) }},
	})
}
