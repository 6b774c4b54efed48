package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	LabelWidth = len("critical  ")
	// MaxFindings keeps the findings of a long list from burying its table.
	MaxFindings = 20
)

// story is a finding with those that it causes. It is as severe as the worst of them.
type story struct {
	severity report.Severity
	cause    *report.Finding
	symptoms []*report.Finding
	// alike are the findings that are told in one list with the cause, which is the first of them.
	alike []*report.Finding
}

// stories are worst first, as the findings are.
func stories(findings []report.Finding) (all []*story) {
	begun := map[int]*story{}
	for i := range findings {
		f, cause := &findings[i], ptr.Deref(findings[i].Cause, i)
		if begun[cause] == nil {
			begun[cause] = &story{severity: f.Severity, cause: &findings[cause]}
			all = append(all, begun[cause])
		}
		if cause != i {
			begun[cause].symptoms = append(begun[cause].symptoms, f)
		}
	}
	return listed(all)
}

// leastListed is how many findings it takes for a list to be shorter.
const leastListed = 3

// listed joins the stories that have nothing of their own to tell: no symptom, and no command or effect.
func listed(all []*story) (joined []*story) {
	isPlain := func(s *story) bool {
		tried := func(a report.Advice) bool { return a.Command != "" || a.Effect != "" }
		return s.cause.Together != nil && len(s.symptoms) == 0 && !slices.ContainsFunc(s.cause.Advice, tried)
	}
	alike := map[report.FindingID][]*report.Finding{}
	for _, s := range all {
		if isPlain(s) {
			alike[s.cause.ID] = append(alike[s.cause.ID], s.cause)
		}
	}
	for _, s := range all {
		if group := alike[s.cause.ID]; len(group) >= leastListed && isPlain(s) {
			if s.alike = group; s.cause != group[0] {
				continue
			}
		}
		joined = append(joined, s)
	}
	return joined
}

// Findings writes each cause in full. A list names their objects and, unless wide, leaves out info.
func (p *Page) Findings(findings []report.Finding, inList bool) {
	room := MaxFindings
	if p.Wide || inList && !p.everyRow() {
		room = p.Capacity([...]int{4, 3, 2, 1})
	}
	alarms := len(findings) > 0 && findings[0].Severity.Alarming()
	showsInfo := p.Wide || !inList && (p.brevity == inFull || !alarms && p.brevity < shortest)
	var info, more int
	hides := func(f *report.Finding) bool {
		switch {
		case p.Wide || f.Severity.Alarming() || showsInfo && !f.InAnswer:
			return false
		case !f.InAnswer:
			info++
		}
		return true
	}
	for _, s := range stories(findings) {
		switch s.symptoms = slices.DeleteFunc(s.symptoms, hides); {
		case !s.severity.Alarming() && hides(s.cause):
		case room == 0:
			more += max(len(s.alike), 1)
		case len(s.alike) > 0:
			p.together(s)
			room--
		default:
			p.story(s, inList)
			room--
		}
	}
	p.Omit(more, "more finding")
	p.Omit(info, "info finding")
}

func (p *Page) story(s *story, named bool) {
	p.Block()
	label := Cell{string(s.severity), severityStyle(s.severity)}
	heading := sourceOf(s.cause)
	if named {
		heading = strings.TrimPrefix(heading+": "+objectName(s.cause.Object), ": ")
		if pods := s.cause.Pods; len(pods) > 1 {
			heading += fmt.Sprintf(", %d pods; the worst is %s", len(pods), pods[0])
		}
	}
	if heading != "" {
		p.Paragraph(label, LabelWidth, Cell{heading, Bold})
		label = Cell{}
	}
	p.finding(label, s.cause.Summary, s.cause)
	for _, symptom := range First(p, s.symptoms, p.Capacity([...]int{6, 5, 4, 1}), "symptom") {
		p.finding(Cell{}, symptom.Symptom, symptom)
	}
	p.advice(s.cause, named)
}

// together gives a line to each object, with its containers.
func (p *Page) together(s *story) {
	p.Block()
	summary := fmt.Sprintf("%d %s [%s]", len(s.alike), s.cause.Together.Summary, s.cause.ID)
	p.Paragraph(Cell{string(s.severity), severityStyle(s.severity)}, LabelWidth, Plain(summary))
	var lines, containers []string
	for i, f := range s.alike {
		if containers = append(containers, f.Container); i+1 < len(s.alike) && s.alike[i+1].Object == f.Object {
			continue
		}
		line := words.List(containers) + " in " + objectName(f.Object)
		if source := sourceOf(s.alike[i+1-len(containers)]); source != "" {
			line = source + ": " + words.List(containers) + " in " + f.Object.Name
		}
		lines, containers = append(lines, line), nil
	}
	room := p.Capacity([...]int{10, 6, 4, 3})
	if !p.Wide && p.everyRow() {
		room = MaxFindings
	}
	for _, line := range First(p, lines, room, "such workload") {
		p.Paragraph(Cell{spaces(LabelWidth) + "-", Faint}, LabelWidth+2, Plain(line))
	}
	p.Paragraph(Cell{}, LabelWidth, Plain("Try: "+s.cause.Together.Remedy))
}

func sourceOf(f *report.Finding) string {
	if !f.Source.InFile() {
		return ""
	}
	return fmt.Sprintf("%s:%d", f.Source.File, f.Source.Line)
}

func (p *Page) finding(label Cell, sentence string, f *report.Finding) {
	p.Paragraph(label, LabelWidth, Plain(fmt.Sprintf("%s [%s]", sentence, f.ID)))
	if p.Wide {
		for _, evidence := range f.Evidence {
			p.Paragraph(Cell{spaces(LabelWidth) + "-", Faint}, LabelWidth+2, Cell{evidence, Faint})
		}
	}
}

// advice writes the recommended step and what goes with it, and if wide the alternatives.
func (p *Page) advice(f *report.Finding, named bool) {
	if p.advised == nil {
		p.advised = map[report.Advice]*report.Finding{}
	}
	for i, step := range f.Advice {
		lead := "Try: "
		switch earlier := p.advised[step]; {
		case earlier != nil:
			if i == 0 {
				which := cmp.Or(words.If(named, objectName(earlier.Object)), string(earlier.ID))
				p.Paragraph(Cell{}, LabelWidth, Plain("Try: As for "+which+"."))
			}
			continue
		case step.Also:
			lead = "Also: "
		case i > 0 && !p.Wide:
			continue
		case i > 0:
			lead = "Or: "
		}
		p.advised[step] = f
		p.Step(lead, step)
	}
}

func (p *Page) Step(lead string, step report.Advice) {
	p.Paragraph(Cell{}, LabelWidth, Plain(lead+step.Text))
	if step.Command != "" {
		p.line(spaces(LabelWidth+2) + p.paint(cyan, step.Command)) // never wrapped, so that it can be pasted
	}
	if step.Effect != "" {
		p.Paragraph(Cell{}, LabelWidth, Plain("Then: "+step.Effect))
	}
}

func objectName(o kube.ObjectRef) string {
	o.Kind = strings.Replace(o.Kind, "HorizontalPodAutoscaler", "HPA", 1)
	return o.Title()
}
