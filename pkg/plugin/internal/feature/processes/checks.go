package processes

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/slicex"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// Checks are the findings about the processes and threads of a container.
var Checks = check.Family{Title: "Processes", Checks: []*check.Check{threadAtFullCore, busyThreads, kernelTime}}

// Findings runs the checks.
func (c *Container) Findings() check.Findings {
	found := check.NewRegistry(Checks).Run(c)
	for _, f := range found {
		f.Container = c.view.Container
	}
	return found
}

const (
	// fullCoreMillicores is the usage from which a thread counts as using a full core.
	fullCoreMillicores = 900
	// A thread is busy if it runs or waits for this percentage of the time, or has this percentage of the usage.
	busyRunnablePercent = 20
	busyUsagePercent    = 10
	// kernelPercent is the percentage of a process's CPU time in the kernel that is reported.
	kernelPercent = 60
	// A process is judged by that only from this usage, and from this percentage of its container's usage.
	kernelMinMillicores   = 100
	kernelMinUsagePercent = 25
)

const fullCoreRemedy = "If it should be idle, take a thread dump or a profile, and look for an endless loop. " +
	"Otherwise spread its work over more threads, workers or replicas."

var threadAtFullCore = &check.Check{
	ID: "thread-at-full-core",
	Doc: check.Doc{
		Brief: "a thread uses a whole core, which is all that it can",
		Meaning: "A thread runs nearly all the time. One thread cannot use more than one core, so its work cannot go " +
			"faster, however much CPU the container may have.",
		When:   []string{fmt.Sprintf("Info, with `--processes`, if a thread uses %dm or more.", fullCoreMillicores)},
		Action: []string{fullCoreRemedy},
	},
	Run: check.For(func(c *Container) check.Findings {
		var found saturatedThreads
		for _, p := range c.processes {
			full := slicex.Filter(p.threads, func(t thread) bool { return millicores(t.cores) >= fullCoreMillicores })
			if len(full) > 0 && found.count == 0 {
				found.process, found.busiest = p, full[0]
			}
			found.count += int64(len(full))
		}
		if found.count == 0 {
			return nil
		}
		return check.Info(found)
	}),
}

// saturatedThreads describes the threads that each use a full core, by the busiest of the busiest such process.
type saturatedThreads struct {
	process *process
	busiest thread
	count   int64
}

func (s saturatedThreads) Describe() check.Text {
	usage := cpu.Format(millicores(s.busiest.cores))
	which := "One thread of " + s.process.title()
	if s.busiest.name != s.process.Name {
		which = fmt.Sprintf("Thread %s of %s", quoted(s.busiest.name), s.process.title())
	}
	t := check.Text{
		Headline: "one thread uses a full core",
		Summary:  which + " uses " + usage + ".",
		Evidence: []string{"usage " + usage + ", one core 1000m"},
		Remedy:   fullCoreRemedy,
	}
	if s.count > 1 {
		t.Headline = fmt.Sprintf("%d threads each use a full core", s.count)
		t.Summary += " " + words.Count(s.count-1, "other thread") + words.Pick(s.count-1, " uses", " use") +
			" about as much."
	}
	t.Summary += " A thread cannot use more than one core, so more CPU would not make it faster."
	return t
}

func (s saturatedThreads) Data() report.FindingFigures {
	return report.FindingFigures{Usage: new(millicores(s.busiest.cores)), PID: &s.process.PID, Threads: &s.count}
}

var busyThreads = &check.Check{
	ID: "busy-threads",
	Doc: check.Doc{
		Brief: "more threads are busy than the limit has cores",
		Meaning: "More of a container's threads are busy than its limit has cores. When they run at once, they " +
			"use up the quota early in the period, and then all of them wait.",
		When: []string{
			fmt.Sprintf("Info, with `--processes`, if a container is throttled or uses %d%% of its limit, and has "+
				"more busy threads than the limit in cores, rounded up.", measure.NearLimitPercent),
			fmt.Sprintf("A thread is busy if it runs or is ready to run %d%% of the time, or has %d%% of the "+
				"container's usage.", busyRunnablePercent, busyUsagePercent),
		},
		Action: []string{"Size the thread pool or the number of workers for the limit, or raise the limit."},
	},
	Run: check.For(func(c *Container) check.Findings {
		f := c.view.Figures
		heldBack := measure.Throttled(f) || ptr.Deref(f.PercentOf.Limit, 0) >= measure.NearLimitPercent
		if f.Limit == nil || !heldBack || c.isIdle() {
			return nil
		}
		busy := tooManyThreads{limit: *f.Limit, cores: (*f.Limit + cpu.Core - 1) / cpu.Core}
		for _, p := range c.processes {
			busy.count += int64(len(slicex.Filter(p.threads, c.isBusy)))
		}
		if busy.count <= busy.cores {
			return nil
		}
		return check.Info(busy)
	}),
}

// isBusy reports whether a thread wants a CPU for much of the time. One that only wakes up now and then may wait long
// in a throttled container too, but it uses next to nothing.
func (c *Container) isBusy(t thread) bool {
	usage := millicores(t.cores)
	return 100*t.runnable >= busyRunnablePercent && usage > 1 || 100*usage >= busyUsagePercent**c.view.Usage
}

type tooManyThreads struct{ count, cores, limit int64 }

func (b tooManyThreads) Describe() check.Text {
	limit := cpu.Format(b.limit)
	return check.Text{
		Headline: "more threads are busy than the limit has cores",
		Summary: fmt.Sprintf("%d threads are busy under a limit of %s. When they run at once, they use up the quota "+
			"early in the period, and then all of them wait.", b.count, limit),
		Evidence: []string{fmt.Sprintf("%d busy threads, limit %s", b.count, limit)},
		Remedy: "Size the thread pool or the number of workers for " + words.Count(b.cores, "CPU") +
			", or raise the limit.",
	}
}

func (b tooManyThreads) Data() report.FindingFigures {
	return report.FindingFigures{Limit: &b.limit, Threads: &b.count}
}

var kernelTime = &check.Check{
	ID: "kernel-time",
	Doc: check.Doc{
		Brief: "a process spends most of its CPU time in the kernel",
		Meaning: "Most of a busy process's CPU time is system time. The kernel works for it on system calls, page " +
			"faults or locks, and a profile of the program's own code misses that.",
		When: []string{
			fmt.Sprintf("Info, with `--processes`, if %d%% or more of a process's time is in the kernel, and it uses "+
				"at least %dm and %d%% of what its container does.", kernelPercent, kernelMinMillicores,
				kernelMinUsagePercent),
		},
		Action: []string{
			"Look for many small reads or writes, polling, lock contention, or memory that is near its limit. " +
				"`strace -c` and `perf top` show which it is.",
		},
	},
	Run: check.For(func(c *Container) check.Findings {
		i := slices.IndexFunc(c.processes, func(p *process) bool {
			usage := *p.view.Usage
			matters := usage >= kernelMinMillicores && 100*usage >= kernelMinUsagePercent**c.view.Usage
			return matters && ptr.Deref(p.view.KernelPercent, 0) >= kernelPercent
		})
		if i < 0 {
			return nil
		}
		return check.Info(inKernel{c.processes[i]})
	}),
}

type inKernel struct{ *process }

func (k inKernel) Describe() check.Text {
	return check.Text{
		Headline: "process " + quoted(k.Name) + " spends most of its CPU time in the kernel",
		Summary: fmt.Sprintf("%s spends %s of its CPU time in the kernel, and not in its own code.",
			words.Capitalized(k.title()), words.Percent(*k.view.KernelPercent)),
		Evidence: []string{
			"user time " + words.Number(k.UserSeconds) + "s, system time " + words.Number(k.SystemSeconds) + "s",
		},
		Remedy: "Look for many small reads or writes, polling, lock contention, or memory that is near its limit.",
	}
}

func (k inKernel) Data() report.FindingFigures {
	return report.FindingFigures{Usage: k.view.Usage, PID: &k.PID, KernelPercent: k.view.KernelPercent}
}
