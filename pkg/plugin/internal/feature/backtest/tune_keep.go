package backtest

import (
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/advise"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/whatif"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/setting"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// KeepRange is a range of usage within which a search is sure to keep today's settings, so that it need not run. It
// holds for a container of a workload whose replica count has not changed and whose pods were not throttled.
type KeepRange struct {
	// Low is the millicores that the container's p99 has to exceed if it is the one to tune. It is infinite if a search
	// has to run whatever the usage is.
	Low float64
	// High is the millicores that no pod may have reached in any step.
	High float64
	// AllowsStarts is false if the start-up of a pod could change the verdict.
	AllowsStarts bool
}

// KeepRangeOf returns the KeepRange of one container of a workload's next pod.
func KeepRangeOf(cluster *measure.Cluster, w whatif.Workload, c *snapshot.Container) KeepRange {
	request, limit := float64(ptr.Deref(c.Request, 0)), cpu.ContainerLimit(c)
	locked := findLock(cluster, w, c.Name) != notLocked
	r := KeepRange{Low: math.Inf(1), High: request, AllowsStarts: w.HPA == nil && limit == nil}
	if limit != nil {
		r.High = min(r.High, float64(*limit)*measure.NearLimitPercent/100)
	}
	switch {
	case w.HPA == nil && !locked:
		smaller := roundFigures(advise.RoundCPU(0), int64((1-worthSaving)*request))
		r.Low = float64(slices.Max(append(smaller, 0))) / (1 + ampleWithoutHPA/100)
	case w.HPA != nil && isAtLowestMin(cluster, w):
		// Below its target the HPA never adds a pod. Only a smaller request could then be cheaper.
		target := float64(*w.HPA.Metrics[0].Target.Utilization)
		r.High = min(r.High, request*target/100, request/(1+leastHeadroom/100.0))
		if locked || request <= leastScaledRequest {
			r.Low = 0
		}
	}
	return r
}

// isAtLowestMin reports whether a sound HPA scales on the pods' CPU utilization alone, and holds them at a minimum that
// a search would not lower.
func isAtLowestMin(cluster *measure.Cluster, w whatif.Workload) bool {
	hpa := w.HPA
	if len(hpa.Metrics) != 1 || w.Next(setting.Change{}).PodLevel != nil {
		return false
	}
	metric := hpa.Metrics[0]
	distorts := func(f *check.Finding) bool { return f.Check.DistortsScaling }
	return metric.IsCPU() && metric.IsUtilization() && metric.Container == "" &&
		hpa.Min <= leastMin && hpa.Min < hpa.Max && w.Replicas() == hpa.Min &&
		!slices.ContainsFunc(check.Core.HPA(cluster.HPA(hpa)), distorts)
}
