package text

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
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

// These are the levels of brevity, in the order in which Fit tries them. Each omits more than the previous level.
const (
	inFull brevity = iota
	Trimmed
	Compact
	shortest
)

// lineBudget tracks how many lines a page has used, and what it has omitted to stay within its limit.
type lineBudget struct {
	brevity brevity
	lines   int
	omitted []string
	// advised maps each piece of advice to the finding under which it was printed, so that it is printed only once.
	advised map[report.Advice]*report.Finding
}

// Fit calls draw with increasing brevity until the view fits in the given number of lines, and writes that version. If
// no version fits, it writes the shortest. In a watch, the screen's height replaces lines. A wide view is never
// shortened.
func Fit(w io.Writer, options Options, lines int, draw func(*Page)) error {
	for level := inFull; ; level++ {
		var drawn bytes.Buffer
		p := NewPage(&drawn, options)
		p.brevity = level
		draw(p)
		if p.lines <= cmp.Or(options.Height, lines) || level == shortest || options.Wide {
			_ = p.Flush() // Writing to a buffer cannot fail.
			_, err := drawn.WriteTo(w)
			return err
		}
	}
}

// writeList writes the view of several objects. It shortens the list to fit listLines, unless every row is wanted.
func writeList(w io.Writer, options Options, draw func(*Page)) error {
	options.isList = true
	if !options.showsEveryRow() {
		return Fit(w, options, listLines, draw)
	}
	p := NewPage(w, options)
	draw(p)
	return p.Flush()
}

// showsEveryRow reports whether a list must be complete, because a script reads it or a flag asks for its rows.
func (o Options) showsEveryRow() bool {
	return !o.Terminal || o.Wide || o.Containers || o.Sorted || o.NoHeaders
}

// Capacity returns how many items of some kind the page may show. The argument gives that number for each level of
// brevity, from the fullest to the shortest. A wide page has no limit.
func (p *Page) Capacity(limits [shortest + 1]int) int {
	if p.Wide {
		return math.MaxInt
	}
	return limits[p.brevity]
}

// First returns at most limit items, and records the rest as omitted. The noun names one item, such as "pod".
func First[T any](p *Page, items []T, limit int, noun string) []T {
	if len(items) <= limit {
		return items
	}
	p.Omit(len(items)-limit, "more "+noun)
	return items[:limit]
}

// Omit records that count items were left out, so that Closing can say what -o wide would add. The noun is singular.
func (p *Page) Omit(count int, noun string) {
	if count > 0 {
		p.omitted = append(p.omitted, words.Count(count, noun))
	}
}

// DrawUncounted calls draw without counting its lines against the view's limit. It is for parts that the user
// explicitly asked for, such as a timeline. In a watch the lines do count, because the screen's height is fixed.
func (p *Page) DrawUncounted(draw func()) {
	lines := p.lines
	draw()
	if p.Height == 0 {
		p.lines = lines
	}
}

var colorCode = lazyregexp.New(`\x1b\[[\d;]*m`)

// Rows returns the number of screen rows that the lines take when the terminal wraps them at the given width.
func Rows(lines []string, columns int) (rows int) {
	for _, line := range lines {
		rows += max(width(colorCode().ReplaceAllString(line, ""))-1, 0)/columns + 1
	}
	return rows
}

// Cut returns the lines of a frame that fit on a screen. If some do not fit, it adds a last line with their number and
// the hint, which says how to see them. A long line, such as a command, is kept whole or not at all.
func Cut(frame string, columns, rows int, hint string) []string {
	lines := strings.Split(strings.TrimRight(frame, "\n"), "\n")
	usedRows := Rows(lines, columns)
	if usedRows <= rows {
		return lines
	}
	notice := func(kept int) []string {
		return []string{"(" + words.Count(len(lines)-kept, "more line") + "; " + hint + ")"}
	}
	kept := len(lines)
	for kept > 0 && usedRows+Rows(notice(kept), columns) > rows {
		kept--
		usedRows -= Rows(lines[kept:kept+1], columns)
	}
	return slices.Concat(lines[:kept], notice(kept))
}
