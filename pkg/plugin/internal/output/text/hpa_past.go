package text

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	readingRows = 5
	replicaRows = 4
)

func (p *Page) hpaPast(b *report.Backtest, t *report.Timeline) {
	a := p.Axis(b.From, b.To, b.SliceSeconds)
	if b.Target != nil {
		title := "CPU OF THE MEAN POD" + words.If(b.Unit == report.PercentOfRequest, ", of its request")
		c := a.NewChart(readingRows, title, b.Unit.Format)
		for _, point := range b.Actual.Series {
			if point.Reading != nil {
				c.raise(point.Timestamp, *point.Reading)
			}
		}
		c.rule("target", *b.Target)
		p.Chart(c)
	}
	p.Chart(ReplicasChart(a, "REPLICAS", &b.Actual, b.MaxReplicas))
	p.scalingMarks(&b.Actual, a)
	p.Times(a)
	p.Note(words.Sentences(
		"Each column has the highest figure of its time, in UTC.",
		words.If(len(b.Actual.Scalings) > 0, "^ up, v down, x both."),
		basisNote(b.Basis), words.If(b.Basis["reading"] == report.Inferred, lagNote(t)), p.changesNote(b.Changes, a)))
	p.Scalings(b.Actual.Scalings, a)
}

func ReplicasChart(a axis, title string, run *report.Run, most int32) *chart {
	c := a.NewChart(replicaRows, title, words.Number)
	for _, point := range run.Series {
		c.raise(point.Timestamp, float64(point.Replicas))
	}
	if most/2 <= run.PeakReplicas { // a far one would flatten the rest
		c.rule("max", float64(most))
	}
	return c
}

func (p *Page) scalingMarks(run *report.Run, a axis) {
	marks := []byte(spaces(a.columns))
	for _, s := range run.Scalings {
		mark, at := byte('v'), &marks[a.column(s.Timestamp)]
		if s.Up() {
			mark = '^'
		}
		if *at != ' ' && *at != mark {
			mark = 'x'
		}
		*at = mark
	}
	p.marks(marks)
}

func basisNote(basis report.Basis) string {
	assumed := basis.AssumedSettings()
	return words.Sentences(
		words.If(basis["replicas"] == report.Inferred, "Replicas are counted from the pods' series."),
		words.If(basis["reading"] == report.Inferred, "The reading is worked out from the pods' counters."),
		words.If(len(assumed) > 0, fmt.Sprintf("Today's %s %s assumed throughout.",
			words.All(assumed, "and"), words.Pick(len(assumed), "is", "are"))))
}

// joinSteps makes one of the scalings that soon follow each other in one direction, for one reason.
func joinSteps(all []report.Scaling) (joined []report.Scaling) {
	const soon = 5 * time.Minute
	for i, s := range all {
		if i > 0 && s.Why == all[i-1].Why && s.Up() == all[i-1].Up() && s.Timestamp.Sub(all[i-1].Timestamp) <= soon {
			joined[len(joined)-1].To = s.To
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// Scalings lists all that there is room for: the largest, and among equals the newest.
func (p *Page) Scalings(all []report.Scaling, a axis) {
	if len(all) == 0 {
		return
	}
	shown := all
	if !p.Wide && len(all) > pastRows {
		size := func(s report.Scaling) int32 { return max(s.To-s.From, s.From-s.To) }
		shown = joinSteps(all)
		slices.SortStableFunc(shown, func(x, y report.Scaling) int { return cmp.Compare(size(x), size(y)) })
		shown = shown[max(0, len(shown)-pastRows):]
		slices.SortFunc(shown, func(x, y report.Scaling) int { return x.Timestamp.Compare(y.Timestamp) })
	}
	rows := NewTable(Left("SCALED AT"), Right("FROM"), Right("TO"), Left("WHY"))
	for _, s := range shown {
		rows.Add(Plain(a.clock(s.Timestamp)), Plain(fmt.Sprint(s.From)), Plain(fmt.Sprint(s.To)), Plain(s.Text))
	}
	p.Table(rows)
	if len(shown) < len(all) {
		p.Note(fmt.Sprintf("These are the largest moves, with their steps joined. -o wide lists all %d.", len(all)))
	}
}
