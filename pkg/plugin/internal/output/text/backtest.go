package text

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// namedRun is a column of a backtest's table.
type namedRun struct {
	name string
	*report.Run
}

// backtest draws the run of --what-if below what happened. o is the same change at the present load, with its answer.
func (p *page) backtest(b *report.Backtest, o *report.Outcome, answer string) {
	if o.Brief == "" {
		p.opening(append([]string{answer}, b.Answer...))
	} else {
		p.opening(append(slices.Clone(b.Answer), o.Brief))
	}
	a := p.axis(b.From, b.To, b.SliceSeconds)
	was := replicasChart(a, "REPLICAS, as they were", &b.Actual, b.MaxReplicas)
	is := replicasChart(a, "REPLICAS, with the change", b.Changed, b.Changed.With.MaxReplicas)
	was.top, is.top = is.height(), was.height()
	p.block()
	p.chart(was)
	p.chart(is)
	p.times(a)
	p.runs(b, []namedRun{{"ACTUAL", &b.Actual}, {"REPLAYED", b.Replayed}, {"CHANGED", b.Changed}}, false)
	p.steps("", b.Notes)
	if p.Wide {
		p.scalings(b.Changed.Scalings, a)
	}
}

// tuned is the outcome of --tune, or nil.
func tuned(r *report.Report) *report.Backtest {
	if len(r.Backtests) == 1 && r.Backtests[0].Verdict != "" {
		return &r.Backtests[0]
	}
	return nil
}

func (p *page) tuning(r *report.Report) {
	b := tuned(r)
	p.opening(b.Answer)
	switch {
	case b.Today != nil:
		runs := []namedRun{{"ACTUAL", &b.Actual}, {"TODAY'S", b.Today}}
		for i, c := range b.Candidates {
			runs = append(runs, namedRun{strings.ToUpper(string(c.Goal)), &b.Candidates[i].Run})
		}
		p.runs(b, runs, true)
	case b.Replayed != nil:
		p.runs(b, []namedRun{{"ACTUAL", &b.Actual}, {"REPLAYED", b.Replayed}}, false)
	}
	for i := range b.Candidates {
		p.candidate(&b.Candidates[i], i == 0)
	}
	p.steps("", b.Notes)
	if p.Wide {
		p.findings(r.Findings, false)
	} else {
		calm := func(f report.Finding) bool { return !f.Severity.Alarming() }
		p.omit(len(slices.DeleteFunc(slices.Clone(r.Findings), calm)), "warning")
	}
	p.closing(r)
}

// candidate leaves out the risks of one that the answer has told.
func (p *page) candidate(c *report.Candidate, inAnswer bool) {
	p.block()
	flags := "--what-if " + c.Settings + onlyIf(c.Container != "", " -c "+c.Container)
	p.paragraph(cell{string(c.Goal), bold}, labelWidth, cell{flags, bold})
	if caveat := words.Sentences(onlyIf(!inAnswer, c.Summary+" "+c.Risks), c.Caveat); caveat != "" {
		p.paragraph(cell{}, labelWidth, text(caveat))
	}
	for i, step := range c.Advice {
		p.step(onlyIf(len(c.Advice) > 1, fmt.Sprintf("%d. ", i+1)), step)
	}
}

// runs is a table with a column for each. It leaves out a row that none has a figure for.
func (p *page) runs(b *report.Backtest, runs []namedRun, withSettings bool) {
	t := newTable(left(""))
	for _, run := range runs {
		t.columns = append(t.columns, right(run.name))
	}
	row := func(name string, figure func(*report.Run) string) {
		compare(t, name, runs, func(run namedRun) cell { return text(figure(run.Run)) })
	}
	scales := b.MaxReplicas > 0
	setting := func(name string, shown bool, value func(*report.RunSettings) string) {
		row(name, func(run *report.Run) string {
			if run.With == nil || !shown || !withSettings {
				return ""
			}
			return value(run.With)
		})
	}
	size := func(millicores float64) string { return cmp.Or(onlyIf(millicores > 0, cpu.Format(millicores)), none) }
	setting("request", true, func(s *report.RunSettings) string { return size(s.Request) })
	setting("limit", !scales, func(s *report.RunSettings) string { return size(s.Limit) })
	setting("target", scales, func(s *report.RunSettings) string { return b.Unit.Format(s.Target) })
	setting("minimum-maximum", scales, func(s *report.RunSettings) string {
		return fmt.Sprintf("%d-%d", s.MinReplicas, s.MaxReplicas)
	})
	setting("windows up/down, seconds", scales, func(s *report.RunSettings) string {
		return words.Number(s.UpWindow) + "/" + words.Number(s.DownWindow)
	})
	row("mean replicas", func(r *report.Run) string { return fmt.Sprintf("%.1f", r.MeanReplicas) })
	row("peak replicas", func(r *report.Run) string { return onlyIf(scales, fmt.Sprint(r.PeakReplicas)) })
	row("requested core-hours", func(r *report.Run) string { return optional(r.RequestedCoreHours, coreHours) })
	row("scalings", func(r *report.Run) string { return onlyIf(scales, fmt.Sprint(len(r.Scalings))) })
	row("at the maximum", func(r *report.Run) string { return onlyIf(scales, words.Seconds(r.SecondsAtMax)) })
	row("above the request", func(r *report.Run) string { return optional(r.SecondsAboveRequest, words.Seconds) })
	row("near the limit", func(r *report.Run) string { return optional(r.SecondsNearLimit, words.Seconds) })
	row("headroom to the request", func(r *report.Run) string { return optional(r.RoomToRequest, words.Headroom) })
	row("headroom to the limit", func(r *report.Run) string { return optional(r.RoomToLimit, words.Headroom) })
	p.table(t)
	p.note("Headroom is how far the busiest pod's usage could rise, 99% of the time.")
}

func optional(figure *float64, format func(float64) string) string {
	if figure == nil {
		return none
	}
	return format(*figure)
}

func coreHours(hours float64) string {
	if hours < 100 {
		return strconv.FormatFloat(hours, 'g', 3, 64)
	}
	return fmt.Sprintf("%.0f", hours)
}
