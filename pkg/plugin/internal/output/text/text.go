// Package text draws the blocks of a view for a terminal or a pipe.
package text

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// DefaultWidth is the width at which prose is wrapped, unless the terminal is narrower.
const DefaultWidth = 80

// Screen describes where the text goes. The zero value is a pipe that gets plain ASCII.
type Screen struct {
	// Terminal is true if the text goes to a terminal. Columns is that terminal's width, or zero if it is unknown.
	Terminal bool
	Columns  int
	// Height is the number of lines available for a frame of a watch. It is zero outside of a watch.
	Height         int
	Color, Unicode bool
}

// ProseWidth returns the width at which prose is wrapped.
func (s Screen) ProseWidth() int { return min(s.width(), DefaultWidth) }

func (s Screen) width() int { return cmp.Or(s.Columns, DefaultWidth) }

// Write writes the fullest version of a view that fits its line limit, or else the shortest. In a watch, the screen's
// height replaces that limit.
func Write(out io.Writer, v view.View, r *report.Report, options view.Options, screen Screen) error {
	var w *writer
	for document := range v.Versions(r, options) {
		w = &writer{Screen: screen, noHeaders: options.NoHeaders}
		// In a pipe, a list or a wide table has no width limit, so that grep and awk find each row on one line.
		w.unwrappedRows = !screen.Terminal && (document.IsList || options.Wide || options.NoHeaders)
		w.document(document)
		if w.lines <= cmp.Or(screen.Height, document.MaxLines) {
			break
		}
	}
	_, err := w.out.WriteTo(out)
	return err
}

// writer collects lines in groups, with one empty line between groups.
type writer struct {
	Screen
	noHeaders, unwrappedRows bool

	out bytes.Buffer
	// lines is the number of lines so far that count against the line limit.
	lines int
	// wantGap is true if the next line starts a new group.
	wantGap bool
	// label is waiting to be put in the margin of the next paragraph, and indent is the width of that margin.
	label  view.Cell
	indent int
}

func (w *writer) document(d *view.Document) {
	if d.Notice != "" && !w.noHeaders {
		w.paragraph(view.Plain(d.Notice))
		// The notice and the empty line after it do not count, because each line limit already reserves them.
		w.lines = -1
	}
	for _, section := range d.Sections {
		before := w.lines
		w.section(section)
		// In a watch every line counts, because the screen's height is fixed.
		if section.Uncounted && w.Height == 0 {
			w.lines = before
		}
	}
}

// minLabelWidth is the narrowest margin for labels, so that the sections with a severity or "unknown" line up.
const minLabelWidth = len("critical  ")

func (w *writer) section(s *view.Section) {
	w.gap()
	labelWidth := minLabelWidth
	for _, block := range s.Blocks {
		if entry, is := block.(view.Entry); is {
			labelWidth = max(labelWidth, width(entry.Label.Text)+gutter)
		}
	}
	if s.NeedsTitle {
		w.paragraph(view.Styled(s.Title+":", view.Bold))
	}
	for i, block := range s.Blocks {
		switch block.(type) {
		case *view.Table, *view.Charts:
			w.wantGap = w.wantGap || i > 0
		}
		w.block(block, labelWidth)
	}
}

func (w *writer) block(block view.Block, labelWidth int) {
	switch b := block.(type) {
	case view.Break:
		w.gap()
	case view.Paragraph:
		b.Text += words.If(b.FindingID != "", " ["+string(b.FindingID)+"]")
		w.paragraph(b.Cell)
	case view.Entry:
		w.label, w.indent = b.Label, labelWidth
		for _, inner := range b.Body {
			w.block(inner, labelWidth)
		}
		w.indent = 0
	case view.Bullets:
		outer := w.indent
		for _, item := range b.Items {
			w.label, w.indent = view.Styled(spaces(outer)+"-", view.Faint), outer+len("- ")
			w.paragraph(item)
		}
		w.indent = outer
	case view.Command:
		w.line(spaces(w.indent+gutter) + w.paint(cyan, b.Line))
	case *view.Table:
		w.table(b)
	case *view.Charts:
		w.charts(b)
	}
}

// gap starts a new group. The empty line before it is written only if both a previous and a further line exist.
func (w *writer) gap() { w.wantGap = w.out.Len() > 0 }

func (w *writer) line(text string) {
	if w.wantGap {
		w.out.WriteByte('\n')
		w.lines++
	}
	w.wantGap = false
	w.lines++
	w.out.WriteString(strings.TrimRight(text, " "))
	w.out.WriteByte('\n')
}

// paragraph writes wrapped text at the current indent, with any waiting label to the left of its first line.
func (w *writer) paragraph(text view.Cell) {
	const minWrapWidth = 20
	margin := w.paint(colors[w.label.Style], w.label.Text) + spaces(w.indent-width(w.label.Text))
	w.label = view.Cell{}
	for _, line := range Wrap(text.Text, max(w.ProseWidth()-w.indent, minWrapWidth)) {
		// A word that is too long for the screen, such as a name, is shifted left into the margin.
		overflow := w.indent + width(line) - w.width()
		if overflow > 0 {
			if strings.TrimSpace(margin) != "" {
				w.line(margin)
			}
			margin = spaces(w.indent - overflow)
		}
		w.line(margin + w.paint(colors[text.Style], line))
		margin = spaces(w.indent)
	}
}

// note writes a paragraph of faint text, unless the text is empty.
func (w *writer) note(text string) {
	if text != "" {
		w.paragraph(view.Styled(text, view.Faint))
	}
}

// color is an ANSI text attribute. Only the basic colors are used, because they follow the terminal's theme.
type color string

const (
	faint color = "2"
	cyan  color = "36"
)

var colors = map[view.Style]color{
	view.Bold: "1", view.Faint: faint, view.Warning: "33", view.Critical: "1;31", view.Sparkline: cyan,
}

func (w *writer) paint(c color, text string) string {
	if !w.Color || c == "" || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// asciiGlyphs replaces each character of a bar, a chart or a sparkline for a terminal that lacks them.
var asciiGlyphs = strings.NewReplacer(
	"▁", "_", "▂", ".", "▃", "-", "▄", "=", "▅", "+", "▆", "*", "▇", "%", "█", "#",
	"░", ".", "┄", "-", "│", "|", "└", "+", "─", "-", "┬", "+",
)

// glyphs returns a drawing in characters that the terminal has.
func (w *writer) glyphs(drawing string) string {
	if w.Unicode {
		return drawing
	}
	return asciiGlyphs.Replace(drawing)
}
