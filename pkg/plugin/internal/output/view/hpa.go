package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// HPAs is the view of the hpa command. It shows one HPA's decision step by step, or a list with a row for each of
// several HPAs. With NoHeaders it shows only the rows.
func HPAs(p *Page, r *report.Report) {
	p.aboutHPAs = true
	switch {
	case p.NoHeaders:
		p.HPAList(AfterChange(r).HPAs)
	case p.addCustomOrWhatIf(r):
	case len(r.HPAs) == 1:
		p.oneHPA(r)
	default:
		p.listView(r, func() {
			if len(r.HPAs) > 0 {
				p.HPAList(worstRows(p, r.HPAs, "HPA"))
			}
		})
	}
}

func (p *Page) oneHPA(r *report.Report) {
	p.FitIn(ViewLines)
	hpa := &r.HPAs[0]
	p.singleView(r, func() {
		if len(r.Workloads) == 1 && r.Workloads[0].Usage != nil {
			p.WorkloadDenominators(&r.Workloads[0])
		}
	}, func() {
		steps := p.RelevantSteps(hpa.Steps, shortest)
		p.DecisionSteps(steps)
		p.hpaPods(hpa)
		notes := p.RelevantSteps(hpa.Notes, Compact)
		p.Steps(notes)
		usual := withWeights(slices.Concat(hpa.Steps, hpa.Notes), report.Decisive, report.Routine)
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
		return withWeights(steps, report.Decisive)
	}
	return withWeights(steps, report.Decisive, report.Routine)
}

func withWeights(steps []report.Step, weights ...report.Weight) []report.Step {
	return slicex.Filter(steps, func(step report.Step) bool { return slices.Contains(weights, step.Weight) })
}

// DecisionSteps adds a section with the steps of an HPA's decision.
func (p *Page) DecisionSteps(steps []report.Step) {
	p.Section("How it decides").NeedsTitle = len(steps) > 0
	p.Steps(steps)
}

// Steps adds titled paragraphs to the current section, as a group of their own.
func (p *Page) Steps(steps []report.Step) {
	p.Break()
	for _, step := range steps {
		p.Entry(Styled(step.Title, Bold), step.Text)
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
		Right("USAGE").When(hasCPU),
		Right("REQUEST").When(hasCPU),
		Right("%REQ").When(hasCPU),
		Left("COUNTS"),
	)
	for _, pod := range pods {
		counts := Plain("yes")
		if pod.Why != "" {
			counts = Styled("no: "+pod.Why, Warning)
		} else if pod.Foreign {
			counts = Styled("yes, though not its own", Warning)
		}
		t.Add(
			Plain(pod.Name),
			Amount(pod.Usage, Unknown),
			Amount(pod.Request, None),
			Percent(pod.PercentOfRequest, None),
			counts,
		)
	}
	p.Add(t)
}

// HPAList adds a table with a row for each HPA.
func (p *Page) HPAList(hpas []report.HPA) {
	severalNamespaces := slices.ContainsFunc(hpas, func(h report.HPA) bool { return h.Namespace != hpas[0].Namespace })
	hasPercentages := slices.ContainsFunc(hpas, func(h report.HPA) bool {
		return slices.ContainsFunc(h.Metrics, func(m report.Metric) bool { return m.TargetUtilization != nil })
	})
	t := NewTable(
		Left("NAMESPACE").When(severalNamespaces || p.AllNamespaces),
		Left("HPA"),
		Left("WORKLOAD").When(p.Wide),
		Left("READING/TARGET").Explained(words.If(hasPercentages, "Percentages are of the request.")),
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
			Plain(count(h.MinReplicas).Text+"-"+count(h.MaxReplicas).Text),
			count(h.CurrentReplicas),
			count(h.ProposedReplicas),
			count(h.DesiredReplicas),
			Plain(cmp.Or(string(h.Agreement), None)),
			Styled(h.Reason, severityStyle(h.Severity)),
		)
	}
	t.Note = words.If(p.Medium != Shared, "Name one HPA to see its decision step by step.")
	p.Add(t)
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
