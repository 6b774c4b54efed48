package text

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// chartMargins is the room beside a chart: the scale on the left, the lines' names on the right.
const chartMargins = 32

// axis is the stretch of time that charts above one another share.
type axis struct {
	from, to time.Time
	// slice is the time that a point covers, up to its timestamp.
	slice   time.Duration
	columns int
}

func (p *Page) Axis(from, to time.Time, sliceSeconds float64) axis {
	return axis{from, to, time.Duration(sliceSeconds * float64(time.Second)), max(p.Width-chartMargins, 16)}
}

func (a axis) column(at time.Time) int {
	return min(max(int(at.Sub(a.from).Seconds()/a.to.Sub(a.from).Seconds()*float64(a.columns)), 0), a.columns-1)
}

func (a axis) clock(at time.Time) string {
	if a.to.Sub(a.from) >= 12*time.Hour {
		return at.UTC().Format("Jan 2 15:04")
	}
	return at.UTC().Format(time.TimeOnly)
}

// chart is a column for each part of an axis.
type chart struct {
	axis
	rows int
	// heights are negative where there is no data.
	heights []float64
	lines   []chartLine
	// Top, if it is above all that is drawn, lets two charts share a scale.
	Top float64

	title string
	scale func(float64) string
}

// chartLine is a setting drawn across a chart.
type chartLine struct {
	name   string
	height float64
}

func (a axis) NewChart(rows int, title string, scale func(float64) string) *chart {
	return &chart{axis: a, rows: rows, heights: slices.Repeat([]float64{-1}, a.columns), title: title, scale: scale}
}

// raise keeps the highest point of a column.
func (c *chart) raise(sliceEnd time.Time, height float64) {
	column := c.column(sliceEnd.Add(-c.slice / 2))
	c.heights[column] = max(c.heights[column], height)
}

func (c *chart) rule(name string, height float64) {
	c.lines = append(c.lines, chartLine{name + " " + c.scale(height), height})
}

func (c *chart) Height() float64 {
	top := max(slices.Max(c.heights), c.Top, 1)
	for _, line := range c.lines {
		top = max(top, line.height)
	}
	return top
}

func (p *Page) Chart(c *chart) {
	top, wall, rows := c.Height(), "|", float64(c.rows)
	if p.Unicode {
		wall = "│"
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
		p.line(fmt.Sprintf("%6s %s%s %s", scale, wall, cells, strings.Join(names[:min(len(names), 1)], "")))
		for _, name := range names[min(len(names), 1):] {
			p.line(fmt.Sprintf("%6s %s%s %s", "", wall, cells, name))
		}
	}
}

const chartIndent = len("1000m  |")

func (p *Page) chartRow(heights []float64, rowHeight float64, row int, ruled bool) string {
	empty := " "
	if ruled && p.Unicode {
		empty = p.paint(Faint, "┄")
	} else if ruled {
		empty = p.paint(Faint, "-")
	}
	var cells strings.Builder
	for _, height := range heights {
		if eighths := int(math.Round((height/rowHeight - float64(row)) * 8)); eighths > 0 || height >= 0 && row == 0 {
			cells.WriteString(p.paint(cyan, string(p.levels()[min(max(eighths, 1), 8)-1])))
		} else {
			cells.WriteString(empty)
		}
	}
	return cells.String()
}

// marks draws a row of letters below a chart, if there are any.
func (p *Page) marks(letters []byte) {
	if strings.TrimSpace(string(letters)) != "" {
		p.line(spaces(chartIndent) + string(letters))
	}
}

func (p *Page) Times(a axis) {
	from, to := a.clock(a.from), a.clock(a.to)
	p.line(spaces(chartIndent) + from + spaces(max(1, a.columns-len(from)-len(to))) + to)
}
