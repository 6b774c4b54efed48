package measure

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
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
		if v.Throttling = throttlingOf(&group); v.Throttling != nil && !timed {
			v.Throttling.WindowSeconds = nil
		}
		if span := cpu.Growth(&group); timed && span != nil && !span.SinceStart && span.UsageSeconds != nil {
			v.Usage = new(RoundedUp(min(cpu.Core**span.UsageSeconds/span.Window.Seconds(), snapshot.MaxFigure)))
			v.PercentOf = c.Machine("").Shares(v.Figures)
		}
		cgroups = append(cgroups, v)
	}
	busiestFirst(cgroups, func(g report.Cgroup) float64 {
		return ptr.Deref(g.Throttling, report.Throttling{}).PercentOfPeriods
	})
	return cgroups
}
