package view

import (
	"iter"
	"math"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are the line limits of the views. Each reserves two lines for the notice that is printed above the view for a
// file or the demo.
const (
	// ViewLines is the limit for the view of one object.
	ViewLines = 40 - 2
	// listLines is the limit for a list on a terminal.
	listLines = 60 - 2
)

// brevity is how much detail a view omits in order to fit its line limit.
type brevity int

// These are the levels of brevity. Each omits more than the previous level.
const (
	inFull brevity = iota
	Trimmed
	Compact
	shortest
)

// Versions yields the view of a report in full, and then ever shorter. A view that has no limit has one version.
func (v View) Versions(r *report.Report, options Options) iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		for level := inFull; level <= shortest; level++ {
			document := v.build(r, options, level)
			if !yield(document) || document.MaxLines == 0 && document.MaxBytes == 0 {
				return
			}
		}
	}
}

// FitIn asks for the view to be shortened to that many lines. A wide view is never shortened.
func (p *Page) FitIn(lines int) {
	if !p.Wide {
		p.document.MaxLines = lines
	}
}

// FitInComment asks for a shared view to be shortened, as Markdown, to the size of a comment on GitHub.
func (p *Page) FitInComment() {
	const githubCommentCharacters = 65_536
	if p.Medium == Shared {
		p.document.MaxBytes = githubCommentCharacters
	}
}

// showsEveryRow reports whether a list must be complete, because a script reads it or a flag asks for its rows.
func (o Options) showsEveryRow() bool {
	return o.Medium == Pipe || o.Wide || o.Containers || o.Sorted || o.NoHeaders
}

// showsAllHistory reports whether a timeline gets all of its charts and tables, and not only those that the command is
// about.
func (o Options) showsAllHistory() bool { return o.Wide || o.Medium == Shared }

// sharedFactor is how many times as many items a shared document holds as a terminal, since it has no screen to fit.
const sharedFactor = 5

// Capacity returns how many items of some kind the page may show. The argument gives that number for each level of
// brevity, from the fullest to the shortest. A wide page has no limit.
func (p *Page) Capacity(limits [shortest + 1]int) int { return p.FixedCapacity(limits[p.brevity]) }

// FixedCapacity is like Capacity, for a number that is the same at each level of brevity.
func (p *Page) FixedCapacity(items int) int {
	switch {
	case p.Wide:
		return math.MaxInt
	case p.Medium == Shared:
		return sharedFactor * items
	}
	return items
}

// First returns at most limit items, and records the rest as omitted. The noun names one item, such as "pod".
func First[T any](p *Page, items []T, limit int, noun string) []T {
	if len(items) <= limit {
		return items
	}
	p.Omit(len(items)-limit, "more "+noun)
	return items[:limit]
}

// last is like First for items in order of time, of which it keeps the newest.
func last[T any](p *Page, items []T, limit int, noun string) []T {
	earlier := max(0, len(items)-limit)
	p.Omit(earlier, "earlier "+noun)
	return items[earlier:]
}

// Omit records that count items were left out, so that Closing can say so. The noun is singular.
func (p *Page) Omit(count int, noun string) {
	if count > 0 {
		p.omitted = append(p.omitted, words.Count(count, noun))
	}
}

// omittedNote says what was left out and, to someone who can run the command again, how to see it.
func (p *Page) omittedNote() {
	switch {
	case len(p.omitted) == 0:
	case p.Medium == Shared:
		p.Note("Not shown: " + words.All(p.omitted, "and") + ".")
	default:
		p.Note("-o wide also shows " + words.All(p.omitted, "and") + ".")
	}
}
