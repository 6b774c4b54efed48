package explain

import (
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/check"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/analysis/measure"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// These are the thresholds for machine time that no program gets. Only pasted output of tools like top shows that time.
const (
	stealPercent  = 10
	ioWaitPercent = 20
	kernelPercent = 30
	// fullCoreMillicores is the usage above which a single thread counts as filling its core.
	fullCoreMillicores = 900
)

var nodeSteal = &check.Check{
	ID: "node-steal",
	Doc: check.Doc{
		Brief: "the hypervisor takes the machine's CPU",
		Meaning: "The hypervisor gives part of this virtual machine's CPU time to others. Everything on it slows " +
			"down though no process uses more, as when a burstable VM runs out of credits.",
		When: []string{
			fmt.Sprintf("Warning if a pasted `top`, `mpstat` or `iostat` shows %d%% steal time or more.", stealPercent),
		},
		Action: []string{"Check the VM's CPU credits, and move to an instance type that is not burstable or shared."},
	},
	Run: check.For(func(l *listing) check.Findings {
		if ptr.Deref(l.Steal, 0) < stealPercent {
			return nil
		}
		return check.Warning(highSteal{l}).Preempting()
	}),
}

// highSteal is the finding that the hypervisor takes much of the machine's CPU time.
type highSteal struct{ listing *listing }

func (s highSteal) Describe() check.Text {
	percent := words.Percent(*s.listing.Steal)
	return check.Text{
		Headline: "The hypervisor takes " + percent + " of the machine's CPU.",
		Summary: percent + " of the machine's CPU time is stolen: the hypervisor gives it to others. " +
			"Load rises though no process uses more, as when a burstable VM runs out of credits.",
		Evidence: []string{fmt.Sprintf("%s%% steal in %s", words.Number(*s.listing.Steal), s.listing.Tool)},
		Remedy:   "Check the VM's CPU credits, and move to an instance type that is not burstable or shared.",
	}
}

func (s highSteal) Data() report.FindingFigures { return machineData(s.listing) }

// machineData returns how a listing's machine spends its time.
func machineData(l *listing) report.FindingFigures {
	return report.FindingFigures{Node: report.NodeFigures{
		IdlePercent:   l.Idle,
		UserPercent:   l.User,
		KernelPercent: l.Kernel,
		IOWaitPercent: l.IOWait,
		StealPercent:  l.Steal,
	}}
}

var nodeIOWait = &check.Check{
	ID: "node-iowait",
	Doc: check.Doc{
		Brief: "the machine waits for disks, not for CPU",
		Meaning: "The machine spends much of its time waiting for disks. That raises the load average while the CPUs " +
			"are idle, so more CPU would not help.",
		When: []string{
			fmt.Sprintf("Warning if a pasted `top`, `mpstat` or `iostat` shows %d%% iowait or more.", ioWaitPercent),
		},
		Action: []string{
			"Find the disk with `iostat -x 5`, and the process with `pidstat -d 5`. If `kswapd` is running, check " +
				"for a lack of memory.",
		},
	},
	Run: check.For(func(l *listing) check.Findings {
		if ptr.Deref(l.IOWait, 0) < ioWaitPercent {
			return nil
		}
		return check.Warning(highIOWait{l})
	}),
}

// highIOWait is the finding that the machine spends much of its time waiting for disks.
type highIOWait struct{ listing *listing }

func (w highIOWait) Describe() check.Text {
	t := check.Text{
		Headline: "The machine waits for its disks " + words.Percent(*w.listing.IOWait) + " of the time, not for CPU.",
		Summary:  "Tasks that wait for a disk raise the load average while the CPUs are idle. More CPU would not help.",
		Evidence: []string{fmt.Sprintf("%s%% iowait in %s", words.Number(*w.listing.IOWait), w.listing.Tool)},
		Remedy:   `Find the disk with "iostat -x 5", and the process with "pidstat -d 5".`,
	}
	if p := busyKernelThread(w.listing, 0); p != nil && strings.HasPrefix(p.Command, "kswapd") {
		t.Summary += " " + p.Command + " is running, so the cause may be a lack of memory."
	}
	return t
}

func (w highIOWait) Data() report.FindingFigures { return machineData(w.listing) }

var nodeKernelTime = &check.Check{
	ID: "node-kernel-time",
	Doc: check.Doc{
		Brief: "the kernel takes much of the CPU",
		Meaning: "Much of the machine's CPU time goes to the kernel, and not to programs. Common causes are many " +
			"system calls or short-lived processes, many mounts or cgroups, network packets, and a lack of memory.",
		When: []string{
			fmt.Sprintf("Warning if a pasted `top`, `mpstat` or `iostat` shows %d%% or more in the kernel and its "+
				"interrupts, and that is more than both user time and iowait.", kernelPercent),
			fmt.Sprintf("Warning if `ksoftirqd` or `kswapd` takes more than %s of a core.",
				words.Percent(100.0*fullCoreMillicores/cpu.Core)),
		},
		Action: []string{"See what the kernel is doing with `perf top` on the node, before you add CPU."},
	},
	Run: check.For(func(l *listing) check.Findings {
		if thread := busyKernelThread(l, fullCoreMillicores); thread != nil || mostlyKernel(l) {
			return check.Warning(highKernelTime{l, thread})
		}
		return nil
	}),
}

// mostlyKernel reports whether the kernel's time reaches the threshold, and exceeds both user time and I/O wait.
func mostlyKernel(l *listing) bool {
	kernel := ptr.Deref(l.Kernel, 0)
	return kernel >= kernelPercent && kernel > ptr.Deref(l.User, 100) && kernel > ptr.Deref(l.IOWait, 0)
}

// kernelWork says what some kernel threads do. Each entry has the prefix of a thread's name.
var kernelWork = []struct{ thread, work string }{
	{"ksoftirqd", "handles interrupts, mostly of network packets"},
	{"kswapd", "reclaims memory, which the machine is short of"},
}

func workOf(command string) string {
	for _, k := range kernelWork {
		if strings.HasPrefix(command, k.thread) {
			return k.work
		}
	}
	return ""
}

// busyKernelThread returns the busiest thread of kernelWork that uses more than the given millicores, or nil.
func busyKernelThread(l *listing, above int64) *report.Process {
	for i, p := range l.processes {
		if ptr.Deref(p.Usage, 0) > above && workOf(p.Command) != "" {
			return &l.processes[i]
		}
	}
	return nil
}

// highKernelTime is the finding that the kernel takes much of the machine's time, or that a kernel thread fills a core.
type highKernelTime struct {
	listing *listing
	// thread is the kernel thread that fills a core, or nil.
	thread *report.Process
}

func (k highKernelTime) Describe() check.Text {
	l := k.listing
	t := check.Text{Remedy: `See what the kernel is doing with "perf top" on the node, before you add CPU.`}
	if !mostlyKernel(l) {
		t.Headline = "The kernel's own " + k.thread.Command + " fills a core."
		t.Summary = fmt.Sprintf("%s is a kernel thread: it %s. "+
			"It cannot use a second core, however idle the others are.",
			k.thread.Command, workOf(k.thread.Command))
		t.Evidence = []string{fmt.Sprintf("%s at %s%% in %s", k.thread.Command, words.Number(k.thread.ShownPercent),
			l.Tool)}
		return t
	}
	t.Headline = fmt.Sprintf("The machine spends %s of its time in the kernel, and %s in programs.",
		words.Percent(*l.Kernel), words.Percent(*l.User))
	t.Summary = "The time goes to work that the kernel does for processes or devices. That has several causes: many " +
		"system calls or short-lived processes, many mounts or cgroups, network packets, or a lack of memory."
	t.Evidence = []string{fmt.Sprintf("%s%% system and interrupts, %s%% user in %s",
		words.Number(*l.Kernel), words.Number(*l.User), l.Tool)}
	return t
}

func (k highKernelTime) Data() report.FindingFigures {
	d := machineData(k.listing)
	if k.thread != nil {
		d.Usage, d.PercentOf = k.thread.Usage, k.thread.PercentOf
	}
	return d
}

// saturatedMachine is the finding that the machine has almost no idle time.
type saturatedMachine struct{ listing *listing }

func (s saturatedMachine) Describe() check.Text {
	t := check.Text{
		Headline: "The machine is out of CPU.",
		Summary: "The machine is " + words.Percent(*s.listing.busy()) + " busy. Processes wait for a CPU without " +
			"being throttled, so their usage is below their demand.",
		Evidence: []string{fmt.Sprintf("%s idle in %s", words.Percent(*s.listing.Idle), s.listing.Tool)},
	}
	if !mostlyKernel(s.listing) { // More machines would only hide a problem in the kernel.
		t.Remedy = "Look again over a few seconds, since the first frame is unreliable. If it lasts, move work off " +
			"the machine or add one."
	}
	return t
}

func (s saturatedMachine) Data() report.FindingFigures {
	d := machineData(s.listing)
	d.Node.PercentOf.NodeCapacity = s.listing.busy()
	return d
}

// machineSaturated reports node-saturated from a listing's CPU states.
var machineSaturated = &check.Check{
	Extends: check.NodeSaturated,
	Run: check.For(func(l *listing) check.Findings {
		if ptr.Deref(l.busy(), 0) < measure.FullNodePercent {
			return nil
		}
		return check.Warning(saturatedMachine{l})
	}),
}
