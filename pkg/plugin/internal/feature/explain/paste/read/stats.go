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

// readContainerStats reads the header or a row of docker stats or crictl stats. For a row, the cursor is at the CPU
// percentage, which follows the container's name.
func (s *scanner) readContainerStats() int {
	if s.hasWords("CPU", "%") {
		s.endTable()
		s.top.twoColumns = s.startsLine(2) || s.at(2) != "MEM"
		return 2
	}
	// With docker's --format flag, a row may have only a name and the percentage.
	followsName := s.top.twoColumns && s.cursor == s.consumed+1
	if percent, ok := decimal(s.at(0)); ok && followsName && strings.HasSuffix(s.at(0), "%") {
		s.addRow(found.Docker, found.Row{Command: s.at(-1), Percent: percent})
		return 1
	}
	startsFigures := startsWithDigit(s.at(0)) && startsWithDigit(s.at(1)) && percentCell().MatchString(s.at(0))
	if !startsFigures || s.startsLine(0) || s.cursor == s.consumed {
		return 0
	}
	if s.at(-2) == "/" || s.at(-3) == "/" && memoryCell().MatchString(s.at(-2)+s.at(-1)) {
		return 0 // This is the percentage of memory, which follows "used / limit".
	}
	memoryWords := 1
	if !memoryCell().MatchString(s.at(1)) {
		// Old releases write the memory as two words, such as "12.5 MiB".
		memoryWords = 2
		if !memoryCell().MatchString(s.at(1) + s.at(2)) {
			return 0
		}
	}
	tool := found.Docker
	if !strings.HasSuffix(s.at(0), "%") || s.at(memoryWords+1) != "/" {
		tool = found.Crictl
		if !containerID().MatchString(s.at(-1)) && !containerID().MatchString(s.at(-2)) {
			return 0
		}
	}
	percent, _ := decimal(s.at(0))
	s.addRow(tool, found.Row{Command: s.at(-1), Percent: percent})
	return memoryWords + 1
}
