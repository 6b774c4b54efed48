package paste

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// typography undoes what editors, chats and web pages do to text.
var typography = strings.NewReplacer(
	"\r\n", "\n", "\r", "\n", "\t", "    ", "**", "", `\_`, "_", "<br>", "\n",
	"&lt;", "<", "&gt;", ">", "&quot;", `"`, "&#39;", "'", "&nbsp;", " ", "&amp;", "&",
	"“", `"`, "”", `"`, "„", `"`, "‘", "'", "’", "'", "…", "...", "–", "-", "—", "--", "％", "%", "：", ": ",
)

// escapeCodes are a terminal's colours and cursor moves, its title, and its choice of character set.
var escapeCodes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*\a?|[()][0-B]|[=>\\])`)

// clean keeps lines and their indentation, and takes out colour, quote marks and odd spaces.
func clean(raw string) string {
	raw = escapeCodes.ReplaceAllString(raw, "")
	raw = strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r >= ' ' && r <= '~':
			return r
		case r == '\u2028' || r == '\u0085':
			return '\n'
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf):
			return -1
		}
		return r
	}, typography.Replace(raw))
	var text strings.Builder
	text.Grow(len(raw))
	for line := range strings.Lines(raw) {
		for {
			rest, quoted := strings.CutPrefix(strings.TrimLeft(line, " "), ">")
			if !quoted {
				break
			}
			line = strings.TrimPrefix(rest, " ")
		}
		text.WriteString(line)
	}
	return text.String()
}

// longestWord is above any name. More of a word is never looked at, which keeps the work linear.
const longestWord = 320

// words is text as a row of words. The readers go by words and not by columns or lines, so they do not
// mind collapsed spaces or joined lines. Offsets are relative to the word at the cursor.
type words struct {
	text   string
	bounds [][2]int32
	cursor int
	// claimed is the first word that no reader has taken.
	claimed int
}

func splitWords(text string) words {
	w := words{text: text}
	start := -1
	end := func(at int) {
		if start >= 0 && text[start:at] != ">" {
			w.bounds = append(w.bounds, [2]int32{int32(start), int32(at)})
		}
		start = -1
	}
	for i := range len(text) {
		switch c := text[i]; {
		case strings.IndexByte(" \n`|{}[]", c) >= 0:
			end(i)
		case start < 0 && c == ',':
		case start < 0:
			start = i
		case c == ':' && text[i-1] == '"', c == ',' && i+1 < len(text) && text[i+1] == '"': // JSON needs no spaces
			end(i + 1)
		}
	}
	end(len(text))
	return w
}

func (w *words) exists(offset int) bool {
	return w.cursor+offset >= 0 && w.cursor+offset < len(w.bounds)
}

// at is empty beyond either end.
func (w *words) at(offset int) string {
	if !w.exists(offset) {
		return ""
	}
	b := w.bounds[w.cursor+offset]
	return w.text[b[0]:min(b[1], b[0]+longestWord)]
}

// value is a word without the quotes and comma of YAML or JSON.
func (w *words) value(offset int) string { return strings.Trim(w.at(offset), `"',`) }

// gapBefore is the text between a word and the one before.
func (w *words) gapBefore(offset int) string {
	if !w.exists(offset) {
		return "\n"
	}
	to := w.bounds[w.cursor+offset][0]
	if !w.exists(offset - 1) {
		return "\n" + w.text[:to]
	}
	return w.text[w.bounds[w.cursor+offset-1][1]:to]
}

// startsLine is also true beyond the last word.
func (w *words) startsLine(offset int) bool { return strings.Contains(w.gapBefore(offset), "\n") }

func (w *words) are(phrase ...string) bool {
	for i, word := range phrase {
		if w.at(i) != word {
			return false
		}
	}
	return true
}

// is allows for a first character that the selection missed.
func (w *words) is(offset int, word string) bool {
	return restored(w.at(offset), word) == word
}

// restored is the known word of which the selection missed the first character, or else the word as it is.
func restored(word string, known ...string) string {
	for _, whole := range known {
		if word == whole[1:] {
			return whole
		}
	}
	return word
}

// hasSuffixFold ignores case, so that "averageValue" also ends "targetAverageValue".
func hasSuffixFold(word, suffix string) bool {
	return len(word) >= len(suffix) && strings.EqualFold(word[len(word)-len(suffix):], suffix)
}

// phrase joins up to n words with single spaces, for a pattern to match.
func (w *words) phrase(offset, n int) string {
	var parts []string
	for i := offset; i < offset+n && w.exists(i); i++ {
		parts = append(parts, w.at(i))
	}
	return strings.Join(parts, " ")
}

// wordsIn is how many words a match of a phrase covers.
func wordsIn(match string) int { return len(strings.Fields(match)) }

// namesBefore returns up to most names that stand, unclaimed and on the same line, before the cursor.
func (w *words) namesBefore(most int) []string {
	var names []string
	for i := -1; len(names) < most && w.cursor+i >= w.claimed && !w.startsLine(i+1); i-- {
		name := w.at(i)
		if kind, rest, typed := strings.Cut(name, "/"); typed && isName(kind) {
			name = rest
		}
		if !isName(name) && name != "POD" {
			break
		}
		names = slices.Insert(names, 0, name)
	}
	return names
}
