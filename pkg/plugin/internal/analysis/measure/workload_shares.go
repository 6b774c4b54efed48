package measure

import (
	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// denominator says where a pod has its size, and where figures have the percentage of it.
type denominator struct {
	name    report.Denominator
	size    func(*Pod) *float64
	percent func(*report.PercentOf) **float64
	// ofUse says that it has no meaning for a pod without a sample.
	ofUse bool
}

var denominators = []denominator{
	{
		name:    report.OfHPATarget,
		size:    func(p *Pod) *float64 { return p.Focused().HPATarget },
		percent: func(of *report.PercentOf) **float64 { return &of.HPATarget },
	},
	{
		name:    report.OfRequest,
		size:    func(p *Pod) *float64 { return fractional(p.Focused().Request) },
		percent: func(of *report.PercentOf) **float64 { return &of.Request },
	},
	{
		name:    report.OfLimit,
		size:    func(p *Pod) *float64 { return fractional(p.Focused().Limit) },
		percent: func(of *report.PercentOf) **float64 { return &of.Limit },
	},
	{
		name:    report.OfCore,
		size:    func(*Pod) *float64 { return new(float64(cpu.Core)) },
		percent: func(of *report.PercentOf) **float64 { return &of.Core },
		ofUse:   true,
	},
	{
		name:    report.OfNodeCapacity,
		size:    func(p *Pod) *float64 { return fractional(p.View.NodeCapacity) },
		percent: func(of *report.PercentOf) **float64 { return &of.NodeCapacity },
		ofUse:   true,
	},
	{
		name:    report.OfNodeAllocatable,
		size:    func(p *Pod) *float64 { return fractional(p.View.NodeAllocatable) },
		percent: func(of *report.PercentOf) **float64 { return &of.NodeAllocatable },
		ofUse:   true,
	},
}

func fractional(millicores *int64) *float64 {
	if millicores == nil {
		return nil
	}
	return new(float64(*millicores))
}

// measureShares gives the workload a setting of its own only where all of its pods agree on it.
func (w *Workload) measureShares() {
	v := &w.View
	for _, d := range denominators {
		shares := d.shares(w.Serving)
		v.Against = append(v.Against, shares...)
		if len(shares) != 1 {
			continue
		}
		*d.percent(&v.PercentOf) = shares[0].MeanPercent
		switch size := shares[0].Millicores; {
		case size == nil:
		case d.name == report.OfHPATarget:
			v.HPATarget = size
		case d.name == report.OfRequest:
			v.Request = new(int64(*size))
		case d.name == report.OfLimit:
			v.Limit = new(int64(*size))
		}
	}
}

// shares has one for each size, the fullest first.
func (d denominator) shares(pods []*Pod) (shares []report.Share) {
	if d.ofUse {
		pods = sampledAmong(pods)
	} else {
		pods = slicex.Filter(pods, func(p *Pod) bool {
			return !p.View.SpecUnknown && (d.name != report.OfHPATarget || p.HPA != nil)
		})
	}
	for _, alike := range groupBy(pods, func(p *Pod) float64 { return ptr.Deref(d.size(p), -1) }) {
		share := report.Share{Of: d.name, Millicores: d.size(alike[0]), Pods: len(alike)}
		ofAge := func(p *Pod) bool { return p.View.Age == alike[0].View.Age }
		if len(slicex.Filter(alike, ofAge)) == len(alike) && len(slicex.Filter(pods, ofAge)) == len(alike) {
			share.Age = alike[0].View.Age
		}
		var total, sampled float64
		for _, p := range alike {
			if percent := *d.percent(new(p.Focused().PercentOf)); percent != nil {
				total, sampled = total+*percent, sampled+1
				share.MeanPercent = new(total / sampled)
				share.BusiestPercent = new(max(*percent, ptr.Deref(share.BusiestPercent, 0)))
			}
		}
		shares = append(shares, share)
	}
	BusiestFirst(shares, func(s report.Share) float64 { return ptr.Deref(s.BusiestPercent, -1) })
	return shares
}
