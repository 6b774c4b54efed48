package render

import (
	"fmt"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	labelWidth = len("critical  ")
	// MaxFindings keeps the findings of a long list from burying its table.
	MaxFindings = 20
)

// findings writes each finding in full. A list names their objects and, unless wide, leaves out info.
func (p *page) findings(findings []report.Finding, inList bool) {
	var info, more int
	shown := 0
	for _, f := range findings {
		switch {
		case p.Wide:
		case f.Severity == report.Info && f.InAnswer:
			continue
		case inList && f.Severity == report.Info:
			info++
			continue
		case shown == MaxFindings:
			more++
			continue
		}
		p.finding(f, inList)
		shown++
	}
	var hidden []string
	if more > 0 {
		hidden = append(hidden, words.Count(more, "more finding"))
	}
	if info > 0 {
		hidden = append(hidden, words.Count(info, "info finding"))
	}
	if len(hidden) > 0 {
		p.block()
		p.note("-o wide also shows " + words.List(hidden) + ".")
	}
}

func (p *page) finding(f report.Finding, named bool) {
	p.block()
	label := cell{string(f.Severity), severityStyle(f.Severity)}
	if named {
		p.paragraph(label, labelWidth, cell{objectName(f), bold})
		label = cell{}
	}
	p.paragraph(label, labelWidth, text(fmt.Sprintf("%s [%s]", f.Summary, f.ID)))
	advice := f.Advice
	if p.Wide {
		for _, evidence := range f.Evidence {
			p.paragraph(cell{spaces(labelWidth) + "-", faint}, labelWidth+2, cell{evidence, faint})
		}
	} else {
		advice = advice[:min(len(advice), 1)]
	}
	for i, step := range advice {
		lead := "Try: "
		if i > 0 {
			lead = "Or: "
		}
		p.paragraph(cell{}, labelWidth, text(lead+step.Text))
		if step.Command != "" {
			p.line(spaces(labelWidth+2) + p.paint(cyan, step.Command)) // never wrapped, so that it can be pasted
		}
		if step.Effect != "" {
			p.paragraph(cell{}, labelWidth, text("Then: "+step.Effect))
		}
	}
}

func objectName(f report.Finding) string {
	kind := strings.Replace(f.Object.Kind, "HorizontalPodAutoscaler", "HPA", 1)
	name := kind + " " + strings.TrimPrefix(f.Object.Namespace+"/"+f.Object.Name, "/")
	if len(f.Pods) > 1 {
		name += fmt.Sprintf(", %d pods; the worst is %s", len(f.Pods), f.Pods[0])
	}
	return name
}

func (p *page) gaps(gaps []report.Gap) {
	p.block()
	for _, gap := range gaps {
		sentence := words.Capitalized(gap.What) + ": " + strings.TrimSuffix(gap.Why, ".") + "."
		p.paragraph(cell{"unknown", faint}, labelWidth, text(words.Sentences(sentence, gap.Next)))
	}
}
