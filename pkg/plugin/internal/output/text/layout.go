package text

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// listOf is the order of every list: the answer, the rows, and what to do about the worst.
func (p *page) listOf(r *report.Report, rows func()) {
	p.opening(r.Answer)
	p.aside(func() { p.past(r) })
	rows()
	p.findings(r.Findings, true)
	p.trends(r)
	p.closing(r)
}

// worstRows keeps a list of HPAs or nodes, which comes worst first, to a screen.
func worstRows[T any](p *page, rows []T, noun string) []T {
	if p.everyRow() {
		return rows
	}
	return first(p, rows, p.room([...]int{25, 20, 15, 8}), noun)
}

// oneOf is the order of every view of one thing. A watch has the findings first, where a short screen keeps them.
func (p *page) oneOf(r *report.Report, figures, details func()) {
	p.opening(r.Answer)
	if len(r.Trends) > 0 {
		p.findings(r.Findings, false)
		p.aside(func() { p.trends(r) })
		figures()
		p.recent(r)
	} else {
		p.aside(func() { p.past(r) })
		figures()
		p.recent(r)
		p.findings(r.Findings, false)
	}
	details()
	p.closing(r)
}

const recentWidth = len("2.5 min ago  ")

func (p *page) recent(r *report.Report) {
	p.block()
	for _, event := range first(p, r.Recent, p.room([...]int{5, 4, 3, 2}), "event") {
		when := "now"
		if !event.Time.IsZero() {
			when = words.Duration(r.CapturedAt.Sub(event.Time)) + " ago"
		}
		p.paragraph(cell{when, faint}, recentWidth, text(event.Text))
	}
}
