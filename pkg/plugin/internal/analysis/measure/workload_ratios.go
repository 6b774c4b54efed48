package measure

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// measureRatios gives the workload a setting of its own only where all of its pods agree on it.
func (w *Workload) measureRatios() {
	v := &w.View
	for _, d := range report.Denominators {
		shares := ratiosOf(d, w.Serving)
		v.Against = append(v.Against, shares...)
		if len(shares) != 1 {
			continue
		}
		*d.Percent(&v.PercentOf) = shares[0].MeanPercent
		switch size := shares[0].Millicores; {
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

// ratiosOf has one for each size, the fullest first.
func ratiosOf(d report.DenominatorRow, pods []*Pod) (shares []report.Ratio) {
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
	for _, alike := range groupBy(pods, func(p *Pod) float64 { return ptr.Deref(size(p), -1) }) {
		share := report.Ratio{Of: d.Of, Millicores: size(alike[0]), Pods: len(alike)}
		ofAge := func(p *Pod) bool { return p.View.Age == alike[0].View.Age }
		if len(slicex.Filter(alike, ofAge)) == len(alike) && len(slicex.Filter(pods, ofAge)) == len(alike) {
			share.Age = alike[0].View.Age
		}
		var total, sampled float64
		for _, p := range alike {
			if percent := *d.Percent(new(p.Focused().PercentOf)); percent != nil {
				total, sampled = total+*percent, sampled+1
				share.MeanPercent = new(total / sampled)
				share.BusiestPercent = new(max(*percent, ptr.Deref(share.BusiestPercent, 0)))
			}
		}
		shares = append(shares, share)
	}
	BusiestFirst(shares, func(s report.Ratio) float64 { return ptr.Deref(s.BusiestPercent, -1) })
	return shares
}
