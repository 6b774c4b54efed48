package text

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// chartIndent is the screen column at which a chart's first time column is drawn.
	chartIndent = len("1000m  |")
	// chartMargins is the width beside a chart, for the scale on the left and the names of the lines on the right.
	chartMargins    = chartIndent + len(" HPA target 1234.5m ")
	minChartColumns = 16
)

// Charts returns a drawing of the charts in plain Unicode text, for a format that has no pictures.
func Charts(c *view.Charts) string {
	w := &writer{Screen: Screen{Unicode: true}}
	w.charts(c)
	return w.out.String()
}

// axis is the time axis of some charts, divided into columns.
type axis struct {
	*view.Charts
	columns int
}

func (a axis) column(t time.Time) int { return min(int(a.Position(t)*float64(a.columns)), a.columns-1) }

// charts writes each chart as bars, with the marks of the pods below the first and those of scalings below the last.
func (w *writer) charts(c *view.Charts) {
	a := axis{c, max(w.ProseWidth()-chartMargins, minChartColumns)}
	var legend []string
	for i, panel := range c.Panels {
		w.chart(a, panel)
		if i == 0 {
			legend = w.marks(a, view.StartMark, view.RolloutMark)
		}
	}
	legend = append(legend, w.marks(a, view.ScaleUpMark, view.ScaleDownMark)...)
	w.timeLabels(a)
	w.note(words.Sentences(
		words.If(len(legend) > 0, strings.Join(legend, ", ")+"."),
		words.If(slices.Min(a.heights(c.Panels[0])) < 0, "A blank column has no data.")))
}

// heights returns the highest figure in each column. A negative height means that the column has no data.
func (a axis) heights(c *view.Chart) []float64 {
	// The margin keeps a value out of a column that it only touches at an edge.
	margin := a.To.Sub(a.From) / 10_000
	heights := slices.Repeat([]float64{-1}, a.columns)
	for _, value := range c.Values {
		for column := a.column(value.From.Add(margin)); column <= a.column(value.To.Add(-margin)); column++ {
			heights[column] = max(heights[column], value.Figure)
		}
	}
	return heights
}

// chart writes one chart, with its scale on the left and the names of its lines on the right.
func (w *writer) chart(a axis, c *view.Chart) {
	top, lines, above := c.Scale()
	heights, rows := a.heights(c), float64(c.Rows)
	w.indent = chartIndent
	w.note(c.Title + words.If(above != "", " ("+above+")"))
	w.indent = 0
	for row := c.Rows - 1; row >= 0; row-- {
		var labels []string
		for _, line := range lines {
			if max(0, int(math.Ceil(line.Figure/top*rows-1e-9))-1) == row {
				labels = append(labels, line.Label)
			}
		}
		cells := w.glyphs("│") + w.chartRow(heights, top/rows, row, len(labels) > 0)
		scale := map[int]string{c.Rows - 1: c.Format(math.Ceil(top)), 0: "0"}[row]
		w.line(fmt.Sprintf("%6s %s %s", scale, cells, strings.Join(labels[:min(len(labels), 1)], "")))
		for _, label := range labels[min(len(labels), 1):] {
			w.line(fmt.Sprintf("%6s %s %s", "", cells, label))
		}
	}
}

func (w *writer) chartRow(heights []float64, rowHeight float64, row int, hasLine bool) string {
	empty := " "
	if hasLine {
		empty = w.paint(faint, w.glyphs("┄"))
	}
	var cells strings.Builder
	for _, height := range heights {
		eighths := int(math.Round((height/rowHeight - float64(row)) * 8))
		// The bottom row shows even a value of zero, to distinguish it from a column with no data.
		if eighths > 0 || height >= 0 && row == 0 {
			cells.WriteString(w.paint(cyan, w.glyphs(string(view.BarGlyphs[min(max(eighths, 1), 8)-1]))))
		} else {
			cells.WriteString(empty)
		}
	}
	return cells.String()
}

var markLetters = map[view.MarkKind]byte{
	view.StartMark: 'S', view.RolloutMark: 'R', view.ScaleUpMark: '^', view.ScaleDownMark: 'v',
}

// bothWays is the letter for a column with both a scale-up and a scale-down.
const bothWays = 'x'

// marks writes a row with the marks of some kinds, unless there are none, and returns the legend of its letters. Within
// a column, a later kind covers an earlier one.
func (w *writer) marks(a axis, kinds ...view.MarkKind) (legend []string) {
	letters := []byte(spaces(a.columns))
	for _, kind := range kinds {
		for _, mark := range slicex.Filter(a.Marks, func(m view.Mark) bool { return m.Kind == kind }) {
			at := &letters[a.column(mark.Time)]
			if kind == view.ScaleDownMark && (*at == markLetters[view.ScaleUpMark] || *at == bothWays) {
				*at = bothWays
			} else {
				*at = markLetters[kind]
			}
		}
	}
	for _, kind := range kinds {
		if slices.Contains(letters, markLetters[kind]) {
			legend = append(legend, string(markLetters[kind])+" is a "+string(kind))
		}
	}
	if slices.Contains(letters, bothWays) {
		legend = append(legend, string(bothWays)+" is a scale-up and a scale-down")
	}
	if len(legend) > 0 {
		w.line(spaces(chartIndent) + string(letters))
	}
	return legend
}

// timeLabels writes the axis with a tick at each round time, and below it the times that have space.
func (w *writer) timeLabels(a axis) {
	rule := []rune(strings.Repeat("─", a.columns))
	var labels string
	for _, tick := range a.Ticks() {
		column := a.column(tick.Time)
		if at := chartIndent + column - len(tick.Label)/2; at > len(labels) {
			rule[column] = '┬'
			labels += spaces(at-len(labels)) + tick.Label
		}
	}
	w.line(spaces(chartIndent-1) + w.glyphs("└"+string(rule)) + " " + a.Zone())
	w.line(labels)
}
