package measure

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Cgroups measures each cgroup in a paste, the most throttled first.
func (c *Cluster) Cgroups(given Given) (cgroups []report.Cgroup) {
	for _, pasted := range c.Facts.Terminal.Cgroups {
		group := pasted.Cgroup
		v := report.Cgroup{Path: pasted.Path, Figures: report.Figures{Request: given.Request, Limit: given.Limit}}
		if quota, period := group.QuotaMicros, group.PeriodMicros; quota != nil && period != nil {
			v.Limit = new(*quota * cpu.Core / *period)
		} else if v.Limit != nil {
			v.Basis = v.Basis.With("limitMillicores", report.Assumed)
		}
		timed := !slices.ContainsFunc(group.Counters, func(c snapshot.Counters) bool { return c.Time.IsZero() })
		if !timed { // readings without times get an order, and then lose the window that it implies
			group.Counters = slices.Clone(group.Counters)
			for i := range group.Counters {
				group.Counters[i].Time = time.Unix(int64(i), 0)
			}
		}
		if v.Throttling = countedThrottling(&group, cpu.Growth(&group)); v.Throttling != nil && !timed {
			v.Throttling.WindowSeconds = nil
		}
		if span := cpu.Growth(&group); timed && span != nil && !span.SinceStart && span.UsageSeconds != nil {
			v.Usage = new(RoundedUp(min(cpu.Core**span.UsageSeconds/span.Window.Seconds(), snapshot.MaxFigure)))
			v.PercentOf = c.Machine("").Shares(v.Figures)
		}
		v.Waiting = pastedWaiting(pasted, timed)
		cgroups = append(cgroups, v)
	}
	busiestFirst(cgroups, func(g report.Cgroup) float64 { return ptr.Deref(g.Waiting, report.Waiting{}).PercentOfTime })
	busiestFirst(cgroups, func(g report.Cgroup) float64 {
		return ptr.Deref(g.Throttling, report.Throttling{}).PercentOfPeriods
	})
	return cgroups
}

// pastedWaiting goes by cpu.pressure, or else by cAdvisor's counters, which need their times. It is nil if the text has
// neither, or shows throttling and not how much of the pressure that is.
func pastedWaiting(pasted snapshot.PastedCgroup, timed bool) *report.Waiting {
	g := cgroup{counters: &pasted.Cgroup, growth: cpu.Growth(&pasted.Cgroup)}
	if pasted.Pressure == nil && !timed {
		return nil
	} else if pasted.Pressure == nil {
		return g.countedWaiting([]cgroup{g})
	}
	w := recentPressure(pasted.Pressure)
	if ptr.Deref(g.growth.ThrottledPercent(), 0) == 0 {
		return w
	}
	// The totals say what part of the pressure has been throttling, which is taken to hold for the present too.
	throttled := pasted.Counters[len(pasted.Counters)-1].ThrottledSeconds
	if throttled == nil || g.readTwice() && *g.growth.ThrottledPercent() >= ThrottledWarningPercent {
		return nil
	}
	w.PercentOfTime *= max(1-*throttled/pasted.PressureSeconds, 0)
	return w
}
