package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/report"
	"github.com/cpuwhy/kubectl-cpuwhy/pkg/plugin/internal/words"
)

// maxProcesses is the busiest part of a listing, which is all that is shown without -o wide.
const maxProcesses = 8

// Explain writes each thing that a paste showed, in the form that its own command would.
func Explain(w io.Writer, r *report.Report, options Options) error {
	if options.NoHeaders {
		p := newPage(w, options)
		p.pastedRows(r)
		return p.flush()
	}
	return fit(w, options, viewLines, func(p *page) { p.explanation(r) })
}

func (p *page) explanation(r *report.Report) {
	p.opening(r.Answer)
	p.primer(r.Primer)
	if len(r.Workloads) == 1 {
		p.workloadDenominators(&r.Workloads[0])
	}
	p.findings(r.Findings, isList(r))
	hasTarget := func(m report.Metric) bool { return m.TargetUtilization != nil || m.TargetValue != nil }
	if len(r.HPAs) == 1 && slices.ContainsFunc(r.HPAs[0].Metrics, hasTarget) {
		p.steps("HOW IT DECIDES", p.weighty(r.HPAs[0].Steps, short))
		p.steps("", p.weighty(r.HPAs[0].Notes, shorter))
	}
	p.aside(func() { p.pastedRows(r) })
	if p.block(); len(r.Recognised) > 0 {
		p.paragraph(cell{"read", faint}, labelWidth, text(strings.Join(r.Recognised, "; ")))
	}
	for _, guess := range r.Guesses {
		p.paragraph(cell{string(guess.Basis), faint}, labelWidth, text(guess.Text))
	}
	p.closing(r)
}

// isList reports whether a finding has to name its object.
func isList(r *report.Report) bool {
	ofAnother := func(f report.Finding) bool { return f.ID == r.Findings[0].ID && f.Object != r.Findings[0].Object }
	return len(r.Pods) > 1 && len(r.HPAs) != 1 || len(r.HPAs) > 1 || len(r.Nodes) > 1 ||
		len(r.Listings) == 0 && slices.ContainsFunc(r.Findings, ofAnother)
}

func (p *page) pastedRows(r *report.Report) {
	p.listings(r)
	p.cgroups(r.Cgroups)
	if len(r.HPAs) > 1 || len(r.HPAs) == 1 && p.NoHeaders {
		p.hpaList(r.HPAs)
	}
	p.nodes(r.Nodes)
	switch {
	case len(r.Pods) > 1, len(r.Pods) == 1 && p.NoHeaders:
		p.podList(r.Pods)
	case len(r.Pods) == 1:
		pod := &r.Pods[0]
		unset := pod.SpecUnknown && pod.Request == nil && pod.Limit == nil && pod.Usage == nil
		if len(r.Workloads) == 0 && !unset {
			p.denominators(pod)
		} else if p.block(); !unset {
			p.settingNotes(pod, pod.Figures)
		}
		p.containers(pod)
	}
}

func (p *page) primer(meanings []report.Meaning) {
	if len(meanings) == 0 {
		return
	}
	t := newTable(left("IN"), left("100% IS"), left("PASTE THIS"))
	for _, m := range meanings {
		t.add(text(m.Where), text(m.Of), text(m.Command))
	}
	p.table(t)
}

// cgroups needs no table for one, which the answer tells in full.
func (p *page) cgroups(cgroups []report.Cgroup) {
	if len(cgroups) < 2 {
		return
	}
	used := slices.ContainsFunc(cgroups, func(g report.Cgroup) bool { return g.Usage != nil })
	waited := slices.ContainsFunc(cgroups, func(g report.Cgroup) bool { return g.Waiting != nil })
	t := newTable(
		right("THROTTLED"), right("WAITING").when(waited), right("USE").when(used), right("LIMIT"), left("CGROUP"),
	)
	for _, g := range first(p, cgroups, p.room([...]int{maxProcesses, maxProcesses, 5, 3}), "cgroup") {
		throttled := text(unknown)
		if g.Throttling != nil {
			throttled = text(words.Percent(g.Throttling.PercentOfPeriods))
		}
		waiting := text(unknown)
		if g.Waiting != nil {
			waiting = text(words.Percent(g.Waiting.PercentOfTime))
		}
		t.add(throttled, waiting, amount(g.Usage, unknown), amount(g.Limit, unknown), text(cmp.Or(g.Path, unknown)))
	}
	p.table(t)
}

func (p *page) listings(r *report.Report) {
	for rest := r.Processes; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(process report.Process) bool { return process.Listing != rest[0].Listing })
		if end < 0 {
			end = len(rest)
		}
		p.listing(r.Listings[rest[0].Listing], rest[:end])
		rest = rest[end:]
	}
}

func (p *page) listing(listing report.Listing, processes []report.Process) {
	first, shown := processes[0], processes
	if !p.Wide {
		shown = shown[:min(len(shown), maxProcesses)]
	}
	t := newTable(
		right("PID").when(first.PID > 0),
		right("USE"),
		right("IRIX"),
		right("SOLARIS"),
		right("%REQ").when(first.Request != nil),
		right("%LIM").when(first.Limit != nil),
		left(strings.ToUpper(listing.Tool)),
	)
	for _, process := range shown {
		of := process.PercentOf
		t.add(
			text(strconv.Itoa(process.PID)),
			amount(process.Usage, unknown),
			percent(of.Core, unknown),
			percent(of.NodeCapacity, unknown),
			percent(of.Request, unknown),
			percent(of.Limit, unknown),
			text(process.Command),
		)
	}
	p.table(t)
	if !p.NoHeaders {
		p.note(words.Sentences("IRIX is of one core, and SOLARIS of the machine.", listing.Note,
			onlyIf(len(shown) < len(processes), fmt.Sprintf("-o wide adds %d more.", len(processes)-len(shown)))))
	}
}
