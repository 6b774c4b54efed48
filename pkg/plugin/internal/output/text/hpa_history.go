package text

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are the heights of the charts of an HPA's CPU metric and of its replicas.
const (
	readingRows = 5
	replicaRows = 4
)

// hpaHistory draws an HPA's past CPU metric and replica count, and lists its scalings.
func (p *Page) hpaHistory(b *report.Backtest, t *report.Timeline) {
	a := p.Axis(b.From, b.To, b.SliceSeconds)
	if b.Target != nil {
		title := "CPU OF THE MEAN POD" + words.If(b.Unit == report.PercentOfRequest, ", of its request")
		c := a.newChart(readingRows, title, b.Unit.Format)
		for _, point := range b.Actual.Series {
			if point.Reading != nil {
				c.addPoint(point.Timestamp, *point.Reading)
			}
		}
		c.addLine("target", *b.Target)
		p.Chart(c)
	}
	p.Chart(ReplicasChart(a, "REPLICAS", &b.Actual, b.MaxReplicas))
	p.scalingMarks(&b.Actual, a)
	p.TimeLabels(a)
	p.Note(words.Sentences(
		"Each column has the highest figure of its time, in UTC.",
		words.If(len(b.Actual.Scalings) > 0, "^ up, v down, x both."),
		basisNote(b.Basis), words.If(b.Basis["reading"] == report.Inferred, lagNote(t)), p.changesNote(b.Changes, a)))
	p.Scalings(b.Actual.Scalings, a)
}

// ReplicasChart returns a chart of a run's replica count, with a line at maxReplicas.
func ReplicasChart(a Axis, title string, run *report.Run, maxReplicas int32) *Chart {
	c := a.newChart(replicaRows, title, words.Number)
	for _, point := range run.Series {
		c.addPoint(point.Timestamp, float64(point.Replicas))
	}
	// A maximum far above the peak is left out, because it would flatten the bars.
	if maxReplicas/2 <= run.PeakReplicas {
		c.addLine("max", float64(maxReplicas))
	}
	return c
}

func (p *Page) scalingMarks(run *report.Run, a Axis) {
	marks := []byte(spaces(a.columns))
	for _, s := range run.Scalings {
		at := &marks[a.column(s.Timestamp)]
		mark := byte('v')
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

// Scalings writes a table of the scalings. If there are too many, it merges consecutive scalings and keeps the largest,
// preferring the newest among those of equal size.
func (p *Page) Scalings(all []report.Scaling, a Axis) {
	if len(all) == 0 {
		return
	}
	shown := all
	if !p.Wide && len(all) > maxHistoryRows {
		size := func(s report.Scaling) int32 { return max(s.To-s.From, s.From-s.To) }
		shown = mergeScalings(all)
		slices.SortStableFunc(shown, func(x, y report.Scaling) int { return cmp.Compare(size(x), size(y)) })
		shown = shown[max(0, len(shown)-maxHistoryRows):]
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
