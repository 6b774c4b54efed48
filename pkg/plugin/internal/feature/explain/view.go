package explain

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/output/text"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// maxProcesses is how many of a listing's busiest rows are shown without -o wide.
const maxProcesses = 8

// Draw writes the text view of a report on a paste. Pods, HPAs and nodes look as they do in their own commands.
func Draw(w io.Writer, r *report.Report, options text.Options) error {
	if options.NoHeaders {
		p := text.NewPage(w, options)
		drawRows(p, r)
		return p.Flush()
	}
	return text.Fit(w, options, text.ViewLines, func(p *text.Page) { drawExplanation(p, r) })
}

func drawExplanation(p *text.Page, r *report.Report) {
	p.Opening(r.Answer)
	drawPrimer(p, r.Primer)
	if len(r.Workloads) == 1 {
		p.WorkloadDenominators(&r.Workloads[0])
	}
	p.Findings(r.Findings, isList(r))
	hasTarget := func(m report.Metric) bool { return m.TargetUtilization != nil || m.TargetValue != nil }
	if len(r.HPAs) == 1 && slices.ContainsFunc(r.HPAs[0].Metrics, hasTarget) {
		p.Steps("HOW IT DECIDES", p.RelevantSteps(r.HPAs[0].Steps, text.Compact))
		p.Steps("", p.RelevantSteps(r.HPAs[0].Notes, text.Trimmed))
	}
	p.DrawUncounted(func() { drawRows(p, r) })
	p.Block()
	if len(r.Recognised) > 0 {
		p.Paragraph(text.Styled("read", text.Faint), text.LabelWidth, text.Plain(strings.Join(r.Recognised, "; ")))
	}
	for _, guess := range r.Guesses {
		p.Paragraph(text.Styled(string(guess.Basis), text.Faint), text.LabelWidth, text.Plain(guess.Text))
	}
	p.Closing(r)
}

// isList reports whether the view is about several objects, so that each finding has to name its object.
func isList(r *report.Report) bool {
	ofAnother := func(f report.Finding) bool { return f.ID == r.Findings[0].ID && f.Object != r.Findings[0].Object }
	return len(r.Pods) > 1 && len(r.HPAs) != 1 || len(r.HPAs) > 1 || len(r.Nodes) > 1 ||
		len(r.Listings) == 0 && slices.ContainsFunc(r.Findings, ofAnother)
}

func drawRows(p *text.Page, r *report.Report) {
	drawListings(p, r)
	drawCgroups(p, r.Cgroups)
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
			p.Block()
			if !unset {
				p.SettingNotes(pod, pod.Figures)
			}
		}
		p.ContainerTable(pod)
	}
}

func drawPrimer(p *text.Page, meanings []report.PrimerEntry) {
	if len(meanings) == 0 {
		return
	}
	t := text.NewTable(text.Left("IN"), text.Left("100% IS"), text.Left("PASTE THIS"))
	for _, m := range meanings {
		t.Add(text.Plain(m.Where), text.Plain(m.Of), text.Plain(m.Command))
	}
	p.Table(t)
}

// drawCgroups draws a table of cgroups. A single cgroup needs no table, because the answer describes it in full.
func drawCgroups(p *text.Page, cgroups []report.Cgroup) {
	if len(cgroups) < 2 {
		return
	}
	hasUsage := slices.ContainsFunc(cgroups, func(g report.Cgroup) bool { return g.Usage != nil })
	hasWaiting := slices.ContainsFunc(cgroups, func(g report.Cgroup) bool { return g.Waiting != nil })
	t := text.NewTable(
		text.Right("THROTTLED"),
		text.Right("WAITING").When(hasWaiting),
		text.Right("USE").When(hasUsage),
		text.Right("LIMIT"),
		text.Left("CGROUP"),
	)
	for _, g := range text.First(p, cgroups, p.Capacity([...]int{maxProcesses, maxProcesses, 5, 3}), "cgroup") {
		throttled := text.Plain(text.Unknown)
		if g.Throttling != nil {
			throttled = text.Plain(words.Percent(g.Throttling.PercentOfPeriods))
		}
		waiting := text.Plain(text.Unknown)
		if g.Waiting != nil {
			waiting = text.Plain(words.Percent(g.Waiting.PercentOfTime))
		}
		t.Add(
			throttled,
			waiting,
			text.Amount(g.Usage, text.Unknown),
			text.Amount(g.Limit, text.Unknown),
			text.Plain(cmp.Or(g.Path, text.Unknown)),
		)
	}
	p.Table(t)
}

func drawListings(p *text.Page, r *report.Report) {
	for rest := r.Processes; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(process report.Process) bool { return process.Listing != rest[0].Listing })
		if end < 0 {
			end = len(rest)
		}
		drawListing(p, r.Listings[rest[0].Listing], rest[:end])
		rest = rest[end:]
	}
}

func drawListing(p *text.Page, l report.Listing, processes []report.Process) {
	first, shown := processes[0], processes
	if !p.Wide {
		shown = shown[:min(len(shown), maxProcesses)]
	}
	t := text.NewTable(
		text.Right("PID").When(first.PID > 0),
		text.Right("USE"),
		text.Right("IRIX"),
		text.Right("SOLARIS"),
		text.Right("%REQ").When(first.Request != nil),
		text.Right("%LIM").When(first.Limit != nil),
		text.Left(strings.ToUpper(l.Tool)),
	)
	for _, process := range shown {
		of := process.PercentOf
		t.Add(
			text.Plain(strconv.Itoa(process.PID)),
			text.Amount(process.Usage, text.Unknown),
			text.Percent(of.Core, text.Unknown),
			text.Percent(of.NodeCapacity, text.Unknown),
			text.Percent(of.Request, text.Unknown),
			text.Percent(of.Limit, text.Unknown),
			text.Plain(process.Command),
		)
	}
	p.Table(t)
	if !p.NoHeaders {
		p.Note(words.Sentences("IRIX is of one core, and SOLARIS of the machine.", l.Note,
			words.If(len(shown) < len(processes), fmt.Sprintf("-o wide adds %d more.", len(processes)-len(shown)))))
	}
}
