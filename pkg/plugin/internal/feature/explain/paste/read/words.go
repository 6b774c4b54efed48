package read

import (
	"sort"
	"strings"
	"unicode"
)

// longestWord is above any name. More of a word is never looked at, which keeps the work linear.
const longestWord = 320

// words is text as a row of words. The readers go by words and not by columns or lines, so they do not
// mind collapsed spaces or joined lines. Offsets are relative to the word at the cursor.
type words struct {
	cleaned
	bounds [][2]int32
	cursor int
	// claimed is the first word that no reader has taken, and messageEnd the first after the last message.
	claimed, messageEnd int
}

func splitWords(c cleaned) words {
	w, text := words{cleaned: c}, c.text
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

// inCodeSpan reports whether the word stands between single backticks, in a line that has prose too.
func (w *words) inCodeSpan() bool {
	at := int(w.bounds[w.cursor][0])
	before, after := w.text[max(at-longestWord, 0):at], w.text[at:min(at+longestWord, len(w.text))]
	before = before[strings.LastIndex(before, "\n")+1:]
	after, _, _ = strings.Cut(after, "\n")
	if strings.Count(strings.ReplaceAll(before, "```", ""), "`")%2 == 0 {
		return false
	}
	opening, _, _ := strings.Cut(before, "`")
	_, rest, closed := strings.Cut(after, "`")
	return closed && strings.ContainsFunc(opening+rest, unicode.IsLetter)
}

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

// restOfLine counts the words from an offset to the end of its line, up to most.
func (w *words) restOfLine(offset, most int) int {
	n := 0
	for n < most && w.exists(offset+n) && (n == 0 || !w.startsLine(offset+n)) {
		n++
	}
	return n
}

// wordsUpTo counts those from the cursor to an offset in the text.
func (w *words) wordsUpTo(offset int) int {
	isBeyond := func(i int) bool { return int(w.bounds[w.cursor+i][0]) >= offset }
	return max(1, sort.Search(len(w.bounds)-w.cursor, isBeyond))
}

// lineOf is the number of the line that a word was on, as an editor counts.
func (w *words) lineOf(word int) int {
	return sort.Search(len(w.starts), func(i int) bool { return w.starts[i] > w.bounds[word][0] })
}
