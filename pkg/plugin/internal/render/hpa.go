package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	stepWidth = len("Not visible  ")
	// maxHPAPods keeps the view of a large workload on one screen.
	maxHPAPods = 8
)

// HPAs writes one HPA's decision step by step, or a row for each of several. With NoHeaders it writes only rows.
func HPAs(w io.Writer, r *report.Report, options Options) error {
	p := newPage(w, options)
	if p.NoHeaders {
		p.hpaList(asChanged(r).HPAs)
		return p.flush()
	}
	if r.WhatIf != nil {
		p.whatIf(r)
		return p.flush()
	}
	p.answer(r)
	p.trends(r)
	p.timelines(r.Timelines)
	if len(r.HPAs) == 1 {
		hpa := &r.HPAs[0]
		p.findings(r.Findings, false)
		p.steps("HOW IT DECIDES", hpa.Steps)
		p.hpaPods(hpa)
		p.steps("", hpa.Notes)
	} else if len(r.HPAs) > 1 {
		p.hpaList(r.HPAs)
		p.findings(r.Findings, true)
	}
	p.gaps(r.Gaps)
	return p.flush()
}

func (p *page) steps(heading string, steps []report.Step) {
	p.block()
	if heading != "" && len(steps) > 0 {
		p.line(p.paint(faint, heading))
	}
	for _, step := range steps {
		p.paragraph(cell{step.Title, bold}, stepWidth, text(step.Text))
	}
}

func (p *page) hpaPods(hpa *report.HPA) {
	pods := hpa.Pods
	if len(pods) == 0 {
		return
	}
	if !p.Wide && len(pods) > maxHPAPods {
		pods = pods[:maxHPAPods-1]
	}
	hasCPU := slices.ContainsFunc(pods, func(pod report.HPAPod) bool { return pod.Usage != nil || pod.Request != nil })
	t := newTable(
		left("POD"),
		right("CPU").when(hasCPU),
		right("REQUEST").when(hasCPU),
		right("%REQ").when(hasCPU),
		left("COUNTS"),
	)
	for _, pod := range pods {
		counts := text("yes")
		if pod.Why != "" {
			counts = cell{"no: " + pod.Why, yellow}
		} else if pod.Foreign {
			counts = cell{"yes, though not its own", yellow}
		}
		t.add(
			text(pod.Name),
			amount(pod.Usage, unknown),
			amount(pod.Request, none),
			percent(pod.PercentOfRequest, none),
			counts,
		)
	}
	p.table(t)
	if rest := len(hpa.Pods) - len(pods); rest > 0 {
		p.line(p.paint(faint, fmt.Sprintf("and %s; -o wide shows all", words.Count(rest, "more pod"))))
	}
}

func (p *page) hpaList(hpas []report.HPA) {
	severalNamespaces := slices.ContainsFunc(hpas, func(h report.HPA) bool { return h.Namespace != hpas[0].Namespace })
	t := newTable(
		left("NAMESPACE").when(severalNamespaces || p.AllNamespaces),
		left("HPA"),
		left("WORKLOAD").when(p.Wide),
		left("READING/TARGET"),
		right("RANGE"),
		right("NOW"),
		right("WANTS").when(p.Wide),
		right("NEXT"),
		left("STATUS").when(p.Wide),
		left("WHY"),
	)
	count := func(replicas *int32) cell {
		if replicas == nil {
			return text(unknown)
		}
		return text(strconv.Itoa(int(*replicas)))
	}
	for _, h := range hpas {
		t.add(
			text(h.Namespace),
			text(h.Name),
			text(h.Target.Kind+"/"+h.Target.Name),
			text(p.readings(h.Metrics)),
			text(count(h.MinReplicas).text+"-"+count(h.MaxReplicas).text),
			count(h.CurrentReplicas),
			count(h.ProposedReplicas),
			count(h.DesiredReplicas),
			text(cmp.Or(string(h.Agreement), none)),
			cell{h.Reason, severityStyle(h.Severity)},
		)
	}
	p.table(t)
	if !p.NoHeaders {
		p.note("Percentages are of the request. Name one HPA to see its decision step by step.")
	}
}

// readings gives the deciding metric, or in a wide table all of them.
func (p *page) readings(metrics []report.Metric) string {
	var all []string
	for _, m := range metrics {
		if m.Decides && !p.Wide {
			return m.Display
		}
		all = append(all, m.Display)
	}
	if !p.Wide {
		all = all[:min(len(all), 1)]
	}
	return strings.Join(all, ", ")
}
