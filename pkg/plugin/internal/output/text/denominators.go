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

// denominatorTable holds the rows of the table of denominators, and the facts about the pods that are needed to label
// them.
type denominatorTable struct {
	ratios []report.Ratio
	hpa    *report.PodHPA
	// unset is the text for an absent request or limit.
	unset string
	// several is true if the figures are means over more than one pod.
	several bool
	// inferred is true if the request, and therefore the HPA's target, was calculated from a percentage.
	inferred bool
}

// Denominators writes a pod's usage as a percentage of each denominator, followed by the notes on its settings.
func (p *Page) Denominators(pod *report.Pod) {
	f := p.shownFigures(pod)
	sizes := report.SizesOf(f, pod.NodeCapacity, pod.NodeAllocatable)
	var ratios []report.Ratio
	for _, d := range report.Denominators {
		lacksHPA := d.Of == report.OfHPATarget && pod.HPA == nil
		lacksUsage := !d.IsSetting && f.Usage == nil
		if lacksHPA || lacksUsage {
			continue
		}
		percent := *d.Percent(&f.PercentOf)
		ratios = append(ratios, report.Ratio{Of: d.Of, Millicores: d.Size(sizes), MeanPercent: percent})
	}
	p.drawDenominators(denominatorTable{
		ratios:   ratios,
		hpa:      pod.HPA,
		unset:    unsetText(pod, "none"),
		inferred: pod.Basis["requestMillicores"] == report.Inferred && pod.SpecUnknown,
	})
	p.SettingNotes(pod, f)
}

// WorkloadDenominators writes the usage of a workload's average and busiest pod as a percentage of each denominator.
func (p *Page) WorkloadDenominators(w *report.Workload) {
	p.drawDenominators(denominatorTable{
		ratios:   w.Against,
		hpa:      w.HPA,
		unset:    cmp.Or(words.If(w.SpecUnknown, Unknown), "none"),
		several:  w.Replicas > 1,
		inferred: w.Basis["requestMillicores"] == report.Inferred,
	})
}

func (p *Page) drawDenominators(d denominatorTable) {
	ratios, mixed := p.shownRatios(d.ratios)
	if len(ratios) == 0 {
		return
	}
	measured := slices.ContainsFunc(ratios, func(s report.Ratio) bool { return s.MeanPercent != nil })
	busiest := slices.ContainsFunc(ratios, func(s report.Ratio) bool { return s.BusiestPercent != nil })
	alerted := slices.ContainsFunc(ratios, func(s report.Ratio) bool { return s.AlertPercent != nil })
	const barColumn = 6
	t := NewTable(
		Left("AGAINST"),
		Left("PODS").When(mixed),
		Right("WHICH IS"),
		Right(cmp.Or(words.If(d.several, "MEAN"), "USE")).When(measured),
		Right("BUSIEST").When(busiest && d.several),
		Right("ALERT").When(alerted),
		graphic("").When(measured),
		Left("WHERE YOU SEE IT"),
	)
	for i, ratio := range ratios {
		name, size, where := p.denominator(d, ratio)
		if i > 0 && ratios[i-1].Of == ratio.Of {
			where = ""
		}
		if d.inferred && ratio.Millicores != nil && (ratio.Of == report.OfRequest || ratio.Of == report.OfHPATarget) {
			size = Plain("~" + cpu.Format(math.Round(*ratio.Millicores)))
		}
		pods := words.Sentences(strconv.Itoa(ratio.Pods), string(ratio.Age))
		t.Add(Plain(name), Plain(pods), size, Percent(ratio.MeanPercent, ""), Percent(ratio.BusiestPercent, ""),
			Percent(ratio.AlertPercent, ""), Cell{}, Cell{where, Faint})
	}
	// The bars take the remaining width, minus one cell for the arrow of a bar above 100%.
	const minBarCells = 5
	cells := min(barCells, p.screenWidth()-t.width()-1)
	showsBars := measured && cells >= minBarCells
	t.Columns[barColumn].hidden = !showsBars
	if showsBars {
		for i, ratio := range ratios {
			t.rows[i][barColumn] = p.barOf(cells, ratio.MeanPercent)
		}
	}
	p.Table(t)
}

// shownRatios returns the rows to show. If the pods differ in a denominator, it keeps only the first few amounts of
// that denominator. The result mixed is true if any denominator has more than one row.
func (p *Page) shownRatios(all []report.Ratio) (shown []report.Ratio, mixed bool) {
	sizes := map[report.Denominator]int{}
	omitted := 0
	for _, ratio := range all {
		sizes[ratio.Of]++
		switch {
		case ratio.Of == report.OfNodeAllocatable && !p.Wide:
		case sizes[ratio.Of] > p.Capacity([...]int{4, 3, 2, 2}):
			omitted++
		default:
			shown = append(shown, ratio)
			mixed = mixed || sizes[ratio.Of] > 1
		}
	}
	p.Omit(omitted, "more size")
	return shown, mixed
}

// denominator returns a row's name, its amount, and its text for the column WHERE YOU SEE IT.
func (p *Page) denominator(d denominatorTable, ratio report.Ratio) (name string, size Cell, where string) {
	row := ratio.Of.Row()
	isSet := ratio.Millicores != nil
	name = row.Label
	switch {
	case ratio.Of == report.OfHPATarget:
		size, where = p.hpaTarget(d.hpa, ratio.Millicores)
		return name, size, where
	case row.IsSetting:
		return name, Amount(ratio.Millicores, d.unset), words.If(isSet, row.SeenIn)
	case ratio.Of == report.OfNodeCapacity && isSet:
		cpus := *ratio.Millicores / cpu.Core
		name += ", " + words.Number(cpus) + words.Pick(int64(cpus), " CPU", " CPUs")
	}
	return name, Amount(ratio.Millicores, Unknown), row.SeenIn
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
