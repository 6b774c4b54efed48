package processes

import (
	"fmt"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/kube/cpu"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// View shows a report that has an Inspection. With --no-headers it shows only a row for each process.
func View(p *view.Page, r *report.Report) {
	t := newTable(r)
	if p.NoHeaders {
		for _, process := range r.Processes {
			addProcess(t, process)
		}
		p.Add(t)
		return
	}
	p.FitIn(view.ViewLines)
	p.Title("Processes" + words.If(r.Inspection.Container != "", " of container "+r.Inspection.Container))
	p.Opening(r.Answer)
	p.Section("Processes")
	addRows(p, t, r)
	p.Add(t)
	for i := range r.Pods {
		p.Section("Containers")
		p.ContainerTable(&r.Pods[i])
	}
	p.Findings(r.Findings, false)
	p.Closing(r)
}

func newTable(r *report.Report) *view.Table {
	total := r.Inspection.Figures
	solaris := "SOLARIS is of the node's CPUs, as after Shift+I."
	if cpus := r.Listings[0].CPUs; cpus != nil {
		solaris = "SOLARIS is of the node's " + words.Count(*cpus, "CPU") + ", as after Shift+I."
	}
	hasKernel := slices.ContainsFunc(r.Processes, func(p report.Process) bool { return p.KernelPercent != nil })
	t := view.NewTable(
		view.Right("PID"),
		view.Right("USAGE"),
		view.Right("IRIX").Explained("IRIX is of one core, as top shows it."),
		view.Right("SOLARIS").Explained(solaris),
		settingColumn("%REQ", total.Request, "request"),
		settingColumn("%LIM", total.Limit, "limit"),
		settingColumn("xTARGET", total.HPATarget, "HPA target"),
		view.Right("KERNEL").When(hasKernel).Explained("KERNEL is the part of a process's usage that is system time."),
		view.Left("NAME"),
	)
	t.Optional = []string{"KERNEL", "xTARGET"}
	return t
}

// settingColumn returns the column of percentages of a setting. It is hidden if there is no such setting.
func settingColumn[N int64 | float64](header string, amount *N, setting string) view.Column {
	if amount == nil {
		return view.Right(header).When(false)
	}
	return view.Right(header).Explained(fmt.Sprintf("%s is of the %s %s.", header, cpu.Format(*amount), setting))
}

// addRows adds the busiest processes with their threads, and then the rows that make them add up to the total.
func addRows(p *view.Page, t *view.Table, r *report.Report) {
	shown := r.Processes[:min(len(r.Processes), p.Capacity([...]int{8, 5, 3, 2}))]
	const leastShown = 3
	for !p.Wide && len(shown) > leastShown && *shown[len(shown)-1].Usage == 0 {
		shown = shown[:len(shown)-1]
	}
	for _, process := range shown {
		addProcess(t, process)
		addThreads(p, t, process)
	}
	total := r.Inspection.Figures
	if rest := r.Processes[len(shown):]; len(rest) > 0 {
		name := fmt.Sprintf("%d more %s", len(rest), words.Pick(len(rest), "process", "processes"))
		addRow(t, "", sumOf(rest), nil, view.Styled(name, view.Faint))
	}
	if shortLived := r.Inspection.ShortLived; *shortLived.Usage > 0 {
		addRow(t, "", shortLived, nil, view.Styled("short-lived work", view.Faint))
	}
	addRow(t, "", total, nil, view.Styled("in all", view.Bold))
}

// sumOf adds up the figures of some processes, which have the same denominators.
func sumOf(processes []report.Process) report.Figures {
	sum := report.Figures{Usage: new(int64)}
	for _, p := range processes {
		*sum.Usage += *p.Usage
		for _, d := range report.Denominators {
			if percent, total := *d.Percent(&p.PercentOf), d.Percent(&sum.PercentOf); percent != nil {
				*total = new(ptr.Deref(*total, 0) + *percent)
			}
		}
	}
	return sum
}

func addProcess(t *view.Table, p report.Process) {
	addRow(t, strconv.Itoa(p.PID), p.Figures, p.KernelPercent, view.Plain(p.Command))
}

// shownThreadsPercent is the percentage of a process's usage from which a group of its threads gets a row.
const shownThreadsPercent = 5

// addThreads adds a row for each of a process's busiest groups of threads. It adds none if all of the threads have the
// process's name, or if the process is idle.
func addThreads(p *view.Page, t *view.Table, process report.Process) {
	groups := process.Threads
	if !p.Wide {
		groups = slices.DeleteFunc(slices.Clone(groups), func(g report.ThreadGroup) bool {
			return *g.Usage < idleMillicores || 100**g.Usage < shownThreadsPercent**process.Usage
		})
	}
	if len(groups) == 1 && groups[0].Name == process.Command && (!p.Wide || groups[0].Count == 1) {
		return
	}
	for _, g := range view.First(p, groups, p.Capacity([...]int{4, 3, 2, 1}), "thread group") {
		name := g.Name + " (" + words.Count(g.Count, "thread") + ")"
		if g.Ended {
			name = "short-lived threads"
		}
		addRow(t, "", g.Figures, nil, view.Plain("- "+name))
	}
}

func addRow(t *view.Table, pid string, f report.Figures, kernelPercent *float64, name view.Cell) {
	of := f.PercentOf
	t.Add(
		view.Plain(pid),
		view.Amount(f.Usage, view.Unknown),
		view.Percent(of.Core, view.Unknown),
		view.Percent(of.NodeCapacity, view.Unknown),
		view.Percent(of.Request, view.None),
		view.Percent(of.Limit, view.None),
		view.Plain(view.Optional(of.HPATarget, words.Multiple)),
		view.Percent(kernelPercent, words.If(pid != "", view.None)),
		name,
	)
}
