package text

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// Wrap splits text into lines of at most limit columns. It breaks only at spaces, so that a name or a URL can be copied
// whole, even if that makes a line too long.
func Wrap(text string, limit int) []string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(text) {
		switch {
		case line == "":
			line = word
		case width(line)+1+width(word) > limit:
			lines = append(lines, line)
			line = word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}

// widthRules measures text without regard to the locale. In an East Asian locale, runewidth would otherwise count each
// character of a bar or a sparkline as two columns.
var widthRules = &runewidth.Condition{EastAsianWidth: false, StrictEmojiNeutral: true}

// width returns the number of terminal columns that the text takes. It avoids runewidth for ASCII and for the
// characters of bars and charts, because that library builds a 2 MB table on first use.
func width(text string) (columns int) {
	for _, r := range text {
		isASCII := r >= ' ' && r <= '~'
		isBoxOrBlock := r >= '─' && r <= '▟'
		if !isASCII && !isBoxOrBlock {
			return widthRules.StringWidth(text)
		}
		columns++
	}
	return columns
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
