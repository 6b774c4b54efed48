// Package text writes a report as text. It lays figures out and computes none.
package text

import (
	"bufio"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// DefaultWidth is the width of prose, unless the terminal is narrower.
const DefaultWidth = 80

// Options say how to draw.
type Options struct {
	// Width is that of prose. Columns is the terminal's, which a table may fill, or zero.
	Width, Columns int
	Color          bool
	Unicode        bool
	// Wide adds evidence, alternatives and more columns.
	Wide      bool
	NoHeaders bool
	// AllNamespaces always gives a list its namespace column.
	AllNamespaces bool
	// Containers gives a list a row for each container.
	Containers bool
	// Terminal says that a person reads it, and so that a list may leave out rows.
	Terminal bool
	// Height, unless zero, is the lines that a watch has room for.
	Height int
	// Sorted says that the user chose the order of a list, and so wants its rows.
	Sorted bool
	// Container is the one container that the view is about.
	Container string

	// Custom are the views that features add to the pod and hpa commands.
	Custom []CustomView

	aboutHPAs, isList, pending bool
}

// style is an ANSI attribute. Only the basic ones are used, which follow the terminal's own theme.
type style string

const (
	unstyled style = ""
	Bold     style = "1"
	Faint    style = "2"
	red      style = "1;31"
	yellow   style = "33"
	cyan     style = "36"
)

func severityStyle(severity report.Severity) style {
	switch severity {
	case report.Critical:
		return red
	case report.Warning:
		return yellow
	}
	return unstyled
}

// Page writes blocks with one empty line between them. Write errors surface in flush.
type Page struct {
	Options
	out              *bufio.Writer
	started, wantGap bool
	budget
}

func NewPage(w io.Writer, options Options) *Page {
	if options.Width <= 0 {
		options.Width = DefaultWidth
	}
	return &Page{Options: options, out: bufio.NewWriter(w)}
}

func (p *Page) Flush() error { return p.out.Flush() }

func (p *Page) paint(s style, text string) string {
	if !p.Color || s == unstyled || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (p *Page) Block() { p.wantGap = p.started }

func (p *Page) line(text string) {
	if p.wantGap {
		_ = p.out.WriteByte('\n')
		p.lines++
	}
	p.lines++
	p.started, p.wantGap = true, false
	_, _ = p.out.WriteString(strings.TrimRight(text, " ") + "\n")
}

// Paragraph wraps text beside a label, which is indent columns wide.
func (p *Page) Paragraph(label Cell, indent int, text Cell) {
	margin := p.paint(label.style, label.text) + spaces(indent-width(label.text))
	for _, line := range Wrap(text.text, max(p.Width-indent, 20)) {
		if over := indent + width(line) - p.screenWidth(); over > 0 { // a long name goes into the margin
			if strings.TrimSpace(margin) != "" {
				p.line(margin)
			}
			margin = spaces(indent - over)
		}
		p.line(margin + p.paint(text.style, line))
		margin = spaces(indent)
	}
}

func (p *Page) Note(text string) { p.Paragraph(Cell{}, 0, Cell{text, Faint}) }

func (p *Page) Opening(answer []string) {
	for i, sentence := range answer {
		s := unstyled
		if i == 0 {
			s = Bold
		}
		p.Paragraph(Cell{}, 0, Cell{sentence, s})
	}
}

// Wrap breaks at spaces only, so that a name or a URL can be copied whole.
func Wrap(text string, limit int) []string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(text) {
		switch {
		case line == "":
			line = word
		case width(line)+1+width(word) > limit:
			lines, line = append(lines, line), word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}

// ruler ignores the locale: in an East Asian one the library would count bars and sparklines as two columns a cell.
var ruler = &runewidth.Condition{EastAsianWidth: false, StrictEmojiNeutral: true}

// width is how many of a terminal's columns the text takes.
// The library first builds a table of 2 MB, which ASCII and our own bars and charts do without.
func width(text string) (columns int) {
	for _, r := range text {
		if (r < ' ' || r > '~') && (r < '─' || r > '▟') {
			return ruler.StringWidth(text)
		}
		columns++
	}
	return columns
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
