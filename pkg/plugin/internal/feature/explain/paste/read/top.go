package read

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// frame is one screen of top, or one table of another tool.
type frame struct {
	found.Listing
	// clock is the time of day in seconds, or negative if it is unknown.
	clock float64
	// seconds holds the TIME+ of each PID.
	seconds map[int]float64
	seen    map[found.Row]bool
	perCPU  map[int]found.States
}

// topRun holds the frame being read, the frame before it, and the columns of the last header.
type topRun struct {
	frame, before *frame
	columns       []string
	// twoColumns is true if the last header of docker stats may have only a name and "CPU %".
	twoColumns bool
}

// frame returns the frame being read, and starts a new frame if there is none.
func (s *scanner) frame() *frame {
	if s.top.frame == nil {
		s.top.frame = &frame{
			clock:   -1,
			seconds: map[int]float64{},
			seen:    map[found.Row]bool{},
			perCPU:  map[int]found.States{},
		}
	}
	return s.top.frame
}

// summaryFrame returns the frame that a line of top's summary belongs to. The summary comes before the rows, so a new
// frame starts if the current frame already has rows.
func (s *scanner) summaryFrame() *frame {
	if len(s.frame().Rows) > 0 {
		s.endFrame()
	}
	return s.frame()
}

// cpuStates has the names of the CPU states in BusyBox top, and then the names in procps top.
const cpuStates = `usr|sys|nic|idle|io|irq|sirq|us|sy|ni|id|wa|hi|si|st`

var (
	clockPattern    = lazyregexp.New(`^(\d\d):(\d\d):(\d\d)$`)
	cpuHeading      = lazyregexp.New(`^%?C[Pp][Uu](\(s\)|\d{0,4}) ?:`)
	cpuStatePercent = lazyregexp.New(`^[ ,]*(\d{1,3}(?:[.,]\d)?) ?%? ?(` + cpuStates + `)\b`)
)

// readTopSummary reads the clock, the task count or the CPU states from the summary at the head of top's screen.
func (s *scanner) readTopSummary() int {
	word := s.at(0)
	switch {
	case s.is(0, "top") && s.at(1) == "-" && clockPattern().MatchString(s.at(2)):
		at, _ := time.Parse(time.TimeOnly, s.at(2)) // An invalid time counts as midnight.
		s.endFrame()
		s.frame().clock = float64(at.Hour()*3600 + at.Minute()*60 + at.Second())
		return 3
	case (s.is(0, "Tasks:") || word == "Threads:") && strings.HasPrefix(s.at(2), "total"):
		f := s.summaryFrame()
		f.Tasks, _ = integer(s.at(1))
		f.Threads = word == "Threads:"
		return 3
	case !strings.HasPrefix(word, "%Cpu") && !strings.HasPrefix(word, "Cpu") && !strings.HasPrefix(word, "CPU"):
		return 0
	}
	const longestLine = 20
	phrase := s.phrase(0, longestLine)
	heading := cpuHeading().FindStringSubmatch(phrase)
	if heading == nil {
		return 0
	}
	rest, states := phrase[len(heading[0]):], map[string]*float64{}
	pattern := cpuStatePercent()
	for match := pattern.FindStringSubmatch(rest); match != nil; match = pattern.FindStringSubmatch(rest) {
		if value, _ := decimal(match[1]); value <= 100 {
			states[match[2]] = &value
		}
		rest = rest[len(match[0]):]
	}
	if len(states) == 0 {
		return 0
	}
	line := found.States{
		User:   sumOf(states["us"], states["usr"], states["ni"], states["nic"]),
		Kernel: sumOf(states["sy"], states["sys"], states["hi"], states["irq"], states["si"], states["sirq"]),
		Idle:   sumOf(states["id"], states["idle"]),
		IOWait: sumOf(states["wa"], states["io"]),
		Steal:  states["st"],
	}
	f := s.summaryFrame()
	if number, isOne := integer(heading[1]); isOne {
		f.perCPU[number] = line
	} else {
		f.States = line
	}
	if states["usr"] != nil {
		f.Tool = found.BusyBoxTop
	}
	return wordsIn(phrase[:len(phrase)-len(rest)])
}

// endFrame adds the frame as a listing. It replaces the previous frame's listing if both come from one run of the tool.
func (s *scanner) endFrame() {
	f, before := s.top.frame, s.top.before
	s.top.frame = nil
	if f == nil {
		return
	}
	f.averageCPUs()
	f.Tool = cmp.Or(f.Tool, found.Top)
	sameTool := before != nil && before.Tool == f.Tool
	if len(f.Rows) == 0 && (f.Idle == nil || sameTool && len(before.Rows) > 0) {
		return // The frame is cut off before its rows.
	}
	s.Recognise(string(f.Tool))
	seenBefore := func(row found.Row) bool { return before.seen[identity(row)] }
	if sameTool && (len(before.Rows) == 0 || slices.ContainsFunc(f.Rows, seenBefore)) {
		s.Pasted.Listings = s.Pasted.Listings[:len(s.Pasted.Listings)-1]
		f.measureTimeIncrease(before)
	}
	s.Pasted.Listings = append(s.Pasted.Listings, f.Listing)
	s.top.before = f
}

// identity returns the part of a row that stays the same from one frame to the next.
func identity(row found.Row) found.Row { return found.Row{PID: row.PID, Command: row.Command} }

// averageCPUs counts the lines for single CPUs, and averages their states if the frame has no line for all CPUs. The
// averages are nil if the terminal's width cut off the end of a line.
func (f *frame) averageCPUs() {
	for number := range len(f.perCPU) {
		if _, present := f.perCPU[number]; !present {
			return
		}
	}
	mean := func(state func(found.States) *float64) *float64 {
		var sum float64
		for number := range len(f.perCPU) {
			line := f.perCPU[number]
			if line.Steal == nil || state(line) == nil {
				return nil
			}
			sum += *state(line)
		}
		return new(sum / float64(len(f.perCPU)))
	}
	f.CPUs = len(f.perCPU)
	if f.CPUs > 0 && f.Idle == nil {
		f.States = found.States{
			User:   mean(func(s found.States) *float64 { return s.User }),
			Kernel: mean(func(s found.States) *float64 { return s.Kernel }),
			Idle:   mean(func(s found.States) *float64 { return s.Idle }),
			IOWait: mean(func(s found.States) *float64 { return s.IOWait }),
			Steal:  mean(func(s found.States) *float64 { return s.Steal }),
		}
	}
}

// measureTimeIncrease sets the interval since the previous frame, and how much each row's TIME+ increased in it.
func (f *frame) measureTimeIncrease(before *frame) {
	if f.clock < 0 || before.clock < 0 {
		return
	}
	const day = 24 * 3600
	f.Interval = snapshot.Seconds(math.Mod(f.clock-before.clock+day, day))
	for i, row := range f.Rows {
		now, isKnown := f.seconds[row.PID]
		if was, wasKnown := before.seconds[row.PID]; isKnown && wasKnown && now >= was {
			f.Rows[i].TimeIncrease = new(now - was)
		}
	}
}

// addRow adds a row and returns its frame. A row from another tool, or a process that the frame already has, starts a
// new frame.
func (s *scanner) addRow(tool found.Tool, row found.Row) *frame {
	if f := s.frame(); len(f.Rows) > 0 && (f.Tool != tool || f.seen[identity(row)]) {
		s.endFrame()
	}
	f := s.frame()
	f.Tool = tool
	f.Rows = append(f.Rows, row)
	f.seen[identity(row)] = true
	return f
}
