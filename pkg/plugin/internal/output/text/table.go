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
	none    = "-"
	unknown = "?"
)

type cell struct {
	text  string
	style style
}

func text(s string) cell { return cell{text: s} }

type column struct {
	header string
	right  bool
	hidden bool
	drawn  bool
}

func left(header string) column  { return column{header: header} }
func right(header string) column { return column{header: header, right: true} }

// drawn is a column of bars or sparklines. One without a header only repeats a figure, and goes from a narrow table.
func drawn(header string) column { return column{header: header, drawn: true} }

// when shows the column only on a condition. Rows always have a cell for it.
func (c column) when(shown bool) column {
	c.hidden = !shown
	return c
}

type table struct {
	columns []column
	rows    [][]cell
}

func newTable(columns ...column) *table { return &table{columns: columns} }

func (t *table) add(cells ...cell) { t.rows = append(t.rows, cells) }

// compare adds a row with a figure of each thing, unless none has one.
func compare[T any](t *table, name string, things []T, figure func(T) cell) {
	cells := []cell{text(name)}
	for _, thing := range things {
		cells = append(cells, figure(thing))
	}
	if slices.ContainsFunc(cells[1:], func(c cell) bool { return c.text != none && c.text != "" }) {
		t.add(cells...)
	}
}

func (t *table) widths(withHeaders bool) []int {
	widths := make([]int, len(t.columns))
	for i, c := range t.columns {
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
		if !t.columns[i].hidden {
			total += w + gutter
		}
	}
	return total
}

func (t *table) column(header string) *column {
	return &t.columns[slices.IndexFunc(t.columns, func(c column) bool { return c.header == header })]
}

// narrow hides the named columns, one after another, until the table fits.
func (t *table) narrow(to int, headers ...string) {
	for _, header := range headers {
		if t.width() > to {
			t.column(header).hidden = true
		}
	}
}

func amount[N int64 | float64](millicores *N, absent string) cell {
	if millicores == nil {
		return text(absent)
	}
	return text(cpu.Format(*millicores))
}

func percent(value *float64, absent string) cell {
	if value == nil {
		return text(absent)
	}
	return text(words.Percent(*value))
}

const barCells = 12

func (p *page) bar(percent *float64) cell { return p.barOf(barCells, percent) }

// barOf is full at 100%, and ends in an arrow beyond it.
func (p *page) barOf(cells int, percent *float64) cell {
	if percent == nil {
		return cell{}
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
	return cell{bar, cyan}
}
