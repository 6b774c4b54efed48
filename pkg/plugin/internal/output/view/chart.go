package view

import (
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Charts are one or more charts above one another, on the same time axis.
type Charts struct {
	report.TimeRange
	// Clock gives the zone of the axis.
	Clock  words.Clock
	Panels []*Chart
	// Marks are the events on the axis, and Highlights are the times that an alarm is about.
	Marks      []Mark
	Highlights []report.TimeRange
}

// Position returns where a time is on the axis, from 0 to 1.
func (c *Charts) Position(t time.Time) float64 {
	return min(max(t.Sub(c.From).Seconds()/c.To.Sub(c.From).Seconds(), 0), 1)
}

// ShareScale gives all the charts the same scale, so that they can be compared.
func (c *Charts) ShareScale() {
	var highest float64
	for _, panel := range c.Panels {
		top, _, _ := panel.Scale()
		highest = max(highest, top)
	}
	for _, panel := range c.Panels {
		panel.sharedTop = highest
	}
}

// MarkKind says what happened at a mark. Its value is the name for a legend.
type MarkKind string

// These are the kinds of mark.
const (
	RolloutMark   MarkKind = "rollout"
	StartMark     MarkKind = "pod start"
	ScaleUpMark   MarkKind = "scale-up"
	ScaleDownMark MarkKind = "scale-down"
)

// Mark is an event on the time axis.
type Mark struct {
	Time time.Time
	Kind MarkKind
	// Text describes the event in a few words.
	Text string
}

// Chart shows one figure over time.
type Chart struct {
	Title string
	// Rows is the chart's height, in lines of text.
	Rows int
	// Values are in order of time. Any time between two of them has no data.
	Values []Value
	// Lines mark settings, such as the limit.
	Lines []Line
	// Format formats a value with its unit.
	Format func(float64) string

	// sharedTop is the top of a scale that the chart shares with others, or zero.
	sharedTop float64
}

// Value is a chart's figure during some time.
type Value struct {
	report.TimeRange
	Figure float64
}

// Line is a horizontal line across a chart.
type Line struct {
	Kind   LineKind
	Label  string
	Figure float64
}

// LineKind says what a line stands for, so that it can look the same in every chart.
type LineKind string

// These are the kinds of line. A ceiling is a limit, or the maximum of an HPA.
const (
	CeilingLine LineKind = "ceiling"
	AlertLine   LineKind = "alert"
	RequestLine LineKind = "request"
	TargetLine  LineKind = "target"
)

// addSlice adds the figure of the time slice that ends at end.
func (c *Chart) addSlice(end time.Time, seconds, figure float64) {
	from := end.Add(-time.Duration(seconds * float64(time.Second)))
	c.Values = append(c.Values, Value{report.TimeRange{From: from, To: end}, figure})
}

// addLine adds a line, unless its figure is nil.
func (c *Chart) addLine(kind LineKind, name string, figure *float64) {
	if figure != nil {
		c.Lines = append(c.Lines, Line{kind, name + " " + c.Format(*figure), *figure})
	}
}

// maxLineFactor is how far above the highest value a line may be and still be drawn.
const maxLineFactor = 1.5

// Scale returns the figure at the top of the chart, and the lines that fit below it. The chart is scaled to its data,
// so a line far above them is not drawn. Instead, above names such lines, as in "above the chart: limit 1000m".
func (c *Chart) Scale() (top float64, drawn []Line, above string) {
	peak := 1.0
	for _, value := range c.Values {
		peak = max(peak, value.Figure)
	}
	top = max(peak, c.sharedTop)
	var labels []string
	for _, line := range c.Lines {
		if line.Figure > max(maxLineFactor*peak, c.sharedTop) {
			labels = append(labels, line.Label)
			continue
		}
		top = max(top, line.Figure)
		drawn = append(drawn, line)
	}
	return top, drawn, words.If(len(labels) > 0, "above the chart: "+strings.Join(labels, ", "))
}

// Tick is a labelled time on the axis.
type Tick struct {
	Time  time.Time
	Label string
}

const day = 24 * time.Hour

// tickSteps are the round distances between two ticks. Each is at most twice the one before, so that an axis always
// gets at least half of maxTicks.
var tickSteps = []time.Duration{
	10 * time.Second, 15 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 3 * time.Minute, 5 * time.Minute,
	10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 2 * day, 4 * day, 7 * day, 14 * day, 28 * day, 56 * day, 112 * day,
}

const maxTicks = 6

// Ticks returns three to six round times of the local clock. A tick at midnight is labelled with its date.
func (c *Charts) Ticks() (ticks []Tick) {
	length := c.To.Sub(c.From)
	i := slices.IndexFunc(tickSteps, func(step time.Duration) bool { return length < maxTicks*step })
	step := (length / maxTicks).Truncate(day) + day
	if i >= 0 {
		step = tickSteps[i]
	}
	layout := "15:04"
	if step < time.Minute {
		layout = time.TimeOnly
	}
	start := c.Clock.In(c.From)
	// time.Date counts on the local clock, so the ticks stay round across a change to or from summer time.
	for seconds := 0; ; seconds += int(step.Seconds()) {
		at := time.Date(start.Year(), start.Month(), start.Day(), 0, 0, seconds, 0, start.Location())
		switch {
		case at.After(c.To):
			return ticks
		case at.Before(c.From):
		case at.Format(time.TimeOnly) == "00:00:00":
			ticks = append(ticks, Tick{at, at.Format("Jan 2")})
		default:
			ticks = append(ticks, Tick{at, at.Format(layout)})
		}
	}
}

// Zone names the zone of the axis. It names both zones if the clocks change within the range.
func (c *Charts) Zone() string {
	return strings.Join(slices.Compact([]string{c.Clock.ZoneAt(c.From), c.Clock.ZoneAt(c.To)}), "/")
}
