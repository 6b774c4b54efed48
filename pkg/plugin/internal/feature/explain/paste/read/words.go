package read

import (
	"sort"
	"strings"
	"unicode"
)

// longestWord is longer than any Kubernetes name. The rest of a longer word is ignored, which keeps the work linear.
const longestWord = 320

// words is a text split into words, with a cursor. The readers work on words and not on columns or lines, so collapsed
// spaces and joined lines do not matter. The methods' offsets count words from the cursor.
type words struct {
	cleaned
	// bounds holds the start and end of each word in the text, in bytes.
	bounds [][2]int32
	cursor int
	// consumed is the index of the word after the last word that a reader consumed.
	consumed int
	// messageEnd is the index of the word after the last message of an event or a condition.
	messageEnd int
}

// splitWords splits a text at white space, backticks, bars and the brackets of JSON.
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
		c := text[i]
		switch {
		case strings.IndexByte(" \n`|{}[]", c) >= 0:
			end(i)
		case start < 0 && c == ',':
		case start < 0:
			start = i
		case c == ':' && text[i-1] == '"', c == ',' && i+1 < len(text) && text[i+1] == '"':
			// Compact JSON has no space after a colon or a comma.
			end(i + 1)
		}
	}
	end(len(text))
	return w
}

func (w *words) exists(offset int) bool {
	return w.cursor+offset >= 0 && w.cursor+offset < len(w.bounds)
}

// at returns the word at an offset, or "" beyond either end of the text.
func (w *words) at(offset int) string {
	if !w.exists(offset) {
		return ""
	}
	b := w.bounds[w.cursor+offset]
	return w.text[b[0]:min(b[1], b[0]+longestWord)]
}

// value returns the word at an offset without the quotes and comma of YAML or JSON.
func (w *words) value(offset int) string { return strings.Trim(w.at(offset), `"',`) }

// separatorBefore returns the text between the word at an offset and the word before it.
func (w *words) separatorBefore(offset int) string {
	if !w.exists(offset) {
		return "\n"
	}
	to := w.bounds[w.cursor+offset][0]
	if !w.exists(offset - 1) {
		return "\n" + w.text[:to]
	}
	return w.text[w.bounds[w.cursor+offset-1][1]:to]
}

// startsLine reports whether the word at an offset is the first on its line. It is also true beyond the last word.
func (w *words) startsLine(offset int) bool { return strings.Contains(w.separatorBefore(offset), "\n") }

// inCodeSpan reports whether the word at the cursor is between single backticks, on a line that also has prose.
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

// hasWords reports whether the text at the cursor starts with exactly these words.
func (w *words) hasWords(phrase ...string) bool {
	for i, word := range phrase {
		if w.at(i) != word {
			return false
		}
	}
	return true
}

// is reports whether the word at an offset is the given word. The first character may be missing, as happens when a
// user selects text with the mouse.
func (w *words) is(offset int, word string) bool {
	return restoreFirstChar(w.at(offset), word) == word
}

// restoreFirstChar returns the known word that equals this word with a first character added. If there is none, it
// returns the word unchanged.
func restoreFirstChar(word string, known ...string) string {
	for _, whole := range known {
		if word == whole[1:] {
			return whole
		}
	}
	return word
}

// hasSuffixFold is like strings.HasSuffix but ignores case, so that "targetAverageValue" ends in "averageValue".
func hasSuffixFold(word, suffix string) bool {
	return len(word) >= len(suffix) && strings.EqualFold(word[len(word)-len(suffix):], suffix)
}

// phrase joins up to n words from an offset with single spaces, so that a pattern can match them.
func (w *words) phrase(offset, n int) string {
	var parts []string
	for i := offset; i < offset+n && w.exists(i); i++ {
		parts = append(parts, w.at(i))
	}
	return strings.Join(parts, " ")
}

// wordsIn counts the words in a matched part of a phrase.
func wordsIn(match string) int { return len(strings.Fields(match)) }

// restOfLine counts the words from an offset to the end of its line, up to limit.
func (w *words) restOfLine(offset, limit int) int {
	n := 0
	for n < limit && w.exists(offset+n) && (n == 0 || !w.startsLine(offset+n)) {
		n++
	}
	return n
}

// wordsUpTo counts the words from the cursor to a byte offset in the text. It returns at least 1.
func (w *words) wordsUpTo(offset int) int {
	isBeyond := func(i int) bool { return int(w.bounds[w.cursor+i][0]) >= offset }
	return max(1, sort.Search(len(w.bounds)-w.cursor, isBeyond))
}

// lineOf returns the number of the original line that has the word with this index. Lines start at 1.
func (w *words) lineOf(word int) int {
	return sort.Search(len(w.starts), func(i int) bool { return w.starts[i] > w.bounds[word][0] })
}
