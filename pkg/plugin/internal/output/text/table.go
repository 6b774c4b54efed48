package text

import (
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// These are the largest and the smallest length of a bar, in columns.
const (
	maxBarCells = 12
	minBarCells = 5
)

// table is a copy of a view's table, whose columns may be hidden to make it fit.
type table struct {
	view.Table
	// barCells is the length of its bars.
	barCells int
}

// table writes a table with its footnote. It never truncates a cell, because users copy names from it. If a cell is too
// long for its column, the row continues on another line.
func (w *writer) table(given *view.Table) {
	t := w.fitted(given)
	slots := t.slots(w.tableWidth(), !w.noHeaders)
	if !w.noHeaders {
		header := func(c view.Column) view.Cell { return view.Styled(c.Header, view.Faint) }
		w.row(t, slots, slicex.Map(t.Columns, header))
	}
	for _, cells := range t.Rows {
		w.row(t, slots, cells)
	}
	w.lines -= t.UncountedRows
	if !w.noHeaders {
		w.note(t.Footnote())
	}
}

// tableWidth returns the width that a table may take.
func (w *writer) tableWidth() int {
	if w.unwrappedRows {
		return math.MaxInt32
	}
	return w.width()
}

// fitted returns the table without the optional columns that do not fit, or else its narrow version. Its bars take the
// remaining width.
func (w *writer) fitted(given *view.Table) *table {
	t := &table{Table: *given}
	t.Columns = slices.Clone(t.Columns)
	for _, header := range t.Optional {
		if t.width() > w.tableWidth() {
			t.Column(header).Hidden = true
		}
	}
	if t.Narrow != nil && t.width() > w.tableWidth() {
		return w.fitted(t.Narrow)
	}
	if i := slices.IndexFunc(t.Columns, func(c view.Column) bool { return c.Kind == view.BarColumn }); i >= 0 {
		t.barCells = min(maxBarCells, w.width()-t.width())
		t.Columns[i].Hidden = t.Columns[i].Hidden || t.barCells < minBarCells
	}
	return t
}

// bar returns a bar that is so many cells long. The bar is full at 100%. Above that, it ends in an arrow.
func bar(cells int, percent float64) string {
	if percent > 100 {
		return strings.Repeat("█", cells-1) + ">"
	}
	filled := int(math.Round(max(percent, 0) / 100 * float64(cells)))
	return strings.Repeat("█", filled) + strings.Repeat("░", cells-filled)
}

func (w *writer) row(t *table, slots []slot, cells []view.Cell) {
	line := rowLine{writer: w, limit: w.tableWidth()}
	line.text.Grow(2 * DefaultWidth)
	for i, c := range cells {
		column := t.Columns[i]
		if column.Hidden {
			continue
		}
		if c.Bar != nil {
			c = view.Styled(bar(t.barCells, *c.Bar), view.Sparkline)
		}
		if c.Style == view.Sparkline {
			c.Text = w.glyphs(c.Text)
		}
		at, cellWidth := slots[i].from, width(c.Text)
		if column.Kind == view.FigureColumn {
			at += slots[i].width - cellWidth
		}
		switch {
		case cellWidth == 0:
		case at+cellWidth <= line.limit || c.Style == view.Sparkline:
			line.put(at, cellWidth, c)
		default:
			for _, part := range Wrap(c.Text, line.limit-at) {
				line.put(max(min(at, line.limit-width(part)), 0), width(part), view.Styled(part, c.Style))
			}
		}
	}
	line.end()
}

// rowLine collects the cells of one output line of a row.
type rowLine struct {
	*writer
	text        strings.Builder
	used, limit int
}

// free returns the first screen column in which another cell may start.
func (l *rowLine) free() int {
	if l.used == 0 {
		return 0
	}
	return l.used + gutter
}

// put writes a cell at a screen column. It starts a new line first if that position is already taken.
func (l *rowLine) put(at, width int, c view.Cell) {
	if at < l.free() {
		l.end()
	}
	l.text.WriteString(spaces(at - l.used))
	l.text.WriteString(l.paint(colors[c.Style], c.Text))
	l.used = at + width
}

func (l *rowLine) end() {
	l.line(l.text.String())
	l.text.Reset()
	l.used = 0
}
