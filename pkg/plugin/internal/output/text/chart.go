package text

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// chartMargins is the width reserved beside a chart, for the scale on the left and the names of the lines on the right.
const chartMargins = 32

// chartIndent is the screen column at which a chart's first time column is drawn.
const chartIndent = len("1000m  |")

// Axis is a time axis, divided into columns. Charts that are drawn above one another share an axis.
type Axis struct {
	from, to time.Time
	// slice is the length of time that one data point covers. The slice ends at the point's timestamp.
	slice   time.Duration
	columns int
}

// Axis returns a time axis that fills the page's width, for data points that each cover sliceSeconds.
func (p *Page) Axis(from, to time.Time, sliceSeconds float64) Axis {
	const minColumns = 16
	return Axis{from, to, time.Duration(sliceSeconds * float64(time.Second)), max(p.Width-chartMargins, minColumns)}
}

func (a Axis) column(at time.Time) int {
	return min(max(int(at.Sub(a.from).Seconds()/a.to.Sub(a.from).Seconds()*float64(a.columns)), 0), a.columns-1)
}

// clock formats a time in UTC. It includes the date if the axis spans 12 hours or more.
func (a Axis) clock(at time.Time) string {
	if a.to.Sub(a.from) >= 12*time.Hour {
		return at.UTC().Format("Jan 2 15:04")
	}
	return at.UTC().Format(time.TimeOnly)
}

// Chart is a bar chart with one bar for each column of its axis.
type Chart struct {
	Axis
	rows int
	// heights holds the value of each column. A negative value means that the column has no data.
	heights []float64
	lines   []chartLine
	// Top is the lowest value for the top of the scale. Set it to give two charts the same scale.
	Top float64

	title string
	scale func(float64) string
}

// chartLine is a horizontal line across a chart, which marks a setting such as the limit.
type chartLine struct {
	name   string
	height float64
}

// newChart returns an empty chart that is so many rows high. The function scale formats the chart's values.
func (a Axis) newChart(rows int, title string, scale func(float64) string) *Chart {
	return &Chart{Axis: a, rows: rows, heights: slices.Repeat([]float64{-1}, a.columns), title: title, scale: scale}
}

// addPoint adds the value of the time slice that ends at sliceEnd. Each column keeps its highest value.
func (c *Chart) addPoint(sliceEnd time.Time, height float64) {
	column := c.column(sliceEnd.Add(-c.slice / 2))
	c.heights[column] = max(c.heights[column], height)
}

func (c *Chart) addLine(name string, height float64) {
	c.lines = append(c.lines, chartLine{name + " " + c.scale(height), height})
}

// Height returns the value at the top of the chart's scale, which is high enough for all of its bars and lines.
func (c *Chart) Height() float64 {
	top := max(slices.Max(c.heights), c.Top, 1)
	for _, line := range c.lines {
		top = max(top, line.height)
	}
	return top
}

// Chart writes a chart, with its scale on the left and the names of its lines on the right.
func (p *Page) Chart(c *Chart) {
	top := c.Height()
	rows := float64(c.rows)
	border := "|"
	if p.Unicode {
		border = "│"
	}
	if c.title != "" {
		p.Paragraph(Cell{}, chartIndent, Cell{c.title, Faint})
	}
	for row := c.rows - 1; row >= 0; row-- {
		var names []string
		for _, line := range c.lines {
			if max(0, int(math.Ceil(line.height/top*rows-1e-9))-1) == row {
				names = append(names, line.name)
			}
		}
		cells := p.chartRow(c.heights, top/rows, row, len(names) > 0)
		scale := map[int]string{c.rows - 1: c.scale(math.Ceil(top)), 0: "0"}[row]
		p.line(fmt.Sprintf("%6s %s%s %s", scale, border, cells, strings.Join(names[:min(len(names), 1)], "")))
		for _, name := range names[min(len(names), 1):] {
			p.line(fmt.Sprintf("%6s %s%s %s", "", border, cells, name))
		}
	}
}

func (p *Page) chartRow(heights []float64, rowHeight float64, row int, hasLine bool) string {
	empty := " "
	if hasLine && p.Unicode {
		empty = p.paint(Faint, "┄")
	} else if hasLine {
		empty = p.paint(Faint, "-")
	}
	var cells strings.Builder
	for _, height := range heights {
		eighths := int(math.Round((height/rowHeight - float64(row)) * 8))
		// The bottom row shows even a value of zero, to distinguish it from a column with no data.
		if eighths > 0 || height >= 0 && row == 0 {
			cells.WriteString(p.paint(cyan, string(p.barGlyphs()[min(max(eighths, 1), 8)-1])))
		} else {
			cells.WriteString(empty)
		}
	}
	return cells.String()
}

// marks writes a row of letters below a chart, unless the row is blank.
func (p *Page) marks(letters []byte) {
	if strings.TrimSpace(string(letters)) != "" {
		p.line(spaces(chartIndent) + string(letters))
	}
}

// TimeLabels writes the start and the end of the axis below a chart.
func (p *Page) TimeLabels(a Axis) {
	from, to := a.clock(a.from), a.clock(a.to)
	p.line(spaces(chartIndent) + from + spaces(max(1, a.columns-len(from)-len(to))) + to)
}
