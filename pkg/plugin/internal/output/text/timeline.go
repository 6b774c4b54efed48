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
	useRows        = 10
	throttlingRows = 3
	// pastRows is how many stretches or scalings are listed, and pastChanges how many changes.
	pastRows    = 8
	pastChanges = 3
)

// past draws each timeline. In a view of HPAs, the HPA's own takes the place of its workload's.
func (p *Page) past(r *report.Report) {
	for i := range r.Timelines {
		t := &r.Timelines[i]
		if p.Block(); len(r.Timelines) > 1 {
			p.Paragraph(Cell{}, 0, Cell{t.Object.Kind + " " + t.Object.Name, Bold})
		}
		hpa := slices.IndexFunc(r.Backtests, func(b report.Backtest) bool { return b.Workload == t.Object })
		if hpa >= 0 && p.aboutHPAs {
			if p.hpaPast(&r.Backtests[hpa], t); !p.Wide {
				continue
			}
			p.Block()
		}
		p.timeline(t)
	}
}

func (p *Page) timeline(t *report.Timeline) {
	a := p.Axis(t.Start(), t.To, t.SliceSeconds)
	use := useChart(t, a)
	p.Chart(use)
	starts := []byte(spaces(a.columns))
	for _, start := range t.Starts {
		starts[a.column(start)] = 'S'
	}
	p.marks(starts)
	throttled := t.Throttling != nil && t.Throttling.PeakPercent >= 1
	if throttled {
		c := a.NewChart(throttlingRows, "THROTTLED, of periods", words.Percent)
		for _, point := range t.Throttling.Series {
			c.raise(point.Timestamp, point.Percent)
		}
		p.Chart(c)
	}
	p.Times(a)
	gone := fmt.Sprintf(", of which %d no longer %s", t.GonePods, words.Pick(t.GonePods, "exists", "exist"))
	p.Note(words.Sentences(
		fmt.Sprintf("Each column is the highest mean over about %s among %s%s.",
			words.Seconds(t.ResolutionSeconds), words.Count(t.Pods, "pod"), words.If(t.GonePods > 0, gone)),
		lagNote(t),
		words.If(t.Throttling != nil && !throttled, "None was throttled."),
		words.If(len(t.Starts) > 0, "S is a start."),
		"The lines are today's settings"+words.If(len(t.Basis) > 0, ", assumed for the past too")+", and times are UTC.",
		words.If(slices.Min(use.heights) < 0, "A blank column has no data."),
		p.changesNote(t.Changes, a)))
	p.stretches(t, a)
}

func useChart(t *report.Timeline, a axis) *chart {
	c := a.NewChart(useRows, "", cpu.Format[float64])
	for _, point := range t.Series {
		c.raise(point.Timestamp, float64(point.Usage))
	}
	if t.Limit != nil {
		c.rule("limit", float64(*t.Limit))
		c.rule("alert", *t.Alert)
	}
	if t.Request != nil {
		c.rule("request", float64(*t.Request))
	}
	if t.HPATarget != nil {
		c.rule("HPA target", *t.HPATarget)
	}
	return c
}

func lagNote(t *report.Timeline) string {
	return words.If(t.LagSeconds > 0, fmt.Sprintf("This store's times can be %s off, so a spike under %s reads low.",
		words.Seconds(t.LagSeconds), words.Seconds(t.ResolutionSeconds)))
}

func (p *Page) changesNote(changes []report.SettingChange, a axis) string {
	earlier := 0
	if !p.Wide {
		earlier = max(0, len(changes)-pastChanges)
	}
	var sentences []string
	for _, c := range changes[earlier:] {
		sentences = append(sentences, "At "+a.clock(c.Timestamp)+", "+c.Text+".")
	}
	more := words.If(earlier > 0, "-o wide adds "+words.Count(earlier, "earlier change")+".")
	return words.Sentences(append(sentences, more)...)
}

func (p *Page) stretches(t *report.Timeline, a axis) {
	shown := t.AlertIntervals
	if len(shown) == 0 {
		return
	}
	if !p.Wide {
		shown = shown[max(0, len(shown)-pastRows):]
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
