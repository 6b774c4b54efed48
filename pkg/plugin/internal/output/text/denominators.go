package text

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// against is a table of denominators, with what its rows cannot say themselves.
type against struct {
	shares []report.Share
	hpa    *report.PodHPA
	// unset is how an absent request or limit reads.
	unset string
	// several says that the figures are of more than one pod.
	several bool
	// inferred says that the request, and so the HPA's target, is worked out from a percentage.
	inferred bool
}

func (p *page) denominators(pod *report.Pod) {
	f := p.subject(pod)
	var shares []report.Share
	add := func(of report.Denominator, size *int64, percent *float64) {
		share := report.Share{Of: of, MeanPercent: percent}
		if size != nil {
			share.Millicores = new(float64(*size))
		}
		shares = append(shares, share)
	}
	if pod.HPA != nil {
		shares = []report.Share{{Of: report.OfHPATarget, Millicores: f.HPATarget, MeanPercent: f.PercentOf.HPATarget}}
	}
	add(report.OfRequest, f.Request, f.PercentOf.Request)
	add(report.OfLimit, f.Limit, f.PercentOf.Limit)
	if f.Usage != nil {
		add(report.OfCore, new(int64(cpu.Core)), f.PercentOf.Core)
		add(report.OfNodeCapacity, pod.NodeCapacity, f.PercentOf.NodeCapacity)
		add(report.OfNodeAllocatable, pod.NodeAllocatable, f.PercentOf.NodeAllocatable)
	}
	inferred := pod.Basis["requestMillicores"] == report.Inferred && pod.SpecUnknown
	p.against(against{shares: shares, hpa: pod.HPA, unset: absentSetting(pod, "none"), inferred: inferred})
	p.settingNotes(pod, f)
}

func (p *page) workloadDenominators(w *report.Workload) {
	p.against(against{
		shares: w.Against, hpa: w.HPA, unset: cmp.Or(onlyIf(w.SpecUnknown, unknown), "none"), several: w.Replicas > 1,
		inferred: w.Basis["requestMillicores"] == report.Inferred,
	})
}

func (p *page) against(a against) {
	shares, mixed := p.shownShares(a.shares)
	if len(shares) == 0 {
		return
	}
	measured := slices.ContainsFunc(shares, func(s report.Share) bool { return s.MeanPercent != nil })
	busiest := slices.ContainsFunc(shares, func(s report.Share) bool { return s.BusiestPercent != nil })
	alerted := slices.ContainsFunc(shares, func(s report.Share) bool { return s.AlertPercent != nil })
	const barColumn = 6
	t := newTable(
		left("AGAINST"),
		left("PODS").when(mixed),
		right("WHICH IS"),
		right(cmp.Or(onlyIf(a.several, "MEAN"), "USE")).when(measured),
		right("BUSIEST").when(busiest && a.several),
		right("ALERT").when(alerted),
		drawn("").when(measured),
		left("WHERE YOU SEE IT"),
	)
	for i, share := range shares {
		name, size, where := p.denominator(a, share)
		if i > 0 && shares[i-1].Of == share.Of {
			where = ""
		}
		if a.inferred && share.Millicores != nil && (share.Of == report.OfRequest || share.Of == report.OfHPATarget) {
			size = text("~" + cpu.Format(math.Round(*share.Millicores)))
		}
		pods := words.Sentences(strconv.Itoa(share.Pods), string(share.Age))
		t.add(text(name), text(pods), size, percent(share.MeanPercent, ""), percent(share.BusiestPercent, ""),
			percent(share.AlertPercent, ""), cell{}, cell{where, faint})
	}
	// The bars take the room that is left, less one cell for an arrow.
	const fewestCells = 5
	cells := min(barCells, p.screenWidth()-t.width()-1)
	if t.columns[barColumn].hidden = !measured || cells < fewestCells; !t.columns[barColumn].hidden {
		for i, share := range shares {
			t.rows[i][barColumn] = p.barOf(cells, share.MeanPercent)
		}
	}
	p.table(t)
}

// shownShares keeps the fullest few sizes of each denominator. mixed says that one has several.
func (p *page) shownShares(all []report.Share) (shown []report.Share, mixed bool) {
	sizes, omitted := map[report.Denominator]int{}, 0
	for _, share := range all {
		switch sizes[share.Of]++; {
		case share.Of == report.OfNodeAllocatable && !p.Wide:
		case sizes[share.Of] > p.room([...]int{4, 3, 2, 2}):
			omitted++
		default:
			shown, mixed = append(shown, share), mixed || sizes[share.Of] > 1
		}
	}
	p.omit(omitted, "more size")
	return shown, mixed
}

func (p *page) denominator(a against, share report.Share) (name string, size cell, where string) {
	isSet := share.Millicores != nil
	switch share.Of {
	case report.OfHPATarget:
		size, where = p.hpaTarget(a.hpa, share.Millicores)
		return "HPA target", size, where
	case report.OfRequest:
		return "request", amount(share.Millicores, a.unset), onlyIf(isSet, "kubectl get hpa, k9s %CPU/R")
	case report.OfLimit:
		return "limit", amount(share.Millicores, a.unset), onlyIf(isSet, "limit alerts, k9s %CPU/L")
	case report.OfCore:
		return "one core", text("1000m"), "top (Irix mode), docker stats"
	case report.OfNodeAllocatable:
		return "allocatable", amount(share.Millicores, unknown), "kubectl top node"
	}
	name = "node"
	if isSet {
		cpus := *share.Millicores / cpu.Core
		name += ", " + words.Number(cpus) + words.Pick(int64(cpus), " CPU", " CPUs")
	}
	return name, amount(share.Millicores, unknown), "top (Solaris mode, Shift+I)"
}

func (p *page) hpaTarget(hpa *report.PodHPA, target *float64) (size cell, where string) {
	whose := "the"
	if hpa.Container != "" && p.Container == "" {
		whose = hpa.Container + "'s"
	}
	switch {
	case !hpa.ScalesOnCPU:
		return text("none"), "its HPA does not look at CPU"
	case p.Container != "" && target == nil:
		return text("none"), "none for this container alone"
	case hpa.TargetUtilization == nil:
		return amount(target, unknown), whose + " averageValue"
	case *hpa.TargetUtilization == 0:
		return text("none"), "0% is not a valid target"
	case target == nil:
		return text("none"), fmt.Sprintf("%d%% of an incomplete request", *hpa.TargetUtilization)
	}
	return amount(target, unknown), fmt.Sprintf("%d%% of %s request", *hpa.TargetUtilization, whose)
}
