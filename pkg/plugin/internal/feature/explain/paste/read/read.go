// Package read finds the blocks in pasted text. Each format has a file with its reader, which knows its rows by
// their content, so that prose may surround them and headers may be missing.
package read

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Text is one paste. Its name is only for telling whose line a line is.
type Text struct{ Name, Content string }

// scanner is one pass over the text.
type scanner struct {
	words
	*found.Blocks
	account

	// The rest is what the words so far say about the next ones.
	command   commandLine
	table     tableHeader
	described description
	top       topRun
	sysstat   sysstatRun
	cgroup    cgroupFiles
	pressure  pressureFile
	counters  map[string]*found.Cgroup
	loose     looseObject
	// inK9s says that its banner has been seen.
	inK9s bool
	// wholeFrom is the offset in the text before which whole objects have been tried.
	wholeFrom, skippedTo int
	// tables counts the headers and commands so far.
	tables, usageRows int
}

// readers each return how many words they took, or zero. The first that takes any wins.
var readers = []func(*scanner) int{
	(*scanner).readCommand,
	(*scanner).readWholeObject,
	(*scanner).readTopSummary,
	(*scanner).readSysstat,
	(*scanner).readK9s,
	(*scanner).readCapacity,
	(*scanner).readResourceQuota,
	(*scanner).readDashboard,
	(*scanner).readProcessHeader,
	(*scanner).readProcess,
	(*scanner).readContainerStats,
	(*scanner).readPressure,
	(*scanner).readCgroup,
	(*scanner).readCAdvisor,
	(*scanner).readTableHeader,
	(*scanner).readHPARow,
	(*scanner).readPodRow,
	(*scanner).readAllocation,
	(*scanner).readMetricsRow,
	(*scanner).readUsageRow,
	(*scanner).readEvent,
	(*scanner).readHPADescription,
	(*scanner).readDescription,
	(*scanner).readTargetsCell,
	(*scanner).readMessage,
	(*scanner).readAlert,
	(*scanner).readLooseKey,
}

// All reads each text. The lines with figures that no reader understood become a gap.
func All(texts []Text, given snapshot.Given) *found.Blocks {
	s := &scanner{Blocks: found.New(given), counters: map[string]*found.Cgroup{}}
	for _, text := range texts {
		s.words, s.wholeFrom, s.skippedTo, s.line = splitWords(clean(text.Content)), 0, 0, line{}
		for s.exists(0) {
			s.step()
			if s.startsLine(0) {
				s.endLine()
			}
		}
		s.endBlock()
		s.endText(text.Name, len(texts) > 1)
	}
	s.endFrame()
	s.endSysstat()
	s.endCgroup()
	s.endCAdvisor()
	s.endAccount()
	return s.Blocks
}

func (s *scanner) step() {
	for _, read := range readers {
		if taken := read(s); taken > 0 {
			// A key alone says nothing of the figures that follow it.
			s.line.used = s.line.used || taken > 1 || isFigure(s.at(0))
			s.cursor = min(s.cursor+taken, len(s.bounds))
			s.claimed = s.cursor
			return
		}
	}
	s.noteStray()
	s.cursor++
}

// endBlock forgets what only held for one command's output.
func (s *scanner) endBlock() {
	s.endTable()
	s.endDescription()
	s.endLoose()
	s.command = commandLine{}
}
