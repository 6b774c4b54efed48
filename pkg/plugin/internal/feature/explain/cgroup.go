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

// cgroup is a pasted cpu.stat, or a container's counters from cAdvisor.
type cgroup struct{ report.Cgroup }

// ID implements check.Subject.
func (g cgroup) ID() kube.ObjectRef { return kube.ObjectRef{Kind: "Cgroup", Name: g.Path} }

// measureCgroups measures each cgroup in a paste. It sorts them by throttling and then by waiting, highest first.
func measureCgroups(c *measure.Cluster, all []found.Cgroup, given Given) []cgroup {
	cgroups := slicex.Map(all, func(pasted found.Cgroup) cgroup { return measureCgroup(c, pasted, given) })
	measure.BusiestFirst(cgroups, func(g cgroup) float64 {
		return ptr.Deref(g.Waiting, report.Waiting{}).PercentOfTime
	})
	measure.BusiestFirst(cgroups, func(g cgroup) float64 {
		return ptr.Deref(g.Throttling, report.Throttling{}).PercentOfPeriods
	})
	return cgroups
}

func measureCgroup(c *measure.Cluster, pasted found.Cgroup, given Given) cgroup {
	group := pasted.Cgroup
	v := report.Cgroup{Path: pasted.Path, Figures: report.Figures{Request: given.Request, Limit: given.Limit}}
	if quota, period := group.QuotaMicros, group.PeriodMicros; quota != nil && period != nil {
		v.Limit = new(*quota * cpu.Core / *period)
	} else if v.Limit != nil {
		v.Basis = v.Basis.With("limitMillicores", report.Assumed)
	}
	timed := !slices.ContainsFunc(group.Counters, func(c snapshot.Counters) bool { return c.Time.IsZero() })
	if !timed {
		// Readings without timestamps get fake ones, which only put them in order. The window that the fake timestamps
		// imply is dropped below.
		group.Counters = slices.Clone(group.Counters)
		for i := range group.Counters {
			group.Counters[i].Time = time.Unix(int64(i), 0)
		}
	}
	delta := cpu.Increase(&group)
	v.Throttling = measure.CountedThrottling(&group, delta)
	if v.Throttling != nil && !timed {
		v.Throttling.WindowSeconds = nil
	}
	if timed && delta != nil && !delta.SinceStart && delta.UsageSeconds != nil {
		millicores := *delta.UsageSeconds * cpu.Core / delta.Window.Seconds()
		v.Usage = new(measure.RoundedUp(min(millicores, snapshot.MaxFigure)))
		v.PercentOf = c.Machine("").PercentOf(v.Figures)
	}
	if timed || pasted.Pressure != nil {
		v.Waiting = measure.CgroupWaiting(&pasted.Cgroup, pasted.Pressure, pasted.PressureSeconds)
	}
	return cgroup{v}
}
