package text

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// View writes a whole report as text.
type View func(io.Writer, *report.Report, Options) error

// CustomView lets a feature draw its own reports in place of the usual view. For any other report it must draw nothing
// and return false.
type CustomView func(*Page, *report.Report) (drawn bool)

// drawCustomOrWhatIf draws the first custom view that applies, or else the report's what-if. It reports whether it drew
// anything.
func (p *Page) drawCustomOrWhatIf(r *report.Report) (drawn bool) {
	if slices.ContainsFunc(p.Custom, func(draw CustomView) bool { return draw(p, r) }) {
		return true
	}
	if r.WhatIf == nil {
		return false
	}
	p.WhatIf(r, p.Outcome)
	return true
}

// listView lays out every list in the same order: the answer, the rows, and then the worst findings with their advice.
func (p *Page) listView(r *report.Report, rows func()) {
	p.Opening(r.Answer)
	p.DrawUncounted(func() { p.timelines(r) })
	rows()
	p.Findings(r.Findings, true)
	p.trends(r)
	p.Closing(r)
}

// worstRows returns as many of the first rows as fit on the screen. The HPAs or nodes are sorted worst first.
func worstRows[T any](p *Page, rows []T, noun string) []T {
	if p.showsEveryRow() {
		return rows
	}
	return First(p, rows, p.Capacity([...]int{25, 20, 15, 8}), noun)
}

// singleView lays out every view of one object in the same order. In a watch the findings come before the figures, so
// that a short screen does not cut them off.
func (p *Page) singleView(r *report.Report, figures, details func()) {
	p.Opening(r.Answer)
	if len(r.Trends) > 0 {
		p.Findings(r.Findings, false)
		p.DrawUncounted(func() { p.trends(r) })
		figures()
		p.recent(r)
	} else {
		p.DrawUncounted(func() { p.timelines(r) })
		figures()
		p.recent(r)
		p.Findings(r.Findings, false)
	}
	details()
	p.Closing(r)
}

const recentWidth = len("2.5 min ago  ")

// recent writes the recent events, each with its age.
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

// Closing writes the end of a view: what was read, which findings were ignored, what was omitted, and the gaps.
func (p *Page) Closing(r *report.Report) {
	gaps := r.Gaps
	if !p.showsEveryRow() {
		gaps = First(p, gaps, p.Capacity([...]int{math.MaxInt, 6, 4, 3}), "unknown")
	}
	p.Block()
	if r.Prometheus != "" {
		p.Note("Read from Prometheus at " + r.Prometheus + ".")
	}
	p.inputNote(r)
	p.ignoredNote(r.Ignored)
	if len(p.omitted) > 0 {
		p.Note("-o wide also shows " + words.All(p.omitted, "and") + ".")
	}
	p.Block()
	for _, gap := range gaps {
		p.Paragraph(Cell{"unknown", Faint}, LabelWidth, Plain(words.Unknown(gap.What, gap.Why, gap.Next)))
	}
}

// inputNote says how many documents were read and used. It says nothing if all were used. It also says nothing about a
// dump from a cluster whose unused documents are all unrelated, unless the view is wide.
func (p *Page) inputNote(r *report.Report) {
	in := r.Input
	if in == nil {
		return
	}
	isClusterDump := !r.CapturedAt.IsZero()
	mentionsUnrelated := in.Unrelated != 0 && (!isClusterDump || p.Wide)
	if in.NotChecked == 0 && !mentionsUnrelated {
		return
	}
	parts := []string{fmt.Sprint(in.Used, " used")}
	if in.Unrelated > 0 {
		kinds := words.If(p.Wide && len(in.UnrelatedKinds) > 0, " ("+words.All(in.UnrelatedKinds, "and")+")")
		parts = append(parts, fmt.Sprint(in.Unrelated, " unrelated", kinds))
	}
	if in.NotChecked > 0 {
		parts = append(parts, fmt.Sprint(in.NotChecked, " not checked"))
	}
	p.Note(fmt.Sprintf("Read %s in %s: %s.", words.Count(in.Used+in.Unrelated+in.NotChecked, "document"),
		words.Count(in.Files, "file"), words.All(parts, "and")))
}

// ignoredNote says how many findings were ignored, and gives their ids.
func (p *Page) ignoredNote(findings []report.Finding) {
	var ids []string
	for _, f := range findings {
		if !slices.Contains(ids, string(f.ID)) {
			ids = append(ids, string(f.ID))
		}
	}
	if len(ids) > 0 {
		p.Note("Ignored: " + words.Count(len(findings), "finding") + " (" + words.All(ids, "and") + ").")
	}
}
