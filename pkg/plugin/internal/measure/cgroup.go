package measure

import (
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// Cgroups measures each cpu.stat in a paste.
func (c *Cluster) Cgroups(given Given) (cgroups []report.Cgroup) {
	for _, pasted := range c.Facts.Terminal.Cgroups {
		group := pasted.Cgroup
		v := report.Cgroup{Path: pasted.Path, Figures: report.Figures{Request: given.Request, Limit: given.Limit}}
		if quota, period := group.QuotaMicros, group.PeriodMicros; quota != nil && period != nil {
			v.Limit = new(*quota * cpu.Core / *period)
		} else if v.Limit != nil {
			v.Basis = v.Basis.With("limitMillicores", report.Assumed)
		}
		// Readings without times get an order, and then lose the window that it implies.
		group.Counters = slices.Clone(group.Counters)
		for i := range group.Counters {
			group.Counters[i].Time = time.Unix(int64(i), 0)
		}
		v.Throttling = throttlingOf(&group)
		if v.Throttling != nil {
			v.Throttling.WindowSeconds = nil
		}
		cgroups = append(cgroups, v)
	}
	return cgroups
}
