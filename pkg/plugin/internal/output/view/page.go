package view

import (
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// View adds the blocks of a whole report to a page.
type View func(*Page, *report.Report)

// Options control what a view shows.
type Options struct {
	// Wide is true for -o wide, which adds evidence, alternative advice and more columns, and leaves nothing out.
	Wide      bool
	NoHeaders bool
	// AllNamespaces gives a list a NAMESPACE column, even if all its rows are in one namespace.
	AllNamespaces bool
	// Containers gives a list of pods one row for each container.
	Containers bool
	// Sorted is true if the user gave --sort-by. A list then shows all of its rows.
	Sorted bool
	// Container is the value of -c, which limits the view to one container.
	Container string
	// Custom holds the views that features add to the pod and hpa commands.
	Custom []CustomView

	// Medium is where the view will be read.
	Medium Medium
	// Width is the number of characters in a line, which decides the length of a sparkline.
	Width int
	// Zone is the time zone in which times are shown. Nil means UTC.
	Zone *time.Location
	// Notice says where the facts come from, if that is not a live cluster.
	Notice string
}

// Medium is where a view is read.
type Medium int

// These are the media.
const (
	// Pipe may be read by a script, so a list has all of its rows.
	Pipe Medium = iota
	// Terminal is read by a person, who can ask for more.
	Terminal
	// Shared is a document, which is read by people who cannot ask for more.
	Shared
)

// Page collects the blocks of a view.
type Page struct {
	Options
	document Document
	// section is the section that blocks are added to. It joins the document with its first block.
	section *Section

	// aboutHPAs is true in the views of the hpa command.
	aboutHPAs bool
	// aboutPast is true if the report has a timeline, and so is about the past.
	aboutPast bool
	// pending is true in a preview, while the kubelets are still being read.
	pending bool

	brevity brevity
	omitted []string
	// advised maps each piece of advice to the finding under which it was shown, so that it is shown only once.
	advised map[adviceKey]*report.Finding
}

// Document returns the view of a report in full.
func (v View) Document(r *report.Report, options Options) *Document {
	return v.build(r, options, inFull)
}

func (v View) build(r *report.Report, options Options, level brevity) *Document {
	p := &Page{
		Options: options, section: &Section{}, aboutPast: len(r.Timelines) > 0, pending: r.Pending, brevity: level,
		advised: map[adviceKey]*report.Finding{},
	}
	p.document.Title, p.document.Notice = titleOf(r), options.Notice
	if !r.CapturedAt.IsZero() {
		p.document.ReadAt = words.Clock{Zone: options.Zone}.Timestamp(r.CapturedAt)
	}
	v(p, r)
	return &p.document
}

func titleOf(r *report.Report) string {
	switch {
	case len(r.Recognised) > 0:
		return "CPU figures in pasted output"
	case len(r.Workloads) == 1:
		return "CPU of " + r.Workloads[0].Title()
	case len(r.Workloads) > 1:
		return "CPU of " + words.Count(len(r.Workloads), "workload")
	case len(r.Pods) == 1:
		return "CPU of pod " + r.Pods[0].Name
	case len(r.Pods) > 1:
		return "CPU of " + words.Count(len(r.Pods), "pod")
	case len(r.HPAs) == 1:
		return "Decision of HPA " + r.HPAs[0].Name
	case len(r.HPAs) > 1:
		return "Decisions of " + words.Count(len(r.HPAs), "HPA")
	case len(r.Nodes) == 1:
		return "CPU of node " + r.Nodes[0].Name
	case len(r.Nodes) > 1:
		return "CPU of " + words.Count(len(r.Nodes), "node")
	case len(r.Components) > 0:
		return "CPU of the control plane"
	}
	return "CPU report"
}

// Title replaces the document's title.
func (p *Page) Title(title string) { p.document.Title = title }

// Section starts a section, which is left out if it gets no blocks. The caller may set the section's other fields.
func (p *Page) Section(title string) *Section {
	p.section = &Section{Title: title}
	return p.section
}

// Add adds blocks to the current section.
func (p *Page) Add(blocks ...Block) {
	if len(p.section.Blocks) == 0 && len(blocks) > 0 {
		p.document.Sections = append(p.document.Sections, p.section)
	}
	p.section.Blocks = append(p.section.Blocks, blocks...)
}

// Break separates what follows from the blocks that the section has so far, if it has any.
func (p *Page) Break() {
	if len(p.section.Blocks) > 0 {
		p.Add(Break{})
	}
}

// Paragraph adds a paragraph, unless its text is empty.
func (p *Page) Paragraph(text string, s Style) {
	if text != "" {
		p.Add(Paragraph{Cell: Styled(text, s)})
	}
}

// Note adds a paragraph of faint text.
func (p *Page) Note(text string) { p.Paragraph(text, Faint) }

// Entry adds one paragraph under a label.
func (p *Page) Entry(label Cell, text string) { p.Add(Entry{label, []Block{Prose(text)}}) }

// Opening starts a section with the answer. Each entry is a paragraph, and the first is bold.
func (p *Page) Opening(answer []string) {
	p.Section("")
	for i, sentence := range answer {
		s := Unstyled
		if i == 0 {
			s = Bold
		}
		p.Paragraph(sentence, s)
	}
}
