// Package text renders a report as text. It only lays out the report's figures, and computes none of its own.
//
// A view draws on a Page. Most of Page's methods are exported so that the packages under feature/ can build their views
// from the same parts as the core's views.
package text

import (
	"bufio"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
)

// DefaultWidth is the width at which prose is wrapped, unless the terminal is narrower.
const DefaultWidth = 80

// Options control how a report is rendered.
type Options struct {
	// Width is the width at which prose is wrapped. Columns is the terminal's width, which a table may fill. Columns is
	// zero if there is no terminal, or if its size is unknown.
	Width, Columns int
	Color          bool
	Unicode        bool
	// Wide is true for -o wide, which adds evidence, alternative advice and more columns, and leaves nothing out.
	Wide      bool
	NoHeaders bool
	// AllNamespaces gives a list a NAMESPACE column, even if all its rows are in one namespace.
	AllNamespaces bool
	// Containers gives a list of pods one row for each container.
	Containers bool
	// Terminal is true if the output goes to a terminal. A person is then reading, so a long list may omit rows.
	Terminal bool
	// Height is the number of lines available for a frame of a watch. It is zero outside of a watch.
	Height int
	// Sorted is true if the user gave --sort-by. A list then shows all of its rows.
	Sorted bool
	// Container is the value of -c, which limits the view to one container.
	Container string

	// Custom holds the views that features add to the pod and hpa commands.
	Custom []CustomView

	// aboutHPAs is true in the views of the hpa command.
	aboutHPAs bool
	// isList is true if the view is a list of several objects.
	isList bool
	// pending is true in a preview, while the kubelets are still being read.
	pending bool
}

// style is an ANSI text attribute. Only the basic colors are used, because they follow the terminal's theme.
type style string

// These are the styles. Bold is for headings, and Faint is for labels and notes.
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

// Page writes a view as blocks of lines, with one empty line between blocks. Its methods return no errors; Flush
// returns the first write error.
type Page struct {
	Options
	out *bufio.Writer
	// started is true once a line has been written, and wantGap is true if the next line starts a new block.
	started, wantGap bool
	lineBudget
}

// NewPage returns a page that writes to w. The caller must call Flush when the view is complete.
func NewPage(w io.Writer, options Options) *Page {
	if options.Width <= 0 {
		options.Width = DefaultWidth
	}
	return &Page{Options: options, out: bufio.NewWriter(w)}
}

// Flush writes out any buffered lines, and returns the first write error.
func (p *Page) Flush() error { return p.out.Flush() }

func (p *Page) paint(s style, text string) string {
	if !p.Color || s == unstyled || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// Block starts a new block. The empty line before it is written only if both a previous and a further line exist.
func (p *Page) Block() { p.wantGap = p.started }

func (p *Page) line(text string) {
	if p.wantGap {
		_ = p.out.WriteByte('\n')
		p.lines++
	}
	p.lines++
	p.started = true
	p.wantGap = false
	_, _ = p.out.WriteString(strings.TrimRight(text, " ") + "\n")
}

// Paragraph writes wrapped text that is indented by indent columns, with the label to the left of its first line.
func (p *Page) Paragraph(label Cell, indent int, text Cell) {
	const minWrapWidth = 20
	margin := p.paint(label.style, label.text) + spaces(indent-width(label.text))
	for _, line := range Wrap(text.text, max(p.Width-indent, minWrapWidth)) {
		// A word that is too long for the screen, such as a name, is shifted left into the margin.
		overflow := indent + width(line) - p.screenWidth()
		if overflow > 0 {
			if strings.TrimSpace(margin) != "" {
				p.line(margin)
			}
			margin = spaces(indent - overflow)
		}
		p.line(margin + p.paint(text.style, line))
		margin = spaces(indent)
	}
}

// Note writes a paragraph of faint text, such as a table's legend.
func (p *Page) Note(text string) { p.Paragraph(Cell{}, 0, Cell{text, Faint}) }

// Opening writes the answer at the top of a view. Each entry is a paragraph, and the first is bold.
func (p *Page) Opening(answer []string) {
	for i, sentence := range answer {
		s := unstyled
		if i == 0 {
			s = Bold
		}
		p.Paragraph(Cell{}, 0, Cell{sentence, s})
	}
}

// Wrap splits text into lines of at most limit columns. It breaks only at spaces, so that a name or a URL can be copied
// whole, even if that makes a line too long.
func Wrap(text string, limit int) []string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(text) {
		switch {
		case line == "":
			line = word
		case width(line)+1+width(word) > limit:
			lines = append(lines, line)
			line = word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}

// widthRules measures text without regard to the locale. In an East Asian locale, runewidth would otherwise count each
// character of a bar or a sparkline as two columns.
var widthRules = &runewidth.Condition{EastAsianWidth: false, StrictEmojiNeutral: true}

// width returns the number of terminal columns that the text takes. It avoids runewidth for ASCII and for the
// characters of bars and charts, because that library builds a 2 MB table on first use.
func width(text string) (columns int) {
	for _, r := range text {
		isASCII := r >= ' ' && r <= '~'
		isBoxOrBlock := r >= '─' && r <= '▟'
		if !isASCII && !isBoxOrBlock {
			return widthRules.StringWidth(text)
		}
		columns++
	}
	return columns
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
