package read

import (
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
)

var (
	containerID = lazyregexp.New(`^[0-9a-f]{12,}$`)
	memoryCell  = lazyregexp.New(`^\d[\d.,]*([kKMGT]i?)?B$`)
)

// readContainerStats starts at the percentage of docker stats or crictl stats, and looks back for the name.
func (s *scanner) readContainerStats() int {
	if s.are("CPU", "%") {
		s.endTable()
		s.top.twoColumns = s.startsLine(2) || s.at(2) != "MEM"
		return 2
	}
	// docker's --format can leave only a name and the percentage.
	followsName := s.top.twoColumns && s.cursor == s.claimed+1
	if percent, ok := decimal(s.at(0)); ok && followsName && strings.HasSuffix(s.at(0), "%") {
		s.addRow(found.Docker, found.Row{Command: s.at(-1), Percent: percent})
		return 1
	}
	startsFigures := isDigit(s.at(0)) && isDigit(s.at(1)) && percentCell().MatchString(s.at(0))
	if !startsFigures || s.startsLine(0) || s.cursor == s.claimed {
		return 0
	}
	if s.at(-2) == "/" || s.at(-3) == "/" && memoryCell().MatchString(s.at(-2)+s.at(-1)) {
		return 0 // the percentage of memory
	}
	memory := 1
	if !memoryCell().MatchString(s.at(1)) {
		if memory = 2; !memoryCell().MatchString(s.at(1) + s.at(2)) { // old releases write "12.5 MiB"
			return 0
		}
	}
	tool := found.Docker
	if !strings.HasSuffix(s.at(0), "%") || s.at(memory+1) != "/" {
		if tool = found.Crictl; !containerID().MatchString(s.at(-1)) && !containerID().MatchString(s.at(-2)) {
			return 0
		}
	}
	percent, _ := decimal(s.at(0))
	s.addRow(tool, found.Row{Command: s.at(-1), Percent: percent})
	return memory + 1
}
