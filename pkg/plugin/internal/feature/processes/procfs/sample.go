package procfs

import (
	"errors"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// maxWindowSeconds is far longer than the script takes even in a container that gets hardly any CPU.
const maxWindowSeconds = 600

// sample returns the differences between the readings.
func (o *output) sample(start time.Time) (*snapshot.ProcessSample, error) {
	first, last := &o.readings[0], &o.readings[1]
	window := last.processesAt - first.processesAt
	if !isWindow(window) || len(first.processes) == 0 {
		return nil, errors.New("the script could not take two readings of /proc")
	}
	s := &snapshot.ProcessSample{Window: snapshot.Seconds(window), CPUs: o.cpus}
	m := o.members()
	s.Processes = o.processes(m)
	if o.looksAtSandbox(m, s.Processes) {
		m.root = ""
		s.Processes, s.WholePod = o.processes(m), true
	} else {
		s.Cgroup = o.cgroup(start, s.Processes)
	}
	if len(s.Processes) == 0 {
		return nil, errors.New("the script saw none of the container's processes")
	}
	return s, s.Validate()
}

func isWindow(seconds float64) bool {
	return seconds >= float64(snapshot.MinProcessWindow) && seconds <= maxWindowSeconds
}

// looksAtSandbox reports whether the script ran in an ephemeral container, and PID 1 seems to be the pause process of a
// pod with shareProcessNamespace. That process is idle, and alone in its cgroup.
func (o *output) looksAtSandbox(m members, found []snapshot.SampledProcess) bool {
	if o.subject == o.reader || len(found) != 1 || found[0].UserSeconds+found[0].SystemSeconds > 0 {
		return false
	}
	isOfAnotherContainer := func(p stat) bool { return !m.isScript(p.pid) && !m.isInCgroup(p.pid) }
	return slices.ContainsFunc(o.readings[1].processes, isOfAnotherContainer)
}

// processes returns the container's processes that were running at the end of the window.
func (o *output) processes(m members) (processes []snapshot.SampledProcess) {
	atStart := byIdentity(o.readings[0].processes)
	before, after := byIdentity(o.scans[0]), byIdentity(o.scans[1])
	running := slices.Clone(o.readings[1].processes)
	for _, p := range o.scans[1] {
		// The script lists the processes before the window, so only the last scan has those that began within it.
		if _, existed := atStart[p.identity]; !existed {
			running = append(running, p.stat)
		}
	}
	inherited := inheritedSeconds(m, o.readings[0].processes, running)
	listed := map[identity]bool{}
	for _, last := range running {
		if listed[last.identity] || !m.has(last.pid) {
			continue
		}
		listed[last.identity] = true
		first := atStart[last.identity]
		p := snapshot.SampledProcess{
			PID: last.pid, Name: last.name,
			UserSeconds:          increase(first.user, last.user),
			SystemSeconds:        increase(first.system, last.system),
			EndedChildrenSeconds: increase(first.children+inherited[last.pid], last.children),
		}
		if scanned, has := after[last.identity]; has && len(o.scans[0]) > 0 {
			o.addThreads(&p, before[last.identity], scanned)
		}
		processes = append(processes, p)
	}
	return processes
}

func (i identity) id() identity { return i }

func byIdentity[T interface{ id() identity }](tasks []T) map[identity]T {
	index := make(map[identity]T, len(tasks))
	for _, task := range tasks {
		index[task.id()] = task
	}
	return index
}

func increase(from, to float64) float64 { return max(to-from, 0) }

// inheritedSeconds returns, for each PID, the CPU time that the process's ended descendants had used before the window.
// When a child ends, the kernel adds the time of its whole life to the parent's counter for children.
func inheritedSeconds(m members, atStart, running []stat) map[int]float64 {
	runs := map[int]bool{}
	for _, p := range running {
		runs[p.pid] = true
	}
	inherited := map[int]float64{}
	for _, p := range atStart {
		if heir, found := m.ancestor(p.pid, func(pid int) bool { return runs[pid] }); found && heir != p.pid {
			inherited[heir] += p.cpuSeconds() + p.children
		}
	}
	return inherited
}

// A process's time beyond that of its threads is taken for threads that ended only if it is more than so many seconds,
// and more than this part of the process's time. The two are rounded differently, and are not read at the same instant.
const (
	endedThreadsMinSeconds = 3.0 / TicksPerSecond
	endedThreadsMinRatio   = 0.1
)

// addThreads adds the threads' figures between two scans. before is empty for a process that the first scan lacks.
func (o *output) addThreads(p *snapshot.SampledProcess, before, after scanned) {
	if before.at == 0 {
		before.at = o.scans[0][0].at
	}
	elapsed := after.at - before.at
	if !isWindow(elapsed) {
		return
	}
	// While the script itself ran, it may have made the threads wait.
	undisturbed := min(o.readings[1].processesAt-o.readings[0].processesAt+settleSeconds, elapsed)
	earlier := byIdentity(before.threads)
	var total float64
	for _, last := range after.threads {
		first := earlier[last.identity]
		t := snapshot.Thread{Name: last.name}
		seconds := increase(first.cpuSeconds(), last.cpuSeconds())
		// A kernel that does not keep these figures has the file with zeros in it.
		if now := last.schedstat; now != nil && now.running > 0 {
			then := ptr.Deref(first.schedstat, schedstat{running: first.cpuSeconds()})
			seconds = increase(then.running, now.running)
			t.Waiting = new(min(increase(then.waiting+elapsed-undisturbed, now.waiting)/undisturbed, 1))
		}
		t.Running = min(seconds/elapsed, 1)
		total += seconds
		p.Threads = append(p.Threads, t)
	}
	whole := increase(before.cpuSeconds(), after.cpuSeconds())
	if ended := whole - total; ended > max(endedThreadsMinSeconds, endedThreadsMinRatio*whole) {
		p.EndedThreads = ended / elapsed
	}
}
