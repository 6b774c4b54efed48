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

// HPAs is the view of the hpa command. It writes one HPA's decision step by step, or a list with a row for each of
// several HPAs. With NoHeaders it writes only the rows.
func HPAs(w io.Writer, r *report.Report, options Options) error {
	options.aboutHPAs = true
	p := NewPage(w, options)
	switch {
	case p.NoHeaders:
		p.HPAList(afterChange(r).HPAs)
		return p.Flush()
	case p.drawCustomOrWhatIf(r):
		return p.Flush()
	case len(r.HPAs) == 1:
		return Fit(w, options, ViewLines, func(p *Page) { p.oneHPA(r) })
	}
	return writeList(w, options, func(p *Page) {
		p.listView(r, func() {
			if len(r.HPAs) > 0 {
				p.HPAList(worstRows(p, r.HPAs, "HPA"))
			}
		})
	})
}

func (p *Page) oneHPA(r *report.Report) {
	hpa := &r.HPAs[0]
	p.singleView(r, func() {
		if len(r.Workloads) == 1 && r.Workloads[0].Usage != nil {
			p.WorkloadDenominators(&r.Workloads[0])
		}
	}, func() {
		steps := p.RelevantSteps(hpa.Steps, shortest)
		p.Steps("HOW IT DECIDES", steps)
		p.hpaPods(hpa)
		notes := p.RelevantSteps(hpa.Notes, Compact)
		p.Steps("", notes)
		usual := weightAtMost(slices.Concat(hpa.Steps, hpa.Notes), report.Routine)
		p.Omit(len(usual)-len(steps)-len(notes), "more step")
	})
}

// RelevantSteps returns the steps that are relevant enough to show. It omits the steps that are the same in most
// answers, and also the routine steps once the page's brevity has reached from. A wide page shows all steps.
func (p *Page) RelevantSteps(steps []report.Step, from brevity) []report.Step {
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

// Steps writes titled paragraphs as a new block, below the heading if that is not empty.
func (p *Page) Steps(heading string, steps []report.Step) {
	p.Block()
	if heading != "" && len(steps) > 0 {
		p.Note(heading)
	}
	for _, step := range steps {
		p.Paragraph(Cell{step.Title, Bold}, stepWidth, Plain(step.Text))
	}
}

func (p *Page) hpaPods(hpa *report.HPA) {
	limit := p.Capacity([...]int{8, 3, 3, 0})
	if limit == 0 && len(hpa.Pods) > 0 && (hpa.Pods[0].Why != "" || hpa.Pods[0].Foreign) {
		limit = 1 // Pods that are not counted or not owned are sorted first. Always show one of them.
	}
	pods := First(p, hpa.Pods, limit, "pod")
	if len(pods) == 0 {
		return
	}
	hasCPU := slices.ContainsFunc(pods, func(pod report.HPAPod) bool { return pod.Usage != nil || pod.Request != nil })
	t := NewTable(
		Left("POD"),
		Right("CPU").When(hasCPU),
		Right("REQUEST").When(hasCPU),
		Right("%REQ").When(hasCPU),
		Left("COUNTS"),
	)
	for _, pod := range pods {
		counts := Plain("yes")
		if pod.Why != "" {
			counts = Cell{"no: " + pod.Why, yellow}
		} else if pod.Foreign {
			counts = Cell{"yes, though not its own", yellow}
		}
		t.Add(
			Plain(pod.Name),
			Amount(pod.Usage, Unknown),
			Amount(pod.Request, None),
			Percent(pod.PercentOfRequest, None),
			counts,
		)
	}
	p.Table(t)
}

// HPAList writes a table with a row for each HPA, followed by its legend.
func (p *Page) HPAList(hpas []report.HPA) {
	severalNamespaces := slices.ContainsFunc(hpas, func(h report.HPA) bool { return h.Namespace != hpas[0].Namespace })
	t := NewTable(
		Left("NAMESPACE").When(severalNamespaces || p.AllNamespaces),
		Left("HPA"),
		Left("WORKLOAD").When(p.Wide),
		Left("READING/TARGET"),
		Right("RANGE"),
		Right("NOW"),
		Right("WANTS").When(p.Wide),
		Right("NEXT"),
		Left("STATUS").When(p.Wide),
		Left("WHY"),
	)
	count := func(replicas *int32) Cell {
		if replicas == nil {
			return Plain(Unknown)
		}
		return Plain(strconv.Itoa(int(*replicas)))
	}
	for _, h := range hpas {
		t.Add(
			Plain(h.Namespace),
			Plain(h.Name),
			Plain(h.Target.Kind+"/"+h.Target.Name),
			Plain(p.readings(h.Metrics)),
			Plain(count(h.MinReplicas).text+"-"+count(h.MaxReplicas).text),
			count(h.CurrentReplicas),
			count(h.ProposedReplicas),
			count(h.DesiredReplicas),
			Plain(cmp.Or(string(h.Agreement), None)),
			Cell{h.Reason, severityStyle(h.Severity)},
		)
	}
	p.Table(t)
	if !p.NoHeaders {
		p.Note("Percentages are of the request. Name one HPA to see its decision step by step.")
	}
}

// readings returns the text of the READING/TARGET cell. That is the deciding metric or else the first metric, and in a
// wide table all metrics.
func (p *Page) readings(metrics []report.Metric) string {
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
