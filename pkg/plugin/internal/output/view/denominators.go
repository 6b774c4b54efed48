package view

import (
	"fmt"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// denominatorTable holds what the table of denominators shows. Its first row is the usage, and each further row reads
// as a sentence about that usage, such as "51% of the 100m request".
type denominatorTable struct {
	ratios []report.Ratio
	// usages has one entry for each column of figures. The bars show the first.
	usages []usageColumn
	hpa    *report.PodHPA
	// container is set if the usage is that of one container.
	container string
	// specUnknown is true if an absent request or limit is unknown, and not unset.
	specUnknown bool
	// inferred is true if the request, and therefore the HPA's target, was calculated from a percentage.
	inferred bool
	// past is true if the figures are from a timeline.
	past bool
}

// usageColumn is one usage, such as the mean or the peak, with its percentage of each denominator.
type usageColumn struct {
	header  string
	usage   *int64
	percent func(report.Ratio) *float64
}

func meanPercent(r report.Ratio) *float64 { return r.MeanPercent }

// Denominators adds a pod's usage as a percentage of each denominator, followed by the notes on its settings.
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
	p.addDenominators(denominatorTable{
		ratios:      ratios,
		usages:      []usageColumn{{"USAGE", f.Usage, meanPercent}},
		hpa:         pod.HPA,
		container:   p.Container,
		specUnknown: pod.SpecUnknown,
		inferred:    pod.Basis["requestMillicores"] == report.Inferred && pod.SpecUnknown,
	})
	p.SettingNotes(pod, f)
}

// WorkloadDenominators adds the usage of a workload's average and busiest pod as a percentage of each denominator.
func (p *Page) WorkloadDenominators(w *report.Workload) {
	usages := []usageColumn{{"USAGE", w.Usage, meanPercent}}
	if w.Replicas > 1 {
		busiest := ptr.Deref(w.Busiest, report.Busiest{}).Usage
		usages[0].header = "MEAN"
		busiestPercent := func(r report.Ratio) *float64 { return r.BusiestPercent }
		usages = append(usages, usageColumn{"BUSIEST", busiest, busiestPercent})
	}
	if w.Alert != nil {
		alertPercent := func(r report.Ratio) *float64 { return r.AlertPercent }
		usages = append(usages, usageColumn{"ALERT", w.Alert.Usage, alertPercent})
	}
	p.addDenominators(denominatorTable{
		ratios:      w.Against,
		usages:      usages,
		hpa:         w.HPA,
		container:   p.Container,
		specUnknown: w.SpecUnknown,
		inferred:    w.Basis["requestMillicores"] == report.Inferred,
	})
}

// pastDenominators adds the peak and the median of a timeline as percentages of each denominator.
func (p *Page) pastDenominators(t *report.Timeline) {
	p.addDenominators(denominatorTable{
		ratios: t.Against,
		usages: []usageColumn{
			{"PEAK", &t.Peak, func(r report.Ratio) *float64 { return r.PeakPercent }},
			{"MEDIAN", t.Steady, func(r report.Ratio) *float64 { return r.MedianPercent }},
		},
		container: t.Container,
		past:      true,
	})
}

func (p *Page) addDenominators(d denominatorTable) {
	ratios, sizes := p.shownRatios(d.ratios)
	if len(ratios) == 0 {
		return
	}
	usages := slicex.Filter(d.usages, func(u usageColumn) bool {
		return slices.ContainsFunc(ratios, func(r report.Ratio) bool { return u.percent(r) != nil })
	})
	measured := len(usages) > 0
	t := NewTable(slicex.Map(usages, func(u usageColumn) Column { return Right(u.header) })...)
	t.Columns = append(t.Columns,
		Left(words.If(!measured, "SETTING")), Column{Kind: BarColumn}.When(measured), Left("WHERE YOU SEE IT"))
	if measured {
		cells := slicex.Map(usages, func(u usageColumn) Cell { return Amount(u.usage, Unknown) })
		subject, where := "a pod", "kubectl top pod"
		if d.container != "" {
			subject, where = "container "+d.container, where+" --containers"
		}
		t.Add(append(cells, Plain("used by "+subject), Cell{}, Styled(where, Faint))...)
	}
	for i, ratio := range ratios {
		format := Percent
		if ratio.Of == report.OfHPATarget {
			format = ofTarget
		}
		cells := slicex.Map(usages, func(u usageColumn) Cell { return format(u.percent(ratio), "") })
		var bar *float64
		if measured {
			bar = usages[0].percent(ratio)
		}
		label, where := d.describe(ratio, bar)
		if sizes[ratio.Of] > 1 {
			label += " (" + words.Count(ratio.Pods, words.Sentences(string(ratio.Age), "pod")) + ")"
		}
		if i > 0 && ratios[i-1].Of == ratio.Of && ratio.Of != report.OfHPATarget {
			where = ""
		}
		t.Add(append(cells, Plain(label), Cell{Bar: bar}, Styled(where, Faint))...)
	}
	p.Add(t)
}

// shownRatios returns the rows to show, with the request first, since the HPA's target is a percentage of it. If the
// pods differ in a denominator, it keeps only the first few amounts of that denominator. sizes counts the amounts.
func (p *Page) shownRatios(all []report.Ratio) (shown []report.Ratio, sizes map[report.Denominator]int) {
	sizes = map[report.Denominator]int{}
	omitted := 0
	for _, ratio := range all {
		sizes[ratio.Of]++
		switch {
		case ratio.Of == report.OfNodeAllocatable && !p.Wide:
		case sizes[ratio.Of] > p.Capacity([...]int{4, 3, 2, 2}):
			omitted++
		default:
			shown = append(shown, ratio)
		}
	}
	p.Omit(omitted, "more size")
	isRequest := func(r report.Ratio) bool { return r.Of == report.OfRequest }
	return append(slicex.Filter(shown, isRequest), slices.DeleteFunc(shown, isRequest)...), sizes
}

// describe returns a row's label, and its text for the column WHERE YOU SEE IT. percent is the row's first figure. If
// it is set, the label continues it, as in "of the 100m request".
func (d denominatorTable) describe(ratio report.Ratio, percent *float64) (label, where string) {
	row := ratio.Of.Row()
	if ratio.Millicores == nil {
		return d.describeAbsent(row)
	}
	amount := cpu.Format(*ratio.Millicores)
	if d.inferred && (ratio.Of == report.OfRequest || ratio.Of == report.OfHPATarget) {
		amount = "~" + cpu.Format(math.Round(*ratio.Millicores))
	}
	switch ratio.Of {
	case report.OfHPATarget:
		return words.If(percent != nil, "the ") + amount + " HPA target", d.targetNote(percent)
	case report.OfCore:
		label = row.Label
	case report.OfNodeCapacity:
		cpus := *ratio.Millicores / cpu.Core
		label = "the node's " + words.Number(cpus) + words.Pick(int64(cpus), " CPU", " CPUs")
	default:
		label = words.If(percent != nil, "the ") + amount + " " + row.Label
	}
	return words.If(percent != nil, "of ") + label, row.SeenIn
}

// targetNote says on which side of the HPA's target the usage is, and how the target is written in the HPA.
func (d denominatorTable) targetNote(percent *float64) string {
	if d.past {
		return "the HPA goes by the mean pod"
	}
	var whose string
	if d.hpa.Container != "" && d.container == "" {
		whose = d.hpa.Container + "'s "
	}
	written := whose + "averageValue"
	if utilization := d.hpa.TargetUtilization; utilization != nil {
		written = fmt.Sprintf("%d%% of %srequest", *utilization, whose)
	}
	switch {
	case percent == nil:
		return written
	case words.Multiple(*percent) == words.Multiple(100):
		return "on target (" + written + ")"
	case *percent < 100:
		return "below target (" + written + ")"
	}
	return "above target (" + written + ")"
}

// describeAbsent is like describe for a denominator that is not set, or not known.
func (d denominatorTable) describeAbsent(row report.DenominatorRow) (label, where string) {
	switch {
	case row.Of == report.OfNodeCapacity:
		return "node size unknown", row.SeenIn
	case !row.IsSetting:
		return row.Label + " unknown", row.SeenIn
	case row.Of != report.OfHPATarget && d.specUnknown:
		return row.Label + " unknown", ""
	case row.Of != report.OfHPATarget:
		return "no " + row.Label, ""
	case !d.hpa.ScalesOnCPU:
		return "no HPA target", "its HPA does not look at CPU"
	case d.container != "":
		return "no HPA target", "none for this container alone"
	case d.hpa.TargetUtilization == nil:
		return "HPA target unknown", ""
	case *d.hpa.TargetUtilization == 0:
		return "no HPA target", "0% is not a valid target"
	case d.specUnknown:
		return "HPA target unknown", fmt.Sprintf("%d%% of the request", *d.hpa.TargetUtilization)
	}
	return "no HPA target", fmt.Sprintf("%d%% of a missing request", *d.hpa.TargetUtilization)
}
