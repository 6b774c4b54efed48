package read

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
)

// sysstatRun is the output of mpstat, iostat or sar that is being read. Its last report counts.
type sysstatRun struct {
	found.Listing
	columns []string
	// began is the time on the first header. A report of the same time is the mean since the machine booted.
	began   string
	reports int
}

var sysstatColumns = strings.Fields(
	"%usr %user %nice %sys %system %iowait %irq %soft %steal %guest %gnice %idle")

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
	case len(r.columns) == 0 || !isDigit(word):
		return 0
	}
	shares, sum := map[string]*float64{}, 0.0
	for i, column := range r.columns {
		share, ok := decimal(s.at(i))
		if !ok || !strings.ContainsAny(s.at(i), ".,") || i > 0 && s.startsLine(i) {
			return 0
		}
		shares[column], sum = &share, sum+share
	}
	if math.Abs(sum-100) > 5 {
		return 0
	}
	if r.Tool == found.Iostat || s.at(-1) == "all" {
		r.reports++
		r.States = found.States{
			User:   sumOf(shares["%usr"], shares["%user"], shares["%nice"], shares["%guest"], shares["%gnice"]),
			Kernel: sumOf(shares["%sys"], shares["%system"], shares["%irq"], shares["%soft"]),
			Idle:   shares["%idle"], IOWait: shares["%iowait"], Steal: shares["%steal"],
		}
		r.SinceBoot = r.Tool == found.Iostat && r.reports == 1 && r.CPUs > 0 || r.began != "" &&
			r.began == s.clockBefore()
	} else if r.reports == 0 {
		return 0 // one CPU says little of the machine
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

// clockBefore is the time that opens the line, or empty.
func (s *scanner) clockBefore() string {
	for _, offset := range []int{-2, -3} { // AM or PM may follow it
		if clockPattern().MatchString(s.at(offset)) {
			return s.at(offset)
		}
	}
	return ""
}

func (s *scanner) endSysstat() {
	if r := s.sysstat; r.reports > 0 {
		s.Recognise(string(r.Tool))
		s.Pasted.Listings, s.top.before = append(s.Pasted.Listings, r.Listing), nil
	}
	s.sysstat = sysstatRun{}
}

// sumOf is nil if all are.
func sumOf(shares ...*float64) *float64 {
	if cmp.Or(shares...) == nil {
		return nil
	}
	var sum float64
	for _, share := range shares {
		if share != nil {
			sum += *share
		}
	}
	return new(min(100, math.Round(100*sum)/100))
}
