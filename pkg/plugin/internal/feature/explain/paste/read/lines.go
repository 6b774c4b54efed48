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

// unreadLines tracks the lines that have figures which no reader understood.
type unreadLines struct {
	line line
	// unread holds the numbers of such lines in the current text.
	unread []int
	// unreadByText describes such lines in each finished text, as in "lines 3 to 5 of a.txt".
	unreadByText []string
}

// line is the line being read. If a reader follows a row onto the next line, the two lines count as one.
type line struct {
	// first is the index of the line's first word.
	first int
	// used is true if a reader has understood a part of the line.
	used bool
	// missed holds the indexes of the words that look like CPU figures, but that no reader consumed.
	missed []int
}

var (
	amountWord = lazyregexp.New(`^[-+(~"']*\d[\d.,]*(%|[mnu]|[kKMGT]i?B?)[)"',.]*$|^-?\d+[.,]\d+,?$`)
	ratioWord  = lazyregexp.New(`^(<\w+>|\d[\d.]*[a-zA-Z%]{0,2})/\d[\d.]*[a-zA-Z%]{0,2},?$`)
	numberWord = lazyregexp.New(`^"?-?\d+"?,?$`)
	usageWord  = lazyregexp.New(`^-?\d{1,12}[mn]$`)
	aboutCPU   = lazyregexp.New(`(?i)cpu|throttl|utilization|\b(requests?|limits?)\b|^(min|max) (pods|replicas)`)
	aboutOther = lazyregexp.New(`(?i)^(\S+ )?(mem|memory|swap|load average|ephemeral-storage|hugepages|attachable)\b`)
	columnName = lazyregexp.New(`^[A-Z%][A-Z0-9%_/.:+#-]*(\(\w*%?\))?$`)
	// typedCommand matches a line that starts with a shell prompt, or with a tool that takes an interval as an
	// argument.
	typedCommand = lazyregexp.New(`^((\S+ ){0,2}\S*[$#❯➜] )?(sudo )?(mpstat|iostat|vmstat|pidstat|sar|sleep)\b|` +
		`^\S*[$❯➜] [a-z]`)
	namesCPU = lazyregexp.New(`NAME|POD|NODE|CONTAINER|PID|CPU`)
)

// isAmount reports whether a word is a figure with a unit or decimals, or a pair such as 5%/50%.
func isAmount(word string) bool {
	return strings.ContainsAny(word[:min(len(word), 3)], "0123456789<") &&
		(amountWord().MatchString(word) || ratioWord().MatchString(word))
}

func isFigure(word string) bool { return isAmount(word) || isNumber(word) }

// isNumber reports whether a word is a plain integer, which may have the quotes and comma of JSON.
func isNumber(word string) bool {
	return strings.ContainsAny(word[:min(len(word), 2)], "0123456789") && numberWord().MatchString(word)
}

// noteMissedRow records the word at the cursor if it looks like the middle of a row of kubectl top or get hpa. Where
// lines are joined, such a row may share its line with rows that were read.
func (s *scanner) noteMissedRow() {
	word := s.at(0)
	_, isReference := reference(word)
	isUsage := (startsWithDigit(word) || word[0] == '-') && usageWord().MatchString(word) &&
		(bytesCell().MatchString(s.at(1)) || isBracketedPercent(s.at(1)) && s.at(-1) != "memory")
	if isUsage || isReference && (isAmount(s.at(1)) || s.at(1) == "cpu:") {
		s.line.missed = append(s.line.missed, s.cursor)
	}
}

// minProseWords is the fewest plain words that make a line prose.
const minProseWords = 3

// lineShape counts the kinds of word in a line.
type lineShape struct {
	words, plain, amounts, numbers, columns int
	// aligned is true if runs of spaces separate the words, as in a table.
	aligned bool
}

// shapeOf returns the shape of the words from the index first up to the cursor.
func (s *scanner) shapeOf(first int) (shape lineShape) {
	for i := first - s.cursor; i < 0; i++ {
		word := s.at(i)
		shape.words++
		shape.aligned = shape.aligned || shape.words > 1 && strings.Contains(s.separatorBefore(i), "   ")
		bare := strings.TrimFunc(word, unicode.IsPunct)
		switch {
		case isAmount(word):
			shape.amounts++
		case isNumber(word):
			shape.numbers++
		case strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Han, r) }):
			shape.plain += minProseWords // Chinese has no spaces, so one run of characters may be a whole sentence.
		case bare != "" && !strings.ContainsFunc(bare, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' }):
			shape.plain++
		}
		if word[0] <= 'Z' && columnName().MatchString(word) {
			shape.columns++
		}
	}
	return shape
}

func (shape lineShape) isProse() bool {
	mostlyWords := shape.plain >= minProseWords && shape.plain >= 2*(shape.amounts+shape.numbers)
	return mostlyWords && !shape.aligned && shape.columns < shape.words
}

// endLine records the line that the cursor has just left if it has unread figures. It also ends a skipped table at a
// blank line.
func (s *scanner) endLine() {
	l := s.line
	s.line = line{first: s.cursor}
	unread := l.missed
	if !l.used {
		unread = nil
		if s.hasUnreadFigures(l) {
			unread = []int{l.first}
		}
	}
	for _, word := range unread {
		if number := s.lineOf(word); len(s.unread) == 0 || s.unread[len(s.unread)-1] != number {
			s.unread = append(s.unread, number)
		}
	}
	if s.table.isSkipped() && s.table.hasRows && strings.Count(s.separatorBefore(0), "\n") > 1 {
		s.endTable()
	}
}

// hasUnreadFigures reports whether a line that no reader understood has figures that may be about CPU. It also records
// where a table of an unknown format begins and ends, so that its rows are not read as rows of another format.
func (s *scanner) hasUnreadFigures(l line) bool {
	const headWords = 12
	offset := l.first - s.cursor
	shape := s.shapeOf(l.first)
	head := s.phrase(offset, min(-offset, headWords))
	switch {
	case shape.isProse():
		if s.table.isSkipped() {
			s.endTable()
		}
		return false
	case typedCommand().MatchString(head) && !shape.aligned:
		return false
	case shape.columns == shape.words && (shape.words > 2 || shape.words == 2 && s.at(offset) == "NAME") &&
		namesCPU().MatchString(head):
		s.endTable()
		s.table.format = unknownTable
		return false
	case s.table.isSkipped():
		s.table.hasRows = true
		return s.table.format == unknownTable && shape.amounts+shape.numbers > 0
	case len(l.missed) > 0:
		return true
	case l.first < s.messageEnd, shape.amounts == 0 && 2*shape.numbers < shape.words:
		return false
	case aboutCPU().MatchString(head):
		return true
	}
	isKey := func(i int) bool { return i < -offset && strings.HasSuffix(s.at(offset+i), ":") }
	isSetting := slices.ContainsFunc([]int{0, 1, 2}, isKey) && shape.amounts+shape.numbers <= 3
	follows := strings.Count(s.separatorBefore(offset), "\n") == 1
	inBlock := follows && (s.described.isOpen() || s.at(offset) == "-" && s.loose.last != "")
	return !isSetting && !inBlock && !aboutOther().MatchString(head)
}

// endText describes the unread lines of the text that has just ended. It writes three or more lines in a row as a
// range.
func (s *scanner) endText(name string, oneOfSeveral bool) {
	const shortestRange, maxRuns = 3, 10
	var runs []string
	for rest := s.unread; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[0]+n {
			n++
		}
		if n < shortestRange {
			n = 1
			runs = append(runs, strconv.Itoa(rest[0]))
		} else {
			runs = append(runs, fmt.Sprintf("%d to %d", rest[0], rest[n-1]))
		}
		rest = rest[n:]
	}
	if len(runs) > maxRuns {
		runs = append(runs[:maxRuns], "more")
	}
	if len(runs) > 0 {
		description := english.Pick(len(s.unread), "line ", "lines ") + english.All(runs, "and")
		if oneOfSeveral {
			description += " of " + name
		}
		s.unreadByText = append(s.unreadByText, description)
	}
	s.unread = nil
}

// addUnreadLinesGap reports the unread lines of all texts as the first gap.
func (s *scanner) addUnreadLinesGap() {
	s.Pasted.UnreadLines = english.List(s.unreadByText)
	if s.Pasted.UnreadLines == "" {
		return
	}
	others := s.Gaps
	s.Gaps = nil
	s.AddGap(s.Pasted.UnreadLines, "the figures there are damaged, or in an unknown format",
		"If they are about CPU, paste them again with their header.")
	s.Gaps = append(s.Gaps, others...)
}
