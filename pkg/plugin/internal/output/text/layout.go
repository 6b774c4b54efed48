package text

import (
	"io"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// listOf is the order of every list: the answer, the rows, and what to do about the worst.
func (p *Page) listOf(r *report.Report, rows func()) {
	p.Opening(r.Answer)
	p.Aside(func() { p.past(r) })
	rows()
	p.Findings(r.Findings, true)
	p.trends(r)
	p.Closing(r)
}

// worstRows keeps a list of HPAs or nodes, which comes worst first, to a screen.
func worstRows[T any](p *Page, rows []T, noun string) []T {
	if p.everyRow() {
		return rows
	}
	return First(p, rows, p.Capacity([...]int{25, 20, 15, 8}), noun)
}

// oneOf is the order of every view of one thing. A watch has the findings first, where a short screen keeps them.
func (p *Page) oneOf(r *report.Report, figures, details func()) {
	p.Opening(r.Answer)
	if len(r.Trends) > 0 {
		p.Findings(r.Findings, false)
		p.Aside(func() { p.trends(r) })
		figures()
		p.recent(r)
	} else {
		p.Aside(func() { p.past(r) })
		figures()
		p.recent(r)
		p.Findings(r.Findings, false)
	}
	details()
	p.Closing(r)
}

const recentWidth = len("2.5 min ago  ")

func (p *Page) recent(r *report.Report) {
	p.Block()
	for _, event := range First(p, r.Recent, p.Capacity([...]int{5, 4, 3, 2}), "event") {
		when := "now"
		if !event.Time.IsZero() {
			when = words.Duration(r.CapturedAt.Sub(event.Time)) + " ago"
		}
		p.Paragraph(Cell{when, Faint}, recentWidth, Plain(event.Text))
	}
}

// View writes a whole report.
type View func(io.Writer, *report.Report, Options) error

// CustomView draws a report that it knows in place of the usual view. It draws nothing and returns false for any other.
type CustomView func(*Page, *report.Report) (drawn bool)

func (p *Page) drawCustom(r *report.Report) (drawn bool) {
	return slices.ContainsFunc(p.Custom, func(draw CustomView) bool { return draw(p, r) })
}
