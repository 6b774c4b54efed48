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
	// usualColumns are tried where the header is missing.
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

	cells = map[string]lazyregexp.Regexp{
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

// readProcessHeader starts at %CPU and takes the column names on both sides.
func (s *scanner) readProcessHeader() int {
	if s.at(0) != "%CPU" {
		return 0
	}
	from, to := 0, 1
	for cells[s.at(from-1)] != nil && !s.startsLine(from) && from > -20 {
		from--
	}
	for cells[s.at(to)] != nil && !s.startsLine(to) && to < 20 {
		to++
	}
	columns := strings.Fields(s.phrase(from, to-from))
	for _, first := range []string{"PID", "USER"} {
		if s.at(from-1) == first[1:] {
			columns = slices.Insert(columns, 0, first)
		}
	}
	if len(columns) < 3 || !slices.Contains(columns, "PID") {
		return 0
	}
	s.endTable()
	s.summaryFrame()
	s.top.columns = columns
	return to
}

func (s *scanner) readProcess() int {
	if !isDigit(s.at(0)) && !isDigit(s.at(1)) {
		return 0
	}
	for i, columns := range append([][]string{s.top.columns}, usualColumns...) {
		// A short layout matches too much to be trusted in the middle of a line.
		if len(columns) == 0 || len(columns) < 6 && !s.startsLine(0) && s.cursor != s.claimed {
			continue
		}
		row, seconds, taken := s.matchProcess(columns)
		// A row that is cut off shows too little of its layout, unless the header or the rows before have.
		isKnown := i == 0 || s.top.frame != nil && s.top.frame.Tool == toolWith(columns)
		if taken == 0 || !isKnown && (taken < len(columns)-1 || s.table.isForeign()) {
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

// isSplitCell reports whether two words are one cell, like "S <" and "Dec 24".
func isSplitCell(column, word, next string) bool {
	if column == "STAT" {
		return next == "<" || next == "N"
	}
	return strings.HasPrefix(column, "START") && len(word) == 3 && len(next) <= 2
}

var (
	hundredths = lazyregexp.New(`^(\d{1,6}):(\d\d[.,]\d\d)$`)
	// BusyBox runs a large size into the next column: 1198m105%.
	runTogether = lazyregexp.New(`^\d+[mg]\d[\d.]*%?$`)
)

func (s *scanner) matchProcess(columns []string) (row found.Row, seconds *float64, taken int) {
	measured := false
	for i := 0; i < len(columns); i++ {
		column, word := columns[i], s.at(taken)
		isCommand := column == "COMMAND" || column == "CMD"
		switch {
		case measured && (word == "" || isCommand && s.startsLine(taken)): // cut off after the figure
			row.Command = cmp.Or(row.Command, "?")
			return row, seconds, taken
		case !measured && taken > 0 && s.startsLine(taken):
			return row, nil, 0
		case column == "VSZ" && runTogether().MatchString(word):
			i++
		case !cells[column]().MatchString(word):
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
			for (word == "-" || word == `\_` || word == "_") && !s.startsLine(taken+1) { // a tree's branch
				taken++
				word = s.at(taken)
			}
			row.Command = executable(word)
			// Arguments stand between the command and any further column, so those are found from the line's end.
			if rest := len(columns) - i - 1; rest > 0 {
				for skipped := 0; skipped < 200 && !s.startsLine(taken+rest+1); skipped++ {
					taken++
				}
			}
		}
		taken++
	}
	row.Command = cmp.Or(row.Command, "?")
	return row, seconds, taken
}

// executable never returns an argument, which may be a secret.
func executable(word string) string {
	if strings.HasPrefix(word, "/") || strings.HasPrefix(word, ".") {
		word = path.Base(word)
	}
	return strings.TrimSuffix(word, ":")
}
