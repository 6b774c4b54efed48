package read

import (
	"strings"
	"unicode"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// typography undoes what editors, chats and web pages do to text, and drops the arrows that k9s adds to cells.
var typography = strings.NewReplacer(
	"\t", "    ", "***", "***", "**", "", `\_`, "_", "<br>", "\n", "↑", "", "↓", "", "Δ", "", "█", "*",
	"&lt;", "<", "&gt;", ">", "&quot;", `"`, "&#39;", "'", "&nbsp;", " ", "&amp;", "&",
	"“", `"`, "”", `"`, "„", `"`, "‘", "'", "’", "'", "…", "...", "–", "-", "—", "--", "％", "%", "：", ": ",
)

// escapeCodes matches a terminal's codes for colours, cursor moves, the window title and the character set.
var escapeCodes = lazyregexp.New(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*\a?|[()][0-B]|[=>\\])`)

// bracketed matches a mask such as [redacted], whose brackets would split the word that contains it.
var bracketed = lazyregexp.New(`(?i)\[(redacted|hidden|masked|removed)\]`)

var markup = lazyregexp.New(`</?(td|th|tr|table|p|b|i|li|ul|em|strong|span|div|code|pre)>`)

// cleaned is text with the noise removed. starts holds the offset in text at which each original line starts.
type cleaned struct {
	text   string
	starts []int32
}

// clean removes colours, HTML tags, box drawing, the > of quoted mail and unusual spaces. It keeps the lines and their
// indentation.
func clean(raw string) (c cleaned) {
	var text strings.Builder
	text.Grow(len(raw))
	for line := range strings.Lines(lineEnds.Replace(escapeCodes().ReplaceAllString(raw, ""))) {
		c.starts = append(c.starts, int32(text.Len()))
		if strings.Contains(line, "<") {
			line = markup().ReplaceAllString(line, "")
		}
		if strings.Contains(line, "[") {
			line = bracketed().ReplaceAllString(line, "<$1>")
		}
		for part := range strings.Lines(strings.Map(plainRune, typography.Replace(line))) {
			text.WriteString(unquoted(part))
		}
	}
	c.text = text.String()
	return c
}

// Plain returns a text without the noise that terminals, editors and chats add to it.
func Plain(raw string) string { return clean(raw).text }

// plainRune maps unusual line breaks, spaces and box drawing to ASCII, and drops invisible characters.
func plainRune(r rune) rune {
	const firstBoxDrawing, lastBoxDrawing = '\u2500', '\u257f'
	switch {
	case r == '\n' || r >= ' ' && r <= '~':
		return r
	case r == '\u2028' || r == '\u0085':
		return '\n'
	case unicode.IsSpace(r), r >= firstBoxDrawing && r <= lastBoxDrawing:
		return ' '
	case unicode.In(r, unicode.Cc, unicode.Cf):
		return -1
	}
	return r
}

// unquoted returns a line without the leading > marks of a quotation.
func unquoted(line string) string {
	for {
		rest, quoted := strings.CutPrefix(strings.TrimLeft(line, " "), ">")
		if !quoted {
			return line
		}
		line = strings.TrimPrefix(rest, " ")
	}
}
