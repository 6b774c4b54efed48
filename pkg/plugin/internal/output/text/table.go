package text

import (
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// In a table, a figure that does not exist differs from one that could not be read.
const (
	None    = "-"
	Unknown = "?"
)

type Cell struct {
	text  string
	style style
}

func Plain(s string) Cell { return Cell{text: s} }

type column struct {
	header string
	right  bool
	hidden bool
	drawn  bool
}

func Left(header string) column  { return column{header: header} }
func Right(header string) column { return column{header: header, right: true} }

// drawn is a column of bars or sparklines. One without a header only repeats a figure, and goes from a narrow table.
func drawn(header string) column { return column{header: header, drawn: true} }

// When shows the column only on a condition. Rows always have a cell for it.
func (c column) When(shown bool) column {
	c.hidden = !shown
	return c
}

type table struct {
	Columns []column
	rows    [][]Cell
}

func NewTable(columns ...column) *table { return &table{Columns: columns} }

func (t *table) Add(cells ...Cell) { t.rows = append(t.rows, cells) }

// Compare adds a row with a figure of each thing, unless none has one.
func Compare[T any](t *table, name string, things []T, figure func(T) Cell) {
	cells := []Cell{Plain(name)}
	for _, thing := range things {
		cells = append(cells, figure(thing))
	}
	if slices.ContainsFunc(cells[1:], func(c Cell) bool { return c.text != None && c.text != "" }) {
		t.Add(cells...)
	}
}

func (t *table) widths(withHeaders bool) []int {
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

func (t *table) width() int {
	total := -gutter
	for i, w := range t.widths(true) {
		if !t.Columns[i].hidden {
			total += w + gutter
		}
	}
	return total
}

func (t *table) column(header string) *column {
	return &t.Columns[slices.IndexFunc(t.Columns, func(c column) bool { return c.header == header })]
}

// narrow hides the named columns, one after another, until the table fits.
func (t *table) narrow(to int, headers ...string) {
	for _, header := range headers {
		if t.width() > to {
			t.column(header).hidden = true
		}
	}
}

func Amount[N int64 | float64](millicores *N, absent string) Cell {
	if millicores == nil {
		return Plain(absent)
	}
	return Plain(cpu.Format(*millicores))
}

func Percent(value *float64, absent string) Cell {
	if value == nil {
		return Plain(absent)
	}
	return Plain(words.Percent(*value))
}

const barCells = 12

func (p *Page) bar(percent *float64) Cell { return p.barOf(barCells, percent) }

// barOf is full at 100%, and ends in an arrow beyond it.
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

// Styled returns a cell in a style.
func Styled(text string, s style) Cell { return Cell{text, s} }
