package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// trendSlot is the time that one cell of a sparkline covers, which is the usual time between two samples.
	trendSlot = 15 * time.Second
	// trendSlots and minTrendSlots are the largest and the smallest number of cells in a sparkline.
	trendSlots    = 40
	minTrendSlots = 8
	// currentSlots is the age, in cells, from which a sample is too old for the NOW column.
	currentSlots = 8
)

var markLetters = map[report.MarkKind]rune{
	report.Started:     'S',
	report.BecameReady: 'R',
	report.Gone:        'x',
	report.ScaledUp:    '^',
	report.ScaledDown:  'v',
}

// barGlyphs returns the eight characters for a vertical bar, from the lowest to the highest.
func (p *Page) barGlyphs() []rune {
	if p.Unicode {
		return []rune("▁▂▃▄▅▆▇█")
	}
	return []rune("_.-=+*%#")
}

// trends draws a sparkline for each object of a watch. All objects of one kind share a scale, so that they can be
// compared.
func (p *Page) trends(r *report.Report) {
	if len(r.Trends) == 0 {
		return
	}
	slotsAgo := func(t time.Time) int { return int(max(0, r.CapturedAt.Sub(t)) / trendSlot) }
	hasRecentMark := func(t report.Trend) bool {
		return slices.ContainsFunc(t.Marks, func(m report.Mark) bool { return slotsAgo(m.Time) < trendSlots })
	}
	// Of a long list, show the first rows, and up to as many again of the later rows that have a recent event.
	var shown []report.Trend
	longest := 0
	highest := map[string]int64{}
	limit := p.Capacity([...]int{10, 8, 5, 3})
	for i, t := range r.Trends {
		if i < limit || hasRecentMark(t) && len(shown)-limit < limit {
			shown = append(shown, t)
			longest = max(longest, width(t.Object.Name))
			for _, point := range t.Series {
				highest[t.Object.Kind] = max(highest[t.Object.Kind], point.Usage)
			}
		}
	}
	slots := min(trendSlots, max(p.Width-longest-len("  12345m  "), minTrendSlots))
	window := strings.ToUpper(words.Duration(time.Duration(slots) * trendSlot))
	t := NewTable(Left(""), Right("NOW"), graphic("LAST "+window))
	for _, trend := range shown {
		now := Plain(Unknown)
		line := []rune(spaces(slots))
		for i, point := range trend.Series {
			// A sample is the mean since the previous sample, so it also fills up to two cells before its own.
			oldest := slotsAgo(point.Timestamp)
			if i > 0 {
				oldest = min(oldest+2, max(oldest, slotsAgo(trend.Series[i-1].Timestamp)-1))
			}
			for ago := slotsAgo(point.Timestamp); ago <= oldest && ago < slots; ago++ {
				line[slots-1-ago] = p.barGlyphs()[point.Usage*7/max(highest[trend.Object.Kind], 1)]
			}
			if slotsAgo(point.Timestamp) < currentSlots {
				now = Amount(&point.Usage, "")
			}
		}
		previous := -1
		for _, mark := range trend.Marks {
			if ago := slotsAgo(mark.Time); ago < slots {
				// Move a mark to the right if it would overwrite the previous mark.
				previous = min(max(slots-1-ago, previous+1), slots-1)
				line[previous] = markLetters[mark.Kind]
			}
			if mark.Kind == report.Gone {
				now = Plain("gone")
			} else if mark.Replicas != nil {
				now = Plain(fmt.Sprintf("x%d", *mark.Replicas))
			}
		}
		t.Add(Plain(trend.Object.Name), now, Cell{string(line), cyan})
	}
	p.Table(t)
	p.Note(words.Sentences(
		words.If(highest["Pod"] > 0, "A pod's full cell is "+cpu.Format(highest["Pod"])+"."),
		"S started, R Ready, x gone, ^ v scaled.",
		words.If(len(shown) < len(r.Trends), fmt.Sprintf("-o wide adds %d more.", len(r.Trends)-len(shown)))))
}

// WatchLines writes one frame of a watch for a pipe, as lines that each start with a timestamp. It writes the events
// later than since, then the answer, and then the rows if the view is a list. If since is zero, it writes no events.
func WatchLines(w io.Writer, r *report.Report, since time.Time, draw View, options Options) error {
	p := NewPage(w, options)
	writeAt := func(t time.Time, line string) { p.line(t.UTC().Format(time.RFC3339) + " " + line) }
	for _, trend := range r.Trends {
		for _, mark := range trend.Marks {
			if !since.IsZero() && mark.Time.After(since) {
				line := trend.Object.Kind + " " + trend.Object.Name + ": " + string(mark.Kind)
				if mark.Replicas != nil {
					line += fmt.Sprintf(" to %d", *mark.Replicas)
				}
				writeAt(mark.Time, line)
			}
		}
	}
	if !options.NoHeaders {
		writeAt(r.CapturedAt, cmp.Or(words.Sentences(afterChange(r).Answer...), "Nothing matches."))
		for _, gap := range r.Gaps {
			writeAt(r.CapturedAt, "unknown: "+gap.What+": "+gap.Why)
		}
	}
	var rows strings.Builder
	isList := len(r.Pods) > 1 || len(r.Nodes) > 1 || len(r.Pods) == 0 && len(r.HPAs) > 1
	if isList || options.NoHeaders {
		options.NoHeaders = true
		if err := draw(&rows, r, options); err != nil {
			return err
		}
	}
	for row := range strings.Lines(rows.String()) {
		writeAt(r.CapturedAt, "  "+strings.TrimSuffix(row, "\n"))
	}
	return p.Flush()
}
