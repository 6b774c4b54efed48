package text

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

const (
	// usageRows and throttlingRows are the heights of the two charts.
	usageRows      = 10
	throttlingRows = 3
	// maxHistoryRows limits the alert intervals or scalings that are listed without -o wide.
	maxHistoryRows = 8
	// maxSettingChanges limits the changes of settings that are listed without -o wide.
	maxSettingChanges = 3
)

// timelines draws each timeline. In the hpa command it draws the HPA's history instead of its workload's timeline, or
// both in a wide view.
func (p *Page) timelines(r *report.Report) {
	for i := range r.Timelines {
		t := &r.Timelines[i]
		p.Block()
		if len(r.Timelines) > 1 {
			p.Paragraph(Cell{}, 0, Cell{t.Object.Kind + " " + t.Object.Name, Bold})
		}
		hpa := slices.IndexFunc(r.Backtests, func(b report.Backtest) bool { return b.Workload == t.Object })
		if hpa >= 0 && p.aboutHPAs {
			p.hpaHistory(&r.Backtests[hpa], t)
			if !p.Wide {
				continue
			}
			p.Block()
		}
		p.timeline(t)
	}
}

func (p *Page) timeline(t *report.Timeline) {
	a := p.Axis(t.Start(), t.To, t.SliceSeconds)
	usage := usageChart(t, a)
	p.Chart(usage)
	starts := []byte(spaces(a.columns))
	for _, start := range t.Starts {
		starts[a.column(start)] = 'S'
	}
	p.marks(starts)
	throttled := t.Throttling != nil && t.Throttling.PeakPercent >= 1
	if throttled {
		c := a.newChart(throttlingRows, "THROTTLED, of periods", words.Percent)
		for _, point := range t.Throttling.Series {
			c.addPoint(point.Timestamp, point.Percent)
		}
		p.Chart(c)
	}
	p.TimeLabels(a)
	gone := fmt.Sprintf(", of which %d no longer %s", t.GonePods, words.Pick(t.GonePods, "exists", "exist"))
	assumed := words.If(len(t.Basis) > 0, ", assumed for the past too")
	p.Note(words.Sentences(
		fmt.Sprintf("Each column is the highest mean over about %s among %s%s.",
			words.Seconds(t.ResolutionSeconds), words.Count(t.Pods, "pod"), words.If(t.GonePods > 0, gone)),
		lagNote(t),
		words.If(t.Throttling != nil && !throttled, "None was throttled."),
		words.If(len(t.Starts) > 0, "S is a start."),
		"The lines are today's settings"+assumed+", and times are UTC.",
		words.If(slices.Min(usage.heights) < 0, "A blank column has no data."),
		p.changesNote(t.Changes, a)))
	p.alertIntervals(t, a)
}

func usageChart(t *report.Timeline, a Axis) *Chart {
	c := a.newChart(usageRows, "", cpu.Format[float64])
	for _, point := range t.Series {
		c.addPoint(point.Timestamp, float64(point.Usage))
	}
	if t.Limit != nil {
		c.addLine("limit", float64(*t.Limit))
		c.addLine("alert", *t.Alert)
	}
	if t.Request != nil {
		c.addLine("request", float64(*t.Request))
	}
	if t.HPATarget != nil {
		c.addLine("HPA target", *t.HPATarget)
	}
	return c
}

func lagNote(t *report.Timeline) string {
	return words.If(t.LagSeconds > 0, fmt.Sprintf("This store's times can be %s off, so a spike under %s reads low.",
		words.Seconds(t.LagSeconds), words.Seconds(t.ResolutionSeconds)))
}

func (p *Page) changesNote(changes []report.SettingChange, a Axis) string {
	earlier := 0
	if !p.Wide {
		earlier = max(0, len(changes)-maxSettingChanges)
	}
	var sentences []string
	for _, c := range changes[earlier:] {
		sentences = append(sentences, "At "+a.clock(c.Timestamp)+", "+c.Text+".")
	}
	more := words.If(earlier > 0, "-o wide adds "+words.Count(earlier, "earlier change")+".")
	return words.Sentences(append(sentences, more)...)
}

// alertIntervals writes a table of the most recent intervals in which a pod was above the alert threshold.
func (p *Page) alertIntervals(t *report.Timeline, a Axis) {
	shown := t.AlertIntervals
	if len(shown) == 0 {
		return
	}
	if !p.Wide {
		shown = shown[max(0, len(shown)-maxHistoryRows):]
	}
	above := "ABOVE " + words.Number(t.AlertPercent) + "%"
	rows := NewTable(Left(above), Right("FOR"), Right("PEAK"), Left("START-UP"), Left("POD"))
	for _, s := range shown {
		rows.Add(
			Plain(a.clock(s.From)),
			Plain(words.Seconds(s.Seconds)),
			Amount(&s.Peak, ""),
			Plain(cmp.Or(words.If(s.InStartup, "yes"), "no")),
			Plain(s.Pod+words.If(s.Gone, " (gone)")),
		)
	}
	p.Table(rows)
	if earlier := len(t.AlertIntervals) - len(shown); earlier > 0 {
		p.Note(fmt.Sprintf("-o wide adds %d earlier.", earlier))
	}
}
