package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/view"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// maxProcesses is how many of a listing's busiest rows are shown without -o wide.
const maxProcesses = 8

// View shows a report on a paste. Pods, HPAs and nodes look as they do in their own commands.
func View(p *view.Page, r *report.Report) {
	if p.NoHeaders {
		addRows(p, r)
		return
	}
	p.FitIn(view.ViewLines)
	p.Opening(r.Answer)
	addPrimer(p, r.Primer)
	if len(r.Workloads) == 1 {
		p.Section("Usage")
		p.WorkloadDenominators(&r.Workloads[0])
	}
	p.Findings(r.Findings, isList(r))
	hasTarget := func(m report.Metric) bool { return m.TargetUtilization != nil || m.TargetValue != nil }
	if len(r.HPAs) == 1 && slices.ContainsFunc(r.HPAs[0].Metrics, hasTarget) {
		p.DecisionSteps(p.RelevantSteps(r.HPAs[0].Steps, view.Compact))
		p.Steps(p.RelevantSteps(r.HPAs[0].Notes, view.Trimmed))
	}
	p.Section("Figures").Uncounted = true
	addRows(p, r)
	p.Section("How the text was read")
	if len(r.Recognised) > 0 {
		p.Entry(view.Styled("read", view.Faint), strings.Join(r.Recognised, "; "))
	}
	for _, guess := range r.Guesses {
		p.Entry(view.Styled(string(guess.Basis), view.Faint), guess.Text)
	}
	p.Closing(r)
}

// isList reports whether the view is about several objects, so that each finding has to name its object.
func isList(r *report.Report) bool {
	ofAnother := func(f report.Finding) bool { return f.ID == r.Findings[0].ID && f.Object != r.Findings[0].Object }
	return len(r.Pods) > 1 && len(r.HPAs) != 1 || len(r.HPAs) > 1 || len(r.Nodes) > 1 ||
		len(r.Listings) == 0 && slices.ContainsFunc(r.Findings, ofAnother)
}

func addRows(p *view.Page, r *report.Report) {
	addProcessTables(p, r)
	addCgroups(p, r.Cgroups)
	if len(r.HPAs) > 1 || len(r.HPAs) == 1 && p.NoHeaders {
		p.HPAList(r.HPAs)
	}
	p.Nodes(r.Nodes)
	switch {
	case len(r.Pods) > 1, len(r.Pods) == 1 && p.NoHeaders:
		p.PodList(r.Pods)
	case len(r.Pods) == 1:
		pod := &r.Pods[0]
		unset := pod.SpecUnknown && pod.Request == nil && pod.Limit == nil && pod.Usage == nil
		if len(r.Workloads) == 0 && !unset {
			p.Denominators(pod)
		} else {
			p.Break()
			if !unset {
				p.SettingNotes(pod, pod.Figures)
			}
		}
		p.ContainerTable(pod)
	}
}

func addPrimer(p *view.Page, meanings []report.PrimerEntry) {
	if len(meanings) == 0 {
		return
	}
	t := view.NewTable(view.Left("IN"), view.Left("100% IS"), view.Left("PASTE THIS"))
	for _, m := range meanings {
		t.Add(view.Plain(m.Where), view.Plain(m.Of), view.Plain(m.Command))
	}
	p.Add(t)
}

// addCgroups adds a table of cgroups. A single cgroup needs no table, because the answer describes it in full.
func addCgroups(p *view.Page, cgroups []report.Cgroup) {
	if len(cgroups) < 2 {
		return
	}
	hasUsage := slices.ContainsFunc(cgroups, func(g report.Cgroup) bool { return g.Usage != nil })
	hasWaiting := slices.ContainsFunc(cgroups, func(g report.Cgroup) bool { return g.Waiting != nil })
	t := view.NewTable(
		view.Right("THROTTLED"),
		view.Right("WAITING").When(hasWaiting),
		view.Right("USAGE").When(hasUsage),
		view.Right("LIMIT"),
		view.Left("CGROUP"),
	)
	for _, g := range view.First(p, cgroups, p.Capacity([...]int{maxProcesses, maxProcesses, 5, 3}), "cgroup") {
		throttled := view.Plain(view.Unknown)
		if g.Throttling != nil {
			throttled = view.Plain(words.Percent(g.Throttling.PercentOfPeriods))
		}
		waiting := view.Plain(view.Unknown)
		if g.Waiting != nil {
			waiting = view.Plain(words.Percent(g.Waiting.PercentOfTime))
		}
		t.Add(
			throttled,
			waiting,
			view.Amount(g.Usage, view.Unknown),
			view.Amount(g.Limit, view.Unknown),
			view.Plain(cmp.Or(g.Path, view.Unknown)),
		)
	}
	p.Add(t)
}

func addProcessTables(p *view.Page, r *report.Report) {
	for rest := r.Processes; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(process report.Process) bool { return process.Listing != rest[0].Listing })
		if end < 0 {
			end = len(rest)
		}
		addProcessTable(p, r.Listings[rest[0].Listing], rest[:end])
		rest = rest[end:]
	}
}

func addProcessTable(p *view.Page, l report.Listing, processes []report.Process) {
	first, shown := processes[0], view.First(p, processes, p.FixedCapacity(maxProcesses), "row")
	t := view.NewTable(
		view.Right("PID").When(first.PID > 0),
		view.Right("USAGE"),
		view.Right("IRIX").Explained("IRIX is of one core."),
		view.Right("SOLARIS").Explained("SOLARIS is of the machine."),
		view.Right("%REQ").When(first.Request != nil),
		view.Right("%LIM").When(first.Limit != nil),
		view.Left(strings.ToUpper(l.Tool)),
	)
	for _, process := range shown {
		of := process.PercentOf
		t.Add(
			view.Plain(strconv.Itoa(process.PID)),
			view.Amount(process.Usage, view.Unknown),
			view.Percent(of.Core, view.Unknown),
			view.Percent(of.NodeCapacity, view.Unknown),
			view.Percent(of.Request, view.Unknown),
			view.Percent(of.Limit, view.Unknown),
			view.Plain(process.Command),
		)
	}
	t.Note = l.Note
	p.Add(t)
}
