package view

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// MaxFindings is the most findings that a view shows without -o wide, so that they do not bury a list's table.
const MaxFindings = 20

// causeGroup is a finding together with the symptoms that it causes. Its severity is the highest among them.
type causeGroup struct {
	severity report.Severity
	cause    *report.Finding
	symptoms []*report.Finding
	// similar is set if several findings with the same id are shown as one list. The first of them is cause.
	similar []*report.Finding
}

// groupByCause groups each symptom with its cause. The groups are in the same order as the findings, worst first.
func groupByCause(findings []report.Finding) (groups []*causeGroup) {
	byCause := map[int]*causeGroup{}
	for i := range findings {
		f := &findings[i]
		cause := ptr.Deref(f.Cause, i)
		if byCause[cause] == nil {
			byCause[cause] = &causeGroup{severity: f.Severity, cause: &findings[cause]}
			groups = append(groups, byCause[cause])
		}
		if cause != i {
			byCause[cause].symptoms = append(byCause[cause].symptoms, f)
		}
	}
	return mergeSimilar(groups)
}

// minSimilarFindings is the number of findings from which one list is shorter than separate paragraphs.
const minSimilarFindings = 3

// mergeSimilar merges the groups that have the same finding id and nothing individual to show: no symptoms, and no
// advice with a command or an effect.
func mergeSimilar(groups []*causeGroup) (merged []*causeGroup) {
	canMerge := func(g *causeGroup) bool {
		isSpecific := func(a report.Advice) bool { return a.Command != "" || a.Effect != "" }
		return g.cause.Together != nil && len(g.symptoms) == 0 && !slices.ContainsFunc(g.cause.Advice, isSpecific)
	}
	byID := map[report.FindingID][]*report.Finding{}
	for _, g := range groups {
		if canMerge(g) {
			byID[g.cause.ID] = append(byID[g.cause.ID], g.cause)
		}
	}
	for _, g := range groups {
		similar := byID[g.cause.ID]
		if len(similar) >= minSimilarFindings && canMerge(g) {
			g.similar = similar
			if g.cause != similar[0] {
				continue
			}
		}
		merged = append(merged, g)
	}
	return merged
}

// Findings adds a section with each root cause, its symptoms and its advice. With inList, it names the object of each
// finding, and omits the info findings unless the view is wide.
func (p *Page) Findings(findings []report.Finding, inList bool) {
	p.Section("Findings")
	limit := MaxFindings
	if p.Wide || inList && !p.showsEveryRow() {
		limit = p.Capacity([...]int{4, 3, 2, 1})
	}
	hasAlarms := len(findings) > 0 && findings[0].Severity.Alarming()
	showsInfo := p.Wide || !inList && (p.brevity == inFull || !hasAlarms && p.brevity < shortest)
	var omittedInfo, omittedCauses int
	// omits reports whether to leave a finding out. It also counts the finding, unless the answer has described it.
	omits := func(f *report.Finding) bool {
		switch {
		case p.Wide || f.Severity.Alarming():
			return false
		case f.InAnswer:
			return true
		case f.Past && !inList, showsInfo && !p.aboutPast:
			return false
		}
		omittedInfo++
		return true
	}
	for _, g := range groupByCause(findings) {
		g.symptoms = slices.DeleteFunc(g.symptoms, omits)
		switch {
		case !g.severity.Alarming() && omits(g.cause):
			if g.cause.InAnswer {
				p.addInvestigation(g, inList)
			}
		case limit == 0:
			omittedCauses += max(len(g.similar), 1)
		case len(g.similar) > 0:
			p.addFinding(g.severity, p.similarFindings(g))
			limit--
		default:
			p.addFinding(g.severity, p.causeWithSymptoms(g, inList))
			limit--
		}
	}
	p.Omit(omittedCauses, "more finding")
	p.Omit(omittedInfo, "info finding")
}

// addInvestigation adds only the step of a finding that the answer describes, since the answer has no place for a
// command.
func (p *Page) addInvestigation(g *causeGroup, inList bool) {
	if step := p.investigation(g.cause, inList); step != nil {
		p.addFinding(g.severity, step)
	}
}

func (p *Page) addFinding(severity report.Severity, body []Block) {
	p.Break()
	p.Add(Entry{Severity(severity), body})
}

func (p *Page) causeWithSymptoms(g *causeGroup, withObject bool) (body []Block) {
	heading := SourceOf(g.cause)
	if withObject {
		heading += words.If(heading != "", ": ") + objectName(g.cause.Object)
		if pods := g.cause.Pods; len(pods) > 1 {
			heading += fmt.Sprintf(", %d pods; the worst is %s", len(pods), pods[0])
		}
	}
	if heading != "" {
		body = append(body, Paragraph{Cell: Styled(heading, Bold)})
	}
	body = append(body, p.finding(g.cause.Summary, g.cause)...)
	for _, symptom := range First(p, g.symptoms, p.Capacity([...]int{6, 5, 4, 1}), "symptom") {
		body = append(body, p.finding(symptom.Symptom, symptom)...)
	}
	body = append(body, p.advice(g.cause, withObject)...)
	return append(body, p.investigation(g.cause, withObject)...)
}

// similarFindings returns findings with the same id as one list. Each object gets a line that names its containers.
func (p *Page) similarFindings(g *causeGroup) []Block {
	var lines, containers []string
	for i, f := range g.similar {
		containers = append(containers, f.Container)
		nextHasSameObject := i+1 < len(g.similar) && g.similar[i+1].Object == f.Object
		if nextHasSameObject {
			continue
		}
		line := words.List(containers) + " in " + objectName(f.Object)
		if source := SourceOf(g.similar[i+1-len(containers)]); source != "" {
			line = source + ": " + words.List(containers) + " in " + f.Object.Name
		}
		lines = append(lines, line)
		containers = nil
	}
	limit := p.Capacity([...]int{10, 6, 4, 3})
	if !p.Wide && p.showsEveryRow() {
		limit = MaxFindings
	}
	return []Block{
		Paragraph{Plain(fmt.Sprint(len(g.similar), " ", g.cause.Together.Summary)), g.cause.ID},
		Bullets{slicex.Map(First(p, lines, limit, "such workload"), Plain)},
		Prose("Try: " + g.cause.Together.Remedy),
	}
}

// SourceOf returns the finding's position as FILE:LINE, or an empty string if it is not in a file.
func SourceOf(f *report.Finding) string {
	if !f.Source.InFile() {
		return ""
	}
	return fmt.Sprintf("%s:%d", f.Source.File, f.Source.Line)
}

func (p *Page) finding(sentence string, f *report.Finding) []Block {
	blocks := []Block{Paragraph{Plain(sentence), f.ID}}
	// A post-mortem needs each interval, and the summary names only the longest.
	listsIntervals := p.Medium == Shared && f.Past && f.When != nil && len(f.When.Intervals) > 1
	if len(f.Evidence) > 0 && (p.Wide || listsIntervals) {
		blocks = append(blocks, Bullets{slicex.Map(f.Evidence, func(e string) Cell { return Styled(e, Faint) })})
	}
	return blocks
}

// adviceKey is what makes two pieces of advice the same for a reader.
type adviceKey struct{ text, command, effect string }

// advice returns the recommended step and the steps that accompany it. A wide view also gets the alternatives. If the
// recommended step was already shown for another finding, advice refers to that finding.
func (p *Page) advice(f *report.Finding, withObject bool) (blocks []Block) {
	for i, step := range f.Advice {
		prefix, key := "Try: ", adviceKey{step.Text, step.Command, step.Effect}
		earlier := p.advised[key]
		switch {
		case earlier != nil:
			if i == 0 {
				which := cmp.Or(words.If(withObject, objectName(earlier.Object)), string(earlier.ID))
				blocks = append(blocks, Prose("Try: The same as for "+which+"."))
			}
			continue
		case step.Also:
			prefix = "Also: "
		case i > 0 && !p.Wide:
			continue
		case i > 0:
			prefix = "Or: "
		}
		p.advised[key] = f
		blocks = append(blocks, Step(prefix, step)...)
	}
	return blocks
}

// investigation returns the step that shows more about a finding. It leaves the step out of a list, and if an earlier
// finding had the same one. A view that is too long leaves out the command, and at last the step.
func (p *Page) investigation(f *report.Finding, inList bool) []Block {
	step := f.Investigate
	if step == nil || inList && !p.Wide || p.brevity == shortest {
		return nil
	}
	key := adviceKey{step.Text, step.Command, step.Effect}
	if p.advised[key] != nil {
		return nil
	}
	p.advised[key] = f
	if p.brevity == Compact {
		return Step("Look: ", report.Advice{Text: step.Text})
	}
	return Step("Look: ", *step)
}

// Step returns one piece of advice after a prefix such as "Try: ", followed by its command and its effect.
func Step(prefix string, step report.Advice) []Block {
	blocks := []Block{Prose(prefix + step.Text)}
	if step.Command != "" {
		blocks = append(blocks, Command{step.Command})
	}
	if step.Effect != "" {
		blocks = append(blocks, Prose("Then: "+step.Effect))
	}
	return blocks
}

func objectName(o kube.ObjectRef) string {
	if o.Kind == "HorizontalPodAutoscaler" {
		o.Kind = "HPA"
	}
	return o.Title()
}
