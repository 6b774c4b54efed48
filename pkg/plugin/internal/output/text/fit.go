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

// A view leaves two of its lines to the notice that a file or the demo puts above it.
const (
	ViewLines = 40 - 2
	listLines = 60 - 2
)

// brevity is how much a view gives up to fit.
type brevity int

const (
	inFull brevity = iota
	Shorter
	Short
	shortest
)

// budget is a page's length, and what was left out to keep it down.
type budget struct {
	brevity brevity
	lines   int
	omitted []string
	// advised is where each piece of advice was given, so that it is given once.
	advised map[report.Advice]*report.Finding
}

// Fit writes the fullest form of a view that has room, or else the shortest.
func Fit(w io.Writer, options Options, lines int, draw func(*Page)) error {
	for level := inFull; ; level++ {
		var drawn bytes.Buffer
		p := NewPage(&drawn, options)
		p.brevity = level
		draw(p)
		if p.lines <= cmp.Or(options.Height, lines) || level == shortest || options.Wide {
			_ = p.Flush() // a buffer cannot fail
			_, err := drawn.WriteTo(w)
			return err
		}
	}
}

// list writes several things: fitted for a person, and with every row for a script.
func list(w io.Writer, options Options, draw func(*Page)) error {
	if options.isList = true; !options.everyRow() {
		return Fit(w, options, listLines, draw)
	}
	p := NewPage(w, options)
	draw(p)
	return p.Flush()
}

func (o Options) everyRow() bool {
	return !o.Terminal || o.Wide || o.Containers || o.Sorted || o.NoHeaders
}

// Capacity is how many items of a kind the page has room for, given one figure for each brevity.
func (p *Page) Capacity(by [shortest + 1]int) int {
	if p.Wide {
		return math.MaxInt
	}
	return by[p.brevity]
}

// First keeps as many items as there is room for, and counts the rest.
func First[T any](p *Page, items []T, room int, noun string) []T {
	if len(items) <= room {
		return items
	}
	p.Omit(len(items)-room, "more "+noun)
	return items[:room]
}

func (p *Page) Omit(count int, noun string) {
	if count > 0 {
		p.omitted = append(p.omitted, words.Count(count, noun))
	}
}

// Aside draws what was asked for in full, such as a timeline, and takes no room from the rest for it.
func (p *Page) Aside(draw func()) {
	lines := p.lines
	if draw(); p.Height == 0 {
		p.lines = lines
	}
}

// Closing says what could not be read, and what was left out.
func (p *Page) Closing(r *report.Report) {
	gaps := r.Gaps
	if !p.everyRow() {
		gaps = First(p, gaps, p.Capacity([...]int{math.MaxInt, 6, 4, 3}), "unknown")
	}
	if p.Block(); r.Prometheus != "" {
		p.Note("Read from Prometheus at " + r.Prometheus + ".")
	}
	p.input(r)
	p.ignored(r.Ignored)
	if len(p.omitted) > 0 {
		p.Note("-o wide also shows " + words.All(p.omitted, "and") + ".")
	}
	p.Block()
	for _, gap := range gaps {
		p.Paragraph(Cell{"unknown", Faint}, LabelWidth, Plain(words.Unknown(gap.What, gap.Why, gap.Next)))
	}
}

var paintCode = lazyregexp.New(`\x1b\[[\d;]*m`)

// Rows is how many rows of a screen the lines take.
func Rows(lines []string, columns int) (rows int) {
	for _, line := range lines {
		rows += max(width(paintCode().ReplaceAllString(line, ""))-1, 0)/columns + 1
	}
	return rows
}

// Cut keeps the lines of a frame that fit a screen. A last line counts the others, and says how they will be shown.
// A long line, such as a command, takes several rows and is kept whole or not at all.
func Cut(frame string, columns, rows int, rest string) []string {
	lines := strings.Split(strings.TrimRight(frame, "\n"), "\n")
	taken := Rows(lines, columns)
	if taken <= rows {
		return lines
	}
	notice := func(kept int) []string {
		return []string{"(" + words.Count(len(lines)-kept, "more line") + "; " + rest + ")"}
	}
	kept := len(lines)
	for kept > 0 && taken+Rows(notice(kept), columns) > rows {
		kept--
		taken -= Rows(lines[kept:kept+1], columns)
	}
	return slices.Concat(lines[:kept], notice(kept))
}
