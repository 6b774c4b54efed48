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

// cgroupFiles is the cpu.stat and quota being read.
type cgroupFiles struct {
	path     string
	counters snapshot.Counters
	quota    snapshot.Cgroup
	// lastFile is the file that a command named last, whose content has not come yet.
	lastFile string
	hasQuota bool
	// pressure is from the last cpu.pressure, and pressureSeconds its total.
	pressure        *snapshot.Pressure
	pressureSeconds float64
}

const usualPeriod = "100000"

func (s *scanner) readCgroup() int {
	word, c := s.at(0), &s.cgroup
	key, isPrefixed := word, false
	if strings.Contains(word, "cpu.") {
		file, content, _ := strings.Cut(word, ":") // as grep prints it
		directory, name := path.Split(file)
		if !slices.Contains([]string{"cpu.stat", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}, name) {
			return 0
		}
		if directory = strings.TrimSuffix(directory, "/"); directory != c.path {
			s.endCgroup()
		}
		c.path, c.lastFile, key, isPrefixed = directory, name, content, true
	}
	if taken := s.readCounter(key); taken > 0 {
		return taken
	}
	if taken := s.readQuota(key); taken > 0 || !isPrefixed {
		return taken
	}
	return 1
}

func (s *scanner) readCounter(key string) int {
	c := &s.cgroup
	var field **float64
	scale := 1.0
	switch restored(key, "nr_periods", "usage_usec") {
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
		field = new(*float64) // of no use here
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

// readQuota knows cpu.max by its usual period, or by the file's name before it.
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
		if c.hasQuota, c.lastFile = true, ""; isAmount {
			c.quota.QuotaMicros = new(int64(amount))
		}
	}
	period, hasPeriod := integer(s.at(1))
	standsAlone := s.startsLine(0) && s.startsLine(2) ||
		s.at(2) == "usage_usec" ||
		s.cursor == s.claimed && c.counters.Periods != nil
	looksLikeMax := s.at(1) == usualPeriod && (standsAlone || word == "max")
	switch {
	case hasPeriod && period >= 1000 && (c.lastFile == "cpu.max" || looksLikeMax):
		setQuota()
		c.quota.PeriodMicros = new(int64(period))
		return 2
	case c.lastFile == "cpu.cfs_quota_us" && (amount >= 1000 || word == "-1"):
		setQuota()
		return 1
	case c.lastFile == "cpu.cfs_period_us" && amount >= 1000:
		c.quota.PeriodMicros, c.lastFile = new(int64(amount)), ""
		return 1
	}
	return 0
}

// endCgroup takes counters that have only grown, under the same path, as a second reading of one cgroup.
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
	if last := s.lastReadCgroup(group.Path); last != nil && follows(last.Counters[len(last.Counters)-1], c.counters) {
		last.Counters = []snapshot.Counters{last.Counters[0], c.counters}
		last.QuotaMicros = cmp.Or(group.QuotaMicros, last.QuotaMicros)
		last.PeriodMicros = cmp.Or(group.PeriodMicros, last.PeriodMicros)
		if group.Pressure != nil {
			last.Pressure, last.PressureSeconds = group.Pressure, group.PressureSeconds
		}
		s.Guess(found.Guess{Text: "The readings of cpu.stat are of one cgroup, because each counter grows."})
		return
	}
	s.addCgroup(group)
}

func (s *scanner) addCgroup(group found.Cgroup) {
	impossible := func(c snapshot.Counters) bool {
		return c.Periods != nil && c.ThrottledPeriods != nil && *c.ThrottledPeriods > *c.Periods
	}
	if slices.ContainsFunc(group.Counters, impossible) {
		const why = "it has more throttled periods than periods"
		s.Gap("the throttling in a cgroup's counters", why, "Paste them again, whole.")
		return
	}
	if group.QuotaMicros != nil && group.PeriodMicros == nil {
		group.PeriodMicros = new(int64(100_000))
		s.Assume("The quota's period is the usual 100ms.")
	}
	s.Pasted.Cgroups = append(s.Pasted.Cgroups, group)
}

// lastReadCgroup is the cgroup before this one, if it is in the same directory and has counters.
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

func follows(before, after snapshot.Counters) bool {
	hasPeriods := func(c snapshot.Counters) bool { return c.Periods != nil && c.ThrottledPeriods != nil }
	if !hasPeriods(before) || !hasPeriods(after) {
		return false
	}
	periods, throttled := *after.Periods-*before.Periods, *after.ThrottledPeriods-*before.ThrottledPeriods
	bothTimed := before.ThrottledSeconds != nil && after.ThrottledSeconds != nil
	timeFell := bothTimed && *after.ThrottledSeconds < *before.ThrottledSeconds
	return periods > 0 && throttled >= 0 && throttled <= periods && !timeFell
}
