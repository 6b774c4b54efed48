package read

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
)

// sysstatRun is the output of mpstat, iostat or sar that is being read. Only its last report is kept.
type sysstatRun struct {
	found.Listing
	columns []string
	// began is the time in mpstat's first header. A report with the same time is the mean since the machine booted.
	began   string
	reports int
}

var sysstatColumns = strings.Fields(
	"%usr %user %nice %sys %system %iowait %irq %soft %steal %guest %gnice %idle")

// readSysstat reads the banner, a header or a row of mpstat, iostat or sar.
func (s *scanner) readSysstat() int {
	word, r := s.at(0), &s.sysstat
	switch {
	case word[0] == '(' && s.at(1) == "CPU)" && count(word[1:]) != nil:
		s.endSysstat()
		r.CPUs = int(*count(word[1:]))
		return 2
	case word == "%usr" || word == "%user":
		return s.readSysstatHeader()
	case (word == "Device" || word == "Device:") && (s.at(1) == "tps" || strings.HasSuffix(s.at(1), "/s")):
		s.beginTable(otherTable)
		return 2
	case len(r.columns) == 0 || !startsWithDigit(word):
		return 0
	}
	states, sum := map[string]*float64{}, 0.0
	for i, column := range r.columns {
		percent, ok := decimal(s.at(i))
		if !ok || !strings.ContainsAny(s.at(i), ".,") || i > 0 && s.startsLine(i) {
			return 0
		}
		states[column] = &percent
		sum += percent
	}
	// The states of a real row add up to about 100%.
	const tolerance = 5
	if math.Abs(sum-100) > tolerance {
		return 0
	}
	if r.Tool == found.Iostat || s.at(-1) == "all" {
		r.reports++
		r.States = found.States{
			User:   sumOf(states["%usr"], states["%user"], states["%nice"], states["%guest"], states["%gnice"]),
			Kernel: sumOf(states["%sys"], states["%system"], states["%irq"], states["%soft"]),
			Idle:   states["%idle"],
			IOWait: states["%iowait"],
			Steal:  states["%steal"],
		}
		firstOfIostat := r.Tool == found.Iostat && r.reports == 1 && r.CPUs > 0
		r.SinceBoot = firstOfIostat || r.began != "" && r.began == s.clockBefore()
	} else if r.reports == 0 {
		return 0 // Without the row "all", a single CPU's row says little about the machine.
	}
	return len(r.columns)
}

func (s *scanner) readSysstatHeader() int {
	var columns []string
	for slices.Contains(sysstatColumns, s.at(len(columns))) && len(columns) < len(sysstatColumns) {
		columns = append(columns, s.at(len(columns)))
	}
	tool := found.Iostat
	switch {
	case !slices.Contains(columns, "%idle"):
		return 0
	case s.at(-1) == "CPU" && slices.Contains(columns, "%sys"):
		tool = found.Mpstat
	case s.at(-1) == "CPU":
		tool = found.Sar
	}
	r := &s.sysstat
	if r.Tool != "" && r.Tool != tool {
		s.endSysstat()
	}
	if r.Tool == "" && tool == found.Mpstat {
		r.began = s.clockBefore()
	}
	s.endTable()
	r.Tool, r.columns = tool, columns
	return len(columns)
}

// clockBefore returns the time of day at the start of the line, or "".
func (s *scanner) clockBefore() string {
	for _, offset := range []int{-2, -3} { // AM or PM may follow the time.
		if clockPattern().MatchString(s.at(offset)) {
			return s.at(offset)
		}
	}
	return ""
}

func (s *scanner) endSysstat() {
	if r := s.sysstat; r.reports > 0 {
		s.Recognise(string(r.Tool))
		s.Pasted.Listings = append(s.Pasted.Listings, r.Listing)
		s.top.before = nil
	}
	s.sysstat = sysstatRun{}
}

// sumOf adds up the percentages that are not nil, to at most 100. It returns nil if all of them are nil.
func sumOf(percents ...*float64) *float64 {
	if cmp.Or(percents...) == nil {
		return nil
	}
	var sum float64
	for _, percent := range percents {
		if percent != nil {
			sum += *percent
		}
	}
	return new(min(100, math.Round(100*sum)/100))
}
