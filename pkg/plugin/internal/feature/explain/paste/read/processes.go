package read

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

var (
	topColumns = strings.Fields("PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND")
	// usualColumns are the default layouts of top, ps aux and BusyBox top. They are tried if the header is missing.
	usualColumns = [][]string{
		topColumns,
		strings.Fields("USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND"),
		strings.Fields("PID PPID USER STAT VSZ %VSZ CPU %CPU COMMAND"),
		strings.Fields("PID PPID USER STAT VSZ %VSZ %CPU COMMAND"),
	}

	integerCell = lazyregexp.New(`^-?\d{1,9}$`)
	percentCell = lazyregexp.New(`^\d{1,5}([.,]\d{1,2})?%?$`)
	sizeCell    = lazyregexp.New(`^\d[\d.,]*[kmgtpKMGT+]?$`)
	timeCell    = lazyregexp.New(`^\d[\d:.,dhw-]*$`)
	stateCell   = lazyregexp.New(`^[DIRSTtWXZ][<NLWsl+]*$`)
	anyCell     = lazyregexp.New(`.`)

	// cellPatterns gives the pattern that the cells of each known column must match.
	cellPatterns = map[string]lazyregexp.Regexp{
		"PID": integerCell, "PPID": integerCell, "TID": integerCell, "TGID": integerCell,
		"NI": integerCell, "CPU": integerCell, "P": integerCell, "PSR": integerCell,
		"nTH": integerCell, "NLWP": integerCell,
		"%CPU": percentCell, "%MEM": percentCell, "%VSZ": percentCell,
		"VIRT": sizeCell, "RES": sizeCell, "SHR": sizeCell, "VSZ": sizeCell, "RSS": sizeCell, "SWAP": sizeCell,
		"TIME+": timeCell, "TIME": timeCell, "ELAPSED": timeCell, "S": stateCell, "STAT": stateCell,
		"USER": anyCell, "UID": anyCell, "PR": anyCell, "PRI": anyCell, "TTY": anyCell, "TT": anyCell,
		"START": anyCell, "STARTED": anyCell, "COMMAND": anyCell, "CMD": anyCell,
	}
)

const (
	// maxColumnsAside limits how many columns are read on each side of %CPU.
	maxColumnsAside = 20
	// minProcessColumns is the fewest columns that make a header.
	minProcessColumns = 3
	// minMidLineColumns is the fewest columns with which a row is recognised in the middle of a line. A shorter layout
	// would match too much other text.
	minMidLineColumns = 6
	// maxArguments limits how many of a command's arguments are skipped.
	maxArguments = 200
)

// readProcessHeader reads the header of top or ps. The cursor is at %CPU, with column names on both sides.
func (s *scanner) readProcessHeader() int {
	if s.at(0) != "%CPU" {
		return 0
	}
	from, to := 0, 1
	for cellPatterns[s.at(from-1)] != nil && !s.startsLine(from) && from > -maxColumnsAside {
		from--
	}
	for cellPatterns[s.at(to)] != nil && !s.startsLine(to) && to < maxColumnsAside {
		to++
	}
	columns := strings.Fields(s.phrase(from, to-from))
	for _, first := range []string{"PID", "USER"} {
		if s.at(from-1) == first[1:] {
			columns = slices.Insert(columns, 0, first)
		}
	}
	if len(columns) < minProcessColumns || !slices.Contains(columns, "PID") {
		return 0
	}
	s.endTable()
	s.summaryFrame()
	s.top.columns = columns
	return to
}

// readProcess reads a row of top or ps. It tries the columns of the last header, and then the usual layouts.
func (s *scanner) readProcess() int {
	if !startsWithDigit(s.at(0)) && !startsWithDigit(s.at(1)) {
		return 0
	}
	for i, columns := range append([][]string{s.top.columns}, usualColumns...) {
		if len(columns) == 0 || len(columns) < minMidLineColumns && !s.startsLine(0) && s.cursor != s.consumed {
			continue
		}
		row, seconds, taken := s.matchProcess(columns)
		// A row that is cut off is accepted only if the header or the earlier rows have established its layout.
		isKnown := i == 0 || s.top.frame != nil && s.top.frame.Tool == toolWith(columns)
		if taken == 0 || !isKnown && (taken < len(columns)-1 || s.table.isSkipped()) {
			continue
		}
		f := s.addRow(toolWith(columns), row)
		if seconds != nil {
			f.seconds[row.PID] = *seconds
		}
		return taken
	}
	return 0
}

// toolWith returns the tool that prints these columns.
func toolWith(columns []string) found.Tool {
	has := func(column string) bool { return slices.Contains(columns, column) }
	switch {
	case has("%VSZ"), has("PPID") && has("STAT") && !has("TIME") && !has("RSS"):
		return found.BusyBoxTop
	case has("TIME+"), has("VIRT"), has("RES"):
		return found.Top
	}
	return found.PS
}

// isSplitCell reports whether two words are one cell, such as the state "S <" or the date "Dec 24".
func isSplitCell(column, word, next string) bool {
	if column == "STAT" {
		return next == "<" || next == "N"
	}
	return strings.HasPrefix(column, "START") && len(word) == 3 && len(next) <= 2
}

var (
	// hundredths matches a TIME+ cell in minutes, seconds and hundredths, such as 1:06.00.
	hundredths = lazyregexp.New(`^(\d{1,6}):(\d\d[.,]\d\d)$`)
	// runTogether matches a large VSZ that BusyBox prints with no space before the next cell, such as 1198m105%.
	runTogether = lazyregexp.New(`^\d+[mg]\d[\d.]*%?$`)
)

// matchProcess parses the words at the cursor as a row with these columns. It returns the row, its TIME+ in seconds if
// it has one, and its number of words, which is zero if the words do not match.
func (s *scanner) matchProcess(columns []string) (row found.Row, seconds *float64, taken int) {
	measured := false
	for i := 0; i < len(columns); i++ {
		column, word := columns[i], s.at(taken)
		isCommand := column == "COMMAND" || column == "CMD"
		switch {
		case measured && (word == "" || isCommand && s.startsLine(taken)):
			// The row is cut off after %CPU, which is the cell that matters.
			row.Command = cmp.Or(row.Command, "?")
			return row, seconds, taken
		case !measured && taken > 0 && s.startsLine(taken):
			return row, nil, 0
		case column == "VSZ" && runTogether().MatchString(word):
			i++
		case !cellPatterns[column]().MatchString(word):
			return row, nil, 0
		case column == "PID":
			row.PID, _ = integer(word)
		case column == "%CPU":
			row.Percent, measured = decimal(word)
		case isSplitCell(column, word, s.at(taken+1)):
			taken++
		case column == "TIME+":
			if match := hundredths().FindStringSubmatch(word); match != nil {
				minutes, _ := decimal(match[1])
				rest, _ := decimal(match[2])
				seconds = new(60*minutes + rest)
			}
		case isCommand:
			// Skip the branches that a tree view draws before the command.
			for (word == "-" || word == `\_` || word == "_") && !s.startsLine(taken+1) {
				taken++
				word = s.at(taken)
			}
			row.Command = executable(word)
			// The command's arguments come before any further columns, so those columns are counted from the end of the
			// line.
			if rest := len(columns) - i - 1; rest > 0 {
				for skipped := 0; skipped < maxArguments && !s.startsLine(taken+rest+1); skipped++ {
					taken++
				}
			}
		}
		taken++
	}
	row.Command = cmp.Or(row.Command, "?")
	return row, seconds, taken
}

// executable returns the program's name from the first word of a command. Arguments are never kept, because they may be
// secrets.
func executable(word string) string {
	if strings.HasPrefix(word, "/") || strings.HasPrefix(word, ".") {
		word = path.Base(word)
	}
	return strings.TrimSuffix(word, ":")
}
