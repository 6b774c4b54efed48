package text

import (
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are the placeholders for a missing figure in a table.
const (
	// None stands for a figure that does not exist, such as the limit of a container that has none.
	None = "-"
	// Unknown stands for a figure that could not be read.
	Unknown = "?"
)

// Cell is a piece of text with a style. The zero value is an empty cell.
type Cell struct {
	text  string
	style style
}

// Plain returns a cell with no style.
func Plain(s string) Cell { return Cell{text: s} }

// Styled returns a cell with the given style.
func Styled(text string, s style) Cell { return Cell{text, s} }

// Column is the header and the layout of one column of a table.
type Column struct {
	header string
	// right is true if the cells are aligned to the right.
	right   bool
	hidden  bool
	graphic bool
}

// Left returns a column that is aligned to the left, for text.
func Left(header string) Column { return Column{header: header} }

// Right returns a column that is aligned to the right, for figures.
func Right(header string) Column { return Column{header: header, right: true} }

// graphic returns a column for bars or sparklines, whose cells are never wrapped. If the column has no header, it only
// illustrates another column, and is dropped from a table that is too wide.
func graphic(header string) Column { return Column{header: header, graphic: true} }

// When returns the column, hidden unless shown is true. Each row must still include a cell for a hidden column.
func (c Column) When(shown bool) Column {
	c.hidden = !shown
	return c
}

// Table is rows of cells under headers. Page.Table draws it.
type Table struct {
	Columns []Column
	rows    [][]Cell
}

// NewTable returns an empty table with these columns. Fill it with Add, and write it with Page.Table.
func NewTable(columns ...Column) *Table { return &Table{Columns: columns} }

// Add appends a row. The row may have fewer cells than the table has columns.
func (t *Table) Add(cells ...Cell) { t.rows = append(t.rows, cells) }

// AddComparisonRow adds a row that compares several things: the name, followed by the figure of each thing. It skips
// the row if none of the things has that figure.
func AddComparisonRow[T any](t *Table, name string, things []T, figure func(T) Cell) {
	cells := []Cell{Plain(name)}
	for _, thing := range things {
		cells = append(cells, figure(thing))
	}
	if slices.ContainsFunc(cells[1:], func(c Cell) bool { return c.text != None && c.text != "" }) {
		t.Add(cells...)
	}
}

func (t *Table) widths(withHeaders bool) []int {
	widths := make([]int, len(t.Columns))
	for i, c := range t.Columns {
		if withHeaders {
			widths[i] = width(c.header)
		}
	}
	for _, row := range t.rows {
		for i, c := range row {
			widths[i] = max(widths[i], width(c.text))
		}
	}
	return widths
}

func (t *Table) width() int {
	total := -gutter
	for i, w := range t.widths(true) {
		if !t.Columns[i].hidden {
			total += w + gutter
		}
	}
	return total
}

func (t *Table) column(header string) *Column {
	return &t.Columns[slices.IndexFunc(t.Columns, func(c Column) bool { return c.header == header })]
}

// hideToFit hides the named columns, one after another, until the table is no wider than limit.
func (t *Table) hideToFit(limit int, headers ...string) {
	for _, header := range headers {
		if t.width() > limit {
			t.column(header).hidden = true
		}
	}
}

// Amount returns a cell with an amount of CPU, or with the text absent if millicores is nil.
func Amount[N int64 | float64](millicores *N, absent string) Cell {
	if millicores == nil {
		return Plain(absent)
	}
	return Plain(cpu.Format(*millicores))
}

// Percent returns a cell with a percentage, or with the text absent if value is nil.
func Percent(value *float64, absent string) Cell {
	if value == nil {
		return Plain(absent)
	}
	return Plain(words.Percent(*value))
}

const barCells = 12

func (p *Page) bar(percent *float64) Cell { return p.barOf(barCells, percent) }

// barOf returns a bar that is so many cells long. The bar is full at 100%, and ends in an arrow above 100%.
func (p *Page) barOf(cells int, percent *float64) Cell {
	if percent == nil {
		return Cell{}
	}
	full, empty := "#", "."
	if p.Unicode {
		full, empty = "█", "░"
	}
	filled := int(math.Round(min(max(*percent, 0), 100) / 100 * float64(cells)))
	bar := strings.Repeat(full, filled) + strings.Repeat(empty, cells-filled)
	if *percent > 100 {
		bar += ">"
	}
	return Cell{bar, cyan}
}
