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

func (p *Page) Denominators(pod *report.Pod) {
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
	p.SettingNotes(pod, f)
}

func (p *Page) WorkloadDenominators(w *report.Workload) {
	p.against(against{
		shares: w.Against, hpa: w.HPA, unset: cmp.Or(OnlyIf(w.SpecUnknown, Unknown), "none"), several: w.Replicas > 1,
		inferred: w.Basis["requestMillicores"] == report.Inferred,
	})
}

func (p *Page) against(a against) {
	shares, mixed := p.shownShares(a.shares)
	if len(shares) == 0 {
		return
	}
	measured := slices.ContainsFunc(shares, func(s report.Share) bool { return s.MeanPercent != nil })
	busiest := slices.ContainsFunc(shares, func(s report.Share) bool { return s.BusiestPercent != nil })
	alerted := slices.ContainsFunc(shares, func(s report.Share) bool { return s.AlertPercent != nil })
	const barColumn = 6
	t := NewTable(
		Left("AGAINST"),
		Left("PODS").When(mixed),
		Right("WHICH IS"),
		Right(cmp.Or(OnlyIf(a.several, "MEAN"), "USE")).When(measured),
		Right("BUSIEST").When(busiest && a.several),
		Right("ALERT").When(alerted),
		drawn("").When(measured),
		Left("WHERE YOU SEE IT"),
	)
	for i, share := range shares {
		name, size, where := p.denominator(a, share)
		if i > 0 && shares[i-1].Of == share.Of {
			where = ""
		}
		if a.inferred && share.Millicores != nil && (share.Of == report.OfRequest || share.Of == report.OfHPATarget) {
			size = Plain("~" + cpu.Format(math.Round(*share.Millicores)))
		}
		pods := words.Sentences(strconv.Itoa(share.Pods), string(share.Age))
		t.Add(Plain(name), Plain(pods), size, Percent(share.MeanPercent, ""), Percent(share.BusiestPercent, ""),
			Percent(share.AlertPercent, ""), Cell{}, Cell{where, Faint})
	}
	// The bars take the room that is left, less one cell for an arrow.
	const fewestCells = 5
	cells := min(barCells, p.screenWidth()-t.width()-1)
	if t.Columns[barColumn].hidden = !measured || cells < fewestCells; !t.Columns[barColumn].hidden {
		for i, share := range shares {
			t.rows[i][barColumn] = p.barOf(cells, share.MeanPercent)
		}
	}
	p.Table(t)
}

// shownShares keeps the fullest few sizes of each denominator. mixed says that one has several.
func (p *Page) shownShares(all []report.Share) (shown []report.Share, mixed bool) {
	sizes, omitted := map[report.Denominator]int{}, 0
	for _, share := range all {
		switch sizes[share.Of]++; {
		case share.Of == report.OfNodeAllocatable && !p.Wide:
		case sizes[share.Of] > p.Room([...]int{4, 3, 2, 2}):
			omitted++
		default:
			shown, mixed = append(shown, share), mixed || sizes[share.Of] > 1
		}
	}
	p.Omit(omitted, "more size")
	return shown, mixed
}

func (p *Page) denominator(a against, share report.Share) (name string, size Cell, where string) {
	isSet := share.Millicores != nil
	switch share.Of {
	case report.OfHPATarget:
		size, where = p.hpaTarget(a.hpa, share.Millicores)
		return "HPA target", size, where
	case report.OfRequest:
		return "request", Amount(share.Millicores, a.unset), OnlyIf(isSet, "kubectl get hpa, k9s %CPU/R")
	case report.OfLimit:
		return "limit", Amount(share.Millicores, a.unset), OnlyIf(isSet, "limit alerts, k9s %CPU/L")
	case report.OfCore:
		return "one core", Plain("1000m"), "top (Irix mode), docker stats"
	case report.OfNodeAllocatable:
		return "allocatable", Amount(share.Millicores, Unknown), "kubectl top node"
	}
	name = "node"
	if isSet {
		cpus := *share.Millicores / cpu.Core
		name += ", " + words.Number(cpus) + words.Pick(int64(cpus), " CPU", " CPUs")
	}
	return name, Amount(share.Millicores, Unknown), "top (Solaris mode, Shift+I)"
}

func (p *Page) hpaTarget(hpa *report.PodHPA, target *float64) (size Cell, where string) {
	whose := "the"
	if hpa.Container != "" && p.Container == "" {
		whose = hpa.Container + "'s"
	}
	switch {
	case !hpa.ScalesOnCPU:
		return Plain("none"), "its HPA does not look at CPU"
	case p.Container != "" && target == nil:
		return Plain("none"), "none for this container alone"
	case hpa.TargetUtilization == nil:
		return Amount(target, Unknown), whose + " averageValue"
	case *hpa.TargetUtilization == 0:
		return Plain("none"), "0% is not a valid target"
	case target == nil:
		return Plain("none"), fmt.Sprintf("%d%% of an incomplete request", *hpa.TargetUtilization)
	}
	return Amount(target, Unknown), fmt.Sprintf("%d%% of %s request", *hpa.TargetUtilization, whose)
}
