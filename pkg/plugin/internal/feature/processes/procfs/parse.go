package procfs

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// These are the errors for a text that does not have the start of the script's output, or does not have its end.
var (
	ErrNotFound = errors.New("the script printed nothing")
	ErrCutOff   = errors.New("the script's output is cut off")
)

// Marker starts the script's output.
const Marker = "@cpuwhy-processes"

// header matches the first line, with the version of the format, the script's own PID and the PID that it looks at.
var header = lazyregexp.New(`(?m)^[ \t]*` + Marker + ` (\d+) (\d{1,9}) (\d{1,9})[ \t\r]*$`)

// Parse finds the script's output in a text, and returns the sample with the rest of the text. The readings of the
// cgroup get times from start onwards.
func Parse(text string, start time.Time) (sample *snapshot.ProcessSample, rest string, err error) {
	at := header().FindStringSubmatchIndex(text)
	if at == nil {
		return nil, text, ErrNotFound
	}
	field := func(i int) string { return text[at[2*i]:at[2*i+1]] }
	if field(1) != "1" {
		return nil, text, errors.New("it is the output of a later release's script; upgrade the plugin")
	}
	var o output
	o.reader, _ = strconv.Atoi(field(2))
	o.subject, _ = strconv.Atoi(field(3))
	before := text[:at[0]]
	l := &lines{rest: text[at[1]:], number: strings.Count(before, "\n")}
	l.next()
	if err := o.read(l); err != nil {
		return nil, text, err
	}
	sample, err = o.sample(start)
	return sample, before + l.rest, err
}

// output is what the script printed.
type output struct {
	// reader is the script's PID. subject is the PID of a process in the container that the script looked at.
	reader, subject int
	cpus            *int64
	// quota holds the container's CFS quota and period. It is nil if the script could not read them.
	quota *snapshot.Cgroup
	// scans are from before and after the window, and readings are from its start and its end.
	scans    [2]scan
	readings [2]reading
}

// scan is one pass over all processes and their threads.
type scan []scanned

// scanned is a process with its threads.
type scanned struct {
	stat
	// at is the node's uptime halfway through the reading of the threads.
	at float64
	// cgroup is the path of the process's cgroup for the CPU controller, or empty.
	cgroup  string
	threads []thread
}

type thread struct {
	stat
	// schedstat is nil if the kernel has no such file.
	schedstat *schedstat
}

// reading holds the counters at one end of the window.
type reading struct {
	// processesAt and cgroupAt are the node's uptime when each was read.
	processesAt, cgroupAt float64
	processes             []stat
	counters              snapshot.Counters
	// own holds the times of the program that took the reading.
	own schedstat
}

// read reads all sections. It leaves the cursor at the last line.
func (o *output) read(l *lines) error {
	for _, section := range []struct {
		heading string
		read    func(*lines)
	}{
		{"@cpus", o.readCPUs},
		{"@quota", o.readQuota},
		{"@threads", o.scans[0].read},
		{"@window", o.readWindow},
		{"@threads", o.scans[1].read},
	} {
		if err := l.expect(section.heading); err != nil {
			return err
		}
		section.read(l)
	}
	if l.line != "@end" {
		return l.unexpected()
	}
	return nil
}

// readCPUs counts the CPUs in a list such as "0-3,8".
func (o *output) readCPUs(l *lines) {
	if !l.inSection() {
		return
	}
	var count int64
	for part := range strings.SplitSeq(l.line, ",") {
		var first, last uint16
		read, _ := fmt.Sscanf(part, "%d-%d", &first, &last)
		if read == 0 {
			return
		}
		count += int64(max(first, last)-first) + 1
	}
	o.cpus = &count
	l.next()
}

// readQuota reads cpu.max, or the two files that cgroup v1 has in its place.
func (o *output) readQuota(l *lines) {
	var fields []string
	for ahead := *l; ahead.inSection() && len(fields) < 2; ahead.next() {
		fields = append(fields, strings.Fields(ahead.line)...)
	}
	if len(fields) != 2 {
		return
	}
	quota, isLimited := counter(fields[0], 1)
	period, _ := counter(fields[1], 1)
	if period < 1 || period > snapshot.MaxFigure || !isLimited && fields[0] != "max" && fields[0] != "-1" {
		return
	}
	o.quota = &snapshot.Cgroup{PeriodMicros: new(int64(period))}
	if isLimited {
		o.quota.QuotaMicros = new(int64(quota))
	}
	for l.inSection() {
		l.next()
	}
}

// read reads the processes, each of which is between two lines of /proc/uptime. A process that has ended leaves nothing
// between them.
func (s *scan) read(l *lines) {
	for from, more := l.uptime(); more; {
		var p scanned
		var exists bool
		p.stat, exists = l.stat()
		p.readCgroup(l)
		for t, isThread := l.stat(); isThread; t, isThread = l.stat() {
			p.threads = append(p.threads, thread{t, l.schedstat()})
		}
		var to float64
		to, more = l.uptime()
		if exists && more {
			p.at = (from + to) / 2
			*s = append(*s, p)
		}
		from = to
	}
}

// cgroupLine matches a line of /proc/PID/cgroup, with the controllers and the path.
var cgroupLine = lazyregexp.New(`^\d+:([^:]*):(/.*)$`)

// readCgroup reads /proc/PID/cgroup. Where a node has both versions of cgroups, the CPU controller is in v1.
func (p *scanned) readCgroup(l *lines) {
	for ; ; l.next() {
		match := cgroupLine().FindStringSubmatch(l.line)
		if match == nil {
			return
		}
		isUnified := match[1] == ""
		if slices.Contains(strings.Split(match[1], ","), "cpu") || isUnified && p.cgroup == "" {
			p.cgroup = match[2]
		}
	}
}

// readWindow reads the two readings. Those of the cgroup are innermost, so that the least work falls between them.
func (o *output) readWindow(l *lines) {
	o.readings[0].readProcesses(l)
	o.readings[0].readCgroup(l)
	o.readings[1].readCgroup(l)
	o.readings[1].readProcesses(l)
}

func (r *reading) readProcesses(l *lines) {
	r.processesAt, _ = l.uptime()
	for s, ok := l.stat(); ok; s, ok = l.stat() {
		r.processes = append(r.processes, s)
	}
}

// readCgroup reads the lines of cpu.stat, cpu.pressure and cpuacct.usage.
func (r *reading) readCgroup(l *lines) {
	r.cgroupAt, _ = l.uptime()
	if own := l.schedstat(); own != nil {
		r.own = *own
	}
	for l.inSection() && r.setCounter(l.line) {
		l.next()
	}
}

// setCounter reports whether the line is from one of the cgroup's files, and keeps its counter if that is used.
func (r *reading) setCounter(line string) (ok bool) {
	c := &r.counters
	key, value, hasKey := strings.Cut(line, " ")
	set := func(field **float64, perSecond float64) bool {
		seconds, ok := counter(value, perSecond)
		*field = &seconds
		return ok
	}
	switch {
	case !hasKey:
		value = key
		return set(&c.UsageSeconds, 1e9)
	case key == "usage_usec":
		return set(&c.UsageSeconds, 1e6)
	case key == "nr_periods":
		return set(&c.Periods, 1)
	case key == "nr_throttled":
		return set(&c.ThrottledPeriods, 1)
	case key == "throttled_usec":
		return set(&c.ThrottledSeconds, 1e6)
	case key == "throttled_time":
		return set(&c.ThrottledSeconds, 1e9)
	case key == "some":
		_, value, _ = strings.Cut(value, "total=")
		return set(&c.WaitingSeconds, 1e6)
	}
	return key[0] >= 'a' && key[0] <= 'z'
}
