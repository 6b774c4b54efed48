package view

import (
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are the placeholders for a missing figure in a table.
const (
	// None stands for a figure that does not exist, such as the limit of a container that has none.
	None = "-"
	// Unknown stands for a figure that could not be read.
	Unknown = "?"
)

// ColumnKind says what the cells of a column hold.
type ColumnKind int

// These are the kinds of column.
const (
	// TextColumn is aligned to the left, and may be wrapped.
	TextColumn ColumnKind = iota
	// FigureColumn is aligned to the right.
	FigureColumn
	// BarColumn only illustrates another column, and so may be left out.
	BarColumn
	// SparklineColumn is never wrapped.
	SparklineColumn
)

// Column is the header and the kind of one column of a table.
type Column struct {
	Header string
	Kind   ColumnKind
	Hidden bool
	// Legend is a sentence that explains the column.
	Legend string
}

// Left returns a column for text.
func Left(header string) Column { return Column{Header: header} }

// Right returns a column for figures.
func Right(header string) Column { return Column{Header: header, Kind: FigureColumn} }

// When returns the column, hidden unless shown is true. Each row must still include a cell for a hidden column.
func (c Column) When(shown bool) Column {
	c.Hidden = !shown
	return c
}

// Explained returns the column with a legend.
func (c Column) Explained(legend string) Column {
	c.Legend = legend
	return c
}

// Table is rows of cells under headers.
type Table struct {
	Columns []Column
	Rows    [][]Cell
	// Note follows the legends of the columns.
	Note string
	// Optional lists the headers of the columns to leave out, one after another, while the table is too wide.
	Optional []string
	// Narrow, unless it is nil, replaces the table if that is too wide even without its optional columns.
	Narrow *Table
	// UncountedRows is the number of rows that are there only for a script, and do not count against Document.MaxLines.
	UncountedRows int
}

// NewTable returns an empty table with these columns.
func NewTable(columns ...Column) *Table { return &Table{Columns: columns} }

// Add appends a row. The row may have fewer cells than the table has columns.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Column returns the column with that header, which must exist.
func (t *Table) Column(header string) *Column {
	return &t.Columns[slices.IndexFunc(t.Columns, func(c Column) bool { return c.Header == header })]
}

// IsBlank reports whether no row has anything in a column, not even an unknown figure.
func (t *Table) IsBlank(column int) bool {
	return !slices.ContainsFunc(t.Rows, func(row []Cell) bool { return column < len(row) && !row[column].isBlank() })
}

func (c Cell) isBlank() bool { return c.Bar == nil && (c.Text == None || c.Text == "") }

// Footnote returns the legends of the columns that are shown and have a figure, followed by the note.
func (t *Table) Footnote() string {
	var sentences []string
	for i, c := range t.Columns {
		hasFigure := func(row []Cell) bool { return i < len(row) && !row[i].isBlank() && row[i].Text != Unknown }
		hasNewLegend := c.Legend != "" && !slices.Contains(sentences, c.Legend)
		if !c.Hidden && hasNewLegend && slices.ContainsFunc(t.Rows, hasFigure) {
			sentences = append(sentences, c.Legend)
		}
	}
	return words.Sentences(append(sentences, t.Note)...)
}

// AddComparisonRow adds a row that compares several things: the name, followed by the figure of each thing. It skips
// the row if none of the things has that figure.
func AddComparisonRow[T any](t *Table, name string, things []T, figure func(T) Cell) {
	cells := slicex.Map(things, figure)
	if slices.ContainsFunc(cells, func(c Cell) bool { return !c.isBlank() }) {
		t.Add(slices.Insert(cells, 0, Plain(name))...)
	}
}

// Amount returns a cell with an amount of CPU, or with the text absent if millicores is nil.
func Amount[N int64 | float64](millicores *N, absent string) Cell {
	if millicores == nil {
		return Plain(absent)
	}
	return Plain(cpu.Format(*millicores))
}

// compactAmount is like Amount, but its text is a single word, so that awk can split the row.
func compactAmount[N int64 | float64](millicores *N, absent string) Cell {
	if millicores == nil {
		return Plain(absent)
	}
	return Plain(cpu.FormatCompact(*millicores))
}

// Percent returns a cell with a percentage, or with the text absent if value is nil.
func Percent(value *float64, absent string) Cell {
	if value == nil {
		return Plain(absent)
	}
	return Plain(words.Percent(*value))
}

// ofTarget returns a cell with a percentage of the HPA's target as a multiple, or with the text absent for nil.
func ofTarget(percent *float64, absent string) Cell {
	if percent == nil {
		return Plain(absent)
	}
	return Plain(words.Multiple(*percent))
}

// Optional formats a figure, or returns None if there is none.
func Optional(figure *float64, format func(float64) string) string {
	if figure == nil {
		return None
	}
	return format(*figure)
}
