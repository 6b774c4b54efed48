package text

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

const stepWidth = len("Not visible  ")

// HPAs writes one HPA's decision step by step, or a row for each of several. With NoHeaders it writes only rows.
func HPAs(w io.Writer, r *report.Report, options Options) error {
	options.aboutHPAs = true
	switch p := newPage(w, options); {
	case p.NoHeaders:
		p.hpaList(asChanged(r).HPAs)
		return p.flush()
	case tuned(r) != nil:
		p.tuning(r)
		return p.flush()
	case r.WhatIf != nil:
		p.whatIf(r)
		return p.flush()
	case len(r.HPAs) == 1:
		return fit(w, options, viewLines, func(p *page) { p.oneHPA(r) })
	}
	return list(w, options, func(p *page) {
		p.listOf(r, func() {
			if len(r.HPAs) > 0 {
				p.hpaList(worstRows(p, r.HPAs, "HPA"))
			}
		})
	})
}

func (p *page) oneHPA(r *report.Report) {
	hpa := &r.HPAs[0]
	p.oneOf(r, func() {
		if len(r.Workloads) == 1 && r.Workloads[0].Usage != nil {
			p.workloadDenominators(&r.Workloads[0])
		}
	}, func() {
		steps := p.weighty(hpa.Steps, shortest)
		p.steps("HOW IT DECIDES", steps)
		p.hpaPods(hpa)
		notes := p.weighty(hpa.Notes, short)
		p.steps("", notes)
		usual := weightAtMost(slices.Concat(hpa.Steps, hpa.Notes), report.Routine)
		p.omit(len(usual)-len(steps)-len(notes), "more step")
	})
}

// weighty leaves out the standing steps, and from a brevity on the routine ones too.
func (p *page) weighty(steps []report.Step, from brevity) []report.Step {
	switch {
	case p.Wide:
		return steps
	case p.brevity >= from:
		return weightAtMost(steps, report.Decisive)
	}
	return weightAtMost(steps, report.Routine)
}

func weightAtMost(steps []report.Step, weight report.Weight) []report.Step {
	return slices.DeleteFunc(slices.Clone(steps), func(step report.Step) bool { return step.Weight > weight })
}

func (p *page) steps(heading string, steps []report.Step) {
	p.block()
	if heading != "" && len(steps) > 0 {
		p.note(heading)
	}
	for _, step := range steps {
		p.paragraph(cell{step.Title, bold}, stepWidth, text(step.Text))
	}
}

func (p *page) hpaPods(hpa *report.HPA) {
	room := p.room([...]int{8, 3, 3, 0})
	if room == 0 && len(hpa.Pods) > 0 && (hpa.Pods[0].Why != "" || hpa.Pods[0].Foreign) {
		room = 1 // the odd ones come first
	}
	pods := first(p, hpa.Pods, room, "pod")
	if len(pods) == 0 {
		return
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
