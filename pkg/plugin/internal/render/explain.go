package render

import (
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
	p := newPage(w, options)
	if !p.NoHeaders {
		p.opening(r.Answer)
		p.findings(r.Findings, len(r.Pods) > 1 && len(r.HPAs) != 1 || len(r.HPAs) > 1 || len(r.Nodes) > 1)
	}
	p.listings(r)
	if len(r.HPAs) == 1 && !p.NoHeaders {
		p.steps("HOW IT DECIDES", p.weighty(r.HPAs[0].Steps, shortest))
		p.steps("", p.weighty(r.HPAs[0].Notes, shortest))
	} else if len(r.HPAs) > 0 {
		p.hpaList(r.HPAs)
	}
	p.nodes(r.Nodes)
	if len(r.Pods) == 1 && !p.NoHeaders {
		p.denominators(&r.Pods[0])
		p.containers(&r.Pods[0])
	} else if len(r.Pods) > 0 {
		p.podList(r.Pods)
	}
	if p.NoHeaders {
		return p.flush()
	}
	p.block()
	p.paragraph(cell{"read", faint}, labelWidth, text(strings.Join(r.Recognised, "; ")))
	for _, guess := range r.Guesses {
		p.paragraph(cell{string(guess.Basis), faint}, labelWidth, text(guess.Text))
	}
	p.closing(r)
	return p.flush()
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
