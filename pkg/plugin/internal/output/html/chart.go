package html

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
)

// charts holds what the template draws as inline SVG. Every position is a percentage of the plot's width or height, so
// that a chart fits any screen while its text keeps its size.
type charts struct {
	Panels []panel
	Ticks  []tick
	// Range gives the start and the end of the axis in full, since the page may be read long afterwards.
	Range      string
	Highlights []band
	// Rollouts are drawn across every panel, and Starts and Scalings in a strip of their own.
	Rollouts, Starts, Scalings []mark
}

type panel struct {
	Title string
	// Above names the lines that are above the scale.
	Above string
	// Height is in em.
	Height float64
	// Top labels the top of the scale.
	Top string
	// Area and Outline are SVG paths.
	Area, Outline string
	Lines         []line
}

type line struct {
	Y     float64
	Label string
	Kind  view.LineKind
}

type tick struct {
	X     float64
	Label string
}

type band struct{ X, Width float64 }

type mark struct {
	X float64
	// Title is the tooltip.
	Title string
	Down  bool
}

// emPerRow converts a chart's height in lines of text to its height on the page.
const emPerRow = 1.2

func chartsOf(c *view.Charts) *charts {
	x := func(t time.Time) float64 { return rounded(100 * c.Position(t)) }
	converted := &charts{
		Panels:     slicex.Map(c.Panels, func(p *view.Chart) panel { return panelOf(p, x) }),
		Ticks:      slicex.Map(c.Ticks(), func(t view.Tick) tick { return tick{x(t.Time), t.Label} }),
		Range:      c.Clock.Timestamp(c.From) + " to " + c.Clock.Timestamp(c.To),
		Highlights: bandsOf(c.Highlights, x),
	}
	// A week can have thousands of marks, so only the first of each kind in each half percent of the axis is drawn.
	type place struct {
		kind view.MarkKind
		x    float64
	}
	taken := map[place]bool{}
	for _, m := range c.Marks {
		at := place{m.Kind, math.Floor(2 * x(m.Time))}
		if taken[at] {
			continue
		}
		taken[at] = true
		drawn := mark{x(m.Time), c.Clock.Time(m.Time) + ": " + m.Text, m.Kind == view.ScaleDownMark}
		switch m.Kind {
		case view.RolloutMark:
			converted.Rollouts = append(converted.Rollouts, drawn)
		case view.StartMark:
			converted.Starts = append(converted.Starts, drawn)
		default:
			converted.Scalings = append(converted.Scalings, drawn)
		}
	}
	return converted
}

// bandsOf returns the bands that cover the ranges. They do not overlap, and each is wide enough to be seen.
func bandsOf(ranges []report.TimeRange, x func(time.Time) float64) (bands []band) {
	const minWidth = 0.3
	byStart := func(a, b report.TimeRange) int { return a.From.Compare(b.From) }
	for _, r := range slices.SortedFunc(slices.Values(ranges), byStart) {
		from := x(r.From)
		if n := len(bands); n == 0 || from > bands[n-1].X+bands[n-1].Width {
			bands = append(bands, band{from, minWidth})
		}
		last := &bands[len(bands)-1]
		last.Width = rounded(max(last.Width, x(r.To)-last.X))
	}
	return bands
}

func panelOf(c *view.Chart, x func(time.Time) float64) panel {
	top, lines, above := c.Scale()
	y := func(figure float64) float64 { return rounded(100 - 100*figure/top) }
	p := panel{Title: c.Title, Above: above, Height: rounded(emPerRow * float64(c.Rows)), Top: c.Format(top)}
	p.Lines = slicex.Map(lines, func(l view.Line) line { return line{y(l.Figure), l.Label, l.Kind} })

	// A path goes in steps, as each figure holds for a whole slice of time. It is interrupted where there are no data.
	const touching = 0.05
	var area, outline strings.Builder
	for rest := c.Values; len(rest) > 0; {
		end := 1
		for end < len(rest) && x(rest[end].From)-x(rest[end-1].To) <= touching {
			end++
		}
		var steps strings.Builder
		for i, value := range rest[:end] {
			if i+1 == end || rest[i+1].Figure != value.Figure {
				fmt.Fprintf(&steps, "V%gH%g", y(value.Figure), x(value.To))
			}
		}
		fmt.Fprintf(&area, "M%g 100%sV100Z", x(rest[0].From), &steps)
		fmt.Fprintf(&outline, "M%g %g%s", x(rest[0].From), y(rest[0].Figure), &steps)
		rest = rest[end:]
	}
	p.Area, p.Outline = area.String(), outline.String()
	return p
}
