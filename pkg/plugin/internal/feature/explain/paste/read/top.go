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
	// clock is the time of day, or negative.
	clock float64
	// seconds is each process's TIME+.
	seconds map[int]float64
	seen    map[found.Row]bool
	perCPU  map[int]found.States
}

// topRun is the frame being read, the one before it, and the columns that the last header gave.
type topRun struct {
	frame, before *frame
	columns       []string
	// twoColumns is for a header with only a name and "CPU %".
	twoColumns bool
}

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

// summaryFrame is the frame that a line of top's summary belongs to: one with rows is over.
func (s *scanner) summaryFrame() *frame {
	if len(s.frame().Rows) > 0 {
		s.endFrame()
	}
	return s.frame()
}

// cpuStates are in BusyBox's spelling, then in that of procps.
const cpuStates = `usr|sys|nic|idle|io|irq|sirq|us|sy|ni|id|wa|hi|si|st`

var (
	clockPattern = lazyregexp.New(`^(\d\d):(\d\d):(\d\d)$`)
	cpuHeading   = lazyregexp.New(`^%?C[Pp][Uu](\(s\)|\d{0,4}) ?:`)
	cpuShare     = lazyregexp.New(`^[ ,]*(\d{1,3}(?:[.,]\d)?) ?%? ?(` + cpuStates + `)\b`)
)

func (s *scanner) readTopSummary() int {
	word := s.at(0)
	switch {
	case s.is(0, "top") && s.at(1) == "-" && clockPattern().MatchString(s.at(2)):
		at, _ := time.Parse(time.TimeOnly, s.at(2)) // midnight if it is no time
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
	phrase := s.phrase(0, 20)
	heading := cpuHeading().FindStringSubmatch(phrase)
	if heading == nil {
		return 0
	}
	rest, shares := phrase[len(heading[0]):], map[string]*float64{}
	for share := cpuShare().FindStringSubmatch(rest); share != nil; share = cpuShare().FindStringSubmatch(rest) {
		if value, _ := decimal(share[1]); value <= 100 {
			shares[share[2]] = &value
		}
		rest = rest[len(share[0]):]
	}
	if len(shares) == 0 {
		return 0
	}
	line := found.States{
		User:   sumOf(shares["us"], shares["usr"], shares["ni"], shares["nic"]),
		Kernel: sumOf(shares["sy"], shares["sys"], shares["hi"], shares["irq"], shares["si"], shares["sirq"]),
		Idle:   sumOf(shares["id"], shares["idle"]),
		IOWait: sumOf(shares["wa"], shares["io"]),
		Steal:  shares["st"],
	}
	f := s.summaryFrame()
	if number, isOne := integer(heading[1]); isOne {
		f.perCPU[number] = line
	} else {
		f.States = line
	}
	if shares["usr"] != nil {
		f.Tool = found.BusyBoxTop
	}
	return wordsIn(phrase[:len(phrase)-len(rest)])
}

// endFrame makes the frame a listing, in place of the one before if both are of one run.
func (s *scanner) endFrame() {
	f, before := s.top.frame, s.top.before
	s.top.frame = nil
	if f == nil {
		return
	}
	f.addUpCPUs()
	f.Tool = cmp.Or(f.Tool, found.Top)
	sameTool := before != nil && before.Tool == f.Tool
	if len(f.Rows) == 0 && (f.Idle == nil || sameTool && len(before.Rows) > 0) {
		return // cut off before its rows
	}
	s.Recognise(string(f.Tool))
	seenBefore := func(row found.Row) bool { return before.seen[identity(row)] }
	if sameTool && (len(before.Rows) == 0 || slices.ContainsFunc(f.Rows, seenBefore)) {
		s.Pasted.Listings = s.Pasted.Listings[:len(s.Pasted.Listings)-1]
		f.measureGrowth(before)
	}
	s.Pasted.Listings, s.top.before = append(s.Pasted.Listings, f.Listing), f
}

func identity(row found.Row) found.Row { return found.Row{PID: row.PID, Command: row.Command} }

// addUpCPUs gives a mean only if no line was cut off by the terminal's width.
func (f *frame) addUpCPUs() {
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
	if f.CPUs = len(f.perCPU); f.CPUs > 0 && f.Idle == nil {
		f.States = found.States{
			User:   mean(func(s found.States) *float64 { return s.User }),
			Kernel: mean(func(s found.States) *float64 { return s.Kernel }),
			Idle:   mean(func(s found.States) *float64 { return s.Idle }),
			IOWait: mean(func(s found.States) *float64 { return s.IOWait }),
			Steal:  mean(func(s found.States) *float64 { return s.Steal }),
		}
	}
}

func (f *frame) measureGrowth(before *frame) {
	if f.clock < 0 || before.clock < 0 {
		return
	}
	const day = 24 * 3600
	f.Interval = snapshot.Seconds(math.Mod(f.clock-before.clock+day, day))
	for i, row := range f.Rows {
		now, isKnown := f.seconds[row.PID]
		if was, wasKnown := before.seconds[row.PID]; isKnown && wasKnown && now >= was {
			f.Rows[i].Grown = new(now - was)
		}
	}
}

func (s *scanner) addRow(tool found.Tool, row found.Row) *frame {
	if f := s.frame(); len(f.Rows) > 0 && (f.Tool != tool || f.seen[identity(row)]) {
		s.endFrame()
	}
	f := s.frame()
	f.Tool, f.Rows, f.seen[identity(row)] = tool, append(f.Rows, row), true
	return f
}
