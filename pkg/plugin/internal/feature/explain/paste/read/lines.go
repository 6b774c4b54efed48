package read

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	english "github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// account is of the lines that were neither used nor prose.
type account struct {
	line line
	// unread are the numbers of those in this text, and told names those of the texts before.
	unread []int
	told   []string
}

// line is the one being read. A row that a reader has followed onto the next line makes both one.
type line struct {
	// first is its first word.
	first int
	used  bool
	// strays are the words in it that no reader took, though they look like CPU figures.
	strays []int
}

var (
	amountWord = lazyregexp.New(`^[-+(~"']*\d[\d.,]*(%|[mnu]|[kKMGT]i?B?)[)"',.]*$|^-?\d+[.,]\d+,?$`)
	ratioWord  = lazyregexp.New(`^(<\w+>|\d[\d.]*[a-zA-Z%]{0,2})/\d[\d.]*[a-zA-Z%]{0,2},?$`)
	numberWord = lazyregexp.New(`^"?-?\d+"?,?$`)
	useWord    = lazyregexp.New(`^-?\d{1,12}[mn]$`)
	aboutCPU   = lazyregexp.New(`(?i)cpu|throttl|utilization|\b(requests?|limits?)\b|^(min|max) (pods|replicas)`)
	aboutOther = lazyregexp.New(`(?i)^(\S+ )?(mem|memory|swap|load average|ephemeral-storage|hugepages|attachable)\b`)
	columnName = lazyregexp.New(`^[A-Z%][A-Z0-9%_/.:+#-]*(\(\w*%?\))?$`)
	// typedCommand starts with a prompt, or with a tool that takes an interval.
	typedCommand = lazyregexp.New(`^((\S+ ){0,2}\S*[$#❯➜] )?(sudo )?(mpstat|iostat|vmstat|pidstat|sar|sleep)\b|` +
		`^\S*[$❯➜] [a-z]`)
	namesCPU = lazyregexp.New(`NAME|POD|NODE|CONTAINER|PID|CPU`)
)

func isAmount(word string) bool {
	return strings.ContainsAny(word[:min(len(word), 3)], "0123456789<") &&
		(amountWord().MatchString(word) || ratioWord().MatchString(word))
}

func isFigure(word string) bool { return isAmount(word) || isNumber(word) }

func isNumber(word string) bool {
	return strings.ContainsAny(word[:min(len(word), 2)], "0123456789") && numberWord().MatchString(word)
}

// noteStray looks for the middle of a row, which may stand on a line that other rows have used.
func (s *scanner) noteStray() {
	word := s.at(0)
	_, isReference := reference(word)
	isUse := (isDigit(word) || word[0] == '-') && useWord().MatchString(word) &&
		(bytesCell().MatchString(s.at(1)) || isShare(s.at(1)) && s.at(-1) != "memory")
	if isUse || isReference && (isAmount(s.at(1)) || s.at(1) == "cpu:") {
		s.line.strays = append(s.line.strays, s.cursor)
	}
}

// shape counts the kinds of word in a line.
type shape struct {
	words, plain, amounts, numbers, columns int
	// aligned says that runs of spaces part its words.
	aligned bool
}

func (s *scanner) shapeOf(first int) (h shape) {
	for i := first - s.cursor; i < 0; i++ {
		word := s.at(i)
		h.words++
		h.aligned = h.aligned || h.words > 1 && strings.Contains(s.gapBefore(i), "   ")
		switch bare := strings.TrimFunc(word, unicode.IsPunct); {
		case isAmount(word):
			h.amounts++
		case isNumber(word):
			h.numbers++
		case strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Han, r) }):
			h.plain += 3 // a script without spaces
		case bare != "" && !strings.ContainsFunc(bare, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' }):
			h.plain++
		}
		if word[0] <= 'Z' && columnName().MatchString(word) {
			h.columns++
		}
	}
	return h
}

func (h shape) isProse() bool {
	return h.plain >= 3 && h.plain >= 2*(h.amounts+h.numbers) && !h.aligned && h.columns < h.words
}

// endLine judges the line that the cursor has just left.
func (s *scanner) endLine() {
	l := s.line
	s.line = line{first: s.cursor}
	unread := l.strays
	if !l.used {
		unread = nil
		if s.lacksReader(l) {
			unread = []int{l.first}
		}
	}
	for _, word := range unread {
		if number := s.lineOf(word); len(s.unread) == 0 || s.unread[len(s.unread)-1] != number {
			s.unread = append(s.unread, number)
		}
	}
	if s.table.isForeign() && s.table.hasRows && strings.Count(s.gapBefore(0), "\n") > 1 {
		s.endTable()
	}
}

// lacksReader reports whether an unused line has figures that may be about CPU. It also notes where a table of an
// unknown format begins and ends, so that its rows are not taken for those of another.
func (s *scanner) lacksReader(l line) bool {
	const enough = 12
	offset := l.first - s.cursor
	h, head := s.shapeOf(l.first), s.phrase(offset, min(-offset, enough))
	switch {
	case h.isProse():
		if s.table.isForeign() {
			s.endTable()
		}
		return false
	case typedCommand().MatchString(head) && !h.aligned:
		return false
	case h.columns == h.words && (h.words > 2 || h.words == 2 && s.at(offset) == "NAME") &&
		namesCPU().MatchString(head):
		s.endTable()
		s.table.format = unknownTable
		return false
	case s.table.isForeign():
		s.table.hasRows = true
		return s.table.format == unknownTable && h.amounts+h.numbers > 0
	case len(l.strays) > 0:
		return true
	case l.first < s.messageEnd, h.amounts == 0 && 2*h.numbers < h.words:
		return false
	case aboutCPU().MatchString(head):
		return true
	}
	isKey := func(i int) bool { return i < -offset && strings.HasSuffix(s.at(offset+i), ":") }
	isSetting := slices.ContainsFunc([]int{0, 1, 2}, isKey) && h.amounts+h.numbers <= 3
	follows := strings.Count(s.gapBefore(offset), "\n") == 1
	inBlock := follows && (s.described.isOpen() || s.at(offset) == "-" && s.loose.last != "")
	return !isSetting && !inBlock && !aboutOther().MatchString(head)
}

func (s *scanner) endText(name string, oneOfSeveral bool) {
	var runs []string
	for rest := s.unread; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		if n < 3 {
			n = 1
			runs = append(runs, strconv.Itoa(rest[0]))
		} else {
			runs = append(runs, fmt.Sprintf("%d to %d", rest[0], rest[n-1]))
		}
		rest = rest[n:]
	}
	const most = 10
	if len(runs) > most {
		runs = append(runs[:most], "more")
	}
	if told := english.Pick(len(s.unread), "line ", "lines ") + english.All(runs, "and"); len(runs) > 0 {
		if oneOfSeveral {
			told += " of " + name
		}
		s.told = append(s.told, told)
	}
	s.unread = nil
}

func (s *scanner) endAccount() {
	if s.Pasted.Unread = english.List(s.told); s.Pasted.Unread == "" {
		return
	}
	others := s.Gaps
	s.Gaps = nil
	s.Gap(s.Pasted.Unread, "the figures there are damaged, or in a format that is not known",
		"If they are about CPU, paste them again with their header.")
	s.Gaps = append(s.Gaps, others...)
}
