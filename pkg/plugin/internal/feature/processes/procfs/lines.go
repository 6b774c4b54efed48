package procfs

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// lines is a cursor over the lines of the script's output. It skips blank lines and the spaces around a line.
type lines struct {
	// line is the current line. It is empty at the end of the text.
	line   string
	number int
	rest   string
}

func (l *lines) next() {
	l.line = ""
	for l.line == "" && l.rest != "" {
		l.line, l.rest, _ = strings.Cut(l.rest, "\n")
		l.line = strings.TrimSpace(l.line)
		l.number++
	}
}

// inSection reports whether the cursor has not yet reached the next section's heading.
func (l *lines) inSection() bool { return l.line != "" && l.line[0] != '@' }

// expect moves past a section's heading.
func (l *lines) expect(heading string) error {
	if l.line != heading {
		return l.unexpected()
	}
	l.next()
	return nil
}

// unexpected returns the error for the current line. It does not quote the line, which may be anything.
func (l *lines) unexpected() error {
	if l.line == "" {
		return ErrCutOff
	}
	return fmt.Errorf("line %d is not what the script prints there; it may have been wrapped or changed", l.number)
}

// counter parses one of the kernel's counters, and divides it by its number of units in a second.
func counter(text string, perSecond float64) (seconds float64, ok bool) {
	count, err := strconv.ParseUint(text, 10, 64)
	seconds = float64(count) / perSecond
	return seconds, err == nil && seconds <= snapshot.MaxFigure
}

// uptime reads the line of /proc/uptime, if the cursor is at one.
func (l *lines) uptime() (seconds float64, ok bool) {
	first, idle, hasTwo := strings.Cut(l.line, " ")
	whole, hundredths, hasPoint := strings.Cut(first, ".")
	if !hasTwo || !hasPoint || len(hundredths) != 2 || strings.Contains(idle, " ") {
		return 0, false
	}
	if seconds, ok = counter(whole+hundredths, 100); ok {
		l.next()
	}
	return seconds, ok
}

// schedstat holds the seconds for which a thread has been on a CPU, and for which it has waited for one.
type schedstat struct{ running, waiting float64 }

// schedstat reads the line of a schedstat file. It returns nil if the cursor is not at one.
func (l *lines) schedstat() *schedstat {
	fields := strings.Fields(l.line)
	if len(fields) != 3 {
		return nil
	}
	running, hasRunning := counter(fields[0], 1e9)
	waiting, hasWaiting := counter(fields[1], 1e9)
	if !hasRunning || !hasWaiting {
		return nil
	}
	l.next()
	return &schedstat{running, waiting}
}

// identity tells a process or a thread from a later one that has the same PID.
type identity struct {
	pid     int
	started float64
}

// stat holds the fields of a stat file that are used. The times are CPU seconds since the start.
type stat struct {
	identity
	parent                 int
	name                   string
	user, system, children float64
}

func (s stat) cpuSeconds() float64 { return s.user + s.system }

// TicksPerSecond is the unit of the times in a stat file, on every architecture that Kubernetes runs on.
const TicksPerSecond = 100

// RoundingSeconds is how far a process's CPU time can be off, since its user and its system time are each rounded down
// to a tick.
const RoundingSeconds = 2.0 / TicksPerSecond

// These are the indexes of a stat file's fields, counted from the first field after the name.
const (
	parentField         = 1
	userField           = 11
	systemField         = 12
	childrenUserField   = 13
	childrenSystemField = 14
	startedField        = 19
)

// maxBrokenNameBytes bounds a name with line breaks. A process's name has up to 15 bytes, and the fields of a stat file
// that was wrapped have far more than this.
const maxBrokenNameBytes = 32

// stat reads a stat file, if the cursor is at one. A process chooses its own name, which may have spaces, brackets and
// line breaks. It is too short to imitate the fields that follow it, so the file ends at the first line that has those.
func (l *lines) stat() (s stat, ok bool) {
	pid, line, found := strings.Cut(l.line, " (")
	number, err := strconv.ParseUint(pid, 10, 31)
	if !found || err != nil {
		return s, false
	}
	s.pid = int(number)
	for ahead := *l; ahead.line != "" && len(s.name) <= maxBrokenNameBytes; line = ahead.line {
		ahead.next()
		end := strings.LastIndex(line, ")")
		fields := strings.Fields(line[end+1:])
		if end < 0 || len(fields) <= startedField {
			s.name += line + " "
			continue
		}
		s.name += line[:end]
		if ok = s.setCounters(fields); ok {
			*l = ahead
		}
		return s, ok
	}
	return s, false
}

// setCounters reports whether all the fields that are used are numbers.
func (s *stat) setCounters(fields []string) (ok bool) {
	parent, err := strconv.Atoi(fields[parentField])
	ok = err == nil
	seconds := func(field int) float64 {
		value, valid := counter(fields[field], TicksPerSecond)
		ok = ok && valid
		return value
	}
	s.parent, s.started = parent, seconds(startedField)
	s.user, s.system = seconds(userField), seconds(systemField)
	s.children = seconds(childrenUserField) + seconds(childrenSystemField)
	return ok
}
