// Package fakeproc writes what the script of --processes would print in a container whose usage is known.
package fakeproc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// ReaderPID is the PID of the script's shell.
const ReaderPID = 900

// These are the times at which the script reads, in seconds of uptime. Every process started at zero.
const (
	firstScan   = 1000.0
	windowStart = 1000.2
	windowEnd   = 1002.2
	lastScan    = 1002.2
)

// Container describes a container at a steady load. All usage is in millicores.
type Container struct {
	Processes []Process
	// ShortLived is the usage that only the cgroup counts. Reader is the script's own usage within the window.
	ShortLived, Reader float64
	// Limit is zero for a container without one.
	Limit int
	// Throttled is the fraction of the periods that are throttled, and Pressure is the fraction of time with a wait.
	Throttled, Pressure float64
	// CgroupV1 selects the files of cgroup v1, which has no pressure. NoCgroup leaves the cgroup's files out.
	CgroupV1, NoCgroup bool
	// Ephemeral is true if the script runs in an ephemeral container, and looks at PID 1.
	Ephemeral bool
}

// Process is a process. Without Threads it has one thread of its own name, which has its Usage.
type Process struct {
	PID, Parent int
	Name        string
	// Usage is the usage beyond that of the Threads, if there are any.
	Usage   float64
	Threads []Thread
	// Kernel is the fraction of the process's time that is system time.
	Kernel float64
	// Children is the usage of the process's children that end.
	Children float64
	// Cgroup is the path of the process's cgroup. The default is that of the container.
	Cgroup string
	// Starts and Ends are the uptimes at which the process starts and ends, unless they are zero.
	Starts, Ends float64
}

// Thread is a thread. Waiting is the fraction of the time for which it waits for a CPU.
type Thread struct {
	Name           string
	Usage, Waiting float64
}

// Pool returns so many threads, each with its number after the prefix.
func Pool(prefix string, count int, usage, waiting float64) (threads []Thread) {
	for i := range count {
		threads = append(threads, Thread{fmt.Sprint(prefix, i), usage, waiting})
	}
	return threads
}

func (p Process) usage() float64 {
	usage := p.Usage
	for _, t := range p.Threads {
		usage += t.Usage
	}
	return usage
}

func (p Process) existsAt(uptime float64) bool {
	return uptime >= p.Starts && (p.Ends == 0 || uptime < p.Ends)
}

// secondsAt returns the CPU time of a usage since the process started.
func (p Process) secondsAt(uptime, usage float64) float64 {
	return usage / 1000 * max(min(uptime, cmp.Or(p.Ends, uptime))-p.Starts, 0)
}

type writer struct {
	strings.Builder
	Container
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

// Output returns the script's output.
func (c Container) Output() string {
	w := &writer{Container: c}
	subject, readerCgroup := ReaderPID, ""
	if c.Ephemeral {
		subject, readerCgroup = 1, "/"
	}
	w.Processes = append(slices.Clip(w.Processes),
		Process{PID: ReaderPID, Name: "sh", Cgroup: readerCgroup, Starts: firstScan - 0.1},
		Process{PID: ReaderPID + 1, Parent: ReaderPID, Name: "sh", Cgroup: readerCgroup, Starts: firstScan - 0.1})
	w.line("@cpuwhy-processes 1 %d %d\n@cpus\n0-3\n@quota", ReaderPID, subject)
	w.quota()
	w.scan(firstScan)
	w.line("@window")
	w.processes(windowStart)
	w.cgroup(windowStart)
	w.cgroup(windowEnd)
	w.processes(windowEnd)
	w.scan(lastScan)
	w.line("@end")
	return w.String()
}

func (w *writer) quota() {
	switch {
	case w.NoCgroup:
	case w.CgroupV1:
		w.line("%d\n100000", cmp.Or(w.Limit*100, -1))
	case w.Limit == 0:
		w.line("max 100000")
	default:
		w.line("%d 100000", w.Limit*100)
	}
}

func (w *writer) uptime(at float64) { w.line("%.2f 3000.00", at) }

func (w *writer) stat(p Process, id int, name string, at, usage float64) {
	const ticks, floatError = 100, 1e-6
	seconds, children := p.secondsAt(at, usage), p.secondsAt(at, p.Children)
	for _, child := range w.Processes {
		if child.Parent == p.PID && child.Ends != 0 && at >= child.Ends {
			children += child.secondsAt(at, child.usage())
		}
	}
	w.line("%d (%s) S %d 1 1 0 -1 4194560 10 0 0 0 %d %d %d 0 20 0 1 0 %d 1000 100 18446744073709551615 0 0",
		id, name, p.Parent, int(ticks*seconds*(1-p.Kernel)+floatError), int(ticks*seconds*p.Kernel+floatError),
		int(ticks*children+floatError), int(ticks*p.Starts))
}

func (w *writer) scan(at float64) {
	w.line("@threads")
	for _, p := range w.Processes {
		w.uptime(at)
		if !p.existsAt(at) {
			continue
		}
		w.stat(p, p.PID, p.Name, at, p.usage())
		w.membership(p)
		threads := p.Threads
		if len(threads) == 0 {
			threads = []Thread{{Name: p.Name, Usage: p.Usage}}
		}
		for i, t := range threads {
			w.stat(p, p.PID+1000*i, t.Name, at, t.Usage)
			w.line("%.0f %.0f 7", 1+1e9*p.secondsAt(at, t.Usage), 1e9*p.secondsAt(at, 1000*t.Waiting))
		}
	}
	w.uptime(at)
}

func (w *writer) membership(p Process) {
	switch {
	case w.CgroupV1:
		w.line("5:rdma:/\n3:cpu,cpuacct:%s\n0::/", cmp.Or(p.Cgroup, "/kubepods/pod1/app"))
	case w.Ephemeral:
		w.line("0::%s", cmp.Or(p.Cgroup, "/../app.scope"))
	default:
		w.line("0::%s", cmp.Or(p.Cgroup, "/"))
	}
}

// processes writes the processes that the script listed before the window, and that still exist.
func (w *writer) processes(at float64) {
	w.uptime(at)
	for _, p := range w.Processes {
		if p.existsAt(windowStart) && p.existsAt(at) {
			w.stat(p, p.PID, p.Name, at, p.usage())
		}
	}
}

func (w *writer) cgroup(at float64) {
	w.uptime(at)
	reader := w.Reader / 1000 * (at - windowStart)
	w.line("%.0f 0 3", 1e6+1e9*reader)
	if w.NoCgroup {
		return
	}
	seconds := w.ShortLived/1000*at + reader
	for _, p := range w.Processes {
		if p.Cgroup == "" {
			seconds += p.secondsAt(at, p.usage()+p.Children)
		}
	}
	var periods float64
	if w.Limit > 0 {
		periods = 10 * at
	}
	throttled := w.Throttled * periods
	if w.CgroupV1 {
		w.line("nr_periods %.0f\nnr_throttled %.0f\nthrottled_time %.0f", periods, throttled, 5e7*throttled)
		w.line("nr_bursts 0\n%.0f", 1e9*seconds)
		return
	}
	w.line("usage_usec %.0f\nuser_usec 1\ncore_sched.force_idle_usec 0", 1e6*seconds)
	w.line("nr_periods %.0f\nnr_throttled %.0f\nthrottled_usec %.0f", periods, throttled, 5e4*throttled)
	w.line("some avg10=0.00 avg60=0.00 avg300=0.00 total=%.0f", 1+1e6*w.Pressure*at)
	w.line("full avg10=0.00 avg60=0.00 avg300=0.00 total=0")
}
