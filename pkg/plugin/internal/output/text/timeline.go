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
func (p *page) past(r *report.Report) {
	for i := range r.Timelines {
		t := &r.Timelines[i]
		if p.block(); len(r.Timelines) > 1 {
			p.paragraph(cell{}, 0, cell{t.Object.Kind + " " + t.Object.Name, bold})
		}
		hpa := slices.IndexFunc(r.Backtests, func(b report.Backtest) bool { return b.Workload == t.Object })
		if hpa >= 0 && p.aboutHPAs {
			if p.hpaPast(&r.Backtests[hpa], t); !p.Wide {
				continue
			}
			p.block()
		}
		p.timeline(t)
	}
}

func (p *page) timeline(t *report.Timeline) {
	a := p.axis(t.Start(), t.To, t.SliceSeconds)
	use := useChart(t, a)
	p.chart(use)
	starts := []byte(spaces(a.columns))
	for _, start := range t.Starts {
		starts[a.column(start)] = 'S'
	}
	p.marks(starts)
	throttled := t.Throttling != nil && t.Throttling.PeakPercent >= 1
	if throttled {
		c := a.chart(throttlingRows, "THROTTLED, of periods", words.Percent)
		for _, point := range t.Throttling.Series {
			c.raise(point.Timestamp, point.Percent)
		}
		p.chart(c)
	}
	p.times(a)
	gone := fmt.Sprintf(", of which %d no longer %s", t.GonePods, words.Pick(t.GonePods, "exists", "exist"))
	p.note(words.Sentences(
		fmt.Sprintf("Each column is the highest mean over about %s among %s%s.",
			words.Seconds(t.ResolutionSeconds), words.Count(t.Pods, "pod"), onlyIf(t.GonePods > 0, gone)),
		lagNote(t),
		onlyIf(t.Throttling != nil && !throttled, "None was throttled."),
		onlyIf(len(t.Starts) > 0, "S is a start."),
		"The lines are today's settings"+onlyIf(len(t.Basis) > 0, ", assumed for the past too")+", and times are UTC.",
		onlyIf(slices.Min(use.heights) < 0, "A blank column has no data."),
		p.changesNote(t.Changes, a)))
	p.stretches(t, a)
}

func useChart(t *report.Timeline, a axis) *chart {
	c := a.chart(useRows, "", cpu.Format[float64])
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
	return onlyIf(t.LagSeconds > 0, fmt.Sprintf("This store's times can be %s off, so a spike under %s reads low.",
		words.Seconds(t.LagSeconds), words.Seconds(t.ResolutionSeconds)))
}

func (p *page) changesNote(changes []report.SettingChange, a axis) string {
	earlier := 0
	if !p.Wide {
		earlier = max(0, len(changes)-pastChanges)
	}
	var sentences []string
	for _, c := range changes[earlier:] {
		sentences = append(sentences, "At "+a.clock(c.Timestamp)+", "+c.Text+".")
	}
	more := onlyIf(earlier > 0, "-o wide adds "+words.Count(earlier, "earlier change")+".")
	return words.Sentences(append(sentences, more)...)
}

func (p *page) stretches(t *report.Timeline, a axis) {
	shown := t.Stretches
	if len(shown) == 0 {
		return
	}
	if !p.Wide {
		shown = shown[max(0, len(shown)-pastRows):]
	}
	above := "ABOVE " + words.Number(t.AlertPercent) + "%"
	rows := newTable(left(above), right("FOR"), right("PEAK"), left("START-UP"), left("POD"))
	for _, s := range shown {
		rows.add(
			text(a.clock(s.From)),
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
