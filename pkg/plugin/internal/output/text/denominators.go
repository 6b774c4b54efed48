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
	shares []report.Ratio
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
	sizes := report.SizesOf(f, pod.NodeCapacity, pod.NodeAllocatable)
	var shares []report.Ratio
	for _, d := range report.Denominators {
		if d.Of == report.OfHPATarget && pod.HPA == nil || !d.IsSetting && f.Usage == nil {
			continue
		}
		shares = append(shares, report.Ratio{Of: d.Of, Millicores: d.Size(sizes), MeanPercent: *d.Percent(&f.PercentOf)})
	}
	inferred := pod.Basis["requestMillicores"] == report.Inferred && pod.SpecUnknown
	p.against(against{shares: shares, hpa: pod.HPA, unset: absentSetting(pod, "none"), inferred: inferred})
	p.SettingNotes(pod, f)
}

func (p *Page) WorkloadDenominators(w *report.Workload) {
	p.against(against{
		shares: w.Against, hpa: w.HPA, unset: cmp.Or(words.If(w.SpecUnknown, Unknown), "none"), several: w.Replicas > 1,
		inferred: w.Basis["requestMillicores"] == report.Inferred,
	})
}

func (p *Page) against(a against) {
	shares, mixed := p.shownShares(a.shares)
	if len(shares) == 0 {
		return
	}
	measured := slices.ContainsFunc(shares, func(s report.Ratio) bool { return s.MeanPercent != nil })
	busiest := slices.ContainsFunc(shares, func(s report.Ratio) bool { return s.BusiestPercent != nil })
	alerted := slices.ContainsFunc(shares, func(s report.Ratio) bool { return s.AlertPercent != nil })
	const barColumn = 6
	t := NewTable(
		Left("AGAINST"),
		Left("PODS").When(mixed),
		Right("WHICH IS"),
		Right(cmp.Or(words.If(a.several, "MEAN"), "USE")).When(measured),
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
func (p *Page) shownShares(all []report.Ratio) (shown []report.Ratio, mixed bool) {
	sizes, omitted := map[report.Denominator]int{}, 0
	for _, share := range all {
		switch sizes[share.Of]++; {
		case share.Of == report.OfNodeAllocatable && !p.Wide:
		case sizes[share.Of] > p.Capacity([...]int{4, 3, 2, 2}):
			omitted++
		default:
			shown, mixed = append(shown, share), mixed || sizes[share.Of] > 1
		}
	}
	p.Omit(omitted, "more size")
	return shown, mixed
}

func (p *Page) denominator(a against, share report.Ratio) (name string, size Cell, where string) {
	row, isSet := share.Of.Row(), share.Millicores != nil
	name = row.Label
	switch {
	case share.Of == report.OfHPATarget:
		size, where = p.hpaTarget(a.hpa, share.Millicores)
		return name, size, where
	case row.IsSetting:
		return name, Amount(share.Millicores, a.unset), words.If(isSet, row.SeenIn)
	case share.Of == report.OfNodeCapacity && isSet:
		cpus := *share.Millicores / cpu.Core
		name += ", " + words.Number(cpus) + words.Pick(int64(cpus), " CPU", " CPUs")
	}
	return name, Amount(share.Millicores, Unknown), row.SeenIn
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
