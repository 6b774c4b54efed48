package text

import (
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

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
