package read

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/explain/paste/found"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// cgroupFiles holds what has been read so far from the files of one cgroup.
type cgroupFiles struct {
	path     string
	counters snapshot.Counters
	quota    snapshot.Cgroup
	// lastFile is the file that the text named last. It is cleared once a quota or a period has been read.
	lastFile string
	hasQuota bool
	// pressure holds the averages in the last cpu.pressure, and pressureSeconds is the total in that file.
	pressure        *snapshot.Pressure
	pressureSeconds float64
}

const (
	// usualPeriodMicros is the default CFS period.
	usualPeriodMicros = 100_000
	// minCFSMicros is the smallest quota or period that the kernel accepts.
	minCFSMicros = 1000
)

// readCgroup reads the name of a cgroup file, a counter of cpu.stat, or a CFS quota or period.
func (s *scanner) readCgroup() int {
	word, c := s.at(0), &s.cgroup
	key, isPrefixed := word, false
	if strings.Contains(word, "cpu.") {
		file, content, _ := strings.Cut(word, ":") // The output of grep has the file's name before each line.
		directory, name := path.Split(file)
		if !slices.Contains([]string{"cpu.stat", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}, name) {
			return 0
		}
		directory = strings.TrimSuffix(directory, "/")
		if directory != c.path {
			s.endCgroup()
		}
		c.path, c.lastFile = directory, name
		key, isPrefixed = content, true
	}
	if taken := s.readCounter(key); taken > 0 {
		return taken
	}
	if taken := s.readQuota(key); taken > 0 || !isPrefixed {
		return taken
	}
	return 1
}

// readCounter reads a line of cpu.stat. A second value for a counter starts a new reading.
func (s *scanner) readCounter(key string) int {
	c := &s.cgroup
	var field **float64
	scale := 1.0
	switch restoreFirstChar(key, "nr_periods", "usage_usec") {
	case "nr_periods":
		field = &c.counters.Periods
	case "nr_throttled":
		field = &c.counters.ThrottledPeriods
	case "throttled_time":
		field, scale = &c.counters.ThrottledSeconds, 1e9
	case "throttled_usec":
		field, scale = &c.counters.ThrottledSeconds, 1e6
	case "usage_usec":
		field, scale = &c.counters.UsageSeconds, 1e6
	case "user_usec", "system_usec", "nice_usec", "nr_bursts", "burst_usec", "burst_time", "core_sched.force_idle_usec":
		field = new(*float64) // These counters are consumed, but not kept.
	default:
		return 0
	}
	value, err := strconv.ParseUint(s.at(1), 10, 64)
	if err != nil || float64(value)/scale > snapshot.MaxFigure {
		return 0
	}
	if *field != nil {
		s.endCgroup()
	}
	*field = new(float64(value) / scale)
	return 2
}

// readQuota reads the content of cpu.max, cpu.cfs_quota_us or cpu.cfs_period_us. It needs the file's name before the
// content, except for a cpu.max that has the usual period.
func (s *scanner) readQuota(word string) int {
	c := &s.cgroup
	amount, isAmount := integer(word)
	if !isAmount && word != "max" && word != "-1" {
		return 0
	}
	setQuota := func() {
		if c.hasQuota {
			s.endCgroup()
		}
		c.hasQuota = true
		c.lastFile = ""
		if isAmount {
			c.quota.QuotaMicros = new(int64(amount))
		}
	}
	period, hasPeriod := integer(s.at(1))
	standsAlone := s.startsLine(0) && s.startsLine(2) ||
		s.at(2) == "usage_usec" ||
		s.cursor == s.consumed && c.counters.Periods != nil
	looksLikeMax := s.at(1) == strconv.Itoa(usualPeriodMicros) && (standsAlone || word == "max")
	switch {
	case hasPeriod && period >= minCFSMicros && (c.lastFile == "cpu.max" || looksLikeMax):
		setQuota()
		c.quota.PeriodMicros = new(int64(period))
		return 2
	case c.lastFile == "cpu.cfs_quota_us" && (amount >= minCFSMicros || word == "-1"):
		setQuota()
		return 1
	case c.lastFile == "cpu.cfs_period_us" && amount >= minCFSMicros:
		c.quota.PeriodMicros = new(int64(amount))
		c.lastFile = ""
		return 1
	}
	return 0
}

// endCgroup adds the cgroup that has been read. If the previous cgroup has the same path and its counters have only
// increased, the two are merged as readings of one cgroup.
func (s *scanner) endCgroup() {
	c := s.cgroup
	s.cgroup = cgroupFiles{path: c.path, lastFile: c.lastFile}
	hasCounters := c.counters != snapshot.Counters{}
	if !hasCounters && !c.hasQuota && c.pressure == nil {
		return
	}
	group := found.Cgroup{
		Path: c.path, Cgroup: c.quota, Pressure: c.pressure, PressureSeconds: c.pressureSeconds,
	}
	if c.hasQuota {
		s.Recognise("cpu.max or cpu.cfs_quota_us")
	}
	if hasCounters {
		s.Recognise("cpu.stat")
		group.Counters = []snapshot.Counters{c.counters}
	}
	last := s.lastReadCgroup(group.Path)
	if last != nil && isLaterReading(last.Counters[len(last.Counters)-1], c.counters) {
		last.Counters = []snapshot.Counters{last.Counters[0], c.counters}
		last.QuotaMicros = cmp.Or(group.QuotaMicros, last.QuotaMicros)
		last.PeriodMicros = cmp.Or(group.PeriodMicros, last.PeriodMicros)
		if group.Pressure != nil {
			last.Pressure, last.PressureSeconds = group.Pressure, group.PressureSeconds
		}
		s.AddGuess(found.Guess{Text: "The readings of cpu.stat are from one cgroup, because each counter grows."})
		return
	}
	s.addCgroup(group)
}

// addCgroup adds a cgroup, or a gap if its counters are impossible.
func (s *scanner) addCgroup(group found.Cgroup) {
	impossible := func(c snapshot.Counters) bool {
		return c.Periods != nil && c.ThrottledPeriods != nil && *c.ThrottledPeriods > *c.Periods
	}
	if slices.ContainsFunc(group.Counters, impossible) {
		const why = "it has more throttled periods than periods"
		s.AddGap("the throttling in a cgroup's counters", why, "Paste them again in full.")
		return
	}
	if group.QuotaMicros != nil && group.PeriodMicros == nil {
		group.PeriodMicros = new(int64(usualPeriodMicros))
		s.Assume("The quota's period is the usual 100ms.")
	}
	s.Pasted.Cgroups = append(s.Pasted.Cgroups, group)
}

// lastReadCgroup returns the cgroup that was added last if it is in this directory and has counters, or else nil.
func (s *scanner) lastReadCgroup(directory string) *found.Cgroup {
	groups := s.Pasted.Cgroups
	if len(groups) == 0 {
		return nil
	}
	last := &groups[len(groups)-1]
	if last.Path != directory || len(last.Counters) == 0 {
		return nil
	}
	return last
}

// isLaterReading reports whether after can be a later reading of the cgroup that gave before.
func isLaterReading(before, after snapshot.Counters) bool {
	hasPeriods := func(c snapshot.Counters) bool { return c.Periods != nil && c.ThrottledPeriods != nil }
	if !hasPeriods(before) || !hasPeriods(after) {
		return false
	}
	periods, throttled := *after.Periods-*before.Periods, *after.ThrottledPeriods-*before.ThrottledPeriods
	bothTimed := before.ThrottledSeconds != nil && after.ThrottledSeconds != nil
	timeFell := bothTimed && *after.ThrottledSeconds < *before.ThrottledSeconds
	return periods > 0 && throttled >= 0 && throttled <= periods && !timeFell
}
