package paste

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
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
	return w.at(offset) == word || w.at(offset) == word[1:]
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

var (
	namePattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)
	agePattern  = regexp.MustCompile(`^(?:(\d{1,2})y)?(?:(\d{1,4})d)?(?:(\d{1,3})h)?(?:(\d{1,3})m)?(?:(\d{1,3})s)?$`)
)

func isName(word string) bool { return namePattern.MatchString(word) }

func isDigit(word string) bool { return word != "" && word[0] >= '0' && word[0] <= '9' }

func integer(word string) (int, bool) {
	if !isDigit(word) || len(word) > 9 {
		return 0, false
	}
	n, err := strconv.Atoi(word)
	return n, err == nil
}

func count(word string) *int32 {
	if n, ok := integer(word); ok {
		return new(int32(n))
	}
	return nil
}

// decimal takes a comma for a point, and a trailing percent sign.
func decimal(word string) (float64, bool) {
	word = strings.Replace(strings.TrimSuffix(word, "%"), ",", ".", 1)
	if !isDigit(word) || strings.Trim(word, "0123456789.") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(word, 64)
	return n, err == nil && n < snapshot.MaxFigure
}

// percentage reads 42% or (42%).
func percentage(word string) *int64 {
	digits, marked := strings.CutSuffix(strings.Trim(word, "(),"), "%")
	if n, ok := integer(digits); ok && marked {
		return new(int64(n))
	}
	return nil
}

// age reads 5m27s or 2d3h. A paste has no clock, so its times count back from the snapshot's.
func age(word string) (time.Duration, bool) {
	match := agePattern.FindStringSubmatch(word)
	if match == nil || word == "" {
		return 0, false
	}
	var total time.Duration
	for i, unit := range []time.Duration{365 * 24 * time.Hour, 24 * time.Hour, time.Hour, time.Minute, time.Second} {
		n, _ := integer(match[i+1])
		total += time.Duration(n) * unit
	}
	return max(total, time.Second), true
}

var quantityPattern = regexp.MustCompile(`^(\d{1,18}(\.\d{1,9})?|\.\d{1,9})([numkMGT]|[KMGT]i)?$`)

// quantity is nil for anything that is not plainly one.
func quantity(word string) *resource.Quantity {
	word = strings.Replace(word, ",", ".", 1)
	if !quantityPattern.MatchString(word) {
		return nil
	}
	q, err := resource.ParseQuantity(word)
	if err != nil {
		return nil
	}
	return &q
}

// thousandths is nil too for a figure beyond what a snapshot may hold.
func thousandths(word string) *int64 {
	if q := quantity(word); q != nil && q.CmpInt64(snapshot.MaxFigure/1000) <= 0 {
		return new(q.MilliValue())
	}
	return nil
}
