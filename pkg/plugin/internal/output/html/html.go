// Package html draws the blocks of a view as one HTML file, which has no scripts and loads nothing.
package html

import (
	"bufio"
	_ "embed"
	"html/template"
	"io"
	"math"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	styleSheet template.CSS
)

// page is the data of the template. Each of its strings is plain text, which html/template escapes.
type page struct {
	Title, Origin, Version string
	Style                  template.CSS
	Sections               []section
}

type section struct {
	Title  string
	Blocks []block
}

// block has one of its fields set, since a template cannot switch on a type.
type block struct {
	Paragraph *paragraph
	Entry     *entry
	Bullets   []cell
	Command   string
	Table     *table
	Charts    *charts
}

type paragraph struct {
	cell
	FindingID report.FindingID
}

type entry struct {
	Label cell
	Body  []block
}

// cell is a text with its CSS classes, or a bar.
type cell struct {
	Text, Class string
	// Header is the header of the cell's column. It is set only in a table that is stacked.
	Header string
	// Bar is the length of a bar as a percentage, which is at most 100.
	Bar *float64
}

type table struct {
	Headers  []cell
	Rows     [][]cell
	Footnote string
	// Stacked is true if the table has too many columns for a phone, which then shows each row as a block.
	Stacked bool
}

// Write writes a document as HTML. version is that of the plugin.
func Write(w io.Writer, d *view.Document, version string) error {
	parsed, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	sections := slicex.Map(d.Sections, func(s *view.Section) section { return section{s.Title, blocksOf(s.Blocks)} })
	out := bufio.NewWriter(w)
	if err := parsed.Execute(out, page{d.Title, d.Origin(), version, styleSheet, sections}); err != nil {
		return err
	}
	return out.Flush()
}

func blocksOf(all []view.Block) (blocks []block) {
	for _, given := range all {
		switch b := given.(type) {
		case view.Paragraph:
			blocks = append(blocks, block{Paragraph: &paragraph{cellOf(b.Cell), b.FindingID}})
		case view.Entry:
			blocks = append(blocks, block{Entry: &entry{cellOf(b.Label), blocksOf(b.Body)}})
		case view.Bullets:
			blocks = append(blocks, block{Bullets: slicex.Map(b.Items, cellOf)})
		case view.Command:
			blocks = append(blocks, block{Command: b.Line})
		case *view.Table:
			blocks = append(blocks, block{Table: tableOf(b)})
		case *view.Charts:
			blocks = append(blocks, block{Charts: chartsOf(b)})
		}
	}
	return blocks
}

var styleClasses = map[view.Style]string{
	view.Bold: "bold", view.Faint: "faint", view.Warning: "warning", view.Critical: "critical",
	view.Sparkline: "sparkline",
}

func cellOf(c view.Cell) cell {
	converted := cell{Text: c.Text, Class: styleClasses[c.Style]}
	if c.Bar != nil {
		converted.Bar = new(rounded(min(max(*c.Bar, 0), 100)))
	}
	return converted
}

var columnClasses = map[view.ColumnKind]string{view.FigureColumn: "figure", view.BarColumn: "bar"}

// maxPhoneColumns is the most columns, apart from bars, that fit the screen of a phone.
const maxPhoneColumns = 5

func tableOf(t *view.Table) *table {
	onPhone := slicex.Filter(t.Columns, func(c view.Column) bool { return !c.Hidden && c.Kind != view.BarColumn })
	stacked := len(onPhone) > maxPhoneColumns
	row := func(given []view.Cell) (cells []cell) {
		for i, column := range t.Columns {
			var c cell
			if i < len(given) {
				c = cellOf(given[i])
			}
			c.Class = strings.TrimSpace(columnClasses[column.Kind] + " " + c.Class)
			c.Header = words.If(stacked, column.Header)
			if !column.Hidden {
				cells = append(cells, c)
			}
		}
		return cells
	}
	headers := slicex.Map(t.Columns, func(c view.Column) view.Cell { return view.Plain(c.Header) })
	return &table{row(headers), slicex.Map(t.Rows, row), t.Footnote(), stacked}
}

// rounded keeps two decimals of a percentage, which is finer than a pixel.
func rounded(percent float64) float64 { return math.Round(100*percent) / 100 }
