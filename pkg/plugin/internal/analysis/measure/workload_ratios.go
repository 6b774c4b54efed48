package measure

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// measureRatios computes the usage against each denominator. The workload itself gets a percentage, a request, a limit
// or an HPA target only if all of its pods have the same size of that denominator.
func (w *Workload) measureRatios() {
	v := &w.View
	for _, d := range report.Denominators {
		ratios := ratiosOf(d, w.Serving)
		v.Against = append(v.Against, ratios...)
		if len(ratios) != 1 {
			continue
		}
		*d.Percent(&v.PercentOf) = ratios[0].MeanPercent
		size := ratios[0].Millicores
		switch {
		case size == nil:
		case d.Of == report.OfHPATarget:
			v.HPATarget = size
		case d.Of == report.OfRequest:
			v.Request = new(int64(*size))
		case d.Of == report.OfLimit:
			v.Limit = new(int64(*size))
		}
	}
}

// ratiosOf groups the pods by the size of a denominator, and returns one ratio for each size. The ratio with the
// busiest pod comes first.
func ratiosOf(d report.DenominatorRow, pods []*Pod) (ratios []report.Ratio) {
	size := func(p *Pod) *float64 {
		return d.Size(report.SizesOf(p.Focused(), p.View.NodeCapacity, p.View.NodeAllocatable))
	}
	if !d.IsSetting {
		pods = sampledAmong(pods)
	} else {
		pods = slicex.Filter(pods, func(p *Pod) bool {
			return !p.View.SpecUnknown && (d.Of != report.OfHPATarget || p.HPA != nil)
		})
	}
	for _, group := range groupBy(pods, func(p *Pod) float64 { return ptr.Deref(size(p), -1) }) {
		ratio := report.Ratio{Of: d.Of, Millicores: size(group[0]), Pods: len(group)}
		ofAge := func(p *Pod) bool { return p.View.Age == group[0].View.Age }
		if len(slicex.Filter(group, ofAge)) == len(group) && len(slicex.Filter(pods, ofAge)) == len(group) {
			ratio.Age = group[0].View.Age
		}
		var total, sampled float64
		for _, p := range group {
			if percent := *d.Percent(new(p.Focused().PercentOf)); percent != nil {
				total += *percent
				sampled++
				ratio.MeanPercent = new(total / sampled)
				ratio.BusiestPercent = new(max(*percent, ptr.Deref(ratio.BusiestPercent, 0)))
			}
		}
		ratios = append(ratios, ratio)
	}
	BusiestFirst(ratios, func(s report.Ratio) float64 { return ptr.Deref(s.BusiestPercent, -1) })
	return ratios
}
