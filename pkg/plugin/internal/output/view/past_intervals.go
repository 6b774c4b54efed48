package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// timeColumn formats the times in a table's column.
type timeColumn struct {
	clock  words.Clock
	layout string
	// zone is the zone of all the times. It is empty if the clocks change within the range.
	zone string
}

// timesBetween returns the format for the times of a range. They have a date only if the range has more than one.
func (p *Page) timesBetween(from, to time.Time) timeColumn {
	c := timeColumn{clock: words.Clock{Zone: p.Zone}, layout: time.TimeOnly}
	if !c.clock.SameDay(from, to) {
		c.layout = "Jan 2 15:04"
	}
	if c.clock.ZoneAt(from) == c.clock.ZoneAt(to) {
		c.zone = c.clock.ZoneAt(to)
	}
	return c
}

func (c timeColumn) column(header string) Column {
	return Left(header + words.If(c.zone != "", " ("+c.zone+")"))
}

func (c timeColumn) cell(t time.Time) Cell {
	return Plain(c.clock.In(t).Format(c.layout) + words.If(c.zone == "", " "+c.clock.ZoneAt(t)))
}

// pastIntervals adds the tables of a timeline. On a terminal, those are the HPA's scalings in the hpa command, and
// otherwise the intervals above the alert threshold.
func (p *Page) pastIntervals(r *report.Report, t *report.Timeline) {
	b := backtestOf(r, t)
	complete := p.showsAllHistory()
	if complete || !p.aboutHPAs || b == nil {
		p.alertIntervals(t)
	}
	if b != nil && (complete || p.aboutHPAs) {
		p.Scalings(b, b.Actual.Scalings)
	}
}

// alertIntervals adds a table of the intervals in which a pod was above the alert threshold. Of too many, it keeps the
// longest.
func (p *Page) alertIntervals(t *report.Timeline) {
	if len(t.AlertIntervals) == 0 {
		return
	}
	longestFirst := slices.SortedStableFunc(slices.Values(t.AlertIntervals), func(x, y report.Interval) int {
		return cmp.Or(cmp.Compare(y.Seconds, x.Seconds), y.From.Compare(x.From))
	})
	shown := First(p, longestFirst, p.FixedCapacity(maxHistoryRows), "interval")
	slices.SortStableFunc(shown, func(x, y report.Interval) int { return x.From.Compare(y.From) })

	times := p.timesBetween(t.Start(), t.To)
	anyStartup := slices.ContainsFunc(shown, func(s report.Interval) bool { return s.InStartup })
	rows := NewTable(
		times.column("AT "+words.Number(t.AlertPercent)+"% OF LIMIT"),
		Right("FOR"),
		Right("PEAK"),
		Left("START-UP").When(anyStartup),
		Left("POD"),
	)
	for _, s := range shown {
		rows.Add(
			times.cell(s.From),
			Plain(words.Seconds(s.Seconds)),
			Amount(&s.Peak, ""),
			Plain(cmp.Or(words.If(s.InStartup, "yes"), "no")),
			Plain(s.Pod+words.If(s.Gone, " (gone)")),
		)
	}
	p.Add(rows)
}

// mergeScalings merges consecutive scalings that have the same direction and cause, and are at most five minutes apart.
func mergeScalings(all []report.Scaling) (merged []report.Scaling) {
	const maxPause = 5 * time.Minute
	continues := func(previous, s report.Scaling) bool {
		return s.Why == previous.Why && s.Up() == previous.Up() && s.Timestamp.Sub(previous.Timestamp) <= maxPause
	}
	for i, s := range all {
		if i > 0 && continues(all[i-1], s) {
			merged[len(merged)-1].To = s.To
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// Scalings adds a table of scalings within a backtest's range. If there are too many, it merges consecutive scalings
// and keeps the largest, preferring the newest among those of equal size.
func (p *Page) Scalings(b *report.Backtest, all []report.Scaling) {
	if len(all) == 0 {
		return
	}
	shown := all
	if limit := p.FixedCapacity(maxHistoryRows); len(all) > limit {
		size := func(s report.Scaling) int32 { return max(s.To-s.From, s.From-s.To) }
		shown = mergeScalings(all)
		slices.SortStableFunc(shown, func(x, y report.Scaling) int { return cmp.Compare(size(x), size(y)) })
		shown = shown[max(0, len(shown)-limit):]
		slices.SortFunc(shown, func(x, y report.Scaling) int { return x.Timestamp.Compare(y.Timestamp) })
	}
	times := p.timesBetween(b.From, b.To)
	rows := NewTable(times.column("SCALED AT"), Right("FROM"), Right("TO"), Left("WHY"))
	for _, s := range shown {
		rows.Add(times.cell(s.Timestamp), Plain(fmt.Sprint(s.From)), Plain(fmt.Sprint(s.To)), Plain(s.Text))
	}
	if len(shown) < len(all) {
		rows.Note = fmt.Sprintf("These are the largest of %d scalings, with consecutive steps joined.", len(all))
		p.Omit(len(all)-len(shown), "more scaling")
	}
	p.Add(rows)
}
