package processes

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/lazyregexp"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

// thread is one thread with its part of the process's usage.
type thread struct {
	name  string
	cores float64
	// runnable is the fraction of the time for which the thread ran or was ready to.
	runnable float64
}

// hasThreads reports whether the script could read the threads.
func (c *Container) hasThreads() bool {
	return slices.ContainsFunc(c.processes, func(p *process) bool { return len(p.threads) > 0 })
}

// threadCores returns the usage of all of a process's threads, by their own counters.
func threadCores(p snapshot.SampledProcess) float64 {
	cores := p.EndedThreads
	for _, t := range p.Threads {
		cores += t.Running
	}
	return cores
}

// partOf returns the part of a process's usage that belongs to threads which ran for this fraction of the time. The
// threads' own figures would be too low if reading them used up much of the container's quota.
func partOf(cores, running, allRunning float64) float64 {
	if allRunning == 0 {
		return 0
	}
	return cores * running / allRunning
}

// measureThreads divides a process's usage among its threads, and returns them with the busiest first.
func measureThreads(p snapshot.SampledProcess, cores float64) (threads []thread) {
	all := threadCores(p)
	for _, t := range p.Threads {
		threads = append(threads, thread{
			name: t.Name, cores: min(partOf(cores, t.Running, all), 1), runnable: t.Running + ptr.Deref(t.Waiting, 0),
		})
	}
	measure.BusiestFirst(threads, func(t thread) float64 { return t.cores })
	return threads
}

// serialNumber matches the numbers by which a program tells the threads of a pool apart. It leaves a digit that is part
// of a word, as in "C2 CompilerThre".
var serialNumber = lazyregexp.New(`\b\d+|\d+$`)

// groupThreads groups a process's threads by name, and returns the groups with the busiest first.
func (c *Container) groupThreads(p *process, processCores float64) (groups []report.ThreadGroup) {
	index := map[string]int{}
	var cores []float64
	for _, t := range p.threads {
		pattern := serialNumber().ReplaceAllString(t.name, "*")
		i, exists := index[pattern]
		if !exists {
			i = len(groups)
			index[pattern] = i
			busiest := millicores(t.cores)
			groups = append(groups, report.ThreadGroup{Name: t.name, Purpose: purposeOf(t.name), Busiest: &busiest})
			cores = append(cores, 0)
		}
		if groups[i].Name != t.name {
			groups[i].Name = pattern
		}
		groups[i].Count++
		cores[i] += t.cores
	}
	if p.EndedThreads > 0 {
		groups = append(groups, report.ThreadGroup{Ended: true})
		cores = append(cores, partOf(processCores, p.EndedThreads, threadCores(p.SampledProcess)))
	}
	for i := range groups {
		groups[i].Figures = c.figures(millicores(cores[i]))
	}
	measure.BusiestFirst(groups, func(g report.ThreadGroup) int64 { return *g.Usage })
	return groups
}

// knownThreads are the names of the JVM's own threads, by how they start. The kernel keeps only 15 bytes of a name.
var knownThreads = []struct {
	purpose  string
	prefixes []string
}{
	{"the JVM's garbage collector", []string{
		"GC Thread#", "G1 ", "ZWorker", "ZDriver", "XWorker", "XDriver", "Shenandoah",
	}},
	{"the JVM's JIT compiler", []string{"C1 CompilerThre", "C2 CompilerThre"}},
	{"the JVM's pauses and serial garbage collector", []string{"VM Thread"}},
}

// purposeOf says what a thread is for, or returns "" if its name is not well known.
func purposeOf(name string) string {
	for _, known := range knownThreads {
		for _, prefix := range known.prefixes {
			if strings.HasPrefix(name, prefix) {
				return known.purpose
			}
		}
	}
	return ""
}
