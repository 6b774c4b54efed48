package text

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	gutter = 2
	// narrowestText is as far as a column of names or words gives way, unless its header is wider.
	narrowestText = 12
)

// tableWidth is the terminal's. The rows of a list in a pipe have no bound, so that grep and awk find each on one line.
func (p *Page) tableWidth() int {
	if !p.Terminal && (p.isList || p.Wide || p.NoHeaders) {
		return math.MaxInt32
	}
	return p.screenWidth()
}

// screenWidth is the terminal's, or else that of prose.
func (p *Page) screenWidth() int { return cmp.Or(p.Columns, p.Width) }

// slot is where a column stands. One that starts to the left of the last is on a further line of each row.
type slot struct{ from, width int }

// slots takes what the table is too wide from its widest columns of text, and then from its bars. If that is not
// enough, the last columns go on a further line.
func (t *table) slots(limit int, withHeaders bool) []slot {
	excess := t.hideBlank(limit) - limit
	widths := t.widths(withHeaders)
	for excess > 0 {
		widest := -1
		for i, c := range t.Columns {
			gives := !c.hidden && !c.right && !c.drawn && widths[i] > max(narrowestText, width(c.header))
			if gives && (widest < 0 || widths[i] >= widths[widest]) {
				widest = i
			}
		}
		if widest >= 0 {
			narrower := max(t.nextWidth(widest, widths[widest]), widths[widest]-excess)
			excess -= widths[widest] - narrower
			widths[widest] = narrower
		} else if bar := t.barColumn(); bar != nil {
			bar.hidden = true
			return t.slots(limit, withHeaders)
		} else {
			widths = t.widths(withHeaders)
			break
		}
	}
	slots, from := make([]slot, len(widths)), 0
	for i, w := range widths {
		if t.Columns[i].hidden {
			continue
		} else if w = min(w, limit-gutter); from+w > limit && from > 0 {
			from = gutter
		}
		slots[i], from = slot{from, w}, from+w+gutter
	}
	return slots
}

// hideBlank takes columns that say nothing from a table that is too wide, the last first. It returns the width
// that is left.
func (t *table) hideBlank(limit int) int {
	total := t.width()
	for i := len(t.Columns) - 1; i >= 0 && total > limit; i-- {
		says := func(row []Cell) bool { return i < len(row) && row[i].text != None && row[i].text != "" }
		if !t.Columns[i].hidden && !slices.ContainsFunc(t.rows, says) {
			t.Columns[i].hidden = true
			total = t.width()
		}
	}
	return total
}

// nextWidth is that of the column's widest cell below the given width. Any width in between would fit no more cells.
func (t *table) nextWidth(column, below int) int {
	next := max(narrowestText, width(t.Columns[column].header))
	for _, row := range t.rows {
		if column < len(row) && width(row[column].text) < below {
			next = max(next, width(row[column].text))
		}
	}
	return next
}

// barColumn is one that is still shown, or nil.
func (t *table) barColumn() *column {
	for i := range t.Columns {
		if c := &t.Columns[i]; c.drawn && c.header == "" && !c.hidden {
			return c
		}
	}
	return nil
}

// Table cuts nothing off, since a name is there to be copied. What is too long for its column takes a further line.
func (p *Page) Table(t *table) {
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

func (p *Page) row(t *table, slots []slot, cells []Cell) {
	line := rowLine{Page: p, limit: p.tableWidth()}
	line.text.Grow(2 * DefaultWidth)
	for i, c := range cells {
		column, at, w := t.Columns[i], slots[i].from, width(c.text)
		if column.hidden || w == 0 {
			continue
		}
		if column.right {
			at += slots[i].width - w
		}
		if at+w <= line.limit || column.drawn {
			line.put(at, w, c)
			continue
		}
		for _, part := range Wrap(c.text, line.limit-at) {
			line.put(max(min(at, line.limit-width(part)), 0), width(part), Cell{part, c.style})
		}
	}
	line.end()
}

// rowLine is the line that a row has reached.
type rowLine struct {
	*Page
	text        strings.Builder
	used, limit int
}

// free is the first column in which another cell may start.
func (l *rowLine) free() int {
	if l.used == 0 {
		return 0
	}
	return l.used + gutter
}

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
