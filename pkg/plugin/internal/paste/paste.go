// Package paste turns pasted terminal output into a snapshot. Each format has a reader, which knows its
// rows by their content, so that prose may surround them and headers may be missing.
package paste

import (
	"fmt"
	"slices"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/files"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// MaxBytes is far above what anyone pastes.
const MaxBytes = 64 << 20

// Formats are what Read recognises, for a message.
const Formats = "top, ps aux, docker stats, crictl stats, kubectl top, get and describe of pods, HPAs and nodes, " +
	"events, cpu.stat, cpu.max, YAML and JSON"

// What a gap asks for, where a fuller output would close it.
const (
	pasteDescribeHPA = `Paste "kubectl describe hpa".`
	pasteDescribePod = `Paste "kubectl describe pod".`
)

// Given is what the user adds to the text.
type Given struct {
	Request, Limit *int64
	snapshot.Given
}

func (g Given) hasSettings() bool { return g.Request != nil || g.Limit != nil }

// scanner is one pass over the text.
type scanner struct {
	words
	terminal snapshot.Terminal
	gaps     []snapshot.Gap
	objects  *files.Collector
	found

	// The rest is what the words so far say about the next ones.
	command   commandLine
	table     tableHeader
	described description
	top       topRun
	cgroup    cgroupFiles
	loose     looseObject
	// wholeFrom is the offset in the text before which whole objects have been tried.
	wholeFrom, skippedTo int
	quoted               loneMessages
	usageRows            int
}

// readers each return how many words they took, or zero. The first that takes any wins.
var readers = []func(*scanner) int{
	(*scanner).readCommand,
	(*scanner).readWholeObject,
	(*scanner).readTopSummary,
	(*scanner).readProcessHeader,
	(*scanner).readProcess,
	(*scanner).readContainerStats,
	(*scanner).readCgroup,
	(*scanner).readTableHeader,
	(*scanner).readHPARow,
	(*scanner).readPodRow,
	(*scanner).readAllocation,
	(*scanner).readUsageRow,
	(*scanner).readEvent,
	(*scanner).readHPADescription,
	(*scanner).readDescription,
	(*scanner).readLooseKey,
	(*scanner).readLoneMessage,
}

// Read reads texts that are about the same cluster.
func Read(texts []string, given Given) (*snapshot.Snapshot, error) {
	s := &scanner{objects: files.NewCollector("", given.Given), found: newFound()}
	for _, text := range texts {
		s.words, s.wholeFrom, s.skippedTo = splitWords(clean(text)), 0, 0
		for s.exists(0) {
			s.step()
		}
		s.endBlock()
	}
	s.endFrame()
	s.endCgroup()
	s.addLoneMessages()
	if len(s.terminal.Formats) == 0 {
		problem := "nothing in the text was recognised"
		if len(s.gaps) > 0 {
			problem = s.gaps[0].What + " could not be read: " + s.gaps[0].Why
		}
		return nil, fmt.Errorf("%s; explain reads %s", problem, Formats)
	}
	return s.link(given)
}

func (s *scanner) step() {
	for _, read := range readers {
		if taken := read(s); taken > 0 {
			s.cursor += taken
			s.claimed = s.cursor
			return
		}
	}
	s.cursor++
}

// endBlock forgets what only held for one command's output.
func (s *scanner) endBlock() {
	s.endTable()
	s.endDescription()
	s.endLoose()
	s.command = commandLine{}
}

func (s *scanner) recognise(format string) {
	if !slices.Contains(s.terminal.Formats, format) {
		s.terminal.Formats = append(s.terminal.Formats, format)
	}
}

// maxRemarks keeps a long paste's gaps and guesses readable.
const maxRemarks = 20

func (s *scanner) gap(what, why, next string) {
	known := slices.ContainsFunc(s.gaps, func(g snapshot.Gap) bool { return g.What == what && g.Why == why })
	if !known && len(s.gaps) < maxRemarks {
		s.gaps = append(s.gaps, snapshot.Gap{Topic: snapshot.TopicPaste, What: what, Why: why, Next: next})
	}
}

func (s *scanner) assume(text string) { s.guess(snapshot.Guess{Assumed: true, Text: text}) }

func (s *scanner) guess(g snapshot.Guess) {
	guesses := s.terminal.Guesses
	sameText := func(known snapshot.Guess) bool { return known.Text == g.Text }
	if i := slices.IndexFunc(guesses[:min(len(guesses), maxRemarks)], sameText); i >= 0 {
		guesses[i].Objects = append(guesses[i].Objects, g.Objects...)
		return
	}
	s.terminal.Guesses = append(s.terminal.Guesses, g)
}
