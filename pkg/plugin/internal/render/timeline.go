package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	chartRows    = 10
	maxStretches = 8
	// chartMargins is the room beside the chart: the scale on the left, the lines' names on the right.
	chartMargins = 32
)

// chartLine is a setting drawn across the chart.
type chartLine struct {
	name       string
	millicores float64
}

func chartLines(t *report.Timeline) (lines []chartLine) {
	if t.Limit != nil {
		lines = append(lines, chartLine{"limit", float64(*t.Limit)}, chartLine{"alert", *t.Alert})
	}
	if t.Request != nil {
		lines = append(lines, chartLine{"request", float64(*t.Request)})
	}
	if t.HPATarget != nil {
		lines = append(lines, chartLine{"HPA target", *t.HPATarget})
	}
	return lines
}

func (p *page) timelines(timelines []report.Timeline) {
	for i := range timelines {
		t := &timelines[i]
		p.block()
		if len(timelines) > 1 {
			p.line(p.paint(bold, t.Object.Kind+" "+t.Object.Name))
		}
		p.chart(t)
		resolution, pods := words.Seconds(t.ResolutionSeconds), words.Count(t.Pods, "pod")
		gone := fmt.Sprintf("%d no longer %s", t.GonePods, words.Pick(t.GonePods, "exists", "exist"))
		p.note(words.Sentences(
			fmt.Sprintf("Each column is the highest mean over about %s among %s, of which %s.", resolution, pods, gone),
			"S is a start. The lines are today's settings, and times are UTC. A blank column has no data."))
		p.stretches(t)
	}
}

func (p *page) chart(t *report.Timeline) {
	columns := max(p.Width-chartMargins, 16)
	span := t.To.Sub(t.From).Seconds()
	column := func(at time.Time) int {
		return min(max(int(at.Sub(t.From).Seconds()/span*float64(columns)), 0), columns-1)
	}
	heights := slices.Repeat([]float64{-1}, columns)
	for _, point := range t.Series {
		c := column(point.Timestamp.Add(-time.Duration(t.SliceSeconds / 2 * float64(time.Second))))
		heights[c] = max(heights[c], float64(point.Usage))
	}
	lines, top := chartLines(t), max(float64(t.Peak), 1)
	for _, line := range lines {
		top = max(top, line.millicores)
	}
	rule, wall := "-", "|"
	if p.Unicode {
		rule, wall = "┄", "│"
	}
	for row := chartRows - 1; row >= 0; row-- {
		var names []string
		for _, line := range lines {
			if max(0, int(math.Ceil(line.millicores/top*chartRows-1e-9))-1) == row {
				names = append(names, line.name+" "+cpu.Format(line.millicores))
			}
		}
		var cells strings.Builder
		for _, height := range heights {
			switch eighths := int(math.Round((height/top*chartRows - float64(row)) * 8)); {
			case eighths > 0, height >= 0 && row == 0:
				cells.WriteString(p.paint(cyan, string(p.levels()[min(max(eighths, 1), 8)-1])))
			case len(names) > 0:
				cells.WriteString(p.paint(faint, rule))
			default:
				cells.WriteByte(' ')
			}
		}
		scale := map[int]string{chartRows - 1: cpu.Format(math.Ceil(top)), 0: "0"}[row]
		p.line(fmt.Sprintf("%6s %s%s %s", scale, wall, cells.String(), strings.Join(names[:min(len(names), 1)], "")))
		for _, name := range names[min(len(names), 1):] {
			p.line(fmt.Sprintf("%6s %s%s %s", "", wall, cells.String(), name))
		}
	}
	starts := []byte(spaces(columns))
	for _, start := range t.Starts {
		starts[column(start)] = 'S'
	}
	if len(t.Starts) > 0 {
		p.line(spaces(8) + string(starts))
	}
	from, to := clock(t.From, t), clock(t.To, t)
	p.line(spaces(8) + from + spaces(max(1, columns-len(from)-len(to))) + to)
}

func clock(at time.Time, t *report.Timeline) string {
	if t.To.Sub(t.From) >= 12*time.Hour {
		return at.UTC().Format("Jan 2 15:04")
	}
	return at.UTC().Format(time.TimeOnly)
}

func (p *page) stretches(t *report.Timeline) {
	shown := t.Stretches
	if len(shown) == 0 {
		return
	}
	if !p.Wide {
		shown = shown[max(0, len(shown)-maxStretches):]
	}
	above := "ABOVE " + words.Number(t.AlertPercent) + "%"
	rows := newTable(left(above), right("FOR"), right("PEAK"), left("START-UP"), left("POD"))
	for _, s := range shown {
		rows.add(
			text(clock(s.From, t)),
			text(words.Seconds(s.Seconds)),
			amount(&s.Peak, ""),
			text(cmp.Or(onlyIf(s.InStartup, "yes"), "no")),
			text(s.Pod+onlyIf(s.Gone, " (gone)")),
		)
	}
	p.table(rows)
	if earlier := len(t.Stretches) - len(shown); earlier > 0 {
		p.note(fmt.Sprintf("-o wide adds %d earlier.", earlier))
	}
}
