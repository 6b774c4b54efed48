package render

import (
	"math"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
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
}

func left(header string) column  { return column{header: header} }
func right(header string) column { return column{header: header, right: true} }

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

func (p *page) table(t *table) {
	rows := t.rows
	if !p.NoHeaders {
		headers := make([]cell, len(t.columns))
		for i, c := range t.columns {
			headers[i] = cell{c.header, faint}
		}
		rows = append([][]cell{headers}, rows...)
	}
	widths := make([]int, len(t.columns))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], width(c.text))
		}
	}
	p.block()
	for _, row := range rows {
		var line strings.Builder
		line.Grow(2 * DefaultWidth)
		for i, c := range row {
			if t.columns[i].hidden {
				continue
			}
			painted, padding := p.paint(c.style, c.text), spaces(widths[i]-width(c.text))
			if t.columns[i].right {
				painted, padding = padding, painted
			}
			line.WriteString(painted)
			line.WriteString(padding)
			line.WriteString("  ")
		}
		p.line(line.String())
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

// bar is full at 100%, and ends in an arrow beyond it.
func (p *page) bar(percent *float64) cell {
	if percent == nil {
		return cell{}
	}
	full, empty := "#", "."
	if p.Unicode {
		full, empty = "█", "░"
	}
	filled := int(math.Round(min(max(*percent, 0), 100) / 100 * barCells))
	bar := strings.Repeat(full, filled) + strings.Repeat(empty, barCells-filled)
	if *percent > 100 {
		bar += ">"
	}
	return cell{bar, cyan}
}
