package explain

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/phrase"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// cgroupName returns the subject of a finding's sentence about a cgroup. It names a container, but not a file path,
// which would say little.
func cgroupName(g report.Cgroup) string {
	if g.Path == "" || strings.ContainsAny(g.Path[:1], "/.") {
		return "The cgroup"
	}
	return "The cgroup of " + g.Path
}

// cgroupWaiting is the finding that a cgroup's threads wait for a CPU.
type cgroupWaiting report.Cgroup

func (g cgroupWaiting) Describe() check.Text {
	t := check.Text{
		Headline: "waits for CPU",
		Summary: "Its threads are ready to run and get no CPU, because other work on the machine takes it. " +
			"Its usage understates its demand.",
		Evidence: []string{"waiting " + phrase.PercentOfTime(g.Waiting)},
		Remedy: `See who takes the CPU with "kubectl cpuwhy pod". A higher request gives it more CPU shares on a ` +
			"busy node.",
	}
	if g.Throttling == nil {
		t.Summary = "Its threads are ready to run and get no CPU, so its usage understates its demand. Without a " +
			"limit, other work on the machine takes the CPU. With one it may be throttled, which cpu.stat would show."
	}
	return t
}

func (g cgroupWaiting) Data() report.FindingFigures { return report.FindingFigures{Waiting: g.Waiting} }

// starvedCgroup reports a cgroup that waits for a CPU much of the time. It is only info if the wait has eased, or if
// the figure covers the cgroup's whole life.
var starvedCgroup = &check.Check{
	Extends: check.Starved,
	Run: check.For(func(g cgroup) check.Findings {
		switch {
		case g.Waiting == nil, g.Waiting.PercentOfTime < measure.StarvedPercent:
			return nil
		case g.Waiting.Eased, g.Waiting.SinceStart:
			return check.Info(cgroupWaiting(g.Cgroup))
		}
		return check.Warning(cgroupWaiting(g.Cgroup))
	}),
}

// checkCgroup runs the core checks of limits and throttling on a cgroup, and the checks in this file.
func checkCgroup(g cgroup) check.Findings {
	return registry.Run(check.Standalone{Object: g.ID(), Name: cgroupName(g.Cgroup), Figures: g.Figures}, g)
}
