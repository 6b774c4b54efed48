package text

import "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"

const (
	// gutter is the number of spaces between two columns.
	gutter = 2
	// minTextWidth is the width to which a text column may be narrowed, unless its header is wider.
	minTextWidth = 12
)

func (t *table) widths(withHeaders bool) []int {
	widths := make([]int, len(t.Columns))
	for i, c := range t.Columns {
		if c.Kind == view.BarColumn {
			widths[i] = t.barCells
		} else if withHeaders {
			widths[i] = width(c.Header)
		}
	}
	for _, row := range t.Rows {
		for i, c := range row {
			widths[i] = max(widths[i], width(c.Text))
		}
	}
	return widths
}

func (t *table) width() int {
	total := -gutter
	for i, w := range t.widths(true) {
		if !t.Columns[i].Hidden {
			total += w + gutter
		}
	}
	return total
}

// slot is the position and the width of a column. A slot that starts to the left of the previous slot is on a
// continuation line of each row.
type slot struct{ from, width int }

// slots positions the columns within limit. If the table is too wide, it first hides the empty columns, and then
// narrows the widest text columns. If that is not enough, the last columns move to a continuation line.
func (t *table) slots(limit int, withHeaders bool) []slot {
	excess := t.hideBlank(limit) - limit
	widths := t.widths(withHeaders)
	for excess > 0 {
		widest := -1
		for i, c := range t.Columns {
			canShrink := !c.Hidden && c.Kind == view.TextColumn && widths[i] > max(minTextWidth, width(c.Header))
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
		widths = t.widths(withHeaders)
		break
	}
	slots := make([]slot, len(widths))
	from := 0
	for i, w := range widths {
		if t.Columns[i].Hidden {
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
func (t *table) hideBlank(limit int) int {
	total := t.width()
	for i := len(t.Columns) - 1; i >= 0 && total > limit; i-- {
		if !t.Columns[i].Hidden && t.IsBlank(i) {
			t.Columns[i].Hidden = true
			total = t.width()
		}
	}
	return total
}

// nextWidth returns the next width worth trying for a column: the width of its widest cell that is narrower than below.
// No width in between would let more cells fit.
func (t *table) nextWidth(column, below int) int {
	next := max(minTextWidth, width(t.Columns[column].Header))
	for _, row := range t.Rows {
		if column < len(row) && width(row[column].Text) < below {
			next = max(next, width(row[column].Text))
		}
	}
	return next
}
