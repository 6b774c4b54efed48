// Package view turns a report into a document: a tree of blocks, such as paragraphs, tables, charts and commands. It
// decides what is shown and in which order. A back end, which is text, markdown or html, decides how that looks.
//
// A view adds blocks to a Page. Most of Page's methods are exported so that the packages under feature/ can build their
// views from the same parts as the core's views.
package view

import (
	"cmp"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Document is a whole view. All of its text is plain, and a back end has to escape it.
type Document struct {
	// Title names the subject, and ReadAt is the time of the facts, or empty. A terminal shows neither.
	Title, ReadAt string
	// Notice says where the facts come from, if that is not a live cluster.
	Notice   string
	Sections []*Section
	// MaxLines is the number of lines that the document should fit on a terminal, or zero if it has no limit.
	MaxLines int
	// MaxBytes is the size that the document must not exceed as Markdown, or zero if it has no limit.
	MaxBytes int
	// IsList is true if the document lists several objects, so that a script may look for each on one line.
	IsList bool
}

// Origin says where and when the facts were read, for a reader who did not run the command. It may be empty.
func (d *Document) Origin() string {
	return cmp.Or(d.Notice, words.If(d.ReadAt != "", "As of "+d.ReadAt+"."))
}

// Section is a part of a document with one topic. It has at least one block.
type Section struct {
	// Title may be empty. A terminal saves its line, unless NeedsTitle is true.
	Title      string
	NeedsTitle bool
	// Uncounted is true if the user asked for the section, so that its lines do not count against MaxLines.
	Uncounted bool
	Blocks    []Block
}

// Block is a Paragraph, an Entry, Bullets, a Command, a Break, a *Table or *Charts.
type Block interface{ isBlock() }

// Paragraph is running text.
type Paragraph struct {
	Cell
	// FindingID is set if the paragraph describes a finding.
	FindingID report.FindingID
}

// Entry is some blocks under a short label, such as a severity, a time or the title of a step.
type Entry struct {
	Label Cell
	Body  []Block
}

// Bullets is an unordered list.
type Bullets struct{ Items []Cell }

// Command is a shell command. It is never wrapped, so that it can be pasted.
type Command struct{ Line string }

// Break separates two groups of blocks within a section.
type Break struct{}

func (Paragraph) isBlock() {}
func (Entry) isBlock()     {}
func (Bullets) isBlock()   {}
func (Command) isBlock()   {}
func (Break) isBlock()     {}
func (*Table) isBlock()    {}
func (*Charts) isBlock()   {}

// Style says what a piece of text stands for.
type Style uint8

// These are the styles. Bold is for the answer and for headings, and Faint is for labels and notes.
const (
	Unstyled Style = iota
	Bold
	Faint
	Warning
	Critical
	// Sparkline is for text that consists of BarGlyphs and letters, and needs a font of fixed width.
	Sparkline
)

func severityStyle(severity report.Severity) Style {
	switch severity {
	case report.Critical:
		return Critical
	case report.Warning:
		return Warning
	}
	return Unstyled
}

// Severity returns a cell with a severity in its style.
func Severity(severity report.Severity) Cell {
	return Styled(string(severity), severityStyle(severity))
}

// Cell is a piece of text with a style. The zero value is an empty cell.
type Cell struct {
	Text  string
	Style Style
	// Bar is the percentage that a cell in a column of bars shows, or nil.
	Bar *float64
}

// Plain returns a cell with no style.
func Plain(s string) Cell { return Cell{Text: s} }

// Styled returns a cell with the given style.
func Styled(text string, s Style) Cell { return Cell{Text: text, Style: s} }

// Prose returns a paragraph with no style.
func Prose(text string) Paragraph { return Paragraph{Cell: Plain(text)} }
