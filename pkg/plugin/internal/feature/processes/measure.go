package processes

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/feature/processes/procfs"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/snapshot"
)

const (
	// maxRoundingRatio is the most by which the processes' usage is corrected, so that it adds up to the cgroup's.
	// More than that would hand short-lived work to a process that is nearly idle.
	maxRoundingRatio = 0.15
	// kernelMinSeconds is the least CPU time that is split into user and kernel time.
	kernelMinSeconds = 10.0 / procfs.TicksPerSecond
	// maxMillicores is far above any machine's CPU, and keeps the sums of a changed file from overflowing.
	maxMillicores = 1e9
)

// Container is a container with the figures of its processes.
type Container struct {
	sample *snapshot.ProcessSample
	view   report.Inspection
	// name is how a sentence refers to the container.
	name    string
	machine measure.Machine
	// processes has the busiest first.
	processes []*process
}

// ID implements check.Subject.
func (c *Container) ID() kube.ObjectRef { return ptr.Deref(c.view.Pod, kube.ObjectRef{Kind: "Cgroup"}) }

// Figures returns the figures of the whole container over the sample's window.
func (c *Container) Figures() report.Figures { return c.view.Figures }

// process is one process with its figures.
type process struct {
	snapshot.SampledProcess
	view report.Process
	// threads has the busiest first.
	threads []thread
}

// Measure measures a sample. The settings give the container's request, limit, HPA target, throttling and waiting, as
// far as they are known.
func Measure(sample *snapshot.ProcessSample, settings report.Figures, machine measure.Machine) *Container {
	if sample.CPUs != nil {
		machine.Capacity = new(min(*sample.CPUs, maxMillicores) * cpu.Core)
	}
	c := &Container{sample: sample, machine: machine, name: "the container"}
	if sample.WholePod {
		c.name, settings = "the pod", report.Figures{}
	}
	c.view = report.Inspection{WindowSeconds: float64(sample.Window), Figures: settings}
	var sum int64
	cores, shortLivedCores := c.divideUsage()
	for i, facts := range sample.Processes {
		p := c.measureProcess(facts, cores[i])
		sum += *p.view.Usage
		c.processes = append(c.processes, p)
	}
	slices.SortFunc(c.processes, func(x, y *process) int {
		return cmp.Or(cmp.Compare(*y.view.Usage, *x.view.Usage), cmp.Compare(x.PID, y.PID))
	})
	shortLived := millicores(shortLivedCores)
	c.view.ShortLived = c.figures(shortLived)
	c.view.Usage = new(sum + shortLived)
	c.view.PercentOf = c.figures(*c.view.Usage).PercentOf
	return c
}

// figures returns a usage as a percentage of each of the container's denominators.
func (c *Container) figures(usage int64) report.Figures {
	f := report.Figures{Usage: &usage, Request: c.view.Request, Limit: c.view.Limit, HPATarget: c.view.HPATarget}
	f.PercentOf = c.machine.PercentOf(f)
	f.PercentOf.HPATarget = cpu.Percent(f.Usage, f.HPATarget)
	return f
}

// millicores converts cores to whole millicores.
func millicores(cores float64) int64 { return int64(math.Round(min(cores*cpu.Core, maxMillicores))) }

func (c *Container) measureProcess(facts snapshot.SampledProcess, cores float64) *process {
	p := &process{SampledProcess: facts, threads: measureThreads(facts, cores)}
	p.view = report.Process{PID: facts.PID, Command: facts.Name, Figures: c.figures(millicores(cores))}
	p.view.ShownPercent = *p.view.PercentOf.Core
	p.view.Threads = c.groupThreads(p, cores)
	if seconds := facts.UserSeconds + facts.SystemSeconds; seconds >= kernelMinSeconds {
		p.view.KernelPercent = new(100 * facts.SystemSeconds / seconds)
	}
	return p
}

// processCores returns a process's usage as top computes it. The threads' counters are far more precise, but cover a
// slightly longer time, so they are used only if they agree with that.
func processCores(p snapshot.SampledProcess, window float64) float64 {
	cores := (p.UserSeconds + p.SystemSeconds) / window
	if precise := threadCores(p); len(p.Threads) > 0 && math.Abs(precise-cores) <= procfs.RoundingSeconds/window {
		return precise
	}
	return cores
}

// divideUsage returns the usage of each of the sample's processes, and that of the processes which ended within the
// window. The latter is what the cgroup counted beyond the former. Without the cgroup, the parents' counters for their
// children give most of it.
func (c *Container) divideUsage() (cores []float64, shortLived float64) {
	window := c.view.WindowSeconds
	var sum, ofChildren float64
	for _, p := range c.sample.Processes {
		own := processCores(p, window)
		cores = append(cores, own)
		sum += own
		ofChildren += p.EndedChildrenSeconds / window
	}
	delta := c.cgroupIncrease()
	if delta == nil {
		return cores, ofChildren
	}
	total := *delta.UsageSeconds / delta.Window.Seconds()
	rounding := min(procfs.RoundingSeconds/window, sum*maxRoundingRatio)
	isOnlyRounding := sum > 0 && math.Abs(total-sum) <= rounding && ofChildren == 0
	if !isOnlyRounding {
		return cores, max(total-sum, 0)
	}
	for i := range cores {
		cores[i] *= total / sum
	}
	return cores, 0
}

// cgroupIncrease returns the increase of the cgroup's counters over the window, or nil if its usage is unknown.
func (c *Container) cgroupIncrease() *cpu.Delta {
	delta := cpu.Increase(c.sample.Cgroup)
	if delta == nil || delta.SinceStart || delta.UsageSeconds == nil {
		return nil
	}
	return delta
}
