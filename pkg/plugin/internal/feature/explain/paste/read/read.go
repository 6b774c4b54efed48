// Package read finds the blocks in pasted text. Each format has a file with its reader. A reader recognises rows by
// their content, so prose may surround them and headers may be missing.
package read

import (
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// Text is one paste. Name is used only to say which text an unread line is in.
type Text struct{ Name, Content string }

// scanner holds the state of one pass over the texts.
type scanner struct {
	words
	*found.Blocks
	unreadLines

	// The remaining fields hold the context that earlier words give to later words.
	command   commandLine
	table     tableHeader
	described description
	top       topRun
	sysstat   sysstatRun
	cgroup    cgroupFiles
	pressure  pressureFile
	counters  map[string]*found.Cgroup
	loose     looseObject
	// inK9s is true once the banner of k9s has been seen.
	inK9s bool
	// nextObjectFrom and skippedTo are byte offsets in the text. They mark how far the parsers of complete objects and
	// of last-applied annotations have looked, so that no text is parsed twice.
	nextObjectFrom, skippedTo int
	// tables numbers the tables. It goes up wherever a table may end, such as at a header or a command.
	tables int
	// usageRows counts the pod rows of kubectl top that have been read.
	usageRows int
}

// readers are tried in order at each word. Each returns how many words it consumed, and the first that consumes any
// wins.
var readers = []func(*scanner) int{
	(*scanner).readCommand,
	(*scanner).readCompleteObject,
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

// All returns the blocks in the texts. It reports the lines with figures that no reader understood as a gap.
func All(texts []Text, given snapshot.Given) *found.Blocks {
	s := &scanner{Blocks: found.New(given), counters: map[string]*found.Cgroup{}}
	for _, text := range texts {
		s.words = splitWords(clean(text.Content))
		s.nextObjectFrom, s.skippedTo = 0, 0
		s.line = line{}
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
	s.addUnreadLinesGap()
	return s.Blocks
}

// step moves the cursor past the words that the first matching reader consumes, or past one word if no reader matches.
func (s *scanner) step() {
	for _, read := range readers {
		if taken := read(s); taken > 0 {
			// Consuming only a key does not mark the line as read, because the figures after the key may be unread.
			s.line.used = s.line.used || taken > 1 || isFigure(s.at(0))
			s.cursor = min(s.cursor+taken, len(s.bounds))
			s.consumed = s.cursor
			return
		}
	}
	s.noteMissedRow()
	s.cursor++
}

// endBlock finishes the output of one command, and resets the state that applied only to that output.
func (s *scanner) endBlock() {
	s.endTable()
	s.endDescription()
	s.endLoose()
	s.command = commandLine{}
}
