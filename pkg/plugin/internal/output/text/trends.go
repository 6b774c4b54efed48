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
	// trendSlot is one cell of a sparkline: the usual time between two samples.
	trendSlot  = 15 * time.Second
	trendSlots = 40
)

var markLetters = map[report.MarkKind]rune{
	report.Started:     'S',
	report.BecameReady: 'R',
	report.Gone:        'x',
	report.ScaledUp:    '^',
	report.ScaledDown:  'v',
}

func (p *Page) levels() []rune {
	if p.Unicode {
		return []rune("▁▂▃▄▅▆▇█")
	}
	return []rune("_.-=+*%#")
}

// trends draws pods on one scale, so that they can be compared. A node has its own.
func (p *Page) trends(r *report.Report) {
	if len(r.Trends) == 0 {
		return
	}
	slotsAgo := func(t time.Time) int { return int(max(0, r.CapturedAt.Sub(t)) / trendSlot) }
	eventful := func(t report.Trend) bool {
		return slices.ContainsFunc(t.Marks, func(m report.Mark) bool { return slotsAgo(m.Time) < trendSlots })
	}
	// A long list keeps its first rows, and as many of those in which something happened.
	var shown []report.Trend
	longest, highest, room := 0, map[string]int64{}, p.Capacity([...]int{10, 8, 5, 3})
	for i, t := range r.Trends {
		if i < room || eventful(t) && len(shown)-room < room {
			shown, longest = append(shown, t), max(longest, width(t.Object.Name))
			for _, point := range t.Series {
				highest[t.Object.Kind] = max(highest[t.Object.Kind], point.Usage)
			}
		}
	}
	slots := min(trendSlots, max(p.Width-longest-len("  12345m  "), 8))
	span := strings.ToUpper(words.Duration(time.Duration(slots) * trendSlot))
	t := NewTable(Left(""), Right("NOW"), drawn("LAST "+span))
	for _, trend := range shown {
		name, now := trend.Object.Name, Plain(Unknown)
		line := []rune(spaces(slots))
		for i, point := range trend.Series {
			// A sample is a mean since the one before, so it fills that time too.
			oldest := slotsAgo(point.Timestamp)
			if i > 0 {
				oldest = min(oldest+2, max(oldest, slotsAgo(trend.Series[i-1].Timestamp)-1))
			}
			for ago := slotsAgo(point.Timestamp); ago <= oldest && ago < slots; ago++ {
				line[slots-1-ago] = p.levels()[point.Usage*7/max(highest[trend.Object.Kind], 1)]
			}
			if slotsAgo(point.Timestamp) < 8 {
				now = Amount(&point.Usage, "")
			}
		}
		previous := -1
		for _, mark := range trend.Marks {
			if ago := slotsAgo(mark.Time); ago < slots {
				previous = min(max(slots-1-ago, previous+1), slots-1) // a mark does not hide the one before
				line[previous] = markLetters[mark.Kind]
			}
			if mark.Kind == report.Gone {
				now = Plain("gone")
			} else if mark.Replicas != nil {
				now = Plain(fmt.Sprintf("x%d", *mark.Replicas))
			}
		}
		t.Add(Plain(name), now, Cell{string(line), cyan})
	}
	p.Table(t)
	p.Note(words.Sentences(
		words.If(highest["Pod"] > 0, "A pod's full cell is "+cpu.Format(highest["Pod"])+"."),
		"S started, R Ready, x gone, ^ v scaled.",
		words.If(len(shown) < len(r.Trends), fmt.Sprintf("-o wide adds %d more.", len(r.Trends)-len(shown)))))
}

// Lines writes one frame of a watch as lines that each start with the time: what happened after told, the
// answer, and for a list its rows.
func Lines(w io.Writer, r *report.Report, told time.Time, draw View, options Options) error {
	p := NewPage(w, options)
	at := func(t time.Time, line string) { p.line(t.UTC().Format(time.RFC3339) + " " + line) }
	for _, trend := range r.Trends {
		for _, mark := range trend.Marks {
			if !told.IsZero() && mark.Time.After(told) {
				line := trend.Object.Kind + " " + trend.Object.Name + ": " + string(mark.Kind)
				if mark.Replicas != nil {
					line += fmt.Sprintf(" to %d", *mark.Replicas)
				}
				at(mark.Time, line)
			}
		}
	}
	if !options.NoHeaders {
		at(r.CapturedAt, cmp.Or(words.Sentences(asChanged(r).Answer...), "Nothing matches."))
		for _, gap := range r.Gaps {
			at(r.CapturedAt, "unknown: "+gap.What+": "+gap.Why)
		}
	}
	var rows strings.Builder
	if list := len(r.Pods) > 1 || len(r.Nodes) > 1 || len(r.Pods) == 0 && len(r.HPAs) > 1; list || options.NoHeaders {
		options.NoHeaders = true
		if err := draw(&rows, r, options); err != nil {
			return err
		}
	}
	for row := range strings.Lines(rows.String()) {
		at(r.CapturedAt, "  "+strings.TrimSuffix(row, "\n"))
	}
	return p.Flush()
}
