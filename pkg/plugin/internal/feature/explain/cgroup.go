package explain

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// measureCgroups measures each cgroup in a paste, the most throttled first.
func measureCgroups(c *measure.Cluster, all []found.Cgroup, given Given) []cgroup {
	var cgroups []report.Cgroup
	for _, pasted := range all {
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
		if v.Throttling = measure.CountedThrottling(&group, cpu.Increase(&group)); v.Throttling != nil && !timed {
			v.Throttling.WindowSeconds = nil
		}
		if span := cpu.Increase(&group); timed && span != nil && !span.SinceStart && span.UsageSeconds != nil {
			v.Usage = new(measure.RoundedUp(min(cpu.Core**span.UsageSeconds/span.Window.Seconds(), snapshot.MaxFigure)))
			v.PercentOf = c.Machine("").PercentOf(v.Figures)
		}
		if timed || pasted.Pressure != nil {
			v.Waiting = measure.CgroupWaiting(&pasted.Cgroup, pasted.Pressure, pasted.PressureSeconds)
		}
		cgroups = append(cgroups, v)
	}
	measure.BusiestFirst(cgroups, func(g report.Cgroup) float64 { return ptr.Deref(g.Waiting, report.Waiting{}).PercentOfTime })
	measure.BusiestFirst(cgroups, func(g report.Cgroup) float64 {
		return ptr.Deref(g.Throttling, report.Throttling{}).PercentOfPeriods
	})
	return slicex.Map(cgroups, func(g report.Cgroup) cgroup { return cgroup{g} })
}

// cgroup is a pasted cpu.stat, or a container's counters from cAdvisor.
type cgroup struct{ report.Cgroup }

// ID implements check.Subject.
func (g cgroup) ID() kube.ObjectRef { return kube.ObjectRef{Kind: "Cgroup", Name: g.Path} }
