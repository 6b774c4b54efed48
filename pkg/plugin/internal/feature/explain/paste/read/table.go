package read

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// tableHeader is what the last table header says about the rows below it.
type tableHeader struct {
	// format is empty if no header has been seen.
	format string
	// namespaces and containers are true if the table has a column for them.
	namespaces, containers bool
	hasRows                bool
	// columns is set only for the formats whose cells are read by position.
	columns []string
	// masks counts the rows that have each masked name.
	masks map[string]int
}

const (
	topTable     = "kubectl top"
	metricsTable = "get podmetrics"
	hpaTable     = "get hpa"
	podsTable    = "get pods"
	nodesTable   = "get nodes, which has no CPU figures"
	// An otherTable is known to have no CPU figures, while an unknownTable may have some.
	otherTable   = "other"
	unknownTable = "unknown"
)

// maxHeaderWords limits how much of a header is read, since other text may follow it on a joined line.
const maxHeaderWords = 12

// isSkipped reports whether the readers should leave the table's rows alone.
func (t tableHeader) isSkipped() bool { return t.format == otherTable || t.format == unknownTable }

// readTableHeader reads the header of a kubectl table. The cursor is at the first column after the names.
func (s *scanner) readTableHeader() int {
	var format string
	word := s.at(0)
	switch {
	case word[0] < 'A' || word[0] > 'Z':
		return 0
	case word == "CPU(cores)":
		format = topTable
	case s.hasWords("CPU", "MEMORY", "WINDOW"):
		format = metricsTable
	case word == "REFERENCE":
		format = hpaTable
	case s.hasWords("READY", "STATUS"):
		format = podsTable
	case s.hasWords("STATUS", "ROLES"):
		format = otherTable
		s.Recognise(nodesTable)
	case word == "CLUSTER-IP", word == "UP-TO-DATE", word == "COMPLETIONS", s.hasWords("DESIRED", "CURRENT"),
		s.hasWords("READY", "AGE"):
		format = otherTable
	default:
		return 0
	}
	s.beginTable(format)
	s.table.containers = s.is(-2, "POD")
	s.table.namespaces = s.is(-2, "NAMESPACE") || s.is(-3, "NAMESPACE")
	taken := 1
	for taken < maxHeaderWords && !s.startsLine(taken) && columnName().MatchString(s.at(taken)) {
		taken++
	}
	return taken
}

func (s *scanner) beginTable(format string) {
	s.endTable()
	s.endDescription()
	s.table.format = format
	s.line.used = true
}

// endTable forgets the header, and adds a gap if none of the table's rows could be read.
func (s *scanner) endTable() {
	if s.table.format != "" && !s.table.hasRows && !s.table.isSkipped() {
		const why = "its header has no readable row"
		s.AddGap("the table of "+s.table.format, why, "Paste it again, with whole lines.")
	}
	s.table = tableHeader{}
	s.tables++
}

// header returns the current header if it has this format. Otherwise it returns a header without a format, which has
// the columns that the command's flags imply.
func (s *scanner) header(format string) tableHeader {
	if s.table.format != format {
		return tableHeader{namespaces: s.command.allNamespaces, containers: s.command.containers}
	}
	return s.table
}

// markRowRead records that the current table has a readable row, if the table has this format.
func (s *scanner) markRowRead(format string) {
	if s.table.format == format {
		s.table.hasRows = true
	}
}

// namesBefore returns up to limit names that come just before the cursor on its line, and that no reader has consumed.
// With allowMasked it accepts masked names too, if the names open the line or directly follow the previous row.
func (s *scanner) namesBefore(limit int, allowMasked bool) []string {
	var names []string
	unmasked := 0
	for i := -1; len(names) < limit && s.cursor+i >= s.consumed && !s.startsLine(i+1); i-- {
		name := s.at(i)
		if kind, rest, typed := strings.Cut(name, "/"); typed && isName(kind) {
			name = rest
		}
		switch {
		case isName(name) || name == "POD":
			if unmasked == len(names) {
				unmasked++
			}
		case !allowMasked || !isMasked(name):
			return names[len(names)-unmasked:]
		}
		names = slices.Insert(names, 0, name)
	}
	if !s.startsLine(-len(names)) && s.cursor-len(names) != s.consumed {
		return names[len(names)-unmasked:]
	}
	return names
}

// uniqueName adds a number to a masked name that an earlier row of the table also has, so that the rows stay separate
// objects. Under --watch, a repeated name is the same object and is returned unchanged.
func (s *scanner) uniqueName(name string) string {
	if !isMasked(name) || s.command.watches {
		return name
	}
	if s.table.masks == nil {
		s.table.masks = map[string]int{}
	}
	s.table.masks[name]++
	if s.table.masks[name] > 1 {
		return fmt.Sprintf("%s#%d", name, s.table.masks[name])
	}
	return name
}

// rowKey reads [NAMESPACE] NAME before the cursor. Without a header, it takes two names at the start of a line as a
// namespace and a name.
func (s *scanner) rowKey(format string) (snapshot.Key, bool) {
	header, names := s.header(format), s.namesBefore(2, true)
	switch {
	case len(names) == 0:
		return snapshot.Key{}, false
	case len(names) == 2 && (header.namespaces || header.format == "" && s.startsLine(-2) && isName(names[0])):
		return snapshot.Key{Namespace: names[0], Name: s.uniqueName(names[1])}, true
	}
	return snapshot.Key{Namespace: s.command.Namespace, Name: s.uniqueName(names[len(names)-1])}, true
}
