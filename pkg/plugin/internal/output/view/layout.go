package view

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// CustomView lets a feature show its own reports instead of the usual view. For any other report it must add nothing
// and return false.
type CustomView func(*Page, *report.Report) (shown bool)

// addCustomOrWhatIf adds the first custom view that applies, or else the report's what-if. It reports whether it added
// anything.
func (p *Page) addCustomOrWhatIf(r *report.Report) (shown bool) {
	if slices.ContainsFunc(p.Custom, func(custom CustomView) bool { return custom(p, r) }) {
		return true
	}
	if r.WhatIf == nil {
		return false
	}
	p.WhatIf(r, p.Outcome)
	return true
}

// listView lays out every list in the same order: the answer, the rows, and then the worst findings with their advice.
// It shortens the list to fit listLines, unless every row is wanted.
func (p *Page) listView(r *report.Report, rows func()) {
	p.document.IsList = true
	if !p.showsEveryRow() {
		p.FitIn(listLines)
	}
	p.Opening(r.Answer)
	for i := range r.Timelines {
		t := &r.Timelines[i]
		section := p.Section(t.Object.Title())
		section.NeedsTitle, section.Uncounted = true, true
		p.timeline(r, t)
		p.pastIntervals(r, t)
	}
	p.presentSection("Overview")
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
// that a short screen does not cut them off. A view of the past shows the present only if that has an alarm.
func (p *Page) singleView(r *report.Report, figures, details func()) {
	present := func() {
		p.presentSection("Usage")
		figures()
		p.recent(r)
	}
	p.Opening(r.Answer)
	switch {
	case len(r.Trends) > 0:
		p.Findings(r.Findings, false)
		p.trends(r)
		present()
		details()
	case len(r.Timelines) > 0:
		p.past(r)
		isPresentAlarm := func(f report.Finding) bool { return !f.Past && f.Severity.Alarming() }
		if p.Wide || slices.ContainsFunc(r.Findings, isPresentAlarm) {
			present()
			details()
		} else if p.Medium != Shared {
			p.omitted = append(p.omitted, "the present")
		}
	default:
		present()
		p.Findings(r.Findings, false)
		details()
	}
	p.Closing(r)
}

// past adds the charts of the timelines, then the findings, and then the lists of what happened when.
func (p *Page) past(r *report.Report) {
	p.Section("Over time").Uncounted = true
	for i := range r.Timelines {
		p.timeline(r, &r.Timelines[i])
	}
	p.Findings(r.Findings, false)
	p.Section("What happened when").Uncounted = true
	for i := range r.Timelines {
		p.pastIntervals(r, &r.Timelines[i])
	}
}

// presentSection starts the section with the figures of the present. In a view of the past, its title says so.
func (p *Page) presentSection(title string) {
	if p.aboutPast {
		title = "Now"
	}
	p.Section(title).NeedsTitle = p.aboutPast
}

// recent adds the recent events, each with its age.
func (p *Page) recent(r *report.Report) {
	p.Section("Recent events")
	for _, event := range First(p, r.Recent, p.Capacity([...]int{5, 4, 3, 2}), "event") {
		when := "now"
		if !event.Time.IsZero() {
			when = words.Duration(r.CapturedAt.Sub(event.Time)) + " ago"
		}
		p.Entry(Styled(when, Faint), event.Text)
	}
}

// Closing adds the end of a view: what was read, which findings were ignored, what was omitted, and the gaps.
func (p *Page) Closing(r *report.Report) {
	gaps := r.Gaps
	if !p.showsEveryRow() && p.brevity > inFull {
		gaps = First(p, gaps, p.Capacity([...]int{0, 6, 4, 3}), "unknown")
	}
	p.Section("Notes")
	if r.Prometheus != "" {
		p.Note("Read from Prometheus at " + r.Prometheus + ".")
	}
	p.inputNote(r)
	p.ignoredNote(r.Ignored)
	p.omittedNote()
	p.Break()
	for _, gap := range gaps {
		step := report.Advice{Text: words.Unknown(gap.What, gap.Why, gap.Next), Command: gap.Command}
		p.Add(Entry{Styled("unknown", Faint), Step("", step)})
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
