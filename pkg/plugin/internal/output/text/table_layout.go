package text

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	// gutter is the number of spaces between two columns.
	gutter = 2
	// minTextWidth is the width to which a text column may be narrowed, unless its header is wider.
	minTextWidth = 12
)

// tableWidth returns the width that a table may take. In a pipe, a list or a wide table has no limit, so that grep and
// awk find each row on one line.
func (p *Page) tableWidth() int {
	if !p.Terminal && (p.isList || p.Wide || p.NoHeaders) {
		return math.MaxInt32
	}
	return p.screenWidth()
}

// screenWidth returns the terminal's width, or the width of prose if there is no terminal.
func (p *Page) screenWidth() int { return cmp.Or(p.Columns, p.Width) }

// slot is the position and the width of a column. A slot that starts to the left of the previous slot is on a
// continuation line of each row.
type slot struct{ from, width int }

// slots positions the columns within limit. If the table is too wide, it first hides the empty columns, then narrows
// the widest text columns, and then hides the bars. If that is not enough, the last columns move to a continuation
// line.
func (t *Table) slots(limit int, withHeaders bool) []slot {
	excess := t.hideBlank(limit) - limit
	widths := t.widths(withHeaders)
	for excess > 0 {
		widest := -1
		for i, c := range t.Columns {
			canShrink := !c.hidden && !c.right && !c.graphic && widths[i] > max(minTextWidth, width(c.header))
			if canShrink && (widest < 0 || widths[i] >= widths[widest]) {
				widest = i
			}
		}
		if widest >= 0 {
			narrower := max(t.nextWidth(widest, widths[widest]), widths[widest]-excess)
			excess -= widths[widest] - narrower
			widths[widest] = narrower
			continue
		}
		if bar := t.barColumn(); bar != nil {
			bar.hidden = true
			return t.slots(limit, withHeaders)
		}
		widths = t.widths(withHeaders)
		break
	}
	slots := make([]slot, len(widths))
	from := 0
	for i, w := range widths {
		if t.Columns[i].hidden {
			continue
		}
		w = min(w, limit-gutter)
		if from+w > limit && from > 0 {
			from = gutter
		}
		slots[i] = slot{from, w}
		from += w + gutter
	}
	return slots
}

// hideBlank hides columns that have no values, starting from the right, while the table is wider than limit. It returns
// the resulting width.
func (t *Table) hideBlank(limit int) int {
	total := t.width()
	for i := len(t.Columns) - 1; i >= 0 && total > limit; i-- {
		hasValue := func(row []Cell) bool { return i < len(row) && row[i].text != None && row[i].text != "" }
		if !t.Columns[i].hidden && !slices.ContainsFunc(t.rows, hasValue) {
			t.Columns[i].hidden = true
			total = t.width()
		}
	}
	return total
}

// nextWidth returns the next width worth trying for a column: the width of its widest cell that is narrower than below.
// No width in between would let more cells fit.
func (t *Table) nextWidth(column, below int) int {
	next := max(minTextWidth, width(t.Columns[column].header))
	for _, row := range t.rows {
		if column < len(row) && width(row[column].text) < below {
			next = max(next, width(row[column].text))
		}
	}
	return next
}

// barColumn returns a column of bars that is still shown, or nil.
func (t *Table) barColumn() *Column {
	for i := range t.Columns {
		if c := &t.Columns[i]; c.graphic && c.header == "" && !c.hidden {
			return c
		}
	}
	return nil
}

// Table writes a table as a new block. It never truncates a cell, because users copy names from it. If a cell is too
// long for its column, the row continues on another line.
func (p *Page) Table(t *Table) {
	slots := t.slots(p.tableWidth(), !p.NoHeaders)
	p.Block()
	if !p.NoHeaders {
		headers := make([]Cell, len(t.Columns))
		for i, c := range t.Columns {
			headers[i] = Cell{c.header, Faint}
		}
		p.row(t, slots, headers)
	}
	for _, cells := range t.rows {
		p.row(t, slots, cells)
	}
}

func (p *Page) row(t *Table, slots []slot, cells []Cell) {
	line := rowLine{Page: p, limit: p.tableWidth()}
	line.text.Grow(2 * DefaultWidth)
	for i, c := range cells {
		column := t.Columns[i]
		at := slots[i].from
		w := width(c.text)
		if column.hidden || w == 0 {
			continue
		}
		if column.right {
			at += slots[i].width - w
		}
		if at+w <= line.limit || column.graphic {
			line.put(at, w, c)
			continue
		}
		for _, part := range Wrap(c.text, line.limit-at) {
			line.put(max(min(at, line.limit-width(part)), 0), width(part), Cell{part, c.style})
		}
	}
	line.end()
}

// rowLine collects the cells of one output line of a row.
type rowLine struct {
	*Page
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
func (l *rowLine) put(at, width int, c Cell) {
	if at < l.free() {
		l.end()
	}
	l.text.WriteString(spaces(at - l.used))
	l.text.WriteString(l.paint(c.style, c.text))
	l.used = at + width
}

func (l *rowLine) end() {
	l.line(l.text.String())
	l.text.Reset()
	l.used = 0
}
