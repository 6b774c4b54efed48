package read

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// tableHeader is what the last header of a table says about its rows.
type tableHeader struct {
	// format is empty where no header has been seen.
	format                 string
	namespaces, containers bool
	hasRows                bool
	// columns are set where rows are read by their places.
	columns []string
	// masks counts the rows that hide their names in the same way.
	masks map[string]int
}

const (
	topTable     = "kubectl top"
	metricsTable = "get podmetrics"
	hpaTable     = "get hpa"
	podsTable    = "get pods"
	nodesTable   = "get nodes, which has no CPU figures"
	// otherTable is known to have no CPU figures. An unknownTable may have.
	otherTable   = "other"
	unknownTable = "unknown"
)

// isForeign is true of a table whose rows no reader should take.
func (t tableHeader) isForeign() bool { return t.format == otherTable || t.format == unknownTable }

// readTableHeader starts at the column after the names.
func (s *scanner) readTableHeader() int {
	var format string
	switch word := s.at(0); {
	case word[0] < 'A' || word[0] > 'Z':
		return 0
	case word == "CPU(cores)":
		format = topTable
	case s.are("CPU", "MEMORY", "WINDOW"):
		format = metricsTable
	case word == "REFERENCE":
		format = hpaTable
	case s.are("READY", "STATUS"):
		format = podsTable
	case s.are("STATUS", "ROLES"):
		format = otherTable
		s.Recognise(nodesTable)
	case word == "CLUSTER-IP", word == "UP-TO-DATE", word == "COMPLETIONS", s.are("DESIRED", "CURRENT"),
		s.are("READY", "AGE"):
		format = otherTable
	default:
		return 0
	}
	s.beginTable(format)
	s.table.containers = s.is(-2, "POD")
	s.table.namespaces = s.is(-2, "NAMESPACE") || s.is(-3, "NAMESPACE")
	taken := 1
	for taken < 12 && !s.startsLine(taken) && columnName().MatchString(s.at(taken)) {
		taken++
	}
	return taken
}

func (s *scanner) beginTable(format string) {
	s.endTable()
	s.endDescription()
	s.table.format, s.line.used = format, true
}

func (s *scanner) endTable() {
	if s.table.format != "" && !s.table.hasRows && !s.table.isForeign() {
		const why = "its header has no row that can be read"
		s.Gap("the table of "+s.table.format, why, "Paste it again, with whole lines.")
	}
	s.table = tableHeader{}
	s.tables++
}

// header returns the header that a row of this format stands under, or none.
func (s *scanner) header(format string) tableHeader {
	if s.table.format != format {
		return tableHeader{namespaces: s.command.allNamespaces, containers: s.command.containers}
	}
	return s.table
}

func (s *scanner) rowRead(format string) {
	if s.table.format == format {
		s.table.hasRows = true
	}
}

// namesBefore returns up to most names that stand, unclaimed and on the same line, before the cursor. With masks,
// they may be hidden, if they open the line or follow the last row.
func (s *scanner) namesBefore(most int, masks bool) []string {
	var names []string
	plain := 0
	for i := -1; len(names) < most && s.cursor+i >= s.claimed && !s.startsLine(i+1); i-- {
		name := s.at(i)
		if kind, rest, typed := strings.Cut(name, "/"); typed && isName(kind) {
			name = rest
		}
		switch {
		case isName(name) || name == "POD":
			if plain == len(names) {
				plain++
			}
		case !masks || !isMasked(name):
			return names[len(names)-plain:]
		}
		names = slices.Insert(names, 0, name)
	}
	if !s.startsLine(-len(names)) && s.cursor-len(names) != s.claimed {
		return names[len(names)-plain:]
	}
	return names
}

// distinct tells apart the rows of one table that hide their names in the same way.
func (s *scanner) distinct(name string) string {
	if !isMasked(name) || s.command.watches {
		return name
	}
	if s.table.masks == nil {
		s.table.masks = map[string]int{}
	}
	if s.table.masks[name]++; s.table.masks[name] > 1 {
		return fmt.Sprintf("%s#%d", name, s.table.masks[name])
	}
	return name
}

// rowKey reads [NAMESPACE] NAME before the cursor. Without a header, a line that opens with two names has both.
func (s *scanner) rowKey(format string) (snapshot.Key, bool) {
	header, names := s.header(format), s.namesBefore(2, true)
	switch {
	case len(names) == 0:
		return snapshot.Key{}, false
	case len(names) == 2 && (header.namespaces || header.format == "" && s.startsLine(-2) && isName(names[0])):
		return snapshot.Key{Namespace: names[0], Name: s.distinct(names[1])}, true
	}
	return snapshot.Key{Namespace: s.command.Namespace, Name: s.distinct(names[len(names)-1])}, true
}
