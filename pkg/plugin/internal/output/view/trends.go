package view

import (
	"fmt"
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

// BarGlyphs are the eight characters for a vertical bar, from the lowest to the highest.
var BarGlyphs = []rune("▁▂▃▄▅▆▇█")

// trends adds a sparkline for each object of a watch. All objects of one kind share a scale, so that they can be
// compared.
func (p *Page) trends(r *report.Report) {
	if len(r.Trends) == 0 {
		return
	}
	p.Section("Trend").Uncounted = true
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
			longest = max(longest, len(t.Object.Name))
			for _, point := range t.Series {
				highest[t.Object.Kind] = max(highest[t.Object.Kind], point.Usage)
			}
		}
	}
	slots := min(trendSlots, max(p.Width-longest-len("  12345m  "), minTrendSlots))
	window := strings.ToUpper(words.Duration(time.Duration(slots) * trendSlot))
	t := NewTable(Left(""), Right("NOW"), Column{Header: "LAST " + window, Kind: SparklineColumn})
	for _, trend := range shown {
		now := Plain(Unknown)
		line := slices.Repeat([]rune{' '}, slots)
		for i, point := range trend.Series {
			// A sample is the mean since the previous sample, so it also fills up to two cells before its own.
			oldest := slotsAgo(point.Timestamp)
			if i > 0 {
				oldest = min(oldest+2, max(oldest, slotsAgo(trend.Series[i-1].Timestamp)-1))
			}
			for ago := slotsAgo(point.Timestamp); ago <= oldest && ago < slots; ago++ {
				line[slots-1-ago] = BarGlyphs[point.Usage*7/max(highest[trend.Object.Kind], 1)]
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
		t.Add(Plain(trend.Object.Name), now, Styled(string(line), Sparkline))
	}
	t.Note = words.Sentences(
		words.If(highest["Pod"] > 0, "A pod's full cell is "+cpu.Format(highest["Pod"])+"."),
		"S started, R Ready, x gone, ^ v scaled.")
	p.Omit(len(r.Trends)-len(shown), "more sparkline")
	p.Add(t)
}
